"""What may hold back code that is near no roof, as far as its figures leave that open."""

from typing import Iterator, Mapping, NamedTuple

from hpcprobes.reporting.units import number, percent, si
from hpcprobes.roofline.limits.causes import (
    LITTLE_ARITHMETIC, bytes_used_of_a_line, just_past_a_cache, of_divider, of_waiting, reuse,
    sparse_lines)
from hpcprobes.roofline.limits.ceilings import DRAM, Ceilings
from hpcprobes.roofline.limits.figures import LINE_BYTES, SERVES, Figures
from hpcprobes.roofline.limits.utilisation import (
    COMPUTE, DOUBLE_BYTES, LEAST_BINDING, arithmetic_time, mix_of)

# A thread that gets lines no faster than one in so many nanoseconds doesn't wait for that level.
_LATENCY_NS = {DRAM: 400, "L3": 40, "L2": 6}
# The same for the TLB, whose misses walk two page tables in a virtual machine.
_PAGE_WALK_NS = 150
_SHORT_LOOP_ITERATIONS = 12
_SHORT_BLOCK_INSTRUCTIONS = 12
# From this utilisation on, a limit is a likelier cause than anything that has no roof.
_HALF_USED = 0.35
# Of the time.
_NOTABLE_WAIT = 0.2
# Instructions, where cores can issue four to eight.
_BUSY_PER_CYCLE = 2
# For each operation of a dependent chain.
_LEAST_LATENCY_CYCLES = 2
# For roofs that have no scalar types, such as LARM's.
_USUAL_CYCLE_SECONDS = 0.33e-9


class Cause(NamedTuple):
    name: str
    sentence: str


def _thread_seconds(figures: Figures) -> float:
    """Spent computing, by all threads together."""
    return figures.seconds * figures.threads * (figures.time_in("compute") or 1.0)


def _waits(figures: Figures, limit: str, share: float) -> Iterator[Cause]:
    places = {"mpi": "in MPI", "openmp": "in OpenMP", "kernel": "in the kernel",
              "off_cpu": "off the processor"}
    wait = max(places, key=figures.time_in)
    if sum(map(figures.time_in, places)) < _NOTABLE_WAIT or figures.time_in(wait) < 0.1:
        return
    parts = [f"{percent(figures.time_in(each))} {places[each]}"
             for each in sorted(places, key=figures.time_in, reverse=True)
             if figures.time_in(each) >= 0.01]
    working = share / max(figures.time_in("compute"), share)
    rest = (f", and for the rest {'arithmetic' if limit == COMPUTE else limit} is at "
            f"{percent(working)}" if LEAST_BINDING <= working < 1 else "")
    way = ("It sleeps, waits for files or locks, or shares its processors." if wait == "off_cpu"
           else of_waiting(figures, wait))
    yield Cause(parts[0], f"Of its time, it spends {', '.join(parts)}{rest}. {way}")


def _latency(figures: Figures) -> Iterator[Cause]:
    """Prefetchers hide the latency of a stream, whose lines are used whole."""
    each = {level: _thread_seconds(figures) * LINE_BYTES / figures.simulated(level, "fills")
            for level in reversed(figures.levels) if bytes_used_of_a_line(figures, level)}
    level = next((level for level in each if each[level] * 1e9 <= _LATENCY_NS[level]), None)
    if level:
        yield Cause(f"{level} latency?", (
            f"A thread gets a line from {level} every {si(each[level], 's', 2)}, so it probably "
            f"waits for the latency of {level}, or for the TLB. {sparse_lines(figures, level)}"))
    elif "L2" in each and each["L2"] * 1e9 <= _PAGE_WALK_NS:
        yield Cause("TLB misses?", (
            f"A thread gets a line from L2 only every {si(each['L2'], 's', 2)}, which is slower "
            f"than L2 answers, so it probably misses the TLB too. {sparse_lines(figures)}"))


def _half_used(figures: Figures, shares: Mapping[str, float]) -> Iterator[Cause]:
    limit = max(SERVES, key=lambda level: shares.get(level, 0.0))
    share, computing = shares.get(limit, 0.0), figures.time_in("compute") or 1.0
    if share >= max(_HALF_USED * computing, 0.6 * max(shares.values())):
        rate = si(figures.served(limit) / figures.seconds, "B/s")
        doubt = (f"Its simulated {rate} at {limit} is {percent(share)} of that roof, and may still "
                 "hold it back, as few loops keep as many lines in flight as the roof's kernels. ")
        waits_explain_it = share >= LEAST_BINDING * computing and computing <= 1 - _NOTABLE_WAIT
        yield Cause(f"{limit} bandwidth?", doubt * (not waits_explain_it)
                    + (just_past_a_cache(figures, limit) or reuse(figures, limit)))


def _short_loop(figures: Figures) -> Iterator[Cause]:
    if figures.iterations and figures.entries and (
            figures.iterations < _SHORT_LOOP_ITERATIONS * figures.entries):
        yield Cause("short loop", (
            f"It makes only {number(figures.iterations / figures.entries, 2)} rounds each time, so "
            "starting and leaving it costs much: make a longer loop the inner one, or give the "
            "compiler a constant length."))


def _cycle_seconds(figures: Figures, ceilings: Ceilings) -> float:
    """Cores of x86-64 do two scalar adds or multiplies in a cycle."""
    roofs = dict(ceilings.compute)
    gflops = max(roofs.get("ADD_SCALAR", 0.0), roofs.get("MUL_SCALAR", 0.0)) / figures.threads
    return 2e-9 / gflops if gflops else _USUAL_CYCLE_SECONDS


def _has_many_branches(figures: Figures) -> bool:
    blocks = figures.counted("count")
    return (0 < 3 * (figures.iterations or 0) <= blocks
            and figures.counted("instructions") < _SHORT_BLOCK_INSTRUCTIONS * blocks)


def _pace(figures: Figures, cycles: float) -> Cause:
    instructions, arithmetic = figures.counted("instructions"), figures.counted("fp_instructions")
    each = si(_thread_seconds(figures) / arithmetic, "s", 2)
    pace = f"A thread does a floating-point instruction every {each}"
    others = f"with {number(instructions / arithmetic - 1, 2)} other instructions for each"
    if instructions >= _BUSY_PER_CYCLE * cycles:
        return Cause("instruction issue?", (
            f"{pace}, {others}, and the core's speed at issuing them may be the limit."))
    if _has_many_branches(figures):
        return Cause("branches?", (
            f"{pace}, and a branch or a call every "
            f"{number(instructions / figures.counted('count'), 2)} instructions. Those may be "
            "mispredicted, and hinder vectorising: move conditions out of the loop, or write them "
            "as min, max and selections."))
    # The compiler vectorises a loop that stores its results only if they are independent.
    is_independent = figures.counted("stores") and figures.counted("vector_flops") == figures.flops
    if cycles >= _LEAST_LATENCY_CYCLES * arithmetic and not is_independent:
        return Cause("dependent operations?", (
            f"{pace}. These may wait for each other's results, as in a sum or a recurrence, or for "
            "irregular loads: independent sums, or interleaving several rows, would keep more of "
            "them in flight."))
    return Cause("stalls?", (
        f"{pace}, {others}, which leaves the core idle for part of the time. It may wait for "
        "gathers and shuffles, for long chains of operations, or for cache misses."))


def _divider(figures: Figures, ceilings: Ceilings, share: float) -> Iterator[Cause]:
    mix = mix_of(figures)
    arithmetic = mix and arithmetic_time(mix, ceilings)
    if arithmetic and arithmetic.unit in ("DIV", "SQRT") and share >= _HALF_USED:
        yield Cause("divider?", (
            f"The divider is busy for {percent(share)} of the time, and its results are slow to "
            f"come. {next(of_divider(figures, ceilings))}"))


def _in_the_core(figures: Figures, cycles: float) -> Iterator[Cause]:
    instructions, arithmetic = figures.counted("instructions"), figures.counted("fp_instructions")
    if not instructions:
        return
    if arithmetic < LITTLE_ARITHMETIC * instructions:
        few = f"Only {percent(arithmetic / instructions)}" if arithmetic else "None"
        yield Cause("integer work or moves", (
            f"{few} of its {si(instructions, '')} instructions do floating-point arithmetic. The "
            "roofs say little of integer work, moves and branches, so it gains only from doing "
            "less of those."))
        return
    yield _pace(figures, cycles)
    mix = mix_of(figures)
    if mix and mix.vector < 0.5 and mix.width <= 1.5 * DOUBLE_BYTES:
        yield Cause("scalar code", f"{percent(1 - mix.vector)} of its flops are scalar, so "
                    "vectorising it would spare most of its instructions.")


def open_causes(figures: Figures, ceilings: Ceilings, shares: Mapping[str, float],
                ) -> Iterator[Cause]:
    """The likeliest comes first."""
    limit = max(shares, key=shares.__getitem__)
    yield from _waits(figures, limit, shares[limit])
    if figures.time and figures.time_in("compute") < 0.5:
        return
    if figures.slowed:
        yield Cause("slowed by counting", "Counting has slowed it, so its pace tells nothing of "
                    "the cause: roofline-run --two-pass would.")
        yield from _short_loop(figures)
        return
    memory = [*_latency(figures)] or [*_half_used(figures, shares)]
    yield from memory
    yield from _short_loop(figures)
    cycles = _thread_seconds(figures) / _cycle_seconds(figures, ceilings)
    if not memory or figures.counted("instructions") >= _BUSY_PER_CYCLE * cycles:
        yield from _divider(figures, ceilings, shares.get(COMPUTE, 0.0))
        yield from _in_the_core(figures, cycles)

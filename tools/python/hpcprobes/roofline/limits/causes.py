"""Why code is at its limit, and what to try. The likeliest cause comes first."""

from typing import Iterator, Optional

from hpcprobes.reporting.units import number, percent
from hpcprobes.roofline.limits.ceilings import DRAM, Ceilings
from hpcprobes.roofline.limits.figures import LINE_BYTES, SERVES, Figures
from hpcprobes.roofline.limits.utilisation import (
    DOUBLE_BYTES, Mix, arithmetic_time, mix_of, widest_bytes)

# Of the instructions, or of the accesses.
LITTLE_ARITHMETIC = 0.1
# The most that a fault on a small page takes.
_PAGE_FAULT_SECONDS = 20e-6
_KEEP_PAGES = ("reuse its arrays, or keep malloc from returning pages (MALLOC_MMAP_MAX_=0 "
               "MALLOC_TRIM_THRESHOLD_=-1).")


def times(ratio: float) -> str:
    return f"{number(ratio, 2)}\u00d7"


def _cache_named(figures: Figures, cache: str) -> str:
    index = int(cache[1]) - 1
    if index >= len(figures.caches):
        return cache
    size = figures.caches[index]
    return f"{cache} ({size / 2**20:g} MiB)" if size >= 2**20 else f"{cache} ({size / 2**10:g} KiB)"


def _cache_before(figures: Figures, level: str) -> str:
    return SERVES[level] if SERVES[level] in ("L1", *figures.levels) else "L2"


# Memory


def bytes_used_of_a_line(figures: Figures, level: str = "L2") -> Optional[float]:
    """Of those that the level sends. None unless it is under half."""
    lines = figures.simulated(level, "fills") / LINE_BYTES
    return figures.bytes / lines if figures.bytes < lines * LINE_BYTES / 2 else None


def _loads_indexes(figures: Figures) -> bool:
    """Code that works on doubles, and yet has narrower loads, probably does."""
    loaded = figures.bytes - figures.counted("stored_bytes")
    return (figures.counted("double_flops") > figures.flops / 2
            and loaded < 0.9 * DOUBLE_BYTES * figures.counted("loads"))


def sparse_lines(figures: Figures, level: str = "L2") -> Optional[str]:
    used = bytes_used_of_a_line(figures, level)
    if used is None:
        return None
    seen = f"It uses only {used:.0f} bytes for each {LINE_BYTES}-byte line that it fetches"
    if _loads_indexes(figures):
        return (f"{seen}, and seems to go through scattered indexes: renumber the data so that "
                "those of one iteration and the next lie close together.")
    return (f"{seen}, as a large stride or scattered pointers do: reorder the loops or the data so "
            "that the inner loop visits neighbours.")


def just_past_a_cache(figures: Figures, level: str) -> Optional[str]:
    cache, fills = _cache_before(figures, level), figures.simulated(level, "fills")
    spared = figures.simulated(cache, "near_misses") / fills if fills else 0.0
    return None if spared < 0.5 else (
        f"Its working set is just past {_cache_named(figures, cache)}, where twice the size would "
        f"spare {percent(min(spared, 1))} of the misses: work on half as much at a time.")


def _fetches_to_overwrite(figures: Figures, level: str) -> Optional[str]:
    loaded = figures.bytes - figures.counted("stored_bytes")
    extra = min(figures.simulated(level, "fills") - loaded, figures.simulated(level, "write_backs"))
    if level != DRAM or extra < 0.15 * figures.served(level) or bytes_used_of_a_line(figures):
        return None
    return (f"{percent(extra / figures.served(level))} of the traffic is lines that are fetched "
            "only to be overwritten, which non-temporal stores or updating in place would spare.")


def reuse(figures: Figures, level: str) -> str:
    cache = _cache_named(figures, _cache_before(figures, level))
    each = number(figures.served(level) / figures.flops) if figures.flops else ""
    moved = f"It moves {each} bytes there for each flop" if each else "It only moves data"
    if _loads_indexes(figures):
        return (f"{moved}, and seems to stream values with their indexes, as a sparse matrix does: "
                "use narrower types or a format with fewer indexes, or let each pass serve several "
                "vectors.")
    if figures.bytes < 1.3 * figures.served(level):
        return (f"{moved}, with hardly any reuse: fuse it with the loops that use the same arrays, "
                f"work in blocks that fit {cache}, or use smaller types.")
    return (f"{moved}, though the core moves {times(figures.bytes / figures.served(level))} as "
            f"much. To reuse more, take a block that fits {cache} through several steps before the "
            "next.")


def of_bandwidth(figures: Figures, level: str) -> Iterator[Optional[str]]:
    sparse, near = sparse_lines(figures), just_past_a_cache(figures, level)
    yield sparse
    yield near
    if not sparse and not near:
        yield reuse(figures, level)
    yield _fetches_to_overwrite(figures, level)


def of_l1(figures: Figures, ceilings: Ceilings) -> Iterator[Optional[str]]:
    accesses = figures.counted("loads") + figures.counted("stores")
    width, widest = figures.bytes / max(accesses, 1), widest_bytes(ceilings)
    if widest and width <= widest / 2:
        yield (f"Its accesses have {width:.0f} bytes on average, where a vector has {widest}: "
               "vectorise it, or build it for this processor (-march=native).")
    arithmetic = figures.counted("fp_instructions")
    if arithmetic >= LITTLE_ARITHMETIC * accesses > 0:
        yield (f"It makes {number(accesses / arithmetic, 2)} accesses for each floating-point "
               "instruction: keep more values in registers, by fusing loops or unrolling an outer "
               "one.")
    else:
        yield "It does little but move data, so look for copies that it could do without."


# Arithmetic


def _wider_vectors(mix: Mix, ceilings: Ceilings) -> Optional[str]:
    widest = widest_bytes(ceilings) or 64
    now = arithmetic_time(mix, ceilings)
    # The same lanes in fewer instructions.
    fewer, fewer_divides = mix.width / widest, mix.divider_width / widest
    wide = arithmetic_time(mix._replace(
        adds=mix.adds * fewer, multiplies=mix.multiplies * fewer,
        divides=mix.divides * fewer_divides, roots=mix.roots * fewer_divides,
        width=widest, divider_width=widest), ceilings)
    if not now or not wide or now.nanoseconds < 1.4 * wide.nanoseconds:
        return None
    ratio = min(now.nanoseconds / wide.nanoseconds, 1 / min(fewer, fewer_divides or fewer))
    gain = f"full vectors would raise that peak {times(ratio)}"
    if mix.vector < 0.5:
        return (f"{percent(1 - mix.vector)} of its flops are scalar, and {gain}: ask the compiler "
                "why it doesn't vectorise the loop (-fopt-info-vec-missed, -Rpass-analysis).")
    return (f"Its vectors have {8 * mix.width:.0f} bits on average, and {gain}: build it for this "
            "processor (-march=native, and -mprefer-vector-width=512 for AVX-512).")


def of_arithmetic(figures: Figures, ceilings: Ceilings) -> Iterator[Optional[str]]:
    mix = mix_of(figures)
    if not mix:
        return
    wider = _wider_vectors(mix, ceilings)
    yield wider
    arithmetic = arithmetic_time(mix, ceilings)
    could_fuse = mix.fma < 0.2 and "FMA" in dict(ceilings.compute)
    if arithmetic and arithmetic.unit == "MAD" and could_fuse:
        few = f"Only {percent(mix.fma)}" if mix.fma else "None"
        yield (f"{few} of its flops are fused, though it both multiplies and adds: "
               "let the compiler use FMA (-march=native -ffp-contract=fast).")
    elif not wider:
        way = "fewer flops, single precision" if mix.double > 0.5 else "fewer flops"
        yield (f"With {percent(mix.vector)} of its flops in vectors and {percent(mix.fma)} fused, "
               f"it can go much faster only with {way} or more cores.")


def of_divider(figures: Figures, ceilings: Ceilings) -> Iterator[Optional[str]]:
    mix = mix_of(figures)
    if not mix:
        return
    share = percent((mix.divides + mix.roots) / figures.counted("fp_instructions"))
    yield (f"{share} of its floating-point instructions divide or take a square root: "
           + ("multiply by a reciprocal that is worked out once." if mix.divides >= mix.roots
              else "compare squares where that will do, or refine an approximate reciprocal root."))
    yield _wider_vectors(mix, ceilings)


# Waiting


def of_waiting(figures: Figures, wait: str) -> str:
    if wait == "mpi":
        return ("Look for ranks with more work than others, then send fewer and larger messages, "
                "or overlap them with work.")
    if wait == "openmp":
        return ("Its threads wait for each other: look for serial parts, for uneven work, and for "
                "parallel regions too short to be worth it.")
    kernel_seconds = figures.time_in("kernel") * figures.seconds * figures.threads
    # System calls are made from the C library, and their time stands there.
    if figures.page_faults is None and figures.module and not figures.is_in_system_library:
        return f"That is probably page faults on memory that it has just allocated: {_KEEP_PAGES}"
    if figures.page_faults is None:
        return "That is system calls, or page faults on memory that it has just allocated."
    if figures.page_faults * _PAGE_FAULT_SECONDS < kernel_seconds:
        faults = (f"Its {figures.page_faults:,} page faults don't explain that, unless they are on "
                  "huge pages" if figures.page_faults > 1 else "Page faults don't explain that")
        return f"{faults}: look for system calls, such as small reads and writes (strace -c)."
    return (f"It takes {figures.page_faults:,} page faults, so it keeps touching new memory: "
            f"{_KEEP_PAGES}")

"""Utilisation and `bound`, against arithmetic done by hand on a machine with round roofs."""

import random
import re

import numpy as np
import pytest
from pytest import approx

from hpcprobes.roofline.limits.ceilings import Machine
from hpcprobes.roofline.limits.figures import Figures
from hpcprobes.roofline.limits.recording import added_share
from hpcprobes.roofline.limits.verdict import assess
from hpcprobes.roofline.roofs import parse_roofs

G = 10**9
ONE_THREAD = [((("Core:0", 1),), 1.0)]
LANES = {"_SCALAR": 1, "_128": 2, "_256": 4, "_512": 8, "": 8}
# Instructions in a nanosecond, at any width, and the flops in a lane of each.
UNITS = {"ADD": (4, 1), "MUL": (4, 1), "FMA": (4, 2), "MAD": (8, 1.5), "DIV": (0.5, 1),
         "SQRT": (0.25, 1)}
BANDWIDTHS = {"L1d:0": {"LOAD": 256, "STORE": 128, "2LD1ST": 384, "LOAD_SCALAR": 48,
                        "LOAD_512": 256, "STORE_SCALAR": 32, "STORE_512": 128},
              "L2:0": {"LOAD": 100, "COPY": 160}, "L3:0": {"LOAD": 50, "COPY": 80},
              "NUMANode:0": {"LOAD": 20, "COPY": 32}}


def machine(is_old=False, last_line=""):
    """An old one has only the types that release 0.2.0 measured."""
    rows = [("NA", 0, rate * flops * lanes, unit + ending)
            for unit, (rate, flops) in UNITS.items() for ending, lanes in LANES.items()]
    rows += [(memory, rate, 0, kind) for memory, kinds in BANDWIDTHS.items()
             for kind, rate in kinds.items()]
    new = ("DIV", "SQRT", "_128", "_256", "_512", "LOAD_SCALAR", "STORE_SCALAR")
    lines = [f"Core:0 1 {memory} 1 {gbytes} {gflops} 0 {kind}" for memory, gbytes, gflops, kind
             in rows if not (is_old and any(word in kind for word in new))]
    return Machine(parse_roofs("roofs", [line.encode() for line in [*lines, last_line]]))


def code(lanes=8, adds=0, fmas=0, divides=0, roots=0, loads=0, stores=0, others=0, blocks=0,
         traffic=(), **rest):
    """One second's instructions and simulated bytes, in units of 10^9."""
    flops = round((adds + 2 * fmas + divides + roots) * lanes * G)
    arithmetic = adds + fmas + divides + roots
    counts = {"instructions": arithmetic + loads + stores + others, "fp_instructions": arithmetic,
              "add_instructions": adds, "divide_instructions": divides, "sqrt_instructions": roots,
              "fma_flops": 2 * fmas * lanes, "divide_flops": (divides + roots) * lanes,
              "double_flops": flops / G, "vector_flops": flops / G * (lanes > 1), "loads": loads,
              "count": blocks, "stores": stores, "stored_bytes": 8 * lanes * stores}
    columns = None if traffic is None else {"accesses": 1, "sampled_accesses": 1, **dict(traffic)}
    return Figures(1.0, flops, round(8 * lanes * (loads + stores) * G), ONE_THREAD,
                   {name: round(count * G) for name, count in counts.items()},
                   columns and {name: amount * G for name, amount in columns.items()},
                   **{"caches": (48 << 10, 1 << 20, 32 << 20), **rest})


def triad(elements, deepest, **traffic):
    """24 bytes of each element come up and 8 go back, as far as the deepest level."""
    levels = ["l2", "l3", "dram"][:deepest - 1]
    for level in levels:
        traffic.update({f"{level}_fills": 24 * elements, f"{level}_write_backs": 8 * elements})
    return code(fmas=elements / 8, loads=elements / 4, stores=elements / 8, traffic=traffic)


@pytest.mark.parametrize("figures, bound, share, words", [
    (triad(0.75, 4), "DRAM", 0.75 * 24 / 20, "25% of the traffic is lines that are fetched"),
    (triad(2, 3), "L3", 2 * 24 / 50, "work in blocks that fit L2 (1 MiB)"),
    (triad(2, 3, l2_near_misses=40), "L3", 2 * 24 / 50, "just past L2 (1 MiB)"),
    (triad(4, 2), "L2", 4 * 24 / 100, "The next limit is L1, at 4.0\u00d7"),
    (triad(14, 1), "L1", 14 * 24 / 384, "3.0 accesses for each floating-point instruction"),
    (code(stores=0.4, traffic={"dram_write_backs": 25.6}), "DRAM", 25.6 / 32, "only moves data"),
    (code(lanes=1, loads=5, adds=1), "L1", 5 * 8 / 48, "8 bytes on average, where a vector has 64"),
    (code(fmas=3.6), "compute", 3.6 / 4, "only with fewer flops, single precision"),
    (code(fmas=3.6, adds=3.6), "compute", 7.2 / 8, "Bound by arithmetic"),
    (code(lanes=1, fmas=3), "compute", 3 / 4, "full vectors would raise that peak 8.0\u00d7"),
    (code(lanes=2, adds=3), "compute", 3 / 4, "Its vectors have 128 bits"),
    (code(lanes=1, divides=0.45, adds=0.45), "compute", 0.45 / 0.5, "50% of its floating-point"),
    (code(divides=0.1, roots=0.15), "compute", 0.1 / 0.5 + 0.15 / 0.25, "Bound by the divider"),
    (code(lanes=1, fmas=0.5), "none", 0.5 / 4, "wait for each other's results"),
    (code(lanes=1, adds=0.1, loads=2, others=6), "none", 2 * 8 / 48, "Only 1.2% of its"),
    (code(lanes=1, loads=0.01, traffic={f"{level}_fills": 0.64 for level in ("l2", "l3", "dram")}),
     "none", 0.64 / 20, "a line from DRAM every 100 ns"),
    (triad(0.4, 4), "none", 0.4 * 24 / 20, "12.8 GB/s at DRAM is 48% of that roof, and may"),
    (code(lanes=1, fmas=0.2, loads=0.6, traffic={"l2_fills": 12.8})._replace(bytes=4 * G), "none",
     12.8 / 100, "only 20 bytes for each 64-byte line that it fetches, and seems to go through"),
    (code(lanes=1, fmas=1, loads=2, traffic={"dram_fills": 14})._replace(bytes=13 * G), "DRAM",
     14 / 20, "as a sparse matrix does"),
    (code(lanes=1, fmas=1, loads=1, others=2.1), "none", 1 / 4, "speed at issuing them"),
    (code(lanes=1, fmas=0.5, others=1.5, blocks=0.4, iterations=G // 10), "none", 0.5 / 4,
     "a branch or a call every 5.0 instructions"),
    (code(adds=0.2, loads=0.2, stores=0.2), "none", 0.2 * 64 / 128, "leaves the core idle"),
    (code(lanes=1, divides=0.2, adds=0.2), "none", 0.2 / 0.5, "The divider is busy for 40%"),
    (code(fmas=1, time={"compute": 0.6, "kernel": 0.4}, module="solver"), "none", 1 / 4,
     "MALLOC_TRIM_THRESHOLD_"),
    (code(lanes=1, adds=0.08, loads=0.12, traffic={"l2_fills": 3.2}), "none", 3.2 / 100,
     "misses the TLB too. It uses only 19 bytes for each 64-byte line that it fetches, as a large"),
    (code(lanes=1, fmas=0.5, slowed=True), "none", 0.5 / 4, "tells nothing of the cause"),
    (code(lanes=1, fmas=3, module="libm.so.6"), "compute", 3 / 4, "the code that calls it"),
    (code(fmas=1, iterations=300, entries=100), "none", 1 / 4, "only 3.0 rounds"),
    (triad(0.4, 4)._replace(time={"compute": 0.6, "mpi": 0.4}), "none", 0.4 * 24 / 20,
     "40% in MPI, and for the rest DRAM is at 80%"),
    (triad(0.4, 4)._replace(time={"compute": 0.6, "kernel": 0.1, "off_cpu": 0.3}), "none",
     0.4 * 24 / 20, "30% off the processor, 10% in the kernel, and for the rest DRAM is at 80%. "
     "It sleeps, waits for files or locks, or shares its processors. It moves 16.0 bytes"),
])
def test_the_busiest_limit_is_the_bound(figures, bound, share, words):
    found = assess(figures, machine())
    assert (found.bound, found.verdict.share) == (bound, approx(share))
    assert max(found.utilisation.values()) == approx(share)
    assert words in found.sentences


def test_a_blocked_kernel_is_not_blamed_on_the_level_that_its_bytes_would_fill():
    found = assess(code(fmas=1, loads=0.3, traffic={"dram_fills": 0.2}), machine())
    assert (found.bound, found.utilisation["DRAM"]) == ("none", approx(0.01))
    assert "DRAM" not in found.sentences


@pytest.mark.parametrize("traffic", [None, {}])
@pytest.mark.parametrize("wait, words", [
    ("mpi", "in MPI, so faster loops would speed it up by at most 1.2\u00d7"),
    ("openmp", "serial parts"),
    ("kernel", "1,000,000 page faults")])
def test_waiting_for_most_of_the_time_is_the_bound(wait, words, traffic):
    figures = code(fmas=0.1, traffic=traffic, time={"compute": 0.2, wait: 0.8}, page_faults=10**6)
    found = assess(figures, machine())
    assert found.bound == wait and words in found.sentences


@pytest.mark.parametrize("figures, words", [
    (triad(0.75, 4)._replace(traffic=None), "Which level of memory serves its bytes is unknown"),
    (triad(0.75, 4, sampled_accesses=0.89), "only 89% of its accesses"),
    (triad(0.75, 4, sampled_accesses=0), "only 0% of its accesses"),
    (triad(2, 4), "240% of what DRAM can do, so the roofs or the model are off"),
    (triad(0.75, 4)._replace(seconds=0), "no measurable time")])
def test_there_is_no_bound_without_believable_traffic(figures, words):
    found = assess(figures, machine())
    assert found.bound is None and words in found.sentences and "Bound by" not in found.sentences


def test_a_machine_without_l3_has_no_traffic_there():
    found = assess(triad(0.75, 4)._replace(caches=(1 << 15, 1 << 20)), machine())
    assert found.traffic == {"L2": 24 * G, "L3": None, "DRAM": 24 * G, "sampled_share": 1}
    assert found.utilisation["L3"] is None and "blocks that fit L2" in found.sentences


@pytest.mark.parametrize("figures, share", [
    (code(fmas=3.6), 0.9), (code(lanes=1, fmas=3), 0.75), (code(lanes=2, adds=3), 0.75),
    (triad(0.75, 4), 0.9)])
def test_old_roofs_give_the_same_verdict_where_they_can(figures, share):
    assert assess(figures, machine(is_old=True)).verdict.share == approx(share)


@pytest.mark.parametrize("mean, fmas, is_doubted", [
    (2.8, 2, True), (3.9, 2, False), (2.8, 1, False)])
def test_cores_that_were_shared_make_a_limit_likely_but_no_bound(mean, fmas, is_doubted):
    found = assess(code(fmas=fmas), machine(last_line=f"Core:0 1 NA 1 0 {mean} 0 MUL_SCALAR_MEAN"))
    assert (found.bound, found.utilisation["compute"]) == ("none", approx(fmas / 4))
    assert ("averaged only 70% of their best speed" in found.sentences) == is_doubted


@pytest.mark.parametrize("through_l2, share", [(0, 6.4 / 8), (6.4, 12.8 / 32)])
def test_non_temporal_stores_have_their_own_roof(through_l2, share):
    figures = code(loads=0.1, stores=0.1, traffic={"dram_fills": 6.4, "dram_write_backs": 6.4,
                                                   "l2_write_backs": through_l2})
    found = assess(figures, machine(last_line="Core:0 1 NUMANode:0 1 8 0 0 STORE_NT"))
    assert found.utilisation["DRAM"] == approx(share)


def test_roofs_from_a_busy_machine_are_known():
    assert machine(last_line="# busy machine: threads had").was_busy and not machine().was_busy


def test_any_figures_get_whole_sentences():
    chance = random.Random(14)
    machines = [machine(), machine(is_old=True), None]

    def amount():
        return chance.choice([0, 10**chance.uniform(-9, 1)])

    for _ in range(3000):
        waits = [amount() for _ in range(4)] + [chance.random()]
        figures = code(
            chance.choice([1, 2, 8]), *(amount() for _ in range(7)),
            traffic={f"{level}_{column}": amount() for level in ("l1", "l2", "l3", "dram")
                     for column in ("fills", "write_backs", "near_misses")},
            time=dict(zip(["mpi", "openmp", "kernel", "off_cpu", "compute"],
                          (wait / sum(waits) for wait in waits))),
            page_faults=chance.choice([None, 0, 10**6]), iterations=chance.randrange(50),
            entries=chance.randrange(5))
        sentences = assess(figures, chance.choice(machines)).sentences
        assert sentences.endswith(".")
        assert not re.search(r" (None(?! of)|-|nan|inf)[ ,%]", sentences)


def test_recording_is_taken_off_a_loop_only_where_its_plain_copy_shows_the_cost():
    # The time, the part of it that was recorded, the accesses, and the part of those.
    loops = np.array([(G, G // 2, 100, 20), (G, G // 10, 100, 20), (G, G - 1000, 100, 99)])
    assert added_share(*loops.T) == pytest.approx([3 / 4, 0, np.nan], nan_ok=True)

"""Which roof bounds a region, against arithmetic done by hand on tables.four_cores."""

import re
from pathlib import Path

import pytest
from pytest import approx

from hpcprobes.roofline.analysis import analyse
from hpcprobes.roofline.views import messages
from tables import G, four_cores, roof_rows, row, table


def finding(*paths, roofs=None):
    [only] = analyse(paths, roofs or four_cores()).findings
    return only


def one_second(gflops, gbytes, **options):
    return row(flops=round(gflops * G), size=round(gbytes * G), **options)


def outcome(verdict):
    return verdict.position, verdict.roof.name, approx(verdict.share)


@pytest.mark.parametrize("gflops, gbytes, expected, words", [
    (0.75, 9, ("at", "DRAM", 9 / 10), "90% of 10.0 GB/s for the DRAM roof"),
    (1, 11.5, ("at", "DRAM", 11.5 / 10), "115% of 10.0 GB/s"),
    (0.25, 2.5, ("below", "DRAM", 2.5 / 10), "is unknown, and so is what limits it"),
    (0, 0.001, ("below", "DRAM", 0.001 / 10), "far below every roof"),
    (2, 20, ("below", "L3", 20 / 50), "for the L3 roof"),
    (2, 105, ("at", "L2", 105 / 100), "for the L2 roof"),
    (2, 190, ("at", "L1", 190 / 300), "63% of 300 GB/s"),
    (2, 140, ("below", "L1", 140 / 300), "47% of 300 GB/s"),
    (2, 450, ("above", "L1", 450 / 300), "Above every roof"),
    (38, 1, ("at", "FMA", 38 / 40), "Bound by the FMA peak"),
    (42, 1, ("at", "FMA", 42 / 40), "105% of 40.0 GFlop/s"),
    (55, 1, ("at", "MAD", 55 / 60), "FMA + add"),
    (20, 1, ("below", "FMA", 20 / 40), "The next roof above it is the FMA peak"),
    (20, 30, ("below", "L3", 30 / 50), "60%"),
    (4, 0.5, ("below", "FMA", 4 / 40), "10%"),
    (9.5, 1, ("at", "FMA_SCALAR", 9.5 / 10), "if it is scalar code"),
    (10, 9, ("at", "DRAM", 9 / 10), "DRAM"),
    (78, 1, ("at", "FMA_SP", 78 / 80), "if it is single-precision code"),
    (180, 1, ("above", "MAD_SP", 180 / 120), "Above every roof"),
    (0, 10, ("at", "DRAM", 1), "It has no flops"),
    (40, 0, ("at", "FMA", 1), "It has no bytes"),
])
def test_one_thread(gflops, gbytes, expected, words):
    found = finding(table("t", one_second(gflops, gbytes)))
    assert outcome(found.verdict) == expected and not found.verdict.ceilings.estimated
    assert words in messages.sentences(found) and found.assessment.bound is None
    assert not re.search("(?i)bound by (L[123]|DRAM)", messages.sentences(found))


def test_a_triad_is_at_a_memory_that_updates_in_place_twice_as_fast_as_it_loads():
    Path("r").write_text("Core:0 1 NUMANode:0 1 14 0 0 LOAD\nCore:0 1 NUMANode:0 1 28 0 0 COPY\n")
    assert outcome(finding(table("t", one_second(1, 10.5)), roofs="r").verdict) == (
        "at", "DRAM", 10.5 / 28)
    assert finding(table("t", one_second(1, 9)), roofs="r").verdict.position == "below"


@pytest.mark.parametrize("line, words", [
    (row(), "only its time is known"), (row(ns=0, flops=1, size=1), "no measurable time"),
    (row(ns=0, threads=0), "only its time is known")])
def test_a_region_that_cannot_be_judged_says_why(line, words):
    found = finding(table("t", line))
    assert found.verdict is None and words in messages.sentences(found)


@pytest.mark.parametrize("threads, l2, l3, dram, fma, estimated", [
    (4, 400, 160, 20, 160, False),
    # As much as three single cores, but no more than four together.
    (3, 300, 150, 20, 120, True),
    (9, 400, 160, 20, 160, True),
])
def test_roofs_are_those_for_as_many_threads(threads, l2, l3, dram, fma, estimated):
    ceilings = finding(table("t", one_second(1, 1, threads=threads))).verdict.ceilings
    assert list(dict(ceilings.memory).values())[1:] == [l2, l3, dram]
    assert (dict(ceilings.compute)["FMA"], ceilings.estimated) == (fma, estimated)


@pytest.mark.parametrize("hosts, expected", [
    ("aaaa", ("at", "DRAM", 4 * 5 / 20)), ("abcd", ("below", "DRAM", 4 * 5 / (4 * 10))),
    ("aaaab", ("at", "DRAM", 5 * 5 / (20 + 10)))])
def test_ranks_on_a_host_share_its_memory(hosts, expected):
    paths = [table(f"t.{rank}", one_second(0.5, 5), rank=rank, host=host, cpuset=str(rank))
             for rank, host in enumerate(hosts)]
    assert outcome(finding(*paths).verdict) == expected


def two_nodes():
    """Two cores a node and two threads a core, in roofline-bench's layout."""
    text = roof_rows("Core:0", 1, {"FMA": 40}, {"L2:0": 100, "NUMANode:0": 10})
    text += roof_rows("Core:0", 2, {"FMA": 41}, {"L2:0": 101, "NUMANode:0": 11})
    for node in 0, 1:
        text += roof_rows(f"NUMANode:{node}", 2, {"FMA": 80},
                          {"L2:0": 200, f"NUMANode:{node}": 12, f"NUMANode:{1 - node}": 7})
        text += roof_rows(f"NUMANode:{node}", 4, {"FMA": 82}, {"L2:0": 202, f"NUMANode:{node}": 13})
    text += roof_rows("Machine:0", 4, {"FMA": 160}, {"L2:0": 400, "NUMANode:0": 23})
    Path("roofs").write_text(text)
    return "roofs"


@pytest.mark.parametrize("places, dram, fma, estimated", [
    (["NUMANode:0"] * 2, 12, 80, False), (["NUMANode:0", "NUMANode:1"], 10 + 10, 80, False),
    (["NUMANode:0", "NUMANode:1"] * 2, 12 + 12, 160, False), (["Machine:0"] * 4, 23, 160, False),
    (["Machine:0"] * 2, 12, 80, True), (["Core:3"], 10, 40, False)])
def test_each_numa_node_has_its_own_memory(places, dram, fma, estimated):
    paths = [table(f"t.{rank}", one_second(1, 1, at=at), rank=rank)
             for rank, at in enumerate(places)]
    ceilings = finding(*paths, roofs=two_nodes()).verdict.ceilings
    assert (dict(ceilings.memory)["DRAM"], dict(ceilings.compute)["FMA"]) == (dram, fma)
    assert ceilings.estimated == estimated


def test_threads_that_share_a_core_set_no_roof_for_threads_that_do_not():
    Path("r").write_text(roof_rows("Core:0", 1, {"FMA": 40}, {}) + roof_rows(
        "Core:0", 2, {"FMA": 41}, {}) + roof_rows("Machine:0", 4, {"FMA": 160}, {}))
    verdict = finding(table("t", one_second(76, 1, threads=2)), roofs="r").verdict
    assert outcome(verdict) == ("at", "FMA", 76 / 80)


def test_larms_roofs_name_a_package_and_repeat_themselves():
    Path("r").write_text("".join(
        roof_rows("Package:0", 2, {"ADD": add}, {"L1d:0": 200, "NUMANode:0": dram})
        for add, dram in [(24, 30), (20, 40)]))
    both = finding(table("t", one_second(3, 36, threads=2)), roofs="r").verdict
    assert outcome(both) == ("at", "DRAM", 36 / 40) and not both.ceilings.estimated
    one = finding(table("t", one_second(12, 1)), roofs="r")
    assert outcome(one.verdict) == ("at", "ADD", 1) and "estimated" in messages.sentences(one)

"""Loops that the processor overlaps are judged together, since samples stray between them."""

import pytest
from pytest import approx

from hpcprobes.roofline.profile.code import LOOP, Code, Structure
from hpcprobes.roofline.profile.findings import ProfiledCode, judge_code
from hpcprobes.roofline.profile.overview import Overview
from hpcprobes.roofline.profile.sums import Sums
from test_rule import G, machine

ROWS = 10**7


def loop(number, iterations, instructions, seconds, dram_bytes, parent=None):
    sums = Sums({"count": iterations, "instructions": instructions, "bytes": dram_bytes},
                {"accesses": 1, "sampled_accesses": 1, "dram_fills": dram_bytes},
                {"compute_ns": round(seconds * G)}, round(1000 * seconds), 1)
    return Code(LOOP, number, "product", "solver", None, 0, "a.c", 10 + number, sums,
                parent=parent, iterations=iterations, entries=1)


@pytest.mark.parametrize("row_length, outer_share", [(27, 16 / 20), (1000, 2 / 0.05 / 20)])
def test_the_outer_loop_of_short_rows_has_the_verdict_of_the_nest(row_length, outer_share):
    loops = [loop(0, ROWS, 10 * ROWS, 0.05, 2 * G),
             loop(1, row_length * ROWS, 5 * row_length * ROWS, 0.95, 14 * G, parent=0)]
    found = ProfiledCode(Structure(loops, loops, []), Overview([], 1.0, 1, 1, 1, {}, None), None,
                         (1 << 15, 1 << 20, 1 << 25), False, [])
    inner, outer = (each.assessment for each in judge_code(found, machine()).loops)
    assert inner.utilisation["DRAM"] == approx(14 / 0.95 / 20)
    assert (outer.utilisation["DRAM"], outer.traffic["DRAM"]) == (approx(outer_share), 2 * G)
    assert ("overlaps it with the loop at a.c:11" in outer.sentences) == (outer.bound == "DRAM")

"""Code whose limit is known by construction, as tests/bench/traffic/bench_verdicts.py recorded it.

The first line of recorded.jsonl has the roofs of one core of a Zen 5, and each other a kernel.
"""

import json
from pathlib import Path

import pytest

from hpcprobes.roofline.limits.ceilings import Machine
from hpcprobes.roofline.limits.figures import Figures
from hpcprobes.roofline.limits.verdict import assess
from hpcprobes.roofline.roofs import parse_roofs

ROOFS, *CASES = map(json.loads, Path(__file__).with_name("recorded.jsonl").read_text().splitlines())
ADVICE = {
    "triad in DRAM": "fetched only to be overwritten", "non-temporal triad": "hardly any reuse",
    "memcpy": "only moves data", "triad in L3": "fit L2", "triad in L2": "fit L1",
    "triad in L1": "more values in registers", "FMA": "fewer flops",
    "scalar FMA": "doesn't vectorise", "divide": "reciprocal",
    "dependent chain": "wait for each other's results", "pointer chasing": "latency of DRAM",
    "page faults": "page faults, so it keeps touching new memory", "Python loop": "integer work",
    "waiting in MPI": "ranks with more work",
}


@pytest.mark.parametrize("name", ADVICE)
def test_each_gets_its_bound_and_its_own_advice(name):
    [case] = [case for case in CASES if case["name"] == name]
    teams = [(tuple(map(tuple, team)), share) for team, share in case["figures"]["teams"]]
    machine = Machine(parse_roofs("roofs", [" ".join(row).encode() for row in ROOFS]))
    found = assess(Figures(**{**case["figures"], "teams": teams}), machine)
    assert found.bound == case["bound"] and ADVICE[name] in found.sentences
    assert all((share or 0) < 1.1 for share in (found.utilisation or {}).values())

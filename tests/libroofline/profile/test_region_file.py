"""TABLE.regions, against the table and against a model of the nesting."""

import json
import random
import time
from collections import Counter
from pathlib import Path

import pytest

import build
from recording import WORK, need_exact_counts

MS = 1e6
MANUAL = {"ROOFLINE_COUNTERS": "manual"}


def run_marked(*arguments, script="", env=MANUAL):
    Path("script").write_text(script)
    with open("script") as stdin:
        return build.run(build.program("roofline_marked"), *arguments, stdin=stdin,
                         env={"OMP_NUM_THREADS": "2", **env})


def lines():
    return [json.loads(line) for line in Path("table.regions").read_text().splitlines()]


def regions():
    """Each entry, with the labels from its outermost ancestor to its own."""
    for line in lines():
        paths = []
        for region in line["regions"]:
            above = () if region["parent"] is None else paths[region["parent"]]
            paths.append(above + (region["label"],))
            yield paths[-1], region


def totals(key):
    sums = Counter()
    for path, region in regions():
        sums[path] += region[key]
    return sums


def random_calls(rng, above, script, calls, flops):
    for _ in range(rng.randrange(1, 6) if len(above) < 5 else 0):
        label, own = rng.choice(["a", "b", "é", 'c "d"', ""]), rng.randrange(1000)
        script.append(f"start {own}")
        if rng.random() < 0.6:
            random_calls(rng, above + (label,), script, calls, flops)
        script.append(f"stop {label}")
        calls[above + (label,)] += 1
        flops[above + (label,)] += own


@pytest.mark.parametrize("seed", range(4))
def test_the_tree_is_that_of_the_calls(seed):
    rng, script, calls, flops = random.Random(seed), [], Counter(), Counter()
    for _ in range(20):
        random_calls(rng, (), script, calls, flops)
    before = time.time_ns()
    run_marked("exit" if seed % 2 else "replay", script="\n".join(script))
    assert totals("calls") == calls and totals("flops") == flops
    rows = Path("table").read_text().splitlines()[1:]
    assert sum(totals("ns").values()) == sum(int(row.split()[1]) for row in rows)
    assert all(before < region["start_unix_ns"] < time.time_ns() for _, region in regions())


def test_regions_may_nest_thousands_deep():
    nest = "start 1\n" * 16000 + "stop r\n" * 16000
    run_marked("replay", script=f"start 0\n{nest}{nest}stop outer\n")
    (line,) = lines()
    assert [region["parent"] for region in line["regions"]] == [None, *range(16000)]
    assert {region["calls"] for region in line["regions"][1:]} == {2}


def test_labels_past_the_limit_are_added_up():
    inner = "".join(f"start 1\nstop {i}\n" for i in range(66000))
    run_marked("replay", script=f"start 0\n{inner}stop outer\n")
    flops = totals("flops")
    assert sum(flops.values()) == 66000 and flops["outer", None] == 66000 - 65536


def test_a_region_that_never_stops_passes_its_inner_ones_on():
    run_marked("replay", script="start 1\nstart 2\nstop inner\n")
    assert totals("flops") == {("inner",): 2}


def test_a_partial_row_keeps_its_source_and_its_spelling():
    run_marked("replay", script="start -1\nstop a\tb\nstart 1\nstop a\tb\n",
               env={**MANUAL, "LARM_INFO": "x"})
    (line,) = lines()
    (region,) = line["regions"]
    assert (line["source"], region["calls"], region["partial_calls"]) == ("APP", 2, 1)
    assert Path("table").read_text().endswith(f" {region['label']}\n")


def test_each_run_is_tied_to_its_rows():
    for append in ([], [], ["append"]):
        run_marked("replay", *append, script="start 1\nstop a\n")
    offsets = [json.loads(line)["offset"] for line in Path("table.meta").read_text().splitlines()]
    assert [line["offset"] for line in lines()] == offsets and len(offsets) == 2


def test_a_forked_child_does_not_repeat_its_parents_regions():
    run_marked("fork")
    assert totals("calls") == {("outer",): 2, ("outer", "before"): 1, ("outer", "parent"): 1,
                               ("outer", "child"): 1}


def test_time_is_sampled_only_on_request():
    run_marked("replay", script="start 1\nstop a\n")
    assert all("time" not in region["threads"][0] for _, region in regions())


def test_each_way_of_waiting_is_told_apart():
    build.skip_under_sanitizer("thread", "it holds signals back")
    run_marked("wait", env={**MANUAL, "ROOFLINE_WAITING": "on"})
    times = {path[-1]: region["threads"][0]["time"] for path, region in regions()}
    assert times["computes"]["compute_ns"] == pytest.approx(100 * MS, abs=25 * MS)
    assert times["computes"]["unsampled_ns"] == 0
    assert times["sleeps"]["off_cpu_ns"] > 45 * MS > 10 * times["sleeps"]["compute_ns"]
    assert times["faults"]["page_faults"] >= 256 * 200
    assert times["faults"]["kernel_ns"] > times["faults"]["compute_ns"]


@pytest.mark.parametrize("sampler", ["perf", "timer"])
@pytest.mark.parametrize("counters", ["manual", "exact"])
def test_no_wait_is_interrupted_in_a_thread_that_blocks_signals(sampler, counters):
    build.skip_under_sanitizer("thread", "it holds signals back")
    if counters == "exact":
        need_exact_counts()
    env = {"ROOFLINE_COUNTERS": counters, "ROOFLINE_WAITING": "on", "ROOFLINE_SAMPLER": sampler}
    assert run_marked("block", env=env).stdout.splitlines() == ["0 1", "1 1", "1 1"] * 4


def test_an_idle_thread_of_a_forced_team_waits_in_openmp():
    build.skip_under_sanitizer("thread", "it can't see OpenMP's barriers")
    run_marked("teams", env={**MANUAL, "ROOFLINE_WAITING": "on", "OMP_WAIT_POLICY": "active"})
    found = dict(regions())
    working, idle = (thread["time"] for thread in found["serial", ]["threads"])
    assert idle["compute_ns"] < working["compute_ns"] / 4 and working["openmp_ns"] < 10 * MS
    assert (found["around", ]["kind"], found["around", "uneven"]["kind"]) == ("forced", "team")


def test_exact_counts_give_each_thread_and_the_mix():
    need_exact_counts()
    build.skip_under_sanitizer("thread", "it can't see the translator's locks")
    run_marked("teams", env={"ROOFLINE_COUNTERS": "exact", "OMP_WAIT_POLICY": "passive"})
    found = dict(regions())
    working, idle = found["serial", ]["threads"]
    assert (working["flops"], idle["flops"]) == (300000 * WORK, 0)
    assert idle["time"]["compute_ns"] < working["time"]["compute_ns"] / 4
    for path in [("around",), ("around", "uneven")]:
        assert [thread["flops"] for thread in found[path]["threads"]] == [1000 * WORK, 2000 * WORK]
        assert found[path]["mix"]["double_flops"] == found[path]["flops"]
        assert found[path]["mix"]["bytes"] == found[path]["bytes"]

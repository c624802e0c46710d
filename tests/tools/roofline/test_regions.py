"""How rows add up to regions, against arithmetic done by hand and by plain loops."""

import json
import random
from pathlib import Path

import pytest

from hpcprobes.roofline.analysis import analyse
from hpcprobes.roofline.inputs import TableError
from hpcprobes.roofline.regions import merge
from tables import G, HEADER, idle, row, table


def merged(*paths, **options):
    return {finding.region.name: finding.region for finding in analyse(paths, **options).findings}


def summary(region):
    return region.calls, region.seconds, region.flops, region.threads


def test_counts_add_within_a_stop_and_time_does_not():
    stop = [row(ns=3 * G, flops=10, at="Core:1"), row(ns=G, flops=30, at="Core:0"),
            idle("r", "Core:2")]
    region = merged(table("t", *stop, *stop))["r"]
    assert summary(region) == (2, 6, 80, 2)
    assert region.time_imbalance == 3 / 2 - 1 and region.flops_imbalance == 30 / 20 - 1
    assert [(place.location, place.seconds) for place in region.places] == [
        ("Core:1", 6), ("Core:0", 2)]


def test_a_thread_that_wanders_is_one_thread():
    region = merged(table("t", row(ns=3 * G, at="Core:0"), idle("r", "Core:1"),
                          idle("r", "Core:0"), row(at="Core:1")))["r"]
    assert summary(region) == (2, 4, 0, 1) and region.time_imbalance is None


def test_runs_at_different_levels_are_different_stops():
    assert merged(table("t", row(at="Machine:0"), row(at="Core:0")))["r"].calls == 2


def test_threads_are_a_mean_over_time():
    assert merged(table("t", row(ns=3 * G), row(threads=5)))["r"].threads == (3 * 1 + 1 * 5) / 4


def test_counts_stay_exact_past_64_bits():
    region = merged(table("t", *[row(flops=2**64 - 1, size=2**53 + 1)] * 3))["r"]
    assert (region.flops, region.bytes) == (3 * 2**64 - 3, 3 * 2**53 + 3)


@pytest.mark.parametrize("names, described", [
    ("t.0 t.1", True), ("t.0 t.1", False), ("rank0.txt rank1.txt", False)])
def test_ranks_ran_side_by_side(names, described):
    for rank, name in enumerate(names.split()):
        table(name, *[row(ns=(1 + 2 * rank) * G, flops=5, threads=2)] * 2,
              **({"rank": rank} if described else {}))
    region = merged(*names.split())["r"]
    assert summary(region) == (2, 6, 20, 4) and region.ranks == 2
    assert region.time_imbalance == 6 / 4 - 1


def test_processes_of_no_job_ran_one_after_another():
    paths = [table(name, row(flops=5), rank=None) for name in "ab"]
    assert summary(merged(*paths)["r"]) == (2, 2, 10, 1)


def test_jobs_are_kept_apart_in_any_order():
    paths = [table(f"{job}.{rank}", row(flops=1), rank=rank, ranks=size)
             for job, size in enumerate([1, 3, 3]) for rank in range(size)]
    random.Random(1).shuffle(paths)
    assert summary(merged(*paths)["r"]) == (3, 3, 7, round(7 / 3, 2))


def test_missing_ranks_and_unlabelled_ones_are_warned_of():
    assert analyse([table("t", row(), rank=1, ranks=4)]).warnings == [
        "only 1 of a job's 4 ranks are in these files"]
    assert "holds 2 tables" in analyse([table("u", row(), HEADER, row())]).warnings[0]


def test_each_appended_run_has_its_own_host():
    table("t", row("a"), row("b"), rank=0, host="first")
    with open("t.meta", "a") as file:
        print("damaged", file=file)
        json.dump({"format": 1, "offset": len(HEADER + row("a")), "host": "next", "rank": 0}, file)
    assert [region.places[0].host for region in merged("t").values()] == ["first", "next"]


def test_wildcards_and_the_name_given_to_init_both_work():
    for rank in 0, 1:
        table(f"t[x].{rank}", row(flops=1), rank=rank)
    assert merged("t[x]")["r"].flops == 2
    assert merged(*Path().iterdir(), "./t[x].0")["r"].flops == 2


def test_a_second_pass_gives_times_only_where_it_did_the_same():
    counted = [row(name, 4 * G, flops=8, kind="EXACT") for name in ("same", "calls", "team", "new")]
    clean = [row("same"), row("calls"), row("calls"), row("team", threads=2)]
    analysis = analyse([table("t", *counted)], times=[table("u", *clean)])
    assert [(f.region.seconds, f.region.flops, f.timed_while_counting)
            for f in analysis.findings] == [(1, 8, False)] + [(4, 8, True)] * 3
    assert "kept for 3 regions" in analysis.warnings[0]


def test_too_many_labels_are_refused(monkeypatch):
    monkeypatch.setattr(merge, "MOST_REGIONS", 2)
    with pytest.raises(TableError, match="over 2 different labels"):
        merged(table("t", *map(row, "abc")))


@pytest.mark.parametrize("seed", range(5))
def test_random_jobs_add_up_as_plain_loops_do(seed):
    generator = random.Random(seed)
    flops, times, calls = {}, {}, {}
    for rank in range(3):
        rows = []
        for name in generator.choices("abc", k=40):
            stop = [(generator.randrange(G), generator.randrange(2**62)) for _ in range(4)]
            rows += [row(name, *counts, at=f"Core:{core}") for core, counts in enumerate(stop)]
            flops[name] = flops.get(name, 0) + sum(count for _, count in stop)
            times.setdefault(name, [0] * 3)[rank] += max(stop)[0]
            calls.setdefault(name, [0] * 3)[rank] += 1
        table(f"t.{rank}", *rows, rank=rank)
    assert {name: summary(region) for name, region in merged("t").items()} == {
        name: (max(calls[name]), max(times[name]) / G, flops[name], 12) for name in flops}

"""pmmpi-report's figures, against formulas and a plain loop over the records."""

import random
import struct
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pytest import approx

from logs import (BASELINE, NAN, by, described, in_turns, loop, packed, record, report, runs,
                  steady, write)

PARTS = (NAN, 0.5, 0.25)


def test_a_job_of_two_nodes_with_different_clocks():
    phases = BASELINE[:1] + [(-1, 1, 0.5), (1, 1, 2), (1, 2, 1), (2, 1, 4), (2, 2, 0.5)]
    write(in_turns(steady(0, phases, 100), steady(8, phases, 300, start=7e5)))
    (run,) = runs()
    assert [run[key] for key in ("seconds", "node_j", "cpu_j", "memory_j", "total_j", "mean_w")] \
        == [8, 3200, 1600, 800, 3200, 400]
    assert run["estimated"] is run["unfinished"] is False
    assert run["accelerators_j"] is run["barriers"] is None and not run["warnings"]
    assert by(run["nodes"], "rank") == {0: 800, 8: 2400}
    assert by(run["steps"], "step") == {-1: 200, 1: 1200, 2: 1800}
    assert by(run["substeps"], "substep") == {1: 2400, 2: 600}
    assert by(run["substeps"], "substep", "seconds") == {1: 6, 2: 1.5}
    line = run["timeline"]
    for key, watts in ("total_w", 200), ("cpu_w", 100), ("lowest_w", 100), ("highest_w", 300):
        assert line[key] == approx([watts] * (len(line["edges_s"]) - 1))


def random_run(generator):
    """Its records in the order of merges, and the joules of each (kind, key)."""
    expected, queues = Counter(), {}
    for rank in [0] + sorted(generator.sample(range(1, 9), generator.randrange(4))):
        time, energy = generator.uniform(0, 1e6), generator.randrange(1, 10**10)
        labels = [(-1, 1)] * 2 + [(generator.randrange(6), generator.randrange(3))
                                  for _ in range(generator.randrange(1, 40))]
        queues[rank] = []
        for index, (step, substep) in enumerate(labels):
            queues[rank].append(record(rank, time, step, substep, energy))
            joules = generator.randrange(500)
            time, energy = time + generator.random(), energy + joules
            if index + 1 < len(labels):
                expected.update({("rank", rank): joules, ("step", step): joules})
                expected.update({("substep", substep): joules} if step >= 0 else {})
    rows = [queue.pop(0) for queue in queues.values() for _ in range(2)]
    while any(queues.values()):
        rows += [queue.pop(0) for queue in queues.values()
                 for _ in range(generator.randint(0, len(queue)))]
    return rows, dict(expected)


def test_random_logs_of_many_runs():
    generator = random.Random(5)
    made = [random_run(generator) for _ in range(60)]
    write([row for rows, _ in made for row in rows])
    found = [{(key, item[key]): item["node_j"] for key, items in
              (("rank", run["nodes"]), ("step", run["steps"]), ("substep", run["substeps"]))
              for item in items} for run in runs()]
    assert found == [expected for _, expected in made]


def test_pm_mpi_libs_form_has_one_baseline_and_one_more_step():
    def run(start, energy):
        return in_turns(*([record(rank, start + n, step, 1, energy + 50 * n)
                           for n, step in enumerate([-1, 1, 2, 3])] for rank in (0, 2)))

    write(run(10, 1e9) + run(500, 2e9))
    for each in runs():
        assert by(each["steps"], "step") == {-1: 100, 1: 100, 2: 100} and not each["unfinished"]
    assert [each["run"] for each in runs("--run", -1) + runs("--run", 1)] == [2, 1]
    assert "log has 2 runs, and no run 3" in report("--run", 3, status=1).stderr


def test_a_lower_rank_that_is_new_in_the_second_run():
    write(in_turns(*(steady(rank, loop(2)) for rank in (1, 2)))
          + in_turns(*(steady(rank, loop(3), start=2000) for rank in (0, 1, 2))))
    assert [by(run["nodes"], "rank") for run in runs()] == [
        {1: 200, 2: 200}, {0: 300, 1: 300, 2: 300}]


def test_the_metadata_parts_runs_that_share_no_rank():
    write(steady(0, loop(1)) + steady(1, loop(2), start=2000),
          described({}), described({}, {"name": "b"}, first=4, start=2000))
    first, second = runs()
    assert by(first["nodes"], "rank") == {0: 100} and by(second["nodes"], "name") == {"b": 200}


@pytest.mark.parametrize("kept, start", [(2, 1001), (1, 5000), (1, 3)])
def test_the_time_after_a_run_that_died_at_its_baseline_belongs_to_none(kept, start):
    write(steady(0, loop(1))[:kept] + steady(0, loop(2), start=start))
    dead, whole = runs()
    assert dead["unfinished"] and dead["seconds"] == 0 and dead["mean_w"] is None
    assert (whole["seconds"], whole["node_j"]) == (2, 200)


def test_waiting_at_barriers():
    def node(rank, wait):
        return steady(rank, BASELINE + [phase for step in (1, 2, 3)
                                        for phase in ((step, 1, wait), (step, 1, 4 - wait))])

    write(in_turns(node(0, 1), node(1, 0)))
    (run,) = runs()
    assert (run["barriers"]["total_j"], run["barriers"]["seconds"]) == (300, 1.5)
    assert [node["barriers"]["total_j"] for node in run["nodes"]] == [300, 0]
    assert "At barriers   300 J, or 12% of the energy" in report().stdout


@pytest.mark.parametrize("entries", [[], [described({}, interval_us=100000)]])
def test_samples_of_one_label_are_no_barrier(entries):
    write(steady(0, BASELINE + [(0, 0, 1)] * 5 + [(1, 0, 1)] * 2), *entries)
    assert runs()[0]["barriers"] is None


@pytest.mark.parametrize("share, seconds, total", [
    (0.05, 5, 750), (0.6, 5, 750), (0.7, 5, 700), (0.5, 0.1, 10), (0.1, 0.01, 0.2),
], ids=["a few rails", "low", "within tolerance", "a refresh behind", "too brief to say"])
def test_a_node_meter_that_reads_less_than_the_parts_is_not_the_total(share, seconds, total):
    rows = steady(0, loop(2, seconds), shares=(share, 0.5, 0.25))
    write([(*row[:7], row[7] + 5000, *row[8:]) for row in rows])
    (run,) = runs(*["-o", "chart.svg"] * (share == 0.05))
    assert (run["total_j"], run["node_j"]) == approx((total, 200 * seconds * share))
    assert ("no sound whole-node meter" in run["covers"]) == (total == 750)
    assert any("less than the parts on rank 0" in text for text in run["warnings"]) \
        == (total == 750)


def test_a_chart_that_stands_alone_has_the_runs_warnings():
    write(steady(0, loop(3))[:-1], described({}))
    (run,) = runs("-o", "chart.svg")
    drawn = " ".join(" ".join(ElementTree.parse("chart.svg").getroot().itertext()).split())
    assert run["warnings"] and all(f"Warning: {text}." in drawn for text in run["warnings"])


def test_a_node_meter_is_compared_only_while_it_was_read():
    rows = steady(0, loop(10))
    write(rows[:4] + [(*row[:7], NAN, *row[8:]) for row in rows[4:]])
    assert runs()[0]["covers"] == "the whole node"


@pytest.mark.parametrize("kinds, total, node_j, covers", [
    ([PARTS], 150, None, "CPU and memory; this node has no whole-node meter"),
    ([(NAN, 1, NAN)] * 2, 400, None, "CPU; these nodes have no whole-node meter"),
    ([(1, 0.5, NAN), PARTS], 350, 200,
     "the whole node on 1 node; CPU and memory on 1 node; 1 node has no whole-node meter"),
    ([(NAN,) * 3], None, None, "nothing"),
    ([(0, 0, 0)], None, None, "nothing"),
])
def test_what_a_total_covers(kinds, total, node_j, covers):
    write(in_turns(*(steady(rank, loop(2), shares=kind) for rank, kind in enumerate(kinds))))
    (run,) = runs("-o", "page.html", *["-o", "chart.svg"] * (len(kinds) == 1))
    assert (run["total_j"], run["node_j"], run["covers"]) == (total, node_j, covers)
    assert covers in report().stdout and covers in Path("page.html").read_text()


@pytest.mark.parametrize("energies, total, words", [
    ([1000, NAN, NAN, 1300], 300, "readings are missing"),
    ([1000, float("inf"), 1200, 1300], 300, "readings are missing"),
    ([1000, 0, 1200, 1300], 300, "readings are missing"),
    ([0, 2e9, 2e9 + 100, 2e9 + 200], 200, "lack the energy of up to 1.00 s"),
    ([1000, 1100, NAN, NAN], 100, "lack the energy of up to 2.00 s"),
    ([1000, 1100, 20, 120], 200, "went down"),
    ([1000, 1100, 0, 100], 200, "went down"),
    ([0, 100, 200, 300], 300, ""),
])
def test_no_bad_reading_becomes_energy(energies, total, words):
    labels = [(-1, 1), (1, 0), (2, 0), (2, 1)]
    write([record(0, 1 + n, *label, energies[n]) for n, label in enumerate(labels)])
    (run,) = runs()
    assert run["node_j"] == total and run["nodes"][0]["mean_w"] == 100
    assert set(by(run["steps"], "step").values()) - {None} == {100}
    assert words in " ".join(run["warnings"]) if words else not run["warnings"]


def test_a_clock_that_goes_back():
    write([record(0, time, step, 1, 100 * n + 1)
           for n, (time, step) in enumerate([(10, -1), (11, 1), (5, 2), (7, 2)])])
    (run,) = runs()
    assert (run["seconds"], run["node_j"]) == (3, 300) and "clock went back" in run["warnings"][0]


def test_the_nodes_that_stand_out():
    watts = [500 + rank % 7 for rank in range(60)]
    watts[9], watts[31] = 700, 400
    nodes = [steady(rank, loop(10), its) for rank, its in enumerate(watts)]
    write(in_turns(*nodes, steady(60, loop(10), 500, shares=PARTS)))
    assert by(runs()[0]["outliers"], "rank", "deviation") == approx(
        {9: 700 / 503 - 1, 31: 400 / 503 - 1})
    assert "rank 9 (+39%) and rank 31 (-20%)" in report().stdout
    write(in_turns(*(steady(rank, loop(10), 300 + 40 * rank) for rank in range(10))))
    assert runs()[0]["outliers"] == [] and "Standing out  no node" in report().stdout


def test_nodes_that_were_not_compared_are_not_said_to_be_alike():
    write(in_turns(steady(0, loop(2)), steady(1, loop(2), 900), steady(2, loop(2), shares=PARTS)))
    assert "Standing out" not in report().stdout


@pytest.mark.parametrize("entries, seconds, words", [
    ([], 0.05, "refresh (taken to be 100 ms): 20 of 20"), ([], 0.2, ""),
    ([described({"refresh_ms": 1})], 0.05, ""),
    ([described({"refresh_ms": 1000})], 0.2, "refresh (1.00 s): 20 of 20"),
])
def test_steps_that_are_shorter_than_the_refresh(entries, seconds, words):
    write(steady(0, loop(20, seconds)), *entries)
    warnings = report().stderr
    assert words in warnings if words else not warnings


def test_the_moment_before_the_first_pcontrol_is_no_cause_for_a_warning():
    write(steady(0, BASELINE + [(0, 0, 1e-4), (1, 0, 5)]), described({}, interval_us=100000))
    assert not report().stderr


def test_brief_sub_steps_of_long_steps():
    write(steady(0, BASELINE + [(step, substep, seconds) for step in range(50)
                                for substep, seconds in ((1, 1), (2, 0.01))]))
    (warning,) = runs()[0]["warnings"]
    assert warning.startswith("sub-steps are shorter") and "): 2." in warning


def test_the_timeline_follows_energy_between_sparse_records_and_power_between_dense_ones():
    write([record(0, time, step, 1, energy, watts=1)
           for time, step, energy in [(0.0, -1, 5), (10, 1, 1005), (20, 1, 4005)]])
    watts = runs()[0]["timeline"]["total_w"]
    assert watts == approx([100] * (len(watts) // 2) + [300] * (len(watts) // 2))
    write([record(0, n / 100, min(n - 1, 1), 1, 5 + 50 * (n // 10), watts=500) for n in range(101)])
    assert runs()[0]["timeline"]["total_w"] == approx([500] * 400)


def accelerator_file(rows):
    Path("log.accel").mkdir(exist_ok=True)
    Path("log.accel/0.0").write_bytes(struct.pack("8sII", b"pmmpiacc", 1, 2) + b"".join(
        struct.pack("5d", row[1], 10, 10 * row[1], 30, 30 * row[1]) for row in rows) + b"torn")


@pytest.mark.parametrize("shares, total", [((1, 0.25, 0.25), 400), (PARTS, 300 + 160)])
def test_accelerators_add_to_a_total_only_where_no_node_meter_holds_them(shares, total):
    rows = steady(0, loop(4), shares=shares)
    write(rows)
    accelerator_file(rows)
    (run,) = runs()
    assert (run["total_j"], run["accelerators_j"]) == (total, 160)
    assert run["nodes"][0]["each_accelerator_j"] == [40, 120]


def test_side_files_of_another_log_are_not_believed():
    write(steady(0, loop(4), start=50), described({"name": "stale", "simulated": True}))
    accelerator_file(steady(0, loop(4)))
    (run,) = runs()
    assert run["nodes"][0]["name"] is run["accelerators_j"] is None and not run["simulated"]
    assert "log.meta has no usable line" in run["warnings"][0]


def test_what_the_metadata_misses_in_the_log():
    write(steady(0, loop(2)), described({"name": "a", "accelerators": 4}, {"name": "b"}))
    silent, accelerators = runs()[0]["warnings"]
    assert "no records from b" in silent and "accelerators of a are left out" in accelerators


def test_the_models_mark_needs_no_metadata():
    mark = struct.pack("Q", 0x7FF8000000657374)
    Path("log").write_bytes(b"".join(packed(row)[:64] + mark + packed(row)[72:]
                                     for row in steady(0, loop(2), shares=(1, NAN, NAN))))
    (run,) = runs("-o", "page.html", "-o", "chart.svg")
    assert run["estimated"] is True and run["cpu_j"] is None
    for text in report().stdout, Path("page.html").read_text(), Path("chart.svg").read_text():
        assert "200 J, or 55.6 mWh (ESTIMATE)" in text
    assert all(",true,false," in line for line in report("--csv").stdout.splitlines()[1:])

"""What a report says of a job as a whole: who it was, its peak, its share and its footprint."""

import json
from pathlib import Path

import pytest
from pytest import approx

from logs import BASELINE, described, in_turns, loop, record, report, runs, steady, write


def test_who_the_job_was():
    write(steady(0, loop(2)), described({}, command=["lmp", "-in", "a b"], ranks=8, job_id="77.0",
                                        label="2 a socket"))
    (run,) = runs()
    assert [run[key] for key in ("command", "ranks", "job_id", "label", "status")] == [
        ["lmp", "-in", "a b"], 8, "77.0", "2 a socket", "finished"]
    text = report().stdout
    assert "lmp -in 'a b'" in text and "77.0, with 8 ranks" in text and "2 a socket" in text


def test_an_old_log_has_the_new_keys_and_makes_nothing_up():
    write(steady(0, loop(2)))
    (run,) = runs()
    assert {run[key] for key in ("command", "ranks", "job_id", "label", "cpu_share", "facility_j",
                                 "co2_g", "cost")} == {None}
    assert run["phases"] == [] and run["peak_w"] == approx(100)


@pytest.mark.parametrize("written", ["nœud_é".encode(), rb"n\u00c5\u0093ud_\u00c3\u00a9"],
                         ids=["as UTF-8", "as release 0.2.0 did"])
def test_names_that_are_not_ascii(written):
    write(steady(0, loop(2)), described({"name": "NAME"}, program="NAME"))
    Path("log.meta").write_bytes(Path("log.meta").read_bytes().replace(b"NAME", written))
    (run,) = runs()
    assert run["program"] == run["nodes"][0]["name"] == "nœud_é"


def node_drawing(rank, watts, start=1000):
    """One power for each second."""
    labels = [(-1, 1)] + [(0, 0)] * (len(watts) - 1) + [(0, 1)]
    return [record(rank, start + n, *label, 5 + sum(watts[:n])) for n, label in enumerate(labels)]


def test_the_peak_is_that_of_the_nodes_together():
    write(in_turns(node_drawing(0, [100, 400, 100, 100]), node_drawing(1, [100, 200, 100, 450])))
    assert runs()[0]["peak_w"] == approx(600)


def test_nodes_that_start_apart_meet_on_the_wall_clock():
    write(node_drawing(0, [100, 100, 400, 100]) + node_drawing(1, [300, 100]),
          described({"ended": True, "unix_time_us": 0}, {"ended": True, "unix_time_us": 2 * 10**6}))
    assert runs()[0]["peak_w"] == approx(700)


def test_a_sample_that_holds_two_refreshes_is_no_peak():
    write([record(0, 1 + n / 10, min(n - 1, 0), 1, 5 + 50 * (n - n % 2), watts=500)
           for n in range(41)])
    assert runs()[0]["peak_w"] == approx(500)


def test_a_run_of_less_than_a_refresh_has_no_peak():
    write(steady(0, loop(1, 0.05)))
    assert runs()[0]["peak_w"] is None


def cpu(job, busy):
    """Of 40 CPU seconds."""
    return {"job_cpu_us": int(job * 1e6), "busy_cpu_us": int(busy * 1e6), "all_cpu_us": 40 * 10**6}


@pytest.mark.parametrize("nodes, share, part", [
    ([cpu(38, 40), cpu(38, 40)], 0.95, None),
    ([cpu(40.2, 40), cpu(40, 40)], 1, None),
    ([cpu(0.1, 1), cpu(0.1, 1)], 0.1, None),
    ([cpu(10, 40), cpu(40, 40)], 0.625, 1250),
    ([{"busy_cpu_us": 5, "all_cpu_us": 9}, {}], None, None),
], ids=["alone", "a tick apart", "idle", "shared", "unknown"])
def test_the_jobs_share_of_its_nodes(nodes, share, part):
    write(in_turns(*(steady(rank, loop(10)) for rank in range(2))), described(*nodes))
    (run,) = runs()
    assert (run["cpu_share"], run["job_part_j"], run["total_j"]) == approx((share, part, 2000))
    assert len(run["warnings"]) == bool(part)
    if part:
        assert "rank 0 was shared" in run["warnings"][0]
        assert "about 1.25 kJ (an ESTIMATE)" in report().stdout


@pytest.mark.parametrize("options, expected", [
    (["--pue", 1.5, "--co2", 200, "--price", 0.25], [2 * 3.6e6 * 1.5, 600, 0.75]),
    (["--co2", 200], [None, 400, None]), (["--price", 0], [None, None, 0]),
])
def test_the_footprint_of_two_kilowatt_hours(options, expected):
    write(steady(0, BASELINE + [(1, 1, 3600)], 2000))
    (run,) = runs(*options)
    assert [run[key] for key in ("facility_j", "co2_g", "cost")] == expected
    assert ("no --pue was given" in report(*options).stdout) == (expected[0] is None)


@pytest.mark.parametrize("arguments, words", [
    (["--pue", "0.9"], "1 or more"), (["--co2", "nan"], "0 or more"),
    (["--price", "1,5"], "invalid"), (["other"], "--compare"),
    (["--compare", "--follow"], "not allowed"),
])
def test_bad_usage(arguments, words):
    assert words in report(*arguments, status=2).stderr


def test_a_job_that_died_of_a_signal_was_killed_though_its_log_is_whole():
    write(steady(0, loop(2)), described({"ended": True, "signal": 9}))
    result = report("--json")
    (run,) = json.loads(result.stdout)["runs"]
    assert (run["status"], run["unfinished"]) == ("killed", False) and "SIGKILL" in result.stderr

"""pmmpi-report --compare."""

import csv
import io
import json
import statistics
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pytest import approx

from logs import NAN, described, in_turns, loop, report, steady, write


def write_runs(log, label, *runs, nodes=1, about={}, **options):
    """Each run is (watts, seconds)."""
    rows, entries = [], []
    for watts, seconds in runs:
        entries.append(described(*[about] * nodes, first=len(rows), label=label))
        rows += in_turns(*(steady(rank, loop(1, seconds), watts, **options)
                           for rank in range(nodes)))
    write(rows, *entries, log=log)


def compare(*arguments):
    return report("--compare", *arguments, log="a")


def compared(*arguments):
    return json.loads(compare("--json", *arguments).stdout)


def test_two_runs_in_every_form():
    write_runs("a", None, (100, 100))
    write_runs("b", "<two> nodes", (75, 50), nodes=2)
    found = compared("b", "--co2", 360)
    keys = ("label", "runs", "total_j", "seconds", "energy_ratio", "time_ratio", "power_ratio",
            "energy_delay_ratio", "co2_g", "total_j_sd")
    assert [[item[key] for key in keys] for item in found["comparison"]] == [
        ["a", 1, 10000, 100, 1, 1, 1, 1, approx(1), None],
        ["<two> nodes", 1, 7500, 50, 0.75, 0.5, 1.5, 0.375, approx(0.75), None]]
    assert [run["log"] for run in found["runs"]] == ["a", "b"] and not found["warnings"]
    text = compare("b", "-o", "page.html", "-o", "chart.svg").stdout
    assert '"<two> nodes", with 25% less than "a", in 50% less time' in text and "0.375" in text
    assert "&lt;two&gt; nodes" in Path("page.html").read_text()
    assert "<two> nodes: 7.50 kJ" in set(ElementTree.parse("chart.svg").getroot().itertext())
    rows = csv.DictReader(io.StringIO(compare("b", "--csv").stdout))
    assert [row["energy_ratio"] for row in rows] == ["1.0", "0.75"]


def test_runs_with_one_label_are_repeats_in_whatever_log():
    write_runs("a", "slow", (100, 100), (104, 100))
    write_runs("b", "fast", (150, 50))
    write_runs("c", "slow", (102, 100))
    slow, fast = compared("b", "c", "./a")["comparison"]
    assert (slow["runs"], slow["total_j"], fast["energy_ratio"]) == (3, 10200, 7500 / 10200)
    assert slow["total_j_sd"] == approx(statistics.stdev([10000, 10400, 10200]))
    assert "10.2 kJ +-2.0%" in compare("b", "c").stdout


def test_runs_without_a_label_are_not_repeats():
    write_runs("a", None, (100, 100), (200, 100))
    assert [item["label"] for item in compared()["comparison"]] == ["a, run 1", "a, run 2"]


@pytest.mark.parametrize("first, second, options, words", [
    ([(100, 100)], [(100.2, 100)], {}, "too close for the counters"),
    ([(100, 0.5)], [(110, 0.5)], {}, "too close for the counters"),
    ([(100, 100), (120, 100)], [(110, 100), (130, 100)], {}, "their repeats overlap"),
    ([(100, 100)], [(100, 100)], {"shares": (NAN, 0.5, NAN)}, "cover different things"),
    ([(100, 100)], [(100, 100)], {"shares": (NAN, NAN, NAN)}, "cover different things"),
])
def test_no_winner_is_named_without_grounds(first, second, options, words):
    write_runs("a", "x", *first)
    write_runs("b", "y", *second, **options)
    result = compare("b", "--json")
    assert words in json.loads(result.stdout)["least_energy"]
    assert ('"x" covers the whole node' in result.stderr) == bool(options)


def cut_last_record(log):
    Path(log).write_bytes(Path(log).read_bytes()[:-96])


def test_a_killed_run_neither_wins_nor_lowers_a_mean():
    write_runs("a", "x", (100, 100), (100, 100))
    write_runs("b", "y", (200, 100))
    cut_last_record("a")
    found = compared("b")
    assert (found["comparison"][0]["runs"], found["comparison"][0]["total_j"]) == (1, 10000)
    assert 'the mean of "x" leaves out 1 run' in found["warnings"][0]
    cut_last_record("b")
    assert '"y" did not finish' in compared("b")["least_energy"]


def test_nor_does_a_run_that_failed():
    write_runs("a", "x", (100, 100))
    write_runs("b", "y", (100, 10), about={"exit_status": 1})
    write_runs("c", "y", (200, 100))
    assert compared("b")["least_energy"].startswith('not known, as "y"')
    assert [item["total_j"] for item in compared("b", "c")["comparison"]] == [10000, 20000]


@pytest.mark.parametrize("about", [{}, {"exit_status": None}])
def test_a_winner_whose_ending_is_unknown_is_doubted(about):
    write_runs("a", "x", (100, 100))
    write_runs("b", "y", (100, 10), about=about)
    conclusion = compared("b")["least_energy"]
    assert conclusion.startswith('"y", with 90% less')
    assert ('"y" may have been cut short' in conclusion) == bool(about)

"""Phases, steps that come from another node, and hpcprobes.pmmpi.phase."""

import csv
import io
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pytest import approx

import build
from hpcprobes.pmmpi import phase, phases
from logs import BASELINE, by, described, name_phases, record, report, runs, steady, write

SAMPLES = BASELINE + [(0, 0, 1)] * 10
WALL = 1_800_000_000 * 10**6


def sampled(*nodes):
    return described(*nodes, interval_us=10**6)


def test_each_phase_gets_the_energy_of_its_time():
    joules = [5, 5, 5, 105, 205, 605, 1005]
    labels = [(-1, 1)] * 2 + [(0, 0)] * 4 + [(0, 1)]
    write([record(0, 1000 + max(n - 2, 0), *label, joules[n]) for n, label in enumerate(labels)],
          sampled({}))
    name_phases((1000.5, "assemblée"), (1002, "=solve"), (1002.5, None), (1003, "assemblée"))
    (run,) = runs("-o", "page.html", "-o", "chart.svg")
    assert by(run["phases"], "name") == {"assemblée": 150 + 400, "=solve": 200}
    assert by(run["phases"], "name", "seconds") == {"assemblée": 2.5, "=solve": 0.5}
    table = report().stdout.partition("Phases\n")[2].splitlines()[:4]
    assert [line.split("  ")[0] for line in table] == ["phase", "assemblée", "=solve", "(no phase)"]
    assert " 250 J " in table[-1] and "assemblée" in Path("page.html").read_text(encoding="utf-8")
    assert {"Energy of each phase", "=solve"} <= set(ElementTree.parse("chart.svg").getroot()
                                                     .itertext())
    rows = csv.DictReader(io.StringIO(report("--csv").stdout))
    assert [row["name"] for row in rows if row["kind"] == "phase"] == ["assemblée", "'=solve"]


def two_clocks(first):
    """The second node's clock is 6,000 s ahead, and it starts 2 s later by the wall clock."""
    write(steady(0, first) + steady(1, SAMPLES, 300, start=7002),
          sampled({"name": "a", "unix_time_us": WALL},
                  {"name": "b", "unix_time_us": WALL + 2 * 10**6, "wtime_us": 7002 * 10**6}))


def test_a_node_that_sets_no_steps_takes_those_of_one_that_does():
    two_clocks(BASELINE + [(0, 0, 2.5), (1, 0, 3), (2, 0, 6.5)])
    (run,) = runs()
    assert by(run["steps"], "step") == approx({-1: 0, 0: 250 + 150, 1: 3 * 400, 2: 6.5 * 400})
    assert run["steps_borrowed"] == {"from_rank": 0, "by_ranks": [1]}
    assert "b set none, and took those of a by the wall clock" in report().stdout


def test_the_same_holds_for_phases():
    two_clocks(SAMPLES)
    name_phases((7003, "io"), (7005.5, None), rank=1)
    (run,) = runs()
    assert by(run["phases"], "name") == approx({"io": 2.5 * 400})
    assert run["phases_borrowed"] == {"from_rank": 1, "by_ranks": [0]}


def test_linked_calls_lend_no_steps():
    write(steady(0, BASELINE + [(1, 1, 5)]) + steady(1, BASELINE + [(0, 1, 5)]),
          described({"unix_time_us": WALL}, {"unix_time_us": WALL}))
    assert by(runs()[0]["steps"], "step") == {-1: 0, 0: 500, 1: 500}


def test_the_record_of_a_change_of_phase_is_no_barrier_and_hides_none():
    write(steady(0, BASELINE + [(1, 1, 1), (1, 1, 2), (2, 1, 4), (2, 1, 8), (2, 1, 16)]),
          described({}))
    name_phases((1001, "a"), (1015, "b"))
    assert runs()[0]["barriers"]["seconds"] == 4


def test_a_file_of_phases_as_an_editor_or_a_kill_leaves_it():
    write(steady(0, SAMPLES), sampled({}))
    Path("log.phases").mkdir()
    Path("log.phases/0.0").write_bytes(
        b'\xef\xbb\xbfpmmpi-phases 1\r\n\r\n[1002000000, "a"]\r\n[note\r\n[1, 2]\r\n["x", "y"]\r\n'
        b'[1005000000, "\xff"]\r\n[1009000000, "tor')
    assert by(runs()[0]["phases"], "name") == {"a": 300, "\udcff": 500}
    Path("log.phases/0.0").write_bytes(b'pmmpi-phases 1\r[1002000000, "no newline"]')
    assert by(runs()[0]["phases"], "name") == {"no newline": 800}


@pytest.mark.parametrize("text", ['pmmpi-phases 2\n[1002000000, "a"]\n', "pmmpi-phases 1\n", "",
                                  'pmmpi-phases 1\n[50000000, "of another log"]\n'])
def test_files_that_give_no_phases(text):
    write(steady(0, SAMPLES), sampled({}))
    Path("log.phases").mkdir()
    Path("log.phases/0.0").write_text(text)
    assert runs()[0]["phases"] == []


def test_brief_phases_get_a_warning():
    write(steady(0, SAMPLES), sampled({}))
    name_phases((1001, "halo"), (1001.01, "solve"))
    (warning,) = runs()[0]["warnings"]
    assert warning.startswith("phases are shorter") and "): halo." in warning


@pytest.mark.parametrize("interval_us, brief", [(10**7, "halo"), (10**5, "halo"), (10**4, None)])
def test_phases_between_two_of_pmmpi_runs_readings_get_a_warning(interval_us, brief):
    write(steady(0, SAMPLES), described({"refresh_ms": 1}, interval_us=interval_us, logged_ranks=1))
    name_phases((1001, "halo"), (1001.05, "io"), (1001.2, "solve"))
    assert [f"between readings (100 ms): {brief}." in warning
            for warning in runs()[0]["warnings"]] == [True] * bool(brief)


def test_pythons_phases_nest_and_end_with_an_exception(monkeypatch):
    named = []
    monkeypatch.setattr(phases, "_pm_mpi_phase", named.append)

    @phase("inner")
    def fail():
        raise KeyError

    with phase("é"), pytest.raises(KeyError):
        fail()
    assert named == ["é".encode(), b"inner", "é".encode(), None]
    with pytest.raises(TypeError), phase(3):
        pass


PROGRAM = """
import sys, time, hpcprobes.pmmpi
with hpcprobes.pmmpi.phase("outer"):
    time.sleep(0.1)
    with hpcprobes.pmmpi.phase("inner"):
        time.sleep(0.3)
    time.sleep(0.1)
assert "numpy" not in sys.modules
"""


def test_a_python_program_with_and_without_a_log():
    build.skip_under_sanitizer("address", "it preloads into Python")
    build.skip_under_sanitizer("thread", "it preloads into Python")
    env = {"PYTHONPATH": str(build.SOURCE / "tools" / "python"), "PMMPI_SOURCE": "model",
           "PMMPI_MODEL_IDLE_W": "100", "PMMPI_MODEL_FULL_W": "100"}
    assert not build.run(sys.executable, "-Bc", PROGRAM, env=env).stderr
    build.run(build.program("pmmpi-run"), "-o", "log", sys.executable, "-Bc", PROGRAM, env=env)
    outer, inner = runs()[0]["phases"]
    assert (outer["name"], inner["name"]) == ("outer", "inner")
    assert outer["seconds"] >= 0.199 and inner["seconds"] >= 0.299
    assert (outer["mean_w"], inner["mean_w"]) == approx((100, 100), rel=0.2)

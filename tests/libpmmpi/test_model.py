"""The model source, on CPU times that the test writes."""

import os
from pathlib import Path

import pytest

import build
from jobs import RECORD, bare_node, metadata, complaints, noted, readings, records, run_job

MODEL = {"PMMPI_SOURCE": "model", "PMMPI_MODEL_IDLE_W": "100", "PMMPI_MODEL_FULL_W": "300.5"}


def times(user, system, idle, iowait=0, steal=0):
    return f" put stat 'cpu  {user} 0 {system} {idle} {iowait} 0 0 {steal} 999 0' sleep 60 "


def test_power_follows_the_share_of_busy_ticks():
    steps = [times(10, 0, 130), times(90, 20, 130), times(110, 25, 170, 20, 15),
             times(110, 25, 170, 20, 15), times(110, 25, 180, 19, 15)]
    run_job([bare_node("vm")], "traps cpu-times stat" + times(10, 0, 30) + "init log"
            + "".join(step + RECORD for step in steps), env=MODEL)
    watts = [reading[0] for reading in readings(first=1)]
    assert watts[:6] == [150.125, 100, 300.5, 150.125, 150.125, 100]
    assert {reading[1:3] + reading[4:] for reading in readings()} == {(None,) * 6}
    rows = records()[1:]
    expected = sum(row[4] * (row[1] - before[1]) for before, row in zip(rows, rows[1:]))
    assert rows[-1][7] - rows[0][7] == pytest.approx(expected, rel=0.2)


def test_every_output_calls_it_an_estimate():
    (line,) = run_job([bare_node("vm")], "init log", env=MODEL)
    assert "source model (an ESTIMATE" in line
    node = metadata()[0]["nodes"][0]
    assert node["estimated"] and (node["model_idle_mw"], node["model_full_mw"]) == (100000, 300500)
    assert 100 <= readings()[0][0] <= 300.5
    Path("log.meta").unlink()
    assert "ESTIMATED" in build.run(build.program("make_ascii_log_file.py"), "log").stderr


def test_cpu_times_that_cannot_be_read():
    run_job([bare_node("vm")], "traps cpu-times stat" + times(1, 1, 1)
            + "init log put stat '' sleep 60" + RECORD, env=MODEL)
    assert noted("result") == [3] and readings()[0] == (None,) * 8


@pytest.mark.parametrize("settings, words", [
    ({}, None),
    ({"PMMPI_MODEL_IDLE_W": "1,5"}, "PMMPI_MODEL_IDLE_W=1,5 is not a number from 0 to"),
    ({"PMMPI_MODEL_FULL_W": "nan"}, "PMMPI_MODEL_FULL_W=nan is not a number"),
    ({"PMMPI_MODEL_IDLE_W": "-1"}, "is not a number"),
    ({"PMMPI_MODEL_IDLE_W": "9", "PMMPI_MODEL_FULL_W": "8"}, "is above PMMPI_MODEL_FULL_W"),
])
def test_the_defaults_and_bad_settings(settings, words):
    said = complaints(run_job([bare_node("vm")], "traps init log",
                              env={"PMMPI_SOURCE": "Model", **settings}))
    assert [words in line for line in said] == [True] * bool(words)
    node, cpus = metadata()[0]["nodes"][0], os.sysconf("SC_NPROCESSORS_ONLN")
    assert (node["model_idle_mw"], node["model_full_mw"]) == (1000 * cpus, 4000 * cpus)

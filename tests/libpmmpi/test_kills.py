"""Kills a job at every call that changes a file. No record that had returned is lost or doubled."""

import itertools
import shutil
from pathlib import Path

import pytest

import build
from hpcprobes.pmmpi.log import read_log
from jobs import BASELINE, job, labels, noted, records, run_job, two_nodes

RUN = "init log record 1 2 0 0 record 2 2 1 0 record 3 2 0 0 finalise"
WHOLE_RUN = BASELINE + [(1, 2), (2, 2), (3, 2), (3, 1)]


def as_the_tools_see_it():
    if not Path("log").exists():
        return []
    log = read_log("log")
    assert not log.warnings
    return log.by_rank().tolist()


def is_killed(nodes, script):
    with job(nodes, script) as process:
        return build.finish(process, status=None).returncode != 0


def check_next_run(nodes, seen):
    run_job(nodes, "init log")
    assert not Path("log.1").exists()
    assert not [file for file in Path().glob("log.d/*") if not file.name.startswith("draft")]
    assert sorted(records()[:-6], key=lambda row: row[0]) == seen


def clear():
    shutil.rmtree("log.d", ignore_errors=True)
    Path("log").unlink()


@pytest.mark.parametrize("victim, fault", [(0, ""), (1, ""), (1, "no-locks")])
def test_a_kill_at_any_moment_of_a_run(victim, fault):
    nodes = two_nodes()
    for change in itertools.count(1):
        if not is_killed(nodes, f"{fault} on {victim} kill-at-change {change} {RUN}"):
            break
        seen = as_the_tools_see_it()
        for rank in 0, 1:
            kept = [row[2:4] for row in seen if row[0] == rank]
            returned = noted("step", rank)
            assert kept == WHOLE_RUN[:len(kept)]
            assert not returned or (returned[-1], 2) in kept
        check_next_run(nodes, seen)
        clear()
    assert change > 8 and labels() == WHOLE_RUN


@pytest.mark.parametrize("log_was_removed", [False, True])
def test_a_kill_at_any_moment_of_recovery(log_was_removed):
    nodes = two_nodes()
    run_job(nodes, "init log record-many 200 barrier die", status=None)
    dead_run = as_the_tools_see_it()
    assert len(dead_run) == 2 * 202 and len(records()) == 4
    shutil.copytree("log.d", "saved.d")
    shutil.copy("log", "saved")
    for change in itertools.count(1):
        clear()
        shutil.copytree("saved.d", "log.d")
        if not log_was_removed:
            shutil.copy("saved", "log")
        assert is_killed(nodes, f"on 0 kill-at-change {change} init log")
        seen = read_log("log").by_rank().tolist()
        if seen != dead_run:
            break
        check_next_run(nodes, seen)
    assert change > 10
    assert [row for row in seen if row in dead_run] == dead_run
    assert {row[2:4] for row in seen if row not in dead_run} == {(-1, 1)}

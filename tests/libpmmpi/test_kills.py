"""Kills jobs, at each change of a file and at random. No record that returned is lost or doubled.

HPCPROBES_KILLS sets the number of random kills.
"""

import itertools
import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest

import build
from hpcprobes.pmmpi.log import read_log
from jobs import BASELINE, await_true, job, labels, noted, records, run_job, two_nodes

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
    """One node recovers them all."""
    run_job(nodes[:1], "init log")
    assert not Path("log.1").exists()
    assert not [file for file in Path().glob("log.d/*") if not file.name.startswith("draft")]
    assert sorted(records()[:-3], key=lambda row: row[0]) == seen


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


@pytest.mark.parametrize("victim", [0, 1])
@pytest.mark.parametrize("merge", ["skip-time record 5001 0 1 0 barrier", "finalise"],
                         ids=["in mid-run", "the last, in chunks"])
def test_a_kill_at_each_stage_of_a_long_merge(victim, merge):
    nodes = two_nodes()
    start = "init log record-many 5000 barrier"
    for change in itertools.count(1):
        is_killed(nodes, f"{start} on {victim} kill-at-change {change} {merge} put merged x die")
        seen = as_the_tools_see_it()
        for rank in 0, 1:
            steps = [row[2] for row in seen if row[0] == rank and row[3] == 0]
            assert steps == list(range(1, max(5000, len(steps)) + 1))
        if Path("merged").exists():
            break
        check_next_run(nodes, seen)
        clear()
    assert change > 2 and len(records()) > 2 * 4096


def pids():
    """Of the job's two ranks, once both have started."""
    return [pid for rank in (0, 1) if Path(f"notes.{rank}").exists() for pid in noted("pid", rank)]


def kill_at_random(nodes, substep, generator):
    with job(nodes, f"log-forever {substep} go") as process:
        await_true(lambda: len(pids()) == 2)
        victim = generator.choice(pids())
        Path("go").touch()
        time.sleep(generator.uniform(0, 0.5) ** 2)
        os.kill(victim, signal.SIGKILL)
        assert "script: " not in build.finish(process, status=None).stderr


def test_kills_at_random_moments():
    """All on one log, so that kills also fall in the recovery from the one before."""
    nodes, generator, before = two_nodes(), random.Random(1), []
    for substep in range(2, 2 + int(os.environ.get("HPCPROBES_KILLS", 20))):
        kill_at_random(nodes, substep, generator)
        seen = as_the_tools_see_it()
        for rank in 0, 1:
            old, now = ([row for row in rows if row[0] == rank] for rows in (before, seen))
            steps, returned = [row[2] for row in now if row[3] == substep], noted("step", rank)
            assert now[:len(old)] == old and len(set(now)) == len(now)
            assert steps in (returned, returned + [len(returned) + 1])
            os.remove(f"notes.{rank}")
        os.remove("go")
        before = seen
    assert any(row[2] > 0 for row in before)
    check_next_run(nodes, before)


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

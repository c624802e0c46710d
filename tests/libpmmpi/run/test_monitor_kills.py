"""Kills the program, the monitors or both under pmmpi-run, and fills their disk.

HPCPROBES_KILLS sets the number of random kills.
"""

import os
import random
import re
import signal
import struct
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

import build
from commands import (as_rank, assert_closed, draw_constant_power, monitors, own_processes, report,
                      runner)
from hpcprobes.pmmpi.log import read_log
from jobs import await_true, on_a_disk, records

constant_power = pytest.fixture(autouse=True)(draw_constant_power)


def moments(rows):
    """A record's time tells it from all others, whatever rank its node has come to have."""
    return [row[1] for row in rows]


def as_the_tools_see_it():
    log = read_log("log") if Path("log").exists() else None
    assert not (log and log.warnings)
    return moments(log.records.tolist()) if log else []


def journalled():
    seen = set()
    for path in Path().glob("log.d/*.journal"):
        with suppress(FileNotFoundError):
            data = path.read_bytes()
            seen.update(moments(struct.iter_unpack("12d", data[:len(data) // 96 * 96])))
    return seen


def kill(pids):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def kill_at_random(step, generator):
    """Returns the records that were in a journal before the kill."""
    command = [build.program("pmmpi-run"), "-o", "log", "--interval", 0.001, "sleep", 0.04]
    with ExitStack() as stack:
        places = generator.sample([(0, "a"), (1, "a"), (2, "b"), (3, "b")], 4)
        ranks = [stack.enter_context(build.started(*command, env=as_rank(rank, 4, node, step)))
                 for rank, node in places]
        time.sleep(generator.uniform(0, 0.1))
        seen, victims = journalled(), monitors()
        victims = generator.choice([[], victims[:1], victims])
        if not victims or generator.random() < 0.5:
            victims += [rank.pid for rank in ranks]
        kill(victims)
        for rank in ranks:
            assert build.finish(rank, status=None).returncode in (0, -signal.SIGKILL)
    await_true(lambda: not own_processes("pmmpi-monitor", "pmmpi-run"))
    return seen


def test_kills_at_random_moments():
    """All on one log, so that kills also fall in the recovery from the one before."""
    generator, promised = random.Random(1), set()
    for step in range(int(os.environ.get("HPCPROBES_KILLS", 20))):
        promised |= kill_at_random(step, generator)
        seen = as_the_tools_see_it()
        assert len(set(seen)) == len(seen) and promised <= set(seen)
        promised = set(seen)
        # A rank that outlives its monitor starts another, beside the nodes that are still running.
        for path in Path().glob("log.[0-9]*"):
            build.run("rm", "-r", path)
    build.run(*runner(), "true")
    assert promised < set(moments(records())) and len(set(moments(records()))) == len(records())
    assert len(promised) > 100 and report()
    assert_closed()


def test_a_killed_program_leaves_a_complete_log():
    with build.started(*runner(), "sleep", 100) as process:
        await_true(lambda: len(journalled()) > 5)
        process.kill()
        # Until it is waited for, any kernel tells the monitor how it ended.
        await_true(lambda: not Path("log.d").exists())
    assert records()[-1][2:4] == (0, 1) and report()[0]["status"] == "killed"
    assert_closed()


def test_a_program_outlives_its_monitor():
    with build.started(*runner(), "sh", "-c", "read line; exit 3", stdin=-1) as process:
        await_true(lambda: len(journalled()) > 5)
        assert report()[0]["status"] == "running"
        kill(monitors())
        build.finish(process, status=3)
    assert report()[0]["status"] == "killed"


@pytest.mark.parametrize("earlier_runs, journal_fills", [(0, True), (5, False)])
def test_a_job_under_a_file_size_limit_was_not_killed(earlier_runs, journal_fills):
    """Earlier runs leave no room in the metadata or in the log, but the journal has some."""
    for _ in range(earlier_runs):
        build.run(*runner(), "true")
    limited = ["sh", "-c", 'ulimit -f 3; exec "$@"', "sh"]
    script = 'until [ "$(wc -c <log.d/0.journal)" -ge "$0" ]; do sleep 0.01; done'
    sampled = runner("--interval", 0.01 if journal_fills else 1000)
    result = build.run(*limited, *sampled, "sh", "-c", script, 1536 * journal_fills)
    assert "File too large" in result.stderr
    assert ("raise ulimit -f" in result.stderr) == journal_fills
    run = report()[-1]
    assert (run["status"], run["unfinished"]) == ("finished", journal_fills)
    assert any("ran on after" in text for text in run["warnings"]) == journal_fills


@pytest.mark.parametrize("options", [
    "ro", "nr_inodes=5", *(f"size={4 * pages}k" for pages in (1, 2, 4, 6, 8))])
def test_a_disk_that_is_really_full_or_read_only(options):
    fill = "while [ $(cat disk/log.d/*.journal | wc -c) -gt ${size:--1} ]; do " \
           "size=$(cat disk/log.d/*.journal | wc -c); sleep 0.1; done 2>/dev/null; " \
           "cat disk/log.d/*.journal >journal 2>/dev/null; echo ran"
    result = build.run(*on_a_disk(options), build.program("pmmpi-run"), "-o", "disk/log",
                       "--interval", 0.001, "sh", "-c", fill)
    assert result.stdout == "ran\n"
    assert re.search("No space left|Read-only", result.stderr) and "gone" not in result.stderr
    data = Path("journal").read_bytes()
    await_true(lambda: not monitors())
    build.run(*runner(), "true")
    assert Path("log").read_bytes().startswith(data[:len(data) // 96 * 96])
    assert_closed()

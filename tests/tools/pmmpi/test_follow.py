"""pmmpi-report --follow, and telling a running job from a killed one."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import build
from hpcprobes.pmmpi.owners import Status, status_of_open_run
from logs import BASELINE, described, packed, report, steady, write


def write_owner(number=0, **changes):
    """This process, unless `changes` say otherwise."""
    lines = {"pmmpi-owner": 1, "host": os.uname().nodename,
             "boot": Path("/proc/sys/kernel/random/boot_id").read_text().strip(),
             "pid_namespace": os.stat("/proc/self/ns/pid").st_ino, "pid": os.getpid(),
             "born": Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19],
             "lock": "node", **changes}
    Path("log.d").mkdir(exist_ok=True)
    Path(f"log.d/owner.{number}").write_text("".join(f"{key} {value}\n"
                                                     for key, value in lines.items()))


ELSEWHERE = {"host": "elsewhere", "boot": "another"}


@pytest.mark.parametrize("owners, status", [
    ([{}], Status.RUNNING), ([{"born": 1}], Status.KILLED), ([{"pid": 2**22 + 1}], Status.KILLED),
    ([{"boot": "an-earlier-one"}], Status.KILLED), ([{"pid_namespace": 1}], Status.KILLED),
    ([{"pid_namespace": 1, "lock": "none"}], Status.UNKNOWN), ([ELSEWHERE], Status.UNKNOWN),
    ([{"born": 1}, {}], Status.RUNNING), ([{"born": 1}, ELSEWHERE], Status.UNKNOWN),
    ([], Status.UNKNOWN),
])
def test_running_or_killed(owners, status):
    for number, changes in enumerate(owners):
        write_owner(number, **changes)
    assert status_of_open_run(Path("log")) is status


def open_run(*ranks):
    Path("log.d/new").write_text(f"pmmpi-state 1\nrun_start 0\nvalid 0\njournals {len(ranks)}\n"
                                 + "".join(f"journal {rank} 0\n" for rank in ranks))
    os.replace("log.d/new", "log.d/state")


FIRST = steady(0, BASELINE + [(0, 0, 1)] * 100)
SECOND = steady(1, BASELINE + [(0, 0, 1)] * 100, 400)


def start_job(**owner):
    write([], described({}, {}, interval_us=10**6))
    write_owner(**owner)
    Path("log.d/0.journal").write_bytes(packed(*FIRST[:13]))
    open_run(0)


def test_a_lock_that_is_held_shows_a_job_on_another_node():
    start_job(**ELSEWHERE)
    assert "was killed or is still running" in report().stderr
    with open("log.d/owner.0", "a") as owner:
        fcntl.lockf(owner, fcntl.LOCK_EX)
        # A process doesn't see its own locks.
        assert "10.0 s, still running" in report(timeout=60).stdout


@pytest.mark.parametrize("end", [{"ended": True}, {"all_cpu_us": 5}], ids=["pmmpi-run", "linked"])
@pytest.mark.parametrize("kept, total", [(13, "at least 1.00 kJ"), (None, "10.0 kJ")])
def test_a_job_that_could_not_merge_its_journal_was_not_killed(end, kept, total):
    start_job(born=1)
    write([], described(end))
    Path("log.d/0.journal").write_bytes(packed(*FIRST[:kept]))
    result = report()
    assert f"Energy        {total}" in result.stdout and "kill" not in result.stdout + result.stderr
    assert ("ran on after the last record" in result.stderr) == bool(kept)


def follow():
    return build.started(sys.executable, build.program("pmmpi-report"), "log", "--follow")


def await_line(process, words):
    assert any(words in line for line in process.stdout)


def test_a_job_is_followed_as_a_node_joins_and_until_it_ends():
    start_job()
    with follow() as process:
        await_line(process, "10.0 s:    100 W now, 1.00 kJ, or 278 mWh so far, on 1 node")
        with open("log.d/0.journal", "ab") as journal:
            journal.write(packed(*FIRST[13:83]) + b"torn")
        Path("log.d/1.journal").write_bytes(packed(*SECOND[:53]))
        open_run(0, 1)
        await_line(process, "80.0 s:    500 W now, 28.0 kJ, or 7.78 Wh so far, on 2 nodes")
        write(FIRST + SECOND)
        os.remove("log.d/state")
        shutil.rmtree("log.d")
        await_line(process, "Energy        50.0 kJ")
        build.finish(process)


def test_following_ends_when_the_job_is_killed():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as job:
        start_job(pid=job.pid, born="?")
        with follow() as process:
            await_line(process, "100 W now")
            job.kill()
            await_line(process, "10.0 s, killed")
            build.finish(process)


def test_a_job_that_has_ended_gets_its_report_at_once():
    write(FIRST + SECOND + steady(0, BASELINE + [(1, 1, 2)], start=9000))
    assert report("--follow").stdout.startswith("Run 2: 1 node\nEnergy        200 J")

"""`watch`, finding a job's ranks, and Slurm."""

import json
import os
import signal
from pathlib import Path

import pytest

import build
from hangs import HEALTHY, PATIENCE, is_proved, needs_queues, reach, started, why
from programs import IS_OPEN_MPI, MPIEXEC, mpidbg

DEADLOCK = ["0 Recv 0 1 7", "1 Recv 0 0 7"]
# The ranks are then no children of the launcher, and no signal is passed on to them.
IN_A_SHELL = ["sh", "-c", '"$@"; exit $?', "sh"]


def watch(*options):
    return [build.program("mpidbg"), "watch", "--after", 0.5, *options, "--"]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


@needs_queues
def test_a_deadlock_is_explained_and_ended(program):
    launch = [*watch("--kill"), *IN_A_SHELL, MPIEXEC]
    with started(program, 2, *DEADLOCK, launch=launch) as job:
        result = build.finish(job.launcher, status=1)
    assert "Deadlock: rank 0 → rank 1 → rank 0. No call returned in" in result.stdout
    assert "ending the job" in result.stderr and not any(map(is_alive, job.pids))


@needs_queues
def test_a_job_that_runs_already_is_explained_and_ended(program):
    with started(program, 2, *DEADLOCK) as job:
        result = mpidbg("watch", "--after", 0.3, "--kill", *job.target, status=1)
        job.launcher.wait(PATIENCE)
    assert "Deadlock: rank 0 → rank 1 → rank 0." in result.stdout
    assert not any(map(is_alive, job.pids))


def test_a_job_that_only_waits_is_reported_once_and_left_alone(program):
    with started(program, 2, *HEALTHY["slow rank"], launch=[*watch("--kill"), MPIEXEC]) as job:
        assert job.launcher.stdout.readline().startswith("Waiting for rank 1, which is outside")
        Path("go").touch()
        rest = job.launcher.stdout.read()
        assert job.launcher.wait() == 0 and "Waiting" not in rest


def test_watching_a_job_that_runs_already_ends_with_it(program):
    with started(program, 2, *HEALTHY["slow rank"]) as job, \
            build.started(*watch("--kill")[:-1], *job.target) as watcher:
        assert watcher.stdout.readline().startswith("Waiting for rank 1, which is outside")
        job.finish()
        build.finish(watcher)


def test_the_launcher_keeps_its_status_its_input_and_its_signals():
    build.run(*watch(), "sh", "-c", "exit 7", status=7)
    build.run(*watch(), "sh", "-c", "kill -9 $$", status=137)
    assert "can't run" in build.run(*watch(), "./missing", status=127).stderr
    with open(__file__) as text:
        assert build.run(*watch(), "cat", stdin=text).stdout == Path(__file__).read_text()
    script = "trap 'exit 9' USR1; echo; while :; do sleep 0.05; done"
    with build.started(*watch(), "sh", "-c", script) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGUSR1)
        build.finish(process, status=9)


def test_a_process_that_has_started_no_ranks():
    with build.started("sleep", 60) as process:
        assert "no MPI ranks" in mpidbg("why", "--job", process.pid, status=1).stderr
    for command in "why", "watch":
        assert "no process" in mpidbg(command, "--job", process.pid, status=1).stderr


def test_a_rank_that_has_ended_holds_the_others_up(program):
    if IS_OPEN_MPI or not MPIEXEC.startswith("/usr/bin/"):
        pytest.skip("other launchers than Debian's Hydra end the job at once")
    launch = [MPIEXEC, "-disable-auto-cleanup"]
    with started(program, 2, "0 Recv 0 1 7", "1 exit 0 0", launch=launch) as job:
        while is_alive(job.pids[1]):
            job.reach("MPI_Recv")
        answer = job.reach("MPI_Recv").why()
    assert answer["summary"].startswith("Waiting for rank 1, which has ended.")


def test_a_rank_that_another_debugger_holds_is_named_and_weakens_the_verdict(program):
    with started(program, 3, *DEADLOCK, "2 pause") as job:
        job.reach("MPI_Recv", "MPI_Recv", None)
        holder = "import ctypes, sys, time; print(ctypes.CDLL(None).ptrace(0x4206, " \
                 "int(sys.argv[1]), 0, 0), flush=True); time.sleep(100)"
        with build.started("python3", "-c", holder, job.pids[2]) as debugger:
            assert debugger.stdout.readline() == "0\n"
            result = mpidbg("why", "--interval", 0.2, *job.target)
    assert result.stdout.startswith("Probable deadlock") and "Not read: rank 2." in result.stdout
    assert result.stderr.startswith("mpidbg: rank 2: ")


@pytest.fixture
def srun(slurm):
    if IS_OPEN_MPI or not MPIEXEC.startswith("/usr/bin/"):
        pytest.skip("runs with Debian's MPICH")
    return ["srun", "--nodes=2", "--overcommit"]


def test_a_job_on_two_nodes(program, srun):
    with started(program, 3, "0 Recv 0 2 7", "1 pause", "2 Ssend 0 0 8", launch=srun) as job:
        target = ["--slurm", build.run("squeue", "-h", "-o", "%i").stdout.strip()]
        reach(target, ["MPI_Recv", None, "MPI_Ssend"])
        answer = why(*target, "--interval", 0.2)
        mpidbg("snapshot", "-o", "saved", "--interval", 0.2, target[0], f"{target[1]}.0")
        comms = json.loads(mpidbg("comms", "--json", *target).stdout)
        assert "need --slurm" in mpidbg("why", *job.target, status=1).stderr
        watched = mpidbg("watch", "--after", 0.3, "--kill", *target, status=1)
        job.launcher.wait(PATIENCE)
    assert "Deadlock: rank 0 → rank 2 → rank 0." in watched.stdout
    assert is_proved(answer) and answer["cycle"] == [0, 2] and "tags" in answer["hints"][0]
    assert [each["pid"] for each in answer["ranks"]] == job.pids
    assert sorted(os.listdir("saved")) == [f"rank-{rank}.json" for rank in range(3)]
    assert why("--snapshot", "saved")["ranks"] == answer["ranks"]
    assert sorted(rank for group in comms for rank in group["ranks"]) == [0, 1, 2]
    assert "job 999999" in mpidbg("why", "--slurm", 999999, status=1).stderr
    assert "job 999999" in mpidbg("watch", "--after", 1, "--slurm", 999999, status=1).stderr


def test_the_line_for_a_batch_script(program, srun):
    launch = ["salloc", "--quiet", "--nodes=2", "--ntasks=2", *watch("--kill"), "srun"]
    with started(program, 2, *DEADLOCK, launch=launch) as job:
        assert "Deadlock: rank 0 → rank 1" in build.finish(job.launcher, status=1).stdout

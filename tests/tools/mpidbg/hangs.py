"""Jobs that hang, or only seem to, as scripts for debugged/scripted.c."""

import json
import os
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import build
from programs import MPIEXEC, compiled, mpidbg

SCRIPTED = Path(__file__).parent / "debugged/scripted.c"
LARGE = 4 << 20
PATIENCE = 60

# Of other MPIs, the library's page says what they don't keep. Their values may be unknown.
KEEPS_QUEUES = os.environ.get("HPCPROBES_TEST_MPI", "mpich-4.0").startswith(
    ("mpich-4.0", "openmpi"))
needs_queues = pytest.mark.skipif(not KEEPS_QUEUES, reason="this MPI's queues can't all be read")

# Each runs until the file "go" exists.
HEALTHY = {
    "ping-pong": ["repeat", "0 Send 0 1 7", "0 Recv 0 1 7", "1 Recv 0 0 7", "1 Send 0 0 7"],
    "ping-pong with tests": ["repeat", "0 Send 0 1 7", "0 Irecv 0 1 7", "0 Test 0 0",
                             "1 Irecv 0 0 7", "1 Test 0 0", "1 Send 0 0 7"],
    "tests that sleep": ["repeat", "0 Send 0 1 7", "0 Irecv 0 1 7", "0 Test 0 5000",
                         "1 Irecv 0 0 7", "1 Test 0 5000", "1 Send 0 0 7"],
    "slow rank": ["1 await", "1 Send 0 0 7", "0 Recv 0 1 7"],
    "receives posted early": ["0 Irecv 0 1 7", "1 Irecv 0 0 7", "-1 await", "0 Send 0 1 7",
                              "1 Send 0 0 7", "-1 Wait"],
    "large collectives": ["repeat", f"-1 Allreduce 0 0 0 {16 * LARGE}"],
    "large messages": ["repeat", f"0 Isend 0 1 7 {16 * LARGE}", "0 Recv 0 1 8", "0 Wait",
                       f"1 Recv 0 0 7 {16 * LARGE}", "1 Send 0 0 8"],
    "second thread": ["1 thread 0 0 7", "0 Recv 0 1 7", "0 Send 0 1 8", "1 Recv 0 0 8"],
    # Rank 0 drives the collective from inside a receive, whose sender waits for that collective.
    **{f"overlapped {call}": ["2 await", f"-1 {call} 0", "1 Wait", "1 Send 0 0 7", "0 Recv 0 1 7",
                              "0 Wait", "2 Wait"] for call in ("Iallreduce", "Comm_idup")},
    # The receives of rank 0's nonblocking collective are none of its broadcast's.
    "broadcast beside Comm_idup": ["-1 split 0 0 0", *["-1 Bcast 1 2"] * 24, "2 await",
                                   "-1 Comm_idup 0", "0 Bcast 1 2", "2 Bcast 1 2", "0 Send 0 1 7",
                                   "1 Recv 0 0 7", "1 Bcast 1 2", "-1 Wait"],
}


def size_of(steps):
    return 1 + max([1] + [int(step.split()[0]) for step in steps if step != "repeat"])


def compile_scripted(folder, **options):
    """At -O1 each call stays on its own line."""
    return compiled(folder, SCRIPTED, "-g", "-O1", "-D_GNU_SOURCE", "-pthread", **options)


def line_of(text, source=SCRIPTED):
    return next(number for number, line in enumerate(source.read_text().splitlines(), 1)
                if text in line)


class Job:
    def __init__(self, launcher, pids):
        self.launcher, self.pids = launcher, pids
        self.target = ["--job", launcher.pid]

    def reach(self, *calls):
        """Waits until each rank is in its call. None is outside MPI, and ... is anywhere."""
        reach(self.target, calls)
        return self

    def why(self, *options):
        return why(*self.target, "--interval", 0.2, *options)

    def signal(self, number):
        for pid in self.pids:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def finish(self):
        Path("go").touch()
        build.finish(self.launcher)


def why(*arguments):
    return json.loads(mpidbg("why", "--json", *arguments).stdout)


def reach(target, calls):
    wanted = {(rank, call) for rank, call in enumerate(calls) if call is not ...}
    deadline = time.monotonic() + PATIENCE
    while True:
        result = mpidbg("stacks", "--json", *target, status=None)
        stacks = json.loads(result.stdout)["stacks"] if result.returncode == 0 else []
        if wanted <= {(rank, stack["call"]) for stack in stacks for rank in stack["ranks"]}:
            return
        assert time.monotonic() < deadline, (calls, result.stdout, result.stderr)
        time.sleep(0.05)


@contextmanager
def started(program, size, *steps, setup=(), launch=(MPIEXEC,)):
    """A job that has done the steps of `setup`, and is at work on the others."""
    with build.started(*launch, "-n", size, program, *setup, "-1 ready", *steps) as launcher:
        lines = [launcher.stdout.readline().split() for _ in range(size)]
        job = Job(launcher, [pid for _, pid in sorted((int(w[1]), int(w[-1])) for w in lines)])
        try:
            yield job
        finally:
            if launcher.poll() is None:
                job.signal(signal.SIGKILL)


def is_proved(answer):
    """On a busy machine a rank may get no processor time, and mpidbg rightly says so."""
    return answer["verdict"] == "deadlock" or (
        answer["verdict"] == "probable_deadlock"
        and all("processor time" in doubt or "breakpoint" in doubt for doubt in answer["doubts"]))


def is_false_alarm(healthy_job, verdict):
    """Nothing tells whether a sleeping thread will send, nor without queues what is in flight."""
    is_doubtful = healthy_job == "second thread" or ("large" in healthy_job and not KEEPS_QUEUES)
    return verdict == "deadlock" or (verdict == "probable_deadlock" and not is_doubtful)


def stuck_ranks(waits):
    """The definition of a deadlock. `waits` has (all or any, ranks) for each rank that waits."""
    stuck = set(waits)
    while True:
        freed = {rank for rank in stuck
                 if waits[rank][0](peer not in stuck for peer in waits[rank][1])}
        if not freed:
            return stuck
        stuck -= freed


def check_cycle(answer, waits):
    stuck, cycle = stuck_ranks(waits), answer["cycle"] or []
    assert bool(cycle) == bool(stuck) and len(set(cycle)) == len(cycle) and set(cycle) <= stuck
    assert all(b in waits[a][1] for a, b in zip(cycle, cycle[1:] + cycle[:1]))

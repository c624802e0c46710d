"""`mpidbg stacks` and `why` against gdb's backtrace, and `why` on snapshots of a large job.

    bench_why.py [RANKS]    the size of the large job; 100,000 by default

HPCPROBES_BUILD_DIR names the build. It writes its files into the current folder.
"""

import os
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(TESTS / "support"), str(TESTS / "tools/mpidbg")]

import build  # noqa: E402
import snapshots  # noqa: E402
from hangs import compile_scripted, started  # noqa: E402
from programs import mpidbg  # noqa: E402

ROUNDS = 5
RANKS = 8
INTERVAL = 0.1
FRAMES = 12


def median_seconds(action):
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def against_gdb():
    """The ranks are stopped, since on a small machine their spinning would be all that is timed."""
    steps = [f"{rank} Recv 0 {(rank + 1) % RANKS} 7" for rank in range(RANKS)]
    with started(compile_scripted(Path.cwd()), RANKS, *steps) as job:
        job.reach(*["MPI_Recv"] * RANKS).signal(signal.SIGSTOP)
        gdb = median_seconds(lambda: build.run("gdb", "-nx", "-batch", "-p", job.pids[0], "-ex",
                                               "bt", env={"DEBUGINFOD_URLS": ""}))
        stacks = median_seconds(lambda: mpidbg("stacks", *job.target)) / RANKS
        why = (median_seconds(lambda: mpidbg("why", "--interval", INTERVAL, *job.target))
               - INTERVAL) / RANKS
    for name, seconds in ("stacks", stacks), ("why, without its interval,", why):
        print(f"mpidbg: {name} for each of {RANKS} ranks, against `gdb -batch -ex bt`: "
              f"{seconds * 1e3:.1f} ms (goal 25) and {gdb * 1e3:.0f} ms, "
              f"{gdb / seconds:.0f} times faster (goal 10)")


def measure(*arguments):
    """Seconds, the peak of memory in MB, and the lines printed."""
    start = time.perf_counter()
    process = subprocess.Popen([build.program("mpidbg"), *arguments], stdout=subprocess.PIPE)
    lines = sum(1 for _ in process.stdout)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1000, lines


def large_job(size):
    frames = [snapshots.frame(f"function_{depth}", 10 + depth) for depth in range(FRAMES)]
    for name, call_of in snapshots.PATTERNS.items():
        target = snapshots.save(
            snapshots.rank(rank, size,
                           threads=[snapshots.thread(call_of(rank, size), frames=frames)])
            for rank in range(size))
        seconds, megabytes, lines = measure("why", *target)
        as_json = measure("why", "--json", *target)[0]
        print(f"mpidbg: why on snapshots of {size} ranks, {name}: {seconds:.1f} s (goal 30), "
              f"{megabytes:.0f} MB (goal 2000), {lines} lines; {as_json:.1f} s with --json")


if __name__ == "__main__":
    against_gdb()
    large_job(int(sys.argv[1]) if sys.argv[1:] else 100_000)

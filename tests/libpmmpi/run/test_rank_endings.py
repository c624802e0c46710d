"""How a monitor learns that ranks have ended without a word, with pidfds and without them."""

import os
import re
import signal
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

import build
from commands import (WATTS, as_rank, assert_closed, draw_constant_power, joules, monitors, report,
                      runner)
from jobs import await_true
from unchanged import compile_c

constant_power = pytest.fixture(autouse=True)(draw_constant_power)

RANKS = 12
# It says that it has started, and runs until the file that its argument names is there. A number
# as that name is also its exit status.
AWAITER = """
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
static void *await(void *file) {
    while (access(file, F_OK) != 0) usleep(10000);
    return NULL;
}
int main(int argc, char **argv) {
    pthread_t thread;
    write(1, "\\n", 1);
    if (argc > 2 && pthread_create(&thread, NULL, await, argv[1]) == 0) pthread_exit(NULL);
    await(argv[1]);
    return atoi(argv[1]);
}
"""


@pytest.fixture(params=["with pidfds", "without pidfds"])
def start(request):
    """Starts a rank of the awaiter. A static one can't tell the monitor of its end."""
    kernel = [build.program("pmmpi_without_pidfds")] if "without" in request.param else []
    if (probe := build.run(*kernel, "true", status=None)).returncode:
        pytest.skip(probe.stderr)
    for name, flags in ("static", ["-static"]), ("dynamic", []):
        Path(f"{name}.c").write_text(AWAITER)
        compile_c(build.CONFIG["cc"], f"{name}.c", "-pthread", *flags)

    def start_rank(*command, rank=0, size=1, interval=0.01, wrapper=()):
        process = stack.enter_context(build.started(
            *wrapper, *kernel, *runner("--interval", interval), *command,
            env=as_rank(rank, size, "a", 0)))
        process.stdout.readline()
        return process

    with ExitStack() as stack:
        yield start_rank


@pytest.mark.parametrize("is_reaped", [True, False])
def test_the_run_ends_with_its_last_rank_and_not_at_a_sample(start, is_reaped):
    ranks = [start("./static", "go", rank=rank, size=RANKS, interval=1000) for rank in range(RANKS)]
    Path("go").touch()
    for rank in ranks if is_reaped else []:
        rank.wait()
    await_true(lambda: not monitors())
    assert [run["status"] for run in report()] == ["finished"]
    assert_closed()


def test_a_rank_runs_on_after_its_first_thread(start):
    rank = start("./static", "go", "in another thread")
    time.sleep(0.5)
    Path("go").touch()
    build.finish(rank)
    assert joules() >= 0.5 * WATTS


@pytest.mark.parametrize("victim", [0, 2])
def test_a_killed_rank_is_noticed_while_others_run(start, victim):
    ranks = [start("./static", "go", rank=rank, size=3) for rank in range(3)]
    (monitor,) = monitors()
    ranks[victim].send_signal(signal.SIGKILL)
    await_samples(monitor, 20)
    ranks[victim].wait()
    Path("go").touch()
    await_true(lambda: not monitors())
    assert report()[0]["status"] == "killed"


def ending_warnings():
    await_true(lambda: not monitors())
    return [text for text in report()[0]["warnings"] if re.search("killed|exited", text)]


@pytest.mark.parametrize("status", [0, 3, 259])
@pytest.mark.parametrize("program", [["./static"], ["./dynamic"],
                                     ["sh", "-c", './static "$0"; exit $?']],
                         ids=["static", "exit", "_exit"])
def test_a_rank_that_failed_is_reported(start, program, status):
    ranks = [start(*program, name, rank=rank, size=2) for rank, name in enumerate([status, "go"])]
    Path(str(status)).touch()
    os.waitid(os.P_PID, ranks[0].pid, os.WEXITED | os.WNOWAIT)
    Path("go").touch()
    said = re.findall(r"killed|status \d+", " ".join(ending_warnings()))
    assert said == [f"status {ranks[0].wait()}"] * bool(status)


def test_so_is_one_whose_program_is_missing(start):
    start("./dynamic", "go", size=2)
    assert start("./missing", rank=1, size=2).wait() == 1
    Path("go").touch()
    (warning,) = ending_warnings()
    assert "status 1" in warning


def test_a_kill_is_not_taken_for_a_good_end_however_soon_the_rank_is_reaped(start):
    rank = start("./dynamic", "never")
    (monitor,) = monitors()
    os.kill(monitor, signal.SIGSTOP)
    rank.kill()
    rank.wait()
    os.kill(monitor, signal.SIGCONT)
    (warning,) = ending_warnings()
    assert re.search("was killed by SIGKILL|may have been killed", warning)


def test_the_last_rank_waits_for_the_log_however_the_others_ended(start):
    last = start("./dynamic", "last", size=RANKS, interval=1000)
    others = [start("./static", "go", rank=rank, size=RANKS) for rank in range(1, RANKS)]
    Path("go").touch()
    for rank in others:
        rank.wait()
    Path("last").touch()
    last.wait()
    assert not Path("log.d").exists()


def test_more_ranks_than_descriptors(start):
    size, limited = 30, ["prlimit", "--nofile=24"]
    ranks = [start("./static", "go", rank=rank, size=size, wrapper=limited) for rank in range(size)]
    (monitor,) = monitors()
    # Connections and the log's files need some too.
    await_true(lambda: len(os.listdir(f"/proc/{monitor}/fd")) <= 20)
    Path("go").touch()
    # A parent may read stderr to its end, which the monitor holds, before it reaps a rank.
    await_true(lambda: not monitors())
    assert [rank.wait() for rank in ranks] == [0] * size
    assert [(run["status"], run["ranks"]) for run in report()] == [("finished", size)]


def calls(monitor, kind):
    return int(re.search(rf"{kind}: (\d+)", Path(f"/proc/{monitor}/io").read_text())[1])


def await_samples(monitor, count):
    """Each is one write."""
    if not Path(f"/proc/{monitor}/io").exists():
        pytest.skip("needs a kernel that counts each process's reads and writes")
    before = calls(monitor, "syscw")
    await_true(lambda: calls(monitor, "syscw") >= before + count)


def test_a_sample_reads_no_more_for_many_ranks(start):
    for rank in range(RANKS):
        start("./static", "never", rank=rank, size=RANKS)
    (monitor,) = monitors()
    await_samples(monitor, 1)
    reads, samples = calls(monitor, "syscr"), calls(monitor, "syscw")
    await_samples(monitor, 50)
    assert calls(monitor, "syscr") - reads < 4 * (calls(monitor, "syscw") - samples)

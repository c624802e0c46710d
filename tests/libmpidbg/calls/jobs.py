"""Jobs that stop in known MPI calls, for the MPI that ctest names, and what libmpidbg says."""

import json
import os
import select
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import build

HERE = Path(__file__).parent
IS_OPEN_MPI = "openmpi" in os.environ.get("HPCPROBES_TEST_MPI", "")
MPICC = os.environ.get("HPCPROBES_TEST_MPICC", build.CONFIG["mpicc"])
MPIEXEC = os.environ.get("HPCPROBES_TEST_MPIEXEC", build.CONFIG["mpiexec"])
IS_DEBIANS = MPICC.startswith("/usr/bin/")
PATIENCE_SECONDS = 60

# From mpidbg.h.
UNKNOWN = -4
COMPLETE, MATCHED, UNMATCHED, INTERNAL, PERSISTENT = 1, 2, 4, 8, 16
FRAME_MPI, FRAME_INTERPRETED = 1, 4
TRUNCATED, MPI_THREAD = 1, 2


def describe(target, *request):
    return json.loads(build.run(build.program("mpidbg_describe"), target, *request).stdout)


def compiled(source, *flags, wrapper="mpicc"):
    """A compiler for another language may be missing, or too old for the MPI's modules."""
    compiler = Path(MPICC).with_name(Path(MPICC).name.replace("mpicc", wrapper))
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    program = Path(source).stem
    result = build.run(compiler, "-g", HERE / source, "-o", program, *flags,
                       status=0 if wrapper == "mpicc" else None)
    if result.returncode and not IS_DEBIANS:
        pytest.skip(f"{compiler} doesn't work here: {result.stderr[-200:]}")
    assert result.returncode == 0, result.stderr
    return f"./{program}"


def take_core(pid):
    if not shutil.which("gdb"):
        pytest.skip("needs gdb")
    build.run("gdb", "-nx", "-batch", "-readnever", "-p", pid, "-ex", "gcore core",
              env={"DEBUGINFOD_URLS": ""})
    return "core"


def look_until(pid, is_ready):
    """The first description of a running process that is ready."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_ready(seen := describe(pid)):
        assert time.monotonic() < deadline, seen
    return seen


def calls_in(seen):
    """Each call, with its thread."""
    return [(thread, thread["call"]) for thread in seen["threads"]
            if isinstance(thread.get("call"), dict)]


def steps_of(said, go):
    while select.select([said], [], [], PATIENCE_SECONDS)[0] and (line := said.readline()):
        step = json.loads(line)
        yield step
        go.write(b"\n")
        if step.get("last"):
            return
    pytest.fail("the job did not reach its next step")


@contextmanager
def stepped_job(*command, ranks=2, env=None):
    """The steps of a job that works as waits.c does. It must end well after the last."""
    os.mkfifo("said")
    os.mkfifo("go")
    with open("said", "r+b", buffering=0) as said, open("go", "r+b", buffering=0) as go, \
            build.started(MPIEXEC, "-n", ranks, *command, env=env) as job:
        yield steps_of(said, go)
        build.finish(job)

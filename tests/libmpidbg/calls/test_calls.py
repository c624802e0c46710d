"""Each thread's MPI call, against what the program says that it is about to call."""

import os
import shutil
from pathlib import Path

import pytest

import build
from jobs import (FRAME_INTERPRETED, FRAME_MPI, HERE, IS_DEBIANS, IS_OPEN_MPI, MPI_THREAD, MPICC,
                  TRUNCATED, UNKNOWN, calls_in, compiled, describe, look_until, stepped_job,
                  take_core)

ARGUMENTS = ("comm", "dest", "send_tag", "source", "receive_tag", "root", "count", "datatype")
# A compiler may drop these before the call waits. The others must be found.
OFTEN_LOST = {"count", "datatype", "root"}


def caller_of(thread, call):
    frames = thread["frames"][call["caller_frame"]:]
    assert all(frame["flags"] & FRAME_MPI for frame in thread["frames"][:call["caller_frame"]])
    assert not frames[0]["flags"] & FRAME_MPI
    assert frames[0]["address"] == call["return_address"] or frames[0]["flags"] & FRAME_INTERPRETED
    return frames[0]


def has_queues(seen):
    return not isinstance(seen["requests"], str)


def shows_arguments(call, step, seen):
    """Fails on a wrong value at any moment. False while one that must be found is missing."""
    missing = {key for key in ARGUMENTS if call[key] in (None, UNKNOWN)}
    untold = {"count", "datatype"} - set(step)
    for key in set(ARGUMENTS) - missing - untold:
        assert call[key] == step.get(key), (key, call, step)
    if seen["limitation"]:
        return True
    if "tags" in step:
        tags = [request["tag"] for request in call.get("requests", ())]
        assert all(tag in (UNKNOWN, truth) for tag, truth in zip(tags, step["tags"])), call
        if len(tags) != len(step["tags"]) or (UNKNOWN in tags and has_queues(seen)):
            return False
    if MPICC.endswith("_abi") and step["name"].lower().endswith("probe"):
        missing.discard("comm")
    return not missing & set(step) - OFTEN_LOST - set(step.get("optional", ()))


def shows_step(seen, step):
    if "error" in seen:
        # Some MPIs let a rank leave MPI_Finalize alone.
        return step["name"] == "MPI_Finalize"
    if "outside" in step:
        return not calls_in(seen) and any(frame["function"] == step["outside"]
                                          for frame in seen["threads"][0]["frames"])
    for thread, call in calls_in(seen):
        caller = caller_of(thread, call)
        if step["line"] not in (caller["line"], None) or step.get("function") not in \
                (caller["function"], None):
            continue
        assert call["name"] in (step["name"], None)
        assert caller["file"] == step.get("file", caller["file"])
        functions = {frame["function"] for frame in thread["frames"][call["caller_frame"]:]}
        assert functions >= set(step.get("callers", ()))
        assert bool(thread["flags"] & TRUNCATED) == step.get("is_truncated", False)
        assert sum(not other["flags"] & MPI_THREAD for other in seen["threads"]) == \
            step.get("program_threads", 1)
        return call["name"] and shows_arguments(call, step, seen)
    return False


def follow(*command, **options):
    with stepped_job(*command, **options) as steps:
        looks = [look_until(step["pid"], lambda seen: shows_step(seen, step)) for step in steps]
    if looks[0]["limitation"]:
        pytest.skip(f"names and lines are right, but {looks[0]['limitation']}")


def test_every_blocking_call_shows_its_line_and_arguments():
    follow(compiled("waits.c", "-O2"))


@pytest.mark.parametrize("flags", ["-O2 -fno-plt", "-O2 -fno-pie -no-pie -fcf-protection"])
def test_tail_calls_wrappers_callbacks_signals_and_threads_do_not_mislead(flags):
    follow(compiled("detours.c", "-pthread", *flags.split()))


@pytest.mark.parametrize("binding", ["HEADER", "MODULE", "F08"])
def test_fortran(binding):
    follow(compiled("waits.F90", "-O2", f"-D{binding}", wrapper="mpif90"))


def test_cplusplus():
    follow(compiled("waits.cpp", "-O2", "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX",
                    wrapper="mpicxx"))


def test_mpi4py():
    python = "/usr/bin/python3"
    probe = "import mpi4py; mpi4py.rc.initialize = False; from mpi4py import MPI; " \
        "print(MPI.get_vendor()[0])"
    vendor = build.run(python, "-c", probe, status=None).stdout.strip()
    if not IS_DEBIANS or vendor != ("Open MPI" if IS_OPEN_MPI else "MPICH"):
        pytest.skip("needs an mpi4py for this MPI")
    follow(python, shutil.copy(HERE / "waits.py", "wärme-€.py"))


def test_a_core_and_a_rebuilt_program_show_the_same_or_say_what_is_missing():
    program = compiled("detours.c", "-O2", "-pthread")
    with stepped_job(program) as steps:
        step = next(steps)
        look_until(step["pid"], lambda seen: shows_step(seen, step))
        core = take_core(step["pid"])
        assert shows_step(describe(core), step)

        os.unlink(program)
        shutil.copy(shutil.which("true"), program)
        look_until(step["pid"], lambda seen: shows_step(seen, step))
        thread, call = calls_in(describe(core))[0]
        assert (call["name"], thread["flags"]) == ("MPI_Wait", TRUNCATED)
        assert thread["frames"][-1] == thread["frames"][call["caller_frame"]]
        assert (thread["frames"][-1]["function"], thread["frames"][-1]["line"]) == (None, 0)
        Path(core).unlink()
        list(steps)


def counts_that_fit(thing):
    """The values of busy.c's n that agree with all that is known of a call or a request."""
    tags = [thing.get(key, UNKNOWN) for key in ("tag", "send_tag", "receive_tag")]
    return [n for n in range(1, 50)
            if thing["comm"] in (None, f"c{n % 3}") and set(tags) <= {UNKNOWN, 100 + n} and
            thing.get("count", n) in (UNKNOWN, n)]


def test_a_call_that_is_stopped_at_any_instruction_shows_nothing_wrong():
    looks = int(os.environ.get("HPCPROBES_TEST_LOOKS", 100))
    names = {"MPI_" + name for name in "Isend Probe Recv Wait Irecv Send Waitall Sendrecv "
             "Reduce".split()}
    with build.started(compiled("busy.c", "-O2")) as process:
        assert process.stdout.readline() == "ready\n"
        calls = [call for _ in range(looks) for _, call in calls_in(describe(process.pid))]
    assert len(calls) > looks // 4
    for call in calls:
        assert call["name"] in names | {None} and counts_that_fit(call), call
        assert {call["dest"], call["source"], call["root"]} <= {0, UNKNOWN}, call
        assert call["datatype"] in (None, "MPI_INT"), call
        assert all("error" in request or request["flags"] & 1 or counts_that_fit(request)
                   for request in call.get("requests", ())), call

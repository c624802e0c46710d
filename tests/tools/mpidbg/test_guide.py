"""The guide's hunts for bugs in solver.c and halo.c: each command prints what it shows."""

import glob
import re
import shlex
import time
from pathlib import Path

import pytest

import build
from hangs import PATIENCE, compile_scripted, line_of, needs_queues, reach
from programs import HALO, IS_OPEN_MPI, MPIEXEC, compiled, job, mpidbg, take_core, with_extension

GUIDE = (build.SOURCE / "docs/mpidbg.md").read_text(encoding="utf-8")
HANG = GUIDE[GUIDE.index("## My job hangs"):GUIDE.index("## Look at a type")]
HUNT = GUIDE[GUIDE.index("## A bug"):GUIDE.index("## Getting a core")]


@pytest.fixture(scope="module")
def halo(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("halo"), HALO, "-g")


def steps(prompt, part=HUNT):
    """Each command after that prompt, with its output."""
    start = re.escape(prompt)
    return re.findall(rf"^{start}([^\n]*)\n(.*?)(?=^{start}|^```)", part, re.M | re.S)


def lines_of(text):
    """Without what differs between builds: addresses, handles and folders."""
    return re.sub(r"0x[0-9a-f]+|\S*/", "", text).splitlines()


@needs_queues
def test_my_job_hangs(tmp_path):
    solver = compiled(tmp_path, HALO.with_name("solver.c"), "-g")
    assert len(steps("$ mpidbg ", HANG)) == 3
    with build.started(MPIEXEC, "-n", 4, solver) as launcher:
        launcher.stdout.readline()
        reach(["--job", launcher.pid], ["MPI_Recv"] + ["MPI_Barrier"] * 3)
        for command, expected in steps("$ mpidbg ", HANG):
            printed = mpidbg(*command.replace("4711", str(launcher.pid)).split()).stdout
            # A busy machine draws the interval out.
            assert re.sub(r"in [\d.]+ s", "in 1 s", printed) == expected
    assert "done" in mpidbg("watch", "--kill", "--", MPIEXEC, "-n", 2, solver, "--fixed").stdout


def test_the_symptom_and_the_fix(halo):
    broken = build.run(MPIEXEC, "-n", 2, halo, status=None)
    material = re.search(r"got material (\d+), not 29", broken.stdout)[1]
    assert broken.returncode != 0 and f"a material of {material} in place of 29" in HUNT
    assert build.run(MPIEXEC, "-n", 2, halo, "--fixed").stdout.count("got material 29 ") == 2
    fixed = with_extension("mpi break MPI_Sendrecv", "run --fixed", "mpi match", on=[halo])
    assert "fits the receive exactly" in fixed[2]


def test_in_gdb(halo):
    commands, shown = zip(*steps("(gdb) "))
    assert len(commands) == 7
    for expected, printed in zip(shown, with_extension(*commands, on=[halo])):
        # The guide leaves out gdb's own remarks about threads and source lines.
        assert [line for line in lines_of(printed) if line in lines_of(expected)] == \
            lines_of(expected), printed


def test_from_cores(halo):
    with job(3, halo, 60) as pids:
        for rank, pid in enumerate(pids):
            take_core(pid, f"core.{4711 + rank}")
    assert len(steps("$ mpidbg ")) == 4
    for command, expected in steps("$ mpidbg "):
        words = [path for word in shlex.split(command) for path in glob.glob(word) or [word]]
        printed = mpidbg(*words, status=int(words[0] == "match")).stdout
        # Open MPI's types come in the order of their addresses.
        order = sorted if words[0] == "types" else list
        assert order(printed.splitlines()) == order(expected.splitlines())


@needs_queues
def test_a_truncated_message_needs_no_rebuild(tmp_path):
    job = [MPIEXEC, "-n", 2, compile_scripted(tmp_path), "0 Send 0 1 7 32", "1 Recv 0 0 7 24",
           "0 pause"]
    setting = "OMPI_MCA_opal_abort_delay=600" if IS_OPEN_MPI else "MPIR_CVAR_COREDUMP_ON_ABORT=1"
    place = f"scripted.c:{line_of('MPI_Recv(')}"
    assert setting in GUIDE
    if IS_OPEN_MPI:
        with build.started("env", setting, *job) as launcher:
            deadline = time.monotonic() + PATIENCE
            while place not in mpidbg("stacks", "--job", launcher.pid, status=None).stdout:
                assert time.monotonic() < deadline
        return
    build.run("sh", "-c", 'ulimit -c unlimited; exec env "$@"', "sh", setting, *job, status=None)
    cores = list(Path().glob("core*"))
    if not cores:
        pytest.skip("this system keeps no core in the job's folder")
    assert place in mpidbg("stacks", "--core", *cores).stdout
    assert "room for 24 of the send's 32" in mpidbg(
        "match", 32, "MPI_BYTE", 24, "MPI_BYTE", "--core", *cores, status=1).stdout

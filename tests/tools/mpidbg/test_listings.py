"""Listings of several ranks, summaries, and what is new since an earlier listing."""

import json
import re
from pathlib import Path

import pytest

import build
from programs import MPIEXEC, compiled, mpidbg

PROGRAM = """#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static void say_ready(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    /* In one write, which puts() is not where MPI has switched buffering off. */
    fputs("ready\\n", stdout);
    fflush(stdout);
}

int main(void)
{
    int rank;
    MPI_Comm comm;
    MPI_Datatype type, part;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Datatype fields[] = {rank ? MPI_FLOAT : MPI_INT, rank ? MPI_INT : MPI_FLOAT};
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, fields, &type);
    MPI_Type_contiguous(3, MPI_INT, &part);
    MPI_Type_commit(&part);
    MPI_Type_contiguous(5, part, &type);
    MPI_Type_free(&part);
    /* Each rank gives the name to another of two duplicates. */
    for (int i = 0; i < 2; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Comm_set_name(comm, i == rank ? "mine" : "");
    }
    say_ready();
    while (access("go", F_OK) != 0)
        usleep(10000);
    for (int i = 0; i < 100; i++)
        MPI_Type_vector(4, 1, 6, MPI_DOUBLE, &type);
    for (int i = 0; i < 3; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Comm_set_name(comm, "leak");
    }
    say_ready();
    pause();
}
"""


@pytest.fixture
def launcher(tmp_path):
    Path("lists.c").write_text(PROGRAM)
    with build.started(MPIEXEC, "-n", 2, compiled(tmp_path, Path("lists.c").resolve())) as process:
        assert [process.stdout.readline() for _ in range(2)] == ["ready\n"] * 2
        yield process


def test_what_differs_is_shown_to_and_a_leak_takes_a_line(launcher):
    job = ["--job", launcher.pid]
    types = mpidbg("types", *job).stdout
    assert re.search(r"(?m)^0x\w+( on rank 0)?  contiguous count 3  size 12  extent 12  freed$",
                     types)
    for rank, first in enumerate(["MPI_INT", "MPI_FLOAT"]):
        assert re.search(rf"rank {rank}:\n0x\w+  struct .*\n├─ 1 × at 0  {first}\n", types)
    assert re.findall(r"ranks? \S+:", mpidbg("comm", "mine", *job).stdout) == ["rank 0:", "rank 1:"]
    assert len(set(re.findall(r"\(unnamed\)  context (\d+)", mpidbg("comms", *job).stdout))) == 2

    Path("types.json").write_text(mpidbg("types", "--json", *job).stdout)
    Path("comms.json").write_text(mpidbg("comms", "--json", *job).stdout)
    one = ["--pid", json.loads(Path("types.json").read_text())[0]["targets"][0]]
    Path("one.json").write_text(mpidbg("types", "--json", *one).stdout)
    Path("go").touch()
    assert [launcher.stdout.readline() for _ in range(2)] == ["ready\n"] * 2

    vectors = "100 × vector count 4 blocklength 1 stride 6  size 32  extent 152  not committed\n"
    assert vectors in mpidbg("types", "--summary", *job).stdout
    assert mpidbg("types", "--summary", "--since", "types.json", *job).stdout == \
        "ranks 0,1:\n" + vectors
    assert mpidbg("types", "--summary", "--since", "one.json", *one).stdout == vectors
    assert len(json.loads(mpidbg("types", "--json", "--since", "one.json", *one).stdout)) == 100
    leak, = json.loads(mpidbg("comms", "--summary", "--json", "--since", "comms.json", *job).stdout)
    assert (leak["ranks"], leak["count"], leak["answer"]["name"]) == ([0, 1], 3, "leak")
    assert "it lists types" in mpidbg("comms", "--since", "one.json", *one, status=1).stderr
    assert "lists.c: " in mpidbg("types", "--since", "lists.c", *one, status=1).stderr

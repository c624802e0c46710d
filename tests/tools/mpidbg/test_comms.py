"""Communicators, against what MPI itself said in each rank; and answers from many ranks."""

import json
from pathlib import Path

import pytest

from programs import job, mpidbg, take_core, zoo, zoo_program


def check_against_mpi(rank, *target):
    comms = json.loads(mpidbg("comms", *target, "--json").stdout)
    listed = {comm["handle"]: comm for comm in comms}
    answers = [json.loads(line) for line in Path(f"comms.{rank}").read_text().splitlines()]
    assert len(answers) > 30
    for answer in answers:
        assert {key: listed[answer["handle"]].get(key) for key in answer} == answer
    # An MPI's own communicators can't all be told from the program's, but none has a name of its.
    others = set(listed) - {answer["handle"] for answer in answers}
    assert not {listed[handle]["name"] for handle in others} & {"dup", "grid", "inter"}
    # What is left of a freed one would have members that can't be read.
    assert all(comm["members"] for comm in json.loads(
        mpidbg("comms", "--internal", *target, "--json").stdout))


@pytest.mark.parametrize("size", [1, 2, 3])
def test_each_rank_of_a_small_job(size):
    with job(size, zoo_program(), "init", "comms", "hold") as pids:
        for rank, pid in enumerate(pids):
            check_against_mpi(rank, "--pid", pid)


def groups(text):
    return {label: lines for label, *lines in (part.splitlines() for part in text.split("\n\n"))}


def test_four_ranks_live_and_from_cores():
    with job(4, zoo_program(), "init", "comms", "hold") as pids:
        for rank, pid in enumerate(pids):
            check_against_mpi(rank, "--pid", pid)
        live = mpidbg("comms", "--pid", ",".join(map(str, pids))).stdout
        cores = [take_core(pid, f"core.{pid}") for pid in pids]
    check_against_mpi(2, "--core", cores[2])
    assert mpidbg("comms", "--core", *cores).stdout == live

    shown = groups(live)
    assert list(shown)[0] == "ranks 0-3:"
    assert {"MPI_COMM_WORLD  size 4  members 0-3", "reversed  size 4  members 3-0",
            "irregular  size 4  members 1,3,0,2", "renamed self  size 1",
            "grid  size 4  members 0-3  cartesian dims [2 2] periods [1 0]",
            } <= set(shown["ranks 0-3:"])
    assert sum(line.startswith("0x") and line.endswith("  (unnamed)  size 1")
               for line in shown["ranks 0-3:"]) >= 20
    assert "strided  size 2  members 1,3" in shown["ranks 1,3:"]
    assert "all but the first  size 3  members 1-3" in shown["ranks 1-3:"]
    assert "inter  size 1  members 1  intercomm  remote size 3  remote members 3,2,0" in \
        shown["rank 1:"]
    assert mpidbg("comm", "grid", "--core", cores[1]).stdout.endswith(
        "  grid  rank 1  size 4  members 0-3  cartesian dims [2 2] periods [1 0] coords [0 1]\n")

    by_rank = json.loads(mpidbg("comm", "strided", "--json", "--core", *reversed(cores)).stdout)
    assert [(group["ranks"], group["targets"], group["answer"]["rank"]) for group in by_rank] == [
        ([rank], [cores[rank]], rank // 2) for rank in range(4)]


def test_ranks_are_grouped_by_their_types_and_not_their_handles():
    command = [zoo_program(), "init", "uneven", "hold"]
    with job(4, *command) as pids:
        tree = groups(mpidbg("type", "edge", "--pid", *pids).stdout)
        listing = groups(mpidbg("types", "--pid", *pids).stdout)
        as_json = json.loads(mpidbg("type", "edge", "--json", "--pid", *pids).stdout)
        partly = mpidbg("type", "odd ranks only", "--pid", *pids, status=1)
    # They differ only past the values that a tree shows.
    assert list(tree) == ["ranks 0,1,3:", "rank 2:"]
    assert [group["ranks"] for group in as_json] == [[0, 1, 3], [2]]
    assert [group["answer"]["arguments"]["displacements"][-1] for group in as_json] == [19, 20]
    assert listing["ranks 1,3:"] == ["odd ranks only  contiguous count 2  size 8  extent 8  "
                                     "not committed"]
    assert list(groups(partly.stdout)) == ["ranks 1,3:"]
    assert partly.stderr.count("has no datatype named") == 2


def test_targets_that_share_a_rank_are_named_and_a_bad_one_spoils_nothing():
    with zoo("init", "make", "wait") as pid:
        Path("b").symlink_to(take_core(pid, "a"))
    Path("empty").touch()
    result = mpidbg("types", "--core", "a", "empty", "b", status=1)
    assert result.stdout.startswith("ranks 0 (a), 0 (b):\nlatest  vector")
    assert result.stderr.startswith("mpidbg: empty: ")


def test_a_communicator_by_each_of_its_handles():
    with zoo("init", "comms", "wait") as pid:
        comm = json.loads(mpidbg("comm", "dup", "--json", "--pid", pid).stdout)
        for handle in comm["handle"], comm["fortran_handle"]:
            assert json.loads(mpidbg("comm", handle, "--json", "--pid", pid).stdout) == comm
        assert "not a communicator" in mpidbg("comm", 123456, "--pid", pid, status=1).stderr

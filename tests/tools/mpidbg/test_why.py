"""`why` on real jobs: those that hang, and those that don't."""

import json
import os
import random
import re
import shutil
import signal
import time

import pytest

import build
from hangs import (HEALTHY, KEEPS_QUEUES, LARGE, PATIENCE, check_cycle, is_false_alarm, is_proved,
                   line_of, needs_queues, reach, size_of, started, stuck_ranks, why)
from programs import IS_OPEN_MPI, MPIEXEC, compiled, mpidbg, take_core, with_extension

# More seeds, as in HPCPROBES_HANG_SEEDS=100, make a longer search.
SEEDS = range(int(os.environ.get("HPCPROBES_HANG_SEEDS", 3)))
ROW = ["-1 split 0 0 0"]


class RandomJob:
    """Every rank makes one call that can't return: no tags match, and no collective is whole."""

    SIZE = 4
    COLLECTIVES = ["Barrier", "Allreduce", "Allgather"]

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        ranks = range(self.SIZE)
        self.setup, self.steps, self.expected, self.waits = [], [], [], {}
        # For each communicator and rank: the members, in their order there.
        self.members = [[list(ranks)] * self.SIZE]
        for colour_count in 1, 2:
            colours = [chance.randrange(colour_count) for _ in ranks]
            keys = chance.sample(ranks, self.SIZE)
            self.setup += [f"{me} split 0 {colours[me]} {keys[me]}" for me in ranks]
            self.members.append([sorted((r for r in ranks if colours[r] == colours[me]),
                                        key=keys.__getitem__) for me in ranks])
        # An MPI may buffer a standard send of any size, and Intel's does.
        send = "Send" if KEEPS_QUEUES else "Ssend"
        verbs = ["Recv", "Probe", "Mprobe", "Sendrecv", "Ssend", send, "Wait", "Waitall",
                 "Waitany", "Waitsome", "Finalize", "pause", "pause", *["collective"] * 4]
        self.plans = None
        while not self.plans or not all(map(self.blocks, ranks)):
            self.plans = [(chance.choice(verbs), chance.randrange(3)) for _ in ranks]
        for me in ranks:
            self.add(me, *self.plans[me])

    def absent(self, me):
        verb, on = self.plans[me]
        if verb == "Finalize":
            return [r for r in range(self.SIZE) if self.plans[r][0] != verb]
        return [r for r in self.members[on][me] if self.plans[r] != (verb, on)]

    def blocks(self, me):
        verb, on = self.plans[me]
        alone = len(self.members[on][me]) == 1
        return self.absent(me) if verb in ("collective", "Finalize") else not alone

    def add(self, me, verb, on):
        members = self.members[on][me]
        others = [r for r in members if r != me]
        peers, tag = self.chance.choices(others, k=2), 10 + me
        expected = {"comm": f"c{on}" if on else "MPI_COMM_WORLD", "peer": peers[0], "tag": tag}
        if verb in ("collective", "Finalize", "pause"):
            verb = self.COLLECTIVES[on] if verb == "collective" else verb
            self.steps.append(f"{me} {verb} {on}")
            self.waits[me] = (all, self.absent(me))
            expected = {"peer": None, **({"comm": expected["comm"]} if verb in self.COLLECTIVES
                                         else {})}
        elif verb.startswith("Wait"):
            peers = peers[:1] if verb == "Wait" else peers
            self.steps += [f"{me} Irecv {on} {members.index(peer)} {tag}" for peer in peers]
            self.steps.append(f"{me} {verb}")
            self.waits[me] = (all if verb == "Waitall" else any, peers)
        elif verb in ("Recv", "Probe") and self.chance.random() < 0.4:
            self.steps.append(f"{me} {verb} {on} -1 {tag}")
            self.waits[me], expected["peer"] = (any, others), -1
        else:
            self.steps.append(f"{me} {verb} {on} {members.index(peers[0])} {tag} {LARGE}")
            self.waits[me] = (all, peers[:1])
        if verb == "pause":
            del self.waits[me]
            self.expected.append({"call": None, "waits_for": []})
        else:
            self.expected.append({**expected, "call": f"MPI_{verb}", "waits_for": sorted(
                set(self.waits[me][1])), "line": line_of(f"MPI_{verb}(")})


@pytest.mark.parametrize("seed", SEEDS)
def test_random_jobs_whose_waits_are_known(program, seed):
    truth = RandomJob(seed + 1000 * IS_OPEN_MPI)
    with started(program, truth.SIZE, *truth.steps, setup=truth.setup) as job:
        answer = job.reach(*(each["call"] for each in truth.expected)).why()
    is_known = True
    for expected, found in zip(truth.expected, answer["ranks"]):
        unknown = {key for key in ("peer", "tag", "comm")
                   if found[key] is None and expected.get(key) is not None and not KEEPS_QUEUES}
        is_known &= not unknown
        keys = set(expected) - unknown - ({"waits_for"} if unknown else set())
        assert set(found["waits_for"]) <= set(expected["waits_for"]) <= \
            set(found.get("may_wait_for", range(truth.SIZE))), answer
        assert {key: found[key] for key in keys} == {key: expected[key] for key in keys}, answer
    if is_known:
        check_cycle(answer, truth.waits)
    if not stuck_ranks(truth.waits):
        assert answer["verdict"] == ("waiting" if truth.waits else "unknown"), answer
    elif KEEPS_QUEUES:
        assert is_proved(answer), answer
    else:
        assert answer["verdict"] != "progressing", answer


# For two ranks: the steps, the calls that they end in, and the cause.
TICKETS = {
    "tag": (["0 Ssend 1 1 7", "1 Recv 1 0 8"], ["MPI_Ssend", "MPI_Recv"],
            "tag 7 (8 bytes) that nothing has received, and rank 1 expects tag 8"),
    "wait": (["0 Irecv 1 1 7", "0 Isend 1 1 7", "1 Irecv 1 0 8", "1 Isend 1 0 8", "-1 Waitall"],
             ["MPI_Waitall"] * 2, "Is one of the tags wrong?"),
    # Some MPIs take another path once a communicator has seen 20 collectives.
    "order": (["-1 Allreduce 0", "-1 Barrier 1"] * 24
              + ["-1 ready", "0 Allreduce 0", "1 Barrier 1"],
              ["MPI_Allreduce", "MPI_Barrier"], "collectives in different orders"),
    "roots": (["0 Bcast 1 1", "1 Bcast 1 0"], ["MPI_Bcast"] * 2, "Is one of the roots wrong?"),
    "buffering": ([f"0 Isend 1 1 7 {LARGE}", f"1 Isend 1 0 7 {LARGE}", "-1 Wait"],
                  ["MPI_Wait"] * 2, "Post the receives first"),
}


@needs_queues
@pytest.mark.parametrize("ticket", TICKETS)
def test_everyday_deadlocks_get_their_cause_in_one_sentence(program, ticket):
    steps, calls, cause = TICKETS[ticket]
    with started(program, 2, *steps, setup=ROW) as job:
        for _ in range(2 * steps.count("-1 ready")):
            job.launcher.stdout.readline()
        answer = job.reach(*calls).why()
    assert is_proved(answer) and answer["cycle"] == [0, 1], answer
    assert len(answer["hints"]) == 1 and cause in answer["hints"][0]


@needs_queues
def test_a_rank_that_is_away_and_its_thousand_receives(program):
    with started(program, 2, "0 Barrier 1", "1 pause", setup=[*ROW, "1 leak 1 0 99"]) as job:
        answer = job.reach("MPI_Barrier", None).why()
        listing = mpidbg("requests", *job.target).stdout
        assert "ranks 0,1:\nMPI_COMM_WORLD  size 2" in mpidbg("comms", *job.target).stdout
    assert (answer["verdict"], answer["holding_up"]) == ("waiting", [1])
    line = line_of('IS("pause")') + 1
    assert re.fullmatch("Rank 0 waits in MPI_Barrier on c1 for rank 1, which is outside MPI: "
                        rf"\w*pause in run, scripted.c:{line}.", *answer["hints"])
    assert listing.startswith("rank 1: 1000 × receive from rank 0, tag 99, c1")
    assert listing.count("\n") == 1


@needs_queues
def test_across_an_intercommunicator(program):
    setup = ["0 split 0 0 0", "1 split 0 1 1", "2 split 0 1 0", "0 join 1 2", "1 join 1 0",
             "2 join 1 0"]
    with started(program, 3, "0 Recv 2 1 7", "1 Ssend 2 0 8", "2 pause", setup=setup) as job:
        answer = job.reach("MPI_Recv", "MPI_Ssend", None).why()
    assert is_proved(answer) and answer["cycle"] == [0, 1] and "tags" in answer["hints"][0]


ALONE = [f"{rank} split 0 {rank} 0" for rank in range(3)]
# Rank 0 waits for rank 2 alone, which waits for it. Rank 1 has left the call, or has no part in it.
PARTLY_ENTERED = {
    "MPI_Gather": ([], ["0 Gather 0 0", "1 Gather 0 0"]),
    "MPI_Comm_create_group": (["0 split 0 0 0", "1 split 0 1 0", "2 split 0 0 1"],
                              ["0 Comm_create_group 1 0 5"]),
    "MPI_Intercomm_create": (ALONE, ["0 join 1 2 5"]),
}


@pytest.mark.parametrize("call", PARTLY_ENTERED)
def test_a_collective_waits_only_for_those_that_it_still_needs(program, call):
    setup, steps = PARTLY_ENTERED[call]
    with started(program, 3, *steps, "1 ready", "1 pause", "2 Recv 0 0 7", setup=setup) as job:
        job.launcher.stdout.readline()
        answer = job.reach(call, None, "MPI_Recv").why()
    first = answer["ranks"][0]
    assert answer["unmatched"] == []
    if first["waits_for"] or KEEPS_QUEUES:
        assert (first["waits_for"], answer["cycle"], answer["holding_up"]) == ([2], [0, 2], [])
    else:
        assert first["may_wait_for"] == [1, 2] and answer["summary"].startswith("Perhaps")
    assert is_proved(answer) or not KEEPS_QUEUES, answer


@needs_queues
def test_leaders_that_join_their_groups_under_different_tags(program):
    with started(program, 2, "0 join 1 1 5", "1 join 1 0 6", setup=ALONE) as job:
        answer = job.reach(*["MPI_Intercomm_create"] * 2).why()
    assert (answer["verdict"], answer["cycle"]) == ("probable_deadlock", [0, 1])
    assert answer["unmatched"] == [] and "agree on the tag" in answer["hints"][0]


@needs_queues
def test_loops_that_poll_are_a_probable_deadlock(program):
    steps = ["0 Irecv 0 1 7", "1 Irecv 0 0 7", "0 Test 0 0", "1 Testany 0 2000"]
    with started(program, 2, *steps) as job:
        answer = job.reach("MPI_Test", None).why("--interval", 0.5)
    assert (answer["verdict"], answer["cycle"]) == ("probable_deadlock", [0, 1])
    assert any("polls" in doubt for doubt in answer["doubts"])


def test_a_slow_reduction_that_the_other_rank_has_left_is_no_deadlock(program):
    with started(program, 2, "-1 slow_reduce 0 0", "-1 Barrier 0") as job:
        answer = job.reach("MPI_Reduce", "MPI_Barrier").why()
    assert (answer["verdict"], answer["cycle"]) == ("progressing", None)


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_job_is_in_no_deadlock_and_runs_on(program, name):
    with started(program, size_of(HEALTHY[name]), *HEALTHY[name]) as job:
        verdict = job.why("--interval", 1 if "repeat" in HEALTHY[name] else 0.1)["verdict"]
        job.finish()
    assert not is_false_alarm(name, verdict)


def test_a_rank_given_as_the_launcher_has_peers_that_are_unread_and_not_ended(program):
    with started(program, 2, *HEALTHY["slow rank"]) as job:
        job.reach("MPI_Recv", None)
        result = mpidbg("why", "--json", "--interval", 0.1, "--job", job.pids[0])
        job.finish()
    answer = json.loads(result.stdout)
    assert (answer["verdict"], answer["holding_up"], answer["not_read"]) == ("unknown", [], [1])
    assert "give --job the launcher's id" in result.stderr


@pytest.mark.skipif(not IS_OPEN_MPI, reason="only Open MPI can delay its abort")
def test_a_call_that_has_failed_waits_for_nobody(program, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_opal_abort_delay", "600")
    with started(program, 2, "0 Send 0 1 7 16", "0 Barrier 0", "1 Recv 0 0 7 8") as job:
        deadline = time.monotonic() + PATIENCE
        while (answer := job.reach("MPI_Barrier", "MPI_Recv").why())["ranks"][1]["waits_for"]:
            assert time.monotonic() < deadline, answer
    assert (answer["cycle"], answer["holding_up"], answer["hints"]) == (None, [1], [])
    assert answer["summary"].startswith("Aborting: rank 1 has had an error in MPI_Recv.")


def test_the_job_runs_on_if_mpidbg_is_killed_at_any_moment(program):
    chance = random.Random(1)
    with started(program, 2, *HEALTHY["slow rank"]) as job:
        for _ in range(12):
            with build.started(build.program("mpidbg"), "why", *job.target) as process:
                time.sleep(chance.uniform(0, 0.05))
                process.kill()
        assert job.why()["holding_up"] == [1]
        job.finish()


@needs_queues
def test_one_hang_from_snapshots_cores_and_gdb(program):
    steps = ["0 Irecv 1 1 7", "0 Irecv 1 -1 9", "0 Waitall", "1 Ssend 1 0 8"]
    with started(program, 2, *steps, setup=ROW) as job:
        live = job.reach("MPI_Waitall", "MPI_Ssend").why()
        mpidbg("snapshot", "-o", "saved", "--interval", 0.2, *job.target)
        alone = why("--pid", job.pids[0], "--interval", 0.1)
        os.kill(job.pids[1], signal.SIGSTOP)
        half_stopped = job.why()
        job.signal(signal.SIGSTOP)
        shown = [mpidbg(command, *job.target).stdout for command in ("stacks", "requests")]
        cores = [take_core(pid, f"core.{pid}") for pid in job.pids]
    assert (alone["verdict"], alone["not_read"]) == ("unknown", [1])
    assert (half_stopped["verdict"], half_stopped["holding_up"]) == ("waiting", [1])

    saved, dumped = why("--snapshot", "saved"), why("--core", *cores)
    assert is_proved(live) and is_proved(saved) and dumped["verdict"] == "probable_deadlock"
    for each in live["ranks"] + saved["ranks"]:
        del each["host"], each["pid"]
    for key in "cycle", "ranks", "unmatched", "hints":
        assert live[key] == saved[key] == dumped[key]
    for target in ["--snapshot", "saved"], ["--core", *cores]:
        assert [mpidbg(command, *target).stdout for command in ("stacks", "requests")] == shown

    call, requests, one, printed, null, wrong = with_extension(
        "mpi call", "mpi requests", "mpi request requests[1]", "print requests[0]",
        "mpi request 12345", "mpi request 1.5", on=[program, cores[0]])
    assert call.startswith("MPI_Waitall(source 1, tag 7, c1; 1 more)  complete, scripted.c:")
    assert "unexpected message from rank 1, tag 8, c1" in requests
    assert one.startswith("receive from any rank, tag 9, c1") and f"\n  {one}" in call
    assert " <receive from rank 1, tag 7, c1" in printed
    assert "not a request" in null and "is no MPI request" in wrong


WRITER = """\
/* Creating a dataset is collective in parallel HDF5, but only rank 0 does it here. */
#include <hdf5.h>

int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = H5Fcreate("data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    if (rank == 0) {
        hid_t space = H5Screate_simple(1, (hsize_t[]){100}, NULL);
        H5Dcreate2(file, "x", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        H5Fflush(file, H5F_SCOPE_GLOBAL);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    H5Fclose(file);
    MPI_Finalize();
    return 0;
}
"""


def test_a_collective_call_of_hdf5_that_one_rank_skips(tmp_path):
    wrapper = shutil.which("h5pcc.openmpi" if IS_OPEN_MPI else "h5pcc.mpich")
    if not wrapper or not MPIEXEC.startswith("/usr/bin/"):
        pytest.skip("needs Debian's parallel HDF5 for this MPI")
    source = tmp_path / "writer.c"
    source.write_text(WRITER)
    writer = compiled(tmp_path, source, "-g", "-shlib", wrapper=wrapper)
    with build.started(MPIEXEC, "-n", 2, writer) as launcher:
        deadline = time.monotonic() + PATIENCE
        while not (answer := json.loads(mpidbg(
                "why", "--json", "--interval", 0.3, "--job", launcher.pid,
                status=None).stdout or "{}")).get("cycle"):
            assert time.monotonic() < deadline, answer
            reach(["--job", launcher.pid], [..., "MPI_Barrier"])
    first, second = answer["ranks"]
    assert is_proved(answer) and first["through"].startswith("H5")
    assert first["line"] == line_of(first["through"], source)
    assert second["line"] == line_of("MPI_Barrier", source) and "skip" in answer["hints"][0]

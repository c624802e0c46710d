"""`why`, `stacks` and `requests` on made-up snapshots, which need no MPI."""

import copy
import json
import os
import pty
import random
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

import build
from hangs import LARGE, check_cycle, stuck_ranks, why
from programs import mpidbg
from snapshots import (PATTERNS, call, collective, comm, frame, message, rank, recv, request, save,
                       send, thread)


def job_of(*calls, **changes):
    """`r1=dict(...)` changes rank 1."""
    return [rank(number, len(calls), each, **changes.get(f"r{number}", {}))
            for number, each in enumerate(calls)]


def random_job(chance):
    """The snapshots, and what each rank waits for."""
    size = chance.randint(2, 9)
    colours = [chance.randrange(2) for _ in range(size)]
    groups = [[set(range(size)), {peer for peer in range(size) if colours[peer] == colours[me]}]
              for me in range(size)]
    kinds = chance.choices(["recv", "any", "all", "either", "send", "MPI_Barrier", "MPI_Allreduce",
                            "outside"], [3, 1, 2, 2, 2, 3, 1, 1], k=size)
    plans = [(kind, chance.randrange(2)) for kind in kinds]
    ranks, waits = [], {}
    for me, (kind, on) in enumerate(plans):
        members = groups[me][on]
        peers = chance.choices(sorted(members), k=3)
        receives = [request("receive", peer, me, on) for peer in peers]
        made, wait = {
            "recv": (recv(peers[0], me, on), (all, peers[:1])),
            "any": (recv(-1, me, on), (any, members)),
            "send": (send(peers[0], 100, on), (all, peers[:1])),
            "all": (call("MPI_Waitall", "wait_all", *receives), (all, peers)),
            "either": (call("MPI_Waitany", "wait_any", *receives, any=True), (any, peers)),
            "outside": (None, None),
        }.get(kind) or (collective(kind, on), (all, [m for m in members if plans[m] != plans[me]]))
        ranks.append(rank(me, size, made, comms=[comm("half", 4, groups[me][1])]))
        if wait:
            waits[me] = wait
    return ranks, waits


def test_random_jobs_against_the_definition_of_a_deadlock():
    verdicts = set()
    for seed in range(200):
        ranks, waits = random_job(random.Random(seed))
        answer = why(*save(ranks, f"s{seed}"))
        awaited = {peer for _, peers in waits.values() for peer in peers}
        check_cycle(answer, waits)
        assert answer["holding_up"] == sorted(awaited - set(waits)), seed
        assert answer["verdict"] == ("deadlock" if stuck_ranks(waits) else
                                     "waiting" if answer["holding_up"] else "unknown"), seed
        for me, (_, peers) in waits.items():
            assert set(answer["ranks"][me]["waits_for"]) - {me} == set(peers) - {me}, seed
        verdicts.add(answer["verdict"])
    assert len(verdicts) == 3


def with_thread(made, **more):
    return dict(threads=[thread(made, **more)])


BARRIER = collective("MPI_Barrier")
INTERNAL = request("receive", 1, None, unmatched=True, internal=True)
SENDRECV = [request("send", 1, 1), request("receive", 2)]

VERDICTS = {
    "a cycle": ("deadlock", job_of(recv(1), recv(0))),
    "a return": ("progressing", job_of(recv(1), None, r1=with_thread(recv(0), progress="made"))),
    "a stopped rank": ("waiting", job_of(recv(1), None,
                                         r1=with_thread(recv(0), activity="stopped"))),
    "no counter": ("probable_deadlock", job_of(recv(1), None,
                                               r1=with_thread(recv(0), progress="none_seen"))),
    "no processor time": ("probable_deadlock", job_of(
        recv(1), None, r1=with_thread(recv(0), activity="starved"))),
    "different moments": ("probable_deadlock", job_of(
        recv(1), recv(0), r1=dict(watched_from=7000, watched_to=8000))),
    "a third rank unread": ("probable_deadlock", job_of(recv(1), recv(0), None,
                                                        r2=dict(error="denied"))),
    "the peer unread": ("unknown", job_of(recv(1), recv(0))[:1]),
    "the peer gone": ("waiting", job_of(recv(1), None, r1=dict(gone=True, threads=[]))),
    "an idle thread": ("probable_deadlock", job_of(
        recv(1), None, r1=dict(threads=[thread(recv(0)), thread()]))),
    "a busy thread": ("waiting", job_of(
        recv(1), None, r1=dict(threads=[thread(recv(0)), thread(activity="running")]))),
    "a second thread that waits for a free rank": ("waiting", job_of(
        recv(1), None, None, r1=dict(threads=[thread(recv(0)), thread(recv(2))]))),
    "a matched pair": ("progressing", job_of(send(1, size=LARGE), recv(0, size=LARGE))),
    "a send in flight that nobody waits for": ("progressing", job_of(
        recv(1, 8), recv(0, size=LARGE), r0=dict(requests=[request("send", 1, size=LARGE)]))),
    "a send of unknown tag": ("probable_deadlock", job_of(
        recv(1, 8), recv(0, size=LARGE), r0=dict(requests=[request("send", None, None)]))),
    "the same, while the receive is still posted": ("deadlock", job_of(
        recv(1, 8), recv(0, size=LARGE, unmatched=True),
        r0=dict(requests=[request("send", None, None)]))),
    "a collective that all have entered": ("progressing", job_of(
        *[collective("MPI_Allreduce", size=LARGE)] * 3)),
    "a large collective that one may have left": ("probable_deadlock", job_of(
        collective("MPI_Reduce", size=LARGE, root=0), BARRIER)),
    "the same, while it still expects a part": ("deadlock", job_of(
        collective("MPI_Reduce", size=LARGE, root=0), BARRIER, r0=dict(requests=[INTERNAL]))),
    "a broadcast that the root has left": ("waiting", job_of(
        recv(2), None, collective("MPI_Bcast", root=0))),
    "a nonblocking collective that goes on inside a receive": ("waiting", job_of(
        call("MPI_Wait", "wait_all", request("collective", None, None)), recv(0), None,
        r0=dict(requests=[request("collective", None, None), INTERNAL]))),
    "the same, beside a broadcast": ("waiting", job_of(
        collective("MPI_Bcast", root=2), recv(0), None,
        r0=dict(requests=[request("collective", None, None), INTERNAL]))),
    "a slow reduction": ("progressing", job_of(collective("MPI_Reduce", working=True), BARRIER)),
    "an exchange whose send may be done": ("waiting", job_of(
        call("MPI_Sendrecv", "sendrecv", *SENDRECV, any=True), recv(0), None)),
    "a slow start": ("unknown", job_of(call("MPI_Init", "init", comm=None), recv(0))),
    "one context in two groups": ("deadlock", [
        rank(r, 4, collective("MPI_Barrier", 1) if r < 2 else recv(r - 2),
             comms=[comm("row", 4, [r % 2, r % 2 + 2])]) for r in range(4)]),
}


@pytest.mark.parametrize("case", VERDICTS)
def test_verdicts(case):
    verdict, ranks = VERDICTS[case]
    answer = why(*save(ranks))
    assert answer["verdict"] == verdict
    assert bool(answer["doubts"]) == answer["summary"].startswith(("Probable", "Perhaps"))
    assert answer["summary"].startswith("Probable") == (verdict == "probable_deadlock")
    assert mpidbg("why", "--snapshot", "snapshot").stdout.startswith(answer["summary"] + "\n")


@pytest.mark.parametrize("other", [recv(0), send(0)])
def test_a_suspended_job_is_said_to_be_stopped(other):
    answer = why(*save(job_of(None, None, r0=with_thread(recv(1), activity="stopped"),
                              r1=with_thread(other, activity="stopped"))))
    assert answer["verdict"] != "deadlock" and "No call returned" not in answer["summary"]
    assert answer["summary"].endswith(" All ranks are stopped by a signal.")


OTHER_COMM = dict(comms=[comm("copy", 4, 2)], messages=[message(1, 7, comm=1)])


@pytest.mark.parametrize("words, ranks", [
    ("tag 8 (8 bytes) that nothing has received, and rank 0 expects tag 7",
     job_of(recv(1), BARRIER, r0=dict(messages=[message(1, 8)]))),
    ("on copy that nothing has received, and rank 0 expects one on MPI_COMM_WORLD",
     job_of(recv(1), BARRIER, r0=OTHER_COMM)),
    ("Rank 2 sent rank 0 a message with tag 7 (8 bytes) that nothing has received, and rank 0 "
     "expects one from rank 1", job_of(recv(1), BARRIER, send(0))),
    ("with root 1, and rank 1 with root 0", job_of(*(PATTERNS["roots"](r, 2) for r in (0, 1)))),
    ("different orders", job_of(BARRIER, collective("MPI_Allreduce"))),
    ("8 bytes, and rank 1 with 16",
     job_of(*(collective("MPI_Allreduce", size=n) for n in (8, 16)))),
    ("relies on buffering", job_of(send(1, size=LARGE), send(0, size=LARGE))),
    ("send before it receives", job_of(recv(1), recv(0))),
    ("needs rank 0, but that waits in MPI_Recv", job_of(recv(1), BARRIER)),
    ("Rank 1 receives from itself", job_of(call("MPI_Finalize", "finalize"), recv(1))),
    ("MPI_Wait for a nonblocking collective, which needs rank 1", job_of(
        call("MPI_Wait", "wait_all", request("collective", None, None), comm=None), recv(0))),
    ("Rank 1 has reached MPI_Finalize", job_of(recv(1), call("MPI_Finalize", "finalize"))),
    ("rank 0 still waits in MPI_Recv", job_of(recv(None), call("MPI_Finalize", "finalize"))),
    ("which may need rank 1", job_of(collective("MPI_Bcast", root=2), recv(0), recv(0))),
    ("rank 1, which is outside MPI: step, solver.c:42", job_of(BARRIER, None)),
])
def test_each_cause_gets_its_one_hint(words, ranks):
    hint, = why(*save(ranks))["hints"]
    assert words in hint


def awaiting(*peers):
    return dict(requests=[request("receive", peer, None, unmatched=True, internal=True)
                          for peer in peers])


@pytest.mark.parametrize("name", ["MPI_Bcast", "MPI_Gather", "MPI_Scan", "MPI_File_write_all",
                                  "MPI_Comm_create_group", "MPI_Intercomm_create"])
def test_a_rank_that_may_have_left_a_collective_is_not_said_to_be_awaited(name):
    calls = [collective(name), collective(name), None, recv(0)]
    shown = why(*save(job_of(*calls, r0=awaiting(1), r1=awaiting(3))))
    assert (shown["verdict"], shown["cycle"], shown["holding_up"]) == ("deadlock", [0, 3], [])
    assert [each["waits_for"] for each in shown["ranks"]] == [[3], [3], [], [0]]

    # Rank 1 doesn't show whom it waits for, and that may be rank 2.
    target = save(job_of(*calls, r0=awaiting(3)))
    hidden = why(*target)
    assert hidden["summary"].startswith("Perhaps waiting for rank 2") and hidden["doubts"]
    assert (hidden["ranks"][1]["waits_for"], hidden["ranks"][1]["may_wait_for"]) == ([], [2, 3])
    assert "may wait for ranks 2,3" in mpidbg("why", *target).stdout


def test_a_peer_that_is_unknown_is_not_said_to_be_awaited():
    answer = why(*save(job_of(recv(None), None, None)))
    assert (answer["ranks"][0]["waits_for"], answer["ranks"][0]["may_wait_for"]) == ([], [1, 2])


@pytest.mark.parametrize("calls, verdict, start", [
    ([BARRIER, collective("MPI_Barrier", aborting=True)], "waiting",
     "Aborting: rank 1 has had an error in MPI_Barrier."),
    ([call("MPI_Abort", "other", aborting=True), None], "unknown",
     "Aborting: rank 0 has called MPI_Abort."),
    ([{**recv(1 - rank), "aborting": True} for rank in (0, 1)], "unknown",
     "Aborting: rank 0 has had an error in MPI_Recv, and 1 more is aborting too."),
])
def test_an_abort_is_the_headline(calls, verdict, start):
    answer = why(*save(job_of(*calls)))
    assert (answer["verdict"], answer["hints"]) == (verdict, [])
    assert answer["summary"].startswith(start)


def test_a_long_command_shows_progress_on_a_terminal_and_nowhere_else():
    """Each command waits for its snapshot to come through a FIFO."""
    terminal, line = pty.openpty()
    command = [build.program("mpidbg"), "stacks", "--snapshot"]
    for name in "piped", "shown":
        os.mkfifo(name)
    with build.started(*command, "piped") as piped, open("piped", "w") as first, \
            subprocess.Popen([*command, "shown"], stdout=line, stderr=line) as shown, \
            open("shown", "w") as second:
        os.close(line)
        seen = b""
        while b" s)" not in seen:
            seen += os.read(terminal, 4096)
        for fifo in first, second:
            with fifo:
                json.dump(rank(0, 1), fifo)
        result = build.finish(piped)
        with suppress(OSError):
            while more := os.read(terminal, 4096):
                seen += more
    os.close(terminal)
    *progress, rest = seen.decode().split("\r\x1b[K")
    assert progress[1].startswith("mpidbg: reading targets, 0 of 1 (") and shown.returncode == 0
    assert (rest.splitlines(), result.stderr) == (result.stdout.splitlines(), "")


def test_what_the_mpi_does_not_show_is_said_once():
    lacks = dict(arguments_error="no arguments", messages_error="no queues")
    result = mpidbg("why", *save(job_of(recv(None), recv(None), r0=lacks, r1=lacks)))
    assert result.stderr == ("mpidbg: no arguments\n"
                             "mpidbg: unmatched messages may be missing: no queues\n")


def test_a_call_at_work_waits_for_nobody():
    target = save(job_of(collective("MPI_Reduce", working=True), recv(0)))
    assert [each["waits_for"] for each in why(*target)["ranks"]] == [[], [0]]
    assert "at work in a callback" in mpidbg("why", *target).stdout


def test_a_loop_that_sleeps_between_tests_shows_what_it_waits_for():
    target = save(rank(r, 2, threads=[thread(polls_with="MPI_Test")],
                       requests=[request("receive", 1 - r)]) for r in (0, 1))
    text = mpidbg("why", *target).stdout
    assert "between calls of MPI_Test(source 1, tag 7, MPI_COMM_WORLD)" in text
    assert "one of rank" not in text and "send before it receives" in text


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_large_job_fits_a_screen(pattern):
    size = 500
    target = save(rank(r, size, PATTERNS[pattern](r, size)) for r in range(size))
    lines = mpidbg("why", *target).stdout.splitlines()
    assert lines[0].startswith("Deadlock: rank 0 → rank 1 → ") and len(lines) <= 8
    assert max(len(each["waits_for"]) for each in why(*target)["ranks"]) <= 64


def test_where_every_rank_differs_the_cycle_is_still_shown():
    ranks = [rank(r, 100, threads=[thread(recv(98 if r == 99 else 99), line=r + 1)],
                  messages=[message(0, tag) for tag in range(20, 30)]) for r in range(100)]
    text = mpidbg("why", *save(ranks)).stdout
    assert len(text.splitlines()) <= 24 and "\nrank 98 " in text and "\nrank 99 " in text
    assert "Not shown: ranks 10-97." in text and "… and 996 more" in text


def test_stacks_are_merged_into_a_tree():
    below_main = [frame("__libc_start_main", None, "/lib/libc.so.6"), frame("_start", None)]
    paths = [[frame("solve", 5), frame("step", 42)]] * 2 + [[frame("step", 42)], [frame("io", 7)]]
    target = save(rank(r, 4, threads=[thread(BARRIER if r < 3 else None,
                                             frames=[*path, frame("main", 9), *below_main])])
                  for r, path in enumerate(paths))
    assert mpidbg("stacks", *target).stdout.splitlines() == [
        "ranks 0-3",
        "└─ main, solver.c:9  [ranks 0-3]",
        "   ├─ io, solver.c:7  [rank 3]",
        "   └─ step, solver.c:42  [ranks 0-2]",
        "      ├─ MPI_Barrier  [rank 2]",
        "      └─ solve, solver.c:5  [ranks 0,1]",
        "         MPI_Barrier"]
    stacks = json.loads(mpidbg("stacks", "--json", *target).stdout)["stacks"]
    assert [(stack["ranks"], len(stack["frames"])) for stack in stacks] == [
        ([3], 2), ([2], 2), ([0, 1], 3)]


def test_like_requests_are_counted_and_like_ranks_joined():
    target = save(rank(r, 3, requests=[request("receive", 0)] * (5 if r else 2) + [INTERNAL],
                       messages=[message(2, 9)] * (r == 1)) for r in range(3))
    assert mpidbg("requests", *target).stdout.splitlines() == [
        "ranks 1,2: 5 × receive from rank 0, tag 7, MPI_COMM_WORLD, 8 bytes",
        "rank 0: 2 × receive from rank 0, tag 7, MPI_COMM_WORLD, 8 bytes",
        "rank 1: unexpected message from rank 2, tag 9, MPI_COMM_WORLD, 8 bytes"]
    listed = json.loads(mpidbg("requests", "--json", "--internal", *target).stdout)["requests"]
    assert [(each["ranks"], each["internal"]) for each in listed[:2]] == [
        ([0, 1, 2], True), ([1, 2], False)]


def test_names_stay_text_and_graphviz_draws_the_graph():
    name = 'a"];\\N&lt;\x1b[2J\n'
    target = save(rank(r, 3, recv(r % 2 ^ 1, comm=1), comms=[comm(name, 4, 3)]) for r in range(3))
    assert "\x1b" not in mpidbg("why", *target).stdout
    assert why(*target)["ranks"][0]["comm"] == name
    if not shutil.which("dot"):
        pytest.skip("needs Graphviz")
    Path("waits.dot").write_text(mpidbg("why", "--dot", *target).stdout)
    graph = json.loads(build.run("dot", "-Tjson", "waits.dot").stdout)
    labels = [[step["text"] for step in node["_ldraw_"] if "text" in step]
              for node in graph["objects"]]
    assert [label[0] for label in labels] == ["ranks 0,2", "rank 1"]
    assert labels[1][1] == 'MPI_Recv(source 0, tag 7, a"];\\N&lt;\\x1b[2J\\x0a)'
    assert [(edge["tail"], edge["head"]) for edge in graph["edges"]] == [(0, 1), (1, 0)]


def places_in(value):
    """Each (container, key) of a JSON value."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from places_in(value[key])


def test_any_damaged_value_is_answered_or_refused_by_name():
    ranks = job_of(recv(1), BARRIER, r1=dict(requests=[INTERNAL], messages=[message(0, 8)]))
    refused = 0
    for index in range(len(list(places_in(ranks[1])))):
        for wrong in None, -9, 1 << 40, "x", [[]]:
            damaged = copy.deepcopy(ranks[1])
            container, key = list(places_in(damaged))[index]
            container[key] = wrong
            target = save(ranks[:1])
            Path("snapshot/rank-1.json").write_text(json.dumps(damaged))
            result = mpidbg("why", *target, status=None)
            assert result.returncode == 0 or (result.returncode == 1 and not result.stdout
                                              and "rank-1.json: " in result.stderr), (key, wrong)
            refused += result.returncode
    assert refused > 200


@pytest.mark.parametrize("change, words", [
    (lambda text: text[:200], "cut short"), (lambda text: "", "no JSON"),
    (lambda text: text.replace('"format": 1', '"format": 2'), "a later mpidbg"),
    (lambda text: text.replace('"peer": 0', '"peer": 2'), '"peer"'),
])
def test_a_damaged_file_is_refused_with_its_cause(change, words):
    target = save(job_of(recv(1), recv(0)))
    path = Path("snapshot/rank-1.json")
    path.write_text(change(path.read_text()))
    error = mpidbg("why", *target, status=1).stderr
    assert str(path) in error and words in error


def test_files_as_people_save_them_read_alike():
    ranks = job_of(recv(1), recv(0))
    clean = why(*save(ranks))
    text = json.dumps({**ranks[1], "later": [1]}, indent=2).replace("\n", "\r\n")
    Path("snapshot/rank-1.json").write_bytes(f"\ufeff\r\nwarning\r\n{text}\r\n\r\n".encode())
    Path("snapshot/why.json").write_text("{}")
    assert why("--snapshot", "snapshot") == clean


def test_snapshots_of_several_jobs_or_of_none_are_refused():
    two, three = save(job_of(None, None), "two"), save(job_of(None, None, None), "three")
    assert "of 2 and of 3 ranks" in mpidbg("why", *two, *three, status=1).stderr
    assert "two targets are rank 0" in mpidbg("why", *two, *two, status=1).stderr
    assert "holds no snapshots" in mpidbg("why", "--snapshot", ".", status=1).stderr


@pytest.mark.parametrize("arguments", [
    "why", "why --job x", "why --slurm 1.", "why --slurm 1 --pid 1", "why --core c --dot --json",
    "why --pid 1 --no-stop", "why --pid 1 --interval 0", "why --pid 1 --kill", "snapshot --job 1",
    "stacks --core c --dot", "types --snapshot s", "watch", "watch --", "watch --core c",
    "watch --after x -- true", "watch --job 1 -- true", "match 1 a 1 b --slurm 1",
])
def test_bad_usage(arguments):
    assert "usage:" in mpidbg(*arguments.split(), status=2).stderr

"""The log file: its name, earlier contents, other jobs, and file systems that fail."""

import os
import re
import shutil
from pathlib import Path

import pytest

import build
from hpcprobes.pmmpi.log import read_log
from jobs import (BASELINE, Node, await_true, complaints, job, labels, noted, on_a_disk, records,
                  run_job, two_nodes)

EMPTY_RUN = BASELINE + [(0, 1)]


@pytest.mark.parametrize("name, path", [
    ("NULL", "pm_log.out"), ("''", "pm_log.out"), ("a/b/c/log", "a/b/c/log"),
    ("'run 12:30/100%s'", "run 12:30/100%s"),
])
def test_names(name, path):
    assert not complaints(run_job(two_nodes(), f"init {name} chdir / finalise"))
    assert labels(path, 1) == EMPTY_RUN
    beside = {file.name for file in Path(path).parent.iterdir() if Path(path).name in file.name}
    assert beside == {Path(path).name, Path(path).name + ".meta"}


@pytest.mark.parametrize("kept, torn", [(3, 40), (0, 95)])
def test_a_torn_record_does_not_shift_the_next_run(kept, torn):
    nodes = [Node()]
    run_job(nodes, "init first record-many 5")
    old = Path("first").read_bytes()[:96 * kept + torn]
    Path("log").write_bytes(old)
    (message,) = complaints(run_job(nodes, "init log"))
    assert "torn record" in message
    assert records()[:kept] == records("first")[:kept] and labels()[kept:] == EMPTY_RUN
    assert Path("log.torn").read_bytes() == old[96 * kept:]


def test_a_link_to_a_log_that_is_still_to_be_made():
    os.symlink("log", "link")
    assert not complaints(run_job([Node()], "init link"))
    assert labels() == EMPTY_RUN


@pytest.mark.parametrize("length", [232, 236, 240, 245, 250])
def test_a_name_too_long_for_the_shared_pointers_file(length):
    run_job(two_nodes(), "init " + "x" * length)
    assert labels("x" * length, 1) == EMPTY_RUN


@pytest.mark.parametrize("text", ["nsteps=100\n", "&GLOBAL\n  PROJECT water\n&END GLOBAL\n" * 9])
def test_a_file_that_is_no_log_is_left_alone(text):
    Path("log").write_text(text)
    (message,) = complaints(run_job([Node()], "init log"))
    assert "log.1 instead" in message and "other than a log" in message
    assert Path("log").read_text() == text and labels("log.1") == EMPTY_RUN


@pytest.mark.parametrize("fault", ["", "no-locks", "no-links"])
def test_a_second_job_writes_beside_the_first(fault):
    nodes = [Node()]
    os.symlink("log", "alias")
    with job(nodes, f"{fault} init log put ready x await go record 1 1 0 0") as first:
        await_true(Path("ready").exists)
        (message,) = complaints(run_job(nodes, f"{fault} init alias record 2 1 0 0"))
        assert read_log("alias").unfinished
        Path("go").touch()
        build.finish(first)
    assert "log.1 instead" in message and "held by process" in message
    assert labels("log") == BASELINE + [(1, 1)] * 2
    assert labels("log.1") == BASELINE + [(2, 1)] * 2


def test_jobs_that_start_together_lose_nothing():
    nodes = [Node()]
    run_job(nodes, "init log die", status=None)
    script = "put ready.{} x await go init log record-many 50 sleep 300".format
    with job(nodes, script(1)) as one, job(nodes, script(2)) as two, job(nodes, script(3)) as three:
        await_true(lambda: len(list(Path().glob("ready.*"))) == 3)
        Path("go").touch()
        for process in one, two, three:
            build.finish(process)
    logs = [path for path in Path().iterdir() if re.fullmatch(r"log(\.\d)?", path.name)]
    assert sum(len(records(path)) for path in logs) == 2 + 3 * 53


@pytest.mark.parametrize("edits, is_dead", [
    ({"host": "elsewhere", "boot": "another"}, False),
    ({"boot": "before-a-reboot"}, True),
    ({"pid": os.getpid()}, True),
    ({"pid_namespace": 1}, True),
    ({"pid_namespace": 1, "lock": "none"}, False),
    ({"pmmpi-owner": 2}, False),
])
def test_only_a_provably_dead_owner_is_replaced(edits, is_dead):
    nodes = [Node()]
    run_job(nodes, "init log record 1 1 0 0 die", status=None)
    owner = Path("log.d/owner.0")
    fields = dict(line.split() for line in owner.read_text().splitlines())
    owner.write_text("".join(f"{key} {value}\n" for key, value in {**fields, **edits}.items()))
    run_job(nodes, "init log")
    assert Path("log.1").exists() != is_dead
    assert len(read_log("log").records) == (6 if is_dead else 3)


def test_a_merge_in_mid_run_waits_until_it_is_a_small_part_of_the_run():
    run_job(two_nodes(), "slow-merges init log record-until-merged barrier die", status=None)
    assert len(noted("write_ordered")) == 2
    assert len(labels(rank=1)) > 200, "two merges of a second are 1% of 200 seconds"


@pytest.mark.parametrize("who", ["", "on 0", "on 1"])
def test_without_file_locks_offsets_are_computed(who):
    nodes = two_nodes()
    run_job(nodes, "init log")
    assert not complaints(run_job(nodes, f"{who} no-locks init log on 1 record-many 5000"))
    assert noted("write_at_all") and not noted("write_ordered")
    assert labels(rank=0) == EMPTY_RUN * 2
    assert [step for step, _ in labels(rank=1)[5:-1]] == list(range(1, 5001))


@pytest.mark.parametrize("name", ["file/log", "folder", "read-only/log", "x" * 5000, "planted"])
def test_a_log_that_cannot_be_written_does_not_harm_the_job(name):
    Path("file").touch()
    Path("folder").mkdir()
    os.symlink("folder", "planted.d")
    Path("read-only").mkdir(0o555)
    (message,) = run_job(two_nodes(), f"obey-permissions init {name} record 1 1 1 1 finalise")
    assert "nothing is logged" in message
    assert noted("result", 0) == noted("result", 1) == [1]
    assert not list(Path("folder").iterdir())


@pytest.mark.parametrize("options", [
    "ro", "nr_inodes=6", "nr_inodes=8", *(f"size={4 * pages}k" for pages in (1, 3, 5, 7, 12, 20))])
def test_a_disk_that_is_really_full_or_read_only(options):
    nodes = two_nodes()
    assert complaints(run_job(nodes, "init disk/log record-many 250", within=on_a_disk(options)))
    saved = {rank: noted("saved", rank) for rank in (0, 1)}
    run_job(nodes, "init log")
    for rank, steps in saved.items():
        assert [step for step, substep in labels(rank=rank) if substep == 0] == steps


def test_a_monitor_that_cannot_write_still_joins_the_merges():
    lines = run_job(two_nodes(), "on 1 fill-disk .journal init log record 1 1 1 1 record 2 1 1 0")
    (message,) = complaints(lines)
    assert "nid000002 is losing records" in message and "No space left" in message
    assert noted("result", 1) == [3, 3]
    assert len(records()) == len(records(rank=0)) == 6


def test_a_node_that_cannot_see_the_log_does_not_hold_up_the_others():
    lines = run_job(two_nodes(), "on 1 hide shared/ init shared/log record 1 1 1 0")
    (message,) = complaints(lines)
    assert "nid000002 logs nothing" in message
    assert len(records("shared/log")) == 4 and not Path("shared/log.d").exists()


def test_journals_that_are_removed_in_mid_run_are_still_merged():
    removal = "".join(f" on 0 remove log.d/{name}" for name in
                      ("0.journal", "1.journal", "state", "owner.0", ""))
    nodes = two_nodes()
    assert not complaints(run_job(nodes, f"init log record-many 9 {removal} record-many 9"))
    assert len(records()) == 2 * 21
    (message,) = complaints(run_job(nodes, f"init log {removal} on 0 remove log"))
    assert "records are lost" in message


def assert_next_run_has_it_all(nodes, count):
    assert len(read_log("log").records) == count
    run_job(nodes, "init log")
    assert len(records()) == count + 3 * len(nodes) and not Path("log.d").exists()


# A rank that can't write its journal has no last record.
@pytest.mark.parametrize("fault, count", [
    ("fill-disk /", 24), ("on 0 fill-disk state", 26), ("no-locks on 1 fill-disk /log", 25),
    ("on 0 remove log", 26),
])
def test_records_outlast_a_merge_that_fails(fault, count):
    nodes = two_nodes()
    run_job(nodes, f"fatal-file-errors init log record-many 10 barrier {fault} finalise")
    assert_next_run_has_it_all(nodes, count)


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize("free", [0, 1, 2])
def test_a_job_that_is_short_of_descriptors(rank, free):
    nodes = two_nodes()
    run_job(nodes, f"init log record-many 10 on {rank} descriptors {free} finalise")
    assert_next_run_has_it_all(nodes, 26)


@pytest.mark.parametrize("change, count", [
    (lambda ours, other: ours + other, 4 + 26 + 6),
    (lambda ours, other: other, 26 + 6),
    (lambda ours, other: other[:3 * 96], 3 + 10),
    (lambda ours, other: ours + bytes(500) + other, 4 + 6),
    (lambda ours, other: ours + b"\xff" * 500, 4 + 6),
], ids=["added to", "replaced", "replaced by a shorter one", "zeros", "noise"])
def test_a_log_that_changed_after_a_kill(change, count):
    nodes = two_nodes()
    run_job(nodes, "init other record-many 10")
    run_job(nodes, "init log record-many 3 barrier die", status=None)
    Path("log").write_bytes(change(Path("log").read_bytes(), Path("other").read_bytes()))
    assert_next_run_has_it_all(nodes, count)


def test_a_file_size_limit_does_not_kill_the_job():
    nodes = two_nodes()
    lines = run_job(nodes, "limit-file-size 9650 init log on 0 record-many 200 finalise")
    assert sorted(("losing records" in line, "records are safe" in line)
                  for line in complaints(lines)) == [(False, True), (True, False)]
    assert len(records()) == 4
    assert_next_run_has_it_all(nodes, 100 + 3)


def list_a_journal_twice(state):
    head, journal = state.read_text().split("journals 1\n")
    state.write_text(f"{head}journals 2\n{journal}{journal}")


@pytest.mark.parametrize("damage", [Path.unlink, lambda state: state.write_text("pmmpi-state 9\n"),
                                    list_a_journal_twice])
def test_journals_without_a_usable_state_are_kept(damage):
    nodes = [Node()]
    run_job(nodes, "init log record-many 3 die", status=None)
    damage(Path("log.d/state"))
    run_job(nodes, "init log")
    assert len(records("log.d/0.journal")) == 5 and labels("log.1") == EMPTY_RUN


def test_a_killed_job_of_release_0_1_0_is_recovered_whole():
    shutil.copytree(Path(__file__).parent / "release-0.1.0", ".", dirs_exist_ok=True)
    before = Path("log").read_bytes(), Path("log.meta").read_text()
    unmerged = b"".join(Path(f"log.d/{rank}.journal").read_bytes()[2 * 96:] for rank in (0, 1))
    # Its owner ran on another machine, so it is dead only once this one takes that name.
    owner = Path("log.d/owner.0")
    owner.write_text(owner.read_text().replace("host vm", f"host {os.uname().nodename}"))
    (message,) = complaints(run_job(two_nodes(), "init log"))
    assert "recovered 4 record(s)" in message and not Path("log.d").exists()
    assert Path("log").read_bytes()[:-6 * 96] == before[0] + unmerged
    assert Path("log.meta").read_text().startswith(before[1])

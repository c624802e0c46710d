"""The nodes of one launch make one run, and two launches make two, under each launcher."""

import os
import shutil
import struct
from contextlib import ExitStack
from pathlib import Path

import pytest

import build
from commands import (AWAIT, WATTS, as_rank, assert_closed, closing_line, draw_constant_power,
                      joules, monitors, on_nodes, report, runner)
from jobs import await_true, labels, metadata, phases, records
from unchanged import need_program

constant_power = pytest.fixture(autouse=True)(draw_constant_power)

SAMPLED = [(-1, 1), (0, 0), (0, 1)]
# Runs until every rank of the job has started. Its argument is the job's size.
TOGETHER = ["sh", "-c", 'touch "came.$$"; until [ "$(ls came.* | wc -l)" -ge "$1" ]; do '
            "sleep 0.02; done", "sh"]


def nodes_of_runs(log="log"):
    return [[(node["rank"], node["name"]) for node in run["nodes"]] for run in metadata(log)
            if run["kind"] == "run"]


def start_rank(stack, rank, size, node, step=None, until="go"):
    """It has been logged once this returns."""
    tag = f".{step}.{until}"
    process = stack.enter_context(
        build.started(*runner(), *AWAIT, until, tag, env=as_rank(rank, size, node, step)))
    await_true(Path(f"started.{rank}{tag}").exists)
    return process


def launch_id():
    return struct.unpack_from("Q", Path("log.launch").read_bytes(), 24)[0]


def finish(file, *processes):
    Path(file).touch()
    return [build.finish(process) for process in processes]


def test_hydra():
    command = [*runner(), *TOGETHER, 4]
    result = build.run(*on_nodes(a=command, b=command, a_2=command, b_2=command))
    assert nodes_of_runs() == [[(0, "a"), (1, "b")]]
    assert phases(rank=0) == phases(rank=1) == SAMPLED
    assert any(end in closing_line(result) for end in ("on 2 nodes", "1 more still running"))
    assert_closed()


def test_hydra_names_its_launch_to_a_node_that_comes_after_the_others_have_gone():
    late = ["sh", "-c", 'until [ -e log.launch ] && [ ! -e log.d ]; do sleep 0.02; done; "$@"',
            "sh"]
    for _ in range(2):
        build.run(*on_nodes(a=[*runner(), "true"], b=[*late, *runner(), "true"]))
    assert [len(run["nodes"]) for run in report()] == [2, 2]
    assert_closed()


def test_open_mpi():
    name_node = ["sh", "-c", 'PMMPI_NODE_NAME=n$((OMPI_COMM_WORLD_RANK / 2)) exec "$@"', "sh"]
    build.run(need_program("mpiexec.openmpi", "openmpi-bin"), "-n", 4, *name_node, *runner(),
              *TOGETHER, 4)
    assert nodes_of_runs() == [[(0, "n0"), (2, "n1")]] and metadata()[0]["ranks"] == 4
    assert_closed()


def test_srun(slurm):
    srun = ["srun", "-N", 2, "-n", 4, "--ntasks-per-node", 2, "sh", "-c",
            'PMMPI_NODE_NAME=$SLURMD_NODENAME exec "$@"', "sh", *runner()]
    build.run(*srun, *TOGETHER, 4)
    assert not Path("log.d").exists()
    build.run(*srun, "sleep", 0.2)
    assert nodes_of_runs() == [[(0, slurm[0]), (2, slurm[1])]] * 2
    first, second = report()
    assert int(second["job_id"]) == int(first["job_id"]) + 1 and second["ranks"] == 4
    assert second["total_j"] >= 2 * WATTS * 0.2
    assert_closed()


def test_many_nodes_at_once():
    command = [*runner(), *TOGETHER, 24]
    build.run(*on_nodes(**{f"n{rank % 12}_{rank}": command for rank in range(24)}))
    assert nodes_of_runs() == [[(rank, f"n{rank}") for rank in range(12)]]
    assert all(phases(rank=rank) == SAMPLED for rank in range(12))
    assert len(set(row[:2] for row in records())) == len(records())
    assert_closed()


def test_ranks_that_start_without_it_do_no_harm():
    program = build.program("pmmpi_unchanged")
    build.run(*on_nodes(a=[program], a_2=[*runner(), program], b=[program]))
    assert nodes_of_runs() == [[(1, "a")]] and phases(rank=1) == SAMPLED
    assert not Path("log.d").exists()


@pytest.mark.parametrize("step", [None, 0], ids=["with no name", "named"])
def test_a_node_takes_its_lowest_rank_whenever_that_comes(step):
    with ExitStack() as stack:
        ranks = [start_rank(stack, rank, 5, node, step)
                 for rank, node in [(4, "b"), (3, "a"), (2, "b"), (1, "a"), (0, "b")]]
        finish("go", *ranks)
    assert nodes_of_runs() == [[(0, "b"), (1, "a")]]
    assert phases(rank=0) == phases(rank=1) == SAMPLED and {row[0] for row in records()} == {0, 1}
    assert_closed()


@pytest.mark.parametrize("others_run", [False, True])
def test_a_rank_that_starts_after_its_node_has_ended(others_run):
    with ExitStack() as stack:
        others = [start_rank(stack, 2, 3, "b", 0)] if others_run else []
        for rank in 0, 1:
            build.run(*runner("--quiet"), "sleep", 0.1, env=as_rank(rank, 2 + others_run, "a", 0))
        finish("go", *others)
    (run,) = report()
    assert len(run["nodes"]) == 1 + others_run
    assert phases() == SAMPLED + SAMPLED[1:] and labels().count((-1, 1)) == 2
    energies = [row[7] for row in records(rank=0)]
    assert energies == sorted(energies) and joules() >= WATTS * 0.2
    assert run["nodes"][0]["total_j"] == pytest.approx(joules(), rel=0.01)
    assert_closed()


def test_ranks_start_while_another_node_holds_the_mutex():
    with ExitStack() as stack:
        ranks = [start_rank(stack, 2, 3, "a", 0)]
        mutex = Path(shutil.copy("log.d/owner.0", f"log.d/mutex.{launch_id():016x}.0"))
        ranks += [start_rank(stack, rank, 3, "b", 0) for rank in (1, 0)]
        assert nodes_of_runs() == [[(2, "a")]]
        mutex.unlink()
        finish("go", *ranks)
    assert nodes_of_runs() == [[(0, "b"), (2, "a")]] and phases() == SAMPLED
    assert_closed()


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: b"",
                                    lambda data: data[:60] + b"\x7f" * 900 + data[960:]])
def test_a_damaged_launch_file_only_splits_the_run(damage):
    build.run(*runner(), "true", env=as_rank(0, 2, "a", 0))
    Path("log.launch").write_bytes(damage(Path("log.launch").read_bytes()))
    build.run(*runner(), "true", env=as_rank(1, 2, "b", 0))
    assert nodes_of_runs() == [[(0, "a")], [(1, "b")]]


def test_the_closing_line_owns_up_to_a_gap():
    for rank in 1, 0:
        result = build.run(*runner(), "true", env=as_rank(rank, 2, "a", 0))
    assert closing_line(result).startswith("at least ")


def test_a_mutex_whose_holder_was_killed_is_passed_and_removed():
    with ExitStack() as stack:
        rank = start_rank(stack, 1, 2, "a", 0)
        shutil.copy("log.d/owner.0", "dead")
        finish("go", rank)
    await_true(lambda: not monitors())
    for launch in launch_id(), 1:
        os.renames(shutil.copy("dead", "copy"), f"log.d/mutex.{launch:016x}.0")
    build.run(*runner(), "true", env=as_rank(1, 2, "a", 0))
    assert len(metadata()) == 2 and not Path("log.d").exists()


def test_rank_0_does_not_wait_for_a_node_that_runs_on():
    with ExitStack() as stack:
        other = start_rank(stack, 1, 2, "b", 0)
        result = build.run(*runner(), "true", env=as_rank(0, 2, "a", 0))
        assert closing_line(result).endswith("on 1 node, with 1 more still running")
        assert "the log is" not in finish("go", other)[0].stderr
    assert_closed()


@pytest.mark.parametrize("steps", [(None, None), (0, 1)], ids=["with no name", "named"])
def test_two_launches_at_once_on_one_log(steps):
    with ExitStack() as stack:
        first = [start_rank(stack, rank, 2, f"n{rank}", steps[0], "go") for rank in (0, 1)]
        early = start_rank(stack, 0, 2, "n0", steps[1], "stop")
        finish("go", *first)
        late = start_rank(stack, 1, 2, "n1", steps[1], "stop")
        assert "log.1 instead" in finish("stop", early, late)[0].stderr
    assert nodes_of_runs() == nodes_of_runs("log.1") == [[(0, "n0"), (1, "n1")]]
    assert_closed()


def test_each_command_of_a_ranks_script_is_a_run():
    script = ["sh", "-c", '"$@" 3 && "$@" 6', "sh", *runner(), *TOGETHER]
    build.run(*on_nodes(a=script, a_2=script, b=script))
    assert nodes_of_runs() == [[(0, "a"), (2, "b")]] * 2 and not Path("log.1").exists()
    assert_closed()


def test_a_linked_job_does_not_take_a_log_that_some_node_still_writes():
    with ExitStack() as stack:
        first = start_rank(stack, 1, 2, "a", 0, "go")
        second = start_rank(stack, 0, 2, "b", 0, "end")
        finish("go", first)
        assert "log.1 instead" in build.run(build.program("pmmpi_script"), "init", "log").stderr
        finish("end", second)
    assert phases(rank=0) == phases(rank=1) == SAMPLED


@pytest.mark.parametrize("spelling", ["./log", "folder/../log", "link/log"])
def test_ranks_that_spell_one_log_differently_share_a_monitor(spelling):
    Path("folder").mkdir()
    Path("link").symlink_to(".")
    both = ["sh", "-c", "touch $PMI_RANK; until [ -e 0 -a -e 1 ]; do sleep 0.02; done"]
    build.run(*on_nodes(a=[*runner(), *both], a_2=[*runner("-o", spelling), *both]))
    times = [row[1] for row in records()]
    assert times == sorted(times) and "gap" not in Path("log.meta").read_text()


@pytest.mark.parametrize("second, is_missing", [
    ([], True), (["env", "PMMPI_SOURCE=cray", "PMMPI_SYSFS_ROOT=none"], True), (["env"], False)],
    ids=["no_pmmpi_run", "no_counters", "logged"])
def test_the_report_warns_of_ranks_that_no_node_logged(second, is_missing):
    build.run(*on_nodes(a=[*runner(), "true"], b=[*second, *runner() * bool(second), "true"]))
    warnings = report()[-1]["warnings"]
    assert any("1 of the job's 2 ranks" in text for text in warnings) == is_missing

"""The three calls: who logs, what is logged, and who waits."""

import json
import time
from pathlib import Path

import pytest

import build
from jobs import (BASELINE, VALUES, Node, accelerator_readings, bare_node, complaints, labels,
                  metadata, noted, readings, records, run_job, two_nodes)


def test_the_lowest_rank_of_each_node_is_its_monitor():
    lines = run_job([Node("nid005311", 2), Node("nid000070", 2, power="800 W")],
                    "init log record 1 2 0 0 finalise")
    assert sorted(lines) == ["pm_mpi_lib: rank 0 detected water-cooled node 5311.",
                             "pm_mpi_lib: rank 2 detected water-cooled node 70."]
    assert len(records()) == 8
    assert {row[4:] for row in records(rank=0)} == {VALUES}
    assert {row[4:] for row in records(rank=2)} == {(800, *VALUES[1:])}
    assert [noted("result", rank) for rank in range(4)] == [[0]] * 4


@pytest.mark.parametrize("names", [("x1000c0s0b0n0", "x1000c0s1b0n0"), ("nid1x", "nid")])
def test_nodes_are_not_told_apart_by_name(names):
    lines = run_job([Node(name) for name in names], "init log finalise")
    assert sorted(lines) == [f"pm_mpi_lib: rank {rank} monitors node {name} through source cray."
                             for rank, name in enumerate(names)]
    assert labels(rank=0) == labels(rank=1) == BASELINE + [(0, 1)]


@pytest.mark.parametrize("setting", ["MPIR_CVAR_NOLOCAL", "MPIR_CVAR_ODD_EVEN_CLIQUES"])
def test_one_node_is_logged_once_however_mpi_splits_it(setting):
    run_job([Node(ranks=3)], "init log", env={setting: "1", "MPIR_CVAR_NUM_CLIQUES": "1"})
    assert {row[0] for row in records()} == {0}


def test_simulated_nodes_differ_in_their_name_or_their_tree():
    same_tree, same_name = Node("a"), Node("b")
    other_name = Node("c")
    other_name.root, same_name.name = same_tree.root, same_tree.name
    run_job([same_tree, other_name, same_name, same_tree], "init log")
    assert {row[0] for row in records()} == {0, 1, 2}


def test_a_program_that_reuses_the_librarys_descriptors():
    script = ("init log phase a record 1 2 0 0 reuse-descriptors mine sleep 2 phase b "
              "record 2 2 1 0 finalise check-descriptors")
    assert not complaints(run_job([Node(accel0_energy="5 J", accel0_power="0 W")], script))
    assert Path("mine").read_bytes() == b"" and labels()[-2:] == [(2, 2), (2, 1)]
    assert set(readings()) == {VALUES} and len(accelerator_readings()) == len(records())
    assert Path("log.phases/0.0").read_text().endswith('"b"]\n')


def test_a_program_that_prints_to_a_closed_stdout():
    run_job([Node()], "close-stdout init log print record 1 2 0 0 print finalise")
    assert labels() == BASELINE + [(1, 2), (1, 1)] and len(metadata()) == 1
    assert set(readings(first=0)) == {VALUES}


def test_the_metadata_describes_the_job():
    run_job([Node(ranks=2)], "init log sleep 50", env={"PBS_JOBID": "12.server"})
    (run,) = metadata()
    assert run["command"] == [build.program("pmmpi_script"), "init", "log", "sleep", "50"]
    assert (run["ranks"], run["job_id"], run["label"]) == (2, "12.server", None)
    assert 0 < run["nodes"][0]["job_cpu_us"] and run["nodes"][0]["all_cpu_us"] > 0


def test_a_simulated_node_never_passes_for_a_real_cray():
    node = Node("nid005311")
    (node.root / "simulated").touch()
    assert run_job([node], "init log") == [
        "pm_mpi_lib: rank 0 monitors node nid005311 through source cray (SIMULATED counters)."]


def test_each_form_of_record():
    run_job(two_nodes(), "init log record 1 0 0 0 record 2 5 0 1 record 3 6 1 0 record 4 7 1 1 "
            "record -9 -2147483648 0 0 finalise")
    for rank in 0, 1:
        assert labels(rank=rank) == BASELINE + [(1, 0), (2, 5), (3, 6), (4, 7), (4, 7),
                                                (-9, -2**31), (-9, 1)]
        times = [row[1] for row in records(rank=rank)]
        assert times == sorted(times)
    assert sum(noted("write_ordered")) == 12 * 9 and not noted("write_at_all")


def test_initial_rec_reads_before_and_after_the_barrier():
    run_job(two_nodes(), "init log on 0 put arrived x on 1 await arrived on 1 sleep 600 "
            "record 1 1 1 1 finalise")
    before, after = (row[1] for row in records(rank=0)[2:4])
    assert after - before > 0.3


def test_an_unsynchronised_record_waits_for_nobody():
    run_job(two_nodes(), "init log on 1 await done record-many 20000 on 0 put done x finalise")
    assert labels(rank=0) == labels(rank=1)
    assert labels()[2:-1] == [(step, 0) for step in range(1, 20001)]
    assert max(noted("write_ordered")) <= 12 * 4096, "merges go in bounded chunks"


def test_the_calls_may_be_used_again():
    run_job(two_nodes(), "init log record 5 2 0 0 finalise init log finalise "
            "init other record 6 1 0 0 finalise")
    assert labels(rank=1) == BASELINE + [(5, 2), (5, 1)] + BASELINE + [(0, 1)]
    assert labels("other", 1) == BASELINE + [(6, 1), (6, 1)]


@pytest.mark.parametrize("first_run", ["", "init first finalise"])
def test_mpi_finalize_finishes_a_run(first_run):
    run_job(two_nodes(),
            f"{first_run} init log record 3 2 0 0 finalize-mpi record 4 1 1 1 finalise")
    assert labels(rank=0) == labels(rank=1) == BASELINE + [(3, 2), (3, 1)]
    assert noted("result") == [0, 1]
    assert not Path("log.d").exists()


def test_calls_out_of_order_do_no_harm():
    lines = run_job([Node()], "before-mpi init early record 1 1 1 1 finalise init log init again "
                    "record 2 1 0 0 finalise finalise record 3 1 1 0")
    assert noted("result") == [1, 0, 1]
    assert labels() == BASELINE + [(2, 1), (2, 1)]
    assert len(complaints(lines)) == 1 and "between MPI_Init" in lines[0]
    assert not Path("early").exists() and not Path("again").exists()


def test_a_program_on_another_mpi_is_told_so():
    (message,) = run_job([Node()], "pose-as-open-mpi init log record 1 1 1 1 finalise")
    assert "uses Open MPI, and libpmmpi was built for MPICH" in message
    assert noted("result") == [1]


def test_another_communicator():
    run_job([Node(ranks=2)], "init-halves on 1 record 8 1 1 0 finalise")
    assert labels("even") == BASELINE + [(0, 1)]
    assert labels("odd") == BASELINE + [(8, 1), (8, 1)]


def test_a_node_without_counters_logs_nothing():
    lines = run_job([bare_node("nid000001"), Node("nid000002"), bare_node("nid000003")],
                    "init log record 1 1 1 1 finalise")
    (message,) = complaints(lines)
    assert "2 node(s) have no energy counters" in message and "pm_counters/energy" in message
    assert {row[0] for row in records()} == {1}
    assert noted("result", 0) == [0]


def test_a_job_without_counters_makes_no_files():
    lines = run_job([bare_node("vm", 2)], "init pmc/log record 1 1 1 1 finalise")
    assert len(lines) == 1 and not Path("pmc").exists()


def test_the_source_setting_is_checked():
    nodes = two_nodes()
    assert not complaints(run_job(nodes, "init log", env={"PMMPI_SOURCE": "CRAY"}))
    (message,) = complaints(run_job(nodes, "init log", env={"PMMPI_SOURCE": "rapl"}))
    assert "PMMPI_SOURCE=rapl is not one of: auto, cray, powercap, perf, hwmon, nvml," in message
    assert labels() == (BASELINE + [(0, 1)]) * 2


def test_the_metadata_names_the_nodes_of_each_run():
    nodes = [Node('a"b'), Node("c")]
    Path("log.meta").write_text("about a log that was removed\n")
    before = time.time()
    run_job(nodes, "init log finalise init log finalise")
    runs = [json.loads(line) for line in Path("log.meta").read_text().splitlines()]
    assert [run["first_record"] for run in runs] == [0, 6]
    assert [(node["rank"], node["name"], node["source"], node["simulated"])
            for node in runs[0]["nodes"]] == [(0, 'a"b', "cray", False), (1, "c", "cray", False)]
    assert before <= runs[0]["nodes"][0]["unix_time_us"] / 1e6 <= time.time()
    assert 0 <= records()[0][1] - runs[0]["nodes"][0]["wtime_us"] / 1e6 < time.time() - before


def test_fortran_file_names():
    run_job([Node()], "", program="pmmpi_names")
    for name in "padded name", "terminated", "exact", "array", "pm_log.out", "self":
        assert labels(name) == BASELINE + [(7, 3), (7, 1)]


def test_the_fortran_harness_has_the_labels_of_cp2k():
    run_job(two_nodes(), "log", program="md_loop")
    loop = [(step, substep) for step in range(1, 6) for substep in range(1, 5)]
    assert labels(rank=0) == labels(rank=1) == BASELINE + loop + [(5, 1)]

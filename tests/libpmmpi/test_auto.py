"""Choosing among a node's sources, and listing them."""

import build
from jobs import (VALUES, Tree, accelerator_readings, bare_node, metadata, complaints, layout,
                  no_real_gpus, readings, run_job)

EVERYTHING = ("rapl-intel-dies", "hwmon-xeon", "nvml")


def sources(rank=0):
    (node,) = (node for node in metadata()[0]["nodes"] if node["rank"] == rank)
    return tuple(node["sources"][part]
                 for part in ("node", "cpu", "memory", "accelerators", "temperature"))


def test_each_field_comes_from_the_best_source_that_has_it():
    (line,) = run_job([Tree(layout(*EVERYTHING))], "init log")
    assert line.endswith("through source powercap+hwmon+nvml.")
    assert sources() == ("hwmon", "powercap", "powercap", "nvml", "hwmon")
    assert readings()[0][0] == 300 and readings()[0][4:] == (10000, 1000, 55.5, 61)


def test_a_cray_is_helped_out_only_where_it_has_no_counter():
    run_job([Tree(layout("cray-ex-mi250x", "perf-clock", *EVERYTHING))], "init log")
    assert readings() == [VALUES[:7] + (61,)]
    assert len(accelerator_readings()[0]) == 8, "its GPUs are not counted again"
    assert metadata()[0]["nodes"][0]["source"] == "cray+hwmon"


def test_gpus_of_two_makes_both_count():
    run_job([Tree(layout("hwmon-amdgpu", "nvml"))], "init log")
    assert accelerator_readings()[0][::2] == (150, 250, 300.25, 80)


def test_a_named_source_is_the_only_one():
    run_job([Tree(layout("cray-ex-cpu", *EVERYTHING))], "init log",
            env={"PMMPI_SOURCE": "powercap"})
    assert sources() == (None, "powercap", "powercap", None, None)


def test_nodes_of_one_job_with_different_sources():
    nodes = [Tree(layout("cray-ex-cpu"), "a"), bare_node("b"), Tree(layout("rapl-laptop"), "c")]
    (message,) = complaints(run_job(nodes, "init log record 1 1 1 0"))
    assert "1 node(s) have no energy counters" in message
    assert sources(0)[0] == "cray" and readings(0)[0] == VALUES
    assert sources(2)[0] == "powercap" and readings(2)[0][3:6] == (5000, 1000, 200)


def listed(node, **env):
    result = build.run(build.program("pmmpi-run"), "--list-sources",
                       env={"PMMPI_SYSFS_ROOT": str(node.root), **no_real_gpus(), **env})
    *rows, _, choice = result.stdout.splitlines()
    return {row.split()[0]: " ".join(row.split()[1:]) for row in rows}, choice


def test_the_list_says_what_each_source_offers_or_lacks():
    node = Tree({**layout(*EVERYTHING), "class/hwmon/hwmon1/device/power1_average": 4294967295000})
    rows, choice = listed(node)
    assert list(rows) == ["cray", "powercap", "perf", "hwmon", "nvml", "model"]
    assert rows["cray"].startswith(f"unavailable can't open {node.root}/cray/pm_counters/energy")
    assert rows["powercap"] == "available cpu, memory"
    assert rows["perf"].startswith("unavailable no energy event in ")
    assert rows["hwmon"].startswith("available node, temperature; but ")
    assert rows["nvml"] == "available accelerators (2)"
    assert "an estimate" in rows["model"]
    assert choice == ("With PMMPI_SOURCE=auto this node logs: cpu, memory from powercap; "
                      "node, temperature from hwmon; accelerators (2) from nvml.")


def test_the_list_on_a_node_without_counters():
    node = bare_node("vm")
    assert listed(node)[1] == "With PMMPI_SOURCE=auto this node logs nothing."
    assert listed(node, PMMPI_SOURCE="model")[1].endswith("node from model (an ESTIMATE).")

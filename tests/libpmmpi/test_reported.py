"""From a job's counters to pmmpi-report, through the files that the library really writes."""

import json
import re
import shutil
from pathlib import Path

import pytest
from pytest import approx

import build
import in_process
from hpcprobes.pmmpi import report as pmmpi_report
from jobs import Node, Tree, await_true, job, layout, run_job, two_nodes

PACKAGE = "class/powercap/intel-rapl:0/energy_uj"


def report(*arguments):
    return in_process.run(pmmpi_report, "log", *arguments).stdout


def reported():
    """These trees stand still, which on a busy machine must not pass for a stall."""
    metadata = Path("log.meta")
    metadata.write_text(re.sub(r'"refresh_ms": \d+', '"refresh_ms": 60000', metadata.read_text()))
    return json.loads(report("--json"))["runs"]


def energies(items, key):
    return {item[key]: item["total_j"] for item in items}


def test_nodes_with_different_sources_and_accelerators():
    cray = Node("a", energy="100 J", accel0_energy="10 J", accel0_power="1 W")
    rapl = Tree(layout("rapl-intel-dies"), "b")
    work = cray.change(energy="170 J", accel0_energy="40 J", freshness=2) \
        + rapl.put(PACKAGE, 1005000000, rank=1)
    run_job([cray, rapl], "init log")
    run_job([cray, rapl], f"init log record 1 1 1 1 record 2 1 1 0 {work} finalise")
    idle, run = reported()
    assert idle["total_j"] == 0 and run["program"] == "pmmpi_script" and not run["unfinished"]
    assert energies(run["nodes"], "name") == approx({"a": 70, "b": 5})
    assert energies(run["steps"], "step") == approx({-1: 0, 1: 0, 2: 75})
    assert (run["node_j"], run["accelerators_j"]) == (70, 30)
    assert "CPU and memory on 1 node" in run["covers"] and run["barriers"]["total_j"] == 0


def test_a_restart_leaves_its_step_unknown():
    node = Node(energy="5000 J")
    run_job([node], "init log record 1 1 0 0" + node.change(energy="7 J", startup=2, freshness=2)
            + "record 2 1 0 0" + node.change(energy="47 J", freshness=3) + "finalise")
    (run,) = reported()
    assert energies(run["steps"], "step") == {-1: 0, 1: None, 2: 40}
    assert run["warnings"][0] == "the controller restarted on nid000001"


def test_a_running_job_then_killed_and_then_recovered():
    nodes = two_nodes()
    script = "init log record 1 2 0 0" + nodes[1].change(1, energy="12044825111 J", freshness=2) \
        + "record 2 1 0 0 barrier put ready x await go die"
    with job(nodes, script) as process:
        await_true(Path("ready").exists)
        (running,) = reported()
        Path("go").touch()
        build.finish(process, status=None)
    assert running["unfinished"] and running["node_j"] == 10
    assert running["status"] == "running" and "is still running" in running["warnings"][0]
    await_true(lambda: reported()[0]["status"] != "running")
    (killed,) = reported()
    assert killed["warnings"][0].startswith("the job was killed;")
    assert killed == {**running, "status": "killed", "warnings": killed["warnings"]}
    run_job(nodes, "init log")
    recovered, later = reported()
    assert recovered == killed and later["status"] == "finished"


@pytest.mark.parametrize("records, words", [(60, "Energy        0 J"), (200, "at least 0 J")])
def test_a_job_under_a_file_size_limit_was_not_killed(records, words):
    run_job(two_nodes(), f"limit-file-size 9650 init log record-many {records} finalise")
    (run,) = reported()
    assert (run["status"], run["unfinished"]) == ("finished", records > 100)
    assert words in report() and "kill" not in str(run["warnings"])


def test_the_model_is_an_estimate_near_its_two_powers():
    run_job([Node()], "init log sleep 300 finalise", env={
        "PMMPI_SOURCE": "model", "PMMPI_MODEL_IDLE_W": "100", "PMMPI_MODEL_FULL_W": "110"})
    (run,) = reported()
    assert run["estimated"] and 50 < run["mean_w"] < 200 and run["cpu_j"] is None


def test_a_decimal_comma_changes_no_setting_and_no_report():
    german = build.decimal_comma()
    run_job([Node()], "locale init log sleep 100 finalise", env=dict(
        german, PMMPI_SOURCE="model", PMMPI_MODEL_IDLE_W="2.5", PMMPI_MODEL_FULL_W="2.5"))

    def in_german(*arguments):
        return build.run(build.program("pmmpi-report"), "log", *arguments, env=german).stdout

    assert "from 2.50 W idle to 2.50 W busy" in in_german("-o", "de.html")
    for form in "--json", "--csv":
        assert in_german(form) == report(form)
    report("-o", "c.html")
    assert Path("de.html").read_bytes() == Path("c.html").read_bytes()


def test_the_files_of_release_0_1_0():
    shutil.copytree(Path(__file__).parent / "release-0.1.0", ".", dirs_exist_ok=True)
    whole, killed = reported()
    assert energies(whole["nodes"], "name") == {"nid000001": 300, "nid000002": 400}
    assert "restarted on nid000002" in whole["warnings"][0] and not whole["unfinished"]
    assert killed["node_j"] == 600 and killed["unfinished"]

"""The cray source, on each kind of node and with each fault of its counters."""

import json
from pathlib import Path

import pytest

import build
from jobs import (RECORD, VALUES, Node, Tree, accelerator_readings, metadata, complaints,
                  layout, noted, readings, records, run_job, two_nodes)

NODE_ENERGY = 7


def without(*fields):
    return tuple(None if index in fields else value for index, value in enumerate(VALUES))


FOUR_ACCELERATORS = (91, 1001, 92, 1002, 93, 1003, 94, 1004)


@pytest.mark.parametrize("name, expected, accelerators", [
    ("cray-ex-cpu", VALUES, None),
    ("cray-ex-mi250x", without(7), FOUR_ACCELERATORS),
    ("cray-ex-gh200", without(2, 5), FOUR_ACCELERATORS),
    ("cray-ex-mi300", without(1, 2, 4, 5, 6, 7), FOUR_ACCELERATORS),
    ("cray-xc", without(1, 2, 4, 5, 6, 7), (91, 1001)),
])
def test_each_kind_of_node(name, expected, accelerators):
    assert not complaints(run_job([Tree(layout(name))], "traps init log" + RECORD + "finalise"))
    assert readings() == [expected] * 2
    assert noted("result") == [0]
    if accelerators:
        assert accelerator_readings() == [accelerators] * 4
    else:
        assert not Path("log.accel").exists()


def test_no_accelerator_energy_spans_a_restart():
    node = Node(accel0_power="90 W", accel0_energy="5000 J")
    run_job([node], "init log" + node.change(startup=9, accel0_energy="70000 J") + RECORD
            + node.change(freshness=2, accel0_energy="70030 J") + "finalise")
    assert accelerator_readings()[1:] == [(90, 5000), (90, None), (90, 5030)]


def test_each_run_and_node_has_its_own_accelerators():
    nodes = [Node("a", accel_energy="1 J"), Node("b"), Node("c", accel_energy="3 J")]
    run_job(nodes, "init log finalise init log")
    assert sorted(file.name for file in Path("log.accel").iterdir()) == ["0.0", "0.2", "9.0", "9.2"]
    assert accelerator_readings("9.2") == [(None, 3)] * 3
    assert [node["accelerators"] for node in metadata()[1]["nodes"]] == [1, 0, 1]


def test_a_node_that_cannot_log_its_accelerators_logs_the_rest():
    Path("log.accel").touch()
    (message,) = complaints(run_job([Node(accel_energy="1 J")], "init log"))
    assert "logs no accelerators" in message and readings() == [VALUES]


def test_a_counter_without_a_number_is_nan_and_not_zero():
    node = Node()
    lines = ["", "N/A", "N/A J", "-5 J", "12abc", "5 W", "1e9 J", "9" * 30 + " J"]
    script = "".join(node.change(cpu_energy=line, freshness=2 + n) + RECORD
                     for n, line in enumerate(lines))
    said = run_job([node], "traps init log" + script + node.change(cpu_energy="7000000001 J")
                   + RECORD + "finalise")
    assert readings() == [without(4)] * len(lines) + [VALUES] * 2
    assert noted("result") == [3] * len(lines) + [0]
    assert len(complaints(said)) == 1 and "cpu_energy" in complaints(said)[0]


def test_other_spellings_of_a_line():
    node = Node(power="  724 W\r", cpu_power="400", memory_power="90W", cpu0_temp="-3.5 C 1 us")
    run_job([node], "init log")
    assert readings() == [VALUES[:6] + (-3.5, 51)]


def test_a_decimal_comma_changes_nothing():
    run_job([Node(power="724.25 W")], "locale init log", env=build.decimal_comma())
    assert readings()[0][0] == 724.25
    assert json.loads(Path("log.meta").read_text())["format"] == 1


def test_a_counter_that_may_not_be_opened_is_a_failed_read():
    node = Node()
    (node.folder / "cpu_power").chmod(0)
    run_job([node], "obey-permissions init log" + RECORD + "finalise")
    assert noted("result") == [3] and readings()[0] == without(1)


def test_the_last_values_hold_while_freshness_stands_still():
    node = Node()
    run_job([node], "init log" + node.change(power="1 W") + RECORD + node.change(freshness=2)
            + RECORD + "finalise")
    assert [reading[0] for reading in readings()] == [724, 1, 1]
    assert noted("result") == [0, 0]


def test_freshness_that_never_settles_gives_nan():
    lines = run_job([Node()], "traps init log unsettle 1000000" + RECORD + "unsettle 5" + RECORD
                    + "finalise")
    assert readings() == [(None,) * 8, VALUES, VALUES]
    assert noted("result") == [3, 0]
    assert "freshness" in complaints(lines)[0]


@pytest.mark.parametrize("freshness", [1, 77])
@pytest.mark.parametrize("energy", [5, 99999999999])
def test_a_restart_on_one_of_two_nodes(freshness, energy):
    nodes = two_nodes()
    # The new startup differs only in a digit that a double would lose.
    restart = nodes[1].change(1, startup=1700000000123456790, freshness=freshness,
                              energy=f"{energy} J")
    later = nodes[1].change(1, freshness=78, energy=f"{energy + 100} J")
    run_job(nodes, f"traps init log {restart} record 1 1 1 0 record 2 1 1 0 {later} record 3 1 1 1")
    assert noted("result", 0) == [0, 0, 0] and noted("result", 1) == [2, 0, 0]
    assert readings(1)[0] == (800, 400, 90, None, None, None, 48, 51)
    used = [row[NODE_ENERGY] - VALUES[3] for row in records(rank=1)[3:]]
    assert used == [0, 100, 100, 100]
    event = json.loads(Path("log.meta").read_text().splitlines()[-1])
    assert (event["kind"], event["rank"]) == ("restart", 1)


def test_a_restart_behind_unreadable_counters_is_not_spanned():
    node = Node()
    script = (node.change(startup="", energy="3 J", freshness=2) + RECORD
              + node.change(startup=9, energy="N/A", freshness=3) + RECORD
              + node.change(energy="5 J", freshness=4) + RECORD
              + node.change(energy="15 J", freshness=5))
    run_job([node], "traps init log" + script + "finalise")
    assert noted("result") == [3, 2, 3]
    assert [reading[3] for reading in readings()] == [None, None, None, VALUES[3] + 10]


def test_a_counter_that_starts_again_after_startup_changed_never_goes_down():
    node = Node()
    script = (node.change(startup=9, freshness=2) + RECORD
              + node.change(energy="20 J", freshness=3) + RECORD
              + node.change(energy="50 J", freshness=4))
    run_job([node], "traps init log" + script + "finalise")
    assert noted("result") == [2, 3]
    assert [reading[3] for reading in readings()] == [None, None, VALUES[3] + 30]
    assert [entry["kind"] for entry in metadata()] == ["run", "restart", "gap"]

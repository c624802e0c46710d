"""The cray source, on each kind of node and with each fault of its counters."""

import json
import math
import shutil
from pathlib import Path

import pytest

import build
from jobs import VALUES, Node, complaints, noted, records, run_job, two_nodes

NODE_ENERGY = 7
RECORD = " record 1 1 0 0 "


def readings(rank=0):
    """Fields 4 to 11 after the baseline, with None for NaN."""
    return [tuple(None if math.isnan(value) else value for value in row[4:])
            for row in records(rank=rank)[2:]]


def without(*fields):
    return tuple(None if index in fields else value for index, value in enumerate(VALUES))


def accelerators(count):
    return {f"accel{n}_{kind}": "99 " + unit for n in range(count)
            for kind, unit in (("power", "W"), ("energy", "J"))}


NO_MEMORY = dict.fromkeys(["memory_power", "memory_energy"])
NODE_ONLY = dict(NO_MEMORY, cpu_power=None, cpu_energy=None, cpu0_temp=None, cpu1_temp=None)
LAYOUTS = {
    "EX": ({}, VALUES),
    "MI250X": (dict(accelerators(4), cpu1_temp=None), without(7)),
    "GH200": (dict(accelerators(4), **NO_MEMORY, cpu0_power="1 W", cpu2_temp="9 C"), without(2, 5)),
    "MI300": (dict(accelerators(4), **NODE_ONLY, capped_energy="5 J", overshoot_energy="6 J"),
              without(1, 2, 4, 5, 6, 7)),
    "XC": (dict(NODE_ONLY, power="724 W", energy="12044825101 J", accel_power="3 W"),
           without(1, 2, 4, 5, 6, 7)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_counter_that_the_node_lacks_is_nan(layout):
    counters, expected = LAYOUTS[layout]
    assert not complaints(run_job([Node(**counters)], "traps init log" + RECORD + "finalise"))
    assert readings() == [expected] * 2
    assert noted("result") == [0]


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
    if not shutil.which("localedef") or not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("needs the package locales")
    build.run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./de_DE")
    run_job([Node(power="724.25 W")], "locale init log",
            env={"LOCPATH": str(Path.cwd()), "LC_ALL": "de_DE"})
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

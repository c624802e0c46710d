"""The powercap and perf sources, on each layout and with each trap."""

import os
from pathlib import Path

import pytest

from jobs import RECORD, Tree, metadata, complaints, layout, noted, readings, records, run_job

ZONES = "class/powercap/intel-rapl:"
PACKAGE = ZONES + "0/energy_uj"
DRAM = ZONES + "0:2/energy_uj"
PMU = "bus/event_source/devices/power/"
FAST_POLLS = {"PMMPI_POLL_MS": "2"}


def energies(first=2):
    return [reading[3:6] for reading in readings(first=first)]


def laptop(**files):
    return Tree({**layout("rapl-laptop"), **files})


@pytest.mark.parametrize("name, expected", [
    ("rapl-laptop", (5000, 1000, 200)),
    ("rapl-socket-behind-psys", (9000, 3000, 300)),
    ("rapl-intel-dies", (None, 10000, 1000)),
    ("rapl-amd-mirrored-dies", (None, 3000, None)),
])
def test_each_zone_counts_once(name, expected):
    (line,) = run_job([Tree(layout(name))], "traps init log" + RECORD + "finalise")
    assert line == "pm_mpi_lib: rank 0 monitors node node through source powercap."
    assert energies(first=0) == [expected] * 4
    assert noted("result") == [0]


def test_sub_zones_that_stand_only_inside_their_parent():
    run_job([laptop(**{f"{ZONES}0:{n}": None for n in range(3)})], "init log")
    assert energies() == [(5000, 1000, 200)]


def test_mirrored_dies_advance_once():
    node = Tree(layout("rapl-amd-mirrored-dies"))
    script = "".join(node.put(f"{ZONES}{n}/energy_uj", 1_070_000_000) for n in (0, 1))
    run_job([node], "init log" + script)
    assert energies() == [(None, 3070, None)]


def test_power_is_energy_over_time():
    node = laptop()
    run_job([node], "traps init log sleep 30" + RECORD + node.put(PACKAGE, 1_040_000_000)
            + "sleep 200" + RECORD)
    first, before, after = (records()[index] for index in (0, 2, 3))
    assert readings(first=0)[0][:3] == (None,) * 3, "one reading has no power"
    assert before[4:7] == (0, 0, 0) and first[8] == before[8]
    # The sensors' clock is read a moment after the record's.
    assert after[5] == pytest.approx(40 / (after[1] - before[1]), rel=0.25)


def test_three_wraps_between_two_records():
    ranges = {f"{ZONES}{zone}/max_energy_range_uj": 400 * 10**6 for zone in ("0", "0:2")}
    node = laptop(**ranges, **{PACKAGE: 10**6, DRAM: 2 * 10**6})
    script = ""
    for joules in [100, 200, 300, 10] * 3:
        script += node.put(PACKAGE, joules * 10**6) + node.put(DRAM, (joules + 1) * 10**6)
        script += "await-poll 0:2/energy_uj await-poll rapl:0/energy_uj"
    run_job([node], "traps init log" + script + RECORD, env=FAST_POLLS)
    assert energies()[0] == (5000, 3 * 400 + 10, 3 * 400 + 11)


@pytest.mark.parametrize("wait", ["", "await-poll rapl:0/energy_uj"], ids=["record", "poll"])
@pytest.mark.parametrize("its_range", [None, "0", "", "5"])
def test_a_decrease_with_no_known_range_is_flagged(its_range, wait):
    node = laptop(**{ZONES + "0/max_energy_range_uj": its_range})
    lines = run_job([node], "traps init log" + node.put(PACKAGE, 4_000_000) + wait + RECORD
                    + node.put(PACKAGE, 11_000_000) + RECORD, env=FAST_POLLS if wait else {})
    assert energies()[:2] == [(5000, None, 200), (5000, 1007, 200)]
    assert noted("result") == [3, 0]
    assert all(watts is None or watts >= 0 for reading in readings() for watts in reading[:3])
    assert "intel-rapl:0/energy_uj went down" in complaints(lines)[0]
    gap = metadata()[-1]
    assert (gap["kind"], gap["wtime_us"]) == ("gap", int(records()[2][1] * 1e6))


@pytest.mark.parametrize("line", ["", "N/A", "-5", "12 J", "9" * 30])
def test_a_counter_that_vanishes_in_mid_run(line):
    node = Tree(layout("rapl-socket-behind-psys"))
    second_socket = ZONES + "2/energy_uj"
    lines = run_job([node], "traps init log" + node.put(second_socket, line) + RECORD + RECORD
                    + node.put(second_socket, 2_100_000_000) + RECORD)
    assert energies()[:3] == [(9000, None, 300)] * 2 + [(9000, 3100, 300)], "half a sum is no sum"
    assert noted("result") == [3, 3, 0]
    (message,) = complaints(lines)
    assert "intel-rapl:2/energy_uj gives no reading" in message


def make_root_only(node, pattern="*"):
    for counter in node.root.glob(ZONES + pattern + "/energy_uj"):
        counter.chmod(0)
    return node


def test_root_only_counters_are_named_with_the_fix():
    (message,) = run_job([make_root_only(laptop())], "obey-permissions init log")
    assert "no energy counters" in message and "PMMPI_SOURCE=model" in message
    assert "only root may read" in message and f"chmod a+r {Path.cwd()}/sys-node/{ZONES}" in message
    assert not Path("log").exists()


def test_root_only_counters_give_way_to_the_next_source():
    node = make_root_only(Tree(layout("rapl-socket-behind-psys", "hwmon-epyc")), "2")
    (message,) = complaints(run_job([node], "obey-permissions init log"))
    assert "powercap: only root may read" in message
    sources = metadata()[0]["nodes"][0]["sources"]
    assert (sources["cpu"], sources["memory"]) == ("hwmon", "powercap")


@pytest.mark.parametrize("period, threads", [("1000", 1), ("0", 0)])
def test_the_poller_lasts_as_long_as_the_run(period, threads):
    run_job([laptop()], "threads init log threads finalise sleep 200 threads",
            env={"PMMPI_POLL_MS": period})
    assert [count - noted("threads")[0] for count in noted("threads")] == [0, threads, 0]


@pytest.mark.parametrize("value", ["fast", "-1", "1.5", "3600001"])
def test_a_bad_poll_period_is_reported(value):
    (message,) = complaints(run_job([laptop()], "init log", env={"PMMPI_POLL_MS": value}))
    assert f"PMMPI_POLL_MS={value} is not a whole number from 0 to 3600000; using 1000" in message


def paranoia():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def clock_pmu(files=None, prefix=""):
    """Watts for node, CPU and memory over a short run, or else what was said."""
    lines = run_job([Tree({**layout("perf-clock"), **(files or {})})],
                    prefix + " traps init log sleep 400")
    if complaints(lines):
        return lines[0]
    first, last = records()[1:]
    return [(last[field] - first[field]) / (last[1] - first[1]) for field in (7, 8, 9)]


def assert_watts(result, expected):
    if isinstance(result, str) and ("may not open" in result or "not implemented" in result):
        pytest.skip("needs system-wide perf events: root, or perf_event_paranoid <= 0")
    assert result == pytest.approx(expected, rel=0.2, nan_ok=True)


def two_cpus():
    if os.cpu_count() < 2:
        pytest.skip("needs two CPUs")
    return {f"devices/system/cpu/cpu{n}/topology/physical_package_id": 0 for n in (0, 1)}


def test_perf_scales_each_event():
    assert_watts(clock_pmu(), [200, 50, 10])


def test_perf_leaves_out_an_event_that_the_pmu_lacks():
    assert_watts(clock_pmu({PMU + "events/energy-psys": None}), [float("nan"), 50, 10])


@pytest.mark.parametrize("mask, vendor, dies", [("0,1", 0, 2), ("0-1", 0, 2), ("0,1", 2, 1)])
def test_perf_opens_an_event_for_each_counter(mask, vendor, dies):
    processor = {"devices/system/cpu/modalias": f"cpu:type:x86,ven000{vendor}fam0017mod0001"}
    assert_watts(clock_pmu({**two_cpus(), **processor, PMU + "cpumask": mask}),
                 [200, 50 * dies, 10 * dies])


@pytest.mark.parametrize("mask", ["", "x", "0,", "3-1", "0-99999"])
def test_perf_refuses_a_bad_mask(mask):
    assert "cpumask is no list" in clock_pmu({PMU + "cpumask": mask})


def test_perf_says_how_to_allow_it():
    if paranoia() <= 0:
        pytest.skip("everyone may open system-wide events here")
    assert "kernel.perf_event_paranoid=0" in clock_pmu(prefix="obey-permissions")

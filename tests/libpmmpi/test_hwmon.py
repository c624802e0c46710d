"""The hwmon source: thermometers, power meters, sockets and GPUs."""

from pathlib import Path

import pytest

from jobs import (RECORD, Tree, accelerator_readings, metadata, complaints, layout, noted,
                  readings, records, run_job)

CHIP = "class/hwmon/hwmon"
METER = CHIP + "1/device/power1_average"
FAST_POLLS = {"PMMPI_POLL_MS": "2"}


def described():
    return metadata()[0]["nodes"][0]


def test_a_xeon_with_a_meter():
    assert not complaints(run_job([Tree(layout("hwmon-xeon"))], "traps init log sleep 400"))
    assert {reading[:3] + reading[4:] for reading in readings(first=0)} == {
        (300, None, None, None, None, 55.5, 61)}
    first, last = records()[1:]
    assert last[7] - first[7] == pytest.approx(300 * (last[1] - first[1]), rel=0.2)
    assert described()["refresh_ms"] == 500 and "scope" not in described()


def test_a_meter_in_the_chips_own_folder_and_a_second_one():
    meters = {CHIP + "0/name": "power_meter", CHIP + "0/power1_average": 120_500_000}
    run_job([Tree({**layout("hwmon-xeon"), **meters})], "init log")
    assert readings()[0][0] == 120.5


def test_a_meter_is_followed_between_records():
    node = Tree(layout("hwmon-xeon"))
    burst = node.put(METER, 2900 * 10**6) + "await-poll power1 sleep 100" \
        + node.put(METER, 300 * 10**6)
    run_job([node], "init log" + burst + "await-poll power1", env=FAST_POLLS)
    first, last = records()[1:]
    assert last[4] == 300 and last[7] - first[7] > 300 * (last[1] - first[1]) + 0.05 * 2600


@pytest.mark.parametrize("line", [4294967295000, 65535 * 10**6, 2**64 - 1000, "", 0])
def test_the_meters_error_value_is_no_reading(line):
    node = Tree(layout("hwmon-xeon"))
    lines = run_job([node], "traps init log" + node.put(METER, line) + RECORD
                    + node.put(METER, 300 * 10**6) + RECORD + RECORD)
    assert [reading[0] for reading in readings()] == [None, 300, 300, 300]
    assert [reading[3] for reading in readings()[:2]] == [None, None]
    assert records()[-1][7] <= 301 * (records()[-1][1] - described()["wtime_us"] / 1e6)
    assert noted("result") == [3, 3, 0]
    assert "power1_average gives no reading" in complaints(lines)[0]
    assert metadata()[-1]["kind"] == "gap"


def test_a_meter_that_the_firmware_only_declares_is_left_out():
    stub = {METER: 0, METER + "_interval": 300000}
    node = Tree({**layout("rapl-intel-dies", "hwmon-xeon"), **stub})
    assert not complaints(run_job([node], "init log" + RECORD)) and noted("result") == [0]
    assert described()["sources"]["node"] is None and described()["refresh_ms"] == 1


def test_two_epycs():
    run_job([Tree(layout("hwmon-epyc"))], "init log")
    assert readings()[0][3:] == (None, 3000, None, 43, 47.25)


def test_the_sockets_of_hsmp():
    assert not complaints(run_job([Tree(layout("hwmon-hsmp"))], "traps init log sleep 400"))
    first, last = records()[1:]
    assert last[5] == 400.5
    assert last[8] - first[8] == pytest.approx(400.5 * (last[1] - first[1]), rel=0.2)


@pytest.mark.parametrize("mode, watts, joules", [(0o444, 0, 3000), (0, 400.5, None)])
def test_hsmp_stands_in_for_amd_energy_and_is_not_added_to_it(mode, watts, joules):
    node = Tree(layout("hwmon-epyc", "hwmon-hsmp"))
    for counter in node.root.glob(CHIP + "2/energy*_input"):
        counter.chmod(mode)
    run_job([node], "obey-permissions init log sleep 30")
    assert readings()[0][1] == watts and joules in (None, readings()[0][4])


def test_each_intel_gpu_counts_once():
    node = Tree(layout("hwmon-intel-gpus"))
    assert not complaints(run_job([node], "init log" + node.put(CHIP + "0/energy1_input", 10**9)))
    assert accelerator_readings()[-1][1::2] == (1000, 70, 3)


def test_a_socket_of_several_dies_is_as_hot_as_the_hottest():
    files = {f"devices/system/cpu/cpu{n}/topology/physical_package_id": n for n in (0, 1)}
    for n, millidegrees in enumerate([40000, 44000, -7000, -5500]):
        files.update({f"{CHIP}{n}/name": "k10temp", f"{CHIP}{n}/temp1_input": millidegrees})
    run_job([Tree(files)], "traps init log", env={"PMMPI_SOURCE": "hwmon"})
    assert readings() == [(None,) * 6 + (44, -5.5)]


def test_thermometers_alone_are_no_energy_counters():
    files = {path: line for path, line in layout("hwmon-xeon").items() if "/device/" not in path}
    (message,) = run_job([Tree(files)], "init log")
    assert "no energy counters" in message and not Path("log").exists()


def test_the_meters_of_grace_are_not_added_up():
    run_job([Tree(layout("hwmon-grace-hopper"))], "init log")
    assert readings()[0][:3] == (801, 121, None)
    assert described()["scope"] == "modules"


def test_a_module_without_a_reading_leaves_no_half_sum():
    run_job([Tree({**layout("hwmon-grace-hopper"), CHIP + "4/device/power1_average": 0})],
            "init log")
    assert readings()[0][:2] == (None, 121)


def test_grace_without_a_module_meter_has_no_node_figure():
    files = {**layout("hwmon-grace-hopper"), **{f"{CHIP}{n}/device/name": "other" for n in (0, 4)}}
    run_job([Tree(files)], "init log")
    assert readings()[0][:3] == (None, 201, None)
    assert described()["scope"] == "sockets"


def test_amd_gpus():
    assert not complaints(run_job([Tree(layout("hwmon-amdgpu"))], "traps init log sleep 400"))
    first, last = accelerator_readings()[1:]
    seconds = records()[2][1] - records()[1][1]
    assert last[::2] == (150, 250) and readings() == [(None,) * 8]
    assert last[3] - first[3] == pytest.approx(250 * seconds, rel=0.2)

"""Random faults, played into each source and into logs that no source has checked.

The truth is the integral of the power that the made-up hardware drew.
"""

import json
import math
import os
import random
import struct
from pathlib import Path
from typing import NamedTuple

import pytest

import build
from hpcprobes.pmmpi.analysis.totals import add_up
from hpcprobes.pmmpi.log import open_log
from hpcprobes.pmmpi.runs import split_runs
from hpcprobes.pmmpi.views.problems import warnings
from jobs import CRAY, Tree, no_real_gpus

TRIALS, READINGS = int(os.environ.get("HPCPROBES_TRIALS", 60)), 60
READ_GAP, READ_RESTARTED = 2, 3
ZONE, CHIP, PMU = "class/powercap/intel-rapl:", "class/hwmon/hwmon0/", "bus/event_source/devices/"
RAPL_RANGE = 65532.610987


class Hardware(NamedTuple):
    """Its counters share the energy. `files` are those that never change."""

    source: str
    files: dict
    counters: tuple = ()
    gauge: str = ""
    units: float = 1e6
    range: float = math.inf


HARDWARE = {
    "cray": Hardware("cray", {}, (CRAY + "energy",), CRAY + "power", 1),
    "powercap": Hardware(
        "powercap", {f"{ZONE}{n}/{file}": line for n in (0, 1) for file, line in
                     (("name", f"package-{n}"), ("max_energy_range_uj", round(RAPL_RANGE * 1e6)))},
        (ZONE + "0/energy_uj", ZONE + "1/energy_uj"), range=RAPL_RANGE),
    "perf": Hardware(
        "perf", {PMU + "power/type": 1, PMU + "power/cpumask": 0,
                 PMU + "power/events/energy-pkg": "event=0x02",
                 PMU + "power/events/energy-pkg.scale": "1e-6"}, ("perf",)),
    "amd_energy": Hardware(
        "hwmon", {CHIP + "name": "amd_energy", CHIP + "energy1_label": "Esocket0"},
        (CHIP + "energy1_input",)),
    "i915": Hardware("hwmon", {CHIP + "name": "i915"}, (CHIP + "energy1_input",)),
    "hsmp": Hardware("hwmon", {CHIP + "name": "amd_hsmp_hwmon"}, gauge=CHIP + "power1_input"),
    "power_meter": Hardware("hwmon", {CHIP + "name": "power_meter",
                                      CHIP + "power1_average_interval": 100},
                            gauge=CHIP + "power1_average"),
    "nvml": Hardware("nvml", {"nvml/count": 1, "nvml/0/allowed": 1}, ("nvml/0/millijoules",),
                     "nvml/0/milliwatts", 1e3),
}


class Story(NamedTuple):
    """What was true at each reading."""

    times: list
    watts: list
    joules: list


def true_story(generator):
    """A node that idles and works by turns. Some draw 12 kW."""
    pause = generator.choice([0.1, 0.2, 1, 4])
    busy = generator.choice([300, 700, 12000 if pause <= 1 else 1000])
    story, level = Story([1000.0], [busy], [0.0]), busy
    while len(story.times) < READINGS:
        if len(story.times) % 3 == 0 and generator.random() < 0.3:
            level = generator.choice([busy, 150])
        # The last readings are steady, as nothing could bear out a surge there.
        watts = story.watts[-1] if len(story.times) > READINGS - 3 else \
            level * generator.uniform(0.95, 1)
        story.joules.append(story.joules[-1] + (story.watts[-1] + watts) / 2 * pause)
        story.times.append(story.times[-1] + pause)
        story.watts.append(watts)
    return story


def spoil_counter(generator, values, start):
    """One fault from that reading on. None stands for a file without a number."""
    brief, rest = range(start, start + generator.randint(1, 4)), range(start, len(values))
    size, before = 10 ** generator.uniform(-4, 11), values[start - 1]
    kind = generator.choice(["zero", "dip", "spike", "step back", "unreadable", "restart", "jump",
                             "stall", "stall and catch up", "stop"])
    still = range(start, start + generator.randint(2, 15))
    lost = values[still[-1]] - before
    for n in {"restart": rest, "jump": rest, "stop": rest, "stall": rest,
              "stall and catch up": still}.get(kind, brief):
        values[n] = {"zero": 0, "dip": max(values[n] - size, 0), "spike": values[n] + size,
                     "step back": before - 61e-6, "unreadable": None, "jump": values[n] + 1e8,
                     "restart": values[n] - before, "stop": before, "stall and catch up": before,
                     "stall": before if n in still else values[n] - lost}[kind]
    return kind


def spoilt(generator, hardware, story, count):
    """The readings of each counter and of the gauge, and the names of their faults."""
    counters = [[offset + joules / len(hardware.counters) for joules in story.joules]
                for offset in (generator.uniform(1e6, 1e10) for _ in hardware.counters)]
    watts, faults = list(story.watts), []
    for start in [generator.randint(3, 8), generator.randint(28, 36)][:count]:
        if counters and (not hardware.gauge or generator.random() < 0.8):
            faults.append(spoil_counter(generator, generator.choice(counters), start))
        else:
            surge = 11 * max(500, *watts[start - 1:start + 2])
            watts[start] = generator.choice([None, 65535, 4294967, surge])
            faults.append(f"a power of {watts[start]}")
    return counters, watts, faults


def rewrite(name, contents):
    """As a new file, since ext4 writes a truncated one to disk."""
    Path(name).unlink(missing_ok=True)
    Path(name).write_bytes(contents)


def script(hardware, story, counters, watts):
    def line(value, wrap=math.inf):
        return "N/A" if value is None else int(max(value, 0) % wrap * hardware.units)

    if hardware.source == "perf":
        rewrite("perf-values", b"".join(struct.pack("Q", line(value or 0))
                                        for value in counters[0]))
    for n, time in enumerate(story.times):
        files = {name: line(values[n], hardware.range)
                 for name, values in zip(hardware.counters, counters)}
        files.update({hardware.gauge: line(watts[n])} if hardware.gauge else {})
        yield from (f"put sys-node/{name} {text}" for name, text in files.items())
        yield from ["open"] * (n == 0) + [f"read {round(time * 1e9)}"]


def play(lines, source):
    rewrite("script", "\n".join([*lines, "close\n"]).encode())
    with open("script") as commands:
        played = build.run(build.program("pmmpi_player"), stdin=commands, env={
            **no_real_gpus(), "PMMPI_SOURCE": source, "PMMPI_SYSFS_ROOT": "sys-node"})
    return [[float(word) for word in line.split()] for line in played.stdout.splitlines()]


def write_log(times, fields):
    labels = [(-1, 1)] + [(0, 0)] * (len(times) - 2) + [(0, 1)]
    rewrite("log", b"".join(struct.pack("12d", 0, time, *label, *values)
                            for time, label, values in zip(times, labels, fields)))


def log_as_a_monitor_does(times, rows):
    write_log(times, [row[3:11] for row in rows])
    count = (len(rows[0]) - 11) // 2
    Path("log.accel").mkdir(exist_ok=True)
    rewrite("log.accel/0.0", struct.pack("8sII", b"pmmpiacc", 1, count) + b"".join(
        struct.pack(f"{1 + 2 * count}d", time, *row[11:]) for time, row in zip(times, rows)))
    gaps = [times[n - 1] for n, row in enumerate(rows) if row[1]] \
        + [times[n] for n, row in enumerate(rows) if row[0] >= READ_GAP]
    node = {"rank": 0, "source": "any", "refresh_ms": int(rows[0][2]), "wtime_us": 10**9}
    entries = [{"kind": "run", "first_record": 0, "interval_us": 1, "nodes": [node]},
               *({"kind": "gap", "rank": 0, "wtime_us": int(time * 1e6)} for time in gaps)]
    rewrite("log.meta", "".join(json.dumps({"format": 1, **each}) + "\n"
                                for each in entries).encode())


def invisible_loss(story, faults, wrap):
    """What may be lost while every reading fits a node that drew less power for a moment."""
    # Around a socket's range, these may be a step back that one interval's gain covers.
    steps_back = (faults.count("jump") + faults.count("restart")) * math.isfinite(wrap)
    seconds = faults.count("stall") * 1.1 + steps_back * (story.times[1] - story.times[0]) / 2
    return seconds * max(story.watts)


def check_report(story, faults, trial, wrap=math.inf):
    totals = add_up(split_runs(open_log("log"))[0])
    total, truth, said = totals.usage.joules["total"], story.joules[-1], warnings(totals)
    about = f"trial {trial}, {faults}: {total} J for {truth} J; {said}"
    least = truth * 0.99 - invisible_loss(story, faults, wrap)
    assert not total > truth * 1.01, about
    assert total >= least or said, about
    assert not totals.peak_watts > 1.01 * max(story.watts) or faults, about
    if not faults:
        assert total == pytest.approx(truth, rel=0.01) and not totals.estimated, about
    return total / truth > 0.9


@pytest.mark.parametrize("name", HARDWARE)
def test_no_total_is_above_the_truth_or_far_below_it_unsaid(name):
    hardware, generator = HARDWARE[name], random.Random(name)
    Tree({**hardware.files, **dict.fromkeys(filter(None, [*hardware.counters, hardware.gauge]), 1)})
    near = 0
    for trial in range(TRIALS):
        story = true_story(generator)
        counters, watts, faults = spoilt(generator, hardware, story, trial % 3)
        log_as_a_monitor_does(story.times, play(script(hardware, story, counters, watts),
                                                hardware.source))
        near += check_report(story, faults, trial, hardware.range)
    assert near > 0.7 * TRIALS, "leaving everything out is no answer"


@pytest.mark.parametrize("false_value", [0, 100])
def test_a_stopped_counter_that_reads_low_has_not_wrapped(false_value):
    hardware = HARDWARE["powercap"]
    Tree({**hardware.files, **dict.fromkeys(hardware.counters, 1)})
    times = [1000 + 4 * n for n in range(20)]
    story = Story(times, [300] * 20, [300 * (time - 1000) for time in times])
    sound = [1000 + joules / 2 for joules in story.joules]
    stopped = [RAPL_RANGE - 30000 + joules / 2 for joules in story.joules[:3]]
    stopped += stopped[-1:] * 13 + [false_value] * 4
    log_as_a_monitor_does(times, play(script(hardware, story, [sound, stopped], story.watts),
                                      "powercap"))
    check_report(story, ["stop", "dip"], 0)


@pytest.mark.parametrize("depth", [6000, 11000, 30000])
def test_a_dip_just_before_a_wrap_adds_nothing(depth):
    hardware = HARDWARE["powercap"]
    Tree({**hardware.files, **dict.fromkeys(hardware.counters, 1)})
    times = [1000 + 4 * n for n in range(12)]
    story = Story(times, [300] * 12, [300 * (time - 1000) for time in times])
    sound = [RAPL_RANGE - 3100 + joules / 2 for joules in story.joules]
    dipped = [value - depth * (n == 5) for n, value in enumerate(sound)]
    log_as_a_monitor_does(times, play(script(hardware, story, [sound, dipped], story.watts),
                                      "powercap"))
    assert check_report(story, ["dip"], 0)


@pytest.mark.parametrize("has_power", [True, False])
def test_the_same_holds_for_readings_that_were_logged_unchecked(has_power):
    generator, near = random.Random(has_power), 0
    for trial in range(4 * TRIALS):
        story = true_story(generator)
        (counter,), watts, faults = spoilt(generator, HARDWARE["cray"], story, trial % 3)
        write_log(story.times, [[(power or 0) if has_power else math.nan, 0, 0, joules or 0, 0, 0,
                                 0, 0] for power, joules in zip(watts, counter)])
        near += check_report(story, faults, trial)
    assert near > 0.7 * 4 * TRIALS


@pytest.mark.parametrize("name", HARDWARE)
def test_a_program_that_closes_all_descriptors_keeps_its_own_and_its_energy(name):
    hardware, story = HARDWARE[name], true_story(random.Random(1))
    Tree({**hardware.files, **dict.fromkeys(filter(None, [*hardware.counters, hardware.gauge]), 1)})
    lines = list(script(hardware, story, *spoilt(random.Random(1), hardware, story, 0)[:2]))
    undisturbed = play(lines, hardware.source)
    lines.insert(lines.index("open") + 2, "take-descriptors")
    disturbed = play([*lines, "close", "check-descriptors"], hardware.source)
    # A perf event starts again, and so does the file that stands in for it.
    assert str(disturbed[-1]) == str(undisturbed[-2 if name == "perf" else -1])

"""A log is read a piece at a time: the figures don't show it, and the memory does."""

import random
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import build
from hpcprobes.pmmpi import phase_log
from hpcprobes.pmmpi import runs as splitting
from hpcprobes.pmmpi.analysis import breakdown, intervals, schedule
from hpcprobes.pmmpi.log import LogChanged, open_log
from logs import (BASELINE, NAN, by, described, in_turns, loop, name_phases, packed, record,
                  runs, steady, write)


def use_small_pieces(monkeypatch, records):
    for name in "PIECE_RECORDS", "_LARGEST_WINDOW", "_INDEX_WINDOW":
        monkeypatch.setattr(splitting, name, records)
    monkeypatch.setattr(schedule, "_BLOCK_CHANGES", 3)
    monkeypatch.setattr(phase_log, "_BLOCK_BYTES", 100)


def flattened(value, path=""):
    if not isinstance(value, (dict, list)):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, item in items
            for name, leaf in flattened(item, f"{path}/{key}").items()}


def random_node(generator, rank, has_steps):
    """With barriers, labels that come round again, and a few faults that are far apart."""
    labels = []
    while len(labels) < 300:
        label = generator.randrange(1, 12) * has_steps, generator.randrange(3)
        labels += [label] * generator.choice([1, 2, 2, 3])
    rows, time, energy = [], 1000.0, 1e9
    for n, label in enumerate([(-1, 1)] * 2 + labels + [(labels[-1][0], 1)]):
        watts = generator.uniform(200, 600)
        wrong = generator.choice([NAN, 0, 5, energy + 1e7]) if n % 50 == 25 else energy
        rows.append(record(rank, time, *label, wrong, energy / 2, watts=watts))
        pause = generator.choice([0.01, 0.3, 1])
        time, energy = time + pause, energy + watts * pause
    return rows


@pytest.mark.parametrize("seed", range(6))
def test_the_size_of_the_pieces_changes_no_figure(seed, monkeypatch):
    generator, is_sampled = random.Random(seed), seed % 2
    nodes = [random_node(generator, rank, rank != 1) for rank in range(3)]
    Path("log.accel").mkdir()
    Path("log.accel/0.2").write_bytes(struct.pack("8sII", b"pmmpiacc", 1, 1) + b"".join(
        struct.pack("3d", row[1], 70, 70 * row[1]) for row in nodes[2]))
    name_phases(*((time, generator.choice(["a", "b", None]))
                  for time in sorted(generator.uniform(1000, 1100) for _ in range(80))))
    rows = [nodes[0].pop(0)]
    while any(nodes):
        node = generator.choice(nodes)
        rows += [node.pop(0) for _ in node[:generator.randint(1, 60)]]
    write(rows + in_turns(*(steady(rank, loop(70), start=5000) for rank in range(3))),
          described(*({"unix_time_us": 10**15 + 10**6 * rank, "ended": True} for rank in range(3)),
                    interval_us=is_sampled))
    whole = runs()
    assert whole[0]["phases"] and whole[0]["steps_borrowed" if is_sampled else "barriers"]
    use_small_pieces(monkeypatch, generator.choice([7, 45, 130]))
    assert flattened(runs()) == approx(flattened(whole), rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("catches_up", [False, True])
def test_a_stall_that_outlasts_several_pieces_counts_once(catches_up, monkeypatch):
    rows = steady(0, loop(400), shares=(1, NAN, NAN))
    lost = 0 if catches_up else 100 * 200
    write([(*row[:7], rows[50][7] if 50 < n <= 250 else row[7] - lost * (n > 250), *row[8:])
           for n, row in enumerate(rows)])
    use_small_pieces(monkeypatch, 45)
    monkeypatch.setattr(intervals, "_MOST_HELD", 60)
    assert runs()[0]["total_j"] == approx(400 * 100)


def test_a_node_meter_that_fails_only_after_the_first_piece(monkeypatch):
    rows = steady(0, loop(400))
    write([(*row[:7], min(row[7], rows[100][7] + n), *row[8:]) for n, row in enumerate(rows)])
    use_small_pieces(monkeypatch, 45)
    (run,) = runs()
    assert set(by(run["steps"], "step").values()) == {0, 75} and run["total_j"] == 400 * 75


def test_steps_past_the_limit_are_added_up_in_groups(monkeypatch):
    write(in_turns(*(steady(rank, loop(250)) for rank in range(2))))
    monkeypatch.setattr(breakdown, "MOST_LABELS", 20)
    (run,) = runs()
    assert by(run["steps"], "step") == {-1: 0, 0: 99 * 200, 100: 100 * 200, 200: 51 * 200}
    assert by(run["steps"], "step", "seconds")[100] == 100 and "groups of 100" in run["warnings"][0]


def test_a_journal_that_goes_while_it_is_read():
    Path("log.d").mkdir()
    Path("log.d/state").write_text("pmmpi-state 1\nrun_start 0\nvalid 0\njournals 1\njournal 0 0\n")
    Path("log.d/0.journal").write_bytes(packed(*steady(0, BASELINE)))
    log = open_log("log")
    Path("log.d/0.journal").unlink()
    with pytest.raises(LogChanged):
        splitting.split_runs(log)


def peak_bytes(count):
    rows = np.full((count, 12), NAN)
    rows[:, :4] = 0
    rows[:, 1], rows[0, 2:4] = 1 + np.arange(count) / 10, (-1, 1)
    rows[:, 7] = 500 * rows[:, 1]
    rows.tofile("log")
    # A child's own figure would start from this process's size.
    code = ("import sys; from hpcprobes.pmmpi.report import main; sys.argv[1:] = ['log', '--json'];"
            "main(); print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])")
    printed = subprocess.check_output([sys.executable, "-Bc", code], stderr=subprocess.DEVNULL,
                                      env={"PYTHONPATH": str(build.SOURCE / "tools" / "python")})
    return int(printed.split()[-1]) * 1024


def test_memory_does_not_grow_with_the_log():
    assert peak_bytes(1_000_000) - peak_bytes(300_000) < 10e6, "the log grew by 67 MB"

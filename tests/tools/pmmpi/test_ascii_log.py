"""make_ascii_log_file.py, and the reader beneath it."""

import math
import os
import random
import struct
import sys
import tracemalloc
from pathlib import Path

import pytest

import build
import in_process
from hpcprobes.pmmpi import ascii_log
from hpcprobes.pmmpi.log import read_log
from logs import packed

HEADER = ("rank, time (s), step, substep, node (W), cpu (W), mem (W), node (J), cpu (J), mem (J), "
          "cpu0 (C), cpu1 (C)\n")


def record(rank, step):
    return (rank, 10.5 + step, step, 1, *range(8))


def convert(*arguments, status=0):
    return in_process.run(ascii_log, *(arguments or ["log", 12]), status=status)


def converted():
    return Path("log.ascii").read_bytes().decode()


def test_the_layout():
    Path("log").write_bytes(packed(
        (10, 2823.526080062, -1, 1, 412.9, 251, 97, 12044825101, 2**63, -0.5, 48, math.nan),
        (2, 1e-05, 3, 0, *[math.nan] * 7, math.inf),
        (10, 7.0, 0, 2, *[-1.9] * 8),
    ))
    assert convert().stdout == ""
    assert converted() == HEADER + (
        "2 1e-05 3 0 nan nan nan nan nan nan nan inf\n"
        "10 2823.526080062 -1 1 412 251 97 12044825101 9223372036854775808 0 48 nan\n"
        "10 7.0 0 2 -1 -1 -1 -1 -1 -1 -1 -1\n")


def test_random_logs_keep_each_ranks_order(monkeypatch):
    monkeypatch.setattr(ascii_log, "_WINDOW_RECORDS", 700)
    monkeypatch.setattr(ascii_log, "_CHUNK_RECORDS", 300)
    generator = random.Random(1)
    rows = [(generator.randrange(9), generator.random() * 1e4, step, 1,
             *(generator.random() * 1e10 for _ in range(8))) for step in range(5000)]
    Path("log").write_bytes(packed(*rows))
    convert("log")
    expected = [f"{row[0]} {row[1]} " + " ".join("%d" % value for value in row[2:])
                for rank in range(9) for row in rows if row[0] == rank]
    assert converted().splitlines()[1:] == expected


def test_memory_does_not_grow_with_the_log(monkeypatch):
    monkeypatch.setattr(ascii_log, "_WINDOW_RECORDS", 100)
    monkeypatch.setattr(ascii_log, "_CHUNK_RECORDS", 50)
    monkeypatch.setattr(ascii_log, "_text", lambda records: b"\n" * len(records))
    Path("log").write_bytes(packed(record(1, 1), record(0, 1)) * 20000)
    tracemalloc.start()
    try:
        convert()
        assert tracemalloc.get_traced_memory()[1] < os.path.getsize("log") / 4
    finally:
        tracemalloc.stop()
    assert len(converted().splitlines()) == 1 + 40000


@pytest.mark.parametrize("damage, words", [(b"x" * 50, "torn record"), (bytes(192), "of zeros")])
def test_what_a_kill_leaves_gets_a_warning(damage, words):
    Path("log").write_bytes(packed(record(0, 1), record(0, 2)) + damage)
    assert words in convert().stderr
    assert len(converted().splitlines()) == 3


def test_an_empty_log_gives_the_header():
    Path("log").touch()
    convert()
    assert converted() == HEADER


@pytest.mark.parametrize("contents", [
    HEADER.encode() * 3, b"short", bytes(960), random.Random(1).randbytes(9600),
    struct.pack("50d", *[value for step in range(10) for value in (0, 1.5, step, 1, 2.5)]),
], ids=["text", "short", "zeros", "noise", "five fields"])
def test_a_file_that_is_no_log_is_refused_by_name(contents):
    Path("log").write_bytes(contents)
    Path("log.ascii").write_text("earlier")
    assert convert(status=1).stderr.startswith("make_ascii_log_file.py: log is ")
    assert converted() == "earlier"


def test_other_bad_input():
    Path("log").write_bytes(packed(record(0, 1)))
    os.mkfifo("pipe")
    os.mkdir("log.ascii")
    assert "missing: No such file" in convert("missing", 12, status=1).stderr
    assert "pipe is not a log" in convert("pipe", 12, status=1).stderr
    assert "log.ascii: Is a directory" in convert(status=1).stderr
    assert "choose from 12" in convert("log", 5, status=2).stderr
    assert sorted(os.listdir()) == ["log", "log.ascii", "pipe"]


def test_journals_of_format_1():
    Path("log").write_bytes(packed(record(0, 1), record(4, 1), record(0, 2)) + bytes(100))
    Path("log.d").mkdir()
    Path("log.d/state").write_text(
        "pmmpi-state 1\nrun_start 0\nvalid 2\njournals 3\njournal 0 1\njournal 4 1\njournal 8 0\n")
    Path("log.d/0.journal").write_bytes(packed(record(0, 1), record(0, 2), record(0, 3)) + b"torn")
    Path("log.d/4.journal").write_bytes(packed(record(4, 1)))
    Path("log.meta").write_bytes(b'\xff\n[]\n{"format": 1, "nodes": [{"simulated": true}]}\n{"for')
    log = read_log("log")
    assert log.by_rank().tolist() == [record(0, 1), record(0, 2), record(0, 3), record(4, 1)]
    assert log.unfinished and log.simulated and not log.warnings
    assert "journals are included" in convert().stderr

    Path("log.d/state").write_text("pmmpi-state 2\n")
    assert "later release" in convert(status=1).stderr


def test_a_first_python_without_numpy_gives_way():
    Path("log").write_bytes(packed(record(0, 1)))
    Path("python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"\n')
    Path("python3").chmod(0o755)
    if build.run("./python3", "-c", "import numpy", status=None).returncode == 0:
        pytest.skip("this Python has numpy even without its site packages")
    build.run(build.program("make_ascii_log_file.py"), "log",
              env={"PATH": os.pathsep.join([os.getcwd(), os.path.dirname(sys.executable)])})
    assert len(converted().splitlines()) == 2

"""pmmpi-report's forms, and the input that it refuses."""

import csv
import io
import os
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from hpcprobes.pmmpi import runs as splitting
from hpcprobes.pmmpi.log import read_log
from hpcprobes.pmmpi.tables import load, load_comparison
from hpcprobes.reporting import progress
from logs import (NAN, described, in_turns, loop, name_phases, packed, record, report, runs, steady,
                  write)


def test_every_form_gives_the_same_figures():
    write(in_turns(steady(0, loop(3), 1000), steady(1, loop(3), 3000)),
          described({"name": "alpha", "unix_time_us": 86400 * 10**6}, {"name": "beta"}))
    text = report("-o", "page.html", "-o", "a.svg", "-o", "a.png", "-o", "a.pdf",
                  timeout=120).stdout
    page = Path("page.html").read_text()
    for words in "12.0 kJ", "4.00 kW", "9.00 kJ", "beta", "1970-01-02 00:00:00 UTC":
        assert words in text and words in page
    assert page.count("<svg") == 3 and not re.search(r"<script|<link|src=|https?:", page)
    drawn = set(ElementTree.parse("a.svg").getroot().itertext())
    assert {"Power of the mean node", "Energy of each step", "alpha"} <= drawn
    assert Path("a.png").read_bytes()[1:4] == b"PNG" and Path("a.pdf").read_bytes()[1:4] == b"PDF"
    rows = list(csv.DictReader(io.StringIO(report("--csv").stdout)))
    assert [(row["kind"], row["id"], float(row["total_j"])) for row in rows] == [
        ("job", "", 12000), ("node", "0", 3000), ("node", "1", 9000), ("step", "-1", 0),
        ("step", "1", 4000), ("step", "2", 4000), ("step", "3", 4000), ("substep", "1", 12000)]
    assert {row["accelerators_j"] for row in rows} == {""}


def test_every_table_loads_into_numpy_in_one_line():
    names = ['a, "b" #1', "é\t\n2"]
    write(in_turns(steady(0, loop(3)), steady(1, loop(3), shares=(NAN, 0.5, 0.25))),
          described({"name": names[0]}, {}, label=names[0]))
    name_phases((1000, names[0]), (1001, names[1]))
    tables = load("log", pue=2)
    assert tables["runs"][["run", "total_j", "facility_j"]].tolist() == [(1, 525, 1050)]
    assert tables["phases"][["name", "total_j"]].tolist() == [(names[0], 100), (names[1], 200)]
    assert tables["steps"][["id", "total_j"]].tolist() == [(-1, 0), (1, 175), (2, 175), (3, 175)]
    assert tables["substeps"]["total_j"].tolist() == [525]
    np.testing.assert_equal(tables["nodes"]["node_j"], [300, NAN])
    line = tables["timeline"]
    assert (line["total_w"] * (line["end_s"] - line["start_s"])).sum() == pytest.approx(525 / 2)
    assert len(tables["barriers"]) == len(tables["accelerators"]) == 0
    assert load_comparison("log")[["label", "total_j"]].tolist() == [(names[0], 525)]
    write(steady(0, loop(3))[:-1])
    with pytest.warns(UserWarning, match="run 1: the job was killed"):
        load(Path("log"))


def test_a_report_says_how_far_it_has_come(monkeypatch):
    steps = []
    monkeypatch.setattr(progress, "step", steps.append)
    monkeypatch.setattr(splitting, "_LARGEST_WINDOW", 50)
    write(steady(0, loop(97)))
    report()
    assert steps[:3] == ["reading log, 0%", "adding up log, 0%", "adding up log, 50%"]


def test_a_large_job_stays_short():
    write(in_turns(*(steady(rank, loop(700), 500 + rank) for rank in range(100))))
    text = report("-o", "page.html").stdout
    assert len(text.splitlines()) < 60 and "12 of 700 steps" in text and "12 of 100 nodes" in text
    assert Path("page.html").stat().st_size < 500_000


def test_only_the_last_of_many_runs_are_shown_in_full():
    write([row for n in range(12) for row in steady(0, loop(1), 100 + n, start=100 * n + 1)])
    text = report().stdout
    assert re.findall(r"^Run (\d+):", text, re.MULTILINE) == [str(n) for n in range(3, 13)]
    assert "--run N" in text and " 100 J " in text and len(runs()) == 12


def test_names_stay_text():
    names = ["=1+1", "<script>$x$\x1b[31m", "_n\u0153ud"]
    write(in_turns(*(steady(rank, loop(2), 100 + 900 * (rank == 1)) for rank in range(3))),
          described(*({"name": name} for name in names), program="<b>\n"))
    text = report("-o", "page.html").stdout
    page = Path("page.html").read_text()
    assert "\x1b" not in text + page and "<script" not in page and "<b>" not in page
    assert "&lt;script&gt;$x$" in page and ",'=1+1," in report("--csv").stdout
    assert [node["name"] for node in runs()[0]["nodes"]] == names


def test_metadata_as_an_editor_saves_it():
    write(steady(0, loop(1)), described({"name": "a"}))
    meta = Path("log.meta")
    meta.write_bytes(b"\xef\xbb\xbf" + meta.read_bytes().replace(b"\n", b"\r\n\r\nnote\r\n"))
    assert runs()[0]["nodes"][0]["name"] == "a"


@pytest.mark.parametrize("contents, words", [
    (b"", "holds no records"), (b"0 1.5 -1 1 412\n" * 99, "is not a log"), (b"x", "is not a log"),
    (packed(record(0, 1, -1, 1), record(0, NAN, 1, 1)), "is damaged: record 2 has no time"),
    (packed(record(0, 1, 1, 1)) * 9000 + b"x" * 96, "is damaged: record 9001 has no whole rank"),
], ids=["empty", "text", "short", "no time", "damaged late"])
def test_a_file_that_is_no_log_is_refused_by_name(contents, words):
    Path("results.dat").write_bytes(contents)
    result = report("-o", "page.html", log="results.dat", status=1)
    assert result.stderr.startswith(f"pmmpi-report: results.dat {words}") and not result.stdout
    assert not Path("page.html").exists()


def test_a_huge_file_of_another_kind_is_refused_unread():
    with open("log", "wb") as file:
        file.write(b"text\n" * 99)
        file.truncate(2**40)
    assert "is not a log" in report(status=1, timeout=30).stderr


def test_side_files_that_are_pipes_or_links():
    write(steady(0, loop(1)))
    for folder in "log.accel", "log.d":
        os.mkdir(folder)
    for name in "log.meta", "log.accel/0.0":
        os.mkfifo(name)
    assert runs(timeout=30)[0]["node_j"] == 100
    Path("log.d/state").write_text("pmmpi-state 1\nrun_start 0\nvalid 4\njournals 1\njournal 0 0\n")
    os.symlink("../log", "log.d/0.journal")
    assert "0.journal is a symbolic link" in report(status=1).stderr
    os.remove("log.d/state")
    os.mkfifo("log.d/state")
    assert "state is damaged" in report(status=1, timeout=30).stderr


@pytest.mark.parametrize("count, words, row", [
    (splitting.MOST_RUNS + 1, "10,000 runs", lambda n: record(0, 100 * n + 1, -1, 1)),
    (splitting.MOST_NODES + 1, "200,000 nodes", lambda n: record(n, 1, -1, 1)),
])
def test_the_limits(count, words, row):
    rows = [row(n) for n in range(count)]
    write(rows)
    assert f"log has more than {words}" in report(status=1).stderr
    write(rows[1:])
    assert sum(len(run.tracks) for run in splitting.split_runs(read_log("log"))) == count - 1


def scribbled(generator):
    oddities = [NAN, 0, -1, 1, 1e-300, 1e29, -1e29, 1e300, float("inf")]
    rows = [list(row) for row in in_turns(*(steady(rank, loop(4)) for rank in range(3)))]
    for _ in range(generator.randrange(60)):
        field = generator.randrange(1, 12)
        generator.choice(rows)[field] = generator.choice(oddities[1:4] if field < 4 else oddities)
    entry = described(*({} for _ in range(3)))
    for target in entry, *entry["nodes"]:
        for key in generator.sample(["name", "rank", "nodes", "scope", "refresh_ms", "wtime_us",
                                     "unix_time_us", "accelerators", "interval_us", "program"], 2):
            target[key] = generator.choice([None, -1, 2**56, 10**400, "x", [1], 0.5])
    return rows[:generator.randrange(1, 22)], entry


def test_scribbled_logs_get_a_report():
    generator = random.Random(7)
    for attempt in range(100):
        write(*scribbled(generator))
        drawn = ["-o", "page.html"] if attempt % 50 == 0 else []
        report(*drawn, *["--csv"] * (attempt % 2))
        for run in runs():
            assert run["seconds"] >= 0 and (run["total_j"] or 0) >= 0

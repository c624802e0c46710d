"""roofline-report --compare, on made-up runs."""

import csv
import json
import re
from pathlib import Path

import pytest

from profiles import MS, block, edge, named, profile, samples
from tables import G, four_cores, report, row, table


def compared(*arguments):
    return json.loads(report("--compare", *arguments, "--json").stdout)["comparison"]


def test_two_tables():
    table("old", row("solve", 6 * G, G, 8 * G), row("dropped"))
    table("new", row("solve", 2 * G, G, 4 * G), row("=added"))
    assert [(each["kind"], each["name"], each["speedup"], bool(each["before"]), bool(each["after"]))
            for each in compared("old", "new")] == [
        ("region", "solve", 3, True, True), ("region", "dropped", None, True, False),
        ("region", "=added", None, False, True)]
    lines = report("--compare", "old", "new").stdout.splitlines()
    assert [" ".join(line.split()) for line in lines[1:3]] == [
        "solve 6.00 s 2.00 s 3.00\u00d7 bytes \u00d70.50", "dropped 1.00 s - - gone"]
    rows = list(csv.DictReader(report("--compare", "old", "new", "--csv").stdout.splitlines()))
    assert (rows[0]["seconds_before"], rows[2]["name"]) == ("6.0", "'=added")


def test_an_arrow_leads_from_before_to_after():
    pytest.importorskip("matplotlib")
    table("old", row("solve", 6 * G, G, 8 * G))
    table("new", row("solve", 2 * G, G, 4 * G))
    report("--compare", "old", "new", "--roofs", four_cores(), "-o", "out.svg", "-o", "out.html")
    assert "An arrow comes from where it was before" in Path("out.svg").read_text(encoding="utf-8")
    assert "3.00\u00d7" in Path("out.html").read_text(encoding="utf-8")


def run_with_loops(folder, first_line, loops):
    """`loops` maps the lines of one function's loops to their milliseconds."""
    offsets = {0x10 * (index + 1): line for index, line in enumerate(loops)}
    profile(f"{folder}/0.profile", [block(at, 9, 1) for at in offsets],
            [edge(at, at, 8) for at in offsets],
            [samples(at, loops[line]) for at, line in offsets.items()],
            module={"path": f"/gone/{folder}", "build_id": "1"})
    return named(folder, f"/gone/{folder}", "solve", first_line, offsets)


@pytest.mark.parametrize("first_line, after, speedups", [
    (1, {13: 100, 23: 100, 33: 100}, {13: 2, 23: 4, 33: 8}),
    (101, {110: 100, 130: 100}, {110: 2, 20: None, 130: 8}),
    (1, {10: 100, 16: 50, 22: 100, 32: 100}, {10: 2, 16: None, 22: 4, 32: 8})])
def test_loops_are_paired_though_they_move_come_and_go(first_line, after, speedups):
    changes = compared(run_with_loops("before", 1, {10: 200, 20: 400, 30: 800}),
                       run_with_loops("after", first_line, after))
    assert {each["name"]: each["speedup"] for each in changes if each["kind"] == "loop"} == {
        f"solve, loop at solve.c:{line}": speedup for line, speedup in speedups.items()}
    assert [each["name"] for each in changes if each["kind"] == "function"] == ["solve"]


def test_few_samples_show_only_a_large_change():
    text = report("--compare", run_with_loops("before", 1, {10: 2, 20: 40}),
                  run_with_loops("after", 1, {10: 8, 20: 10})).stdout
    assert re.search(r"solve.c:10 .* unclear\n", text) and "about 4\u00d7" in text


def test_runs_on_a_busy_machine_are_compared_by_their_processor_time():
    for folder, ran, queued in ("before", 800, 0), ("after", 400, 600):
        profile(f"{folder}/0.profile", timed=[samples(0x10, ran)],
                times=[{"compute_ns": ran * MS, "off_cpu_ns": queued * MS,
                        "run_queue_ns": queued * MS}])
    assert "In processor time, the speed-up is 2.00\u00d7" in report(
        "--compare", "before", "after").stdout


def test_what_cannot_be_compared():
    assert "two folders" in report("--compare", table("t", row()), status=2).stderr
    assert "nothing to compare" in report("--compare", "t", run_with_loops("p", 1, {2: 3}),
                                          status=1).stderr

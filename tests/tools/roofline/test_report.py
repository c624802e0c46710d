"""roofline-report as a program: its forms, its chart and its failures."""

import csv
import html
import io
import itertools
import json
import os
import random
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import build
from hpcprobes.reporting import charts
from hpcprobes.roofline.analysis import analyse
from hpcprobes.roofline.views.forms import RooflineReport
from tables import G, four_cores, report, report_process, roof_rows, row, table

HOSTILE = ["<script>alert(1)</script>", r"$\frac{$", "=1+1", "a,\"b\"", "\x1b[2J", "\u884c", ""]


def samples():
    return table("t", row("triad", 2 * G, 3 * G // 2, 18 * G, kind="EXACT"), row("wait"),
                 *(row(name, flops=G, size=(n + 1) * G) for n, name in enumerate(HOSTILE)),
                 cpu_model="<i>CPU")


def drawn(*paths, roofs):
    """The figure, as it was saved."""
    pytest.importorskip("matplotlib")
    chart, figures = RooflineReport(analyse(paths, roofs), []).chart(), []
    charts.render(chart._replace(draw=lambda figure: (chart.draw(figure), figures.append(figure))),
                  "png")
    return figures[0]


def test_the_table():
    lines = report(samples(), "--roofs", four_cores()).stdout.splitlines()
    assert [" ".join(line.split()) for line in lines[:3]] == [
        "region calls threads time GFlop/s GB/s flops/byte counts roof share",
        "triad 1 1 *2.00 s 0.750 9.00 0.0833 EXACT at DRAM 90%", "wait 1 1 1.00 s 0 0 - APP - -"]
    assert all(map(str.isprintable, lines)) and lines[-1].startswith("* timed while counting")


@pytest.mark.parametrize("gbytes, explained", [(190, True), (290, False), (140, False)])
def test_a_low_share_at_a_roof_is_explained(gbytes, explained):
    printed = report(table("t", row(flops=G, size=gbytes * G)), "--roofs", four_cores()).stdout
    assert ("loads alone" in " ".join(printed.split())) == explained


def test_without_roofs_there_is_still_a_table_and_any_terminal_will_do():
    with open(samples()) as file:
        text = report_process("-", stdin=file, env={"PYTHONIOENCODING": "ascii"}).stdout
    assert "0.0833" in text and "--roofs" in text and "share" not in text


def test_json_and_csv_agree_and_keep_names():
    regions = json.loads(report(samples(), "--roofs", four_cores(), "--json").stdout)["regions"]
    assert [region["name"] for region in regions] == ["triad", "wait", *HOSTILE]
    assert {"calls": 1, "seconds": 2, "flops": 3 * G // 2, "bytes": 18 * G, "roof": "DRAM",
            "share": 0.9, "timed_while_counting": True}.items() <= regions[0].items()
    assert regions[1]["intensity"] is None and regions[1]["share"] is None
    rows = list(csv.DictReader(io.StringIO(report("t", "--roofs", "roofs", "--csv").stdout)))
    assert [line["name"] for line in rows[4:7]] == ["'=1+1", 'a,"b"', "\\x1b[2J"]
    assert [int(line["bytes"]) for line in rows] == [region["bytes"] for region in regions]


@pytest.mark.parametrize("beside, estimated, slowed", [
    ("PAPI", True, False), ("EXACT", False, True), ("APP", False, False), ("PARTIAL", None, True)])
def test_a_partial_row_has_the_source_of_its_run(beside, estimated, slowed):
    table("t", row("a", flops=G, size=G, kind="PARTIAL"), row("b", kind=beside))
    region = json.loads(report("t", "--json").stdout)["regions"][0]
    assert (region["bytes_estimated"], region["timed_while_counting"]) == (estimated, slowed)
    assert ("bytes are an estimate" in region["verdict"]) == (estimated is not False)


def test_every_kind_of_file():
    pytest.importorskip("matplotlib")
    Path("matplotlibrc").write_text("text.usetex: True\nsvg.fonttype: path\n")
    result = report_process(samples(), "--roofs", four_cores(),
                            *(f"-oout.{kind}" for kind in ("html", "svg", "PNG", "pdf")))
    assert "triad" in result.stdout and result.stderr == ""
    assert Path("out.PNG").read_bytes()[:4] == b"\x89PNG"
    assert Path("out.pdf").read_bytes()[:4] == b"%PDF"
    svg = ElementTree.parse("out.svg").getroot()
    assert {*HOSTILE[:4], "DRAM: 10.0 GB/s"} <= set(svg.itertext())
    page = Path("out.html").read_text(encoding="utf-8")
    assert "<svg" in page and page.count("<script") == 1 and not re.search("<i>|http|src=", page)
    for words in "90% of 10.0 GB/s", "<i>CPU", "every instruction", "only its time", HOSTILE[0]:
        assert words in html.unescape(page)


def test_the_page_shows_who_is_slow():
    pytest.importorskip("matplotlib")
    for rank in range(20):
        table(f"t.{rank}", row(ns=G * (3 if rank == 17 else 1)), rank=rank, host=f"n{rank}")
    report("t", "-o", "out.html")
    page = Path("out.html").read_text(encoding="utf-8")
    assert "takes 173% longer than the mean" in page and "<td>8 more</td>" in page
    assert "<tbody>\n<tr><td>17</td><td>n17</td>" in page


def test_regions_lie_where_their_numbers_say_in_a_panel_for_each_team():
    table("t", row("a", flops=2 * G, size=8 * G), row("b", 2 * G, 6 * G, G, threads=4))
    panels = drawn("t", roofs=four_cores()).axes
    assert [axes.get_title("left") for axes in panels] == ["1 thread", "4 threads"]
    for axes, point, dram in zip(panels, [[0.25, 2], [6, 3]], [10, 20]):
        lines = [line.get_xydata().tolist() for line in axes.lines]
        assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log") and [point] in lines
        assert any(all(y == pytest.approx(dram * x) for x, y in line) for line in lines)


@pytest.mark.parametrize("count, spread", [(1, 0), (10, 0.3), (30, 0), (30, 0.5)])
def test_labels_are_inside_the_chart_and_clear_of_each_other(count, spread):
    generator = random.Random(count)
    table("t", *(row(f"a_rather_long_name_{n}", flops=G * 10**generator.gauss(0, spread),
                     size=G * 10**generator.gauss(1, spread)) for n in range(count)))
    axes = drawn("t", roofs=four_cores()).axes[0]
    level = [text.get_window_extent() for text in axes.texts if text.get_rotation() == 0]
    assert len(level) == count + 5
    assert all(axes.bbox.contains(*corner) for box in level for corner in box.corners())
    assert not any(a.padded(-1).overlaps(b) for a, b in itertools.combinations(level, 2))


@pytest.mark.parametrize("compute, memory", [
    ({"FMA": 40}, {}), ({}, {"L2:0": 9}), ({"DIV": 1}, {})])
@pytest.mark.parametrize("rows", [[row()], [row("a", 1, 2**63, 1), row("b", 2**63, 1, 2**63)]])
def test_odd_roofs_and_regions_can_be_drawn(compute, memory, rows):
    Path("r").write_text(roof_rows("Core:0", 1, compute, memory))
    assert drawn(table("t", *rows), roofs="r").axes[0].get_title("left")


@pytest.mark.parametrize("arguments, status, words", [
    ("missing", 1, "missing: No such file"), (".", 1, "Is a directory"),
    ("empty", 1, "no rows of samples in empty"), ("t bad", 1, "bad:2: flops must"),
    ("t --roofs /dev/null", 1, "has no roofs"), ("t -o out.txt", 2, "must end in"),
    ("t --json --csv", 2, "not allowed"), ("t.svg -o t.svg", 1, "is an input")])
def test_failures(arguments, status, words):
    if "t.svg" in arguments:
        pytest.importorskip("matplotlib")
    table("t", row()), table("t.svg", row()), table("empty"), table("bad", "Core:0 1 2 \x1b 4 APP")
    result = report(*arguments.split(), status=status)
    assert words in result.stderr and "\x1b" not in result.stderr and result.stdout == ""


def test_a_reader_that_leaves_early_or_a_full_disk_gives_no_traceback():
    read, write = os.pipe()
    os.close(read)
    assert report_process(samples(), stdout=write, status=141).stderr == ""
    os.close(write)
    with open("/dev/full", "w") as full:
        assert report_process("t", stdout=full, status=1).stderr.count("\n") == 1


def test_matplotlib_is_sought_only_for_a_picture():
    pytest.importorskip("matplotlib")
    for folder, settings in ("lacks", f"PYTHONPATH={Path.cwd()}/lacks"), ("has", "-u PYTHONPATH"):
        Path(folder).mkdir()
        Path(folder, "python3").write_text(
            f'#!/bin/sh\necho {folder} >>{Path.cwd()}/used\n'
            f'exec /usr/bin/env {settings} {sys.executable} "$@"\n')
        Path(folder, "python3").chmod(0o755)
    Path("lacks/matplotlib.py").write_text("raise ImportError")
    path = {"PATH": f"{Path.cwd()}/lacks:{Path.cwd()}/has"}
    report_process(samples(), env=path)
    assert Path("used").read_text() == "lacks\n"
    with open("t") as file:
        report_process("-", "-o", "out.svg", env=path, stdin=file)
    assert "triad" in Path("out.svg").read_text(encoding="utf-8")
    result = build.run(sys.executable, build.program("roofline-report"), "t", "-o", "out.png",
                       env={"PATH": "", "PYTHONPATH": os.path.abspath("lacks")}, status=1)
    assert "python3-matplotlib" in result.stderr

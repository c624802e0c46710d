"""hpcprobes.reporting, which every report is built from."""

import csv
import io
import json
import os
import re
import stat
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from hpcprobes import cli
from hpcprobes.reporting import charts, files, json_text, units
from hpcprobes.reporting.page import Page
from hpcprobes.reporting.tables import Table, terminal_text, write_csv
from hpcprobes.reporting.text import printable, shortened

HOSTILE = ["<script>alert(1)</script>", "a&amp;b", r"$\frac{$", r"$x^2$ \$", "_hidden", "--> ]]>",
           '" onload="x', "url(#a)", "\u884c\u5217"]


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data.lstrip("\u200b"))


@pytest.fixture
def chart():
    pytest.importorskip("matplotlib")

    def draw(figure):
        axes = figure.subplots()
        for name in HOSTILE:
            axes.plot([1, 2], marker="o", label=charts.label(name))
        axes.legend()
    return charts.Chart(HOSTILE[0], draw)


@pytest.mark.parametrize("value, unit, shown", [
    (0, "J", "0 J"), (999.4, "J", "999 J"), (999.6, "J", "1.00 kJ"), (-4500, "W", "-4.50 kW"),
    (0.01234, "s", "12.3 ms"), (86400, "s", "86400 s"), (2e-10, "s", "0.200 ns"),
    (3e21, "J", "3000 EJ"), (None, "J", "-"), (float("nan"), "J", "-"), (12, "", "12.0"),
])
def test_si_prefixes(value, unit, shown):
    assert units.si(value, unit) == shown


def test_numbers_and_shares():
    assert [units.number(x) for x in (1 / 12, 9.996, 1234.4, 1e-7)] == [
        "0.0833", "10.0", "1234", "1.00e-07"]
    assert [units.percent(x) for x in (0, 1e-5, 0.012, 0.0999, 1.04, None)] == [
        "0%", "<0.1%", "1.2%", "10%", "104%", "-"]


def test_nothing_that_steers_a_terminal_is_printable():
    assert printable("a\x1b[2J\n\x9b\u202e\udcff\uffff \u00e9") == (
        "a\\x1b[2J\\x0a\\x9b\\u202e\\xff\\uffff \u00e9")
    assert shortened("abcdefghij", 5) == "ab\u2026ij"


def test_terminal_columns_line_up():
    rows = [["\u884c\u5217", "1"], ["e\u0301\t", "22"], ["x" * 60, "3"]]
    assert terminal_text(Table(["name", "n"], "<>", rows)).splitlines() == [
        "name    n", "\u884c\u5217    1", "e\u0301\\x09  22", "x" * 60 + "   3"]


def test_a_spreadsheet_runs_no_cell():
    row = ["=1+1", " @x", "+1", "-a", "\t=1", 'a,"b', -1.5, None, float("nan"), True]
    write_csv([row], text := io.StringIO())
    assert list(csv.reader(text.getvalue().splitlines())) == [
        ["'=1+1", "' @x", "'+1", "'-a", "\\x09=1", 'a,"b', "-1.5", "", "", "true"]]


def test_text_in_a_chart_is_shown_as_given(chart):
    svg = charts.render(chart, "svg")
    assert set(HOSTILE) <= {text.lstrip("\u200b") for text in ElementTree.XML(svg).itertext()}
    assert svg == charts.render(chart, "svg")
    assert charts.render(chart, "png").startswith(b"\x89PNG")
    assert charts.render(chart, "pdf").startswith(b"%PDF")


def test_a_page_stands_alone_and_keeps_text_as_text(chart):
    page = Page(HOSTILE[0])
    for name in HOSTILE:
        for add in page.heading, page.paragraph, page.warning:
            add(name)
        page.facts([(name, name)])
        page.table(Table([name], "<", [[name]]))
    page.chart(chart)
    page.chart(chart)
    parsed = Parsed(page.html())
    assert all(parsed.texts.count(name) == 9 for name in HOSTILE[1:])
    assert "script" not in parsed.tags and "http" not in page.html()
    ids = [value for name, value in parsed.attributes if name == "id"]
    links = {re.sub(r"^url\(|\)$", "", value)
             for name, value in parsed.attributes if name in ("href", "src", "clip-path")}
    assert len(ids) == len(set(ids)) and links and links <= {f"#{name}" for name in ids}


def test_a_failed_write_keeps_the_older_file():
    Path("out").write_text("old")
    with pytest.raises(OSError, match="'out'"), files.replacing("out") as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert os.listdir() == ["out"] and Path("out").read_text() == "old"


def test_links_and_permissions_are_kept():
    Path("real").touch(0o600)
    os.symlink("real", "link")
    with files.replacing("link") as file:
        file.write(b"new")
    assert os.path.islink("link") and Path("real").read_text() == "new"
    assert stat.S_IMODE(os.stat("real").st_mode) == 0o600


def test_unusable_outputs_are_refused():
    Path("input").touch()
    os.link("input", "alias")
    for path, cause in [("alias", "is an input"), (".", "Is a directory"), ("no/out", "folder")]:
        with pytest.raises(OSError, match=cause):
            files.check_output(path, ["missing", "input"])


@pytest.mark.parametrize("lazy", [list, iter])
def test_json_is_the_same_from_lists_and_from_iterators(lazy):
    def value(sequence, missing):
        return {"a": [{"b": sequence([1, {"c\n": sequence([])}, [missing], {"e": missing}])}],
                "d": {}}
    assert "".join(json_text.pieces(value(lazy, float("nan")))) == json.dumps(
        value(list, None), indent=2)


def test_out_of_memory_is_one_line(capsys):
    assert cli.run("tool", lambda: len(bytearray(2**62))) == 1
    assert re.fullmatch("tool: out of memory.*\n", capsys.readouterr().err)

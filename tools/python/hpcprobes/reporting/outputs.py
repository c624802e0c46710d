"""The options -o, --json and --csv, and giving a report in the forms that they ask for."""

import argparse
import os
import sys
from typing import Any, Iterable, Protocol, Sequence

from hpcprobes.reporting import charts, files, json_text, progress
from hpcprobes.reporting.page import Page
from hpcprobes.reporting.tables import Value, write_csv

_KINDS = ("html", "svg", "png", "pdf")


class Report(Protocol):
    """Only the forms that were asked for are called."""

    def text(self) -> str:
        """For a terminal, ending with a newline. Users' text in it must be `printable`."""

    def json(self) -> Any:
        """Plain Python values, and iterators for long lists. NaN and infinities become null."""

    def csv(self) -> Iterable[Sequence[Value]]:
        """The headings, then the rows."""

    def page(self) -> Page:
        """For -o FILE.html."""

    def chart(self) -> charts.Chart:
        """For -o FILE.svg, .png or .pdf."""


def _kind(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower()


def _output_name(path: str) -> str:
    if _kind(path) not in _KINDS:
        raise argparse.ArgumentTypeError(f"{path!r} must end in .html, .svg, .png or .pdf")
    return path


def add_options(parser: argparse.ArgumentParser) -> None:
    """They set `outputs`, a list, and `form`, which is "text", "json" or "csv"."""
    parser.add_argument("-o", "--output", dest="outputs", metavar="FILE", type=_output_name,
                        action="append", default=[],
                        help="also write a page (.html) or a chart (.svg, .png, .pdf); "
                        "may be repeated")
    forms = parser.add_mutually_exclusive_group()
    for form in "json", "csv":
        forms.add_argument(f"--{form}", dest="form", action="store_const", const=form,
                           default="text", help=f"print {form.upper()} in place of the text")


def prepare(arguments: argparse.Namespace, inputs: Sequence[str]) -> None:
    """Call it before reading or running anything. Raises OSError for an unusable output."""
    if arguments.outputs:
        charts.need_matplotlib()
    for path in arguments.outputs:
        files.check_output(path, inputs)


def _print(report: Report, form: str) -> None:
    if form == "json":
        sys.stdout.writelines(json_text.pieces(report.json()))
        sys.stdout.write("\n")
    elif form == "csv":
        write_csv(report.csv(), sys.stdout)
    else:
        sys.stdout.write(report.text())


def _contents(report: Report, kind: str) -> bytes:
    return report.page().html().encode() if kind == "html" else charts.render(report.chart(), kind)


def deliver(report: Report, arguments: argparse.Namespace) -> None:
    """Writes the files, and prints even if one of them fails."""
    try:
        for path in arguments.outputs:
            progress.step(f"drawing {path}")
            contents = _contents(report, _kind(path))
            with files.replacing(path) as file:
                file.write(contents)
    finally:
        progress.step("writing the report")
        # A terminal, or a pager behind a pipe, would mix the report with the line of progress.
        if not sys.stdout.seekable():
            progress.end()
        _print(report, arguments.form)

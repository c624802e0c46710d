"""Tables for a terminal and for a spreadsheet."""

import csv
import math
from typing import Iterable, Mapping, NamedTuple, Sequence, TextIO, Union

from hpcprobes.reporting.text import printable, width

Value = Union[None, bool, int, float, str]

_FORMULA_STARTS = ("=", "+", "-", "@")
# A longer cell pushes the rest of its own line aside, and leaves the other lines alone.
_WIDEST_COLUMN = 48


class Table(NamedTuple):
    """Cells as people should see them. `align` has "<" (text) or ">" (numbers) for each column."""

    headings: Sequence[str]
    align: str
    rows: Sequence[Sequence[str]]


def without_dull_columns(table: Table, dull: Mapping[str, str]) -> Table:
    """Leaves out a column in which every cell is the one that `dull` has for its heading."""
    kept = [index for index, heading in enumerate(table.headings)
            if any(row[index] != dull.get(heading) for row in table.rows)]
    return Table([table.headings[index] for index in kept],
                 "".join(table.align[index] for index in kept),
                 [[row[index] for index in kept] for row in table.rows])


def _padded(cell: str, align: str, columns: int) -> str:
    padding = " " * (columns - width(cell))
    return cell + padding if align == "<" else padding + cell


def terminal_text(table: Table, widest: int = _WIDEST_COLUMN) -> str:
    """Lines that each end with a newline."""
    rows = [[printable(cell) for cell in row] for row in [table.headings, *table.rows]]
    widths = [max((w for w in map(width, column) if w <= widest), default=0)
              for column in zip(*rows)]
    return "".join("  ".join(map(_padded, row, table.align, widths)).rstrip() + "\n"
                   for row in rows)


def _csv_cell(value: Value) -> str:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return str(value)
    text = printable(value)
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text


def write_csv(rows: Iterable[Sequence[Value]], file: TextIO) -> None:
    """What is missing is empty. Text that a spreadsheet would run gets an apostrophe in front."""
    csv.writer(file, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)

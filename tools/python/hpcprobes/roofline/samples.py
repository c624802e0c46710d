"""Reads libroofline's table, and LARM's, alone or amid a program's other output."""

import os
import re
from itertools import compress
from typing import Dict, Hashable, List, NamedTuple, Optional, Set, Tuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from hpcprobes.roofline.inputs import PathName, TableError, blocks_of_lines, decoded, malformed
from hpcprobes.roofline.regions import aligned
from hpcprobes.roofline.regions.metadata import Run, read_runs

TYPES = ("APP", "PAPI", "EXACT", "PARTIAL")
_NUMBERS = ("nanoseconds", "bytes", "flops", "threads")
ROW = np.dtype([(name, np.uint64) for name in _NUMBERS]
               + [(name, np.int32) for name in ("location", "type", "region", "run", "stop")])

_OUR_LOCATION = rb"(?:Machine|NUMANode|Core):\d+"
# With hwloc 2, LARM names other objects where it was asked for NUMA nodes.
_ANY_LOCATION = rb"(?:Machine|NUMANode|Core|Package|Die|Group\d?|L\d[di]?|PU):\d{1,9}"
_ROW = re.compile(rb"[ \t]*(%s)((?:[ \t]+\d{1,20}){4})[ \t]+(%s)(?:[ \t]([^\r\n]*))?(?:[\r\n]|\Z)"
                  % (_ANY_LOCATION, "|".join(TYPES).encode()))
_STARTS_LIKE_A_ROW = re.compile(rb"\s*%s(?!\S)" % _OUR_LOCATION)
_START_OF_A_ROW = re.compile(rb"\s*%s(?:[ \t]+\d+){0,4}[ \t]*[A-Z]*" % _OUR_LOCATION)
# Only the library's own spacing tells a row from other text when it follows an unfinished line.
_ROW_WITHIN_A_LINE = re.compile(rb"  %s(?: +\d{1,19}){3} +\d{1,10}(?<=[ \d]{61}) " % _OUR_LOCATION)
# As put before each line by MPICH's -l, Open MPI's --tag-output and srun's -l.
_RANK_LABEL = re.compile(rb"\[(\d{1,9})\] |\[\d+,(\d{1,9})\]<std\w+>:| *(\d{1,9}): ")
_HEADER = re.compile(rb"\s*Location\s+Nanoseconds\s")
_HEADER_OF_2016 = re.compile(rb"\s*Nanoseconds\s+Bytes\s+Flops\s+n_threads\s")
_ROW_OF_2016 = re.compile(rb"(?: +\d+){4} +(?:load|store)\s")
_ROOFS_HEADER = re.compile(rb"\s*location\s+n_threads\s+memory\s")
_LARGEST = (2**64 - 1, 2**64 - 1, 2**64 - 1, 10**10 - 1)
_NONE = -1
_OF_2016 = ("a table of LARM's from 2016, which has no Location column and a row for each of "
            "loads and stores. Link the program with libroofline, and run it again")

_Rows = NDArray[np.void]
_Key = TypeVar("_Key", bound=Hashable)


class Samples(NamedTuple):
    """One file's `rows`, of type ROW.

    A row's location, region and run are indexes into the lists here, and its type into TYPES.
    Rows with the same `stop` ran side by side, and are next to each other.
    """

    path: str
    rows: NDArray[np.void]
    locations: List[str]
    regions: List[str]
    runs: List[Run]
    warnings: List[str]


def _fault(line: bytes) -> str:
    fields = line.split()
    if len(fields) < 6:
        return "a row needs a location, nanoseconds, bytes, flops, threads and a type"
    for name, largest, field in zip(_NUMBERS, _LARGEST, fields[1:]):
        if not (field.isdigit() and len(field) <= 20 and int(field) <= largest):
            return f"{name} must be a whole number from 0 to {largest}"
    if decoded(fields[5]) not in TYPES:
        return f"the type must be one of {', '.join(TYPES)}"
    return "a malformed row"


def _rank_in_name(path: str) -> Optional[int]:
    found = re.search(r"\.([0-9]{1,9})$", path)
    return int(found[1]) if found else None


def _index(known: Dict[_Key, int], key: _Key) -> int:
    return known.setdefault(key, len(known))


class _Locations(Dict[bytes, int]):
    """Finds a location's index in `known` from its column."""

    def __init__(self) -> None:
        self.known: Dict[bytes, int] = {}

    def __missing__(self, text: bytes) -> int:
        row = _ROW.match(text + b" 0 0 0 0 APP")
        self[text] = _index(self.known, row[1]) if row else _NONE
        return self[text]


def _kind(row: "re.Match[bytes]") -> Tuple[bytes, bytes]:
    return row[3], (row[4] or b"").rstrip(b" \t")


class _Kinds(Dict[bytes, int]):
    """Finds the index in `known` of a type and a label from the end of a row."""

    def __init__(self) -> None:
        self.known: Dict[Tuple[bytes, bytes], int] = {}

    def __missing__(self, text: bytes) -> int:
        row = _ROW.match(b"Core:0 0 0 0 0" + text)
        is_whole = text.endswith((b"\n", b"\r")) and not _ROW_WITHIN_A_LINE.search(text)
        self[text] = _index(self.known, _kind(row)) if row and is_whole else _NONE
        return self[text]


class _Reader:
    def __init__(self, path: str) -> None:
        self.path = path
        self.described = read_runs(path)
        self.runs: Dict[Run, int] = {}
        self.locations = _Locations()
        self.kinds = _Kinds()
        self.headers = 0
        self.is_of_2016 = False
        self.warnings: List[str] = []

    def _leave_out(self, number: int) -> None:
        self.warnings.append(f"{self.path}:{number}: this row was cut short, and is left out")

    def _find_row(self, number: int, line: bytes) -> Optional["re.Match[bytes]"]:
        first = _STARTS_LIKE_A_ROW.match(line)
        within = None if line.startswith(b"#") else _ROW_WITHIN_A_LINE.search(
            line, first.end() if first else 0)
        if first and within:
            # A later run has appended to a torn row.
            self._leave_out(number)
            return _ROW.match(line, within.start())
        row = _ROW.match(line)
        if row and all(map(int.__le__, map(int, row[2].split()), _LARGEST)):
            return row
        if row or first:
            raise malformed(self.path, number, line, _fault(line))
        if _ROOFS_HEADER.match(line):
            raise malformed(self.path, number, line, "these are roofs, which go after --roofs")
        if _HEADER_OF_2016.match(line):
            raise malformed(self.path, number, line, f"this is {_OF_2016}")
        self.is_of_2016 |= bool(_ROW_OF_2016.match(line))
        return _ROW.match(line, within.start()) if within else None

    def _find_last_row(self, number: int, line: bytes) -> Optional["re.Match[bytes]"]:
        """For a line with no ending. Editors save whole rows so, and a crash leaves torn ones,
        which some file systems pad with zeros."""
        line = line.rstrip(b"\0")
        if _START_OF_A_ROW.fullmatch(line) and not _ROW.match(line):
            self._leave_out(number)
            return None
        row = self._find_row(number, line)
        if not row or _kind(row) in self.kinds.known:
            return row
        kind, label = _kind(row)
        if any(other == kind and whole.startswith(label) for other, whole in self.kinds.known):
            self._leave_out(number)
            return None
        self.warnings.append(f"{self.path}:{number}: the file ends without a newline, so the "
                             f"label \"{decoded(label)}\" may be cut short")
        return row

    def _runs_at(self, offsets: NDArray[np.int64]) -> NDArray[np.int64]:
        described = sorted(self.described.items()) or [(0, Run(rank=_rank_in_name(self.path)))]
        # The first needs no offset, which an editor may have moved.
        places = np.searchsorted([float(offset) for offset, _ in described[1:]], offsets, "right")
        used, of_row = np.unique(places, return_inverse=True)
        return np.array([_index(self.runs, described[place][1]) for place in used], int)[of_row]

    def _read_block(self, first: int, lines: List[bytes], offsets: NDArray[np.int64]) -> _Rows:
        numbers, is_aligned = aligned.read_numbers(lines)
        locations, kinds, runs = np.full((3, len(lines)), _NONE)
        fitting = list(compress(lines, is_aligned.tolist()))
        places, known, start, end = self.locations, self.kinds, aligned.START, aligned.END
        locations[is_aligned] = [places[line[:start]] for line in fitting]
        kinds[is_aligned] = [known[line[end:]] for line in fitting]
        kinds[locations == _NONE] = _NONE
        for index in np.flatnonzero(kinds == _NONE).tolist():
            line = lines[index]
            self.headers += bool(_HEADER.match(line))
            label = _RANK_LABEL.match(line)
            find = self._find_row if line.endswith((b"\n", b"\r")) else self._find_last_row
            row = find(first + index, line[label.end():] if label else line)
            if row:
                numbers[index] = list(map(int, row[2].split()))
                locations[index], kinds[index] = places[row[1]], _index(known.known, _kind(row))
            if row and label:
                runs[index] = _index(self.runs, Run(rank=int(label[label.lastindex or 0])))
        is_row = kinds != _NONE
        unlabelled = is_row & (runs == _NONE)
        runs[unlabelled] = self._runs_at(offsets[unlabelled])
        rows = np.zeros(np.count_nonzero(is_row), ROW)
        for name, column in zip((*_NUMBERS, "location", "run", "type"),
                                (*numbers.T, locations, runs, kinds)):
            rows[name] = column[is_row]
        return rows

    def read(self) -> _Rows:
        """For now, a row's type is the index of its kind."""
        blocks, size = [np.zeros(0, ROW)], 0
        for first, lines in blocks_of_lines(self.path):
            offsets = np.cumsum([size, *map(len, lines)])
            blocks.append(self._read_block(first, lines, offsets[:-1]))
            size = offsets[-1]
        if self.is_of_2016 and not self.runs:
            raise TableError(f"{self.path} is {_OF_2016}")
        return np.concatenate(blocks)


def _indexed(names: List[str]) -> Tuple[List[str], NDArray[np.int32]]:
    """The distinct names in order, and the index of each name among them."""
    distinct: Dict[str, int] = {}
    indexes = [_index(distinct, name) for name in names]
    return list(distinct), np.array(indexes, np.int32)


def _number_stops(rows: NDArray[np.void], levels: NDArray[np.int32]) -> None:
    """A new stop begins where a location repeats, or the region, run or level changes."""
    begins = np.ones(len(rows), bool)
    keys = rows["region"], rows["run"], levels[rows["location"]]
    begins[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    stops, stop = [], -1
    seen: Set[int] = set()
    for location, is_new in zip(rows["location"].tolist(), begins.tolist()):
        if is_new or location in seen:
            stop += 1
            seen.clear()
        seen.add(location)
        stops.append(stop)
    rows["stop"] = stops


def _warnings(reader: _Reader) -> List[str]:
    if not reader.runs:
        return [f"{reader.path} has no rows"]
    if reader.headers > 1 and not reader.described:
        return [f"{reader.path} holds {reader.headers} tables, which are taken to have run one "
                "after another. If they are ranks, give each a file with ROOFLINE_OUTPUT"]
    return []


def read_samples(path: PathName) -> Samples:
    """`path` may be "-", for stdin. Raises OSError, or TableError for a malformed row."""
    reader = _Reader(os.fspath(path))
    rows = reader.read()
    kinds = [tuple(map(decoded, kind)) for kind in reader.kinds.known]
    locations = list(map(decoded, reader.locations.known))
    # In the order of the rows, which isn't always that in which they were read.
    used, first_rows = np.unique(rows["type"], return_index=True)
    used = used[first_rows.argsort()]
    region_of_kind = np.zeros(len(kinds), np.int32)
    regions, region_of_kind[used] = _indexed([kinds[kind][1] for kind in used.tolist()])
    rows["region"] = region_of_kind[rows["type"]]
    rows["type"] = np.array([TYPES.index(kind[0]) for kind in kinds], np.int32)[rows["type"]]
    if len(reader.runs) > 1:
        rows = rows[np.argsort(rows["run"], kind="stable")]
    _number_stops(rows, _indexed([name.partition(":")[0] for name in locations])[1])
    # A process that sampled nothing still shows that its rank isn't missing.
    runs = list(reader.runs or dict.fromkeys(reader.described.values()))
    return Samples(reader.path, rows, locations, regions, runs,
                   reader.warnings + _warnings(reader))

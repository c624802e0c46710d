"""Reads libroofline's table, and LARM's, alone or amid a program's other output."""

import os
import re
from typing import Dict, Hashable, List, NamedTuple, Optional, Set, Tuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from hpcprobes.roofline.inputs import PathName, blocks_of_lines, decoded, malformed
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
# Only the library's own spacing tells a row from other text when it follows an unfinished line.
_ROW_WITHIN_A_LINE = re.compile(rb"  %s(?: +\d{1,19}){3} +\d{1,10}(?<=[ \d]{61}) " % _OUR_LOCATION)
# As put before each line by MPICH's -l, Open MPI's --tag-output and srun's -l.
_RANK_LABEL = re.compile(rb"\[(\d{1,9})\] |\[\d+,(\d{1,9})\]<std\w+>:| *(\d{1,9}): ")
_HEADER = re.compile(rb"\s*Location\s+Nanoseconds\s")
_ROOFS_HEADER = re.compile(rb"\s*location\s+n_threads\s+memory\s")
_LARGEST = (2**64 - 1, 2**64 - 1, 2**64 - 1, 10**10 - 1)
_NONE = -1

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


class _Kinds(Dict[bytes, int]):
    """Rows repeat all but their numbers. This finds the rest's index in `known` from its text."""

    def __init__(self) -> None:
        self.known: Dict[Tuple[bytes, bytes, bytes], int] = {}

    def of(self, row: "re.Match[bytes]") -> int:
        return _index(self.known, (row[1], row[3], row[4] or b""))

    def __missing__(self, text: bytes) -> int:
        row = _ROW.match(text[:aligned.START] + b" 0 0 0 0" + text[aligned.START:])
        self[text] = self.of(row) if row else _NONE
        return self[text]


class _Reader:
    def __init__(self, path: str) -> None:
        self.path = path
        self.described = read_runs(path)
        self.runs: Dict[Run, int] = {}
        self.kinds = _Kinds()
        self.headers = 0

    def _find_row(self, number: int, line: bytes) -> Optional["re.Match[bytes]"]:
        row = _ROW.match(line)
        if row and all(map(int.__le__, map(int, row[2].split()), _LARGEST)):
            return row
        if row or _STARTS_LIKE_A_ROW.match(line):
            raise malformed(self.path, number, line, _fault(line))
        if _ROOFS_HEADER.match(line):
            raise malformed(self.path, number, line, "these are roofs, which go after --roofs")
        within = None if line.startswith(b"#") else _ROW_WITHIN_A_LINE.search(line)
        return _ROW.match(line, within.start()) if within else None

    def _runs_at(self, offsets: NDArray[np.int64]) -> NDArray[np.int64]:
        described = sorted(self.described.items()) or [(0, Run(rank=_rank_in_name(self.path)))]
        # The first needs no offset, which an editor may have moved.
        places = np.searchsorted([float(offset) for offset, _ in described[1:]], offsets, "right")
        used, of_row = np.unique(places, return_inverse=True)
        return np.array([_index(self.runs, described[place][1]) for place in used], int)[of_row]

    def _read_block(self, first: int, lines: List[bytes], offsets: NDArray[np.int64]) -> _Rows:
        numbers, is_aligned = aligned.read_numbers(lines)
        known, start, end = self.kinds, aligned.START, aligned.END
        kinds = np.array([known[line[:start] + line[end:]] if fits else _NONE
                          for line, fits in zip(lines, is_aligned.tolist())])
        runs = np.full(len(lines), _NONE)
        for index in np.flatnonzero(kinds == _NONE).tolist():
            line = lines[index]
            self.headers += bool(_HEADER.match(line))
            label = _RANK_LABEL.match(line)
            row = self._find_row(first + index, line[label.end():] if label else line)
            if row:
                numbers[index], kinds[index] = list(map(int, row[2].split())), known.of(row)
            if row and label:
                runs[index] = _index(self.runs, Run(rank=int(label[label.lastindex or 0])))
        is_row = kinds != _NONE
        unlabelled = is_row & (runs == _NONE)
        runs[unlabelled] = self._runs_at(offsets[unlabelled])
        rows = np.zeros(np.count_nonzero(is_row), ROW)
        for name, column in zip((*_NUMBERS, "run", "type"), (*numbers.T, runs, kinds)):
            rows[name] = column[is_row]
        return rows

    def read(self) -> _Rows:
        """For now, a row's type is the index of its kind."""
        blocks, size = [np.zeros(0, ROW)], 0
        for first, lines in blocks_of_lines(self.path):
            offsets = np.cumsum([size, *map(len, lines)])
            blocks.append(self._read_block(first, lines, offsets[:-1]))
            size = offsets[-1]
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
    locations, location_of_kind = _indexed([kind[0] for kind in kinds])
    # In the order of the rows, which isn't always that in which they were read.
    appearance = np.unique(rows["type"], return_index=True)[1].argsort()
    regions, region_of_kind = _indexed([kinds[kind][2] for kind in appearance.tolist()])
    rows["location"] = location_of_kind[rows["type"]]
    rows["region"] = region_of_kind[appearance.argsort()][rows["type"]]
    rows["type"] = np.array([TYPES.index(kind[1]) for kind in kinds], np.int32)[rows["type"]]
    if len(reader.runs) > 1:
        rows = rows[np.argsort(rows["run"], kind="stable")]
    _number_stops(rows, _indexed([name.partition(":")[0] for name in locations])[1])
    # A process that sampled nothing still shows that its rank isn't missing.
    runs = list(reader.runs or dict.fromkeys(reader.described.values()))
    return Samples(reader.path, rows, locations, regions, runs, _warnings(reader))

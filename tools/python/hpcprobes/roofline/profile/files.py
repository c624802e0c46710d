"""Reads the profile of one process."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Dict, List, NamedTuple, Optional, Sequence, Tuple

import numpy as np
from numpy.typing import NDArray

from hpcprobes.roofline import fields, waiting
from hpcprobes.roofline.fields import Object, listed, optional, required
from hpcprobes.roofline.regions.metadata import Run

SUFFIX = ".profile"
COUNTS, TIMES = "counts", "times"
_FORMAT = 1

Integers = NDArray[np.int64]

# The columns that each table must have.
_TABLES = {"blocks": ("offset", "size", "count", "flops", "bytes"),
           "edges": ("from", "to_module", "to", "kind", "count"),
           "samples": ("offset", "within", "samples", "ns"),
           "traffic": ("offset",)}
_TABLE_START = re.compile(rb'"(?:%s)"\s*:\s*\[(?=\s*[-\d])' % "|".join(_TABLES).encode())
_LONGEST_BLOCK = 1 << 24


class Module(NamedTuple):
    """The size and the time are given only where there is no build id to tell a changed file."""

    path: Optional[str]
    build_id: Optional[str]
    size: Optional[int]
    mtime_ns: Optional[int]
    role: str


class Table(NamedTuple):
    names: Tuple[str, ...]
    rows: Integers

    def column(self, name: str) -> Integers:
        """Zeros, if there is none of that name."""
        if name not in self.names:
            return np.zeros(len(self.rows), np.int64)
        return self.rows[:, self.names.index(name)]

    def only(self, names: Sequence[str]) -> "Table":
        if tuple(names) == self.names:
            return self
        return Table(tuple(names), self.rows.take([self.names.index(name) for name in names], 1))


class Thread(NamedTuple):
    is_main: bool
    # Not one that MPI started for itself.
    is_the_programs: bool
    # None for the sum of threads that have ended.
    start_ns: Optional[int]
    elapsed_ns: int
    time: waiting.Time


class Process(NamedTuple):
    path: str
    mode: str
    run: Run
    program: Optional[str]
    has_ended: bool
    start_ns: int
    elapsed_ns: int
    machine_cpu_ns: Optional[int]
    threads: List[Thread]
    not_counted: List[str]
    # Of the cache model, if traffic was simulated.
    caches: Optional[List[int]]


class ProcessFile(NamedTuple):
    """Each table has the rows of all modules, and each row's index into `modules`."""

    process: Process
    modules: List[Module]
    tables: Dict[str, Tuple[Table, Integers]]


def _numbers(text: bytes) -> Integers:
    """numpy may stop quietly at what it can't read, so that is ruled out first."""
    commas = text.translate(None, b"0123456789 \t\r\n")
    if commas == b"," * len(commas):
        with suppress(ValueError, DeprecationWarning):
            numbers: Integers = np.fromstring(text, np.int64, sep=",")
            if len(numbers) == len(commas) + 1:
                return numbers
    raise ValueError("a table holds something other than whole numbers")


def _without_tables(text: bytes) -> Tuple[bytes, List[Integers]]:
    """numpy reads the tables several times as fast as json does. Each leaves its index behind."""
    tables: List[Integers] = []
    pieces, at = [], 0
    while (found := _TABLE_START.search(text, at)) and (end := text.find(b"]", found.end())) > 0:
        pieces += [text[at:found.end()], b"%d" % len(tables)]
        tables.append(_numbers(text[found.end():end]))
        at = end
    return b"".join([*pieces, text[at:]]), tables


def _module(entry: Object) -> Module:
    build_id = optional(entry, "build_id", str) or None
    size, mtime = (None if build_id else optional(entry, key, int) for key in ("size", "mtime_ns"))
    return Module(optional(entry, "path", str), build_id, size, mtime,
                  optional(entry, "role", str) or "program")


def _table(name: str, entry: Object, numbers: List[Integers]) -> Tuple[Table, Integers]:
    names = tuple(listed(required(entry, "columns", dict), name, str))
    # Most modules have no rows.
    owned = [(owner, numbers[index]) for owner, module in enumerate(entry["modules"])
             if module.get(name) not in (None, []) for index in listed(module, name, int)]
    sizes = np.array([len(part) for _, part in owned], np.int64)
    if not sizes.any():
        return Table(_TABLES[name], np.zeros((0, len(_TABLES[name])), np.int64)), sizes[:0]
    if not set(_TABLES[name]) <= set(names) or (sizes % len(names)).any():
        raise ValueError(f'its table of {name} doesn\'t fit its "columns"')
    return (Table(names, np.concatenate([part for _, part in owned]).reshape(-1, len(names))),
            np.repeat(np.array([owner for owner, _ in owned]), sizes // len(names)))


def _process(path: str, entry: Object) -> Process:
    mode, pid = required(entry, "mode", str), optional(entry, "pid", int)
    if mode not in (COUNTS, TIMES):
        raise ValueError(f'its mode is neither "{COUNTS}" nor "{TIMES}"')
    threads = [Thread(thread.get("tid") == pid, thread.get("role") != "mpi",
                      optional(thread, "start_unix_ns", int),
                      optional(thread, "elapsed_ns", int) or 0, fields.counts(thread, "time"))
               for thread in listed(entry, "threads", dict)]
    return Process(
        path, mode, Run.of(entry), optional(entry, "program", str), bool(entry.get("ended")),
        optional(entry, "start_unix_ns", int) or 0, required(entry, "elapsed_ns", int),
        optional(entry, "machine_cpu_ns", int), threads, listed(entry, "not_counted", str),
        fields.cache_sizes(entry))


def read_process(path: str) -> ProcessFile:
    """Raises OSError, or one of fields.DAMAGE with the cause."""
    if not Path(path).is_file():
        raise ValueError("it is not a plain file")
    text, numbers = _without_tables(Path(path).read_bytes())
    try:
        entry = json.loads(text)
    except ValueError:
        raise ValueError("it is cut short, or is not JSON") from None
    fields.check_kind(entry, "roofline-profile", _FORMAT)
    required(entry, "modules", list)
    modules = list(map(_module, listed(entry, "modules", dict)))
    tables = {name: _table(name, entry, numbers) for name in _TABLES}
    sizes = tables["blocks"][0].column("size")
    if (tables["edges"][0].column("to_module") >= len(modules)).any() or not (
            (sizes > 0) & (sizes < _LONGEST_BLOCK)).all():
        raise ValueError("it has blocks or edges that can't be")
    return ProcessFile(_process(path, entry), modules, tables)

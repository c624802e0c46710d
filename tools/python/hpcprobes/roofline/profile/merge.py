"""Adds up the processes of a profile, one file at a time.

An address here is a module's index and an offset in one number, so that one sorted array serves
all modules.
"""

from typing import Dict, Iterable, List, NamedTuple, Optional, Tuple

import numpy as np

from hpcprobes import cli
from hpcprobes.roofline import fields, waiting
from hpcprobes.roofline.inputs import TableError
from hpcprobes.roofline.profile.files import (
    COUNTS, TIMES, Integers, Module, Process, ProcessFile, Table, read_process)

OFFSET_BITS = 48
OFFSET_MASK = (1 << OFFSET_BITS) - 1
_MOST_MODULES = 1 << (63 - OFFSET_BITS)
_MOST_PENDING_ROWS = 400_000
# A large odd number, which mixes the columns of a key into one.
_MIXER = 0x1E3779B97F4A7C15


class _Sums:
    """Adds up the rows that agree in their first `keys` columns. A column that some table lacks
    is unknown, and is dropped."""

    def __init__(self, keys: int) -> None:
        self._keys = keys
        self._tables: List[Table] = []
        self._pending = 0

    def add(self, table: Table) -> None:
        self._tables = [each for each in self._tables if len(each.rows)]
        if len(table.rows) or not self._tables:
            self._tables.append(table)
        self._pending += len(table.rows)
        if self._pending > max(_MOST_PENDING_ROWS, len(self._tables[0].rows)):
            self._tables, self._pending = [self.total()], 0

    def total(self) -> Table:
        names = [name for name in self._tables[0].names
                 if all(name in table.names for table in self._tables)]
        rows = np.concatenate([table.only(names).rows for table in self._tables])
        if not len(rows):
            return Table(tuple(names), rows)
        hashes = np.zeros(len(rows), np.int64)
        for column in range(self._keys):
            hashes = hashes * _MIXER + rows[:, column]
        rows = rows.take(np.argsort(hashes), axis=0)
        keys = rows[:, :self._keys]
        starts = np.flatnonzero(np.r_[True, (keys[1:] != keys[:-1]).any(axis=1)])
        sums = np.add.reduceat(rows, starts)
        sums[:, :self._keys] = keys[starts]
        return Table(tuple(names), sums)


class ThreadSamples(NamedTuple):
    """Each thread's time at each address. Threads are numbered through all processes."""

    address: Integers
    thread: Integers
    ns: Integers


class Pass(NamedTuple):
    """The processes of one mode. The columns of the tables are those of the files, but for these:

    blocks: address, size. edges: end (of the block that was left), target, kind, count.
    samples: address, within. traffic: address.
    """

    processes: List[Process]
    blocks: Table
    edges: Table
    samples: Table
    traffic: Optional[Table]
    by_thread: ThreadSamples

    def working(self) -> List[Tuple[Process, List[int]]]:
        """The processes that did work, with the indexes of the threads that did. A rank counts
        even if all it did was wait."""
        busiest = max((waiting.on_cpu(thread.time) for process in self.processes
                       for thread in process.threads), default=0)
        pairs = [(process, [index for index, thread in enumerate(process.threads)
                            if not waiting.is_helper(thread.time, busiest)])
                 for process in self.processes]
        ranks = {process.run.rank for process, threads in pairs if threads}
        for process, threads in pairs:
            if process.run.rank is not None and process.run.rank not in ranks:
                threads += [index for index, each in enumerate(process.threads) if each.is_main]
        return [pair for pair in pairs if pair[1]]


def _keyed(table: Table, keys: Dict[str, Integers], *dropped: str) -> Table:
    rest = table.only([name for name in table.names if name not in (*keys, *dropped)])
    return Table((*keys, *rest.names), np.column_stack([*keys.values(), rest.rows]))


def find(sorted_values: Integers, sought: Integers) -> Integers:
    """The index of each, or -1."""
    if not len(sorted_values):
        return np.full(len(sought), -1)
    places = np.minimum(np.searchsorted(sorted_values, sought), len(sorted_values) - 1)
    return np.where(sorted_values[places] == sought, places, -1)


class _PassMerger:
    def __init__(self) -> None:
        self._processes: List[Process] = []
        self._blocks, self._edges = _Sums(2), _Sums(3)
        self._samples, self._traffic = _Sums(2), _Sums(1)
        self._by_thread: List[ThreadSamples] = []
        self._threads = 0

    def _add_edges(self, edges: Table, sources: Integers, targets: Integers, blocks: Table) -> None:
        """Processes may cut code into other blocks, but agree on where a transfer is."""
        order = np.argsort(blocks.column("address"))
        starts, sizes = blocks.column("address")[order], blocks.column("size")[order]
        block = find(starts, sources)
        known = block >= 0
        self._edges.add(Table(("end", "target", "kind", "count"), np.column_stack([
            sources[known] + sizes[block[known]], targets[known], edges.column("kind")[known],
            edges.column("count")[known]])))

    def _add_samples(self, samples: Table, addresses: Integers) -> None:
        self._samples.add(_keyed(
            samples, {"address": addresses, "within": samples.column("within")}, "offset",
            "thread"))
        threads, of_row = np.unique(samples.column("thread"), return_inverse=True)
        self._by_thread.append(ThreadSamples(addresses, (of_row + self._threads).astype(np.int32),
                                             samples.column("ns") + samples.column("kernel_ns")))
        self._threads += len(threads)

    def add(self, file: ProcessFile, bases: Integers) -> None:
        def addresses(name: str, column: str) -> Integers:
            table, modules = file.tables[name]
            return bases[modules] | table.column(column) & OFFSET_MASK

        self._processes.append(file.process)
        blocks, edges, samples, traffic = (
            file.tables[name][0] for name in ("blocks", "edges", "samples", "traffic"))
        blocks = _keyed(blocks, {"address": addresses("blocks", "offset"),
                                 "size": blocks.column("size")}, "offset")
        self._blocks.add(blocks)
        self._add_edges(edges, addresses("edges", "from"),
                        bases[edges.column("to_module")] | edges.column("to") & OFFSET_MASK, blocks)
        self._add_samples(samples, addresses("samples", "offset"))
        self._traffic.add(_keyed(traffic, {"address": addresses("traffic", "offset")}, "offset"))

    def result(self) -> Pass:
        merged = Pass(self._processes, self._blocks.total(), self._edges.total(),
                      self._samples.total(), self._traffic.total(),
                      ThreadSamples._make(np.concatenate(each) for each in zip(*self._by_thread)))
        is_simulated = all(process.caches is not None for process, _ in merged.working())
        has_sites = merged.traffic and len(merged.traffic.rows)
        return merged if is_simulated and has_sites else merged._replace(traffic=None)


class Profile(NamedTuple):
    modules: List[Module]
    counts: Optional[Pass]
    times: Optional[Pass]
    # Why each file that is left out couldn't be used.
    skipped: List[str]


def read_profile(paths: Iterable[str]) -> Profile:
    modules: Dict[Module, int] = {}
    mergers: Dict[str, _PassMerger] = {}
    skipped = []
    for path in paths:
        try:
            file = read_process(path)
        except (OSError, *fields.DAMAGE) as error:
            cause = error.strerror if isinstance(error, OSError) else cli.describe(error)
            skipped.append(f"{path}: {cause}")
            continue
        indexes = [modules.setdefault(module, len(modules)) for module in file.modules]
        if len(modules) > _MOST_MODULES:
            raise TableError(f"{path}: the profile has over {_MOST_MODULES:,} different modules")
        mergers.setdefault(file.process.mode, _PassMerger()).add(
            file, np.array(indexes, np.int64) << OFFSET_BITS)
    counts, times = (mergers[mode].result() if mode in mergers else None
                     for mode in (COUNTS, TIMES))
    return Profile(list(modules), counts, times, skipped)

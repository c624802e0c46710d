"""Adds up the processes of a profile, one file at a time.

An address here is a module's index and an offset in one number, so that one sorted array serves
all modules.
"""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Dict, Iterable, Iterator, List, NamedTuple, Optional, Sequence, Tuple

import numpy as np

from hpcprobes import cli
from hpcprobes.reporting import progress
from hpcprobes.roofline import fields, waiting
from hpcprobes.roofline.inputs import TableError
from hpcprobes.roofline.profile.files import (
    COUNTS, TIMES, Integers, Module, Process, ProcessFile, Table, read_process)

OFFSET_BITS = 48
OFFSET_MASK = (1 << OFFSET_BITS) - 1
_MOST_MODULES = 1 << (63 - OFFSET_BITS)
_READ_AHEAD = 4
# A large odd number, which mixes the columns of a key into one.
_MIXER = 0x1E3779B97F4A7C15


def find(sorted_values: Integers, sought: Integers) -> Integers:
    """The index of each, or -1."""
    if not len(sorted_values):
        return np.full(len(sought), -1)
    places = np.minimum(np.searchsorted(sorted_values, sought), len(sorted_values) - 1)
    return np.where(sorted_values[places] == sought, places, -1)


class _Sums:
    """Adds up the rows that agree in their first `keys` columns. A column that some table lacks
    is unknown, and is dropped.

    The ranks of a job mostly run the same code, so most rows are added to one that is there."""

    def __init__(self, keys: int) -> None:
        self._keys = keys
        # In the order of the hashes.
        self._hashes = np.zeros(0, np.int64)
        self.total = Table((), np.zeros((0, 0), np.int64))

    def _sorted(self, rows: Integers) -> Tuple[Integers, Integers]:
        """The hashes, and the rows with each key once."""
        hashes = np.zeros(len(rows), np.int64)
        for column in range(self._keys):
            hashes = hashes * _MIXER + rows[:, column]
        order = np.argsort(hashes)
        hashes, rows = hashes[order], rows.take(order, axis=0)
        alike = np.flatnonzero(hashes[1:] == hashes[:-1])
        is_repeat = np.zeros(len(rows), bool)
        keys = rows[:, :self._keys]
        is_repeat[alike + 1] = (keys[alike] == keys[alike + 1]).all(axis=1)
        if not is_repeat.any():
            return hashes, rows
        firsts = rows[~is_repeat]
        np.add.at(firsts[:, self._keys:], np.cumsum(~is_repeat)[is_repeat] - 1,
                  rows[is_repeat, self._keys:])
        return hashes[~is_repeat], firsts

    def add(self, table: Table) -> None:
        if not len(self._hashes):
            self._hashes, rows = self._sorted(table.rows)
            self.total = Table(table.names, rows)
        elif len(table.rows):
            names = [name for name in self.total.names if name in table.names]
            hashes, rows = self._sorted(table.only(names).rows)
            sums = self.total.only(names).rows
            places = find(self._hashes, hashes)
            known = sums.take(places, axis=0)
            is_new = (known[:, :self._keys] != rows[:, :self._keys]).any(axis=1)
            # Whole rows add fastest. The keys are then put back.
            known += rows
            known[:, :self._keys] = rows[:, :self._keys]
            sums[places[~is_new]] = known[~is_new] if is_new.any() else known
            if is_new.any():
                places = np.searchsorted(self._hashes, hashes[is_new])
                self._hashes = np.insert(self._hashes, places, hashes[is_new])
                sums = np.insert(sums, places, rows[is_new], axis=0)
            self.total = Table(tuple(names), sums)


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
                       for thread in process.threads if thread.is_the_programs), default=0)
        pairs = [(process, [index for index, thread in enumerate(process.threads)
                            if thread.is_the_programs
                            and not waiting.is_helper(thread.time, busiest)])
                 for process in self.processes]
        ranks = {process.run.rank for process, threads in pairs if threads}
        for process, threads in pairs:
            if process.run.rank is not None and process.run.rank not in ranks:
                threads += [index for index, each in enumerate(process.threads) if each.is_main]
        return [pair for pair in pairs if pair[1]]


def _keyed(table: Table, keys: Dict[str, Integers], *dropped: str) -> Table:
    rest = [name for name in table.names if name not in (*keys, *dropped)]
    # The rows are copied only once, with room for the keys.
    rows = table.rows.take([0] * len(keys) + [table.names.index(name) for name in rest], axis=1)
    for column, values in enumerate(keys.values()):
        rows[:, column] = values
    return Table((*keys, *rest), rows)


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
        merged = Pass(self._processes, self._blocks.total, self._edges.total,
                      self._samples.total, self._traffic.total,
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


def _read_ahead(paths: Iterable[str]) -> Iterator[Tuple[str, "Future[ProcessFile]"]]:
    """Other threads parse the next few files while this one is added."""
    with ThreadPoolExecutor(min(_READ_AHEAD, len(os.sched_getaffinity(0)))) as threads:
        pending = []
        for path in paths:
            pending.append((path, threads.submit(read_process, path)))
            if len(pending) > _READ_AHEAD:
                yield pending.pop(0)
        yield from pending


def read_profile(paths: Sequence[str]) -> Profile:
    modules: Dict[Module, int] = {}
    mergers: Dict[str, _PassMerger] = {}
    skipped = []
    for path, reading in _read_ahead(progress.each(paths, "reading profile")):
        try:
            file = reading.result()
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

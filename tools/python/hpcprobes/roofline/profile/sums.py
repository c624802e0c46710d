"""Counts, traffic and sampled time, added up over any groups of blocks."""

from typing import Dict, List, NamedTuple, Optional

import numpy as np
from numpy.typing import NDArray

from hpcprobes.roofline.limits.recording import added_share
from hpcprobes.roofline.profile.files import Integers, Table
from hpcprobes.roofline.profile.flow import NONE, Flow
from hpcprobes.roofline.profile.merge import Pass

# Values of the samples' column `within`.
_MPI, _OPENMP = 1, 2
_TIME = ("compute_ns", "kernel_ns", "mpi_ns", "openmp_ns")


class Sums(NamedTuple):
    # The columns of the blocks, or None if none of this code was counted.
    counts: Optional[Dict[str, int]]
    traffic: Optional[Dict[str, int]]
    # Summed over threads.
    time: Dict[str, int]
    samples: int
    # How many threads shared that time.
    threads: int


def _added(group_of_row: Integers, rows: Integers, groups: int) -> Integers:
    """Rows whose group is NONE go to a last one, which is dropped."""
    sums = np.zeros((groups + 1, rows.shape[1]), np.int64)
    order = np.argsort(group_of_row, kind="stable")
    used, starts = np.unique(group_of_row[order], return_index=True)
    if len(used):
        sums[used] = np.add.reduceat(rows[order], starts)
    return sums[:-1]


def _time_of_samples(samples: Table) -> Integers:
    """The columns of _TIME, and the number of samples."""
    within, user, kernel = (samples.column(name) for name in ("within", "ns", "kernel_ns"))
    is_own = (within != _MPI) & (within != _OPENMP)
    return np.column_stack([user * is_own, kernel * is_own, (user + kernel) * (within == _MPI),
                            (user + kernel) * (within == _OPENMP), samples.column("samples")])


class BlockFigures:
    def __init__(self, flow: Flow, traffic: Optional[Table], timed: Pass,
                 most_threads: int) -> None:
        blocks = len(flow.starts)
        self._counts = flow.counts
        self._traffic = traffic and Table(traffic.names[1:], _added(
            flow.block_at(traffic.column("address")), traffic.rows[:, 1:], blocks))
        self._time = _added(flow.block_at(timed.samples.column("address")),
                            _time_of_samples(timed.samples), blocks)
        is_own = timed.samples.column("within") == 0
        self._sampled = self._time.copy()
        self._recording = _added(flow.block_at(timed.samples.column("address")),
                                 (timed.samples.column("recording_ns") * is_own)[:, None], blocks)
        self._by_thread = timed.by_thread._replace(address=flow.block_at(timed.by_thread.address))
        self._most_threads = most_threads

    def take_off_recording(self, function_of_block: Integers, loop_of_block: Integers) -> None:
        """Once for each block, so that loops still add up to their function. A loop that ran too
        little in the plain copies goes by its function."""
        if not self._traffic:
            return
        rows = np.column_stack([self._time[:, 0], self._recording[:, 0], *map(
            self._traffic.column, ("accesses", "recorded_accesses"))])
        shares = np.zeros(len(rows))
        for group in function_of_block, loop_of_block:
            of_group = added_share(*_added(group, rows, int(group.max(initial=0)) + 1).T)[group]
            shares = np.where((group == NONE) | np.isnan(of_group), shares, of_group)
        self._time[:, 0] -= (shares * self._recording[:, 0]).astype(np.int64)

    def costs(self) -> NDArray[np.float64]:
        """Each block's flops, bytes and nanoseconds."""
        return np.column_stack([self._counts.column("flops"), self._counts.column("bytes"),
                                self._time[:, :len(_TIME)].sum(axis=1)]).astype(np.float64)

    def _threads(self, group_of_block: Integers, time: Integers) -> Integers:
        """The square of the time over the sum of each thread's square: n for n equal shares, and
        near 1 where one thread has nearly all. A sample's own square is noise, and is taken off."""
        blocks, threads, ns = self._by_thread
        width = int(threads.max(initial=0)) + 1
        pairs, of_row = np.unique((group_of_block[blocks] - NONE) * width + threads,
                                  return_inverse=True)
        squares = np.bincount(pairs // width, np.bincount(of_row, ns)**2, len(time) + 1)[1:]
        whole = time[:, :len(_TIME)].sum(axis=1).astype(np.float64)
        noise = whole**2 / np.maximum(time[:, -1], 1)
        estimate = (whole**2 - noise + 1) / (np.maximum(squares - noise, 0) + 1)
        return np.asarray(np.clip(np.rint(estimate), 1, self._most_threads), np.int64)

    def by_group(self, group_of_block: Integers, groups: int) -> List[Sums]:
        """A block whose group is NONE is in none."""
        time = _added(group_of_block, self._time, groups)
        counts = [dict(zip(self._counts.names, row))
                  for row in _added(group_of_block, self._counts.rows, groups).tolist()]
        sampled = _added(group_of_block, self._sampled, groups)
        teams = self._threads(group_of_block, sampled).tolist()
        traffic: List[Optional[Dict[str, int]]] = [None] * groups
        if self._traffic:
            sums = Table(self._traffic.names, _added(group_of_block, self._traffic.rows, groups))
            traffic = [dict(zip(sums.names, row)) for row in sums.rows.tolist()]
        return [Sums(each if each["count"] else None, moved if each["count"] else None,
                     dict(zip(_TIME, row)), row[-1], threads)
                for each, moved, row, threads in zip(counts, traffic, time.tolist(), teams)]

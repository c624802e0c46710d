"""The flow graph that ran: blocks that don't overlap, and the edges between them."""

from typing import List, NamedTuple, Optional, Tuple

import numpy as np
from numpy.typing import NDArray

from hpcprobes.roofline.profile.files import Integers, Table
from hpcprobes.roofline.profile.merge import Pass, find

JUMP, CALL, INDIRECT_JUMP = 0, 1, 2
NONE = -1


class Edges(NamedTuple):
    """The block at the target's address is NONE where that code wasn't counted."""

    source: Integers
    target: Integers
    address: Integers
    kind: Integers
    times: Integers

    def where(self, chosen: NDArray[np.bool_]) -> "Edges":
        return Edges(*(column[chosen] for column in self))


class Flow(NamedTuple):
    """Blocks are in the order of their addresses. A sample outside all counted blocks has one of
    its own, a byte long, which never ran."""

    starts: Integers
    ends: Integers
    counts: Table
    edges: Edges

    @property
    def runs(self) -> Integers:
        return self.counts.column("count")

    def block_at(self, addresses: Integers) -> Integers:
        return _holding(self.starts, self.ends, addresses)


def _holding(starts: Integers, ends: Integers, addresses: Integers) -> Integers:
    if not len(starts):
        return np.full(len(addresses), NONE)
    blocks = np.searchsorted(starts, addresses, "right") - 1
    return np.where((blocks >= 0) & (addresses < ends[blocks]), blocks, NONE)


def _share_out(row: Integers, known: Integers, count: int) -> Integers:
    """One process's block among the pieces that others cut it into, by what a run of each costs.
    `count` is the column of runs. Whatever is left goes to a piece that no process has alone."""
    runs = known[:, count]
    shares = np.zeros_like(known)
    left = row.copy()
    rest = int(np.argmin(runs)) if not runs.all() else len(known) - 1
    for piece in np.flatnonzero(runs).tolist():
        shares[piece] = np.minimum(np.rint(known[piece] / runs[piece] * row[count]), left)
        left -= shares[piece]
    shares[rest] += left
    shares[:, count] = row[count]
    return shares


def _disjoint(blocks: Table) -> Tuple[Integers, Integers, Table, List[Tuple[int, int]]]:
    """The starts, ends and counts of the pieces, and the address and count of each cut that a
    block ran through."""
    starts = blocks.column("address")
    ends = starts + blocks.column("size")
    counts = blocks.only(blocks.names[2:])
    cuts = np.unique(np.r_[starts, ends])
    first, last = np.searchsorted(cuts, starts), np.searchsorted(cuts, ends)
    is_whole = last - first == 1
    known = np.zeros((len(cuts), len(counts.names)), np.int64)
    np.add.at(known, first[is_whole], counts.rows[is_whole])
    sums = known.copy()
    is_used = np.zeros(len(cuts), bool)
    is_used[first] = True
    crossed = []
    count = counts.names.index("count")
    for index in np.flatnonzero(~is_whole).tolist():
        pieces = slice(first[index], last[index])
        sums[pieces] += _share_out(counts.rows[index], known[pieces], count)
        is_used[pieces] = True
        crossed += [(cut, counts.rows[index, count]) for cut in cuts[pieces][1:].tolist()]
    used = np.flatnonzero(is_used)
    return cuts[used], cuts[used + 1], Table(counts.names, sums[used]), crossed


def build_flow(counted: Optional[Pass], sampled: Integers) -> Flow:
    """`sampled` has the addresses of the samples."""
    nothing = Table(("address", "size", "count"), np.zeros((0, 3), np.int64))
    starts, ends, counts, crossed = _disjoint(counted.blocks if counted else nothing)
    extra = np.unique(sampled[_holding(starts, ends, sampled) == NONE])
    order = np.argsort(np.r_[starts, extra])
    starts, ends = np.r_[starts, extra][order], np.r_[ends, extra + 1][order]
    rows = np.r_[counts.rows, np.zeros((len(extra), len(counts.names)), np.int64)][order]

    steps = np.array([(cut, cut, JUMP, times) for cut, times in crossed], np.int64).reshape(-1, 4)
    end, address, kind, times = (np.r_[counted.edges.rows, steps] if counted else steps).T
    flow = Flow(starts, ends, Table(counts.names, rows),
                Edges(find(ends, end), find(starts, address), address, kind, times))
    has_run = np.r_[flow.runs > 0, False]
    target = flow.edges.target
    edges = flow.edges._replace(target=np.where(has_run[target], target, NONE))
    return flow._replace(edges=edges.where((edges.source != NONE) & (times > 0)))

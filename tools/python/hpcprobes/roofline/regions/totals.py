"""Adds up one file's rows, for each run and region. The work per row is all numpy's."""

from itertools import compress, repeat
from typing import Any, Iterator, List, NamedTuple, Optional, Tuple

import numpy as np
from numpy.typing import NDArray

from hpcprobes.roofline.samples import TYPES, Samples


class AtLocation(NamedTuple):
    location: str
    nanoseconds: int
    flops: int
    bytes: int
    # The mean over the region's time, so a thread that worked elsewhere in some calls counts less.
    threads: float


class Locations(NamedTuple):
    """A part of the columns that a file's totals share. An object for each would take ten times
    the memory."""

    columns: Tuple[NDArray[Any], ...]
    start: int
    stop: int

    def rows(self) -> Iterator[AtLocation]:
        return map(AtLocation, *(column[self.start:self.stop].tolist() for column in self.columns))


class Total(NamedTuple):
    run: int
    region: str
    calls: int
    # Of each call's slowest location, and of its mean busy location.
    nanoseconds: int
    mean_nanoseconds: float
    # Of each call's busiest thread.
    peak_flops: float
    mean_flops: float
    types: Tuple[str, ...]
    # Where the counts of its PARTIAL rows came from, if that is known.
    source: Optional[str]
    locations: Locations


class _Groups:
    """The elements that have equal keys, in the order of the keys."""

    def __init__(self, keys: NDArray[np.int64]) -> None:
        self.keys, self.of_element, self.sizes = np.unique(
            keys, return_inverse=True, return_counts=True)

    def sums(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(self.of_element, values, len(self.keys)).astype(np.float64)

    def exact_sums(self, values: NDArray[np.uint64]) -> NDArray[Any]:
        """Counts can pass 64 bits. A float holds the sums of their quarters without rounding."""
        largest = int(values.max(initial=0))
        fits = largest * int(self.sizes.max(initial=0)) < 2**63
        sums = np.zeros(len(self.keys), np.int64 if fits else object)
        for shift in range(0, largest.bit_length(), 16):
            quarter = (values >> np.uint64(shift)) & np.uint64(0xFFFF)
            whole = self.sums(quarter.astype(np.float64)).astype(np.int64)
            sums += whole.astype(sums.dtype) << shift
        return sums


def _at_locations(samples: Samples, rows: NDArray[np.void], total_of_row: NDArray[np.int64],
                  share_of_time: NDArray[np.float64], totals: int) -> Iterator[Locations]:
    places = _Groups(total_of_row * len(samples.locations) + rows["location"])
    total_of_place, locations = np.divmod(places.keys, len(samples.locations))
    columns = (np.array(samples.locations, object)[locations],
               *(places.exact_sums(rows[name]) for name in ("nanoseconds", "flops", "bytes")),
               places.sums(rows["threads"] * share_of_time))
    bounds = np.searchsorted(total_of_place, np.arange(totals + 1)).tolist()
    return map(Locations, repeat(columns), bounds, bounds[1:])


def _sources_of_runs(samples: Samples) -> List[Optional[str]]:
    """A run has one source of counts, which its PARTIAL rows don't name but its others do."""
    seen = np.zeros((len(samples.runs), len(TYPES)), bool)
    seen[samples.rows["run"], samples.rows["type"]] = True
    named = [list(compress(TYPES[:-1], types)) for types in seen.tolist()]
    return [types[0] if len(types) == 1 else None for types in named]


def _types(totals: _Groups, rows: NDArray[np.void], starts: NDArray[np.int64]) -> List[
        Tuple[str, ...]]:
    masks = np.zeros(len(totals.keys), np.int32)
    np.bitwise_or.at(masks, totals.of_element, np.bitwise_or.reduceat(1 << rows["type"], starts))
    named = [tuple(name for bit, name in enumerate(TYPES) if mask >> bit & 1)
             for mask in range(1 << len(TYPES))]
    return [named[mask] for mask in masks.tolist()]


def add_up(samples: Samples) -> List[Total]:
    """Within a stop, counts add and time is the longest. Between stops, both add."""
    rows = samples.rows
    if len(rows) == 0:
        return []
    starts = np.flatnonzero(np.diff(rows["stop"], prepend=-1))
    totals = _Groups(rows["run"][starts].astype(np.int64) * len(samples.regions)
                     + rows["region"][starts])
    is_busy = (rows["threads"] | rows["nanoseconds"] | rows["flops"] | rows["bytes"]) > 0

    def in_each_stop(column: str) -> NDArray[np.float64]:
        return np.asarray(np.add.reduceat(rows[column].astype(np.float64), starts))

    longest = np.maximum.reduceat(rows["nanoseconds"], starts)
    busy_locations = np.maximum(np.add.reduceat(is_busy.astype(np.int64), starts), 1)
    busiest = np.maximum.reduceat(rows["flops"] / np.maximum(rows["threads"], 1), starts)
    # A call that took no time still tells how many threads there were.
    weights = np.maximum(longest, 1).astype(np.float64)
    share_of_time = weights / totals.sums(weights)[totals.of_element]
    busy = rows if is_busy.all() else rows[is_busy]
    runs, regions = (column.tolist() for column in np.divmod(totals.keys, len(samples.regions)))
    return list(map(
        Total, runs, map(samples.regions.__getitem__, regions),
        totals.sizes.tolist(), totals.exact_sums(longest).tolist(),
        totals.sums(in_each_stop("nanoseconds") / busy_locations).tolist(),
        totals.sums(busiest).tolist(),
        totals.sums(in_each_stop("flops") / np.maximum(in_each_stop("threads"), 1)).tolist(),
        _types(totals, rows, starts), map(_sources_of_runs(samples).__getitem__, runs),
        _at_locations(samples, busy, totals.of_element[busy["stop"]], share_of_time[busy["stop"]],
                      len(runs))))

"""Adds up one file's rows, for each run and region. The work per row is all numpy's."""

from typing import Iterator, List, NamedTuple, Tuple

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
    locations: List[AtLocation]


class _Groups:
    """The elements that have equal keys, in the order of the keys."""

    def __init__(self, keys: NDArray[np.int64]) -> None:
        self.keys, self.of_element, self.sizes = np.unique(
            keys, return_inverse=True, return_counts=True)

    def sums(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(self.of_element, values, len(self.keys)).astype(np.float64)

    def exact_sums(self, values: NDArray[np.uint64]) -> List[int]:
        """Counts can pass 64 bits. A float holds the sums of their quarters without rounding."""
        sums = np.zeros(len(self.keys), object)
        for shift in range(0, int(values.max(initial=0)).bit_length(), 16):
            quarter = (values >> np.uint64(shift)) & np.uint64(0xFFFF)
            sums += self.sums(quarter.astype(np.float64)).astype(np.int64).astype(object) << shift
        return list(sums)


def _at_locations(samples: Samples, rows: NDArray[np.void], total_of_row: NDArray[np.int64],
                  share_of_time: NDArray[np.float64]) -> Iterator[Tuple[int, AtLocation]]:
    places = _Groups(total_of_row * len(samples.locations) + rows["location"])
    totals, locations = np.divmod(places.keys, len(samples.locations))
    return zip(totals.tolist(), map(
        AtLocation, [samples.locations[index] for index in locations.tolist()],
        places.exact_sums(rows["nanoseconds"]), places.exact_sums(rows["flops"]),
        places.exact_sums(rows["bytes"]), places.sums(rows["threads"] * share_of_time).tolist()))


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
    runs, regions = np.divmod(totals.keys, len(samples.regions))
    result = list(map(
        Total, runs.tolist(), [samples.regions[index] for index in regions.tolist()],
        totals.sizes.tolist(), totals.exact_sums(longest),
        totals.sums(in_each_stop("nanoseconds") / busy_locations).tolist(),
        totals.sums(busiest).tolist(),
        totals.sums(in_each_stop("flops") / np.maximum(in_each_stop("threads"), 1)).tolist(),
        _types(totals, rows, starts), [[] for _ in totals.keys]))

    # A call that took no time still tells how many threads there were.
    weights = np.maximum(longest, 1).astype(np.float64)
    share_of_time = weights / totals.sums(weights)[totals.of_element]
    busy = rows[is_busy]
    for total, place in _at_locations(samples, busy, totals.of_element[busy["stop"]],
                                      share_of_time[busy["stop"]]):
        result[total].locations.append(place)
    return result

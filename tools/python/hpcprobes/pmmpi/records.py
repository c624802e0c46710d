"""The record of a log, as numpy sees it."""

from typing import Iterator, Tuple

import numpy as np
from numpy.typing import NDArray

FIELDS = (
    "rank", "time", "step", "substep",
    "node_w", "cpu_w", "memory_w", "node_j", "cpu_j", "memory_j", "cpu0_c", "cpu1_c",
)
RECORD = np.dtype([(name, np.float64) for name in FIELDS])
BASELINE_STEP, EDGE_SUBSTEP = -1, 1

Records = NDArray[np.void]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
Ranks = NDArray[np.uint32]

# The NaN that the `model` source puts in cpu_j.
_ESTIMATE_MARK = 0x7FF8000000657374
# Far above any time, power or energy, and low enough that no sum or product of them overflows.
_LARGEST_VALUE = 1e30


def sane(values: Floats) -> Floats:
    """A copy, with a quiet NaN for whatever is no reading."""
    copy = values.copy()
    with np.errstate(invalid="ignore"):
        copy[~(np.abs(copy) < _LARGEST_VALUE)] = np.nan
    return copy


def is_estimate(records: Records) -> bool:
    """True if the model made any of these records. It needs no metadata."""
    return bool((records["cpu_j"].view(np.uint64) == np.uint64(_ESTIMATE_MARK)).any())


def has_labels(records: Records) -> Flags:
    """Whether each has a whole rank, step and sub-step."""
    labels = np.array([records["rank"], records["step"], records["substep"]])
    with np.errstate(invalid="ignore"):
        are_whole = (np.abs(labels) <= 2**31) & (labels == np.trunc(labels))
        return np.asarray(are_whole.all(axis=0) & (labels[0] >= 0))


def blanks(records: Records) -> Indices:
    """Where the records of zeros are, which a kill during a merge leaves."""
    places = np.flatnonzero(records["time"].view(np.uint64) == 0)
    return np.asarray(places[~_matrix(records)[places].view(np.uint64).any(axis=1)])


def order_by_rank(records: Records) -> Tuple[Indices, Ranks]:
    """The order that groups the records by rank, without blanks, and their ranks in it."""
    ranks = records["rank"].astype(np.uint32)
    # numpy has a radix sort for 16 bits.
    order = np.argsort(ranks.astype(np.uint16) if ranks.max() < 2**16 else ranks, kind="stable")
    blank = blanks(records)
    order = order[~np.isin(order, blank)] if len(blank) else order
    return order, ranks[order]


def are_new(ranks: Ranks) -> Flags:
    """Whether each differs from the one before it."""
    return np.asarray(np.concatenate([[True], ranks[1:] != ranks[:-1]])[:len(ranks)])


def places_by_rank(records: Records) -> Iterator[Tuple[int, Indices]]:
    """Each rank in turn, and where its records are."""
    order, ranks = order_by_rank(records)
    starts = np.flatnonzero(are_new(ranks))
    return zip(ranks[starts].tolist(), np.split(order, starts[1:]))


def _matrix(records: Records) -> Floats:
    """numpy copies the rows of a matrix several times faster than structures."""
    return records.view(np.float64).reshape(-1, len(FIELDS))


def columns(records: Records) -> Floats:
    """A row of sane values for each of FIELDS."""
    return sane(_matrix(records).T)


def taken(records: Records, places: Indices) -> Records:
    return np.asarray(np.take(_matrix(records), places, axis=0).view(RECORD)[:, 0])


def joined(*pieces: Records) -> Records:
    return np.asarray(np.concatenate([_matrix(piece) for piece in pieces]).view(RECORD)[:, 0])

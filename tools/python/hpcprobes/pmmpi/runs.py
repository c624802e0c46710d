"""Cuts a log into its runs, and each run into its nodes."""

from dataclasses import dataclass
from typing import Dict, Iterator, List

import numpy as np
from numpy.typing import NDArray

from hpcprobes.pmmpi.log import FIELDS, RECORD, Indices, Log, Records
from hpcprobes.pmmpi.metadata import RunMetadata, metadata_by_first_record
from hpcprobes.pmmpi.state import LogError

BASELINE_STEP, EDGE_SUBSTEP = -1, 1
MOST_RUNS = 10_000
# A node counts once for each run that it is in.
MOST_NODES = 200_000
# The two records of a baseline stand around a barrier that every rank has just come to.
_LONGEST_BASELINE_SECONDS = 60


@dataclass
class Run:
    """`positions` says where each rank's records are in the log, in their order."""

    log: Log
    # Counts from 1.
    number: int
    first_record: int
    positions: Dict[int, Indices]
    metadata: RunMetadata

    def records(self, rank: int) -> Records:
        # As rows of a matrix, which numpy copies several times faster than structures.
        matrix = self.log.records.view(np.float64).reshape(-1, len(FIELDS))
        return np.asarray(np.take(matrix, self.positions[rank], axis=0).view(RECORD)[:, 0])


def _described_runs(log: Log, is_baseline: NDArray[np.bool_]) -> Dict[int, RunMetadata]:
    records = log.records
    return {first: metadata for first, metadata in metadata_by_first_record(log.metadata).items()
            if 0 <= first < len(records) and is_baseline[first]
            and metadata.fits(int(records["rank"][first]), records["time"][first])}


def _later_baselines(log: Log, order: Indices, is_baseline: NDArray[np.bool_]) -> Indices:
    """Where in `order` a rank starts again.

    That is at a baseline record that follows any other label. But a run may die with nothing after
    its baseline, which is at most two records, close together.
    """
    places = np.flatnonzero(is_baseline[order])
    pauses = np.diff(log.records["time"][order[places]], prepend=-np.inf)
    follows = (np.diff(places, prepend=-2) == 1) & (pauses >= 0)
    follows &= pauses <= _LONGEST_BASELINE_SECONDS
    follows &= np.diff(log.records["rank"][order[places]], prepend=-1) == 0
    counts = np.arange(len(places))
    in_a_row = counts - np.maximum.accumulate(np.where(follows, 0, counts))
    return np.asarray(places[in_a_row % 2 == 0])


def _pieces(log: Log, is_baseline: NDArray[np.bool_], start: int, end: int) -> List[Indices]:
    """The positions of each node in each run of that part of the log, by their first record."""
    ranks = log.records["rank"][start:end].astype(np.uint32)
    order = np.argsort(ranks, kind="stable")
    ranks = ranks[order]
    order += start
    new_ranks = np.append(0, 1 + np.flatnonzero(ranks[1:] != ranks[:-1]))
    cuts = np.union1d(new_ranks, _later_baselines(log, order, is_baseline))
    _check_limit(log, len(cuts), MOST_NODES, "nodes, over all its runs")
    return sorted(np.split(order, cuts[1:]), key=lambda piece: int(piece[0]))


def _grouped(log: Log, is_baseline: NDArray[np.bool_],
             pieces: List[Indices]) -> Iterator[Dict[int, Indices]]:
    """Runs follow one another in the file, so one has ended when any of its ranks starts again."""
    run: Dict[int, Indices] = {}
    for piece in pieces:
        rank = int(log.records["rank"][piece[0]])
        if rank in run:
            # A rank that is new to the log may have been first with the next run's baseline.
            early = {other: its for other, its in run.items()
                     if other < rank and its[-1] > piece[0] and is_baseline[its[0]:piece[0]].all()}
            yield {other: its for other, its in run.items() if other not in early}
            run = early
        run[rank] = piece
    yield run


def _check_limit(log: Log, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LogError(f"{log.path} has more than {limit:,} {what}; start a new log more often")


def split_runs(log: Log) -> List[Run]:
    """In the order they were logged. The metadata is used where it fits the records."""
    records = log.records
    is_baseline = (records["step"] == BASELINE_STEP) & (records["substep"] == EDGE_SUBSTEP)
    described = _described_runs(log, is_baseline)
    starts = sorted({0, *described}) if len(records) else []
    runs: List[Run] = []
    node_count = 0
    for start, end in zip(starts, [*starts[1:], len(records)]):
        for positions in _grouped(log, is_baseline, _pieces(log, is_baseline, start, end)):
            first = min(int(its[0]) for its in positions.values())
            metadata = described.get(first, RunMetadata())
            runs.append(Run(log, len(runs) + 1, first, dict(sorted(positions.items())), metadata))
            node_count += len(positions)
            _check_limit(log, len(runs), MOST_RUNS, "runs")
            _check_limit(log, node_count, MOST_NODES, "nodes, over all its runs")
    return runs

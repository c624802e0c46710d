"""Cuts a log into its runs, and each run into its nodes, without holding it in memory."""

from dataclasses import dataclass
from typing import Dict, Iterator, List, Optional, Tuple

import numpy as np

from hpcprobes.pmmpi.log import LogError, LogFile
from hpcprobes.pmmpi.metadata import RunMetadata, metadata_by_first_record
from hpcprobes.pmmpi.records import (BASELINE_STEP, EDGE_SUBSTEP, Records, are_new, joined,
                                     order_by_rank, places_by_rank, sane, taken)

MOST_RUNS = 10_000
# A node counts once for each run that it is in.
MOST_NODES = 200_000
# The most records of one node that are worked on at once.
PIECE_RECORDS = 1 << 15
# A window of the log has enough records of each node to pay for numpy's calls, up to 240 MB.
_WINDOW_RECORDS_A_NODE, _LARGEST_WINDOW = 1 << 12, 2_500_000
_INDEX_WINDOW = 1 << 18
# The two records of a baseline stand around a barrier that every rank has just come to.
_LONGEST_BASELINE_SECONDS = 60


@dataclass
class Track:
    """One node's records in one run. `first` and `last` are positions in the log."""

    rank: int
    first: int
    start_time: float
    starts_with_baseline: bool
    # How many of the log's records before `first` are not baselines.
    others_before: int
    last: int = 0
    length: int = 0
    end_time: float = 0
    # Without the time by which the clock went back. NaN if a record has no time.
    seconds: float = 0
    # Any step but 0 and the baseline's.
    has_steps: bool = False

    def takes_baseline_at(self, time: float) -> bool:
        """A run may die with nothing after its baseline: at most two records, close together."""
        return (self.length == 1 and self.starts_with_baseline
                and 0 <= time - self.start_time <= _LONGEST_BASELINE_SECONDS)


def _pieces(tracks: Dict[int, Track], position: int,
            window: Records) -> Iterator[Tuple[Track, Records]]:
    for rank, places in places_by_rank(window):
        if rank not in tracks:
            continue
        track = tracks[rank]
        low, high = places.searchsorted([track.first - position, track.last + 1 - position])
        for start in range(low, high, PIECE_RECORDS):
            yield track, taken(window, places[start:min(start + PIECE_RECORDS, high)])


@dataclass
class Run:
    log: LogFile
    # Counts from 1.
    number: int
    first_record: int
    # By rank, in order.
    tracks: Dict[int, Track]
    metadata: RunMetadata

    def _windows(self, tracks: Dict[int, Track]) -> Iterator[Tuple[int, Records]]:
        size = min(max(len(tracks) * _WINDOW_RECORDS_A_NODE, PIECE_RECORDS), _LARGEST_WINDOW)
        return self.log.windows(min(track.first for track in tracks.values()),
                                max(track.last for track in tracks.values()) + 1, size, "adding up")

    def pieces(self, rank: Optional[int] = None) -> Iterator[Tuple[Track, Records]]:
        """The records of every node, or of one, in order and PIECE_RECORDS at a time or fewer."""
        tracks = self.tracks if rank is None else {rank: self.tracks[rank]}
        for position, window in self._windows(tracks):
            yield from _pieces(tracks, position, window)

    def records(self, rank: int) -> Records:
        return joined(*(records for _, records in self.pieces(rank)))

    def check_times(self) -> None:
        timeless = {rank: track for rank, track in self.tracks.items() if np.isnan(track.seconds)}
        for position, window in self._windows(timeless) if timeless else ():
            for place in np.flatnonzero(np.isnan(sane(window["time"])))[:1]:
                raise LogError(f"{self.log.path} is damaged: record {position + place + 1} has "
                               "no time")


def _check_limit(log: LogFile, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LogError(f"{log.path} has more than {limit:,} {what}; start a new log more often")


class _Index:
    """Finds the tracks of a log in one pass. A rank starts another at each new baseline."""

    def __init__(self, log: LogFile) -> None:
        self._log = log
        self._count = self._others = self.blank_count = 0
        self._latest: Dict[int, Track] = {}

    def tracks_between(self, start: int, stop: int) -> List[Track]:
        """By their first record. None of them goes on from before `start`."""
        self._latest = {}
        tracks: List[Track] = []
        for position, window in self._log.windows(start, stop, _INDEX_WINDOW):
            self._log.check_labels(window, position)
            tracks += self._new_tracks(position, window)
        return sorted(tracks, key=lambda track: track.first)

    def _new_tracks(self, position: int, window: Records) -> Iterator[Track]:
        order, ranks = order_by_rank(window)
        self.blank_count += len(window) - len(order)
        steps = window["step"].copy()
        is_baseline = (steps == BASELINE_STEP) & (window["substep"] == EDGE_SUBSTEP)
        others = self._others + np.cumsum(~is_baseline)
        self._others = int(others[-1])
        if not len(order):
            return

        # A segment is a rank's records from one baseline record up to the next.
        starts = np.flatnonzero(is_baseline[order] | are_new(ranks))
        ends = np.append(starts[1:], len(order)) - 1
        times = sane(window["time"])[order]
        advances = np.maximum(np.diff(times, prepend=0), 0)
        advances[starts] = 0 * times[starts]
        has_steps = np.logical_or.reduceat(((steps != 0) & (steps != BASELINE_STEP))[order], starts)
        columns = (ranks[starts], order[starts], order[ends], ends + 1 - starts, times[starts],
                   times[ends], np.add.reduceat(advances, starts), has_steps)
        for rank, first, last, length, start, end, seconds, stepped in zip(
                *(column.tolist() for column in columns)):
            track = self._latest.get(rank)
            if track is None or (is_baseline[first] and not track.takes_baseline_at(start)):
                self._count += 1
                _check_limit(self._log, self._count, MOST_NODES, "nodes, over all its runs")
                track = self._latest[rank] = Track(rank, position + first, start,
                                                   bool(is_baseline[first]),
                                                   int(others[first]) - (not is_baseline[first]),
                                                   end_time=start)
                yield track
            track.seconds += seconds + max(start - track.end_time, 0)
            track.last, track.end_time = position + last, end
            track.length += length
            track.has_steps |= stepped


def _grouped(tracks: List[Track]) -> Iterator[Dict[int, Track]]:
    """Runs follow one another in the file, so one has ended when any of its ranks starts again."""
    run: Dict[int, Track] = {}
    for track in tracks:
        if track.rank in run:
            # A rank that is new to the log may have been first with the next run's baseline.
            early = {rank: other for rank, other in run.items()
                     if rank < track.rank and other.last > track.first
                     and other.others_before == track.others_before}
            yield {rank: other for rank, other in run.items() if rank not in early}
            run = early
        run[track.rank] = track
    if run:
        yield run


def _described_runs(log: LogFile) -> Dict[int, RunMetadata]:
    def starts(first: int, metadata: RunMetadata) -> bool:
        _, window = next(log.windows(first, first + 1, 1))
        log.check_labels(window, first)
        record = window[0]
        return bool((record["step"], record["substep"]) == (BASELINE_STEP, EDGE_SUBSTEP)
                    and metadata.fits(int(record["rank"]), record["time"]))

    length = log.length
    return {first: metadata for first, metadata in metadata_by_first_record(log.metadata).items()
            if 0 <= first < length and starts(first, metadata)}


def split_runs(log: LogFile) -> List[Run]:
    """In the order they were logged. The metadata is used where it fits the records."""
    described = _described_runs(log)
    starts = sorted({0, *described}) if log.length else []
    index = _Index(log)
    runs: List[Run] = []
    for start, stop in zip(starts, [*starts[1:], log.length]):
        for tracks in _grouped(index.tracks_between(start, stop)):
            first = min(track.first for track in tracks.values())
            metadata = described.get(first, RunMetadata())
            runs.append(Run(log, len(runs) + 1, first, dict(sorted(tracks.items())), metadata))
            _check_limit(log, len(runs), MOST_RUNS, "runs")
    log.note_blanks(index.blank_count)
    return runs

"""A run's power through time, and its peak."""

import math
from typing import Dict, List, NamedTuple, Tuple

import numpy as np

from hpcprobes.pmmpi.analysis.breakdown import Labelled
from hpcprobes.pmmpi.analysis.intervals import COLUMNS, DOMAINS, TOTAL, Intervals, refresh_of
from hpcprobes.pmmpi.metadata import NodeMetadata
from hpcprobes.pmmpi.records import Floats
from hpcprobes.pmmpi.runs import Run

_MOST_BINS, _BINS_A_RECORD = 400, 20
# Over fewer refreshes than this, a counter's rise says less than the power that was logged.
_FEWEST_REFRESHES = 5
# Over a shorter time, a peak would come from the delay between reading the clock and the counter.
_SHORTEST_PEAK_SECONDS = 0.1
_FEWEST_PEAK_BINS, _MOST_PEAK_BINS = 1 << 12, 1 << 20
_MOST_MARKS = 16


class Timeline(NamedTuple):
    """Each array of watts has a value between each two `edges`, for one node."""

    edges: Floats
    # Over the nodes that have that column at that time.
    mean: Dict[str, Floats]
    # Of the nodes' totals.
    lowest: Floats
    highest: Floats
    # Of all the nodes together.
    peak_watts: float


class Marks:
    """(seconds, label) where one node's steps or phases begin, unless there are too many."""

    def __init__(self) -> None:
        self._marks: List[Tuple[float, int]] = []

    def add(self, spans: Labelled, starts: Floats) -> None:
        room = _MOST_MARKS + 1 - len(self._marks)
        for place in np.flatnonzero(spans.visits & (spans.labels != -1))[:room]:
            self._marks.append((float(starts[place]), int(spans.labels[place])))

    def listed(self) -> List[Tuple[float, int]]:
        return self._marks if len(self._marks) <= _MOST_MARKS else []


class Cursor:
    """How far one node has come: its unfinished bin, with each domain's joules and seconds."""

    def __init__(self, offset: float, refresh: float, edges: Floats) -> None:
        self.offset, self.refresh = offset, refresh
        self.bin = max(int(np.searchsorted(edges, offset)) - 1, 0)
        self.carried = np.zeros((2, len(DOMAINS)))


def _smoothed(piece: Intervals, domain: str, refresh: float) -> Floats:
    logged = piece.watts[domain][1:] * piece.seconds
    counted = piece.joules.get(domain)
    if counted is None:
        return np.where(logged > 0, logged, np.nan)
    return np.where((piece.seconds < _FEWEST_REFRESHES * refresh) & (logged > 0), logged, counted)


def _running_sum(values: Floats) -> Floats:
    sums = np.zeros(len(values) + 1)
    np.cumsum(values, out=sums[1:])
    return sums


def _offsets(run: Run) -> Dict[int, float]:
    """Linked calls start every node at one barrier. Under pmmpi-run each starts by itself, and only
    the wall clock says when."""
    starts = {}
    for rank, track in run.tracks.items():
        node = run.metadata.nodes.get(rank, NodeMetadata())
        start = node.on_wall_clock(track.start_time)
        if node.ended is not None and start is not None:
            starts[rank] = start
    first = min(starts.values(), default=0)
    return {rank: starts.get(rank, first) - first for rank in run.tracks}


class TimelineBuilder:
    def __init__(self, run: Run) -> None:
        self._offsets = _offsets(run)
        self._refreshes = {rank: refresh_of(run.metadata.nodes.get(rank, NodeMetadata()))
                           for rank in run.tracks}
        seconds = max(self._offsets[rank] + track.seconds for rank, track in run.tracks.items())
        records = max(track.length for track in run.tracks.values())
        bins = min(_MOST_BINS, _BINS_A_RECORD * records)
        self._edges = np.linspace(0, seconds, bins + 1)
        self._sums, self._counts = np.zeros((2, len(COLUMNS), bins))
        self._lowest, self._highest = np.full((2, bins), np.nan)

        refresh = max(self._refreshes.values())
        most = min(max(2 * records, _FEWEST_PEAK_BINS), _MOST_PEAK_BINS)
        bins = min(int(seconds / max(refresh, _SHORTEST_PEAK_SECONDS)), most) or seconds >= refresh
        self._peak_edges = np.linspace(0, seconds, int(bins) + 1)
        self._peak_joules = np.zeros(int(bins))

    def cursor(self, rank: int) -> Cursor:
        return Cursor(self._offsets[rank], self._refreshes[rank], self._edges)

    def _add_to_peak(self, times: Floats, so_far: Floats) -> None:
        low, high = np.searchsorted(self._peak_edges, times[[0, -1]])
        low = max(low - 1, 0)
        at_edges = np.interp(self._peak_edges[low:high + 1], times, so_far)
        self._peak_joules[low:high] += at_edges[1:] - at_edges[:-1]

    def _add_watts(self, first: int, watts: Floats, parts: Tuple[str, ...]) -> None:
        """`watts` has a row for each domain, and a column for each bin from `first`."""
        bins = slice(first, first + watts.shape[1])
        total = watts[[DOMAINS.index(name) for name in parts or DOMAINS[:1]]].sum(axis=0)
        columns = np.vstack([total, watts])
        known = ~np.isnan(columns)
        self._sums[:, bins] += np.where(known, columns, 0)
        self._counts[:, bins] += known
        np.fmin(self._lowest[bins], total, out=self._lowest[bins])
        np.fmax(self._highest[bins], total, out=self._highest[bins])

    def add(self, cursor: Cursor, piece: Intervals, parts: Tuple[str, ...], is_last: bool) -> None:
        times = piece.elapsed + cursor.offset
        end = max(int(np.searchsorted(self._edges[:-1], times[-1], "right")), cursor.bin + 1)
        points = np.concatenate([times[:1], self._edges[cursor.bin + 1:end], times[-1:]])
        # Joules, and the seconds for which they are known, up to each point.
        so_far = np.zeros((2, len(DOMAINS), len(points)))
        total = np.zeros(len(times))
        for row, domain in enumerate(DOMAINS):
            if domain not in piece.watts:
                continue
            joules, known_seconds = _smoothed(piece, domain, cursor.refresh), points
            unknown = np.isnan(joules)
            if unknown.all():
                continue
            if unknown.any():
                joules[unknown] = 0
                known_seconds = np.interp(points, times, _running_sum(piece.seconds * ~unknown))
            running = _running_sum(joules)
            so_far[:, row] = np.interp(points, times, running), known_seconds
            if domain in parts:
                total += running
        self._add_to_peak(times, total)

        in_bins = so_far[..., 1:] - so_far[..., :-1]
        in_bins[..., 0] += cursor.carried
        joules, seconds = in_bins if is_last else in_bins[..., :-1]
        watts = np.divide(joules, seconds, out=np.full(joules.shape, np.nan),
                          where=seconds > self._edges[1] / 1000)
        self._add_watts(cursor.bin, watts, parts)
        cursor.bin, cursor.carried = end - 1, in_bins[..., -1].copy()

    def timeline(self) -> Timeline:
        mean = self._sums / np.where(self._counts, self._counts, np.nan)
        is_known = len(self._peak_joules) and self._counts[COLUMNS.index(TOTAL)].any()
        peak = float(self._peak_joules.max() / self._peak_edges[1]) if is_known else math.nan
        return Timeline(self._edges, dict(zip(COLUMNS, mean)), self._lowest, self._highest, peak)

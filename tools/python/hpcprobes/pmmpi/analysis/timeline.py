"""A run's power through time, and its peak."""

import math
from typing import Dict, List, NamedTuple, Optional, Tuple

import numpy as np

from hpcprobes.pmmpi.analysis.breakdown import Labelled
from hpcprobes.pmmpi.analysis.intervals import COLUMNS, DOMAINS, Intervals, added, refresh_of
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


class _Running(NamedTuple):
    """Up to each record of a piece: a domain's energy, and for how long it is known."""

    joules: Floats
    # None if it is known throughout.
    seconds: Optional[Floats]


def _running_sum(values: Floats) -> Floats:
    sums = np.zeros(len(values) + 1)
    values.cumsum(out=sums[1:])
    return sums


def _running(piece: Intervals, domain: str, refresh: float) -> Optional[_Running]:
    logged = piece.watts[domain][1:] * piece.seconds
    takes_logged, counted = logged > 0, piece.joules.get(domain, np.nan)
    if domain in piece.joules:
        is_vague = piece.seconds < _FEWEST_REFRESHES * refresh
        if refresh >= _SHORTEST_PEAK_SECONDS:
            # A reading may be one refresh old, so the counter can't show a smaller difference,
            # and its first rise may hold energy from before the run.
            is_vague |= np.abs(counted - logged) <= piece.watts[domain][1:] * refresh
            counted = np.where((piece.elapsed[:-1] < refresh) & (piece.seconds < refresh), np.nan,
                               counted)
        takes_logged &= is_vague
    joules = np.where(takes_logged, logged, counted)
    known = ~np.isnan(joules)
    if known.all():
        return _Running(_running_sum(joules), None)
    return _Running(_running_sum(np.where(known, joules, 0)), _running_sum(piece.seconds * known)) \
        if known.any() else None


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
    """Without `has_bins` it finds only the peak, which is quicker."""

    def __init__(self, run: Run, has_bins: bool) -> None:
        self._has_bins, self._has_total = has_bins, False
        self._offsets = _offsets(run)
        self._refreshes = {rank: refresh_of(run.metadata.nodes.get(rank, NodeMetadata()))
                           for rank in run.tracks}
        seconds = max(self._offsets[rank] + track.seconds for rank, track in run.tracks.items())
        records = max(track.length for track in run.tracks.values())
        bins = min(_MOST_BINS, _BINS_A_RECORD * records) * has_bins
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
        self._has_total = True
        low, high = self._peak_edges.searchsorted([times[0], times[-1]]).tolist()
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

    def _add_to_bins(self, cursor: Cursor, piece: Intervals, running: Dict[str, _Running],
                     parts: Tuple[str, ...], is_last: bool) -> None:
        times = piece.elapsed + cursor.offset
        end = max(int(self._edges[:-1].searchsorted(times[-1], "right")), cursor.bin + 1)
        points = np.concatenate([times[:1], self._edges[cursor.bin + 1:end], times[-1:]])
        so_far = np.zeros((2, len(DOMAINS), len(points)))
        for domain, (joules, seconds) in running.items():
            so_far[0, DOMAINS.index(domain)] = np.interp(points, times, joules)
            so_far[1, DOMAINS.index(domain)] = \
                points if seconds is None else np.interp(points, times, seconds)
        in_bins = so_far[..., 1:] - so_far[..., :-1]
        in_bins[..., 0] += cursor.carried
        bin_joules, bin_seconds = in_bins if is_last else in_bins[..., :-1]
        watts = np.divide(bin_joules, bin_seconds, out=np.full(bin_joules.shape, np.nan),
                          where=bin_seconds > self._edges[1] / 1000)
        self._add_watts(cursor.bin, watts, parts)
        cursor.bin, cursor.carried = end - 1, in_bins[..., -1].copy()

    def add(self, cursor: Cursor, piece: Intervals, parts: Tuple[str, ...], is_last: bool) -> None:
        wanted = [name for name in (DOMAINS if self._has_bins else parts) if name in piece.watts]
        found = ((name, _running(piece, name, cursor.refresh)) for name in wanted)
        running = {name: its for name, its in found if its}
        total = [running[name].joules for name in parts if name in running]
        if total:
            self._add_to_peak(piece.elapsed + cursor.offset, added(total))
        if self._has_bins:
            self._add_to_bins(cursor, piece, running, parts, is_last)

    def timeline(self) -> Timeline:
        mean = self._sums / np.where(self._counts, self._counts, np.nan)
        is_known = len(self._peak_joules) and self._has_total
        peak = float(self._peak_joules.max() / self._peak_edges[1]) if is_known else math.nan
        return Timeline(self._edges, dict(zip(COLUMNS, mean)), self._lowest, self._highest, peak)

"""A run's power through time. Clocks differ, so each node's time counts from its baseline."""

from typing import Dict, List, NamedTuple, Tuple

import numpy as np

from hpcprobes.pmmpi.analysis.intervals import COLUMNS, DOMAINS, TOTAL, Intervals
from hpcprobes.pmmpi.analysis.totals import Totals
from hpcprobes.pmmpi.log import Floats
from hpcprobes.pmmpi.runs import BASELINE_STEP

_MOST_BINS, _BINS_A_RECORD = 400, 20
# Over fewer refreshes than this, a counter's rise says less than the power that was logged.
_FEWEST_REFRESHES = 5
_MOST_STEP_MARKS = 16


class Timeline(NamedTuple):
    """Each array of watts has a value between each two `edges`, for one node."""

    edges: Floats
    # Over the nodes that have that column at that time.
    mean: Dict[str, Floats]
    # Of the nodes' totals.
    lowest: Floats
    highest: Floats
    # (seconds, step) where the first node's steps begin, unless there are too many to show.
    steps: List[Tuple[float, int]]


def _joules(node: Intervals, domain: str) -> Floats:
    counted = node.joules[domain]
    logged = node.watts[domain][1:] * node.seconds
    if np.isnan(counted).all():
        return np.where(logged > 0, logged, np.nan)
    is_brief = node.seconds < _FEWEST_REFRESHES * node.refresh
    return np.where(is_brief & (logged > 0), logged, counted)


def _binned_watts(node: Intervals, domain: str, edges: Floats) -> Floats:
    watts = np.full(len(edges) - 1, np.nan)
    joules = _joules(node, domain)
    known = ~np.isnan(joules)

    def in_bins(amounts: Floats) -> Floats:
        so_far = np.concatenate([[0], np.cumsum(np.where(known, amounts, 0))])
        return np.diff(np.interp(edges, node.elapsed, so_far))

    if known.any():
        seconds = np.diff(np.minimum(edges, node.elapsed[-1])) if known.all() else \
            in_bins(node.seconds)
        np.divide(in_bins(joules), seconds, out=watts, where=seconds > edges[1] / 1000)
    return watts


def _step_marks(node: Intervals) -> List[Tuple[float, int]]:
    steps = node.records["step"][:-1]
    starts = np.flatnonzero((np.diff(steps, prepend=np.nan) != 0) & (steps != BASELINE_STEP))
    if not 1 < len(starts) <= _MOST_STEP_MARKS:
        return []
    return [(float(node.elapsed[start]), int(steps[start])) for start in starts]


def timeline(totals: Totals) -> Timeline:
    run = totals.run
    bins = min(_MOST_BINS, _BINS_A_RECORD * max(map(len, run.positions.values())))
    edges = np.linspace(0, totals.usage.seconds, bins + 1)
    sums = {name: np.zeros(bins) for name in COLUMNS}
    counts = {name: np.zeros(bins) for name in COLUMNS}
    lowest = highest = np.full(bins, np.nan)
    marks: List[Tuple[float, int]] = []
    for rank in run.positions:
        node = Intervals(run, rank)
        watts = {name: _binned_watts(node, name, edges) for name in DOMAINS}
        watts[TOTAL] = np.sum([watts[name] for name in node.parts or DOMAINS[:1]], axis=0)
        for name in COLUMNS:
            sums[name] += np.nan_to_num(watts[name])
            counts[name] += ~np.isnan(watts[name])
        lowest, highest = np.fmin(lowest, watts[TOTAL]), np.fmax(highest, watts[TOTAL])
        if rank == totals.nodes[0].rank:
            marks = _step_marks(node)
    mean = {name: sums[name] / np.where(counts[name], counts[name], np.nan) for name in COLUMNS}
    return Timeline(edges, mean, lowest, highest, marks)

"""Adds a run's intervals up: for the job, each node, each step and each sub-step."""

import math
from dataclasses import dataclass
from typing import Dict, List, NamedTuple, Optional, Tuple, Union

import numpy as np

from hpcprobes.pmmpi.analysis.intervals import COLUMNS, TOTAL, Intervals, known_sum
from hpcprobes.pmmpi.log import Floats, Indices, sane
from hpcprobes.pmmpi.metadata import Gap, NodeMetadata
from hpcprobes.pmmpi.runs import BASELINE_STEP, Run

Selection = Union[slice, Indices]


def ratio(amount: float, whole: float) -> float:
    return amount / whole if whole > 0 else math.nan


class Usage(NamedTuple):
    """`joules` has the keys of COLUMNS, with NaN for what wasn't measured."""

    seconds: float
    joules: Dict[str, float]

    def watts(self, column: str = TOTAL) -> float:
        return ratio(self.joules[column], self.seconds)


@dataclass
class Node:
    """The fields that aren't explained are those of `Intervals`."""

    rank: int
    metadata: NodeMetadata
    usage: Usage
    # The time between the two records of each barrier, if it has any.
    waiting: Optional[Usage]
    accelerator_joules: List[float]
    # Taken over the time that each part was measured, so that nodes can be compared.
    watts: float
    hottest: float
    parts: Tuple[str, ...]
    meter_reads_low: bool
    estimated: bool
    refresh: float
    # Unix time.
    started: Optional[float]
    has_last_record: bool
    gaps: List[Gap]
    unread: int
    counter_falls: int
    clock_falls: int
    # The time for which a part of the total is unknown.
    unknown_seconds: float


def _add_known(totals: Floats, places: Indices, groups: Indices, values: Floats) -> None:
    """Adds each value to the total at its group's place, which is NaN until it gets one."""
    known = ~np.isnan(values)
    if not known.all():
        present, groups = np.unique(groups[known], return_inverse=True)
        places, values = places[present], values[known]
    # No total is below 0, and fmax takes the number where the other is NaN.
    totals[places] = np.fmax(totals[places], 0) + np.bincount(groups, values)


class Breakdown:
    """The usage of each value of a label, "step" or "substep". Arrays go with `labels`."""

    def __init__(self, run: Run, label: str) -> None:
        self._label = label
        records = run.log.records
        self.labels = np.unique(np.concatenate([
            np.unique(records[label][starts][self._counted(records["step"][starts])])
            for starts in (positions[:-1] for positions in run.positions.values())]))
        self.joules = {name: np.full(len(self.labels), np.nan) for name in COLUMNS}
        self._node_seconds = np.zeros(len(self.labels))
        self._nodes = np.zeros(len(self.labels))
        self._visits = np.zeros(len(self.labels))

    def _counted(self, steps: Floats) -> Selection:
        """What comes before the first step is a step of its own, and in no sub-step."""
        return slice(None) if self._label == "step" else np.flatnonzero(steps != BASELINE_STEP)

    def add(self, node: Intervals) -> None:
        steps = node.records["step"][:-1]
        counted = self._counted(steps)
        labels, groups = np.unique(node.records[self._label][:-1][counted], return_inverse=True)
        places = np.asarray(np.searchsorted(self.labels, labels))
        self._nodes[places] += 1
        self._node_seconds[places] += np.bincount(groups, node.seconds[counted])
        # A sub-step comes round again with each step, while a step lasts through its sub-steps.
        visits = np.diff(steps, prepend=np.nan) != 0 if self._label == "step" else \
            node.label_changes()
        self._visits[places] += np.bincount(groups, visits[counted])
        for name in COLUMNS:
            _add_known(self.joules[name], places, groups, node.joules[name][counted])

    def __len__(self) -> int:
        return len(self.labels)

    def usage(self, index: int) -> Usage:
        """Its time is the mean of the nodes that had that label."""
        return Usage(float(self._node_seconds[index] / self._nodes[index]),
                     {name: float(self.joules[name][index]) for name in COLUMNS})

    def seconds_a_visit(self) -> Floats:
        return self._node_seconds / self._visits


@dataclass
class Totals:
    """The job's time is that of its longest node, and its waiting time the nodes' mean."""

    run: Run
    usage: Usage
    waiting: Optional[Usage]
    nodes: List[Node]
    steps: Breakdown
    substeps: Breakdown
    unfinished: bool

    @property
    def estimated(self) -> bool:
        return any(node.estimated for node in self.nodes)

    @property
    def simulated(self) -> bool:
        return any(node.metadata.simulated for node in self.nodes)

    @property
    def started(self) -> Optional[float]:
        return self.nodes[0].started

    def nodes_with(self, column: str) -> int:
        return sum(not math.isnan(node.usage.joules[column]) for node in self.nodes)


def _usage(node: Intervals, chosen: Selection) -> Usage:
    return Usage(float(node.seconds[chosen].sum()),
                 {name: float(known_sum(node.joules[name][chosen])) for name in COLUMNS})


def _node(node: Intervals) -> Node:
    usage, waits = _usage(node, slice(None)), np.flatnonzero(node.barrier_waits())
    unknown = {name: float(node.seconds[np.isnan(node.joules[name])].sum()) for name in node.parts}
    watts = [ratio(usage.joules[name], usage.seconds - unknown[name]) for name in node.parts]
    temperatures = sane(np.concatenate([node.records["cpu0_c"], node.records["cpu1_c"]]))
    metadata = node.metadata
    started = None if metadata.unix_time is None or metadata.wtime is None else \
        metadata.unix_time + float(node.records["time"][0]) - metadata.wtime
    return Node(
        rank=node.rank, metadata=metadata, usage=usage,
        waiting=_usage(node, waits) if len(waits) else None,
        accelerator_joules=[float(known_sum(joules)) for joules in node.accelerator_joules],
        watts=sum(watts) if watts else math.nan, hottest=float(np.fmax.reduce(temperatures)),
        parts=node.parts, meter_reads_low=node.meter_reads_low, estimated=node.estimated,
        refresh=node.refresh, started=started,
        has_last_record=node.has_last_record(), gaps=node.gaps, unread=node.unread,
        counter_falls=node.counter_falls, clock_falls=node.clock_falls,
        unknown_seconds=max(unknown.values(), default=0))


def _added(usages: List[Usage], seconds: float) -> Usage:
    return Usage(seconds, {name: float(known_sum(np.array([each.joules[name] for each in usages])))
                           for name in COLUMNS})


def add_up(run: Run, is_open: bool = False) -> Totals:
    """`is_open` says that the run's journals are still beside the log."""
    steps, substeps = Breakdown(run, "step"), Breakdown(run, "substep")
    nodes = []
    for rank in run.positions:
        intervals = Intervals(run, rank)
        steps.add(intervals)
        substeps.add(intervals)
        nodes.append(_node(intervals))
    usage = _added([node.usage for node in nodes], max(node.usage.seconds for node in nodes))
    waits = [node.waiting for node in nodes if node.waiting]
    waiting = _added(waits, sum(wait.seconds for wait in waits) / len(waits)) if waits else None
    unfinished = is_open or not any(node.has_last_record for node in nodes)
    return Totals(run, usage, waiting, nodes, steps, substeps, unfinished)

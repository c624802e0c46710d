"""Adds a run up, a piece at a time: for the job, each node, step, sub-step and phase."""

import math
from dataclasses import dataclass
from typing import Dict, List, Optional, Tuple

import numpy as np

from hpcprobes.pmmpi.analysis.barriers import BarrierWaits
from hpcprobes.pmmpi.analysis.breakdown import (MOST_LABELS, Breakdown, Labelled, SlotSet,
                                                TooManyLabels)
from hpcprobes.pmmpi.analysis.intervals import IntervalReader, Intervals
from hpcprobes.pmmpi.analysis.nodes import Node, NodeSums, Usage, added_usages, ratio, sum_of_known
from hpcprobes.pmmpi.analysis.schedule import Schedules
from hpcprobes.pmmpi.analysis.timeline import Marks, Timeline, TimelineBuilder
from hpcprobes.pmmpi.log import LogChanged, LogError
from hpcprobes.pmmpi.owners import Status, has_owners
from hpcprobes.pmmpi.records import BASELINE_STEP, Flags, Floats, Indices, Records
from hpcprobes.pmmpi.runs import Run, Track

STEPS, SUBSTEPS, PHASES = _BREAKDOWNS = ("steps", "substeps", "phases")

Parts = Tuple[str, ...]


@dataclass
class Totals:
    """The job's time is that of its longest node, and its waiting time the nodes' mean."""

    run: Run
    usage: Usage
    waiting: Optional[Usage]
    nodes: List[Node]
    steps: Breakdown
    substeps: Breakdown
    phases: Breakdown
    # By a phase's label.
    phase_names: List[Optional[str]]
    # For STEPS and PHASES: the rank that others took theirs from, and those others.
    borrowed: Dict[str, Tuple[int, List[int]]]
    marks: Dict[str, List[Tuple[float, int]]]
    timeline: Timeline
    # Its log lacks its end.
    unfinished: bool
    status: Status

    @property
    def estimated(self) -> bool:
        return any(node.estimated for node in self.nodes)

    @property
    def simulated(self) -> bool:
        return any(node.metadata.simulated for node in self.nodes)

    @property
    def started(self) -> Optional[float]:
        return min((node.started for node in self.nodes if node.started is not None), default=None)

    @property
    def lacks_energy(self) -> bool:
        return any(node.lacks_energy for node in self.nodes)

    @property
    def failures(self) -> List[int]:
        """The ranks' exit statuses other than 0."""
        return sorted({node.metadata.exit_status or 0 for node in self.nodes} - {0})

    @property
    def has_unknown_ending(self) -> bool:
        return any(node.metadata.exit_status is None for node in self.nodes)

    @property
    def unlogged_ranks(self) -> int:
        """Those that pmmpi-run didn't start on a node of this run. Known only at the run's end."""
        about = self.run.metadata
        if self.unfinished or not about.ranks or not about.logged_ranks:
            return 0
        return max(about.ranks - about.logged_ranks, 0)

    @property
    def mean_watts(self) -> float:
        """A node's power while it went unmeasured is taken to be its mean, and not 0."""
        if not self.lacks_energy:
            return self.usage.watts()
        return ratio(sum_of_known([node.watts * node.usage.seconds for node in self.nodes]),
                     self.usage.seconds)

    @property
    def peak_watts(self) -> float:
        """The logged powers may miss what the counters caught, but no peak is below the mean."""
        peak = self.timeline.peak_watts
        return peak if math.isnan(peak) else max(peak, self.usage.watts())

    def nodes_with(self, column: str) -> int:
        return sum(not math.isnan(node.usage.joules[column]) for node in self.nodes)


class _RunSums:
    """What the nodes of a run add to."""

    def __init__(self, run: Run, widths: Dict[str, int], with_timeline: bool) -> None:
        self.run = run
        self.schedules = Schedules(run)
        self.timeline = TimelineBuilder(run, with_timeline)
        self.breakdowns = {name: Breakdown(name, widths[name]) for name in _BREAKDOWNS}
        self.marks = {STEPS: Marks(), PHASES: Marks()}
        self.borrowers: Dict[str, List[int]] = {STEPS: [], PHASES: []}
        self.lenders = {STEPS: self.schedules.step_lender, PHASES: self.schedules.phase_lender}


class _NodePass:
    """Takes one node's pieces in order. `parts` is what its total is made of, if that is known."""

    def __init__(self, job: _RunSums, track: Track, parts: Optional[Parts]) -> None:
        run, rank = job.run, track.rank
        self._job, self._rank, self._left, self.parts = job, rank, track.length, parts
        self._reader = IntervalReader(run.log.path, run.first_record, run.metadata, rank,
                                      track.start_time)
        self._sums = NodeSums(run.metadata, rank, track.start_time)
        self._waits = BarrierWaits(run.metadata.interval)
        self._cursor = job.timeline.cursor(rank)
        self._seen = {name: SlotSet() for name in _BREAKDOWNS}
        self._latest = {"step": math.nan, "substep": math.nan}
        self._steps, self._phases = job.schedules.borrowed_steps(rank), job.schedules.phases(rank)
        if self._steps:
            job.borrowers[STEPS].append(rank)
        if self._phases and not job.schedules.names_phases(rank):
            job.borrowers[PHASES].append(rank)

    def _count(self, name: str, spans: Labelled, starts: Optional[Floats] = None) -> None:
        self._job.breakdowns[name].add(spans, self._seen[name])
        lender = self._job.lenders.get(name)
        marked = next(iter(self._job.run.tracks)) if lender is None else lender
        if starts is not None and self._rank == marked:
            self._job.marks[name].add(spans, starts + self._cursor.offset)

    def _labels(self, piece: Intervals, field: str) -> Tuple[Floats, Flags]:
        """Each interval's, and whether it differs from the one before."""
        labels = np.concatenate([[self._latest[field]], piece.fields[field][:-1]])
        self._latest[field] = labels[-1]
        return labels[1:], labels[1:] != labels[:-1]

    def _add_steps(self, piece: Intervals, joules: Dict[str, Floats]) -> None:
        steps, new_steps = self._labels(piece, "step")
        substeps, new_substeps = self._labels(piece, "substep")
        # A sub-step comes round again with each step. The time before the first step is in none.
        spans = Labelled(substeps, new_steps | new_substeps, piece.seconds, joules)
        self._count(SUBSTEPS, spans.only(steps != BASELINE_STEP))
        if not self._steps:
            self._count(STEPS, Labelled(steps, new_steps, piece.seconds, joules), piece.elapsed)
            return
        for split in self._steps.splits(piece, joules):
            split.spans.labels[steps[split.intervals] == BASELINE_STEP] = BASELINE_STEP
            self._count(STEPS, split.spans)

    def _add_phases(self, piece: Intervals, joules: Dict[str, Floats]) -> Optional[Indices]:
        """Returns the records that were not taken for a change of phase, or None for all."""
        if not self._phases:
            return None
        microseconds = np.trunc(piece.fields["time"][:-1] * 1e6)
        is_own = np.ones(len(microseconds), bool)
        for split in self._phases.splits(piece, joules):
            self._count(PHASES, split.spans, split.starts)
            if not self._job.run.metadata.interval and self._job.schedules.names_phases(self._rank):
                is_own &= ~np.isin(microseconds, np.round(split.times * 1e6))
        return np.flatnonzero(is_own)

    def add(self, records: Records) -> Optional[Node]:
        """The node's figures, once these were its last records."""
        self._left -= len(records)
        is_last = self._left <= 0
        piece = self._reader.rest(records) if is_last else self._reader.take(records)
        if piece is None:
            return None
        self._sums.add(piece)
        self.parts = self._sums.parts() if self.parts is None else self.parts
        joules = piece.with_total(self.parts)
        self._add_steps(piece, joules)
        self._waits.add(piece, joules, self._add_phases(piece, joules))
        self._job.timeline.add(self._cursor, piece, self.parts, is_last)
        return self._sums.node(self._waits.total()) if is_last else None


def _add_nodes(job: _RunSums, parts: Dict[int, Optional[Parts]]) -> List[Node]:
    """Sets `parts` to what each node's total was taken to be made of."""
    passes: Dict[int, _NodePass] = {}
    nodes: Dict[int, Node] = {}
    for track, records in job.run.pieces():
        if track.rank not in passes:
            passes[track.rank] = _NodePass(job, track, parts.get(track.rank))
        node = passes[track.rank].add(records)
        if node:
            nodes[track.rank], parts[track.rank] = node, passes.pop(track.rank).parts
    if len(nodes) < len(job.run.tracks):
        raise LogChanged(f"{job.run.log.path} changed while it was being read")
    return [nodes[rank] for rank in job.run.tracks]


def _monitors_saw_end(run: Run, nodes: List[Node], open_status: Optional[Status]) -> bool:
    """A full disk or a file size limit leaves the same unmerged or short journals as a kill."""
    if run.metadata.nodes:
        return open_status is not Status.RUNNING \
            and all(node.saw_end for node in run.metadata.nodes.values())
    # The metadata could not be written either. Only monitors that close remove the owners.
    return all(node.has_last_record for node in nodes) and not has_owners(run.log.path)


def _ending(run: Run, nodes: List[Node], open_status: Optional[Status]) -> Tuple[Status, bool]:
    """The run's status, and whether the log lacks its end."""
    lacks_end = not any(node.has_last_record for node in nodes)
    if not _monitors_saw_end(run, nodes, open_status):
        if open_status:
            return open_status, True
        if lacks_end:
            # pm_mpi_lib has neither journals nor metadata, so its job may still be running.
            return Status.KILLED if run.metadata.nodes else Status.UNKNOWN, True
    was_killed = any(node.metadata.signal for node in nodes)
    return Status.KILLED if was_killed else Status.FINISHED, lacks_end


def _totals(job: _RunSums, nodes: List[Node], open_status: Optional[Status]) -> Totals:
    for breakdown in job.breakdowns.values():
        breakdown.sort()
    waits = [node.waiting for node in nodes if node.waiting]
    status, unfinished = _ending(job.run, nodes, open_status)
    return Totals(
        run=job.run, nodes=nodes,
        usage=added_usages([node.usage for node in nodes],
                           max(node.usage.seconds for node in nodes)),
        waiting=added_usages(waits, sum(wait.seconds for wait in waits) / len(waits))
        if waits else None,
        steps=job.breakdowns[STEPS], substeps=job.breakdowns[SUBSTEPS],
        phases=job.breakdowns[PHASES], phase_names=job.schedules.phase_names.by_number(),
        borrowed={name: (lender, sorted(job.borrowers[name]))
                  for name, lender in job.lenders.items()
                  if lender is not None and job.borrowers[name]},
        marks={name: marks.listed() for name, marks in job.marks.items()},
        timeline=job.timeline.timeline(), unfinished=unfinished, status=status)


def add_up(run: Run, open_status: Optional[Status] = None, with_timeline: bool = True) -> Totals:
    """`open_status` is for a run whose journals are still beside the log.

    One pass nearly always does. Another follows if a node's first piece misled about what its total
    is made of, or if there are so many labels that they must be grouped.
    """
    run.check_times()
    widths = dict.fromkeys(_BREAKDOWNS, 1)
    parts: Dict[int, Optional[Parts]] = {}
    while True:
        job = _RunSums(run, widths, with_timeline)
        try:
            nodes = _add_nodes(job, parts)
        except TooManyLabels as error:
            if error.args[0] == PHASES:
                raise LogError(f"run {run.number} of {run.log.path} has more than "
                               f"{MOST_LABELS:,} names of phases") from None
            widths[error.args[0]] *= 10
            continue
        if all(parts[node.rank] == node.parts for node in nodes):
            return _totals(job, nodes, open_status)
        parts = {node.rank: node.parts for node in nodes}

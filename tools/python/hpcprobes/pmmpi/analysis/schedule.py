"""Labels that go by the clock and not by the record: phases, and the steps of another node."""

from typing import Dict, Iterator, NamedTuple, Optional, Tuple

import numpy as np

from hpcprobes.pmmpi.analysis.breakdown import Labelled
from hpcprobes.pmmpi.analysis.intervals import Intervals
from hpcprobes.pmmpi.phase_log import Changes, PhaseLog, PhaseNames
from hpcprobes.pmmpi.records import BASELINE_STEP, Floats, Indices
from hpcprobes.pmmpi.runs import Run

_BLOCK_CHANGES = 1 << 15
# A phase may be named a moment before its node's first record.
_EARLIEST_PHASE_SECONDS = 60


class Split(NamedTuple):
    """A piece's intervals, cut where the label changes. A cut interval's energy goes by time."""

    spans: Labelled
    # For each span, when it starts and which interval it is from.
    starts: Floats
    intervals: Indices
    # When the label was set, on the clock of the node that set it.
    times: Floats


class Schedule:
    """Hands one node the labels of its pieces, in order. The label is 0 before the first change.

    `origin` is the time of the node's first record on the clock of the changes.
    """

    def __init__(self, blocks: Iterator[Changes], origin: float) -> None:
        self._blocks, self._origin = blocks, origin
        self._ahead: Optional[Changes] = next(blocks, None)
        self._time, self._label = -np.inf, 0.0

    def _take(self, end: float) -> Changes:
        """The change in force, and those after it up to that time, from one block at most."""
        times, labels = [np.array([self._time])], [np.array([self._label])]
        if self._ahead:
            ahead = np.maximum.accumulate(np.maximum(self._ahead.times, self._time))
            count = int(np.searchsorted(ahead - self._origin, end, "right"))
            times.append(ahead[:count])
            labels.append(self._ahead.labels[:count])
            self._ahead = Changes(ahead[count:], self._ahead.labels[count:])
            if count == len(ahead):
                self._ahead = next(self._blocks, None)
        return Changes(np.concatenate(times), np.concatenate(labels))

    def splits(self, piece: Intervals, joules: Dict[str, Floats]) -> Iterator[Split]:
        """Several if the piece has more changes than a block does."""
        end, has_more = float(piece.elapsed[-1]), bool(len(piece.seconds))
        while has_more:
            changes = self._take(end)
            self._time, self._label = float(changes.times[-1]), float(changes.labels[-1])
            has_more = self._ahead is not None and self._ahead.times[0] - self._origin <= end
            yield _split(piece, joules, changes, changes.times - self._origin, has_more)


def _split(piece: Intervals, joules: Dict[str, Floats], changes: Changes, elapsed: Floats,
           has_more: bool) -> Split:
    """With `has_more`, what follows the last change is left for the next call."""
    cuts = elapsed[elapsed > piece.elapsed[0]]
    places = np.searchsorted(piece.elapsed, cuts)
    intervals = np.insert(np.arange(len(piece.seconds)), places, places - 1)
    starts = np.insert(piece.elapsed[:-1], places, cuts)
    seconds = np.diff(starts, append=piece.elapsed[-1])
    in_force = np.searchsorted(elapsed, starts, "right") - 1
    kept = slice(*np.searchsorted(in_force, [0, len(elapsed) - has_more]))

    intervals, starts, seconds = intervals[kept], starts[kept], seconds[kept]
    whole = piece.elapsed[intervals + 1] - piece.elapsed[intervals]
    shares = np.divide(seconds, whole, out=np.ones(len(whole)), where=whole > 0)
    labels = changes.labels[in_force[kept]]
    visits = labels != np.append(changes.labels[0], labels[:-1])
    spans = Labelled(labels, visits, seconds,
                     {name: values[intervals] * shares for name, values in joules.items()})
    return Split(spans, starts, intervals, changes.times)


def _step_changes(run: Run, rank: int) -> Changes:
    found, latest = [], 0.0
    for _, records in run.pieces(rank):
        steps = np.where(records["step"] == BASELINE_STEP, 0, records["step"])
        starts = np.flatnonzero(np.diff(steps, prepend=latest))
        found.append((records["time"][starts], steps[starts]))
        latest = steps[-1]
    return Changes(np.concatenate([times for times, _ in found]),
                   np.concatenate([steps for _, steps in found]))


class Schedules:
    """A run's. A node that sets no steps, or no phases, takes those of the lowest one that does."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.phase_names = PhaseNames()
        self._phase_logs = {rank: log for rank, log in map(self._own_phases, run.tracks) if log}
        self.phase_lender = min(self._phase_logs, default=None)
        stepped = [rank for rank, track in run.tracks.items() if track.has_steps]
        is_lent = run.metadata.interval and 0 < len(stepped) < len(run.tracks)
        self.step_lender = stepped[0] if is_lent else None
        self._steps = _step_changes(run, stepped[0]) if is_lent else None

    def _own_phases(self, rank: int) -> Tuple[int, Optional[PhaseLog]]:
        """A file whose times don't fit was left by another log of the same name."""
        log = PhaseLog(self._run.log.path, self._run.first_record, rank)
        first, track = log.first_time(), self._run.tracks[rank]
        earliest = track.start_time - _EARLIEST_PHASE_SECONDS
        return rank, log if first is not None and earliest <= first <= track.end_time else None

    def _origin(self, rank: int, lender: int) -> Optional[float]:
        """When a node started, on the lender's clock. The two meet on the wall clock."""
        start, nodes = self._run.tracks[rank].start_time, self._run.metadata.nodes
        if rank == lender or rank not in nodes or lender not in nodes:
            return start if rank == lender else None
        started, epoch = nodes[rank].on_wall_clock(start), nodes[lender].on_wall_clock(0)
        return None if started is None or epoch is None else started - epoch

    def names_phases(self, rank: int) -> bool:
        return rank in self._phase_logs

    def phases(self, rank: int) -> Optional[Schedule]:
        lender = rank if self.names_phases(rank) else self.phase_lender
        origin = None if lender is None else self._origin(rank, lender)
        if lender is None or origin is None:
            return None
        return Schedule(self._phase_logs[lender].changes(self.phase_names), origin)

    def borrowed_steps(self, rank: int) -> Optional[Schedule]:
        steps = self._steps
        if steps is None or self.step_lender is None or self._run.tracks[rank].has_steps:
            return None
        origin = self._origin(rank, self.step_lender)
        blocks = (Changes(steps.times[start:start + _BLOCK_CHANGES],
                          steps.labels[start:start + _BLOCK_CHANGES])
                  for start in range(0, len(steps.times), _BLOCK_CHANGES))
        return None if origin is None else Schedule(blocks, origin)

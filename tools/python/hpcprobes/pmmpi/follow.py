"""pmmpi-report --follow: a running job's present power and its energy so far, until it ends."""

import copy
import math
import os
import time
from pathlib import Path
from typing import Dict, Iterator, List, Optional, Tuple

from hpcprobes.pmmpi.analysis.intervals import TOTAL, IntervalReader, Intervals
from hpcprobes.pmmpi.analysis.nodes import Node, NodeSums, ratio, sum_of_known
from hpcprobes.pmmpi.log import read_journal
from hpcprobes.pmmpi.metadata import RunMetadata, metadata_by_first_record, read_metadata
from hpcprobes.pmmpi.owners import Status, status_of_open_run
from hpcprobes.pmmpi.records import Records
from hpcprobes.pmmpi.runs import PIECE_RECORDS
from hpcprobes.pmmpi.state import State, read_state
from hpcprobes.pmmpi.views.messages import energy_words, mark_of
from hpcprobes.reporting.units import counted, si

_SECONDS_A_LINE, _SECONDS_A_LOOK = 1, 0.1
# A job that was started a moment ago has no log yet.
_LONGEST_WAIT_SECONDS = 5
# A sampled job whose owners can't be seen has been killed once its journals stand still so long.
_SILENT_SECONDS, _SILENT_SAMPLES = 120, 10


def _present_watts(piece: Intervals, parts: Tuple[str, ...]) -> float:
    """The last record's, or else the mean over the last few."""
    logged = sum(float(piece.watts[name][-1]) for name in parts if name in piece.watts)
    if parts and not math.isnan(logged):
        return logged
    joules = piece.with_total(parts).get(TOTAL)
    return math.nan if joules is None else ratio(float(joules.sum()), float(piece.seconds.sum()))


class _Journal:
    """Reads what one node has added since the last time."""

    def __init__(self, log: Path, first_record: int, run: RunMetadata, first: Records) -> None:
        self._log, self._rank = log, int(first["rank"][0])
        self.first = first.tobytes()
        start_time = float(first["time"][0])
        self._reader = IntervalReader(log, first_record, run, self._rank, start_time)
        self._sums = NodeSums(run, self._rank, start_time)
        self.length = 0

    def update(self, run: RunMetadata) -> Tuple[Node, float]:
        """The node's figures so far, and its present power."""
        self._reader.note_gaps(run.gaps.get(self._rank, []))
        while len(records := read_journal(self._log, self._rank, self.length, PIECE_RECORDS)):
            self.length += len(records)
            piece = self._reader.take(records)
            if piece:
                self._sums.add(piece)
        sums, rest = copy.deepcopy(self._sums), self._reader.rest(records)
        sums.add(rest)
        has_ended = self._rank in run.nodes and run.nodes[self._rank].ended
        return sums.node(), 0 if has_ended else _present_watts(rest, sums.parts())


class _Job:
    def __init__(self, log: Path, first_record: int) -> None:
        self._log, self._first_record = log, first_record
        self._journals: Dict[int, _Journal] = {}
        self._length, self._grown = 0, time.monotonic()
        self._run = RunMetadata()

    def _open_journals(self, state: State) -> None:
        """Nodes come late, and a young journal may give way to one of a lower rank."""
        journals = {}
        for rank in state.merged_by_rank:
            first, known = read_journal(self._log, rank, 0, 1), self._journals.get(rank)
            if known and (not len(first) or known.first == first.tobytes()):
                journals[rank] = known
            elif len(first) and first["rank"][0] == rank and self._is_described(rank):
                journals[rank] = _Journal(self._log, self._first_record, self._run, first)
        self._journals = journals

    def _is_described(self, rank: int) -> bool:
        """A new node's journal may come a moment before its metadata."""
        return rank in self._run.nodes or not self._run.nodes

    def line(self, state: State) -> Optional[str]:
        runs = metadata_by_first_record(read_metadata(self._log))
        self._run = runs.get(self._first_record, self._run)
        self._open_journals(state)
        updates = [journal.update(self._run) for journal in self._journals.values()]
        length = sum(journal.length for journal in self._journals.values())
        if length != self._length:
            self._length, self._grown = length, time.monotonic()
        return _line([node for node, _ in updates], sum_of_known([watts for _, watts in updates])) \
            if updates else None

    def is_silent(self) -> bool:
        interval = self._run.interval or math.inf
        return time.monotonic() - self._grown > max(_SILENT_SECONDS, _SILENT_SAMPLES * interval)


def _line(nodes: List[Node], watts: float) -> str:
    joules = sum_of_known([node.usage.joules[TOTAL] for node in nodes])
    seconds, mark = max(node.usage.seconds for node in nodes), mark_of(nodes)
    return (f"{si(seconds, 's'):>8}: {si(watts, 'W'):>8} now, {energy_words(joules, nodes)} so "
            f"far, on {counted(len(nodes), 'node')}" + f" ({mark})" * bool(mark))


def _open_state(log: Path) -> Optional[State]:
    return read_state(Path(f"{log}.d"))


def _await_log(log: Path) -> None:
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while time.monotonic() < deadline and not _open_state(log) and (
            os.path.isdir(f"{log}.d") or not os.path.exists(log)):
        time.sleep(_SECONDS_A_LOOK)


def status_lines(log: Path) -> Iterator[str]:
    """A line a second about the log's open run. It ends when that has ended or been killed."""
    _await_log(log)
    state = first = _open_state(log)
    if first is None:
        return
    job, due = _Job(log, first.run_start), time.monotonic()
    while state and state.run_start == first.run_start:
        if time.monotonic() >= due:
            status = status_of_open_run(log)
            if status is Status.KILLED or (status is Status.UNKNOWN and job.is_silent()):
                return
            line = job.line(state)
            due = max(due + _SECONDS_A_LINE, time.monotonic())
            yield from [line] if line else []
        time.sleep(_SECONDS_A_LOOK)
        state = _open_state(log)

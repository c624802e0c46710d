"""One node's run as the intervals between its records. Each has the label of its first record."""

from pathlib import Path
from typing import Dict, List, NamedTuple, Optional, Set, Tuple, Union

import numpy as np

from hpcprobes.pmmpi.accelerators import AcceleratorLog
from hpcprobes.pmmpi.analysis import refreshes
from hpcprobes.pmmpi.analysis.counters import (LOOK_AHEAD, Energy, Fault, Readings,
                                               drop_implausible_watts, energies_between)
from hpcprobes.pmmpi.metadata import Gap, NodeMetadata, RunMetadata
from hpcprobes.pmmpi.records import (FIELDS, RECORD, Flags, Floats, Records, columns, is_estimate,
                                     joined, sane)

NODE, CPU, MEMORY, ACCELERATORS = DOMAINS = ("node", "cpu", "memory", "accelerators")
# The whole node where it has a sound meter, and otherwise the sum of the parts that do.
TOTAL = "total"
COLUMNS = (TOTAL, *DOMAINS)
# A Cray's, for a log that doesn't say.
_USUAL_REFRESH_SECONDS = 0.1
# The most records that wait for the next piece, to see how a counter's fault ends.
_MOST_HELD = 1024

# NODE, CPU or MEMORY, or an accelerator's place in its node.
Meter = Union[str, int]
_FIELD_METERS = (NODE, CPU, MEMORY)
_WATTS, _JOULES = (slice(FIELDS.index(f"{NODE}_{unit}"), FIELDS.index(f"{MEMORY}_{unit}") + 1)
                   for unit in "wj")


def domain_of(meter: Meter) -> str:
    return meter if isinstance(meter, str) else ACCELERATORS


def refresh_of(node: NodeMetadata) -> float:
    return node.refresh if node.refresh and node.refresh > 0 else _USUAL_REFRESH_SECONDS


def known_sum(values: Floats) -> Floats:
    """Along the first axis. NaN only where nothing is known."""
    unknown = np.isnan(values)
    if len(values) and not unknown.any():
        return np.asarray(values.sum(axis=0))
    return np.where(unknown.all(axis=0), np.nan, np.add.reduce(values, axis=0, where=~unknown))


def added(arrays: List[Floats]) -> Floats:
    return arrays[0] if len(arrays) == 1 else known_sum(np.array(arrays))


class Intervals(NamedTuple):
    """A piece of a node's run. `fields`, `elapsed` and `watts` have one more value than the rest.

    Unknown is NaN, and the dictionaries of energy lack what has no reading in this piece.
    """

    # Its records, by field.
    fields: Dict[str, Floats]
    is_estimate: bool
    # Since the node's first record.
    elapsed: Floats
    seconds: Floats
    by_meter: Dict[Meter, Floats]
    # By domain.
    joules: Dict[str, Floats]
    watts: Dict[str, Floats]
    accelerator_count: int
    faults: Fault
    clock_falls: bool

    def with_total(self, parts: Tuple[str, ...]) -> Dict[str, Floats]:
        present = [self.joules[name] for name in parts if name in self.joules]
        return {**self.joules, TOTAL: added(present)} if present else self.joules


def _settled_record(marks: List[Flags], count: int) -> int:
    """A late record, with enough after it to look ahead, at which the most `marks` are set."""
    last = count - 1 - LOOK_AHEAD
    if last <= 0:
        return 0
    earliest = max(count - _MOST_HELD, 0)
    late = [flags[earliest:last + 1] for flags in marks]
    return last - int(np.argmax(np.sum(late, axis=0)[::-1])) if late else last


class IntervalReader:
    """Takes a node's records a piece at a time, and holds the last few back for the next."""

    def __init__(self, log: Path, first_record: int, run: RunMetadata, rank: int,
                 start_time: float) -> None:
        self._refresh = refresh_of(run.nodes.get(rank, NodeMetadata()))
        self._is_sampled = bool(run.interval)
        self.note_gaps(run.gaps.get(rank, []))
        self._accelerators = AcceleratorLog(log, first_record, rank, start_time)
        self._held: Records = np.empty(0, RECORD)
        # The records and the time before the held ones.
        self._passed, self._elapsed = 0, 0.0
        self._in_stall: Set[int] = set()

    def note_gaps(self, gaps: List[Gap]) -> None:
        self._gap_times = np.array([gap.wtime_us for gap in gaps], float)

    def _readings(self, values: Floats, elapsed: Floats) -> Readings:
        """With a row for each of _FIELD_METERS, and then for each accelerator."""
        times, joules, watts = values[FIELDS.index("time")], values[_JOULES], values[_WATTS]
        accelerators = self._accelerators.read(self._passed, times)
        if accelerators.size:
            its_watts, its_joules = sane(accelerators.T)
            joules, watts = np.vstack([joules, its_joules]), np.vstack([watts, its_watts])
        drop_implausible_watts(watts)
        gaps = np.flatnonzero(np.isin(np.trunc(times * 1e6), self._gap_times)) \
            if len(self._gap_times) else np.empty(0, np.intp)
        return Readings(joules, watts, elapsed, self._refresh, gaps)

    def _intervals(self, records: Records, is_last: bool) -> Tuple[Intervals, Dict[int, Energy]]:
        """The energies go by row."""
        values = columns(records)
        times = values[FIELDS.index("time")]
        advances = times[1:] - times[:-1]
        seconds = np.maximum(advances, 0)
        elapsed = np.concatenate([[self._elapsed], seconds]).cumsum()
        readings = self._readings(values, elapsed)
        energies = {row: energy for row, energy
                    in enumerate(energies_between(readings, self._in_stall)) if energy}
        telling = {row: refreshes.telling_records(energy.joules, values[FIELDS.index("step")])
                   for row, energy in energies.items()
                   if self._is_sampled and not energy.joules.all()}
        fresh = [energy.fresh for energy in energies.values() if energy.fresh is not None]
        end = len(seconds) if is_last else _settled_record([*fresh, *telling.values()],
                                                           len(records))

        faults = 0
        for energy in energies.values():
            faults |= 0 if energy.faults is None else int(np.bitwise_or.reduce(energy.faults[:end]))
        accelerator_count = len(readings.watts) - len(_FIELD_METERS)
        meters: List[Meter] = [*_FIELD_METERS, *range(accelerator_count)]
        by_meter = {meters[row]: energy.joules[:end] for row, energy in energies.items()}
        for row, records_of_row in telling.items():
            by_meter[meters[row]] = refreshes.spread(by_meter[meters[row]], seconds[:end],
                                                     records_of_row, self._refresh)
        return Intervals(
            fields=dict(zip(FIELDS, values[:, :end + 1])), is_estimate=is_estimate(records),
            elapsed=elapsed[:end + 1], seconds=seconds[:end], by_meter=by_meter,
            joules=_by_domain(by_meter),
            watts=_by_domain(dict(zip(meters, readings.watts[:, :end + 1]))),
            accelerator_count=accelerator_count, faults=Fault(faults),
            clock_falls=bool(advances[:end].min(initial=0) < 0)), energies

    def take(self, records: Records) -> Optional[Intervals]:
        """The intervals that are settled with these records, if there are any."""
        records = joined(self._held, records) if len(self._held) else records
        intervals, energies = self._intervals(records, is_last=False)
        end = len(intervals.seconds)
        self._held = joined(records[end:])
        if not end:
            return None
        self._passed, self._elapsed = self._passed + end, float(intervals.elapsed[-1])
        self._in_stall = {row for row, energy in energies.items()
                          if energy.faults is not None and energy.fresh is not None
                          and energy.faults[end - 1] & Fault.STALLED and not energy.fresh[end]}
        return intervals

    def rest(self, records: Records) -> Intervals:
        """The intervals that remain if these records are the last. It changes nothing."""
        return self._intervals(joined(self._held, records) if len(self._held) else records, True)[0]


def _by_domain(by_meter: Dict[Meter, Floats]) -> Dict[str, Floats]:
    arrays: Dict[str, List[Floats]] = {}
    for meter, values in by_meter.items():
        arrays.setdefault(domain_of(meter), []).append(values)
    return {name: added(its) for name, its in arrays.items()}

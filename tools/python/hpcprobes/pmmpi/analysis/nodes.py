"""One node's figures, added up from the pieces of its run."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Dict, List, NamedTuple, Optional, Tuple, Union

import numpy as np

from hpcprobes.pmmpi.analysis.counters import Fault
from hpcprobes.pmmpi.analysis.intervals import (COLUMNS, DOMAINS, NODE, TOTAL, Intervals, Meter,
                                                domain_of, known_sum, refresh_of)
from hpcprobes.pmmpi.metadata import Gap, NodeMetadata, RunMetadata
from hpcprobes.pmmpi.records import BASELINE_STEP, EDGE_SUBSTEP, Floats, Indices

# Sound meters may disagree by this share.
_METER_TOLERANCE = 0.1


def ratio(amount: float, whole: float) -> float:
    return amount / whole if whole > 0 else math.nan


def sum_of_known(values: List[float]) -> float:
    known = [value for value in values if not math.isnan(value)]
    return math.fsum(known) if known else math.nan


class Usage(NamedTuple):
    """`joules` has the keys of COLUMNS, with NaN for what wasn't measured."""

    seconds: float
    joules: Dict[str, float]

    def watts(self, column: str = TOTAL) -> float:
        return ratio(self.joules[column], self.seconds)


def usage_of(seconds: Floats, joules: Dict[str, Floats], chosen: Union[slice, Indices]) -> Usage:
    return Usage(float(seconds[chosen].sum()),
                 {name: float(known_sum(joules[name][chosen])) if name in joules else math.nan
                  for name in COLUMNS})


def added_usages(usages: List[Usage], seconds: float) -> Usage:
    return Usage(seconds, {name: sum_of_known([each.joules[name] for each in usages])
                           for name in COLUMNS})


@dataclass
class Node:
    rank: int
    metadata: NodeMetadata
    usage: Usage
    # The time between the two records of each barrier, if it has any.
    waiting: Optional[Usage]
    accelerator_joules: List[float]
    # Taken over the time that each part was measured, so that nodes can be compared.
    watts: float
    hottest: float
    # The domains that the total is made of.
    parts: Tuple[str, ...]
    meter_reads_low: bool
    is_model: bool
    refresh: float
    # Unix time.
    started: Optional[float]
    has_last_record: bool
    gaps: List[Gap]
    faults: Fault
    clock_falls: bool
    # The time for which a part of the total is unknown.
    unknown_seconds: float

    @property
    def estimated(self) -> bool:
        return self.is_model or Fault.INTEGRATED in self.faults

    @property
    def is_cut_short(self) -> bool:
        """The job ran to its end, but the node could not write all its records."""
        return self.metadata.saw_end and not self.has_last_record

    @property
    def lacks_energy(self) -> bool:
        return self.unknown_seconds > 0 or self.is_cut_short


class NodeSums:
    def __init__(self, run: RunMetadata, rank: int, start_time: float) -> None:
        self._rank, self._start_time = rank, start_time
        self._metadata = run.nodes.get(rank, NodeMetadata())
        self._gaps = run.gaps.get(rank, [])
        self._refresh = refresh_of(self._metadata)
        self._seconds = 0.0
        # Only for the meters that have any.
        self._joules: Dict[Meter, float] = defaultdict(float)
        self._known_seconds: Dict[Meter, float] = defaultdict(float)
        # Of the node's parts, while its own meter was read.
        self._inner_joules = 0.0
        self._accelerator_count = 0
        self._hottest = math.nan
        self._faults = Fault.NONE
        self._is_model = self._clock_falls = self._has_last_record = False

    def _add_energy(self, piece: Intervals) -> None:
        seconds = float(piece.seconds.sum())
        self._seconds += seconds
        sums = {meter: float(joules.sum()) for meter, joules in piece.by_meter.items()}
        for meter, joules in piece.by_meter.items():
            known = ~np.isnan(joules) if math.isnan(sums[meter]) else None
            if len(joules) and (known is None or known.any()):
                self._joules[meter] += sums[meter] if known is None else float(joules[known].sum())
                self._known_seconds[meter] += \
                    seconds if known is None else float(piece.seconds[known].sum())
        if NODE in sums and math.isnan(sum(sums.values())):
            metered = ~np.isnan(piece.joules[NODE])
            self._inner_joules += sum(float(np.nansum(joules[metered]))
                                      for name, joules in piece.joules.items() if name != NODE)
        elif NODE in sums:
            self._inner_joules += sum(sums.values()) - sums[NODE]

    def _is_last_record(self, piece: Intervals) -> bool:
        """True if it ends as finalise ends a run: at sub-step 1 of the last step, or of 0."""
        if not len(piece.seconds) or piece.fields["substep"][-1] != EDGE_SUBSTEP:
            return False
        before, last = piece.fields["step"][-2:]
        # pm_mpi_lib, which writes no metadata, adds 1.
        added = (0, 1) if self._metadata.source is None else (0,)
        return last - (0 if before == BASELINE_STEP else before) in added

    def add(self, piece: Intervals) -> None:
        self._add_energy(piece)
        temperatures = np.fmax(piece.fields["cpu0_c"], piece.fields["cpu1_c"])
        self._hottest = float(np.fmax.reduce(temperatures, initial=self._hottest))
        self._accelerator_count = max(self._accelerator_count, piece.accelerator_count)
        self._faults |= piece.faults
        self._clock_falls |= piece.clock_falls
        self._is_model |= piece.is_estimate
        self._has_last_record = self._is_last_record(piece)

    def _meter_reads_low(self) -> bool:
        """A board may have RAPL's psys without feeding it, or feed it from only some rails."""
        seconds = self._known_seconds.get(NODE, 0)
        if seconds <= self._refresh:
            return False
        # The meter may be one refresh behind.
        least = self._inner_joules * (1 - _METER_TOLERANCE - self._refresh / seconds)
        return self._joules[NODE] < least

    def parts(self) -> Tuple[str, ...]:
        """What the total is made of, by the pieces so far."""
        if NODE in self._joules and not self._meter_reads_low():
            return (NODE,)
        measured = set(map(domain_of, self._joules))
        return tuple(name for name in DOMAINS[1:] if name in measured)

    def node(self, waiting: Optional[Usage] = None) -> Node:
        parts = self.parts()
        joules = {name: sum_of_known([its for meter, its in self._joules.items()
                                      if domain_of(meter) == name]) for name in DOMAINS}
        joules[TOTAL] = sum_of_known([joules[name] for name in parts])
        known = {meter: seconds for meter, seconds in self._known_seconds.items()
                 if domain_of(meter) in parts}
        watts = [ratio(self._joules[meter], seconds) for meter, seconds in known.items()]
        return Node(
            rank=self._rank, metadata=self._metadata, usage=Usage(self._seconds, joules),
            waiting=waiting, watts=sum(watts) if watts else math.nan, hottest=self._hottest,
            accelerator_joules=[self._joules.get(place, math.nan)
                                for place in range(self._accelerator_count)],
            parts=parts, meter_reads_low=self._meter_reads_low(), is_model=self._is_model,
            refresh=self._refresh, started=self._metadata.on_wall_clock(self._start_time),
            has_last_record=self._has_last_record, gaps=self._gaps, faults=self._faults,
            clock_falls=self._clock_falls,
            unknown_seconds=self._seconds - min(known.values(), default=self._seconds))

"""The waits at barriers: between exactly two records of one label, as `initial_rec` logs them."""

from typing import Dict, List, Optional

import numpy as np

from hpcprobes.pmmpi.analysis.intervals import COLUMNS, Intervals
from hpcprobes.pmmpi.analysis.nodes import Usage, added_usages, usage_of
from hpcprobes.pmmpi.records import BASELINE_STEP, Floats, Indices

_SAMPLE_SUBSTEP = 0


class BarrierWaits:
    """One node's. Its last record starts no interval, and so a label that it repeats is no pair."""

    def __init__(self, sampled_every: Optional[float]) -> None:
        self._sampled_every = sampled_every
        self._waits: List[Usage] = []
        # The latest label, how many records have had it, and the interval after the first of them.
        self._step = self._substep = float(BASELINE_STEP)
        self._repeats = 0
        self._first: Optional[Usage] = None
        # For telling samples from barriers in a log without metadata.
        self._first_step: Optional[float] = None
        self._are_all_pairs = self._are_all_samples = True

    def _close_latest(self) -> None:
        if self._first:
            self._waits += [self._first] * (self._repeats == 2)
            self._are_all_pairs &= self._repeats == 2
        self._first = None

    def add(self, piece: Intervals, joules: Dict[str, Floats], own: Optional[Indices]) -> None:
        """`own` are the records that the program asked for, if a change of phase took others."""
        if self._sampled_every:
            return
        places = np.arange(len(piece.seconds)) if own is None else own
        steps, substeps = (piece.records[name][:-1] if own is None else piece.records[name][own]
                           for name in ("step", "substep"))
        starts = np.flatnonzero((steps != np.append(self._step, steps[:-1]))
                                | (substeps != np.append(self._substep, substeps[:-1])))
        self._repeats += int(starts[0]) if len(starts) else len(places)
        if not len(starts):
            return
        self._close_latest()
        in_steps = steps[starts] != BASELINE_STEP
        are_pairs = starts[1:] - starts[:-1] == 2
        self._are_all_pairs &= bool(are_pairs[in_steps[:-1]].all())
        self._are_all_samples &= bool((substeps[starts[in_steps]] == _SAMPLE_SUBSTEP).all())
        if self._first_step is None and in_steps.any():
            self._first_step = float(steps[starts[in_steps][0]])
        waits = places[starts[:-1][are_pairs & in_steps[:-1]]]
        if len(waits):
            self._waits = [self._sum([*self._waits, usage_of(piece.seconds, joules, waits)])]

        self._step, self._substep = float(steps[-1]), float(substeps[-1])
        self._repeats = len(places) - int(starts[-1])
        if in_steps[-1]:
            place = places[starts[-1]]
            self._first = Usage(float(piece.seconds[place]), {
                name: float(joules[name][place]) if name in joules else np.nan for name in COLUMNS})

    @staticmethod
    def _sum(waits: List[Usage]) -> Usage:
        return added_usages(waits, sum(wait.seconds for wait in waits))

    def total(self) -> Optional[Usage]:
        self._close_latest()
        is_sampled = (self._sampled_every is None and self._first_step == 0
                      and self._are_all_samples and not self._are_all_pairs)
        return self._sum(self._waits) if self._waits and not is_sampled else None

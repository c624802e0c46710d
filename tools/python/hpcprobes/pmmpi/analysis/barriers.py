"""The waits at barriers: between exactly two records of one label, as `initial_rec` logs them."""

import math
from typing import Dict, List, Optional

import numpy as np

from hpcprobes.pmmpi.analysis.intervals import COLUMNS, Intervals
from hpcprobes.pmmpi.analysis.nodes import Usage, added_usages, usage_of
from hpcprobes.pmmpi.records import BASELINE_STEP, Flags, Floats, Indices

_SAMPLE_SUBSTEP = 0


class BarrierWaits:
    """One node's. Its last record starts no interval, and so a label that it repeats is no pair."""

    def __init__(self, sampled_every: Optional[float]) -> None:
        self._sampled_every = sampled_every
        self._waits: List[Usage] = []
        # The latest label, how many records have had it, and the interval after the first of them.
        self._label = math.nan, math.nan
        self._repeats = 0
        self._first: Optional[Usage] = None
        # For telling samples from barriers in a log without metadata.
        self._may_be_sampled = self._are_all_pairs = True
        self._has_steps = False

    def _look_for_samples(self, steps: Floats, substeps: Floats, are_pairs: Flags) -> None:
        """Samples start at step 0, all have one sub-step, and don't all come in pairs."""
        starts_later = not self._has_steps and len(steps) and steps[0] != 0
        self._may_be_sampled = not starts_later and bool((substeps == _SAMPLE_SUBSTEP).all())
        self._are_all_pairs &= bool(are_pairs.all())
        self._has_steps |= bool(len(steps))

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
        steps, substeps = (piece.fields[name][:-1] if own is None else piece.fields[name][own]
                           for name in ("step", "substep"))
        if not len(places):
            return
        are_new = np.concatenate([[(steps[0], substeps[0]) != self._label],
                                  (steps[1:] != steps[:-1]) | (substeps[1:] != substeps[:-1])])
        (starts,) = are_new.nonzero()
        self._repeats += int(starts[0]) if len(starts) else len(places)
        if not len(starts):
            return
        self._close_latest()
        in_steps = steps[starts] != BASELINE_STEP
        are_pairs = starts[1:] - starts[:-1] == 2
        if self._sampled_every is None and self._may_be_sampled:
            self._look_for_samples(steps[starts[in_steps]], substeps[starts[in_steps]],
                                   are_pairs[in_steps[:-1]])
        waits = places[starts[:-1][are_pairs & in_steps[:-1]]]
        if len(waits):
            self._waits = [self._sum([*self._waits, usage_of(piece.seconds, joules, waits)])]

        self._label = float(steps[-1]), float(substeps[-1])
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
        is_sampled = self._sampled_every is None and self._may_be_sampled \
            and not self._are_all_pairs
        return self._sum(self._waits) if self._waits and not is_sampled else None

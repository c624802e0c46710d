"""A run's usage by label: by step, by sub-step or by phase."""

from typing import Dict, NamedTuple, Tuple

import numpy as np

from hpcprobes.pmmpi.analysis.intervals import COLUMNS
from hpcprobes.pmmpi.analysis.nodes import Usage
from hpcprobes.pmmpi.records import Flags, Floats, Indices

# It bounds a report's memory. Past it, neighbouring steps are added up in groups.
MOST_LABELS = 1 << 20
_ROWS = (*COLUMNS, "seconds", "visits", "nodes")


class TooManyLabels(Exception):
    """Its argument is the breakdown's name."""


class Labelled(NamedTuple):
    """Consecutive spans of one node's time. `joules` goes by column, and lacks the unmeasured."""

    labels: Floats
    # Whether each span begins a new visit to its label.
    visits: Flags
    seconds: Floats
    joules: Dict[str, Floats]

    def only(self, chosen: Flags) -> "Labelled":
        if chosen.all():
            return self
        return Labelled(self.labels[chosen], self.visits[chosen], self.seconds[chosen],
                        {name: joules[chosen] for name, joules in self.joules.items()})


class SlotSet:
    """The slots of a breakdown that one node has had. Nodes meet labels in much the same order, so
    these are a few ranges, however many labels there are."""

    def __init__(self) -> None:
        self._bounds: Indices = np.empty(0, np.intp)

    def add(self, slots: Indices) -> Flags:
        """Returns whether each is new."""
        is_new = self._bounds.searchsorted(slots, "right") & 1 == 0
        new = slots[is_new]
        if len(new):
            # Where two ranges meet, their bound comes twice.
            bounds = np.concatenate([self._bounds, new, new + 1])
            bounds.sort(kind="stable")
            differs = np.concatenate([[True], bounds[1:] != bounds[:-1], [True]])
            self._bounds = bounds[differs[:-1] & differs[1:]]
        return np.asarray(is_new)


class Breakdown:
    """After `sort`, its figures go with `labels`. Until then each label has the slot it came to."""

    def __init__(self, name: str, width: int = 1) -> None:
        self._name = name
        # Above 1, a label stands for itself and the next ones, up to a multiple of the width.
        self.width = width
        self.labels: Floats = np.empty(0)
        self._slots: Indices = np.empty(0, np.intp)
        # A row for each of _ROWS. A figure is NaN until it gets a value.
        self._table: Floats = np.empty((len(_ROWS), 0))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def joules(self) -> Dict[str, Floats]:
        return dict(zip(COLUMNS, self._table))

    def _add_slots(self, labels: Floats, places: Indices) -> None:
        count = len(self) + len(labels)
        if count > MOST_LABELS:
            raise TooManyLabels(self._name)
        if count > self._table.shape[1]:
            table = np.full((len(_ROWS), 1 << (count - 1).bit_length()), np.nan)
            table[:, :len(self)] = self._table[:, :len(self)]
            self._table = table
        self._slots = np.insert(self._slots, places, np.arange(len(self), count))
        self.labels = np.insert(self.labels, places, labels)

    def _slots_of(self, labels: Floats) -> Indices:
        """`labels` ascend."""
        places = self.labels.searchsorted(labels)
        is_new = self.labels.take(places, mode="clip") != labels if len(self) else labels == labels
        if is_new.any():
            self._add_slots(labels[is_new], places[is_new])
            places = self.labels.searchsorted(labels)
        return np.asarray(self._slots[places])

    def add(self, spans: Labelled, seen: SlotSet) -> None:
        """`seen` is the node's own."""
        if not len(spans.labels):
            return
        labels = spans.labels
        if self.width > 1:
            labels = np.where(labels == -1, -1, labels // self.width * self.width)
        distinct, groups = _grouped(labels)
        slots = self._slots_of(distinct)
        values = {**spans.joules, "seconds": spans.seconds, "visits": spans.visits}
        sums = np.array([*(np.bincount(groups, its) for its in values.values()), seen.add(slots)])
        if np.isnan(sums.sum()):
            sums[:len(spans.joules)] = [_known_sums(groups, its) for its in spans.joules.values()]
        rows = np.array([_ROWS.index(name) for name in (*values, "nodes")])
        cells = rows[:, None] * self._table.shape[1] + slots
        before = self._table.take(cells)
        # No figure is below 0, and fmax passes over a NaN.
        self._table.put(cells, np.fmax(before, np.fmax(before, 0) + sums))

    def sort(self) -> None:
        for row in self._table:
            row[:len(self)] = row[self._slots]
        self._table, self._slots = self._table[:, :len(self)], np.arange(len(self))

    def seconds_a_visit(self) -> Floats:
        seconds, visits, _ = self._table[len(COLUMNS):]
        return np.asarray(seconds / np.maximum(visits, 1))

    def usage(self, index: int) -> Usage:
        """Its time is the mean of the nodes that had that label."""
        *joules, seconds, _, nodes = self._table[:, index].tolist()
        return Usage(seconds / nodes, dict(zip(COLUMNS, joules)))


def _known_sums(groups: Indices, values: Floats) -> Floats:
    known = ~np.isnan(values)
    sums = np.bincount(groups, np.where(known, values, 0))
    return np.where(np.bincount(groups, known), sums, np.nan)


def _grouped(labels: Floats) -> Tuple[Floats, Indices]:
    """np.unique with its inverse, but with no sort for labels that lie close together."""
    lowest = labels.min()
    if labels.max() - lowest > 4 * len(labels):
        distinct, groups = np.unique(labels, return_inverse=True)
        return distinct, groups
    offsets = (labels - lowest).astype(np.intp)
    is_present = np.bincount(offsets) > 0
    return is_present.nonzero()[0] + lowest, (is_present.cumsum() - 1)[offsets]

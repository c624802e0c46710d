"""A run's usage by label: by step, by sub-step or by phase."""

from typing import Dict, NamedTuple, Tuple

import numpy as np

from hpcprobes.pmmpi.analysis.intervals import COLUMNS
from hpcprobes.pmmpi.analysis.nodes import Usage
from hpcprobes.pmmpi.records import Flags, Floats, Indices

# It bounds a report's memory. Past it, neighbouring steps are added up in groups.
MOST_LABELS = 1 << 20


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

    def add(self, slots: Indices) -> Indices:
        """Returns those that are new."""
        new = slots[np.searchsorted(self._bounds, slots, "right") % 2 == 0]
        if len(new):
            # Where two ranges meet, their bound comes twice.
            bounds = np.sort(np.concatenate([self._bounds, new, new + 1]), kind="stable")
            differs = np.concatenate([[True], bounds[1:] != bounds[:-1], [True]])
            self._bounds = bounds[differs[:-1] & differs[1:]]
        return np.asarray(new)


class Breakdown:
    """After `sort`, its arrays go with `labels`. Until then each label has the slot it came to."""

    def __init__(self, name: str, width: int = 1) -> None:
        self._name = name
        # Above 1, a label stands for itself and the next ones, up to a multiple of the width.
        self.width = width
        self.labels: Floats = np.empty(0)
        self._slots: Indices = np.empty(0, np.intp)
        self.joules: Dict[str, Floats] = {column: np.empty(0) for column in COLUMNS}
        self._counts: Dict[str, Floats] = {key: np.empty(0)
                                           for key in ("seconds", "nodes", "visits")}

    def __len__(self) -> int:
        return len(self.labels)

    def _slots_of(self, labels: Floats) -> Indices:
        """`labels` ascend."""
        places = np.searchsorted(self.labels, labels)
        is_new = self.labels.take(places, mode="clip") != labels if len(self) else labels == labels
        count = int(is_new.sum())
        if not count:
            return np.asarray(self._slots[places])
        if len(self) + count > MOST_LABELS:
            raise TooManyLabels(self._name)
        self._slots = np.insert(self._slots, places[is_new], len(self) + np.arange(count))
        self.labels = np.insert(self.labels, places[is_new], labels[is_new])
        for arrays, blank in (self.joules, np.nan), (self._counts, 0):
            for key in arrays:
                arrays[key] = np.append(arrays[key], np.full(count, blank))
        return np.asarray(self._slots[np.searchsorted(self.labels, labels)])

    def _add_joules(self, column: str, slots: Indices, groups: Indices, joules: Floats) -> None:
        sums = np.bincount(groups, joules)
        if np.isnan(sums).any():
            known = ~np.isnan(joules)
            present, groups = np.unique(groups[known], return_inverse=True)
            slots, sums = slots[present], np.bincount(groups, joules[known])
        # A total is NaN until it gets a value. None is below 0, and fmax passes over a NaN.
        self.joules[column][slots] = np.fmax(self.joules[column][slots], 0) + sums

    def add(self, spans: Labelled, seen: SlotSet) -> None:
        """`seen` is the node's own."""
        if not len(spans.labels):
            return
        labels = spans.labels
        if self.width > 1:
            labels = np.where(labels == -1, -1, labels // self.width * self.width)
        distinct, groups = _grouped(labels)
        slots = self._slots_of(distinct)
        self._counts["nodes"][seen.add(slots)] += 1
        self._counts["seconds"][slots] += np.bincount(groups, spans.seconds)
        self._counts["visits"][slots] += np.bincount(groups, spans.visits)
        for column, joules in spans.joules.items():
            self._add_joules(column, slots, groups, joules)

    def sort(self) -> None:
        for arrays in self.joules, self._counts:
            for key in arrays:
                arrays[key] = arrays[key][self._slots]
        self._slots = np.arange(len(self))

    def seconds_a_visit(self) -> Floats:
        return np.asarray(self._counts["seconds"] / np.maximum(self._counts["visits"], 1))

    def usage(self, index: int) -> Usage:
        """Its time is the mean of the nodes that had that label."""
        return Usage(float(self._counts["seconds"][index] / self._counts["nodes"][index]),
                     {column: float(self.joules[column][index]) for column in COLUMNS})


def _grouped(labels: Floats) -> Tuple[Floats, Indices]:
    """np.unique with its inverse, but with no sort for labels that lie close together."""
    lowest = labels.min()
    if labels.max() - lowest > 4 * len(labels):
        distinct, groups = np.unique(labels, return_inverse=True)
        return distinct, groups
    offsets = (labels - lowest).astype(np.intp)
    is_present = np.bincount(offsets) > 0
    return np.flatnonzero(is_present) + lowest, (np.cumsum(is_present) - 1)[offsets]

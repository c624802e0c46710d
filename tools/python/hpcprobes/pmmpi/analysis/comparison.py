"""Runs side by side. Those with one label are repeats of one configuration."""

import math
import statistics
from typing import Callable, Dict, FrozenSet, List, NamedTuple, Optional, Tuple

from hpcprobes.pmmpi.analysis.intervals import TOTAL
from hpcprobes.pmmpi.analysis.nodes import Node
from hpcprobes.pmmpi.analysis.totals import Totals
from hpcprobes.pmmpi.owners import Status


class Figure(NamedTuple):
    """One value for each repeat."""

    values: List[float]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.values)

    @property
    def spread(self) -> Optional[float]:
        """The sample's standard deviation."""
        is_known = len(self.values) > 1 and math.isfinite(self.mean)
        return statistics.stdev(self.values) if is_known else None

    def overlaps(self, other: "Figure") -> bool:
        return min(self.values) <= max(other.values) and min(other.values) <= max(self.values)


def is_whole(totals: Totals) -> bool:
    """It ran to its end without failing, and all of it was measured."""
    return (totals.status is Status.FINISHED and not totals.failures and not totals.lacks_energy
            and len(totals.nodes) >= len(totals.run.metadata.nodes)
            and all(node.has_last_record and not math.isnan(node.usage.joules[TOTAL])
                    for node in totals.nodes))


def _coverage(node: Node) -> Tuple[object, ...]:
    about = node.metadata
    return (node.parts, about.scope, about.simulated, node.is_model, about.idle_watts,
            about.full_watts)


class Configuration(NamedTuple):
    label: str
    runs: List[Totals]
    # Repeats that are not whole, and would pull the mean down.
    left_out: List[Totals]

    def _figure(self, value: Callable[[Totals], float]) -> Figure:
        return Figure([value(run) for run in self.runs])

    @property
    def joules(self) -> Figure:
        return self._figure(lambda run: run.usage.joules[TOTAL])

    @property
    def seconds(self) -> Figure:
        return self._figure(lambda run: run.usage.seconds)

    @property
    def watts(self) -> Figure:
        return self._figure(lambda run: run.mean_watts)

    @property
    def energy_delay(self) -> Figure:
        return self._figure(lambda run: run.usage.joules[TOTAL] * run.usage.seconds)


def cover_the_same(runs: List[Totals]) -> bool:
    """The number of nodes may differ, since that is one of the things that people compare."""
    kinds: List[FrozenSet[object]] = [frozenset(map(_coverage, run.nodes)) for run in runs]
    return len(set(kinds)) <= 1


def configurations(named_runs: List[Tuple[str, Totals]]) -> List[Configuration]:
    """In the order they first appear. A run without a label goes by the name that it comes with."""
    repeats: Dict[Tuple[bool, str], List[Totals]] = {}
    for name, run in named_runs:
        label = run.run.metadata.label
        repeats.setdefault((bool(label), label or name), []).append(run)
    found = []
    for (_, label), runs in repeats.items():
        whole = [run for run in runs if is_whole(run)]
        found.append(Configuration(label, whole or runs,
                                   [run for run in runs if whole and not is_whole(run)]))
    return found

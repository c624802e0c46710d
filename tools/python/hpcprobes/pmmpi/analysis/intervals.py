"""One node's run as the intervals between its records. Each has the label of its first record."""

from typing import Dict, List, Tuple

import numpy as np
from numpy.typing import NDArray

from hpcprobes.pmmpi.accelerators import read_accelerators
from hpcprobes.pmmpi.analysis.counters import energy_between
from hpcprobes.pmmpi.log import Floats, is_estimate, sane
from hpcprobes.pmmpi.metadata import NodeMetadata
from hpcprobes.pmmpi.runs import BASELINE_STEP, EDGE_SUBSTEP, Run
from hpcprobes.pmmpi.state import LogError

NODE, CPU, MEMORY, ACCELERATORS = DOMAINS = ("node", "cpu", "memory", "accelerators")
# The whole node where it has a sound meter, and otherwise the sum of the parts that do.
TOTAL = "total"
COLUMNS = (TOTAL, *DOMAINS)
# A Cray's, for a log that doesn't say.
USUAL_REFRESH_SECONDS = 0.1
_SAMPLE_SUBSTEP = 0
# Sound meters may disagree by this share.
_METER_TOLERANCE = 0.1


def known_sum(values: Floats) -> Floats:
    """Along the first axis. NaN only where nothing is known."""
    unknown = np.isnan(values)
    return np.where(unknown.all(axis=0), np.nan, np.add.reduce(values, axis=0, where=~unknown))


class Intervals:
    """`joules` has a value for each interval, and `watts` one for each record. Unknown is NaN."""

    def __init__(self, run: Run, rank: int) -> None:
        self.rank = rank
        self.records = records = run.records(rank)
        self.metadata = run.metadata.nodes.get(rank, NodeMetadata())
        self.gaps = run.metadata.gaps.get(rank, [])
        self.refresh = self.metadata.refresh or USUAL_REFRESH_SECONDS
        self.estimated = is_estimate(records)
        self._sampled_every = run.metadata.interval

        times = sane(records["time"])
        if np.isnan(times).any():
            position = run.positions[rank][np.isnan(times)][0]
            raise LogError(f"{run.log.path} is damaged: record {position + 1} has no time")
        advances = np.diff(times)
        self.clock_falls = np.count_nonzero(advances < 0)
        self.seconds = np.maximum(advances, 0)
        self.elapsed = np.concatenate([[0], np.cumsum(self.seconds)])
        self._after_gaps = np.flatnonzero(
            np.isin(np.trunc(times * 1e6), [gap.wtime_us for gap in self.gaps]))

        self.unread = self.counter_falls = 0
        self.joules = {name: self._energy(records[f"{name}_j"]) for name in (NODE, CPU, MEMORY)}
        self.watts: Dict[str, Floats] = {name: sane(records[f"{name}_w"]) for name in self.joules}
        self.accelerator_joules: List[Floats] = []
        self._add_accelerators(read_accelerators(run.log.path, run.first_record, rank, times))

        measured = [name for name in DOMAINS if not np.isnan(self.joules[name]).all()]
        inner = tuple(name for name in measured if name != NODE)
        self.meter_reads_low = NODE in measured and self._node_is_less_than(inner)
        # What the total is made of.
        self.parts = (NODE,) if NODE in measured and not self.meter_reads_low else inner
        self.joules[TOTAL] = self._sum([self.joules[name] for name in self.parts])

    def _node_is_less_than(self, parts: Tuple[str, ...]) -> bool:
        """A board may have RAPL's psys without feeding it, or feed it from only some rails."""
        known = ~np.isnan(self.joules[NODE])
        seconds = self.seconds.sum(where=known)
        if seconds <= self.refresh:
            return False
        inside = sum(np.nansum(self.joules[name], where=known) for name in parts)
        # The meter may be one refresh behind.
        least = inside * (1 - _METER_TOLERANCE - self.refresh / seconds)
        return bool(self.joules[NODE].sum(where=known) < least)

    def _energy(self, readings: Floats) -> Floats:
        energy = energy_between(readings, self.elapsed, self._after_gaps)
        self.unread = max(self.unread, energy.unread)
        self.counter_falls = max(self.counter_falls, energy.falls)
        return energy.joules

    def _sum(self, parts: List[Floats]) -> Floats:
        return known_sum(np.reshape(parts, (len(parts), len(self.seconds))))

    def _add_accelerators(self, readings: Floats) -> None:
        self.accelerator_joules = [self._energy(joules) for joules in readings[:, :, 1].T]
        self.joules[ACCELERATORS] = self._sum(self.accelerator_joules)
        self.watts[ACCELERATORS] = known_sum(sane(readings[:, :, 0]).T)

    def has_last_record(self) -> bool:
        """True if the run ends as finalise ends one: at sub-step 1 of the last step, or of 0."""
        if len(self.records) < 2 or self.records["substep"][-1] != EDGE_SUBSTEP:
            return False
        before, last = self.records["step"][-2:]
        # pm_mpi_lib, which writes no metadata, adds 1.
        added = (0, 1) if self.metadata.source is None else (0,)
        return last - (0 if before == BASELINE_STEP else before) in added

    def label_changes(self) -> NDArray[np.bool_]:
        """For each interval, whether its label differs from that of the one before."""
        changes = np.ones(len(self.seconds), bool)
        steps, substeps = self.records["step"][:-1], self.records["substep"][:-1]
        changes[1:] = (steps[1:] != steps[:-1]) | (substeps[1:] != substeps[:-1])
        return changes

    def barrier_waits(self) -> NDArray[np.bool_]:
        """The intervals between exactly two records of one label, as `initial_rec` logs them.

        The last record is left out, since finalise may repeat a label.
        """
        waits = np.zeros(len(self.seconds), bool)
        starts = np.flatnonzero(self.label_changes())
        lengths = np.diff(starts, append=len(waits))
        in_steps = self.records["step"][starts] != BASELINE_STEP
        starts, are_pairs = starts[in_steps], lengths[in_steps] == 2
        if self._sampled_every is None:
            is_sampled = (len(starts) and self.records["step"][starts[0]] == 0
                          and (self.records["substep"][starts] == _SAMPLE_SUBSTEP).all()
                          and not are_pairs.all())
        else:
            is_sampled = self._sampled_every > 0
        waits[starts[are_pairs]] = not is_sampled
        return waits

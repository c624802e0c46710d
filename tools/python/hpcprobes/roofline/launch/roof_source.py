"""A run's roofs: those of --roofs, or else this machine's, as kept or newly measured."""

import argparse
import platform
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, List, Optional

import numpy as np
from numpy.typing import NDArray

from hpcprobes import cli
from hpcprobes.reporting import files
from hpcprobes.reporting.units import counted
from hpcprobes.roofline import locate
from hpcprobes.roofline.analysis import Readings
from hpcprobes.roofline.inputs import TableError, blocks_of_lines
from hpcprobes.roofline.launch import roof_store, say
from hpcprobes.roofline.limits.ceilings import Machine
from hpcprobes.roofline.roofs import parse_roofs
from hpcprobes.roofline.views import messages

_MOST_EXTRA_TEAMS = 3
_NOTABLE_SHARE = 0.02


@contextmanager
def _only_warning(failure: str) -> Iterator[None]:
    """For a step that the report can do without."""
    try:
        yield
    except (OSError, TableError) as error:
        say(f"warning: {failure}: {cli.describe(error)}")


def _team_sizes(readings: Readings) -> List[int]:
    """The numbers of threads that worked on a host, those with the most time first."""
    timed = [(region.working_teams, region.seconds) for region in readings.counts.regions]
    if code := readings.code:
        timed += [(code.teams(loop), loop.seconds) for loop in code.structure.loops
                  if loop.seconds >= _NOTABLE_SHARE * code.overview.seconds]
    seconds: "Counter[float]" = Counter()
    for teams, duration in timed:
        for team, share in teams:
            seconds[round(sum(n for _, n in team), 3)] += round(1e9 * share * duration)
    return [int(threads) for threads, _ in seconds.most_common() if threads and threads % 1 == 0]


class RoofSource:
    """It reads --roofs at once, so that a bad file is refused before the command runs."""

    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self._arguments = arguments
        self._folder = folder
        self._given_table = b"" if arguments.roofs is None else b"".join(
            line for _, lines in blocks_of_lines(arguments.roofs) for line in lines)
        self._given_roofs = None if arguments.roofs is None else parse_roofs(
            arguments.roofs, self._given_table.splitlines())
        self.origin: str = arguments.roofs or ""
        self.interrupted = False
        # That of a measurement which was interrupted.
        self.status = 0

    def _roofs_table(self, store: roof_store.RoofStore, threads: Optional[int]) -> bytes:
        """Empty if there is none to be had."""
        renew = self._arguments.remeasure and not self.interrupted
        kept = None if renew else store.find(threads)
        team = f" for {counted(threads, 'thread')}" if threads else ""
        if kept:
            say(f"using the roofs{team} in {store.folder}; --remeasure renews them")
        if kept or self.interrupted:
            return kept or b""
        say(f"measuring the roofs{team}; they are kept for later runs")
        (status, self.interrupted), table = store.measure(threads)
        if not table:
            say(f"{roof_store.BENCH} ended with status {status}")
            self.status = status if self.interrupted else 0
            return b""
        with _only_warning("the roofs can't be kept"):
            store.keep(threads, table)
        return table

    def _roofs_tables(self, readings: Readings) -> Iterator[bytes]:
        cpus = roof_store.usable_cpus(run.cpuset for _, run in readings.runs if run.cpuset)
        self.origin = f"{roof_store.BENCH} on {platform.node()}, with " + (
            counted(len(cpus), "logical CPU"))
        store = roof_store.RoofStore(cpus, self._arguments.quick)
        if self._arguments.remeasure and not self.interrupted:
            with _only_warning("the old roofs can't be dropped"):
                store.forget()
        usual = self._roofs_table(store, None)
        if not usual:
            return
        yield usual
        known = Machine(parse_roofs(roof_store.BENCH, usual.splitlines())).team_sizes
        lacking = [size for size in _team_sizes(readings)
                   if size not in known and size < max(known, default=0)]
        for size in lacking[:_MOST_EXTRA_TEAMS]:
            yield self._roofs_table(store, size)

    def _measured_roofs(self, readings: Readings) -> bytes:
        """After the run: it shows which cpusets and teams matter, and whether any do."""
        foreign = {run.cpu_model for _, run in readings.runs
                   if run.host != platform.node()} - {None, roof_store.cpu_model()}
        if foreign:
            say(f"warning: the command ran on another CPU model ({messages.listed(foreign)}). "
                f"Run {roof_store.BENCH} there, and pass its file in --roofs")
            return b""
        gathered = b""
        with _only_warning("the roofs can't be measured"):
            for table in self._roofs_tables(readings):
                gathered += table
        if gathered:
            self._keep_roofs(gathered)
        return gathered

    def _keep_roofs(self, table: bytes) -> None:
        with _only_warning("the roofs can't be put beside the samples"), files.replacing(
                str(self._folder / locate.ROOFS)) as file:
            file.write(table)

    def find(self, readings: Readings, interrupted: bool) -> Optional[NDArray[np.void]]:
        """Also puts them beside the samples. After an interruption it measures none."""
        self.interrupted = interrupted
        if self._given_roofs is not None:
            self._keep_roofs(self._given_table)
            return self._given_roofs
        has_counts = readings.counts.regions or readings.code and readings.code.counted
        measured = self._measured_roofs(readings) if has_counts else b""
        return parse_roofs(roof_store.BENCH, measured.splitlines()) if measured else None

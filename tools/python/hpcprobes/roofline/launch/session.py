"""roofline-run's steps: the passes over the command, the roofs, and the report."""

import argparse
import os
import platform
import shlex
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, List, Optional

import numpy as np
from numpy.typing import NDArray

from hpcprobes import cli
from hpcprobes.reporting import files, outputs, progress
from hpcprobes.reporting.units import counted
from hpcprobes.roofline import locate, waiting
from hpcprobes.roofline.analysis import Readings, conclude, read
from hpcprobes.roofline.inputs import NoRows, TableError, blocks_of_lines
from hpcprobes.roofline.launch import PROGRAM, command, passes, roof_store
from hpcprobes.roofline.limits.ceilings import Machine
from hpcprobes.roofline.profile.merge import read_profile
from hpcprobes.roofline.profile.overview import overview_of
from hpcprobes.roofline.roofs import parse_roofs
from hpcprobes.roofline.views import messages
from hpcprobes.roofline.views.forms import RooflineReport

_MOST_EXTRA_TEAMS = 3
_NOTABLE_SHARE = 0.02
_MOST_OF_A_HELPER_NS = 1_000_000_000
# An exit status above this is that of a signal.
_BY_SIGNAL = 128
_STDIN, _STDERR = 0, 2
_NOTHING_WRITTEN = (
    "the command wrote no samples and no profile. Shells and launchers aren't profiled, and a "
    "program that links libroofline must stop a region, or be run with --loops. If the program ran "
    "on other nodes, start each rank through roofline-record: mpiexec roofline-record -o FOLDER -- "
    "PROGRAM, and then roofline-report FOLDER")


def _say(message: str) -> None:
    cli.say(PROGRAM, message)


@contextmanager
def _only_warning(failure: str) -> Iterator[None]:
    """For a step that the report can do without."""
    try:
        yield
    except (OSError, TableError) as error:
        _say(f"warning: {failure}: {cli.describe(error)}")


def _stdin_position() -> Optional[int]:
    try:
        return os.lseek(_STDIN, 0, os.SEEK_CUR)
    except OSError:
        return None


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


def _drop_unasked_profiles(found: locate.Files) -> None:
    """Where there are regions, the user didn't ask for the profile of a process that marked them,
    as Python's may have, nor for that of a script that only started the program."""
    if not found.tables:
        return
    marking = set(map(passes.process_of_table, found.tables + found.second_tables))
    others = [path for path in found.profiles if passes.process_of_profile(path) not in marking]
    counts = read_profile(others).counts
    did_work = counts and waiting.on_cpu(overview_of(counts).time) >= _MOST_OF_A_HELPER_NS
    for path in set(found.profiles).difference(others if did_work else ()):
        os.remove(path)


class Session:
    """`status` is that of the first pass that failed."""

    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self._arguments = arguments
        self._folder = folder
        self._given_table = b"" if arguments.roofs is None else b"".join(
            line for _, lines in blocks_of_lines(arguments.roofs) for line in lines)
        self._given_roofs = None if arguments.roofs is None else parse_roofs(
            arguments.roofs, self._given_table.splitlines())
        self._interrupted = False
        self._roofs_origin = arguments.roofs
        self.status = 0

    def _run_pass(self, run: passes.Pass) -> None:
        self.status, self._interrupted = command.run(
            *run, None if self._arguments.form == "text" else _STDERR)
        if self.status:
            _say(f"the command ended with status {self.status}")

    def _second_pass(self, stdin_position: Optional[int]) -> None:
        if self.status or self._interrupted:
            _say("there is no second pass, since the first didn't finish")
            return
        _say("running the command again, without counting, for clean times")
        if stdin_position is not None:
            os.lseek(_STDIN, stdin_position, os.SEEK_SET)
        self._run_pass(passes.timing_pass(self._arguments, self._folder))

    @progress.shown(PROGRAM)
    def _read(self) -> Readings:
        if not self._arguments.loops:
            _drop_unasked_profiles(locate.in_folder(str(self._folder)))
        found = locate.in_folder(str(self._folder))
        try:
            return read(found)
        except NoRows:
            raise NoRows("the command wrote no samples after roofline_sampling_init. It stopped no "
                         f"region, or there is no room on the disk of {self._folder.parent}"
                         ) from None

    def _roofs_table(self, store: roof_store.RoofStore, threads: Optional[int]) -> bytes:
        """Empty if there is none to be had."""
        renew = self._arguments.remeasure and not self._interrupted
        kept = None if renew else store.find(threads)
        team = f" for {counted(threads, 'thread')}" if threads else ""
        if kept:
            _say(f"using the roofs{team} in {store.folder}; --remeasure renews them")
        if kept or self._interrupted:
            return kept or b""
        _say(f"measuring the roofs{team}; they are kept for later runs")
        (status, self._interrupted), table = store.measure(threads)
        if not table:
            _say(f"{roof_store.BENCH} ended with status {status}")
            self.status = self.status or (status if self._interrupted else 0)
            return b""
        with _only_warning("the roofs can't be kept"):
            store.keep(threads, table)
        return table

    def _roofs_tables(self, readings: Readings) -> Iterator[bytes]:
        cpus = roof_store.usable_cpus(run.cpuset for _, run in readings.runs if run.cpuset)
        self._roofs_origin = f"{roof_store.BENCH} on {platform.node()}, with " + (
            counted(len(cpus), "logical CPU"))
        store = roof_store.RoofStore(cpus, self._arguments.quick)
        if self._arguments.remeasure and not self._interrupted:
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
            _say(f"warning: the command ran on another CPU model ({messages.listed(foreign)}). "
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

    @progress.shown(PROGRAM)
    def _report(self, readings: Readings, roofs: Optional[NDArray[np.void]]) -> None:
        analysis = conclude(readings, roofs)
        if self.status or self._interrupted:
            analysis.warnings.append("the run didn't finish, so some of its work may be missing")
        context = [("Command", shlex.join(self._arguments.command)),
                   ("Roofs", "none" if roofs is None else self._roofs_origin)]
        for warning in analysis.warnings:
            _say(f"warning: {warning}")
        outputs.deliver(RooflineReport(analysis, context), self._arguments)

    def run(self) -> None:
        """Raises OSError or TableError."""
        stdin_position = _stdin_position()
        if passes.has_recorder():
            passes.check_command(self._arguments.command)
        self._run_pass(passes.counting_pass(self._arguments, self._folder))
        first = locate.in_folder(str(self._folder))
        if not first.tables and not first.profiles and self.status > _BY_SIGNAL:
            raise NoRows("the command wrote no samples before a signal ended it. A profile is "
                         "first written after 1 s")
        if not first.tables and not first.profiles:
            raise NoRows(_NOTHING_WRITTEN if passes.has_recorder() else
                         f"the command wrote no samples, and {passes.RECORD} isn't installed")
        if self._arguments.two_pass:
            self._second_pass(stdin_position)
        readings = self._read()
        roofs = self._given_roofs
        if roofs is None and (readings.counts.regions or readings.code and readings.code.counted):
            measured = self._measured_roofs(readings)
            roofs = parse_roofs(roof_store.BENCH, measured.splitlines()) if measured else None
        elif roofs is not None:
            self._keep_roofs(self._given_table)
        self._report(readings, roofs)

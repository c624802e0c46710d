"""roofline-run's steps: the passes over the command, the roofs, and the report."""

import argparse
import os
import shlex
from pathlib import Path
from typing import Optional

import numpy as np
from numpy.typing import NDArray

from hpcprobes.reporting import outputs, progress
from hpcprobes.roofline import locate, waiting
from hpcprobes.roofline.analysis import Readings, conclude, read
from hpcprobes.roofline.inputs import NoRows
from hpcprobes.roofline.launch import PROGRAM, command, passes, say
from hpcprobes.roofline.launch.roof_source import RoofSource
from hpcprobes.roofline.profile.merge import read_profile
from hpcprobes.roofline.profile.overview import overview_of
from hpcprobes.roofline.views.forms import RooflineReport

_MOST_OF_A_HELPER_NS = 1_000_000_000
# An exit status above this is that of a signal.
_BY_SIGNAL = 128
_STDIN, _STDERR = 0, 2
_NOTHING_WRITTEN = (
    "the command wrote no samples and no profile. Shells and launchers aren't profiled, and a "
    "program that links libroofline must stop a region, or be run with --loops. If the program ran "
    "on other nodes, start each rank through roofline-record: mpiexec roofline-record -o FOLDER -- "
    "PROGRAM, and then roofline-report FOLDER")


def _stdin_position() -> Optional[int]:
    try:
        return os.lseek(_STDIN, 0, os.SEEK_CUR)
    except OSError:
        return None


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
        self._interrupted = False
        self._roofs = RoofSource(arguments, folder)
        self.status = 0

    def _run_pass(self, run: passes.Pass) -> None:
        self.status, self._interrupted = command.run(
            *run, None if self._arguments.form == "text" else _STDERR)
        if self.status:
            say(f"the command ended with status {self.status}")

    def _second_pass(self, stdin_position: Optional[int]) -> None:
        if self.status or self._interrupted:
            say("there is no second pass, since the first didn't finish")
            return
        say("running the command again, without counting, for clean times")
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

    @progress.shown(PROGRAM)
    def _report(self, readings: Readings, roofs: Optional[NDArray[np.void]]) -> None:
        analysis = conclude(readings, roofs)
        if self.status or self._interrupted:
            analysis.warnings.append("the run didn't finish, so some of its work may be missing")
        context = [("Command", shlex.join(self._arguments.command)),
                   ("Roofs", "none" if roofs is None else self._roofs.origin)]
        for warning in analysis.warnings:
            say(f"warning: {warning}")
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
        roofs = self._roofs.find(readings, self._interrupted)
        self.status = self.status or self._roofs.status
        self._interrupted = self._roofs.interrupted
        self._report(readings, roofs)

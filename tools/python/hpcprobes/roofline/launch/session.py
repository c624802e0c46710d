"""roofline-run's steps: the passes over the command, the roofs, and the report."""

import argparse
import os
import platform
import shlex
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from typing import Dict, Iterator, List, Optional

from hpcprobes import cli
from hpcprobes.reporting import files, outputs
from hpcprobes.reporting.units import counted
from hpcprobes.roofline.analysis import Measurement, conclude, measure
from hpcprobes.roofline.inputs import NoRows, TableError
from hpcprobes.roofline.launch import command, roof_store
from hpcprobes.roofline.limits.ceilings import Machine
from hpcprobes.roofline.roofs import parse_roofs, read_roofs
from hpcprobes.roofline.views import messages
from hpcprobes.roofline.views.forms import RooflineReport

PROGRAM = "roofline-run"
_MOST_EXTRA_TEAMS = 3
_STDIN, _STDERR = 0, 2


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


def _counters() -> str:
    chosen = os.environ.get("ROOFLINE_COUNTERS", "").strip()
    return "best" if chosen.lower() in ("", "auto") else chosen


def _forwarded(settings: Dict[str, str]) -> Dict[str, str]:
    """Open MPI takes only variables that start with OMPI_ to other nodes. The library reads its
    settings under those names too."""
    ours = {name: value for name, value in {**os.environ, **settings}.items()
            if name.startswith(("ROOFLINE_", "LARM_"))}
    return {**settings, **{f"OMPI_{name}": value for name, value in ours.items()}}


def _team_sizes(counts: Measurement) -> List[int]:
    """The numbers of threads that worked on a host, those with the most time first."""
    seconds: "Counter[float]" = Counter()
    for region in counts.regions:
        for team, share in region.teams:
            seconds[round(sum(n for _, n in team), 3)] += round(1e9 * share * region.seconds)
    return [int(threads) for threads, _ in seconds.most_common() if threads and threads % 1 == 0]


class Session:
    """`status` is that of the first pass that failed."""

    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self._arguments = arguments
        self._folder = folder
        self._given_roofs = None if arguments.roofs is None else read_roofs(arguments.roofs)
        self._interrupted = False
        self._roofs_origin = arguments.roofs
        self.status = 0

    def _run_pass(self, name: str, counters: str) -> Optional[Measurement]:
        pattern = f"{str(self._folder).replace('%', '%%')}/{name}-%r-%h-%p.txt"
        settings = {"ROOFLINE_OUTPUT": pattern, "ROOFLINE_COUNTERS": counters}
        self.status, self._interrupted = command.run(
            self._arguments.command, _forwarded(settings),
            None if self._arguments.form == "text" else _STDERR)
        if self.status:
            _say(f"the command ended with status {self.status}")
        try:
            return measure(sorted(self._folder.glob(f"{name}-*.txt"), key=os.path.getmtime))
        except NoRows:
            return None

    def _second_pass(self, stdin_position: Optional[int]) -> Optional[Measurement]:
        if self.status or self._interrupted:
            _say("there is no second pass, since the first didn't finish")
            return None
        _say("running the command again, without counting, for clean times")
        if stdin_position is not None:
            os.lseek(_STDIN, stdin_position, os.SEEK_SET)
        times = self._run_pass("times", "manual")
        if not times:
            _say("the second pass wrote no samples, so the times are the first's")
        return times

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

    def _roofs_tables(self, counts: Measurement) -> Iterator[bytes]:
        cpus = roof_store.usable_cpus(run.cpuset for _, run in counts.runs if run.cpuset)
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
        lacking = [size for size in _team_sizes(counts)
                   if size not in known and size < max(known, default=0)]
        for size in lacking[:_MOST_EXTRA_TEAMS]:
            yield self._roofs_table(store, size)

    def _measured_roofs(self, counts: Measurement) -> bytes:
        """After the run: it shows which cpusets and teams matter, and whether any do."""
        foreign = {run.cpu_model for _, run in counts.runs
                   if run.host != platform.node()} - {None, roof_store.cpu_model()}
        if foreign:
            _say(f"warning: the command ran on another CPU model ({messages.listed(foreign)}). "
                 f"Run {roof_store.BENCH} there, and pass its file in --roofs")
            return b""
        gathered = b""
        with _only_warning("the roofs can't be measured"):
            for table in self._roofs_tables(counts):
                gathered += table
        if gathered:
            with _only_warning("the roofs can't be put beside the samples"), files.replacing(
                    str(self._folder / "roofs.txt")) as file:
                file.write(gathered)
        return gathered

    def run(self) -> None:
        """Raises OSError or TableError."""
        stdin_position = _stdin_position()
        counts = self._run_pass("samples", _counters())
        if not counts and any(self._folder.glob("samples-*")):
            raise NoRows("the command wrote no samples after roofline_sampling_init. It stopped no "
                         f"region, or there is no room on the disk of {self._folder.parent}")
        if not counts:
            raise NoRows("the command wrote no samples. It must call roofline_sampling_init, start "
                         "and stop, and leave ROOFLINE_OUTPUT as it finds it")
        times = self._second_pass(stdin_position) if self._arguments.two_pass else None
        roofs = self._given_roofs
        if roofs is None:
            measured = self._measured_roofs(counts)
            roofs = parse_roofs(roof_store.BENCH, measured.splitlines()) if measured else None
        analysis = conclude(counts, roofs, times)
        if self.status or self._interrupted:
            analysis.warnings.append("the run didn't finish, so regions and calls may be missing")
        context = [("Command", shlex.join(self._arguments.command)),
                   ("Roofs", "none" if roofs is None else self._roofs_origin)]
        for warning in analysis.warnings:
            _say(f"warning: {warning}")
        outputs.deliver(RooflineReport(analysis, context), self._arguments)

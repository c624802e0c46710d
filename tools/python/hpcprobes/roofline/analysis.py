"""From files to verdicts: all that roofline-report knows, before it is put into words."""

import os
from typing import Iterable, List, NamedTuple, Optional, Sequence, Tuple

import numpy as np
from numpy.typing import NDArray

from hpcprobes import cli
from hpcprobes.reporting import progress
from hpcprobes.reporting.units import counted
from hpcprobes.roofline import waiting
from hpcprobes.roofline.inputs import NoRows, PathName, TableError
from hpcprobes.roofline.limits.ceilings import Machine
from hpcprobes.roofline.locate import Files, locate
from hpcprobes.roofline.profile.findings import (
    ProfiledCode, ProfileFindings, find_structure, judge_code)
from hpcprobes.roofline.profile.merge import read_profile
from hpcprobes.roofline.profile.symbols import SymbolStore
from hpcprobes.roofline.regions.findings import Finding, judge_regions
from hpcprobes.roofline.regions.measurement import Measurement, measure
from hpcprobes.roofline.regions.metadata import Run
from hpcprobes.roofline.regions.tree import Node
from hpcprobes.roofline.roofs import read_roofs

_MOST_NAMED = 10
_BUSY_ROOFS = ("the roofs were measured on a busy machine, and may be too low. Measure them again "
               "when it is idle (roofline-run --remeasure)")


class Readings(NamedTuple):
    """What the files of a run say, before there are roofs."""

    counts: Measurement
    times: Optional[Measurement]
    code: Optional[ProfiledCode]
    files: List[str]
    warnings: List[str]

    @property
    def runs(self) -> List[Tuple[str, Run]]:
        """Each with the path of its file."""
        profiled = self.code.overview.processes if self.code else []
        return [*((process.path, run) for process, run in self.counts.runs),
                *((process.path, process.run) for process in profiled)]


class Analysis(NamedTuple):
    # The marked regions, in the order in which they first stopped.
    findings: List[Finding]
    # Empty if the tables have no details beside them.
    tree: List[Node]
    # Where the time of the outermost regions went.
    regions_time: waiting.Time
    profile: Optional[ProfileFindings]
    files: List[str]
    runs: List[Tuple[str, Run]]
    roofs: Optional[NDArray[np.void]]
    has_second_pass: bool
    # Those of the warnings that say that the machine had other work.
    busy: List[str]
    warnings: List[str]


def read(files: Files) -> Readings:
    """Raises OSError, or TableError if there is nothing to report on."""
    profile = read_profile(files.profiles)
    code = find_structure(profile, SymbolStore(os.path.dirname(files.profiles[0]))) if (
        files.profiles) else None
    counts = measure(files.tables, files.from_folder)
    times = measure(files.second_tables, files.from_folder) if files.second_tables else None
    every, skipped = files.tables + files.profiles, counts.skipped + profile.skipped
    if not counts.regions and not code:
        where = every[0] if len(every) == 1 else f"any of {counted(len(every), 'file')}"
        raise TableError(skipped[0]) if skipped else NoRows(
            f"there are no rows of samples in {where}")
    skipped += times.skipped if times else []
    warnings = [f"{cause}; the file is left out" for cause in skipped[:_MOST_NAMED]]
    if skipped[_MOST_NAMED:]:
        warnings.append(f"so are {counted(len(skipped) - _MOST_NAMED, 'more file')}")
    if times and not times.regions:
        times = None
        warnings.append("the second pass has no rows, so the times are the first's")
    return Readings(counts, times, code, every, files.warnings + warnings)


def conclude(readings: Readings, roofs: Optional[NDArray[np.void]] = None) -> Analysis:
    progress.step("finding what limits the code")
    counts, times, code = readings.counts, readings.times, readings.code
    machine = None if roofs is None else Machine(roofs)
    findings, tree, unmatched = judge_regions(counts, times, machine)
    # Only the pass that gave the times matters.
    passes = [each for each in (counts if unmatched or not times else None, times) if each]
    busy_runs = filter(None, [code.overview.busy if code else None, *(one.busy for one in passes)])
    busy = list(busy_runs)[:1] + [_BUSY_ROOFS] * bool(machine and machine.was_busy)
    warnings = [*readings.warnings, *counts.warnings, *(times.warnings if times else []),
                *unmatched, *(code.warnings if code else []), *busy]
    has_second_pass = bool(times or (code and code.counted and not code.slowed))
    return Analysis(findings, tree, passes[0].details.time, code and judge_code(code, machine),
                    readings.files, readings.runs, roofs, has_second_pass, busy,
                    list(dict.fromkeys(warnings)))


def files_of(samples: Iterable[PathName], times: Sequence[PathName] = ()) -> Files:
    """A profile's files say themselves which pass they are of."""
    first, second = locate(samples), locate(times)
    return first._replace(
        profiles=list(dict.fromkeys(first.profiles + second.profiles)),
        second_tables=second.second_tables or second.tables or first.second_tables,
        warnings=first.warnings + second.warnings)


def analyse(samples: Iterable[PathName], roofs: Optional[PathName] = None,
            times: Sequence[PathName] = ()) -> Analysis:
    """The arguments are roofline-report's. Raises OSError or TableError."""
    files = files_of(samples, times)
    rows = None if roofs is None else read_roofs(roofs)
    if rows is None and files.roofs:
        try:
            rows = read_roofs(files.roofs)
        except (OSError, TableError) as error:
            files.warnings.append(f"the folder's roofs are left out: {cli.describe(error)}")
    return conclude(read(files), rows)

"""From files to judged regions: all that roofline-report knows, before it is put into words."""

import glob
import os
from collections import defaultdict
from typing import DefaultDict, Dict, Iterable, List, NamedTuple, Optional, Sequence, Set, Tuple

import numpy as np
from numpy.typing import NDArray

from hpcprobes.reporting.units import counted
from hpcprobes.roofline.inputs import STDIN, NoRows, PathName
from hpcprobes.roofline.limits.ceilings import Machine
from hpcprobes.roofline.limits.verdict import Verdict, judge
from hpcprobes.roofline.regions import metadata
from hpcprobes.roofline.regions.merge import Merger, Process, Region
from hpcprobes.roofline.regions.metadata import Run
from hpcprobes.roofline.roofs import read_roofs
from hpcprobes.roofline.samples import read_samples


class Measurement(NamedTuple):
    files: List[str]
    runs: List[Tuple[Process, Run]]
    regions: List[Region]
    warnings: List[str]


class Finding(NamedTuple):
    region: Region
    timed_while_counting: bool
    verdict: Optional[Verdict]


class Analysis(NamedTuple):
    findings: List[Finding]
    files: List[str]
    runs: List[Tuple[Process, Run]]
    roofs: Optional[NDArray[np.void]]
    has_second_pass: bool
    warnings: List[str]


def _rank_files(name: str) -> List[str]:
    ranks = [path[len(name) + 1:] for path in glob.glob(glob.escape(name) + ".*")]
    return [f"{name}.{rank}" for rank in sorted(filter(str.isdecimal, ranks), key=int)]


def tables_named(paths: Iterable[PathName]) -> List[str]:
    """Without the metadata and repeats that a wildcard brings. NAME may stand for NAME.RANK."""
    names = [os.fspath(path) for path in paths]
    given = set(names)
    tables: Dict[str, str] = {}
    for name in names:
        if name.endswith(metadata.SUFFIX) and name[:-len(metadata.SUFFIX)] in given:
            continue
        for table in [name] if name == STDIN or os.path.exists(name) else (
                _rank_files(name) or [name]):
            tables.setdefault(os.path.realpath(table), table)
    return list(tables.values())


def _job_warnings(runs: Sequence[Tuple[Process, Run]]) -> Iterable[str]:
    jobs: DefaultDict[Tuple[Optional[int], int], Set[Process]] = defaultdict(set)
    for process, _ in runs:
        jobs[process.job].add(process)
    for (size, _), processes in jobs.items():
        if size and len(processes) < size:
            yield f"only {len(processes):,} of a job's {counted(size, 'rank')} are in these files"
    if len({run.cpu_model for _, run in runs if run.cpu_model}) > 1:
        yield "the samples come from different CPU models, which one set of roofs can't fit"


def measure(paths: Iterable[PathName]) -> Measurement:
    """Reads and merges tables of samples. Raises OSError or TableError."""
    files = tables_named(paths)
    merger = Merger()
    warnings: List[str] = []
    for path in files:
        samples = read_samples(path)
        merger.add(samples)
        warnings += samples.warnings
    regions = merger.regions()
    if not regions:
        where = files[0] if len(files) == 1 else f"any of {counted(len(files), 'file')}"
        raise NoRows(f"there are no rows of samples in {where}")
    runs = list(merger.runs)
    return Measurement(files, runs, regions, warnings + list(_job_warnings(runs)))


def _retimed(region: Region, clean: Optional[Region]) -> Optional[Region]:
    """With the times of a run that didn't count, if that run seems to have done the same."""
    if (not clean or clean.may_be_slowed
            or (clean.calls, clean.ranks) != (region.calls, region.ranks)
            or abs(clean.threads - region.threads) > 0.25 * region.threads):
        return None
    return region._replace(seconds=clean.seconds, teams=clean.teams, timed_work=clean.work,
                           time_imbalance=clean.time_imbalance)


def conclude(counts: Measurement, roofs: Optional[NDArray[np.void]] = None,
             times: Optional[Measurement] = None) -> Analysis:
    machine = None if roofs is None else Machine(roofs)
    clean = {region.name: region for region in times.regions} if times else {}
    findings, unmatched = [], []
    for region in counts.regions:
        retimed = _retimed(region, clean.get(region.name))
        if times and not retimed:
            unmatched.append(region.name)
        slowed = not retimed and region.may_be_slowed
        region = retimed or region
        verdict = judge(region, machine.ceilings(region.teams)) if machine else None
        findings.append(Finding(region, slowed, verdict))
    warnings = counts.warnings + (times.warnings if times else [])
    if unmatched:
        warnings.append(f"the first pass's times are kept for {counted(len(unmatched), 'region')}, "
                        f"such as \"{unmatched[0]}\": the second differed in calls, ranks or "
                        "threads, or was counting too")
    return Analysis(findings, counts.files, counts.runs, roofs, bool(times),
                    list(dict.fromkeys(warnings)))


def analyse(samples: Iterable[PathName], roofs: Optional[PathName] = None,
            times: Sequence[PathName] = ()) -> Analysis:
    """The arguments are roofline-report's. Raises OSError or TableError."""
    rows = None if roofs is None else read_roofs(roofs)
    return conclude(measure(samples), rows, measure(times) if times else None)

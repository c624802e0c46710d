"""One pass over a program's marked regions, from its tables and the files beside them."""

from collections import defaultdict
from typing import DefaultDict, Iterator, List, NamedTuple, Optional, Sequence, Set, Tuple

from hpcprobes import cli
from hpcprobes.reporting import progress
from hpcprobes.reporting.units import counted
from hpcprobes.roofline import waiting
from hpcprobes.roofline.inputs import STDIN, TableError
from hpcprobes.roofline.regions import tree
from hpcprobes.roofline.regions.details import Details
from hpcprobes.roofline.regions.merge import Merger, Process, Region
from hpcprobes.roofline.regions.metadata import Run
from hpcprobes.roofline.samples import read_samples


class Measurement(NamedTuple):
    files: List[str]
    runs: List[Tuple[Process, Run]]
    regions: List[Region]
    # Only for the labels whose rows they fit.
    details: Details
    # A warning, if other work disturbed the run.
    busy: Optional[str]
    warnings: List[str]
    # Why each file that is left out couldn't be used.
    skipped: List[str]


def missing_ranks(runs: Sequence[Tuple[Process, Run]]) -> List[str]:
    jobs: DefaultDict[Tuple[Optional[int], int], Set[Process]] = defaultdict(set)
    for process, _ in runs:
        jobs[process.job].add(process)
    return [f"only {len(processes):,} of a job's {counted(size, 'rank')} are in these files"
            for (size, _), processes in jobs.items() if size and len(processes) < size]


def mixed_processors(runs: Sequence[Run]) -> Iterator[str]:
    if len({run.cpu_model for run in runs if run.cpu_model}) > 1:
        yield "the samples come from different CPU models, which one set of roofs can't fit"


def _with_details(regions: List[Region], details: Details) -> List[Region]:
    for region in regions:
        if region.name in details.labels and not tree.fits(region, details.labels[region.name]):
            del details.labels[region.name]
    return [tree.corrected(region, details.labels[region.name]) if region.name in details.labels
            else region for region in regions]


def measure(files: List[str], skips_damage: bool = False) -> Measurement:
    """Reads and merges tables. Raises OSError or TableError, unless it may skip the file."""
    merger, details = Merger(), Details()
    warnings: List[str] = []
    skipped = []
    for path in progress.each(files, "reading table"):
        try:
            samples = read_samples(path)
        except (OSError, TableError) as error:
            if not skips_damage:
                raise
            skipped.append(cli.describe(error))
            continue
        merger.add(samples)
        warnings += samples.warnings
        if path != STDIN:
            details.read(path, samples.runs[0].host if samples.runs else None)
    regions, runs = _with_details(merger.regions(), details), list(merger.runs)
    missing = missing_ranks(runs)
    return Measurement(files, runs, regions, details,
                       waiting.busy_machine(details.loads, len(details.loads) == len(files)
                                            and not missing),
                       [*warnings, *details.warnings, *missing,
                        *mixed_processors([run for _, run in runs])], skipped)

"""From the names of logs to the totals of their runs."""

import os
from typing import Iterable, List, Optional, Tuple

from hpcprobes.pmmpi.analysis.totals import Totals, add_up
from hpcprobes.pmmpi.log import LogError, Name, open_log, retried
from hpcprobes.pmmpi.owners import status_of_open_run
from hpcprobes.pmmpi.runs import split_runs
from hpcprobes.reporting.units import counted


def _read_once(name: Name, wanted: Optional[int],
               with_timeline: bool) -> Tuple[List[Totals], List[str]]:
    log = open_log(name)
    status = status_of_open_run(log.path) if log.unfinished else None
    runs = split_runs(log)
    if not runs:
        raise LogError(f"{log.path} holds no records" + " yet" * log.unfinished)
    if wanted is not None and not 0 < abs(wanted) <= len(runs):
        raise LogError(f"{log.path} has {counted(len(runs), 'run')}, and no run {wanted}")
    chosen = runs if wanted is None else [runs[wanted - 1 if wanted > 0 else wanted]]
    return [add_up(run, status if run is runs[-1] else None, with_timeline)
            for run in chosen], log.warnings


def read_runs(name: Name, wanted: Optional[int],
              with_timeline: bool) -> Tuple[List[Totals], List[str]]:
    """The totals of a log's runs, or of the wanted one, and the warnings about the whole log."""
    return retried(lambda: _read_once(name, wanted, with_timeline))


def read_logs(names: Iterable[Name], wanted: Optional[int],
              with_timeline: bool) -> Tuple[List[Tuple[str, Totals]], List[str]]:
    """The same for several logs. Each run comes with the name of its log."""
    runs: List[Tuple[str, Totals]] = []
    warnings: List[str] = []
    # A log that is named twice would pass for its own repeat.
    for name in {os.path.realpath(name): os.fspath(name) for name in names}.values():
        totals, its_warnings = read_runs(name, wanted, with_timeline)
        runs += [(name, run) for run in totals]
        warnings += its_warnings
    return runs, warnings

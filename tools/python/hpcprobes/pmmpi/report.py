"""pmmpi-report: where the energy of a logged MPI job went."""

import argparse
from typing import List, Optional

from hpcprobes import cli
from hpcprobes.pmmpi.analysis.totals import Totals, add_up
from hpcprobes.pmmpi.log import Log, read_log
from hpcprobes.pmmpi.runs import split_runs
from hpcprobes.pmmpi.state import LogError
from hpcprobes.pmmpi.views import messages
from hpcprobes.pmmpi.views.forms import EnergyReport
from hpcprobes.reporting import outputs
from hpcprobes.reporting.units import counted

PROGRAM = "pmmpi-report"


def _arguments() -> argparse.Namespace:
    parser = cli.make_parser(PROGRAM, "Prints the energy, time and mean power of each run in a "
                             "log: for the job, and by domain, step, sub-step and node.")
    parser.add_argument("log", metavar="LOG", help="a log of libpmmpi, pmmpi-run or pm_mpi_lib")
    parser.add_argument("--run", metavar="N", type=int,
                        help="only the Nth run; -1 is the last, which a chart shows by default")
    outputs.add_options(parser)
    return parser.parse_args()


def _totals(log: Log, wanted: Optional[int]) -> List[Totals]:
    runs = split_runs(log)
    if not runs:
        raise LogError(f"{log.path} holds no records" + " yet" * log.unfinished)
    if wanted is not None and not 0 < abs(wanted) <= len(runs):
        raise LogError(f"{log.path} has {counted(len(runs), 'run')}, and no run {wanted}")
    chosen = runs if wanted is None else [runs[wanted - 1 if wanted > 0 else wanted]]
    return [add_up(run, is_open=log.unfinished and run is runs[-1]) for run in chosen]


def _report() -> int:
    arguments = _arguments()
    outputs.prepare(arguments, [arguments.log])
    log = read_log(arguments.log)
    runs = _totals(log, arguments.run)
    report = EnergyReport(arguments.log, runs, log.warnings)
    for warning in log.warnings:
        cli.say(PROGRAM, f"warning: {warning}")
    for totals in report.runs_in_full if arguments.form == "text" else runs:
        for warning in messages.warnings(totals):
            cli.say(PROGRAM, f"warning: run {totals.run.number}: {warning}")
    outputs.deliver(report, arguments)
    return 0


def main() -> int:
    return cli.run(PROGRAM, _report, LogError)

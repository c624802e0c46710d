"""pmmpi-report: where the energy of a logged job went."""

import argparse
import math
import os
import sys
from typing import Callable, List, Tuple, Union

from hpcprobes import cli
from hpcprobes.pmmpi.analysis.footprint import Factors
from hpcprobes.pmmpi.analysis.totals import Totals, add_up
from hpcprobes.pmmpi.follow import progress
from hpcprobes.pmmpi.log import LogError, open_log, resolved, retried
from hpcprobes.pmmpi.owners import status_of_open_run
from hpcprobes.pmmpi.runs import split_runs
from hpcprobes.pmmpi.views.forms import EnergyReport
from hpcprobes.pmmpi.views.side_by_side import ComparisonReport
from hpcprobes.reporting import outputs
from hpcprobes.reporting.units import counted

PROGRAM = "pmmpi-report"


def _at_least(least: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= float(text) < math.inf:
            raise argparse.ArgumentTypeError(f"{text!r} is not a number of {least} or more")
        return float(text)

    return number


def _arguments() -> argparse.Namespace:
    parser = cli.make_parser(PROGRAM, "Prints the energy, time and power of each run in a log: "
                             "for the job, and by domain, phase, step, sub-step and node.")
    parser.add_argument("logs", metavar="LOG", nargs="+",
                        help="a log of libpmmpi, pmmpi-run or pm_mpi_lib; several with --compare")
    parser.add_argument("--run", metavar="N", type=int,
                        help="only the Nth run; -1 is the last, which a chart shows by default")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--compare", action="store_true",
                       help="set all the runs side by side; those with one label are repeats")
    modes.add_argument("--follow", action="store_true",
                       help="show a running job's power and energy until it ends, then report")
    parser.add_argument("--pue", metavar="RATIO", type=_at_least(1),
                        help="the facility's energy for each joule that the nodes use")
    parser.add_argument("--co2", metavar="GRAMS_PER_KWH", type=_at_least(0),
                        help="the carbon intensity of the facility's electricity")
    parser.add_argument("--price", metavar="PER_KWH", type=_at_least(0),
                        help="the price of that electricity, in any currency")
    outputs.add_options(parser)
    arguments = parser.parse_intermixed_args()
    if len(arguments.logs) > 1 and not arguments.compare:
        parser.error("name one log, or set several side by side with --compare")
    return arguments


def _read(name: str, arguments: argparse.Namespace) -> Tuple[List[Totals], List[str]]:
    """The totals of a log's runs, or of one, and the warnings about the log as a whole."""
    wanted = -1 if arguments.follow and arguments.run is None else arguments.run
    with_timeline = arguments.form == "json" or bool(arguments.outputs)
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


def _comparison(arguments: argparse.Namespace, factors: Factors) -> ComparisonReport:
    runs: List[Tuple[str, Totals]] = []
    warnings: List[str] = []
    # A log that is named twice would pass for its own repeat.
    for name in {os.path.realpath(name): name for name in arguments.logs}.values():
        totals, its_warnings = retried(lambda: _read(name, arguments))
        runs += [(name, run) for run in totals]
        warnings += its_warnings
    return ComparisonReport(runs, warnings, factors)


def _energy_report(arguments: argparse.Namespace, factors: Factors) -> EnergyReport:
    (name,) = arguments.logs
    if arguments.follow:
        for line in progress(resolved(name)):
            print(line, file=sys.stdout if arguments.form == "text" else sys.stderr, flush=True)
    return EnergyReport(name, *retried(lambda: _read(name, arguments)), factors)


def _report() -> int:
    arguments = _arguments()
    outputs.prepare(arguments, arguments.logs)
    factors = Factors(arguments.pue, arguments.co2, arguments.price)
    report: Union[ComparisonReport, EnergyReport] = \
        _comparison(arguments, factors) if arguments.compare else _energy_report(arguments, factors)
    for warning in report.warnings(arguments.form):
        cli.say(PROGRAM, f"warning: {warning}")
    outputs.deliver(report, arguments)
    return 0


def main() -> int:
    return cli.run(PROGRAM, _report, LogError)

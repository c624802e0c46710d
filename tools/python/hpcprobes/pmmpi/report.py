"""pmmpi-report: where the energy of a logged job went."""

import argparse
import math
import sys
from typing import Callable, Union

from hpcprobes import cli
from hpcprobes.pmmpi.analysis.footprint import Factors
from hpcprobes.pmmpi.follow import status_lines
from hpcprobes.pmmpi.log import LogError, resolved
from hpcprobes.pmmpi.reading import read_logs, read_runs
from hpcprobes.pmmpi.views.forms import EnergyReport
from hpcprobes.pmmpi.views.side_by_side import ComparisonReport
from hpcprobes.reporting import outputs, progress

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


def _read(arguments: argparse.Namespace) -> Union[ComparisonReport, EnergyReport]:
    factors = Factors(arguments.pue, arguments.co2, arguments.price)
    wanted = -1 if arguments.follow and arguments.run is None else arguments.run
    with_timeline = arguments.form == "json" or bool(arguments.outputs)
    if arguments.compare:
        return ComparisonReport(*read_logs(arguments.logs, wanted, with_timeline), factors)
    (name,) = arguments.logs
    return EnergyReport(name, *read_runs(name, wanted, with_timeline), factors)


def _report() -> int:
    arguments = _arguments()
    outputs.prepare(arguments, arguments.logs)
    if arguments.follow:
        for line in status_lines(resolved(arguments.logs[0])):
            print(line, file=sys.stdout if arguments.form == "text" else sys.stderr, flush=True)
    with progress.shown(PROGRAM):
        report = _read(arguments)
        for warning in report.warnings(arguments.form):
            cli.say(PROGRAM, f"warning: {warning}")
        outputs.deliver(report, arguments)
    return 0


def main() -> int:
    return cli.run(PROGRAM, _report, LogError)

"""roofline-report: a table, a chart and verdicts from a profile or from libroofline's samples."""

import argparse
from typing import List, Tuple

from hpcprobes import cli
from hpcprobes.reporting import outputs, progress
from hpcprobes.roofline.analysis import Analysis, analyse, files_of
from hpcprobes.roofline.compare import compare
from hpcprobes.roofline.inputs import TableError
from hpcprobes.roofline.views import messages
from hpcprobes.roofline.views.comparison import ComparisonReport
from hpcprobes.roofline.views.forms import RooflineReport

PROGRAM = "roofline-report"


def _arguments() -> argparse.Namespace:
    parser = cli.make_parser(PROGRAM, "Prints where a program's time went, by loop or by marked "
                             "region, how fast each ran, and what limits it.")
    parser.add_argument("samples", metavar="SAMPLES", nargs="+",
                        help="a folder of roofline-record or roofline-run --keep; or libroofline's "
                        "tables, or output with their rows in it; - is stdin")
    parser.add_argument("--roofs", metavar="FILE",
                        help="the output of roofline-bench (default: roofs.txt in the folder)")
    parser.add_argument("--times", metavar="SAMPLES", nargs="+", default=[],
                        help="take times from these, of the same run without counting")
    parser.add_argument("--compare", action="store_true",
                        help="SAMPLES are two runs, before and after a change: show what it gained")
    outputs.add_options(parser)
    arguments = parser.parse_intermixed_args()
    if arguments.compare and (len(arguments.samples) != 2 or arguments.times):
        parser.error("--compare takes two folders or two tables, and no --times")
    return arguments


def _analysis(samples: List[str], arguments: argparse.Namespace, prefix: str = "") -> Analysis:
    analysis = analyse(samples, arguments.roofs, arguments.times)
    analysis = analysis._replace(warnings=[prefix + warning for warning in analysis.warnings])
    for warning in analysis.warnings:
        cli.say(PROGRAM, f"warning: {warning}")
    return analysis


@progress.shown(PROGRAM)
def _report() -> int:
    arguments = _arguments()
    files = files_of(arguments.samples, arguments.times)
    roofs = list(filter(None, [arguments.roofs or files.roofs]))
    outputs.prepare(arguments, files.tables + files.second_tables + files.profiles + roofs)
    context: List[Tuple[str, str]] = [("Roofs", name) for name in roofs]
    if arguments.compare:
        before, after = (_analysis([name], arguments, f"{name}: ") for name in arguments.samples)
        outputs.deliver(ComparisonReport(compare(before, after), arguments.samples), arguments)
        return 0
    analysis = _analysis(arguments.samples, arguments)
    context.insert(0, ("Samples", messages.listed(analysis.files)))
    outputs.deliver(RooflineReport(analysis, context), arguments)
    return 0


def main() -> int:
    return cli.run(PROGRAM, _report, TableError)

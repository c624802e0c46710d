"""roofline-report: a table, a chart and a verdict from libroofline's samples."""

import argparse

from hpcprobes import cli
from hpcprobes.reporting import outputs
from hpcprobes.roofline.analysis import analyse, tables_named
from hpcprobes.roofline.inputs import TableError
from hpcprobes.roofline.views import messages
from hpcprobes.roofline.views.forms import RooflineReport

PROGRAM = "roofline-report"


def _arguments() -> argparse.Namespace:
    parser = cli.make_parser(PROGRAM, "Prints each region's calls, time, GFlop/s and intensity, "
                             "the roof that bounds it, and the share of that roof that it reaches.")
    parser.add_argument("samples", metavar="SAMPLES", nargs="+",
                        help="libroofline's tables, or output with their rows in it; - is stdin")
    parser.add_argument("--roofs", metavar="FILE", help="the output of roofline-bench")
    parser.add_argument("--times", metavar="SAMPLES", nargs="+", default=[],
                        help="take times from these tables, of the same run without counting")
    outputs.add_options(parser)
    return parser.parse_intermixed_args()


def _report() -> int:
    arguments = _arguments()
    roofs = [] if arguments.roofs is None else [arguments.roofs]
    outputs.prepare(arguments, tables_named(arguments.samples + arguments.times) + roofs)
    analysis = analyse(arguments.samples, arguments.roofs, arguments.times)
    for warning in analysis.warnings:
        cli.say(PROGRAM, f"warning: {warning}")
    context = [("Samples", messages.listed(analysis.files)), *(("Roofs", name) for name in roofs)]
    outputs.deliver(RooflineReport(analysis, context), arguments)
    return 0


def main() -> int:
    return cli.run(PROGRAM, _report, TableError)

"""roofline-run: from a command to its roofline report."""

import argparse
import errno
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, Optional

from hpcprobes import cli
from hpcprobes.reporting import outputs
from hpcprobes.roofline.inputs import NoRows, TableError
from hpcprobes.roofline.launch import PROGRAM, command


def _arguments() -> argparse.Namespace:
    parser = cli.make_parser(PROGRAM, "Runs COMMAND with its flops and bytes counted, and reports "
                             "which loops take the time and what limits each. A program that "
                             "links libroofline gets a report on its regions. The exit status is "
                             "the command's.")
    outputs.add_options(parser)
    parser.add_argument("--two-pass", action="store_true",
                        help="run the command again without counting, for clean times")
    parser.add_argument("--loops", action="store_true",
                        help="also profile the loops of a program that has regions")
    parser.add_argument("--traffic", type=str.lower, choices=("off", "sampled", "full"),
                        help="how to simulate the caches (default: sampled)")
    parser.add_argument("--keep", metavar="FOLDER",
                        help="leave the profile and the roofs in this new or empty folder, for "
                        "roofline-report")
    parser.add_argument("--roofs", metavar="FILE", help="use these roofs, and measure none")
    parser.add_argument("--quick", action="store_true", help="rougher roofs will do")
    parser.add_argument("--remeasure", action="store_true",
                        help="drop the roofs that were kept from earlier runs")
    parser.add_argument("command", metavar="-- COMMAND", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if arguments.command[:1] == ["--"]:
        del arguments.command[0]
    if not arguments.command:
        parser.error("name a command to run")
    return arguments


def _new_folder(keep: Optional[str]) -> Path:
    if keep is not None:
        os.makedirs(keep, exist_ok=True)
        if os.listdir(keep):
            raise OSError(errno.ENOTEMPTY, "--keep needs a new or empty folder", keep)
        return Path(keep).resolve()
    try:
        # Other nodes are likely to see the current folder, and not our /tmp.
        return Path(tempfile.mkdtemp(prefix=".roofline-run-", dir=os.getcwd()))
    except OSError:
        return Path(tempfile.mkdtemp(prefix="roofline-run-"))


@contextmanager
def _folder_for_samples(keep: Optional[str]) -> Iterator[Path]:
    """Samples that didn't get into a report stay, as they may have cost hours."""
    folder = _new_folder(keep)
    is_spent = False
    try:
        yield folder
        is_spent = True
    except NoRows:
        is_spent = True
        raise
    finally:
        if not is_spent and any([*folder.glob("samples-*"), *folder.glob("*.profile")]):
            cli.say(PROGRAM, f"the samples are kept in {folder}")
        elif keep is None:
            shutil.rmtree(folder, ignore_errors=True)


def main() -> int:
    arguments = _arguments()
    session = None

    def work() -> int:
        nonlocal session
        with command.loading_libraries():
            cli.need_module("numpy")
            outputs.prepare(arguments, [arguments.roofs or "", *arguments.command[:1]])
            from hpcprobes.roofline.launch.session import Session
        with _folder_for_samples(arguments.keep) as folder:
            session = Session(arguments, folder)
            session.run()
        return 0

    own_status = cli.run(PROGRAM, work, TableError)
    return (session.status if session else 0) or own_status

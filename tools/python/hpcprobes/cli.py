"""What every program of the package has in common."""

import argparse
import importlib
import io
import os
import shutil
import signal
import sys
from typing import Callable, Tuple, Type

from hpcprobes import __version__
from hpcprobes.reporting import progress
from hpcprobes.reporting.text import printable

EXIT_BAD_INPUT = 1


class MissingModule(SystemExit):
    """Ends the program with a message, unless the launcher finds a Python that has the module."""

    def __init__(self, module: str, cause: ImportError) -> None:
        super().__init__(f"{os.path.basename(sys.argv[0])}: this needs {module}: {cause}")
        self.module = module


def need_module(name: str) -> None:
    try:
        importlib.import_module(name)
    except ImportError as error:
        raise MissingModule(name, error) from error


def find_program(name: str) -> str:
    """Another of the suite's programs: the one beside this one, or else the one on PATH."""
    return shutil.which(name, path=os.path.dirname(os.path.realpath(sys.argv[0]))) or name


def make_parser(program: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=program, description=description)
    parser.add_argument(
        "--version", action="version", version=f"{program} (hpcprobes) {__version__}"
    )
    return parser


def say(program: str, message: str) -> None:
    with progress.hidden():
        print(f"{program}: {printable(message)}", file=sys.stderr)


def describe(error: Exception) -> str:
    """An error's cause, without the number that Python puts before the system's sentence."""
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def _drop_unwritten_output() -> None:
    """Python would try again at exit, and complain in its own words."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def run(program: str, work: Callable[[], int], *bad_input: Type[Exception]) -> int:
    """The exit status of `work`. OSError, MemoryError and `bad_input` become one line."""
    if sys.stdout is None:
        sys.stdout = open(os.devnull, "w")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    failures: Tuple[Type[Exception], ...] = (OSError, *bad_input)
    try:
        status = work()
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except failures as error:
        say(program, describe(error))
        return EXIT_BAD_INPUT
    except MemoryError:
        pass
    finally:
        _drop_unwritten_output()
    # Out here the traceback is gone, and with it the data that filled the memory.
    say(program, "out of memory. Give it fewer files at a time, or a higher limit (ulimit -v)")
    return EXIT_BAD_INPUT

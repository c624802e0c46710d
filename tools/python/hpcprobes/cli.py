"""What every program of the package has in common."""

import argparse
import sys

from hpcprobes import __version__

EXIT_BAD_INPUT = 1


def make_parser(program: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=program, description=description)
    parser.add_argument(
        "--version", action="version", version=f"{program} (hpcprobes) {__version__}"
    )
    return parser


def say(program: str, message: str) -> None:
    print(f"{program}: {message}", file=sys.stderr)


def describe(error: Exception) -> str:
    """An error's cause, without the number that Python puts before the system's sentence."""
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return str(error)

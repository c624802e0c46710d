#!/usr/bin/env python3
"""Runs @module@, under a Python that has numpy and matplotlib if it needs them."""

import glob
import importlib
import os
import subprocess
import sys
from typing import List, NoReturn

OLDEST_PYTHON = (3, 8)
# Holds the modules that the interpreter was chosen for.
RELAUNCHED = "HPCPROBES_RELAUNCHED"


def interpreters() -> List[str]:
    """On clusters python3 is often too old, and a newer one stands beside it under its version."""
    folders = [folder for folder in os.get_exec_path() + ["/usr/bin"] if os.path.isabs(folder)]
    names = ("python3", "python3.[1-9][0-9]", "python3.[89]")
    paths = [path for folder in folders for name in names
             for path in sorted(glob.glob(os.path.join(glob.escape(folder), name)), reverse=True)]
    return [path for path in paths if os.access(path, os.X_OK)]


def relaunch(module: str, sought: List[str]) -> NoReturn:
    """The first python3 on PATH often lacks a module while the system's has it."""
    wanted = ",".join(sought + [module])
    probe = "import sys, {}; sys.exit(sys.version_info < {})".format(wanted, OLDEST_PYTHON)
    for python in [] if module in sought else interpreters():
        # From the root, so that a numpy.py in the current folder isn't taken for the real one.
        if subprocess.call([python, "-c", probe], cwd="/", stderr=subprocess.DEVNULL) == 0:
            os.execve(python, [python] + sys.argv, dict(os.environ, **{RELAUNCHED: wanted}))
    sys.exit("{0}: no python3 on PATH is version 3.8 or later and has {1} (on Debian: python3-{1})"
             .format(os.path.basename(sys.argv[0]), module))


def main() -> None:
    here = os.path.dirname(os.path.realpath(__file__))
    package = "@path_to_package@"
    sys.path.insert(0, os.path.join(here, package))
    # An install stays as it was made. In a build, cached bytecode saves a third of a short report.
    sys.dont_write_bytecode |= not os.path.isabs(package)
    # Removed, since the command that a program runs may be another of these.
    sought = os.environ.pop(RELAUNCHED, "").replace(",", " ").split()
    if sys.version_info < OLDEST_PYTHON:
        relaunch("numpy", sought)
    try:
        program = importlib.import_module("@module@")
        from hpcprobes.cli import MissingModule
    except ImportError:
        relaunch("numpy", sought)
    try:
        sys.exit(program.main())
    except MissingModule as missing:
        relaunch(missing.module, sought)


if __name__ == "__main__":
    main()

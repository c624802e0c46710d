#!/usr/bin/env python3
"""Runs @module@, under a Python that has numpy if it needs one."""

import importlib
import os
import subprocess
import sys
from typing import List, NoReturn

PROBE = "import sys, numpy; sys.exit(sys.version_info < (3, 8))"
RELAUNCHED = "HPCPROBES_RELAUNCHED"


def interpreters() -> List[str]:
    paths = (os.path.join(folder, "python3") for folder in os.get_exec_path() + ["/usr/bin"])
    return [path for path in paths if os.path.isabs(path) and os.access(path, os.X_OK)]


def relaunch() -> NoReturn:
    """The first python3 on PATH often lacks numpy while the system's has it."""
    for python in [] if RELAUNCHED in os.environ else interpreters():
        # From the root, so that a numpy.py in the current folder isn't taken for the real one.
        if subprocess.call([python, "-c", PROBE], cwd="/", stderr=subprocess.DEVNULL) == 0:
            os.execve(python, [python] + sys.argv, dict(os.environ, **{RELAUNCHED: "1"}))
    sys.exit(os.path.basename(sys.argv[0]) + ": no python3 on PATH is version 3.8 or later and "
             "has numpy (on Debian: python3-numpy)")


def main() -> None:
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path.insert(0, os.path.join(here, "@path_to_package@"))
    sys.dont_write_bytecode = True
    try:
        program = importlib.import_module("@module@")
    except (ImportError, SyntaxError):
        relaunch()
    sys.exit(program.main())


if __name__ == "__main__":
    main()

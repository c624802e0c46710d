"""Runs one of the Python programs inside the test, which saves importing numpy and matplotlib."""

import io
import warnings
from contextlib import redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest import mock


def run(program, *arguments, status=0):
    """Like build.run. `program` is its module. A warning that it would print is an error."""
    words = [program.PROGRAM, *map(str, arguments)]
    with mock.patch("sys.argv", words), redirect_stdout(io.StringIO()) as stdout, \
            redirect_stderr(io.StringIO()) as stderr, warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        warnings.simplefilter("error", UserWarning)
        try:
            code = program.main()
        except SystemExit as ending:
            code = ending.code
    assert code == status, f"{words}\n{stdout.getvalue()}\n{stderr.getvalue()}"
    return CompletedProcess(words, code, stdout.getvalue(), stderr.getvalue())

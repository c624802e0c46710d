"""Programs and processes that the tests of a file share."""

import pytest

from hangs import compile_scripted
from programs import zoo


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """The target that has the odd types."""
    with zoo("init", "odd", "wait", cwd=tmp_path_factory.mktemp("odd")) as pid:
        yield ["--pid", pid]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_scripted(tmp_path_factory.mktemp("scripted"))

"""What the Python tests share. ctest names the build folder in HPCPROBES_BUILD_DIR."""

import os
import sys
from pathlib import Path

import pytest

sys.path[:0] = [str(Path(__file__).parent / "support"),
                str(Path(__file__).parents[1] / "tools" / "python")]

SETTINGS = ("ROOFLINE_", "LARM_", "PMMPI_", "MPIDBG_", "PMI_", "PMIX_")


@pytest.fixture(autouse=True)
def fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(SETTINGS):
            monkeypatch.delenv(name)


def pytest_sessionfinish(session, exitstatus):
    """A file whose tests were all skipped is skipped for ctest too."""
    stats = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus in (0, 5) and "skipped" in stats and "passed" not in stats:
        session.exitstatus = 77

"""What the Python tests share. ctest names the build folder in HPCPROBES_BUILD_DIR."""

import os
import sys
from pathlib import Path

import pytest

sys.path[:0] = [str(Path(__file__).parent / "support"),
                str(Path(__file__).parents[1] / "tools" / "python")]

import build  # noqa: E402
from slurm import slurm  # noqa: E402, F401

SETTINGS = ("ROOFLINE_", "LARM_", "PMMPI_", "MPIDBG_", "PMI_", "PMIX_", "FLUX_")

os.environ["PATH"] = f"{build.ROOT}/tests/python:{os.environ['PATH']}"
# Starting these threads would take a quarter of each short run of a report.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# Simulated nodes talk to each other over loopback.
os.environ.update(UCX_NET_DEVICES="lo", OMPI_MCA_btl_tcp_if_include="lo",
                  OMPI_MCA_oob_tcp_if_include="lo")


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

"""Runs commands under pmmpi-run, on nodes that draw a constant power."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

import build
import in_process
from hpcprobes.pmmpi import report as pmmpi_report
from jobs import await_true, is_mpich, no_real_gpus, records
from unchanged import OPEN_MPI_CONSENT

WATTS = 500
BUILT_WITHOUT = "its runtime can't be loaded into a program that was built without it"
# A command that runs until the file that its argument names is there.
AWAIT = ["sh", "-c", 'touch "started.$PMI_RANK$2"; until [ -e "$1" ]; do sleep 0.02; done', "sh"]
NAME = "import ctypes, os, time; name = ctypes.CDLL(None).pm_mpi_phase\n"


def draw_constant_power(fresh_folder, monkeypatch):
    """For a fixture. A model whose idle and full powers are equal needs no simulator."""
    build.skip_under_sanitizer("thread", BUILT_WITHOUT)
    settings = {"PMMPI_SOURCE": "model", "PMMPI_MODEL_IDLE_W": str(WATTS), **no_real_gpus(),
                "PMMPI_MODEL_FULL_W": str(WATTS), **OPEN_MPI_CONSENT,
                "PYTHONPATH": str(build.SOURCE / "tools/python"), "PYTHONDONTWRITEBYTECODE": "1"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


def runner(*options):
    return [build.program("pmmpi-run"), "-o", "log", "--interval", "0.01", *options, "--"]


def python(code):
    return [sys.executable, "-c", code]


def on_nodes(**commands):
    """Hydra's command line. A name such as b_2 is a second rank on node b."""
    if not is_mpich():
        pytest.skip("needs Hydra")
    words = [build.CONFIG["mpiexec"]]
    for name, command in commands.items():
        words += ["-n", 1, "-env", "PMMPI_NODE_NAME", name.split("_")[0], *command, ":"]
    return words[:-1]


def as_rank(rank, size, node, step=None):
    """The environment of a rank that a test starts itself. Only a launch with a step has a name."""
    place = {"PMI_RANK": rank, "PMI_SIZE": size, "PMMPI_NODE_NAME": node}
    if step is not None:
        place.update(SLURM_JOB_ID=os.getpid(), SLURM_STEP_ID=step, SLURM_STEP_NUM_TASKS=size)
    return {name: str(value) for name, value in place.items()}


def report(log="log"):
    return json.loads(in_process.run(pmmpi_report, "--json", log).stdout)["runs"]


def joules(rank=0, log="log"):
    rows = records(log, rank)
    return rows[-1][7] - rows[0][7]


def changes(file="0.0"):
    header, *lines = Path("log.phases", file).read_text().splitlines()
    assert header == "pmmpi-phases 1"
    rows = [json.loads(line) for line in lines]
    assert rows == sorted(rows, key=lambda row: row[0])
    return rows


def names(file="0.0"):
    return [name for _, name in changes(file)]


def closing_line(result):
    (line,) = re.findall(r"(?m)^pmmpi-run: (.*); the log is (?:.*)$", result.stderr)
    return line


def own_processes(*names):
    """Those of these names, zombies aside, that were started in this test's folder."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if (folder / "comm").read_text().strip() in names and (folder / "cwd").samefile("."):
                found.append(int(folder.name))
        except OSError:
            pass
    return found


def monitors():
    return own_processes("pmmpi-monitor", "pmmpi-gpus")


def assert_closed(log="log"):
    assert not [path.name for path in Path().glob(f"{log}.*")
                if not re.fullmatch(r"meta|accel|phases|\d.*", path.name[len(log) + 1:])]
    await_true(lambda: not monitors())

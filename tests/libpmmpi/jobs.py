"""Runs script.c on made-up nodes, and reads logs with nothing but struct."""

import functools
import itertools
import json
import math
import os
import shlex
import shutil
import struct
import time
from pathlib import Path

import pytest

import build

CRAY = "cray/pm_counters/"
RECORD = " record 1 1 0 0 "
BASELINE = [(-1, 1), (-1, 1)]
# MPICH would spend half of each short job exploring the machine and its networks.
QUICK_START = {"HWLOC_COMPONENTS": "no_os,stop", "HWLOC_PLUGINS_PATH": "", "UCX_MODULES": "none",
               "UCX_TLS": "self,posix", "UCX_MEM_EVENTS": "no"}

# An EX node with two CPUs. The values are those of fields 4 to 11, in order.
VALUES = (724, 400, 90, 12044825101, 7000000001, 2000000002, 48, 51)
COUNTERS = dict(zip(
    ("power", "cpu_power", "memory_power", "energy", "cpu_energy", "memory_energy",
     "cpu0_temp", "cpu1_temp"),
    (f"{value} {unit} 7810213855886 us" for value, unit in zip(VALUES, "WWWJJJCC")),
), freshness="1", generation="1", startup="1700000000123456789")


class Tree:
    """A node with the files that `files` gives by their path under /sys. None leaves one out."""

    def __init__(self, files, name="node", ranks=1):
        self.name, self.ranks = name, ranks
        self.root = self.folder = Path(f"sys-{name}").absolute()
        self.root.mkdir()
        for file, line in files.items():
            if line is not None:
                (self.root / file).parent.mkdir(parents=True, exist_ok=True)
                if str(line).startswith("-> "):
                    (self.root / file).symlink_to(line[3:])
                else:
                    (self.root / file).write_text(f"{line}\n")

    def put(self, file, line, rank=0):
        """The script in which `rank` rewrites a file."""
        return f" on {rank} put {shlex.quote(str(self.folder / file))} '{line}' "


class Node(Tree):
    """A Cray node. `counters` replace those of an EX node, and None takes one away."""

    def __init__(self, name="nid000001", ranks=1, **counters):
        super().__init__({CRAY + file: line for file, line in {**COUNTERS, **counters}.items()},
                         name, ranks)
        self.folder = self.root / CRAY

    def change(self, rank=0, **counters):
        return "".join(self.put(file, line, rank) for file, line in counters.items())


def layout(*names):
    """The files of trees/NAME.txt: a line names a folder, and indented ones its files."""
    files, folder = {}, ""
    for name in names:
        for line in (Path(__file__).parent / "trees" / f"{name}.txt").read_text().splitlines():
            if line.startswith(" "):
                file, contents = line.split(maxsplit=1)
                files[folder + file] = contents
            elif line and not line.startswith("#"):
                folder = line
    return files


def bare_node(name, ranks=1):
    return Tree({}, name, ranks)


def two_nodes(ranks=1):
    return [Node("nid000001", ranks), Node("nid000002", ranks, power="800 W")]


@functools.lru_cache
def is_mpich():
    return "HYDRA" in build.run(build.CONFIG["mpiexec"], "--version").stdout


def no_real_gpus():
    """The environment in which NVML is fake_nvml.c, which has only the GPUs of the node's tree."""
    folders = [str(build.ROOT / "tests" / "nvml"), os.environ.get("LD_LIBRARY_PATH")]
    return {"LD_LIBRARY_PATH": ":".join(filter(None, folders))}


def job(nodes, script, program="pmmpi_script", env=None, within=()):
    """`within` is a command that runs the launcher."""
    if not is_mpich():
        pytest.skip("only MPICH can split one machine into several nodes")
    command = [*within, build.CONFIG["mpiexec"]]
    for node in nodes:
        command += ["-n", node.ranks, "-env", "PMMPI_SYSFS_ROOT", node.root, "-env",
                    "PMMPI_NODE_NAME", node.name, build.program(program), *shlex.split(script), ":"]
    cliques = {"MPIR_CVAR_NUM_CLIQUES": str(len(nodes)), "MPIR_CVAR_CLIQUES_BY_BLOCK": "1"}
    return build.started(*command[:-1],
                         env={**cliques, **QUICK_START, **no_real_gpus(), **(env or {})})


def on_a_disk(options):
    """A command that mounts `disk` for the job alone, and leaves a copy of it in this folder."""
    Path("disk").mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o {options} none disk"
    if not shutil.which("unshare") or build.run(*private, mount, status=None).returncode:
        pytest.skip("needs to mount a small disk in a namespace of its own")
    return [*private, mount + ' && "$@" && cp -r disk/. .', "sh"]


def run_job(nodes, script, status=0, **options):
    """Returns the library's lines on stderr."""
    with job(nodes, script, **options) as process:
        lines = build.finish(process, status).stderr.splitlines()
    return [line for line in lines if line.startswith("pm_mpi_lib: ")]


def complaints(lines):
    usual = " detected water-", " monitors ", "; the log is "
    return [line for line in lines if not any(words in line for words in usual)]


def records(path="log", rank=None):
    rows = struct.iter_unpack("12d", Path(path).read_bytes())
    return [row for row in rows if rank in (None, row[0])]


def _or_none(values):
    return tuple(None if math.isnan(value) else round(value, 9) for value in values)


def readings(rank=0, first=2):
    """Fields 4 to 11, after the baseline, with None for NaN."""
    return [_or_none(row[4:]) for row in records(rank=rank)[first:]]


def accelerator_readings(name="0.0"):
    """(W, J) of each accelerator in turn, for each of the node's records."""
    data = Path("log.accel", name).read_bytes()
    magic, version, count = struct.unpack_from("8sII", data)
    assert (magic, version) == (b"pmmpiacc", 1)
    return [_or_none(row[1:]) for row in struct.iter_unpack(f"{1 + 2 * count}d", data[16:])]


def metadata(path="log"):
    return [json.loads(line) for line in Path(f"{path}.meta").read_text().splitlines()]


def await_true(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def labels(path="log", rank=0):
    return [row[2:4] for row in records(path, rank)]


def phases(path="log", rank=0):
    """The labels, without repeats."""
    return [label for label, _ in itertools.groupby(labels(path, rank))]


def noted(key, rank=0):
    lines = (line.split() for line in Path(f"notes.{rank}").read_text().splitlines())
    return [int(value) for name, value in lines if name == key]

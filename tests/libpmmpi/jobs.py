"""Runs script.c on made-up Cray nodes, and reads logs with nothing but struct."""

import functools
import shlex
import struct
from pathlib import Path

import pytest

import build

BASELINE = [(-1, 1), (-1, 1)]

# An EX node with two CPUs. The values are those of fields 4 to 11, in order.
VALUES = (724, 400, 90, 12044825101, 7000000001, 2000000002, 48, 51)
COUNTERS = dict(zip(
    ("power", "cpu_power", "memory_power", "energy", "cpu_energy", "memory_energy",
     "cpu0_temp", "cpu1_temp"),
    (f"{value} {unit} 7810213855886 us" for value, unit in zip(VALUES, "WWWJJJCC")),
), freshness="1", generation="1", startup="1700000000123456789")


class Node:
    """`counters` replace those of an EX node, and None takes one away."""

    def __init__(self, name="nid000001", ranks=1, **counters):
        self.name, self.ranks = name, ranks
        self.root = Path(f"sys-{name}").absolute()
        self.folder = self.root / "cray" / "pm_counters"
        self.folder.mkdir(parents=True)
        for file, line in {**COUNTERS, **counters}.items():
            if line is not None:
                (self.folder / file).write_text(f"{line}\n")

    def change(self, rank=0, **counters):
        """The script in which `rank` rewrites these counters."""
        return "".join(f" on {rank} put {shlex.quote(str(self.folder / file))} '{line}' "
                       for file, line in counters.items())


def bare_node(name, ranks=1):
    return Node(name, ranks, **dict.fromkeys(COUNTERS))


def two_nodes(ranks=1):
    return [Node("nid000001", ranks), Node("nid000002", ranks, power="800 W")]


@functools.lru_cache
def is_mpich():
    return "HYDRA" in build.run(build.CONFIG["mpiexec"], "--version").stdout


def job(nodes, script, program="pmmpi_script", env=None):
    if not is_mpich():
        pytest.skip("only MPICH can split one machine into several nodes")
    command = [build.CONFIG["mpiexec"]]
    for node in nodes:
        command += ["-n", node.ranks, "-env", "PMMPI_SYSFS_ROOT", node.root, "-env",
                    "PMMPI_NODE_NAME", node.name, build.program(program), *shlex.split(script), ":"]
    cliques = {"MPIR_CVAR_NUM_CLIQUES": str(len(nodes)), "MPIR_CVAR_CLIQUES_BY_BLOCK": "1"}
    return build.started(*command[:-1], env={**cliques, **(env or {})})


def run_job(nodes, script, status=0, **options):
    """Returns the library's lines on stderr."""
    with job(nodes, script, **options) as process:
        lines = build.finish(process, status).stderr.splitlines()
    return [line for line in lines if line.startswith("pm_mpi_lib: ")]


def complaints(lines):
    return [line for line in lines if "detected water-cooled node" not in line]


def records(path="log", rank=None):
    rows = struct.iter_unpack("12d", Path(path).read_bytes())
    return [row for row in rows if rank in (None, row[0])]


def labels(path="log", rank=0):
    return [row[2:4] for row in records(path, rank)]


def noted(key, rank=0):
    lines = (line.split() for line in Path(f"notes.{rank}").read_text().splitlines())
    return [int(value) for name, value in lines if name == key]

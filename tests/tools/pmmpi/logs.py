"""Made-up logs with known answers, and pmmpi-report's reading of them."""

import json
import math
import struct
from pathlib import Path

import build
import in_process
from hpcprobes.pmmpi import report as pmmpi_report

NAN = math.nan
BASELINE = [(-1, 1, 0), (-1, 1, 0)]


def record(rank, time, step, substep, node=NAN, cpu=NAN, memory=NAN, watts=NAN):
    return (rank, time, step, substep, watts, NAN, NAN, node, cpu, memory, 50, NAN)


def steady(rank, phases, watts=100, start=1000, shares=(1, 0.5, 0.25)):
    """A node at constant power through (step, sub-step, seconds), and finalise's record."""
    rows, elapsed = [], 0
    for step, substep, seconds in [*phases, (max(0, phases[-1][0]), 1, 0)]:
        energies = [(1e6 + watts * elapsed) * share for share in shares]
        rows.append(record(rank, start + elapsed, step, substep, *energies, watts=watts))
        elapsed += seconds
    return rows


def loop(steps, seconds=1):
    return BASELINE + [(step, 1, seconds) for step in range(1, steps + 1)]


def in_turns(*nodes):
    """As pm_mpi_lib writes them: one record from each node, and then the next."""
    return [row for turn in zip(*nodes) for row in turn]


def packed(*rows):
    return b"".join(struct.pack("12d", *row) for row in rows)


def write(rows, *entries, log="log"):
    Path(log).write_bytes(packed(*rows))
    if entries:
        Path(f"{log}.meta").write_text("".join(json.dumps({"format": 1, **entry}) + "\n"
                                               for entry in entries))


def described(*nodes, first=0, start=1000, **more):
    """A run's line in the metadata. Ranks count from 0."""
    return {"kind": "run", "first_record": first, "interval_us": 0, **more, "nodes": [
        {"rank": rank, "source": "cray", "wtime_us": int(start * 1e6), **node}
        for rank, node in enumerate(nodes)]}


def name_phases(*changes, rank=0):
    """(seconds on the node's clock, name) for the run at the log's start."""
    Path("log.phases").mkdir(exist_ok=True)
    Path(f"log.phases/0.{rank}").write_text("pmmpi-phases 1\n" + "".join(
        json.dumps([int(time * 1e6), name], ensure_ascii=False) + "\n" for time, name in changes),
        encoding="utf-8")


def report(*arguments, log="log", status=0, timeout=None):
    """With a timeout, it runs as a program of its own."""
    if timeout:
        return build.run(build.program("pmmpi-report"), log, *arguments, status=status,
                         timeout=timeout)
    return in_process.run(pmmpi_report, log, *arguments, status=status)


def runs(*arguments, **options):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    result = report("--json", *arguments, **options)
    assert all(line.startswith("pmmpi-report: warning: ") for line in result.stderr.splitlines())
    return json.loads(result.stdout, parse_constant=refuse)["runs"]


def by(items, key, value="total_j"):
    return {item[key]: item[value] for item in items}

"""Tables made to order, and roofline-report's answer to them."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import build
from hpcprobes.roofline.report import main

HEADER = "%16s %16s %16s %16s %10s %10s %s\n" % (
    "Location", "Nanoseconds", "Bytes", "Flops", "n_threads", "type", "info")
ROOFS_HEADER = "%12s %10s %12s %10s %10s %10s %10s %10s\n" % (
    "location", "n_threads", "memory", "throughput", "GByte/s", "GFlop/s", "Flops/Byte", "type")
G = 10**9


def row(name="r", ns=G, flops=0, size=0, threads=1, at="Machine:0", kind="APP"):
    return "%16s %16d %16d %16d %10d %10s %s\n" % (at, ns, size, flops, threads, kind, name)


def idle(name, at):
    return row(name, 0, threads=0, at=at)


def table(path, *rows, **metadata):
    Path(path).write_text(HEADER + "".join(rows), encoding="utf-8")
    if metadata:
        entry = {"format": 1, "offset": len(HEADER), "host": "n0", "rank": None, **metadata}
        Path(f"{path}.meta").write_text(json.dumps(entry) + "\n")
    return path


def roof_rows(location, threads, compute, memory):
    """`memory` maps a name, or a name and a type, to GByte/s."""
    line = "%12s %10u %12s %10.3f %10.3f %10.3f %10.6f %10s\n"
    text = [line % (location, threads, "NA", 1, 0, rate, float("inf"), kind)
            for kind, rate in compute.items()]
    for key, rate in memory.items():
        name, kind = (key + " LOAD").split()[:2]
        text.append(line % (location, threads, name, 1, rate, 0, 0, kind))
    return "".join(text)


def four_cores(path="roofs"):
    """Each core adds its own arithmetic, L1 and L2. Four get twice one core's DRAM."""
    text = ROOFS_HEADER
    for location, n, l3, dram in ("Core:0", 1, 50, 10), ("Machine:0", 4, 160, 20):
        compute = {"ADD": 20, "FMA": 40, "MAD": 60, "FMA_SP": 80, "MAD_SP": 120, "FMA_SCALAR": 10}
        text += roof_rows(location, n, {kind: n * rate for kind, rate in compute.items()}, {
            "L1d:0": 200 * n, "L1d:0 2LD1ST": 300 * n, "L1d:0 STORE_NT": 9, "L2:0": 100 * n,
            "L3:0": l3, "NUMANode:0": dram})
    Path(path).write_text(text)
    return path


def report(*arguments, status=0):
    """Calls the program's main in this process, which spares it importing numpy and matplotlib."""
    command = [build.program("roofline-report"), *map(str, arguments)]
    with mock.patch.object(sys, "argv", command), redirect_stdout(io.StringIO()) as stdout, \
            redirect_stderr(io.StringIO()) as stderr:
        try:
            returned = main()
        except SystemExit as exit_:
            returned = exit_.code
    assert returned == status, stderr.getvalue()
    return subprocess.CompletedProcess(command, status, stdout.getvalue(), stderr.getvalue())


def report_process(*arguments, **options):
    return build.run(build.program("roofline-report"), *arguments, **options)

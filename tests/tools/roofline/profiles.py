"""Profiles made to order. Their module has no file, so functions start where calls lead."""

import json
from collections import Counter
from pathlib import Path

from hpcprobes.roofline.analysis import analyse
from hpcprobes.roofline.views.forms import RooflineReport

MS = 10**6
JUMP, CALL, INDIRECT = range(3)
COLUMNS = {"blocks": ["offset", "size", "count", "flops", "bytes", "vector_flops", "lane_flops"],
           "edges": ["from", "to_module", "to", "kind", "count"],
           "samples": ["offset", "within", "thread", "samples", "ns", "kernel_ns"],
           "traffic": ["offset", "accesses", "sampled_accesses", "l2_fills", "l3_fills",
                       "dram_fills"]}


def block(offset, count, flops=0, size=16, loaded=8, lanes=1):
    """`flops` and `loaded` are those of one run."""
    return [offset, size, count, count * flops, count * loaded, count * flops * (lanes > 1),
            count * flops * lanes]


def edge(source, target, count, kind=JUMP):
    return [source, 0, target, kind, count]


def samples(offset, ms, thread=0, within=0, kernel_ms=0):
    return [offset, within, thread, ms + kernel_ms, ms * MS, kernel_ms * MS]


def threads_of(rows):
    times = {}
    for _, within, thread, _, ns, kernel_ns in rows:
        time = times.setdefault(thread, Counter())
        time[["compute_ns", "mpi_ns", "openmp_ns"][within]] += ns
        time["kernel_ns"] += kernel_ns
    return list(times.values())


def profile(path, blocks=(), edges=(), timed=(), traffic=(), times=None, module=None, **keys):
    times = threads_of(timed) if times is None else times
    elapsed = max((sum(time.values()) for time in times), default=MS)
    tables = {"blocks": blocks, "edges": edges, "samples": timed, "traffic": traffic}
    entry = {"kind": "roofline-profile", "format": 1, "mode": "counts" if blocks else "times",
             "ended": "exit", "host": "n0", "pid": 1, "program": "/bin/made", "start_unix_ns": 0,
             "elapsed_ns": elapsed, "columns": COLUMNS,
             "threads": [{"tid": 1 + index, "elapsed_ns": elapsed, "time": time}
                         for index, time in enumerate(times)],
             "modules": [{"path": "made", "role": "program", **(module or {}),
                          **{name: sum(rows, []) for name, rows in tables.items()}}], **keys}
    if traffic:
        entry["traffic"] = {"caches": [{"bytes": 2**size} for size in (15, 20, 25)]}
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps(entry))
    return str(Path(path).parent)


def nest(path="p/0.profile", rows=10, columns=100, ms=100, **keys):
    """Two loops in one another. The inner one has 2 flops, and calls a function that has 5."""
    inner = rows * columns
    return profile(
        path, [block(0x100, 1), block(0x110, rows, 1), block(0x120, inner, 2, lanes=4),
               block(0x130, inner), block(0x140, rows), block(0x150, 1), block(0x200, inner, 5)],
        [edge(0x100, 0x110, 1), edge(0x110, 0x120, rows), edge(0x120, 0x200, inner, CALL),
         edge(0x120, 0x130, inner), edge(0x130, 0x120, inner - rows), edge(0x130, 0x140, rows),
         edge(0x140, 0x110, rows - 1), edge(0x140, 0x150, 1)],
        **{"timed": [samples(0x125, 3 * ms), samples(0x200, ms)], **keys})


def named(folder, path, function, first_line, lines, source=""):
    """Names the module of build id "1", as an earlier report would have. It is one function, and
    `lines` has a line for the offset of each block."""
    addresses = [[at, 0, 0, line, 1, "/src/solve.c"] for start, line in lines.items()
                 for at in (start, start + 15)]
    module = {"functions": [[min(lines), function, False, None]], "addresses": addresses,
              "frames": [[-1, function, None, "/src/solve.c", first_line, None, 0, "/src"]],
              "sources": [["/src/solve.c", line, source] for line in lines.values() if source]}
    Path(folder, "symbols.json").write_text(json.dumps(
        {"kind": "roofline-symbols", "format": 1, "modules": {f"1 {path}": module}}))
    return folder


def answer(*paths, **options):
    """What --json prints."""
    printed = RooflineReport(analyse(paths, **options), []).json()
    return {key: value if isinstance(value, dict) or not hasattr(value, "__iter__") else list(value)
            for key, value in printed.items()}


def by_offset(entries):
    return {entry["offset"]: entry for entry in entries}

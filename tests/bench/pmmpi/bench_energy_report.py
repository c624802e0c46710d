"""pmmpi-report on a 5 GB log of 1,000 nodes, against a plain loop that only adds its steps up.

    bench_energy_report.py PMMPI_REPORT [RECORDS_A_NODE]
"""

import json
import math
import os
import subprocess
import sys

import numpy as np

NODES, SUBSTEPS, RECORDS_A_MERGE = 1000, 4, 100
RECORDS = int(sys.argv[2]) // RECORDS_A_MERGE * RECORDS_A_MERGE if sys.argv[2:] else 52_100

PLAIN_LOOP = """
import collections, json, struct
last, steps = {}, collections.Counter()
with open("log", "rb") as file:
    for chunk in iter(lambda: file.read(96 << 14), b""):
        for record in struct.iter_unpack("12d", chunk):
            before = last.get(record[0], record)
            steps[int(before[2])] += record[7] - before[7]
            last[record[0]] = record
print(json.dumps(steps))
"""


def write_log():
    """A solver that writes a checkpoint now and then, with two hot nodes and a throttled one."""
    generator = np.random.default_rng(1)
    counts = np.arange(RECORDS) - 2
    steps, substeps = counts // SUBSTEPS + 1, counts % SUBSTEPS + 1
    steps[:2], substeps[:2], substeps[-1] = -1, 1, 1
    load = np.where(steps % 400 < 25, 0.55, 1 - 0.1 * np.sin(steps / 300) ** 2)
    draw = generator.normal(520, 12, (NODES, 1))
    draw[[17, 640, 803], 0] = 660, 645, 390
    clocks, energy = generator.uniform(0, 1e6, (NODES, 1)), np.full((NODES, 1), 1e9)
    with open("log", "wb") as file:
        for first in range(0, RECORDS, RECORDS_A_MERGE):
            merge = slice(first, first + RECORDS_A_MERGE)
            watts = draw * load[merge] + generator.normal(0, 5, (NODES, RECORDS_A_MERGE))
            energy = energy[:, -1:] + np.cumsum(np.round(watts / 2), axis=1)
            fields = (np.arange(NODES)[:, None] * 128, clocks + counts[merge] / 2, steps[merge],
                      substeps[merge], watts, watts * 0.6, watts * 0.2, energy, energy * 0.6,
                      energy * 0.2, watts / 9, watts / 9)
            np.stack(np.broadcast_arrays(*fields), axis=-1).tofile(file)


def measured(*arguments):
    """CPU seconds, peak bytes and what it printed."""
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        printed = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, printed


def main():
    write_log()
    size = os.path.getsize("log")
    plain, _, expected = measured("-c", PLAIN_LOOP)
    seconds, peak, report = measured(sys.argv[1], "log", "--json", "-o", "page.html")
    (run,) = report["runs"]
    assert len(run["steps"]) == len(expected) and len(run["outliers"]) == 3
    assert all(math.isclose(each["node_j"], expected[str(each["step"])]) for each in run["steps"])
    os.remove("log")
    print(f"pmmpi-report: JSON and a page from {size / 1e6:.0f} MB: {seconds:.1f} s, "
          f"against {plain:.1f} s for a plain loop: {seconds / plain:.2f}; "
          f"peak memory {peak / 1e6:.0f} MB (goal: 500)")


if __name__ == "__main__":
    main()

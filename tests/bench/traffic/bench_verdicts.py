"""Runs code whose limit is known by construction, and shows the verdict that each gets.

usage: bench_verdicts.py BUILD [--roofs FILE] [--record FILE] [NAME...]

It needs an idle machine. --record keeps the figures and the roofs, for
tests/tools/roofline/limits/test_recorded.py.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path

from hpcprobes.roofline.analysis import analyse

PYTHON_LOOP = "t = 0.0\nfor i in range(8_000_000): t += i * 0.5"
WAITING_IN_MPI = """
import time
from mpi4py import MPI
for _ in range(20):
    time.sleep(0.05 * MPI.COMM_WORLD.rank)
    MPI.COMM_WORLD.Barrier()
"""


def cache_bytes(level):
    """Of one cache. getconf may give those of a whole package."""
    return int(Path(f"/sys/devices/system/cpu/cpu0/cache/index{level}/size").read_text()[:-2]) << 10


def cases(build):
    """Each name's bound and command."""
    def kernel(name, n, elements):
        n = n // 512 * 512
        return [build / "tests/bin/traffic_kernel", name, n, max(elements // n, 1)]

    l2, l3 = cache_bytes(2), cache_bytes(3)
    fma = "fma_avx512" if "avx512f" in Path("/proc/cpuinfo").read_text() else "fma_avx2"
    return {
        "triad in DRAM": ("DRAM", kernel("triad", 16 * l3 // 24, 2 * 10**8)),
        "non-temporal triad": ("DRAM", kernel("triad_nt", 16 * l3 // 24, 3 * 10**8)),
        "memcpy": ("DRAM", kernel("copy", 16 * l3 // 16, 3 * 10**8)),
        "triad in L3": ("L3", kernel("triad", 4 * l2 // 24, 4 * 10**8)),
        "triad in L2": ("L2", kernel("triad", l2 // 4 // 24, 10**9)),
        "triad in L1": ("L1", kernel("triad", 1024, 4 * 10**9)),
        "FMA": ("compute", kernel(fma, 10**6, 2 * 10**8)),
        "scalar FMA": ("compute", kernel("fma_scalar", 10**6, 2 * 10**8)),
        "divide": ("compute", kernel("divide", 1024, 5 * 10**8)),
        "dependent chain": ("none", kernel("chain", 10**6, 3 * 10**8)),
        "pointer chasing": ("none", kernel("chase", 4 * l3 // 64, 4 * 10**6)),
        "page faults": ("kernel", kernel("page_faults", 10**7, 2 * 10**8)),
        "Python loop": ("none", [sys.executable, "-c", PYTHON_LOOP]),
        "waiting in MPI": ("mpi", ["mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe",
                                   "-n", 2, sys.executable, "-c", WAITING_IN_MPI]),
    }


def judged(build, roofs, command):
    """The kernel's region, or else the function that took longest."""
    shutil.rmtree("kept", ignore_errors=True)
    subprocess.run([build / "bin/roofline-run", "--two-pass", "--roofs", roofs, "--keep", "kept",
                    "--", *map(str, command)], check=True, stdout=subprocess.DEVNULL)
    analysis = analyse(["kept"], roofs)
    return analysis.findings[-1] if analysis.findings else analysis.profile.functions[0]


def record(path, roofs, results):
    lines = [json.dumps([line.split() for line in roofs.read_text().splitlines()
                         if line.split()[0].startswith("Core")], separators=(",", ":")),
             *(json.dumps({"name": name, "bound": bound, "figures": figures._asdict()})
               for name, bound, figures in results)]
    path.write_text("\n".join(lines) + "\n")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("build", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--roofs", type=Path)
    parser.add_argument("--record", type=Path)
    arguments = parser.parse_intermixed_args()
    roofs = arguments.roofs or Path("roofs.txt")
    if not arguments.roofs:
        subprocess.run([arguments.build / "bin/roofline-bench", "-o", roofs], check=True)
    known, results, wrong = cases(arguments.build), [], 0
    for name in arguments.names or known:
        bound, command = known[name]
        found = judged(arguments.build, roofs, command)
        results.append((name, bound, found.figures))
        is_right = found.assessment.bound == bound
        wrong += not is_right
        print(f"{name:20} {'right' if is_right else f'NOT {bound}':12} {found.assessment.summary}\n"
              f"    {found.assessment.sentences}", flush=True)
        if arguments.record:
            record(arguments.record, roofs, results)
    print(f"{len(results) - wrong} of {len(results)} verdicts are right")


if __name__ == "__main__":
    main()

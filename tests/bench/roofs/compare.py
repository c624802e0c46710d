"""Holds roofline-bench against likwid-bench, the per-cycle limits, and real programs.

All take turns for some rounds, on the same sizes of data, and each keeps its best.
"""

import argparse
import math
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

# likwid-bench's names for one of our sets: in its streaming kernels, and in its peak flops.
LIKWID_SETS = {"avx512": ("avx512", "avx512_fma"), "avx2": ("avx", "avx_fma")}
# Our kernel (with its variants of several streams), and likwid-bench's with the same accesses.
PEAKS = {"fma": "peakflops", "fma_sp": "peakflops_sp"}
IN_CACHE = {"load": "load", "store": "store", "copy": "copy", "update": "update"}
IN_MEMORY = {**IN_CACHE, "store_nt": "store_mem", "copy_nt": "copy_mem"}
LIKWID_SECONDS = 0.05

# Full-width instructions in a cycle, on AMD since Zen 2 and on Xeons with two FMA units.
PER_CYCLE = 2
# The flops or bytes in one instruction of these kernels, from registers or L1.
LIMITED = {"avx2/fma": 8, "avx2/fma_sp": 16, "avx2/load": 32,
           "avx512/fma": 16, "avx512/fma_sp": 32, "avx512/load": 64}

# The roofs that each program may reach.
ROOFS_OF = {"dgemm": ["FMA"], "sgemm": ["FMA_SP"], "triad": ["2LD1ST"], "daxpy": ["2LD1ST"],
            "dscal": ["COPY"], "memcpy": ["COPY"], "ddot": ["LOAD"],
            "memset": ["STORE", "STORE_NT"]}
NEAR = 0.8


def run(*command, **settings):
    # Left set, these would hold OpenBLAS to the kernels of an older processor.
    env = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    result = subprocess.run([str(word) for word in command], env={**env, **settings},
                            capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(result.args)} failed:\n{result.stdout}{result.stderr}")
    return result


def keep_best(table, key, value):
    table[key] = max(table[key], value)


class Comparison:
    """Results are kept by threads, memory and name, for one thread and for the whole machine."""

    def __init__(self, build):
        self.build = build
        self.sizes = {}
        self.set = None
        self.roofs, self.per_cycle, self.kernels, self.likwid, self.programs = (
            defaultdict(float) for _ in range(5))
        plan = [line.split() for line in self.bench("--dry-run").stdout.splitlines()[1:]]
        for _, threads, memory, size, _, _ in plan:
            if threads in (plan[0][1], plan[-1][1]):
                self.sizes[int(threads), memory] = int(size)

    def bench(self, *options):
        return run(self.build / "bin" / "roofline-bench", *options)

    def run_roofline_bench(self, options):
        result = self.bench("--verbose", *options)
        self.set = re.search(r"with the (\w+) kernels", result.stderr)[1]
        if self.set not in LIKWID_SETS:
            sys.exit(f"The comparison needs one of these sets: {', '.join(LIKWID_SETS)}")
        for line in result.stdout.partition("#")[0].splitlines()[1:]:
            _, threads, memory, _, gbytes, gflops, _, roof = line.split()
            keep_best(self.roofs, (int(threads), memory, roof), float(gbytes) + float(gflops))
        for line in re.findall(r"^.* \w+/\w+$", result.stderr, re.MULTILINE):
            _, threads, memory, _, gigahertz, gbytes, gflops, kernel = line.split()
            threads, rate = int(threads), float(gbytes) + float(gflops)
            keep_best(self.kernels, (threads, memory, re.sub(r"^\w+/|_x\d$", "", kernel)), rate)
            if kernel in LIMITED and memory in ("NA", "L1d:0"):
                keep_best(self.per_cycle, (threads, memory, kernel),
                          rate / threads / float(gigahertz) / LIMITED[kernel])

    def run_likwid_kernel(self, key, test, size, unit):
        threads, memory, _ = key
        work = size * (4 if memory == "NA" else 1)
        passes = max(2, int(LIKWID_SECONDS * 1e9 * self.kernels[key] / work))
        output = run("likwid-bench", "-t", test, "-w", f"N:{size}B:{threads}", "-i", passes).stdout
        keep_best(self.likwid, key, float(re.search(rf"{unit}/s:\s*(\S+)", output)[1]) / 1000)

    def run_likwid_bench(self):
        for_streams, for_peaks = LIKWID_SETS[self.set]
        for (threads, memory), size in self.sizes.items():
            if memory == "NA":
                for ours, theirs in PEAKS.items():
                    self.run_likwid_kernel((threads, memory, ours), f"{theirs}_{for_peaks}",
                                           self.sizes[threads, "L1d:0"], "MFlops")
                continue
            for ours, theirs in (IN_MEMORY if "NUMA" in memory else IN_CACHE).items():
                self.run_likwid_kernel((threads, memory, ours), f"{theirs}_{for_streams}", size,
                                       "MByte")

    def run_programs(self):
        for (threads, memory), size in self.sizes.items():
            output = run(self.build / "tests" / "bin" / "bench_real_programs", size,
                         OMP_NUM_THREADS=str(threads), OMP_PROC_BIND="true").stdout
            for name, rate in map(str.split, output.splitlines()):
                keep_best(self.programs, (threads, memory, name), float(rate))

    def report(self):
        for key, theirs in self.likwid.items():
            show(key, self.kernels[key], "likwid-bench", theirs, at_least=1.0)
        for key, reached in self.per_cycle.items():
            show(key, reached, "the limit per cycle", PER_CYCLE, at_least=0.95)
        for key, rate in self.programs.items():
            height, roof = max((self.roofs[(*key[:2], roof)], roof) for roof in ROOFS_OF[key[2]])
            show(key, rate, f"the roof {roof}", height, at_most=1.0,
                 at_least=NEAR if key[2] == "dgemm" else 0.0)
            # 2LD1ST is set by loops that fetch no line only to overwrite it, as a triad does.
            if key[2] == "triad" and "NUMA" in key[1]:
                show(key, rate, "the roof LOAD", self.roofs[(*key[:2], "LOAD")], at_least=NEAR)


def show(key, value, other_name, other, at_least=0.0, at_most=math.inf):
    threads, memory, name = key
    ratio = value / other
    goal = " and ".join(f"at {side} {bound:.2f}" for side, bound
                        in (("least", at_least), ("most", at_most)) if 0 < bound < math.inf)
    print(f"roofs: {threads} x {name:<13} {memory:<11} {value:8.2f}  against {other_name:<20}"
          f"{other:8.2f}  ratio {ratio:5.3f}  goal {goal} "
          f"{'met' if at_least <= ratio <= at_most else 'MISSED'}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--rounds", type=int, default=3, help="of about 90 s on two cores")
    parser.add_argument("--quick", action="store_true", help="pass --quick to roofline-bench")
    arguments = parser.parse_args()
    comparison = Comparison(arguments.build)
    for _ in range(arguments.rounds):
        comparison.run_roofline_bench(["--quick"] if arguments.quick else [])
        comparison.run_programs()
        comparison.run_likwid_bench()
    comparison.report()


if __name__ == "__main__":
    main()

"""What the simulation of traffic costs, beside cachegrind, and how near `sampled` is to `full`.

usage: bench_traffic.py BUILD [--seconds S] [--repeats R] [--no-cachegrind] [NAME...]

Each kernel runs natively for about S seconds. That and `sampled` take turns R times, and each keeps
its least time. A slow-down leaves out the first second, which is simulated whole. `charged` is the
region's reported time over the native one. An error is the largest of the R. A kernel's rounds are
all alike, so `full` runs a fifth of them.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

K, M = 2**10, 2**20
KERNELS = {
    "triad in L1": ("triad", K), "triad in L2": ("triad", 16 * K),
    "triad in L3": ("triad", 256 * K), "triad in DRAM": ("triad", 16 * M),
    "non-temporal triad": ("triad_nt", 16 * M), "memcpy": ("copy", 16 * M),
    "stencil": ("stencil", 4000), "naive gemm": ("gemm_naive", 300),
    "blocked gemm": ("gemm_blocked", 512), "transposition": ("transpose", 2048),
    "4 KB stride": ("column", 4000), "gather": ("gather_avx2", 2 * M),
    "sparse product": ("spmv", 8 * M), "short regions": ("gemm_blocked", 256, "short-regions"),
}
NUMPY = """
import numpy as np
a = np.random.default_rng(1).random((1500, 1500))
for _ in range({rounds}):
    a = np.sort(np.abs(np.fft.rfft2(a + a.T, (1500, 2998))) % 1)
    a = np.exp(-a @ a / 1500)
"""
LAMMPS = """
lattice fcc 0.8442
region box block 0 20 0 20 0 20
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neigh_modify delay 0 every 20 check no
fix 1 all nve
run {rounds}
"""
LEVELS = ("l2", "l3", "dram")
START_SECONDS = 1


def timed(*command, **settings):
    start = time.monotonic()
    # Other addresses would crowd other sets, which is no error of sampling.
    result = subprocess.run(["setarch", "--addr-no-randomize", *map(str, command)],
                            capture_output=True, text=True,
                            env={**os.environ, "OMP_NUM_THREADS": "1", **settings})
    if result.returncode:
        sys.exit(f"{' '.join(result.args)} failed:\n{result.stderr}")
    return time.monotonic() - start, result.stdout


def served(columns):
    return [columns[f"{level}_fills"] + columns[f"{level}_write_backs"] for level in LEVELS]


class Kernel:
    def __init__(self, build, kernel, n, *manner):
        self._command = [build / "tests/bin/traffic_kernel", kernel, n]
        self._name, self._manner = kernel, manner

    def seconds(self, rounds, *launcher, **settings):
        return float(timed(*launcher, *self._command, rounds, *self._manner, **settings)[1])

    def simulated(self, rounds, mode):
        """The real and the reported seconds, and each level's bytes."""
        seconds = self.seconds(rounds, ROOFLINE_COUNTERS="exact", ROOFLINE_TRAFFIC=mode)
        parts = [region for line in Path("table.regions").read_text().splitlines()
                 for region in json.loads(line)["regions"] if region["label"] == self._name]
        levels = zip(*(served(part["traffic"]) for part in parts))
        return seconds, sum(part["ns"] for part in parts) / 1e9, list(map(sum, levels))


class Program:
    """One that is unchanged, and reads what it is to do from a file."""

    def __init__(self, build, script, *command):
        self._recorder, self._script, self._command = build / "bin/roofline-record", script, command

    def seconds(self, rounds, *launcher, **settings):
        Path("script").write_text(self._script.format(rounds=rounds))
        return timed(*launcher, *self._command, "script", **settings)[0]

    def simulated(self, rounds, mode):
        shutil.rmtree("profile", ignore_errors=True)
        seconds = self.seconds(rounds, self._recorder, "-o", "profile", "--traffic", mode, "--")
        totals = [0] * len(LEVELS)
        for path in Path("profile").glob("*.profile"):
            profile = json.loads(path.read_text())
            names = profile["columns"]["traffic"]
            for table in (module.get("traffic", []) for module in profile["modules"]):
                sums = {name: sum(table[i::len(names)]) for i, name in enumerate(names)}
                totals = [total + more for total, more in zip(totals, served(sums))]
        return seconds, None, totals


def rounds_for(subject, seconds):
    rounds = 1
    while (taken := subject.seconds(rounds, ROOFLINE_COUNTERS="manual")) < seconds / 4:
        rounds *= 8 if taken < seconds / 50 else 2
    return max(round(rounds * seconds / taken), 1)


def errors(samples, full, seconds):
    """Each level's largest, with its true GB/s."""
    cells = [f"{max((each / true - 1 for each in found), key=abs):+.1%} of "
             f"{true / seconds / 1e9:.3g}" if true > 1e6 * seconds else "-"
             for found, true in zip(zip(*samples), full)]
    return "".join(f"{cell:>20}" for cell in cells)


def cachegrind_slow_down(subject, rounds):
    few = max(rounds // 100, 1)
    launcher = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--cachegrind-out-file=counts"]
    return subject.seconds(few, *launcher, ROOFLINE_COUNTERS="manual") / subject.seconds(
        few, ROOFLINE_COUNTERS="manual")


def measure(name, subject, arguments):
    rounds = rounds_for(subject, arguments.seconds)
    natives, reals, charges, samples = zip(*(
        (subject.seconds(rounds, ROOFLINE_COUNTERS="manual"), *subject.simulated(rounds, "sampled"))
        for _ in range(arguments.repeats)))
    native, sampled_seconds, charged = min(natives), min(reals), charges[0] and min(charges)
    few = max(rounds // 5, 1) if isinstance(subject, Kernel) else rounds
    full_seconds, _, full = subject.simulated(few, "full")
    full_seconds, *full = (amount * rounds / few for amount in (full_seconds, *full))
    peer = f"{cachegrind_slow_down(subject, rounds):.0f}" if arguments.cachegrind else "-"
    print(f"{name:20} {max(sampled_seconds - START_SECONDS, 0) / native:8.2f} "
          f"{full_seconds / native:6.2f} {peer:>11} "
          f"{f'{charged / native:.2f}' if charged else '-':>8}"
          f"{errors(samples, full, native)}", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("build", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-cachegrind", dest="cachegrind", action="store_false",
                        default=bool(shutil.which("valgrind")))
    arguments = parser.parse_intermixed_args()
    subjects = {name: Kernel(arguments.build, *kernel) for name, kernel in KERNELS.items()}
    subjects["numpy"] = Program(arguments.build, NUMPY, sys.executable)
    if shutil.which("lmp"):
        subjects["LAMMPS"] = Program(arguments.build, LAMMPS, "lmp", "-log", "none", "-in")
    print(f"{'sampled':>29} {'full':>6} {'cachegrind':>11} {'charged':>8}"
          + "".join(f"{level.upper() + ' error of GB/s':>20}" for level in LEVELS))
    for name in arguments.names or subjects:
        measure(name, subjects[name], arguments)


if __name__ == "__main__":
    main()

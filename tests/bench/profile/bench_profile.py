"""roofline-record on LAMMPS: its cost against a native run, and its shares against perf's.

usage: bench_profile.py [STEPS [ROUNDS]]
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

INPUT = Path(__file__).parents[2] / "libroofline" / "profile" / "programs" / "melt.lammps"
RECORD = ["roofline-record", "-o", "profile"]
WAYS = {
    "native": ([], None),
    "--times": ([*RECORD, "--times", "--"], 1.02),
    "counting alone": ([*RECORD, "--traffic", "off", "--"], 1.25),
    "counting and sampled traffic": ([*RECORD, "--"], None),
}


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def seconds_for(command):
    shutil.rmtree("profile", ignore_errors=True)
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def print_costs(lammps, rounds):
    """The ways take turns, and each keeps its least time, as a shared host only adds to it."""
    seconds = {way: [] for way in WAYS}
    for _ in range(rounds):
        for way, (prefix, _) in WAYS.items():
            seconds[way].append(seconds_for(prefix + lammps))
    native = min(seconds["native"])
    for way, (_, goal) in list(WAYS.items())[1:]:
        ratio = min(seconds[way]) / native
        verdict = f"  goal {goal} {'met' if ratio <= goal else 'MISSED'}" if goal else ""
        print(f"profile: LAMMPS, {way:30} against {native:.2f} s  ratio {ratio:.3f}{verdict}")


def print_pauses(rounds):
    """Each way keeps its least, as the host adds pauses of its own."""
    def paused(way):
        shutil.rmtree("profile", ignore_errors=True)
        return float(output_of(*WAYS[way][0], "bench_pauses"))
    native, sampled = map(min, zip(*((paused("native"), paused("--times")) for _ in range(rounds))))
    print(f"profile: a loop of 5 s is interrupted for {sampled:.2%} of its time with --times, and "
          f"for {native:.2%} natively  goal 2% more "
          f"{'met' if sampled - native < 0.02 else 'MISSED'}")


def perf_shares(lammps):
    """The percentage of LAMMPS's own time in each of its functions."""
    output_of("perf", "record", "-q", "-e", "cpu-clock:u", "-o", "perf.data", "--", *lammps)
    report = output_of("perf", "report", "-i", "perf.data", "--stdio", "--no-demangle",
                       "--sort", "dso,symbol")
    found = re.findall(r"^ *([\d.]+)% +liblammps\S* +\[\.\] (\S+)", report, re.MULTILINE)
    return as_percentages(Counter({name: float(share) for share, name in found}))


def our_shares(command):
    seconds_for(command)
    profiles = [json.loads(path.read_text()) for path in Path("profile").glob("*.profile")]
    profile, module = next((p, m) for p in profiles for m in p["modules"]
                           if "liblammps" in (m["path"] or ""))
    listing = output_of("nm", "-D", "-S", "--defined-only", module["path"]).splitlines()
    functions = [(int(f[0], 16), int(f[1], 16), f[3]) for f in map(str.split, listing) if f[3:]]
    columns, cells = profile["columns"]["samples"], module["samples"]
    times = Counter()
    for offset, ns in zip(*(cells[columns.index(name)::len(columns)] for name in ("offset", "ns"))):
        around = (name for start, size, name in functions if 0 <= offset - start < size)
        times[next(around, "")] += ns
    return as_percentages(times)


def as_percentages(amounts):
    total = sum(amounts.values())
    return Counter({name: 100 * amount / total for name, amount in amounts.items()})


def print_agreement(lammps):
    theirs = perf_shares(lammps)
    for way in ("--times", "counting alone"):
        ours = our_shares(WAYS[way][0] + lammps)
        worst = max(abs(ours[name] - share) for name, share in theirs.most_common(5))
        print(f"profile: LAMMPS, {way:30} top five shares within {worst:.1f} points of perf's"
              f"  goal 3 {'met' if worst <= 3 else 'MISSED'}")


def main(steps="1000", rounds="5"):
    os.environ.update(OMP_NUM_THREADS="1", UCX_NET_DEVICES="lo",
                      OMPI_MCA_ess_singleton_isolated="1")
    lammps = ["lmp", "-in", str(INPUT), "-log", "none",
              "-var", "cells", "14", "-var", "steps", steps]
    print_costs(lammps, int(rounds))
    print_pauses(int(rounds))
    if shutil.which("perf"):
        print_agreement(lammps)
    else:
        print("profile: the shares are not compared, as that needs perf")


if __name__ == "__main__":
    main(*sys.argv[1:])

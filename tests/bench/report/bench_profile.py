"""roofline-report on a profile of LAMMPS, and on that profile made into a job of many ranks.

    bench_profile.py BIN_FOLDER [RANKS]

The baseline is Python's json.load of the same files, which only reads them. Shares of time are
compared with perf's.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

INPUT = """
units lj
lattice fcc 0.8442
region box block 0 16 0 16 0 16
create_box 1 box
create_atoms 1 box
mass 1 1
velocity all create 1.5 1
pair_style lj/cut 2.5
pair_coeff 1 1 1 1
fix 1 all nve
run 800
"""
ROOFS = "Machine:0 1 NA 2 0 100 inf FMA\nMachine:0 1 NUMANode:0 1 50 0 0 LOAD\n"
LAMMPS = ["lmp", "-in", "input", "-log", "none"]
RANKS_ON_A_HOST = 100
# The baseline is timed on this many files, and scaled up.
LOADED = 20


def measured(*command):
    """Seconds, and the peak memory in MB of its largest process."""
    start = time.perf_counter()
    with open("answer", "w") as answer:
        process = subprocess.Popen(command, stdout=answer, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def flops():
    return sum(each["flops"] or 0 for each in json.loads(Path("answer").read_text())["functions"])


def write_ranks(path, ranks):
    """Copies that differ in their rank and host."""
    entry = json.loads(path.read_text())
    modules = json.dumps(entry.pop("modules"), separators=(",", ":"))
    os.mkdir("many")
    for rank in range(ranks):
        header = json.dumps({**entry, "rank": rank, "ranks": ranks,
                             "host": f"n{rank // RANKS_ON_A_HOST}"})
        Path(f"many/{rank}.profile").write_text(f'{header[:-1]}, "modules": {modules}}}')


def compare_with_perf(folder):
    """Both sample the same run. perf's kernel symbols have no place among our functions."""
    measured("perf", "record", "-q", "-e", "cpu-clock", "-o", "perf.data",
             f"{folder}/roofline-record", "-o", "timed", "--times", *LAMMPS)
    measured("perf", "report", "-i", "perf.data", "--sort", "symbol", "--stdio")
    theirs = re.findall(r"(?m)^ *([\d.]+)% +\[\.\] (\S+)", Path("answer").read_text())
    measured(sys.executable, f"{folder}/roofline-report", "timed", "--json")
    ours = {each["name"]: 100 * each["share_of_time"]
            for each in reversed(json.loads(Path("answer").read_text())["functions"])}
    named = [(float(share), name) for share, name in theirs if not name.startswith("0x")]
    for share, name in named[:5]:
        print(f"share of time: {ours.get(name, 0):4.1f}%, against {share:4.1f}% from perf: {name}")


def main():
    if not shutil.which("lmp"):
        sys.exit("bench_profile.py: this needs Debian's lammps")
    folder, ranks = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 1000
    Path("input").write_text(INPUT)
    Path("roofs").write_text(ROOFS)
    if shutil.which("perf"):
        compare_with_perf(folder)
    measured(f"{folder}/roofline-record", "-o", "one", *LAMMPS)
    largest = max(Path("one").glob("*.profile"), key=os.path.getsize)
    for other in set(Path("one").iterdir()) - {largest}:
        other.unlink()
    report = [sys.executable, f"{folder}/roofline-report", "--roofs", "roofs"]
    for form in [], ["-o", "page.html"], ["--json"]:
        Path("one/symbols.json").unlink(missing_ok=True)
        seconds, megabytes = measured(*report, "one", *form)
        print(f"roofline-report {' '.join(form)}: LAMMPS, naming included: {seconds:.2f} s, "
              f"{megabytes:.0f} MB")
    of_one = flops()

    write_ranks(largest, ranks)
    start = time.perf_counter()
    for _ in range(LOADED):
        json.loads(largest.read_bytes())
    baseline = (time.perf_counter() - start) * ranks / LOADED
    seconds, megabytes = measured(*report, "many", "--json")
    assert flops() == ranks * of_one > 0
    print(f"roofline-report --json: {ranks:,} ranks of {os.path.getsize(largest) / 1e6:.1f} MB: "
          f"{seconds:.1f} s, {megabytes:.0f} MB, against {baseline:.1f} s for json.load alone: "
          f"{seconds / baseline:.2f}")


if __name__ == "__main__":
    main()

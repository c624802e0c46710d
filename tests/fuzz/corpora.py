"""The inputs that each target starts from.

    python3 corpora.py FOLDER    writes them to FOLDER/core, FOLDER/memory and so on
"""

import json
import os
import re
import sys
from pathlib import Path

import images

HERE = Path(__file__).parent
PMMPI = HERE.parent / "libpmmpi"


def memory():
    seeds = {path.stem: path.read_bytes() for path in HERE.glob("seeds/*.image")}
    if os.uname().machine == "x86_64":
        seeds["mpich-thread"] = images.with_thread(seeds["mpich-queues"], waits=True)
        seeds["openmpi-thread"] = images.with_thread(seeds["openmpi-queues"], waits=False)
    return seeds


def core():
    """The others lie on so many pages that their cores would be slow to try."""
    return {name: images.core_file(images.unpack(data)) for name, data in memory().items()
            if name.endswith("-types")}


def saved():
    """Each type of seeds/types.json, after its handle and with its parts."""
    types = {item["handle"]: item for item in json.loads((HERE / "seeds/types.json").read_text())}

    def with_parts(handle):
        parts = re.findall(r'"handle": "(\w+)"', json.dumps(types[handle]["arguments"]))
        return {handle}.union(*(with_parts(part) for part in parts if part in types))
    return {name: f"{name}\n{json.dumps([types[key] for key in sorted(with_parts(name))])}".encode()
            for name in types}


def snapshot():
    """Each line of the seed is a rank."""
    return {"hang": (HERE / "seeds/snapshots.json").read_bytes()}


def counters():
    """Each tree, a reading, and the tree again with larger energies."""
    def twice(tree):
        later = re.sub(r"(?m)^( +(\w*energy(?!_range)\w*|freshness) )", r"\g<1>1", tree)
        return f"{tree}=\n{later}".encode()
    return {path.stem: twice(re.sub(r"(?m)^#.*\n", "", path.read_text()))
            for path in PMMPI.glob("trees/*.txt") if path.stem != "nvml"}


def recovery():
    suffixes = [".d/owner.0", ".d/state", ".d/0.journal", ".d/1.journal", ".meta", ""]
    owner, *files = [(PMMPI / f"release-0.1.0/log{suffix}").read_bytes() for suffix in suffixes]
    # An owner on this machine, from before it last started, is known to be dead.
    dead_owner = re.sub(rb"(?m)^host .*", b"host " + os.uname().nodename.encode(), owner)
    inputs = {"killed": [dead_owner, *files], "unowned": [b"", *files],
              "torn": [b""] * 4 + [files[-2], files[-1][:-40]]}
    return {name: b"\n----\n".join(parts) for name, parts in inputs.items()}


SEEDS = {"core": core, "counters": counters, "memory": memory, "recovery": recovery, "saved": saved,
         "snapshot": snapshot}


def findings(target):
    """Inputs that once broke the target."""
    return sorted(HERE.glob(f"findings/{target}-*"))


def write_seeds(target, folder):
    folder.mkdir(parents=True, exist_ok=True)
    seeds = {folder / name: data for name, data in sorted(SEEDS[target]().items())}
    for path, data in seeds.items():
        path.write_bytes(data)
    return list(seeds)


if __name__ == "__main__":
    for name in SEEDS:
        write_seeds(name, Path(sys.argv[1], name))

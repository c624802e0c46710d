"""Has a release write a small file of each of its formats.

    python3 tests/compatibility/write_files.py PREFIX tests/compatibility/releases/VERSION
"""

import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import build  # noqa: E402

# The counters of a made-up Cray node. The first eight are a record's fields 4 to 11.
COUNTERS = {"power": "724 W", "cpu_power": "400 W", "memory_power": "90 W",
            "energy": "12044825101 J", "cpu_energy": "7000000001 J", "memory_energy": "2000002 J",
            "cpu0_temp": "48 C", "cpu1_temp": "51 C", "accel0_power": "91 W",
            "accel0_energy": "1001 J", "freshness": "1", "startup": "1"}

# What the tools make of the files, as the arguments that print it.
OUTPUTS = {
    "roofline-report.json": ["roofline-report", "samples", "--roofs", "roofs", "--json"],
    "roofline-report.csv": ["roofline-report", "samples", "--roofs", "roofs", "--csv"],
    "pmmpi-report.json": ["pmmpi-report", "sampled", "--json"],
    "pmmpi-report.csv": ["pmmpi-report", "sampled", "--csv"],
}
# The same for the files that came with 0.3.0.
LATER_OUTPUTS = {
    "profile.json": ["roofline-report", "profile", "--roofs", "roofs", "--json"],
    "phased.json": ["pmmpi-report", "phased", "--json"],
    "why.json": ["mpidbg", "why", "--snapshot", "snapshot", "--json"],
}
MPIDBG_OUTPUTS = {"types.json": ["types"], "type.json": ["type", "particle"],
                  "comms.json": ["comms"]}


def node_in(folder):
    """The environment that puts a job on that node."""
    counters = Path(folder, "cray/pm_counters")
    counters.mkdir(parents=True, exist_ok=True)
    for name, line in COUNTERS.items():
        (counters / name).write_text(f"{line}\n")
    return {"PMMPI_SYSFS_ROOT": os.path.abspath(folder), "PMMPI_NODE_NAME": "nid000001",
            "ROOFLINE_COUNTERS": "manual"}


def mpidbg_outputs(mpidbg, particles):
    """Without those that a release doesn't have."""
    with build.started(particles) as target:
        pid = target.stdout.readline().split()[-1]
        results = {name: build.run(mpidbg, *words, "--pid", pid, "--json", status=None)
                   for name, words in MPIDBG_OUTPUTS.items()}
    return {name: result.stdout for name, result in results.items() if result.returncode == 0}


def write_later_files(prefix, scratch, env):
    """The programs run from the scratch folder, so that the files name no folder of the user's."""
    programs, here = prefix / "bin", Path.cwd()
    for name in "loops.c", "phases.c":
        shutil.copy(Path(__file__).with_name(name), scratch)
    build.run(build.CONFIG["cc"], "-O1", "-g", "loops.c", "-o", "loops", cwd=scratch)
    build.run(build.CONFIG["mpicc"], "-g", "phases.c", *link_flags(prefix), "-o", "phases",
              cwd=scratch)
    build.run(programs / "roofline-record", "-o", here / "profile", "./loops", cwd=scratch)
    build.run(programs / "pmmpi-run", "-o", here / "phased", "--label", "a label", "./phases",
              cwd=scratch, env={**env, "PMMPI_SOURCE": "model"})
    with build.started(build.CONFIG["mpiexec"], "-n", 2, "./phases", cwd=scratch) as job:
        assert [job.stdout.readline() for _ in range(2)] == ["done\n"] * 2
        build.run(programs / "mpidbg", "snapshot", "-o", "snapshot", "--job", job.pid)
    for name, (tool, *words) in LATER_OUTPUTS.items():
        Path(name).write_text(build.run(programs / tool, *words).stdout)


def link_flags(prefix):
    return [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lroofline",
            "-lpmmpi"]


def write_files(prefix, scratch):
    programs, writer, env = prefix / "bin", scratch / "writer", node_in(scratch)
    build.run(build.CONFIG["mpicc"], Path(__file__).with_name("writer.c"), *link_flags(prefix),
              "-o", writer)
    for arguments in [], [], ["log"], ["log"], ["killed"]:
        build.run(writer, *arguments, env=env)
    build.run(writer, "killed", "die", env=env, status=-signal.SIGKILL)
    build.run(programs / "make_ascii_log_file.py", "log", 12)

    if (programs / "roofline-bench").exists():
        build.run(programs / "roofline-bench", "--quick", "--threads", 1, "-o", "roofs")
    if (programs / "pmmpi-run").exists():
        build.run(programs / "pmmpi-run", "-o", "sampled", "--interval", 0.3,
                  shutil.copy(build.program("particles"), scratch), 1,
                  env={**env, "PMMPI_SOURCE": "model"})
    if (programs / "roofline-record").exists():
        write_later_files(prefix, scratch, env)
    outputs = {name: build.run(programs / tool, *words).stdout
               for name, (tool, *words) in OUTPUTS.items() if (programs / tool).exists()}
    outputs.update(mpidbg_outputs(programs / "mpidbg", build.program("particles")))
    for name, text in outputs.items():
        Path(name).write_text(text)


def main(prefix, folder):
    prefix = Path(prefix).absolute()
    os.mkdir(folder)
    os.chdir(folder)
    with tempfile.TemporaryDirectory() as scratch:
        write_files(prefix, Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])

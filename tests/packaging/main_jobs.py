"""What every way of installing must be able to do, checked against formulas."""

import json
import os
import struct
import sys
from pathlib import Path

import numpy as np

import build
from projects import configure_and_build

EXAMPLES = "share/doc/hpcprobes/examples"
PROGRAMS = {"make_ascii_log_file.py", "mpidbg", "pmmpi-report", "pmmpi-run", "pmmpi-simulate-cray",
            "roofline-bench", "roofline-record", "roofline-report", "roofline-run",
            "roofline-symbols"}
# Measuring them takes seconds, and any will do.
ROOFS = build.SOURCE / "tests/compatibility/releases/0.2.0/roofs"

# As in jacobi.c.
ROWS, COLUMNS, STEPS, SWEEPS = 512, 256, 3, 30
RANKS = 2
FLOPS_PER_RANK = 4 * ROWS * COLUMNS * SWEEPS
# A baseline of two records, two for each step, and a last one.
RECORDS = 2 + 2 * STEPS + 1


def first_row_temperature():
    """All columns of the cylinder are alike."""
    column = np.array([100.0] + [0.0] * (ROWS + 1))
    for _ in range(SWEEPS):
        column[1:-1] = 0.25 * (column[:-2] + column[2:] + 2 * column[1:-1])
    return column[1]


def assert_jacobi_uses_each_library(jacobi, **settings):
    """Leaves its files in this folder, and returns its stderr."""
    Path("jacobi.energy").unlink(missing_ok=True)
    env = {"PMMPI_SOURCE": "model", "ROOFLINE_COUNTERS": "manual", "OMP_NUM_THREADS": "2",
           "OMP_WAIT_POLICY": "passive", **settings}
    result = build.run(build.CONFIG["mpiexec"], "-n", RANKS, Path(jacobi).absolute(), env=env)

    assert f"warmed to {first_row_temperature():.4f}\n" in result.stdout
    extent = 8 * ((ROWS - 1) * (COLUMNS + 2) + 1)
    assert f'"column" is a vector of {8 * ROWS} bytes within {extent}\n' in result.stdout
    for rank in range(RANKS):
        rows = Path(f"jacobi.samples.{rank}").read_text().splitlines()[1:]
        assert sum(int(row.split()[3]) for row in rows) == FLOPS_PER_RANK
    records = list(struct.iter_unpack("12d", Path("jacobi.energy").read_bytes()))
    assert len(records) == RECORDS and records[-1][7] > records[0][7]
    return result.stderr


def roofs():
    """A copy, since a user other than root may not be let into the checkout."""
    Path("roofs.txt").write_bytes(ROOFS.read_bytes())
    return "roofs.txt"


def assert_reports(programs):
    """The Python programs in that folder, on jacobi's files."""
    report = build.run(programs / "roofline-report", "jacobi.samples", "--roofs", roofs(),
                       "--json", "-o", "roofline.html")
    (region,) = json.loads(report.stdout)["regions"]
    assert region["flops"] == RANKS * FLOPS_PER_RANK and region["roof"]
    assert "<svg" in Path("roofline.html").read_text()

    assert "estimate" in build.run(programs / "pmmpi-report", "jacobi.energy").stdout.lower()
    build.run(programs / "make_ascii_log_file.py", "jacobi.energy", 12)
    assert len(Path("jacobi.energy.ascii").read_text().splitlines()) == 1 + RECORDS


def assert_an_unchanged_program_is_profiled(programs, counts):
    Path("sum.c").write_text("""int main(void) { volatile double sum = 0;
        for (int i = 0; i < 20000000; i++) sum += 0.5; }""")
    build.run(build.CONFIG["cc"], "-O1", "-g", "sum.c", "-o", "sum")
    found = json.loads(build.run(programs / "roofline-run", "--json", "--roofs", roofs(), "--",
                                 "./sum").stdout)
    assert found["functions"][0]["name"] == "main"
    assert [(loop["line"], loop["flops"]) for loop in found["loops"][:1]] == [
        (2, 20000000)] * counts


def assert_python_marks_a_region(python=sys.executable, **settings):
    code = "from hpcprobes.roofline import region\nwith region('solve', flops=7): pass"
    build.run(python, "-Bc", code, env={"ROOFLINE_COUNTERS": "manual", **settings,
                                        "ROOFLINE_OUTPUT": "python.samples"})
    assert Path("python.samples").read_text().split()[-4:] == ["7", "1", "APP", "solve"]


def assert_an_unchanged_program_is_logged_and_read(programs, particles):
    with build.started(programs / "pmmpi-run", "-o", "unchanged", particles,
                       env={"PMMPI_SOURCE": "model"}) as target:
        pid = target.stdout.readline().split()[-1]
        assert "halo" in build.run(programs / "mpidbg", "types", "--pid", pid).stdout
        assert os.path.getsize("unchanged") > 0
    (run,) = json.loads(build.run(programs / "pmmpi-report", "unchanged", "--json").stdout)["runs"]
    assert run["program"] == "particles" and run["estimated"]


def assert_a_hang_is_explained(programs, solver):
    with build.started(build.CONFIG["mpiexec"], "-n", 2, solver) as job:
        job.stdout.readline()
        # On a busy machine the ranks may still be on their way into the deadlock.
        answers = (json.loads(build.run(programs / "mpidbg", "why", "--json", "--job", job.pid,
                                        status=None).stdout) for _ in range(10))
        assert ["MPI_Recv", "MPI_Barrier"] in (
            [rank["call"] for rank in answer["ranks"]] for answer in answers)


def assert_every_part_is_there(prefix):
    for pattern in "bin/{}", "share/man/man1/{}.1", "share/bash-completion/completions/{}":
        assert set(prefix.glob(pattern.format("*"))) == {
            prefix / pattern.format(name) for name in PROGRAMS}
    assert "Core:0" in build.run(prefix / "bin/roofline-bench", "--dry-run").stdout


def build_examples(prefix, names, *settings, folder=Path()):
    """Each of the installed examples is a project. One build of all spares CMake's checks."""
    build.run("cp", "-r", "--no-preserve=mode", prefix / EXAMPLES, folder / "examples")
    (folder / "examples/CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(examples C)\n"
        + "".join(f"add_subdirectory({name})\n" for name in names))
    built = folder / "examples/b"
    configure_and_build(folder / "examples", f"-DCMAKE_PREFIX_PATH={prefix}",
                        "-DCMAKE_BUILD_TYPE=Release", *settings, folder=built)
    assert f"roofline_DIR:PATH={prefix}/" in (built / "CMakeCache.txt").read_text()
    return built.absolute()


def assert_main_jobs(prefix, examples, counts=build.CONFIG["exact"]):
    """`examples` is a build of together and mpidbg. `counts` is whether the install has Zydis."""
    assert_every_part_is_there(prefix)
    assert_jacobi_uses_each_library(examples / "together/jacobi")
    assert_reports(prefix / "bin")
    assert_an_unchanged_program_is_profiled(prefix / "bin", counts)
    assert_python_marks_a_region(PYTHONPATH=str(prefix / "share/hpcprobes/python"))
    assert_an_unchanged_program_is_logged_and_read(prefix / "bin", examples / "mpidbg/particles")
    assert_a_hang_is_explained(prefix / "bin", examples / "mpidbg/solver")

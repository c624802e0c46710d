"""Runs roofline-record, and reads its files as docs/roofline-files.md describes them."""

import json
import shutil
from functools import cache
from pathlib import Path

import pytest

import build

PROGRAMS = Path(__file__).parent / "programs"
WORK = 2 * 1000
UNCHANGED_STATUS = 7
TIME_KEYS = ("compute_ns", "mpi_ns", "openmp_ns", "kernel_ns", "off_cpu_ns", "overhead_ns")
OPEN_MPI = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1"}


def need(*programs):
    for name in programs:
        if not shutil.which(name):
            pytest.skip(f"needs {name}")


def need_exact_counts():
    if b"ZydisDecoder" not in (build.ROOT / "lib" / "libroofline.so").read_bytes():
        pytest.skip("needs exact counts")


def recorder(*flags):
    for sanitizer in ("address", "thread"):
        build.skip_under_sanitizer(sanitizer, "its runtime can't follow a preloaded library")
    return [build.program("roofline-record"), "-o", "profile", *flags, "--"]


def symbols(path):
    """The offsets that each function covers, according to nm."""
    need("nm")
    listing = build.run("nm", "-S", "--defined-only", path).stdout
    rows = [line.split() for line in listing.splitlines()]
    return {row[3]: range(int(row[0], 16), int(row[0], 16) + int(row[1], 16))
            for row in rows if len(row) == 4}


class Profile(dict):
    def module(self, name):
        found = [m for m in self["modules"] if Path(m["path"] or "").name.startswith(name)]
        assert found, f"no module is called {name}"
        return found[0]

    def rows(self, table, module=None):
        names = self["columns"][table]
        cells = [cell for m in ([module] if module else self["modules"]) for cell in m[table]]
        assert len(cells) % len(names) == 0
        return [dict(zip(names, cells[i:i + len(names)])) for i in range(0, len(cells), len(names))]

    def total(self, table, column, function=None):
        """Over the whole process, or over one function of its executable."""
        if not function:
            return sum(row[column] for row in self.rows(table))
        offsets = symbols(self["program"])[function]
        rows = self.rows(table, self.module(Path(self["program"]).name))
        return sum(row[column] for row in rows if row["offset"] in offsets)

    def time(self, key):
        return sum(thread["time"][key] for thread in self["threads"])


def profiles():
    """In the order in which the processes started."""
    found = [Profile(json.loads(path.read_text())) for path in Path("profile").glob("*.profile")]
    for thread in (thread for profile in found for thread in profile["threads"]):
        assert sum(thread["time"][key] for key in TIME_KEYS) == thread["elapsed_ns"]
    return sorted(found, key=lambda profile: profile["start_unix_ns"])


def record_unchanged(flags, *arguments, status=UNCHANGED_STATUS, **options):
    result = build.run(*recorder(*flags), build.program("roofline_unchanged"), *arguments,
                       status=status, **options)
    assert result.stderr == ""
    return profiles()


@cache
def first_build_of_ranks(mpi):
    build.run(f"mpicc.{mpi}", "-O2", "-fopenmp", PROGRAMS / "ranks.c", "-o", "built")
    return Path("built").resolve()


def compile_ranks(mpi):
    """Puts the program `ranks` in the test's folder, and returns the launcher's words."""
    need(f"mpicc.{mpi}", f"mpiexec.{mpi}")
    shutil.copy(first_build_of_ranks(mpi), "ranks")
    return [f"mpiexec.{mpi}", "-n", "2"]

"""Real code gives the same results whether it is counted or not."""

import os
import sys
from pathlib import Path

import pytest

import build
from programs import EXACT, LIBRARY, compile_program, rows_in

LEVELS = ["-O0", "-O2 -fno-pie -no-pie", "-Os -fno-plt", "-O3 -march=native -fcf-protection"]


def assert_same_when_counted(*command, tables=("table",), env=None):
    """Returns the rows of each table."""
    natively = build.run(*command, env={**(env or {}), "ROOFLINE_COUNTERS": "manual"})
    counted = build.run(*command, env={**(env or {}), **EXACT})
    assert len(natively.stdout) > 100
    assert (counted.stdout, counted.stderr) == (natively.stdout, natively.stderr)
    rows = [rows_in(Path(table).read_text()) for table in tables]
    assert {row.type for table in rows for row in table} == {"EXACT"}
    return rows


# C++ takes seconds to compile, so its two compilers share the levels.
@pytest.mark.parametrize("compiler, source, level", [
    *((compiler, "varied.c", level) for compiler in ("gcc", "clang") for level in LEVELS),
    *((compiler, "varied.cpp", level) for compiler, level in zip(["clang++", "g++"] * 2, LEVELS)),
    *(("gfortran", "varied.f90", level) for level in LEVELS)])
def test_compiled_code(compiler, source, level):
    rows, = assert_same_when_counted(compile_program(compiler, source, *level.split()))
    assert len(rows) == 2 and all(row.flops > 100 and row.bytes > 100000 for row in rows)


def test_an_interpreter():
    build.skip_under_sanitizer("address", "its runtime would have to come first in Python")
    rows, = assert_same_when_counted(sys.executable, "-c", f"""
import ctypes
library = ctypes.CDLL("{LIBRARY}/libroofline.so")
library.roofline_sampling_init(b"table", 0, 0)
library.roofline_sampling_start(0, 0, 0)
import decimal, hashlib, json, subprocess, zlib, numpy
numbers = numpy.random.default_rng(1).normal(size=(60, 60))
print(numpy.linalg.eigvalsh(numbers), numpy.fft.fft(numpy.exp(numbers[0])), numpy.sort(numbers))
print(hashlib.sha256(zlib.compress(json.dumps(numbers.tolist()).encode())).hexdigest())
print(decimal.Decimal(2).ln(), subprocess.run(["echo", "child"], capture_output=True).stdout)
library.roofline_sampling_stop(None, b"python")
library.roofline_sampling_fini()
""")
    assert rows[0].flops > 60 ** 3


@pytest.mark.parametrize("mpi", ["mpich", "openmpi"])
def test_mpi_works_and_its_waiting_is_not_counted(mpi):
    program = compile_program(f"mpicc.{mpi}", "varied_mpi.c", "-O2", "-fopenmp")
    env = {"OMP_NUM_THREADS": "2", "OMPI_MCA_rmaps_base_oversubscribe": "1"}
    if os.geteuid() == 0:
        env.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    command, tables = [f"mpiexec.{mpi}", "-n", "2", program], ("table0", "table1")
    balanced = assert_same_when_counted(*command, 0, tables=tables, env=env)
    build.run(*command, 200, env={**env, **EXACT})
    unbalanced = [rows_in(Path(table).read_text()) for table in tables]
    assert balanced == unbalanced
    for rows in balanced:
        assert {row.info: row.flops for row in rows} == {
            "init": 0, "alone": 100000, "forced": 100000, "callback": 200000, "finalize": 0}
        assert [row.bytes for row in rows[1:4]] == pytest.approx([8e5, 8e5, 24e5], rel=0.005)

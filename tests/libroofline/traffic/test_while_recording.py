"""What the tests of exact counts hold also holds in the recording copies."""

import json
import sys
from pathlib import Path

import pytest

import build

sys.path.insert(0, str(Path(__file__).parent.parent / "exact"))
import test_differential as differential  # noqa: E402

CACHES = "32K/8,512K/16,8M/16"


@pytest.mark.parametrize("group", ["counts", "state", "signals", "changing_code", "teams"])
def test_registers_faults_signals_and_threads(group):
    """The harness clears the settings, but not their twins for Open MPI."""
    command = [build.program(f"test_roofline_exact_{group}")]
    settings = {"OMPI_ROOFLINE_TRAFFIC": "full", "OMPI_ROOFLINE_CACHES": CACHES}
    build.run(*command, env=settings, timeout=600)
    if group == "state":
        refused = build.run(*command, env={**settings, "OMPI_ROOFLINE_CACHES": "?"}, status=None)
        assert "OMPI_ROOFLINE_CACHES" in refused.stderr + refused.stdout


@pytest.fixture
def recording(monkeypatch):
    build.skip_under_sanitizer("address", "its runtime would have to come first in each program")
    monkeypatch.setitem(differential.EXACT, "ROOFLINE_TRAFFIC", "sampled")
    monkeypatch.setitem(differential.EXACT, "ROOFLINE_CACHES", CACHES)
    yield
    line = json.loads(Path("table.regions").read_text().splitlines()[-1])
    assert line["regions"][0]["traffic"]["sampled_accesses"] > 0


@pytest.mark.parametrize("compiler, source, level", [
    ("gcc", "varied.c", differential.LEVELS[-1]),
    ("clang++", "varied.cpp", differential.LEVELS[1]),
    ("gfortran", "varied.f90", differential.LEVELS[0])])
def test_compiled_code(recording, compiler, source, level):
    differential.test_compiled_code(compiler, source, level)


def test_an_interpreter(recording):
    differential.test_an_interpreter()


def test_results_stay_as_bursts_come_and_go(recording):
    [row], = differential.assert_same_when_counted(sys.executable, "-c", f"""
import ctypes, hashlib, numpy, zlib
library = ctypes.CDLL("{differential.LIBRARY}/libroofline.so")
library.roofline_sampling_init(b"table", 0, 0)
numbers, digest = numpy.random.default_rng(1).random(50000), hashlib.sha512()
library.roofline_sampling_start(0, 0, 0)
for _ in range(40):
    numbers = numbers[numpy.argsort(numbers * 7 % 1)] * 3 % 1 + 1 / 3
    digest.update(zlib.compress(numbers[:20000].tobytes() + str(numbers[:999].tolist()).encode()))
library.roofline_sampling_stop(None, b"python")
library.roofline_sampling_fini()
print(digest.hexdigest())
""")
    assert row.flops > 40 * 50000 * 3

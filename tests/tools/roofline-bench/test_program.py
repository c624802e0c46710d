"""roofline-bench's table and command line. How high its roofs are is for tests/bench to show."""

import math
import os
import re
import signal
from pathlib import Path

import pytest

import build
from hpcprobes.roofline.roofs import read_roofs

FORMAT = "%12s %10u %12s %10.3f %10.3f %10.3f %10.6f %10s"
# Tiny caches keep the data small.
TWO_NODES = "pack:2 [numa(memory=128MB)] l2:1(size=256kB) l1:1(size=16kB) core:1 pu:1"


def bench(*arguments, **options):
    return build.run(build.program("roofline-bench"), *arguments, **options)


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    path = tmp_path_factory.mktemp("roofs") / "roofs.txt"
    return path, bench("--quick", "--verbose", "-o", path)


def test_the_table_has_larms_format(measured):
    path, result = measured
    header, *lines = path.read_text().splitlines()
    if "the machine is busy" in result.stderr:
        assert lines.pop().startswith("# busy machine")
    assert header.split() == ("location n_threads memory throughput GByte/s GFlop/s Flops/Byte "
                              "type").split()
    assert lines == [FORMAT % row for row in read_roofs(path).tolist()]
    assert result.stdout == "" and "roofline-bench: 100%" in result.stderr


def test_every_task_of_the_plan_has_its_roofs(measured):
    types = {}
    for location, threads, memory, throughput, gbytes, gflops, intensity, kind in (
            read_roofs(measured[0]).tolist()):
        types.setdefault((location, str(threads), memory), set()).add(kind)
        assert throughput > 0
        assert (gflops > 0, gbytes > 0, intensity) == (
            (True, False, math.inf) if memory == "NA" else (False, True, 0))
    assert list(types) == [tuple(line.split()[:3])
                           for line in bench("--dry-run").stdout.splitlines()[1:]]
    for (_, _, memory), kinds in types.items():
        if memory == "NA":
            assert kinds >= {operation + form for operation in ("ADD", "MUL", "MAD")
                             for form in ("", "_SP", "_SCALAR", "_128")}
        else:
            assert kinds >= {"LOAD", "STORE", "COPY", "2LD1ST"}
            assert ("LOAD_128" in kinds) == memory.startswith("L1")


def test_a_roof_is_the_best_of_its_kernels(measured):
    path, result = measured
    kernels = [line.split() for line in result.stderr.splitlines() if re.search(r"/\w+$", line)]
    competitors = {"LOAD": r"load(_x\d)?", "STORE": r"store(_x\d)?", "COPY": "(copy|update).*",
                   "2LD1ST": "(triad|axpy).*", "FMA": "fma", "ADD_SP": "add_sp",
                   "MAD_SCALAR": r"(add|mul|fma).*_scalar", "DIV": "div",
                   "SQRT_SCALAR": "sqrt_scalar"}
    roofs = [roof for roof in read_roofs(path).tolist()
             if roof[0].startswith("Core") and roof[7] in competitors]
    assert roofs
    for location, threads, memory, _, gbytes, gflops, _, kind in roofs:
        assert gbytes + gflops == max(
            float(row[5]) + float(row[6]) for row in kernels
            if row[:3] == [location, str(threads), memory]
            and re.fullmatch(rf"\w+/{competitors[kind]}", row[7]))


def test_several_nodes_are_measured_and_a_made_up_topology_is_doubted():
    result = bench("--quick", "--kernels", "Portable", env={"HWLOC_SYNTHETIC": TWO_NODES})
    Path("roofs").write_text(result.stdout)
    roofs = read_roofs("roofs")
    loads = roofs[(roofs["type"] == "LOAD") & (roofs["gbytes"] > 0)]
    assert set(loads[["location", "memory"]].tolist()) >= {
        (f"NUMANode:{a}", f"NUMANode:{b}") for a in (0, 1) for b in (0, 1)}
    assert "portable kernels" in result.stderr and "another machine's topology" in result.stderr


def test_help_and_version():
    assert bench("--help").stdout.startswith("usage: roofline-bench")
    assert bench("--version").stdout == f"roofline-bench (hpcprobes) {build.CONFIG['version']}\n"


@pytest.mark.parametrize("arguments, cause", [
    *((["--threads", text], "positive number") for text in ("0", "-1", "two", "2x", "", "9" * 30)),
    (["--threads"], "requires an argument"),
    (["--kernels", "mmx"], "portable"),
    (["--no-such-option"], "no-such-option"),
    (["roofs.txt"], "unexpected argument roofs.txt"),
])
def test_bad_usage(arguments, cause):
    result = bench(*arguments, status=2)
    assert result.stdout == "" and cause in result.stderr and "usage:" in result.stderr


@pytest.mark.parametrize("path, cause", [("missing/roofs", "No such file"), (".", "directory")])
def test_an_unwritable_file_is_refused_before_the_work(path, cause):
    said = bench("-o", path, status=1).stderr
    assert f"can't write {path}" in said and cause in said and "measuring" not in said


def test_a_full_disk_is_an_error_and_the_roofs_are_not_lost():
    result = bench("--quick", "--threads", 1, "-o", "/dev/full", status=1)
    assert "can't write /dev/full: No space left" in result.stderr
    assert re.search(r"Machine:0 +1 +NA .* MAD\n", result.stdout)


def test_an_interrupted_run_leaves_files_as_they_were():
    Path("old").write_text("roofs of yesterday")
    for name in "old", "new":
        with build.started(build.program("roofline-bench"), "-o", name) as process:
            assert "measuring" in process.stderr.readline()
            process.terminate()
            build.finish(process, -signal.SIGTERM)
    assert os.listdir() == ["old"] and Path("old").read_text() == "roofs of yesterday"

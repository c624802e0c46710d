"""Each GPU that some rank of a node sees is counted once, as under `srun --gpus-per-task`."""

import math
import struct
from pathlib import Path

import pytest

import build
from commands import assert_closed, closing_line, draw_constant_power, on_nodes, report, runner
from jobs import Tree, complaints, metadata

constant_power = pytest.fixture(autouse=True)(draw_constant_power)

# Each GPU's counter gains this, which no two sets of them add up to.
GAINS = [1, 10, 100, 300]
VIEWS = pytest.mark.parametrize("views, seen", [
    (["0", "1", "2", "3"], [0, 1, 2, 3]), (["0,1", "1,2", "0"], [0, 1, 2]), (["none", "3"], [3]),
], ids=["one each", "overlapping", "none for the lowest rank"])


@pytest.fixture
def node(monkeypatch):
    files = {f"nvml/{gpu}/{file}": value for gpu in range(4) for file, value in
             [("allowed", 1), ("milliwatts", 1000 * (300 + gpu)), ("millijoules", 10**6)]}
    tree = Tree({**files, "nvml/count": 4})
    monkeypatch.setenv("PMMPI_SYSFS_ROOT", str(tree.root))
    monkeypatch.setenv("PMMPI_SOURCE", "auto")
    return tree


def run_ranks(views, command):
    result = build.run(*on_nodes(**{f"a_{rank}": ["-env", "CUDA_VISIBLE_DEVICES", view, *command]
                                    for rank, view in enumerate(views)}))
    assert not [line for line in complaints(result.stderr.splitlines())
                if "stands still" not in line and "no energy counters" not in line]
    return result


def work(node):
    puts = [["on", 0, "put", node.root / f"nvml/{gpu}/millijoules", 10**6 + 1000 * gain]
            for gpu, gain in enumerate(GAINS)]
    return ["barrier", *sum(puts, []), "barrier"]


def assert_counted(seen):
    data = Path("log.accel/0.0").read_bytes()
    count = struct.unpack_from("I", data, 12)[0]
    first, *_, last = struct.iter_unpack(f"{1 + 2 * count}d", data[16:])
    assert sorted(zip(last[1::2], (b - a for a, b in zip(first[2::2], last[2::2])))) == [
        (300 + gpu, GAINS[gpu]) for gpu in seen]
    (described,) = metadata()[0]["nodes"]
    assert (described["accelerators"], described["source"]) == (len(seen), "nvml")
    assert not math.isnan(report()[0]["total_j"])


@VIEWS
def test_the_linked_calls(node, views, seen):
    run_ranks(views, [build.program("pmmpi_script"), "init", "log", *work(node)])
    assert_counted(seen)


@VIEWS
def test_pmmpi_run(node, views, seen):
    result = run_ranks(views, [*runner(), build.program("pmmpi_script"), *work(node)])
    assert_counted(seen)
    assert f"{sum(GAINS[gpu] for gpu in seen)} J" in closing_line(result)
    assert_closed()

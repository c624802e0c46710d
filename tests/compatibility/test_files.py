"""The files of each release open whole, can be added to, and give the outputs that they gave."""

import csv
import io
import json
import os
import re
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

import build
from hpcprobes.pmmpi.accelerators import read_accelerators
from hpcprobes.pmmpi.log import is_estimate, read_log
from hpcprobes.roofline.roofs import read_roofs
from hpcprobes.roofline.samples import read_samples
from write_files import (COUNTERS, LATER_OUTPUTS, MPIDBG_OUTPUTS, OUTPUTS, mpidbg_outputs,
                         node_in)

RELEASES = Path(__file__).with_name("releases")

# As in writer.c.
ROWS = [('inner "loop", é', 20, 30), ("outer", 5000, 7000)]
KILLED_RUN = [(-1, 1), (-1, 1), (1, 1), (1, 2)]
RUN = KILLED_RUN + [(1, 1)]
READING = tuple(float(line.split()[0]) for line in COUNTERS.values())[:8]

# Sentences are for people, and may be reworded.
PROSE = {"verdict", "warnings", "covers", "advice", "summary", "hints", "doubts"}


def each(*names):
    """Runs a test on each of these files that a release has, in a copy of its folder."""
    paths = sorted(path for name in names for path in RELEASES.glob(f"*/{name}"))
    assert {path.name for path in paths} == set(names)
    return pytest.mark.parametrize("name", paths, indirect=True,
                                   ids=lambda path: f"{path.parent.name}/{path.name}")


@pytest.fixture
def name(request, fresh_folder):
    shutil.copytree(request.param.parent, ".", dirs_exist_ok=True)
    return request.param.name


def write(*arguments):
    return build.run(build.program("compatibility_writer"), *arguments, env=node_in("sys"))


def assert_holds(new, old, where="the top"):
    """All of the old JSON is in the new, which may have more keys."""
    if isinstance(old, dict):
        for key in old:
            assert key in new, f"{key} is gone from {where}"
            if key not in PROSE:
                assert_holds(new[key], old[key], key)
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for new_item, old_item in zip(new, old):
            assert_holds(new_item, old_item, where)
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old), where


def test_this_release_has_its_files():
    assert (RELEASES / build.CONFIG["version"]).is_dir(), "run write_files.py"


@each("samples")
def test_a_table(name):
    before = Path(name).read_bytes()
    write()
    samples = read_samples(name)
    assert Path(name).read_bytes().startswith(before) and not samples.warnings
    assert [(samples.regions[row["region"]], row["flops"], row["bytes"])
            for row in samples.rows] == 3 * ROWS
    times = [int(line.split()[1]) for line in before.splitlines()[1:]]
    assert list(samples.rows["nanoseconds"][:len(times)]) == times
    lines = map(json.loads, Path("samples.meta").read_text().splitlines())
    assert [(samples.runs[run].host, samples.runs[run].cpuset) for run in samples.rows["run"][::2]
            ] == [(line["host"], line["cpuset"]) for line in lines]


@each("roofs")
def test_roofs(name):
    rows = [line.split() for line in Path(name).read_text().splitlines()[1:] if line[0] != "#"]
    assert read_roofs(name).tolist() == [
        (row[0], int(row[1]), row[2], *map(float, row[3:7]), row[7]) for row in rows]


@each("log", "killed")
def test_a_log(name):
    labels = RUN + (KILLED_RUN if name == "killed" else RUN)
    log = read_log(name)
    assert [(row[2:4], row[4:]) for row in log.records.tolist()] == [
        (label, READING) for label in labels]
    assert [run["first_record"] for run in log.companion] == [0, len(RUN)]
    assert log.unfinished == (name == "killed")

    # A run on another machine isn't known to be dead.
    for owner in Path().glob(f"{name}.d/owner.*"):
        owner.write_text(re.sub("(?m)^host .*", f"host {os.uname().nodename}", owner.read_text()))
    write(name)
    assert Path(name).read_bytes().startswith(log.records.tobytes())
    assert [row[2:4] for row in struct.iter_unpack("12d", Path(name).read_bytes())] == labels + RUN
    assert not Path(f"{name}.d").exists()


@each("log.accel")
def test_accelerators(name):
    times = read_log("log").records["time"][len(RUN):]
    readings = read_accelerators(Path("log"), len(RUN), 0, times)
    assert np.ravel(readings).tolist() == [91, 1001] * len(RUN)


@each("sampled")
def test_a_sampled_estimate(name):
    log = read_log(name)
    assert log.records.tobytes() == Path(name).read_bytes() and is_estimate(log.records)
    (run,) = json.loads(build.run(build.program("pmmpi-report"), name, "--json").stdout)["runs"]
    assert run["estimated"] and run["program"] == "particles"
    assert run["total_j"] == pytest.approx(np.ptp(log.records["node_j"][1:]), rel=0.01)


@each("log.ascii")
def test_the_ascii_log(name):
    before = Path(name).read_text()
    Path(name).unlink()
    build.run(build.program("make_ascii_log_file.py"), "log", 12)
    assert Path(name).read_text() == before


def parse(name, text):
    return json.loads(text) if name.endswith(".json") else list(csv.DictReader(io.StringIO(text)))


@each(*OUTPUTS)
def test_a_report(name):
    tool, *arguments = OUTPUTS[name]
    new, old = build.run(build.program(tool), *arguments).stdout, Path(name).read_text()
    assert_holds(parse(name, new), parse(name, old))
    assert name.endswith(".json") or new.startswith(old.splitlines()[0]), "columns have moved"


def later_output(name):
    tool, *arguments = LATER_OUTPUTS[name]
    new = json.loads(build.run(build.program(tool), *arguments).stdout)
    assert_holds(new, json.loads(Path(name).read_text()))
    return new


@each("profile.json")
def test_a_profile_without_its_binaries(name):
    loop = later_output(name)["loops"][0]
    assert (loop["function"], loop["line"], loop["flops"]) == ("main", 9, 1000 * 20000)


@each("phased.json")
def test_phases(name):
    (run,) = later_output(name)["runs"]
    assert run["label"] == "a label"
    assert {"assemble", "solve é"} <= {phase["name"] for phase in run["phases"]}


@each("why.json")
def test_snapshots(name):
    answer = later_output(name)
    assert sorted(answer["cycle"]) == [0, 1]
    assert [(rank["call"], rank["tag"]) for rank in answer["ranks"]] == [("MPI_Recv", 7)] * 2


@each(*MPIDBG_OUTPUTS)
def test_mpidbgs_json(name):
    if not build.run(build.CONFIG["mpicc"], "-v", status=None).stdout.count("MPICH version 4.0"):
        pytest.skip("the handles in it are those of MPICH 4.0")
    new = mpidbg_outputs(build.program("mpidbg"), build.program("particles"))[name]
    assert_holds(json.loads(new), json.loads(Path(name).read_text()))

"""A profile's blocks and edges, against formulas and against the laws of a flow graph."""

import json
import sys
from collections import Counter
from pathlib import Path

import pytest

import build
from recording import (OPEN_MPI, PROGRAMS, WORK, compile_ranks, need, need_exact_counts, profiles,
                       record_unchanged, recorder, symbols)

COUNTS = ["--traffic", "off"]
FLOW, CALL, INDIRECT_JUMP = range(3)
ONCE = 1000 * WORK


@pytest.fixture(autouse=True)
def exact_counts():
    need_exact_counts()


def flops(profile, function=None):
    return profile.total("blocks", "flops", function)


def record(*command, **options):
    result = build.run(*recorder(*COUNTS), *command, **options)
    assert all(profile["not_counted"] == [] for profile in profiles())
    return result


def check_flow_graph(profile, module):
    """Blocks don't overlap, edges join blocks, and no more leaves a block than ran in it."""
    counts, sizes, leaving = Counter(), {}, Counter()
    for row in profile.rows("blocks", module):
        counts[row["offset"]] += row["count"]
        assert sizes.setdefault(row["offset"], row["size"]) == row["size"]
    starts = sorted(sizes)
    assert all(start + sizes[start] <= after for start, after in zip(starts, starts[1:]))
    entering = Counter()
    calls = {edge["from"] for edge in profile.rows("edges", module) if edge["kind"] == CALL}
    for edge in profile.rows("edges", module):
        leaving[edge["from"], edge["kind"] == CALL] += edge["count"]
        if profile["modules"][edge["to_module"]] is module and edge["from"] not in calls:
            entering[edge["to"]] += edge["count"]
    assert all(count == counts[start] for (start, _), count in leaving.items())
    assert all(count <= counts[start] for start, count in entering.items())


@pytest.mark.parametrize("traffic", ["off", "sampled", "full"])
def test_a_loop_that_is_still_running_lacks_only_its_last_rounds(traffic):
    result = build.run(*recorder("--traffic", traffic), build.program("roofline_endless"))
    rounds, (profile,) = int(result.stdout), profiles()
    assert rounds - 8192 <= flops(profile) <= rounds + 2


def test_a_handler_may_end_the_process_while_a_region_collects_its_counts():
    program = build.program("roofline_regions_until_alarm")
    for run in range(20):
        build.run(*recorder(), program, 20000 + 137 * run, timeout=20)
    assert [profile["ended"] for profile in profiles()] == ["_exit"] * 20


@pytest.mark.parametrize("ending, expected", [
    ("return", [ONCE]), ("_exit", [ONCE]), ("handler", [ONCE]), ("exec", [2 * ONCE, ONCE]),
    ("children", [2 * ONCE, ONCE]), ("threads", [ONCE + 1100 * WORK]), ("exit", [2 * ONCE]),
    ("small_stack", [ONCE])])
def test_each_process_has_its_own_flops(ending, expected):
    found = record_unchanged(COUNTS, ending)
    assert [flops(profile) for profile in found] == expected
    assert [flops(profile, "first") + flops(profile, "second") for profile in found] == expected


def test_a_thread_that_outlives_main_is_counted():
    assert record(build.program("roofline_unchanged"), "last_thread").stdout == "last thread\n"
    assert flops(profiles()[0], "second") == ONCE


def test_a_thread_from_a_constructor_is_counted_and_so_are_later_children():
    build.run(build.CONFIG["cc"], "-O2", "-shared", "-fPIC", "-pthread",
              PROGRAMS / "early_thread.c", "-o", "early.so")
    found = record_unchanged(COUNTS, "children", env={"LD_PRELOAD": "./early.so"})
    assert [flops(profile) for profile in found] == [3 * ONCE, ONCE]


def test_samples_are_mapped_back_to_the_program():
    (profile,) = record_unchanged(COUNTS, "signals")
    for function in ("first", "second"):
        assert profile.total("samples", "ns", function) > 50e6
    assert profile.time("uncounted_ns") < 10e6


def test_libraries_that_were_unloaded_keep_their_counts():
    for name, level in (("one.so", "-O1"), ("two.so", "-O2")):
        build.run(build.CONFIG["cc"], level, "-shared", "-fPIC", PROGRAMS / "plugin.c", "-o", name)
    (profile,) = record_unchanged(COUNTS, "plugins", "./one.so", "./two.so")
    for name in ("one.so", "two.so"):
        entry = symbols(name)["plugged_in"].start
        blocks = profile.rows("blocks", profile.module(name))
        calls = sum(row["count"] for row in blocks if row["offset"] == entry)
        assert sum(row["flops"] for row in blocks) == calls * 500 * WORK > 0


@pytest.mark.parametrize("compiler, level", [("g++", "-O1"), ("g++", "-O3"), ("clang++", "-O2")])
def test_functions_of_cxx_follow_their_formulas(compiler, level):
    need(compiler)
    build.run(compiler, level, "-pthread", PROGRAMS / "formulas.cpp", "-o", "program")
    record("./program")
    (profile,) = profiles()
    triad = {column: profile.total("blocks", column, "triad")
             for column in ("flops", "bytes", "double_flops", "vector_flops", "lane_flops")}
    assert triad["flops"] == triad["double_flops"] == 300 * 1024 * 2
    assert triad["bytes"] == pytest.approx(300 * 1024 * 24, rel=0.005)
    assert triad["lane_flops"] == triad["flops"] + triad["vector_flops"]
    assert triad["vector_flops"] == (0 if level == "-O1" else triad["flops"])
    assert profile.total("blocks", "divide_flops", "quotients") == 1024
    assert profile.total("blocks", "double_flops", "quotients") == 0

    program, libm = profile.module("program"), profile.module("libm.")
    into_libm = [edge for edge in profile.rows("edges", program)
                 if profile["modules"][edge["to_module"]] is libm]
    # The first calls go by way of the dynamic linker.
    assert 3 * 1024 - 3 <= sum(edge["count"] for edge in into_libm) <= 3 * 1024
    assert {edge["kind"] for edge in into_libm} == {INDIRECT_JUMP}
    check_flow_graph(profile, program)


def test_an_openmp_team_in_fortran_follows_its_formula():
    need("gfortran")
    build.run("gfortran", "-O2", "-fopenmp", PROGRAMS / "formulas.f90", "-o", "program")
    record("./program")
    (profile,) = profiles()
    assert flops(profile) == 100 * 1024 * 2 and len(profile["threads"]) == 3
    assert not any(module["blocks"] for module in profile["modules"] if module["role"] == "openmp")


@pytest.mark.parametrize("mpi", ["mpich", "openmpi"])
def test_each_rank_has_its_threads_flops_and_none_of_mpis(mpi):
    record(*compile_ranks(mpi), "./ranks", env=OPEN_MPI)
    working, waiting = sorted(profiles(), key=lambda profile: profile["rank"])
    assert flops(working, "every_rank") == flops(waiting, "every_rank") == 2 * ONCE
    assert flops(waiting) == 2 * ONCE and waiting.time("compute_ns") < 60e6


def test_regions_and_the_profile_count_the_same_work():
    record(build.program("roofline_marked"), "teams",
           env={"ROOFLINE_COUNTERS": "exact", "OMP_NUM_THREADS": "2"})
    regions = {region["label"]: region for line in Path("table.regions").read_text().splitlines()
               for region in json.loads(line)["regions"]}
    assert flops(profiles()[0], "compute") == 303 * ONCE
    assert [thread["flops"] for thread in regions["serial"]["threads"]] == [300 * ONCE, 0]
    assert "PARTIAL" not in Path("table").read_text()


def test_numpy_counts_all_of_a_threaded_dgemm():
    script = "import numpy; a = numpy.ones((400, 400)); print((a @ a)[0, 0])"
    result = record(sys.executable, "-c", script, env={"OPENBLAS_NUM_THREADS": "2"})
    assert result.stdout == "400.0\n"
    (profile,) = profiles()
    assert flops(profile) == pytest.approx(2 * 400 ** 3, rel=0.02)


def test_the_translators_page_faults_are_not_the_programs():
    command = [sys.executable, "-S", "-c", "import decimal, json"]
    build.run(*recorder("--times"), *command)
    build.run(*recorder(*COUNTS), *command)
    native, counted = (profile.time("page_faults") for profile in profiles())
    # The code cache alone has some thousands of pages by then.
    assert counted == pytest.approx(native, abs=500)


def test_lammps_prints_the_same():
    need("lmp")
    command = ["lmp", "-in", PROGRAMS / "melt.lammps", "-log", "none", "-var", "cells", "5",
               "-var", "steps", "100"]
    env = {**OPEN_MPI, "OMPI_MCA_ess_singleton_isolated": "1", "OMP_NUM_THREADS": "1"}
    native, counted = (run(*command, env=env).stdout.split("Step")[1].split("Loop time")[0]
                       for run in (build.run, record))
    assert counted == native
    (profile,) = profiles()
    check_flow_graph(profile, profile.module("liblammps"))
    # A pair inside the cut-off takes about 25 flops, and each of 500 atoms has about 27 such pairs.
    assert 20 < flops(profile) / (100 * 500 * 27) < 80

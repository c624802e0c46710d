"""Sampled time, and the ways in which a process starts and ends."""

import os
import shutil
import time
from pathlib import Path

import pytest

import build
from recording import (OPEN_MPI, PROGRAMS, UNCHANGED_STATUS, compile_ranks, need, profiles,
                       record_unchanged, recorder)

MS = 1e6
TIMES = ["--times"]
each_sampler = pytest.mark.parametrize("env", [{}, {"ROOFLINE_SAMPLER": "Timer"}],
                                       ids=["best", "timer"])


def sampled_ms(profile, function):
    return sum(profile.total("samples", column, function) for column in ("ns", "kernel_ns")) / MS


@each_sampler
def test_samples_add_up_to_the_processor_time_of_each_function(env):
    (profile,) = record_unchanged(TIMES, "shares", env=env)
    assert profile["sampler"] in (["cpu-timer"] if env else ["cpu-clock", "cpu-timer"])
    assert sampled_ms(profile, "first") == pytest.approx(600, abs=60)
    assert sampled_ms(profile, "second") == pytest.approx(100, abs=50)
    assert len(profile["threads"]) == 2
    assert len({row["thread"] for row in profile.rows("samples")}) == 2
    assert profile.time("off_cpu_ns") > 95 * MS and profile.time("mpi_ns") == 0


@pytest.mark.parametrize("hertz", [100, 250, 300, 1000])
def test_the_kernels_ticks_seldom_find_the_thread_in_a_sample(hertz):
    (profile,) = record_unchanged(TIMES, "return")
    if profile["sampler"] != "cpu-clock":
        pytest.skip("needs perf's cpu-clock")
    period, handler_ns = profile["sample_period_ns"], 50_000
    for start in range(0, period, 10_000):
        hits = sum((start + tick * 1e9 / hertz) % period < handler_ns for tick in range(100))
        assert hits <= 10


@each_sampler
def test_no_sleep_is_interrupted(env):
    (profile,) = record_unchanged(TIMES, "sleeps", env=env)
    assert profile.total("samples", "samples") > 0


@each_sampler
def test_the_programs_own_signals_work(env):
    (profile,) = record_unchanged(TIMES, "signals", env=env)
    assert sampled_ms(profile, "first") > 50 and sampled_ms(profile, "second") > 50


def test_a_small_stack_is_not_overrun():
    (profile,) = record_unchanged(TIMES, "coroutine")
    assert sampled_ms(profile, "spin") > 0


@pytest.mark.parametrize("how", ["stack_first", "handler_first", "in_thread", "nodefer",
                                 "blocks_all"])
@pytest.mark.parametrize("flags", [TIMES, []], ids=["times", "counts"])
def test_no_tick_comes_on_top_of_a_handler_with_its_own_stack(flags, how):
    (profile,) = record_unchanged(flags, "own_stack", how)
    assert sampled_ms(profile, "second") > 0


@pytest.mark.parametrize("flags", [TIMES, []], ids=["times", "counts"])
def test_samples_go_on_after_a_jump_out_of_a_handler(flags):
    (profile,) = record_unchanged(flags, "jump")
    assert sampled_ms(profile, "second") > 100


def test_a_program_may_close_all_descriptors_and_change_folder():
    (profile,) = record_unchanged(TIMES, "close")
    assert sampled_ms(profile, "second") > 50 and Path("own").read_text() == ""


@pytest.mark.parametrize("ending, causes", [
    ("return", ["exit"]), ("_exit", ["_exit"]), ("quick_exit", ["exit"]), ("handler", ["_exit"]),
    ("exec", ["exec", "exit"]), ("children", ["exit", "_exit"]), ("many_exits", ["exit"]),
    ("many_quick_exits", ["exit"]), ("beside_exec", ["_exit"]), ("return_then_exit", ["exit"]),
    ("exit_then_return", ["exit"]), ("small_stack", ["_exit"])])
def test_each_ending_leaves_one_whole_file_for_each_process(ending, causes):
    assert [profile["ended"] for profile in record_unchanged(TIMES, ending)] == causes
    assert len(os.listdir("profile")) == len(causes)


def test_a_process_ends_with_its_last_thread():
    command = [*recorder(*TIMES), build.program("roofline_unchanged"), "last_thread"]
    assert build.run(*command).stdout == "last thread\n"
    assert [profile["ended"] for profile in profiles()] == ["exit"]


def test_a_job_that_is_killed_in_its_sleep_has_a_profile():
    with build.started(*recorder(*TIMES), build.program("roofline_unchanged"), "hang") as process:
        deadline = time.monotonic() + 60
        while not profiles() and time.monotonic() < deadline:
            time.sleep(0.05)
        process.kill()
    (profile,) = profiles()
    assert profile["ended"] is None and profile["pid"] == process.pid


def test_threads_past_the_limit_are_added_up():
    (profile,) = record_unchanged(TIMES, "threads")
    assert [thread["tid"] is None for thread in profile["threads"]] == [False] * 1024 + [True]
    main, *others = sorted(profile["threads"][:-1], key=lambda thread: thread["start_unix_ns"])
    assert main["tid"] == profile["pid"] and main["start_unix_ns"] >= profile["start_unix_ns"]
    for earlier, later in zip(others, others[1:]):
        assert earlier["start_unix_ns"] + earlier["elapsed_ns"] <= later["start_unix_ns"]


def test_a_library_that_takes_the_place_of_another_keeps_its_own_samples():
    names = ['one "é.so', "two.so"]
    for name in names:
        shutil.copy(build.program("roofline_plugin.so"), name)
    (profile,) = record_unchanged(TIMES, "plugins", *[f"./{name}" for name in names])
    for name in names:
        module = profile.module(name)
        assert sum(row["ns"] for row in profile.rows("samples", module)) > 15 * MS
        assert module["size"] == os.path.getsize(name)
        if shutil.which("readelf"):
            assert f"Build ID: {module['build_id']}" in build.run("readelf", "-n", name).stdout


@pytest.mark.parametrize("mpi", ["mpich", "openmpi"])
def test_a_rank_that_waits_is_in_mpi(mpi):
    build.run(*recorder(*TIMES), *compile_ranks(mpi), "./ranks", env=OPEN_MPI)
    working, waiting = sorted(profiles(), key=lambda profile: profile["rank"])
    assert (working["rank"], waiting["rank"], waiting["ranks"]) == (0, 1, 2)
    assert sampled_ms(working, "first_rank") == pytest.approx(300, abs=60)
    assert waiting.time("compute_ns") < 40 * MS and waiting.time("mpi_ns") > 0


@pytest.mark.parametrize("mpi", ["mpich", "openmpi"])
def test_mpis_own_threads_are_told_from_the_programs(mpi):
    launcher, _, _ = compile_ranks(mpi)
    build.run(launcher, "-n", "1", *recorder(*TIMES), "./ranks",
              env={**OPEN_MPI, "MPIR_CVAR_ASYNC_PROGRESS": "1"})
    (profile,) = profiles()
    of_mpi = [thread for thread in profile["threads"] if thread["role"] == "mpi"]
    assert len(profile["threads"]) - len(of_mpi) == 2
    assert sum(thread["time"]["mpi_ns"] for thread in of_mpi) > 0
    assert not any(thread["samples"] or thread["time"]["compute_ns"] for thread in of_mpi)


@pytest.mark.parametrize("flags", [TIMES, []], ids=["times", "counts"])
def test_results_pass_between_the_segments_of_a_split_stack(flags):
    need("gcc")
    if build.run("gcc", "-O1", "-fsplit-stack", PROGRAMS / "deep.c", "-o", "deep",
                 status=None).returncode:
        pytest.skip("needs -fsplit-stack")
    assert build.run(*recorder(*flags), "./deep").stdout == f"{sum(range(2001))}\n"


@pytest.mark.parametrize("mpi", ["mpich", "openmpi"])
def test_a_rank_that_aborts_writes_first(mpi):
    result = build.run(*compile_ranks(mpi), *recorder(*TIMES), "./ranks", "abort", env=OPEN_MPI,
                       status=None)
    assert result.returncode != 0
    (profile,) = [profile for profile in profiles() if profile["rank"] == 0]
    assert profile["ended"] == "MPI_Abort" and sampled_ms(profile, "first_rank") > 200


def test_srun_is_left_alone_and_each_node_has_its_rank(slurm):
    build.run(*recorder(*TIMES), "srun", "-N", "2", "-n", "2", build.program("roofline_unchanged"),
              "return", status=UNCHANGED_STATUS)
    assert sorted((profile["rank"], profile["ranks"]) for profile in profiles()) == [(0, 2), (1, 2)]

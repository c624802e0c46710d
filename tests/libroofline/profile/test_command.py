"""roofline-record as a command: what it refuses, and whom it leaves alone."""

import os
import shutil
from pathlib import Path

import pytest

import build
from recording import (PROGRAMS, UNCHANGED_STATUS, compile_ranks, profiles, recorder,
                       record_unchanged)


@pytest.mark.parametrize("arguments, complaint", [
    ([], "name a program"),
    (["true"], "with -o"),
    (["-o", "p", "--traffic", "some", "true"], "off, sampled or full"),
    (["-o", "p", "--times", "--traffic", "Full", "true"], "counts nothing"),
])
def test_bad_usage_is_explained(arguments, complaint):
    assert complaint in build.run(build.program("roofline-record"), *arguments, status=2).stderr
    assert not os.listdir()


def test_a_static_program_is_refused_before_it_runs():
    Path("main.c").write_text('#include <stdio.h>\nint main(void) { return puts("ran") < 0; }\n')
    if build.run(build.CONFIG["cc"], "-static", "main.c", "-o", "alone", status=None).returncode:
        pytest.skip("needs a static C library")
    result = build.run(*recorder(), "alone", status=1, env={"PATH": f"/nowhere:{os.getcwd()}"})
    assert result.stdout == "" and "statically linked" in result.stderr
    assert not Path("profile").exists()


@pytest.mark.parametrize("mode, word", [(0o4755, "setuid"), (0o2755, "setgid")])
def test_a_privileged_program_is_refused(mode, word):
    shutil.copy(build.program("roofline_unchanged"), "privileged")
    os.chmod("privileged", mode)
    assert word in build.run(*recorder(), "./privileged", "return", status=1).stderr
    assert word in build.run(recorder()[0], "--check", "./privileged", status=1).stderr


@pytest.mark.parametrize("command, cause", [
    ("./missing", "No such file"), ("missing", "No such file"), (PROGRAMS, "Is a directory")])
def test_a_program_that_cannot_run_is_named(command, cause):
    assert f"can't run {command}: {cause}" in build.run(*recorder(), command, status=1).stderr


def test_a_folder_that_cannot_be_made_stops_the_run():
    Path("profile").write_text("a file")
    result = build.run(*recorder(), "echo", "ran", status=1)
    assert result.stdout == "" and "can't write profiles into profile" in result.stderr


def test_a_folder_that_is_lost_costs_only_the_profile():
    script = f"rm -r profile; touch profile; exec {build.program('roofline_unchanged')} return"
    result = build.run(*recorder("--times"), "sh", "-c", script, status=UNCHANGED_STATUS)
    assert result.stderr.count("can't write the profile") == 1


def test_a_limit_on_the_size_of_files_costs_only_the_profile():
    script = f"ulimit -f 1; exec {build.program('roofline_unchanged')} return"
    result = build.run(*recorder("--times"), "sh", "-c", script, status=UNCHANGED_STATUS)
    assert "File too large" in result.stderr and not os.listdir("profile")


def test_only_the_program_inside_a_wrapper_script_is_profiled():
    wrapper = Path("wrapper")
    wrapper.write_text('#!/bin/sh\ncd "$(dirname /usr/lib)" && ls | head -n 1 >/dev/null\n'
                       f'env timeout 60 {build.program("roofline_unchanged")} return\n')
    wrapper.chmod(0o755)
    build.run(*recorder("--times"), "./wrapper", status=UNCHANGED_STATUS)
    assert [Path(p["program"]).name for p in profiles()] == ["roofline_unchanged"]


@pytest.mark.parametrize("name", ["flux", "fish", "make", "bin/kshell", "bin/hydra_solver"])
def test_a_users_program_may_have_a_name_like_a_launchers(name):
    Path("bin").mkdir()
    shutil.copy(build.program("roofline_unchanged"), name)
    build.run(*recorder("--times"), f"./{name}", "return", status=UNCHANGED_STATUS)
    assert len(profiles()) == 1


def test_a_program_that_links_mpi_is_never_a_launcher():
    compile_ranks("mpich")
    Path("bin").mkdir()
    build.run(*recorder("--times"), shutil.move("ranks", "bin/flux"))
    assert len(profiles()) == 1


def test_a_utility_is_profiled_when_it_is_asked_for():
    build.run(*recorder("--times"), "sleep", "0.05")
    (profile,) = profiles()
    assert profile["arguments"] == ["sleep", "0.05"] and profile.time("off_cpu_ns") > 45e6


def test_an_earlier_run_of_the_same_mode_is_pointed_out():
    record_unchanged(["--times"], "return")
    record_unchanged([], "return")
    assert "earlier run" in build.run(*recorder("--times"), "true").stderr


@pytest.mark.parametrize("flags, count", [(["--skip-marked"], 0), ([], 1)])
def test_a_marked_program_can_be_left_to_its_regions(flags, count):
    build.run(*recorder("--times", *flags), build.program("roofline_marked"), "replay")
    assert len(profiles()) == count and Path("table").exists()

"""Programs that are built in ways that a translator can get wrong."""

import json
from pathlib import Path

import pytest

import build
from programs import EXACT, FOLDER, compile_program, rows_in


def flops_by_region():
    rows = rows_in(Path("table").read_text())
    assert {row.type for row in rows} == {"EXACT"}
    return {row.info: row.flops for row in rows}


def compile_library(*flags):
    build.run("gcc", "-O2", "-shared", "-fPIC", FOLDER / "called_back.c", "-o", "libcalled.so",
              *flags)
    return Path("libcalled.so").resolve()


@pytest.mark.parametrize("is_linked", [False, True], ids=["opened", "linked"])
@pytest.mark.parametrize("flags", ["", "-fopenacc -foffload=disable", "-Wl,--no-as-needed -lm"])
def test_openmp_and_openacc_call_back_into_any_library(flags, is_linked):
    library = compile_library(*flags.split())
    linked = ["-Wl,--no-as-needed", library] if is_linked else []
    program = compile_program("gcc", "calls_back.c", "-O2", "-fopenmp", *linked)
    build.run(program, library, env=EXACT)
    assert flops_by_region() == {"openmp": 1000, "openacc": 1000}


@pytest.mark.parametrize("mpi", ["mpich", "openmpi"])
def test_mpi_calls_back_into_any_library(mpi):
    program = compile_program(f"mpicc.{mpi}", "calls_back.c", "-O2", "-fopenmp", "-DWITH_MPI")
    build.run(program, compile_library(), env={**EXACT, "OMPI_MCA_ess_singleton_isolated": "1"})
    assert flops_by_region() == {"openmp": 1000, "mpi": 1000}


@pytest.mark.parametrize("mpi", ["mpich", "openmpi"])
def test_what_mpi_loads_and_unloads_for_itself_is_not_the_programs(mpi):
    program = compile_program(f"mpicc.{mpi}", "calls_back.c", "-O2", "-fopenmp", "-DWITH_MPI")
    build.run(build.ROOT / "bin" / "roofline-record", "-o", "profile", "--traffic", "off", "--",
              program, compile_library(), env={"OMPI_MCA_ess_singleton_isolated": "1"})
    profile, = (json.loads(path.read_text()) for path in Path("profile").glob("*.profile"))
    counted = {Path(module["path"]).name.split(".")[0] for module in profile["modules"]
               if module["path"] and module.get("blocks")}
    assert {"program", "libcalled"} <= counted <= {"program", "libcalled", "libc", "libstdc++"}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_split_stack_has_room_for_the_translator(level):
    program = compile_program("gcc", "split_stack.c", level, "-fsplit-stack", "-fuse-ld=gold")
    assert build.run(program, env=EXACT).stdout == f"{20000 * 19999}\n"
    assert flops_by_region() == {"deep": 20000}


@pytest.mark.parametrize("regions", ["own", "forced"])
def test_a_cancelled_thread_runs_its_destructors_wherever_it_is(regions):
    program = compile_program("g++", "cancelled.cpp", "-O2")
    assert build.run(program, regions, env=EXACT).stdout == "100\n"


def test_so_does_one_that_is_cancelled_during_a_sample():
    program = compile_program("g++", "cancelled_in_tick.cpp", "-O2", "-rdynamic")
    assert build.run(program, env=EXACT).stdout == "20\n"


def test_so_does_the_main_thread_at_the_first_cancellation():
    program = compile_program("g++", "cancelled_main.cpp", "-O2")
    env = {**EXACT, "HWLOC_PLUGINS_PATH": ""}
    assert [build.run(program, env=env).stdout for _ in range(40)] == ["1\n"] * 40

"""Other ways to build: one library alone, without the optional parts, or inside another project."""

import os
import re
import shutil
from pathlib import Path

import pytest

import build
from main_jobs import (assert_jacobi_uses_each_library, assert_main_jobs, assert_reports,
                       build_examples)
from projects import (LIBRARIES, assert_works, cmake, configure_and_build, copy_sources,
                      need_programs, needed, write_project)

DEPENDENCIES = {"roofline": {"Hwloc", "PAPI", "Zydis", "LibDw", "LibElf"}, "pmmpi": {"MPI"},
                "mpidbg": {"LibElf", "LibDw", "Jansson", "Zydis"}}


@pytest.fixture(autouse=True)
def compiler_cache(monkeypatch):
    """Most of these tests compile the same sources with the same flags."""
    if shutil.which("ccache"):
        monkeypatch.setenv("CMAKE_C_COMPILER_LAUNCHER", "ccache")
        monkeypatch.setenv("CCACHE_DIR", str(build.ROOT / "tests/ccache"))
        monkeypatch.setenv("CCACHE_NOHASHDIR", "1")


def hidden(*packages):
    return [f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in packages]


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_builds_alone_with_only_its_own_dependencies(library):
    others = set().union(*DEPENDENCIES.values()) - DEPENDENCIES[library]
    summary = configure_and_build(build.SOURCE / f"lib{library}", *hidden(*others, "CMocka"))
    assert re.search(r"tests +off +CMocka not found", summary)
    cmake("--install", "b", "--prefix", "prefix")
    assert {path.stem.partition("-")[0] for path in Path("prefix").glob("**/*.pc")} == {library}


def test_optional_parts_may_be_missing_and_the_summary_says_why():
    summary = configure_and_build(
        build.SOURCE, "-DBUILD_TESTING=OFF", "-DCMAKE_Fortran_COMPILER=NOTFOUND",
        *hidden("PAPI", "Zydis", "Jansson", "OpenMP", "CMocka"))
    for line in ("libroofline +on", "PAPI counters +off +PAPI not found", "exact counts +off",
                 "match --saved +off +Jansson not found",
                 "Without Zydis, libroofline counts nothing",
                 "Fortran module +off +no Fortran compiler"):
        assert re.search(line, summary)
    assert not re.search("papi|Zydis", needed("b/lib/libroofline.so"))
    cmake("--install", "b", "--prefix", "prefix")
    prefix = Path("prefix").absolute()
    examples = build_examples(prefix, ["together", "mpidbg"], *hidden("OpenMP"))
    assert_main_jobs(prefix, examples, counts=False)
    assert "omp" not in needed("examples/b/together/jacobi")
    Path("types.json").write_text("[]")
    refusal = build.run("prefix/bin/mpidbg", "match", 1, "MPI_INT", "--saved", "types.json", 1,
                        "MPI_INT", status=1)
    assert "Jansson" in refusal.stderr
    for counters in "papi", "exact":
        said = assert_jacobi_uses_each_library("examples/b/together/jacobi",
                                               ROOFLINE_COUNTERS=counters)
        assert f"has no {counters} back end" in said


def test_a_library_may_be_switched_off():
    summary = cmake("-S", build.SOURCE, "-B", "b", "-DHPCPROBES_PMMPI=OFF", *hidden("MPI")).stdout
    assert re.search("libpmmpi +off +HPCPROBES_PMMPI is OFF", summary)


def test_the_mpi_wrapper_may_be_named_without_its_folder():
    wrapper = Path(build.CONFIG["mpicc"])
    cmake("-S", build.SOURCE / "libpmmpi", "-B", "b", "-DBUILD_TESTING=OFF",
          f"-DMPI_C_COMPILER={wrapper.name}",
          env={"PATH": f"{wrapper.parent}:{os.environ['PATH']}"})
    launcher = f"MPIEXEC_EXECUTABLE:FILEPATH={build.CONFIG['mpiexec']}\n"
    assert launcher in Path("b/CMakeCache.txt").read_text()


def test_a_missing_dependency_is_named_with_its_package():
    error = cmake("-S", build.SOURCE, "-B", "b", *hidden("Hwloc"), status=1).stderr
    assert "libhwloc-dev" in error and "-DHPCPROBES_ROOFLINE=OFF" in error


def test_a_folder_that_holds_no_zydis_is_named():
    Path("empty").mkdir()
    error = cmake("-S", build.SOURCE / "libmpidbg", "-B", "b", "-DBUILD_TESTING=OFF",
                  f"-DHPCPROBES_ZYDIS_SOURCE={Path.cwd()}/empty", status=1).stderr
    assert "/empty has no include/Zydis/Encoder.h" in " ".join(error.split())


def assert_each_library_works():
    """The tools are not built: other tests do that."""
    programs = [f"use_{library}" for library in LIBRARIES]
    configure_and_build(".", targets=programs)
    for program in programs:
        assert_works(f"b/{program}")


def test_libraries_may_be_added_one_by_one():
    write_project("C", "\n".join(f'add_subdirectory("{build.SOURCE}/lib{name}" {name})'
                                 for name in reversed(LIBRARIES)))
    assert_each_library_works()


def test_fetch_content_in_a_project_of_fortran_alone():
    write_project("Fortran", f"""include(FetchContent)
        FetchContent_Declare(hpcprobes SOURCE_DIR "{build.SOURCE}")
        FetchContent_MakeAvailable(hpcprobes)""")
    assert_each_library_works()


def test_fetch_content_from_git_in_a_project_of_cxx_alone():
    need_programs("git")
    origin = copy_sources("the origin")
    for command in ["init"], ["add", "."], ["commit", "-m", "A release"], ["tag", "release"]:
        build.run("git", "-c", "user.name=test", "-c", "user.email=", *command, cwd=origin,
                  env={"GIT_CONFIG_GLOBAL": os.devnull})
    write_project("CXX", f"""include(FetchContent)
        FetchContent_Declare(hpcprobes GIT_REPOSITORY "{origin.as_uri()}" GIT_TAG release)
        FetchContent_MakeAvailable(hpcprobes)
        add_subdirectory("${{hpcprobes_SOURCE_DIR}}/examples/together" together)""")
    assert re.search(r"tests +off", configure_and_build(".", folder="my build"))
    assert not Path("my build/CPackConfig.cmake").exists(), "packaging is the outer project's"
    shutil.rmtree(origin)
    assert_jacobi_uses_each_library("my build/together/jacobi")
    assert_reports(Path("my build/_deps/hpcprobes-build/bin"))
    for library in LIBRARIES:
        assert_works(f"my build/use_{library}")

"""Other ways to build: one library alone, without the optional parts, or inside another project."""

import os
import re
from pathlib import Path

import pytest

import build
from projects import LIBRARIES, assert_works, cmake, configure_and_build, needed, write_project

DEPENDENCIES = {"roofline": ["Hwloc", "PAPI"], "pmmpi": ["MPI"], "mpidbg": ["LibElf"]}


def hidden(*packages):
    return [f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in packages]


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_builds_alone_with_only_its_own_dependencies(library):
    others = [name for other in LIBRARIES if other != library for name in DEPENDENCIES[other]]
    summary = configure_and_build(build.SOURCE / f"lib{library}", *hidden(*others, "CMocka"))
    assert re.search(r"tests +off +CMocka not found", summary)
    cmake("--install", "b", "--prefix", "prefix")
    assert [path.name for path in Path("prefix").glob("**/*.pc")] == [f"{library}.pc"]


def test_optional_parts_may_be_missing_and_the_summary_says_why():
    summary = configure_and_build(
        build.SOURCE, "-DBUILD_TESTING=OFF", "-DHPCPROBES_PMMPI=OFF", "-DHPCPROBES_MPIDBG=OFF",
        "-DHPCPROBES_FORTRAN=OFF", "-DHPCPROBES_WERROR=ON",
        *hidden("PAPI", "OpenMP", "MPI", "CMocka"))
    for line in ("libroofline +on", "PAPI counters +off +PAPI not found", "Fortran module +off",
                 "libpmmpi +off +HPCPROBES_PMMPI is OFF"):
        assert re.search(line, summary)
    assert "papi" not in needed("b/lib/libroofline.so")
    result = build.run(build.program("kernels"),
                       env={"LD_PRELOAD": "b/lib/libroofline.so", "ROOFLINE_COUNTERS": "papi"},
                       status=1)
    assert "has no papi back end" in result.stderr and "APP triad" in result.stdout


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


def test_libraries_may_be_added_one_by_one():
    write_project("C", "\n".join(f'add_subdirectory("{build.SOURCE}/lib{name}" {name})'
                                 for name in reversed(LIBRARIES)))
    configure_and_build(".")
    for library in LIBRARIES:
        assert_works(f"b/use_{library}")


@pytest.mark.parametrize("language", ["C", "CXX", "Fortran"])
def test_fetch_content(language):
    write_project(language, f"""include(FetchContent)
        FetchContent_Declare(hpcprobes SOURCE_DIR "{build.SOURCE}")
        FetchContent_MakeAvailable(hpcprobes)""")
    assert re.search(r"tests +off", configure_and_build("."))
    for library in LIBRARIES:
        assert_works(f"b/use_{library}")

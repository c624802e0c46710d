"""Small projects that use the libraries as their users would."""

import shutil
from pathlib import Path

import pytest

import build

LIBRARIES = ["roofline", "pmmpi", "mpidbg"]

# Valid as C and as C++, with the headers spelled as existing programs spell them.
C_PROGRAMS = {
    "roofline": """#include <sampling.h>
        #include <roofline/sampling.h>
        int main(void) {
            roofline_sampling_init(0, 0, ROOFLINE_MACHINE);
            roofline_sampling_stop(roofline_sampling_start(0, 1, 2), "it works");
            roofline_sampling_fini();
        }""",
    "pmmpi": """#include "pm_mpi_lib.h"
        #include <pmmpi/pm_mpi_lib.h>
        #include <stdio.h>
        int main(void) {
            MPI_Init(0, 0);
            pm_mpi_initialise_comm("log", MPI_COMM_WORLD);
            if (pm_mpi_record(1, 1, 1, 1) == 0) puts("it works");
            return MPI_Finalize();
        }""",
    "mpidbg": """#include <mpidbg/mpidbg.h>
        #include <stdio.h>
        int main(void) {
            if (mpid_process_open_core("none", 0) == MPID_ERR_NOT_A_CORE) puts("it works");
        }""",
}
FORTRAN_PROGRAMS = {
    "roofline": """use roofline_sampling
        call roofline_sampling_init("", 0, ROOFLINE_MACHINE)
        call roofline_sampling_stop(roofline_sampling_start(0, 1, 2), "it works")
        end""",
    "pmmpi": """use mpi
        use pm_mpi_lib
        call MPI_Init(ierror)
        call pm_mpi_initialise("log")
        if (pm_mpi_record(1, 1, 1, 1) == 0) print *, "it works"
        call MPI_Finalize(ierror)
        end""",
    "mpidbg": """interface
            subroutine mpid_free(result) bind(C)
                use iso_c_binding
                integer(c_intptr_t), value :: result
            end subroutine
        end interface
        call mpid_free(0_8)
        print *, "it works"
        end""",
}


def need_programs(*names):
    for name in names:
        if not shutil.which(name):
            pytest.skip(f"needs {name}")


def copy_sources(destination):
    """Without builds, and whether or not they are a git checkout."""
    left_out = shutil.ignore_patterns(".git", "build", "build-*", "__pycache__", build.ROOT.name)
    return shutil.copytree(build.SOURCE, Path(destination).absolute(), ignore=left_out)


def need_compiler(language):
    if not {"C": True, "CXX": shutil.which("c++"), "Fortran": build.CONFIG["fortran"]}[language]:
        pytest.skip(f"needs a {language} compiler")


def write_program(library, language):
    need_compiler(language)
    path = Path(library + {"C": ".c", "CXX": ".cpp", "Fortran": ".f90"}[language])
    path.write_text((FORTRAN_PROGRAMS if language == "Fortran" else C_PROGRAMS)[library] + "\n")
    return path


def write_project(language, preamble):
    """Makes a program for each library, named use_<library>."""
    lines = ["cmake_minimum_required(VERSION 3.20)", f"project(user LANGUAGES {language})",
             preamble]
    for library in LIBRARIES:
        target = "fortran" if language == "Fortran" and library != "mpidbg" else library
        lines += [f"add_executable(use_{library} {write_program(library, language)})",
                  f"target_link_libraries(use_{library} {library}::{target})"]
    Path("CMakeLists.txt").write_text("\n".join(lines) + "\n")


def assert_works(program, **options):
    assert "it works" in build.run(program, **options).stdout


def cmake(*arguments, **options):
    return build.run(build.CONFIG["cmake"], *arguments, timeout=600, **options)


def configure_and_build(source, *settings, folder="b", targets=("all",)):
    """Returns what configuring printed. It is quickest with no flags and no message for a file."""
    compilers = {"CC": build.CONFIG["cc"], "FC": build.CONFIG["fortran"]}
    output = cmake("-S", source, "-B", folder, "--no-warn-unused-cli", "-DCMAKE_BUILD_TYPE=None",
                   "-DCMAKE_RULE_MESSAGES=OFF", "-DHPCPROBES_WERROR=ON",
                   f"-DMPI_C_COMPILER={build.CONFIG['mpicc']}", *settings, env=compilers).stdout
    cmake("--build", folder, "--parallel", 2, "--target", *targets)
    return output


def needed(binary):
    lines = build.run("readelf", "-d", binary).stdout.splitlines()
    return " ".join(line.split()[-1] for line in lines if "(NEEDED)" in line)

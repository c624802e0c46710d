"""A second build of libpmmpi, for Debian's Open MPI; and each build on the other's programs."""

import shlex
from functools import partial
from pathlib import Path

import pytest

import build
from jobs import BASELINE, VALUES, is_mpich, labels, phases, records
from unchanged import (FORTRAN_FORMS, SOURCE, assert_logs_fortran, compile_c, launch, need_program,
                       pose_as_a_cray)

on_a_cray = pytest.fixture(autouse=True)(pose_as_a_cray)


@pytest.fixture(scope="module")
def mpicc():
    return need_program("mpicc.openmpi", "libopenmpi-dev")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory, mpicc):
    folder = tmp_path_factory.mktemp("open-mpi")
    cmake = partial(build.run, build.CONFIG["cmake"], timeout=600, env={"CC": build.CONFIG["cc"]})
    cmake("-S", build.SOURCE / "libpmmpi", "-B", folder / "b", f"-DMPI_C_COMPILER={mpicc}",
          "-DBUILD_TESTING=OFF", "-DHPCPROBES_FORTRAN=OFF", "-DCMAKE_BUILD_TYPE=Debug",
          "-DCMAKE_INSTALL_LIBDIR=lib64", f"-DCMAKE_INSTALL_PREFIX={folder / 'first'}")
    cmake("--build", folder / "b", "--parallel", 2, "--target", "install")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture
def sample(prefix):
    return partial(launch, need_program("mpiexec.openmpi", "openmpi-bin"), prefix / "bin/pmmpi-run")


def test_c(sample, mpicc):
    sample(compile_c(mpicc, SOURCE), "step", 2, "await", "log.d/0.journal", ranks=2)
    assert labels()[:2] == BASELINE and labels()[-3:] == [(2, 0), (2, 0), (2, 1)]
    assert {row[4:] for row in records()} == {VALUES} and not Path("log.d").exists()


@pytest.mark.parametrize("form", FORTRAN_FORMS)
def test_fortran(sample, mpicc, form):
    assert_logs_fortran(form, mpicc, sample)


def test_each_build_logs_a_program_on_the_other_mpi(prefix, mpicc):
    if not is_mpich():
        pytest.skip("the suite itself must be built for MPICH")
    launch(build.CONFIG["mpiexec"], prefix / "bin/pmmpi-run", build.program("pmmpi_unchanged"),
           "step", 1, ranks=2)
    launch(need_program("mpiexec.openmpi", "openmpi-bin"), build.program("pmmpi-run"),
           compile_c(mpicc, SOURCE), "step", 2, ranks=2)
    assert phases() == [(-1, 1), (0, 0), (1, 0), (1, 1), (-1, 1), (0, 0), (2, 0), (2, 1)]


NAMES_A_PHASE = """#include <pmmpi/pm_mpi_lib.h>
int main(void) {
    int size;
    MPI_Init(0, 0);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    pm_mpi_phase(size == 2 ? "one job" : "alone");
    return MPI_Finalize();
}
"""


def test_a_program_on_the_other_mpi_can_name_phases(prefix):
    if not is_mpich():
        pytest.skip("the suite itself must be built for MPICH")
    flags = build.run(need_program("pkg-config", "pkgconf"), "--cflags", "--libs", "pmmpi-phase",
                      env={"PKG_CONFIG_PATH": str(prefix / "lib64/pkgconfig")}).stdout
    Path("main.c").write_text(NAMES_A_PHASE)
    program = compile_c(build.CONFIG["mpicc"], "main.c", *shlex.split(flags))
    launch(build.CONFIG["mpiexec"], prefix / "bin/pmmpi-run", program, ranks=2)
    assert '"one job"' in Path("log.phases/0.0").read_text()


def test_pkg_config_keeps_open_mpis_cxx_bindings_out(prefix):
    """With them, mpi.h needs libmpi_cxx, and a C++ program doesn't link."""
    libdir = prefix / "lib64"
    flags = build.run(need_program("pkg-config", "pkgconf"), "--cflags", "--libs", "pmmpi",
                      env={"PKG_CONFIG_PATH": str(libdir / "pkgconfig")}).stdout
    Path("main.cpp").write_text("#include <pm_mpi_lib.h>\nint main() { MPI_Init(0, 0); "
                                'pm_mpi_initialise("log"); return MPI_Finalize(); }\n')
    build.run(need_program("c++", "g++"), "main.cpp", *shlex.split(flags))
    build.run("./a.out", env={"LD_LIBRARY_PATH": str(libdir)})
    assert labels() == BASELINE + [(0, 1)]

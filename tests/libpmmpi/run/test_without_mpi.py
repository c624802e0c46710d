"""A build on a machine with no MPI."""

from functools import partial
from pathlib import Path

import pytest

import build
from commands import draw_constant_power
from jobs import phases
from unchanged import compile_c

constant_power = pytest.fixture(autouse=True)(draw_constant_power)


def test_it_logs_steps_and_phases():
    build.skip_under_sanitizer("address", "this build of its own would only be repeated")
    cmake = partial(build.run, build.CONFIG["cmake"], timeout=600, env={"CC": build.CONFIG["cc"]})
    summary = cmake("-S", build.SOURCE / "libpmmpi", "-B", "b", "-DHPCPROBES_FORTRAN=OFF",
                    "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON", "-DCMAKE_BUILD_TYPE=None",
                    "-DBUILD_TESTING=OFF", "-DCMAKE_INSTALL_LIBDIR=lib",
                    f"-DCMAKE_INSTALL_PREFIX={Path.cwd()}").stdout
    assert "MPI not found" in summary
    cmake("--build", "b", "--parallel", 2, "--target", "install")
    assert "libmpi" not in build.run("ldd", "lib/libpmmpi.so", "bin/pmmpi-run").stdout

    Path("main.c").write_text('#include <pmmpi/pm_mpi_lib.h>\nint main() { pm_mpi_phase("a"); }')
    program = compile_c(build.CONFIG["cc"], "main.c", "-Iinclude", "-Llib", "-Wl,-rpath,lib",
                        "-lpmmpi")
    build.run("bin/pmmpi-run", "-o", "log", "sh", "-c", '"$0" && "$@"', program,
              build.program("pmmpi_unchanged"), "step", 2)
    assert phases()[-1] == (2, 1) and '"a"' in Path("log.phases/0.0").read_text()

"""Programs on MPI 5's standard ABI, whose handles fit neither MPICH's nor Open MPI's.

HPCPROBES_ABI_MPICC names a real wrapper, such as MPICH 5's mpicc_abi. Without one, a stand-in
answers the calls that take no handle, and ends the program at any other.
"""

import os
import shutil
from pathlib import Path

import pytest

import build
from commands import draw_constant_power, runner
from jobs import phases
from unchanged import compile_c

constant_power = pytest.fixture(autouse=True)(draw_constant_power)

STAND_IN = """
#include <stdlib.h>
#include <string.h>
static int started;
int MPI_Init(int *argc, char ***argv) { started = 1; return 0; }
int MPI_Initialized(int *flag) { *flag = started; return 0; }
int MPI_Finalized(int *flag) { *flag = 0; return 0; }
int MPI_Finalize(void) { return 0; }
int MPI_Pcontrol(int level, ...) { return 0; }
int PMPI_Abi_get_version(int *major, int *minor) { *major = 1, *minor = 0; return 0; }
int MPI_Get_library_version(char *text, int *n) { strcpy(text, "MPICH Version: 5.0"); return 0; }
int MPI_Comm_rank(void) { abort(); }
int MPI_Comm_test_inter(void) { abort(); }
"""
PROGRAM = """
int MPI_Init(int *, char ***), MPI_Pcontrol(int, ...), MPI_Finalize(void);
void pm_mpi_initialise(const char *);
int main(void) { MPI_Init(0, 0); %s; return MPI_Finalize(); }
"""


@pytest.fixture(params=["a stand-in", "a real one"])
def compile_program(request):
    wrapper = os.environ.get("HPCPROBES_ABI_MPICC") or shutil.which("mpicc_abi")
    if request.param == "a real one":
        compiler = wrapper or pytest.skip("needs mpicc_abi")
        flags = ["-lmpi_abi", f"-Wl,-rpath,{Path(compiler).parents[1]}/lib"]
    else:
        Path("mpi_abi.c").write_text(STAND_IN)
        compiler = build.CONFIG["cc"]
        flags = [compile_c(compiler, "mpi_abi.c", "-shared", "-fPIC")]

    def compile_program(call, *more):
        Path("main.c").write_text(PROGRAM % call)
        return compile_c(compiler, "main.c", *flags, *more)
    return compile_program


def test_pmmpi_run_logs_it(compile_program):
    build.run(*runner(), compile_program("MPI_Pcontrol(3)"))
    assert phases() == [(-1, 1), (0, 0), (3, 0), (3, 1)]


def test_the_linked_calls_say_so(compile_program):
    build.skip_under_sanitizer("address", "the program is built without it")
    lib = build.ROOT / "lib"
    program = compile_program('pm_mpi_initialise("log")', f"-L{lib}", f"-Wl,-rpath,{lib}",
                              "-lpmmpi")
    assert "the program uses MPI's standard ABI" in build.run(program).stderr
    assert not Path("log").exists()

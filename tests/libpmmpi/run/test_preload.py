"""pmmpi-run and its preload library, on programs that were built without libpmmpi."""

import os
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest

import build
from hpcprobes.pmmpi.log import read_log
from jobs import (BASELINE, VALUES, Node, Tree, metadata, complaints, labels, layout, phases,
                  records, run_job, two_nodes)
from unchanged import (FORTRAN_FORMS, SOURCE, assert_logs_fortran, compile_c, launch, need_program,
                       pose_as_a_cray)

on_a_cray = pytest.fixture(autouse=True)(pose_as_a_cray)

SAMPLED = [(-1, 1), (0, 0), (0, 1)]
BUILT_WITHOUT = "it can't be loaded into a program that was built without it"


def unchanged():
    return build.program("pmmpi_unchanged")


def sample(*command, **options):
    return launch(build.CONFIG["mpiexec"], build.program("pmmpi-run"), *command, **options)


@pytest.mark.parametrize("init", [[], ["threads", "yes"]], ids=["MPI_Init", "MPI_Init_thread"])
def test_samples_are_ordinary_records(init):
    result = sample(unchanged(), *init, "await", "log.d/0.journal", ranks=2)
    assert result.stdout == "" and not complaints(result.stderr.splitlines())
    assert phases() == SAMPLED and labels()[:2] == BASELINE and len(records()) >= 7
    assert {row[4:] for row in records()} == {VALUES}
    assert not Path("log.d").exists()
    (run,) = metadata()
    assert (run["program"], run["interval_us"]) == ("pmmpi_unchanged", 10000)


def test_samples_keep_to_the_interval():
    sample(unchanged(), "sleep", 500, "await", "log.d/0.journal")
    times = [row[1] for row in records()]
    assert times == sorted(times)
    assert len(times) - 4 <= (times[-1] - times[0]) / 0.01


def test_pcontrol_sets_the_step():
    sample(unchanged(), "step", 3, "await", "log.d/0.journal", "step", 4, "step", -1, "step", 7)
    assert phases() == [(-1, 1), (0, 0), (3, 0), (4, 0), (0, 0), (7, 0), (7, 1)]


def test_each_node_samples_its_own_source():
    nodes = [Node("a", 2), Tree(layout("rapl-laptop"), "b")]
    run_job(nodes, f"-o log --interval 0.01 {unchanged()} await log.d/2.journal",
            program="pmmpi-run")
    assert phases(rank=0) == phases(rank=2) == SAMPLED
    assert {row[7] for row in records(rank=2)} == {5000}


def test_the_defaults_and_no_launcher():
    build.run(build.program("pmmpi-run"), unchanged())
    assert phases("pm_log.out") == SAMPLED and metadata("pm_log.out")[0]["interval_us"] == 100000


def test_a_node_without_counters_runs_the_program_all_the_same():
    result = sample(unchanged(), "step", 1, env={"PMMPI_SYSFS_ROOT": os.getcwd()}, ranks=2)
    assert len(result.stderr.splitlines()) == 1 and "no energy counters" in result.stderr
    assert not Path("log").exists()


@pytest.mark.parametrize("form", FORTRAN_FORMS)
def test_fortran(form):
    build.skip_under_sanitizer("thread", BUILT_WITHOUT)
    assert_logs_fortran(form, build.CONFIG["mpicc"], sample)


def test_the_exit_status_is_the_programs():
    sample(unchanged(), "status", 42, status=42)
    assert phases() == SAMPLED
    build.run(build.program("pmmpi-run"), "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)


def signal_state(status):
    return re.findall(r"^Sig(?:Blk|Ign|Cgt):\s(\w+)", status, re.MULTILINE)


def test_signals_are_left_to_the_program():
    script = "cat /proc/$PPID/status >main"
    ignoring = ["sh", "-c", 'trap "" USR2; exec "$@"', "sh"]
    states = []
    for runner in [], [build.program("pmmpi-run")]:
        build.run(*ignoring, *runner, unchanged(), "sleep", 200, "shell", script)
        # system() blocks signals for a moment, and glibc takes 32 and 33 with the first thread.
        states.append([int(mask, 16) & ~(3 << 31)
                       for mask in signal_state(Path("main").read_text())[1:]])
    assert states[0] == states[1] and states[1][0] >> (signal.SIGUSR2 - 1) & 1


PROFILER = r"""
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
static int ready;
int MPI_Init(int *argc, char ***argv) { int r = PMPI_Init(argc, argv); ready = 1; return r; }
int MPI_Barrier(MPI_Comm comm) { if (!ready) puts("too early"); return PMPI_Barrier(comm); }
int MPI_Pcontrol(const int level, ...) {
    va_list more;
    va_start(more, level);
    printf("%d: %s\n", level, va_arg(more, char *));
    return PMPI_Pcontrol(level);
}
"""


def test_a_profiler_that_is_already_preloaded_goes_on_working():
    build.skip_under_sanitizer("address", "it lets nothing be preloaded into pmmpi-run itself")
    Path("profiler.c").write_text(PROFILER)
    profiler = compile_c(build.CONFIG["mpicc"], "profiler.c", "-shared", "-fPIC")
    result = build.run(build.program("pmmpi-run"), "-o", "log", unchanged(), "step", 5,
                       env={"LD_PRELOAD": profiler})
    assert result.stdout == "5: a region's name\n"
    assert phases() == [(-1, 1), (0, 0), (5, 0), (5, 1)]


def test_a_wrapper_script_loads_no_mpi_and_may_change_folder():
    Path("far").mkdir()
    script = '! grep -E "libmpi|libpmmpi.so" /proc/$$/maps && cd far && "$@"; echo $?'
    result = sample("sh", "-c", script, "sh", unchanged(), ranks=2)
    assert result.stdout.split() == ["0", "0"] and phases() == SAMPLED
    assert metadata()[0]["program"] == "pmmpi_unchanged"


def test_it_may_wrap_itself():
    sample(build.program("pmmpi-run"), "-o", "inner", unchanged())
    assert phases("inner") == SAMPLED and not Path("log").exists()


def test_an_mpi_that_python_loads_privately():
    build.skip_under_sanitizer("thread", BUILT_WITHOUT)
    module = compile_c(build.CONFIG["mpicc"], SOURCE, "-shared", "-fPIC")
    sample(sys.executable, "-c", f"import ctypes as c; w = (c.c_char_p * 4)(b'x', b'step', b'2'); "
           f"exit(c.CDLL({module!r}).main(3, w))")
    assert phases() == [(-1, 1), (0, 0), (2, 0), (2, 1)]


def test_a_program_that_calls_the_library_is_not_logged_twice():
    result = sample(build.program("pmmpi_script"), *"init own record 1 2 0 0".split(), ranks=2)
    (message,) = complaints(result.stderr.splitlines())
    assert "calls the library itself" in message
    assert labels("own") == BASELINE + [(1, 2), (1, 1)] and not Path("log").exists()


def test_linking_the_library_does_not_turn_the_samples_off():
    runner = [build.program("pmmpi-run"), "-o", "log"]
    sample(unchanged(), ":", "-n", 1, *runner, build.program("pmmpi_script"), "sleep", 1)
    assert phases() == SAMPLED


def test_a_program_may_take_over_the_log_that_was_being_sampled():
    sample("true")
    before = records()
    result = sample(build.program("pmmpi_script"), "init", "log", ranks=2)
    assert "calls the library itself" in result.stderr and not Path("log.1").exists()
    assert records()[:-3] == before and labels()[-3:] == BASELINE + [(0, 1)]
    assert [run["program"] for run in metadata()] == ["true", "pmmpi_script"]


def test_a_job_that_preloads_the_library_itself():
    build.skip_under_sanitizer("address", "it lets nothing be preloaded before it")
    build.run(unchanged(), "step", 4, "await", "log.d/0.journal", env={
        "LD_PRELOAD": str(build.ROOT / "lib/pmmpi/libpmmpi_preload.so"), "PMMPI_RUN_LOG": "log",
        "PMMPI_RUN_INTERVAL_US": "10000"})
    assert phases() == [(-1, 1), (0, 0), (4, 0), (4, 1)]


def test_a_library_that_is_loaded_late_does_not_disturb_the_samples():
    result = sample(unchanged(), "library", build.ROOT / "lib/libpmmpi.so", "step", 2)
    assert result.stdout == "result 1\n" and "pmmpi-run is logging this job" in result.stderr
    assert phases() == [(-1, 1), (0, 0), (2, 0), (2, 1)] and not Path("own").exists()


def test_a_killed_job_keeps_its_samples():
    script = f"-o log --interval 0.01 {unchanged()} await log.d/0.journal await log.d/1.journal"
    nodes = two_nodes()
    run_job(nodes, script + " shell 'kill -KILL $PPID'", program="pmmpi-run", status=None)
    log = read_log("log")
    assert min(sum(log.records["rank"] == rank) for rank in (0, 1)) >= 5
    run_job(nodes, script, program="pmmpi-run")
    assert read_log("log").records[:len(log.records)].tobytes() == log.records.tobytes()


def test_a_real_program():
    build.skip_under_sanitizer("thread", BUILT_WITHOUT)
    netpipe = need_program("NPmpich2", "netpipe-mpich2")
    if "mpich" not in build.run("ldd", unchanged()).stdout:
        pytest.skip("NetPIPE is built for MPICH")
    sample(netpipe, "-u", 8, "-n", 5, "-p", 0, "-o", "np.out", ranks=2)
    assert [int(line.split()[0]) for line in Path("np.out").read_text().splitlines()][-1] == 8
    assert phases() == SAMPLED and metadata()[0]["program"] == "NPmpich2"


def copy_to(prefix):
    shutil.copytree(build.ROOT / "lib", Path(prefix, "lib"), symlinks=True,
                    ignore=shutil.ignore_patterns("libroofline*", "libmpidbg*"))
    Path(prefix, "bin").mkdir()
    return shutil.copy(build.program("pmmpi-run"), Path(prefix, "bin").absolute())


def test_odd_places_to_be_installed():
    os.symlink(copy_to("moved here"), "link")
    build.run("./link", "-o", "log", unchanged())
    assert phases() == SAMPLED
    assert "no ':'" in build.run(copy_to("a:b"), "true", status=1).stderr
    shutil.rmtree("moved here/lib")
    assert "keep the installed folders together" in build.run("./link", "true", status=1).stderr


@pytest.mark.parametrize("arguments", [
    ["--interval", value, "true"] for value in ("0", "-1", "nan", "1s", "", "1e9")
] + [["-o", "", "true"], ["-o", "log"], ["--list-sources", "true"], ["--"]])
def test_bad_usage(arguments):
    assert "usage:" in build.run(build.program("pmmpi-run"), *arguments, status=2).stderr


def test_a_program_that_cannot_be_run():
    error = build.run(build.program("pmmpi-run"), "--", "--help", status=1).stderr
    assert error == "pmmpi-run: can't run --help: No such file or directory\n"
    assert not list(Path().glob("pm_log*"))

"""The programs that the tests look at, for the MPI that ctest names in the environment."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

import build

IS_OPEN_MPI = "openmpi" in os.environ.get("HPCPROBES_TEST_MPI", "")
MPICC = os.environ.get("HPCPROBES_TEST_MPICC", build.CONFIG["mpicc"])
MPIEXEC = os.environ.get("HPCPROBES_TEST_MPIEXEC", build.CONFIG["mpiexec"])
HALO = build.SOURCE / "examples/mpidbg/halo.c"


def mpidbg(*arguments, status=0):
    return build.run(build.program("mpidbg"), *arguments, status=status)


def from_saved(*arguments, status=0):
    result = mpidbg("match", *arguments, status=None)
    if "built with Jansson" in result.stderr:
        pytest.skip("needs Jansson")
    assert result.returncode == status, result.stderr
    return result


def zoo_program():
    return os.environ.get("HPCPROBES_TEST_ZOO") or build.program("type_zoo")


@contextmanager
def zoo(*commands, cwd=None):
    with build.started(zoo_program(), *commands, stdin=subprocess.PIPE, cwd=cwd) as process:
        assert process.stdout.readline() == "ready\n"
        yield process.pid


@contextmanager
def job(size, *command):
    """The process ids by rank, of a program whose ranks each say "rank R ... PID"."""
    with build.started(MPIEXEC, "-n", size, *command) as process:
        lines = [process.stdout.readline().split() for _ in range(size)]
        yield [pid for _, pid in sorted((int(words[1]), int(words[-1])) for words in lines)]


def run_gdb(*arguments, status=0, merged=False, locale="C.UTF-8", launch=()):
    if not shutil.which("gdb"):
        pytest.skip("needs gdb")
    merge = ["sh", "-c", 'exec "$@" 2>&1', "sh"] if merged else []
    environment = {"DEBUGINFOD_URLS": "", "LC_ALL": locale, "PYTHONDONTWRITEBYTECODE": "1"}
    # The C library's debug information, where it is installed, would double the time.
    gdb = ["gdb", "-nx", "-batch", "-iex", "set debug-file-directory"]
    return build.run(*launch, *merge, *gdb, *arguments, env=environment, status=status)


def take_core(pid, path="core"):
    run_gdb("-readnever", "-p", pid, "-ex", f"gcore {path}")
    return path


def compiled(folder, source, *flags, wrapper=MPICC):
    program = folder / source.stem
    build.run(wrapper, source, "-o", program, *flags, cwd=folder)
    return program


def with_extension(*commands, on=(), script=build.ROOT / "share/mpidbg/mpidbg-gdb.py", **options):
    """What gdb prints for each command, errors included. `on` is its program, or core, or both."""
    build.skip_under_sanitizer("address", "gdb can't load a sanitized library")
    arguments = ["-ex", f"source {script}"]
    for command in commands:
        arguments += ["-ex", "echo \\n@@\\n", "-ex", command]
    result = run_gdb(*arguments, *on, status=None, merged=True, **options)
    assert result.returncode in (0, 1) and "Python Exception" not in result.stdout, result.stdout
    return result.stdout.split("\n@@\n")[1:]


def tags_at_each_break(program, *commands):
    """For each `mpi break` among the commands, the tags of the sends that it stops at."""
    script = []
    breaks = [command for command in commands if command.startswith("mpi break ")]
    for command in commands:
        script.append(command)
        if command in breaks:
            number = breaks.index(command)
            Path(f"{number}.gdb").write_text(f"commands\necho hit {number}\\n\nend\n")
            script.append(f"source {number}.gdb")
    stops = with_extension(*script, *["continue"] * 10, on=[program])
    assert "exited normally" in "".join(stops) and "can't tell" not in "".join(stops)
    return {command: [int(re.search(r"(?m)^MPI_Send \(.*tag=(\d+)", stop)[1])
                      for stop in stops if f"hit {number}\n" in stop]
            for number, command in enumerate(breaks)}

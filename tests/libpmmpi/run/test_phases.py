"""Steps and named phases: from C, Fortran and Python, under pmmpi-run and in a linked run."""

from pathlib import Path

import pytest

import build
from commands import (NAME, WATTS, changes, draw_constant_power, names, on_nodes, python, report,
                      runner)
from jobs import BASELINE, Node, labels, phases, records, run_job
from unchanged import compile_c

constant_power = pytest.fixture(autouse=True)(draw_constant_power)


def phase_joules():
    return {phase["name"]: phase["total_j"] for phase in report()[0]["phases"]}


def unchanged(*words):
    return [build.program("pmmpi_unchanged"), *words]


def test_a_c_program_with_no_mpi():
    build.skip_under_sanitizer("address", "the program is built without it")
    Path("main.c").write_text('#include <pmmpi/pm_mpi_lib.h>\n#include <unistd.h>\nint main(void) {'
                              ' pm_mpi_phase("a"); usleep(100000); pm_mpi_phase(0); }\n')
    lib = build.ROOT / "lib"
    program = compile_c(build.CONFIG["cc"], "main.c", f"-I{build.SOURCE}/libpmmpi/include",
                        f"-L{lib}", f"-Wl,-rpath,{lib}", "-lpmmpi")
    assert build.run(program).stderr == "" and not list(Path().glob("*log*"))
    build.run(*runner(), program)
    (begun, _), (ended, _) = changes()
    assert names() == ["a", None] and ended - begun >= 100000
    assert phase_joules()["a"] == pytest.approx(WATTS * (ended - begun) / 1e6, rel=0.02)


def test_fortran():
    build.run(*runner(), build.program("pmmpi_phases"))
    assert names() == ["padded", None, "terminated", None]


def test_python():
    build.run(*runner(), *python("from hpcprobes.pmmpi import phase\n"
                                 "with phase('outer'):\n with phase('é'): pass"))
    assert names() == ["outer", "é", "outer", None]


def test_odd_names():
    code = NAME + r"""
for text in b'a "b"\n', b'\xff', b'x' * 254 + 'é'.encode(), b'', b'', None, b'y', b'y':
    name(text)"""
    build.run(*runner(), *python(code))
    assert names() == ['a "b"\n', "ÿ", "x" * 254, None, "y", None]


def test_none_of_many_quick_changes_is_lost():
    build.run(*runner(), *python(NAME + "for n in range(20000): name(b'%d' % n)"))
    assert names() == [str(n) for n in range(20000)] + [None]
    rows = records()
    assert len(rows) < 10 + 1100 * (rows[-1][1] - rows[0][1])


def test_a_phase_ends_with_its_process_but_not_with_a_child():
    code = NAME + "name(b'a')\nif os.fork() == 0: exit()\nos.wait(); name(b'a')"
    build.run(*runner(), "sh", "-c", '"$@"; "$@"', "sh", *python(code))
    assert names() == ["a", None, "a", None]


@pytest.mark.parametrize("ending", ["os._exit(0)", "os.kill(os.getpid(), 9)"])
def test_a_phase_ends_with_a_process_that_runs_no_exit_handlers(ending):
    code = f"{NAME}name(b'a'); {ending}"
    build.run(*runner(), "sh", "-c", '"$@"; sleep 0.2', "sh", *python(code))
    assert names() == ["a", None]


@pytest.mark.parametrize("child", [
    "subprocess.run([sys.executable, '-c', 'import hpcprobes.pmmpi as p; p.phase(\"b\")(int)()'])",
    "pool = multiprocessing.get_context('fork').Pool(1); pool.apply(work)"], ids=["exec", "fork"])
def test_a_parents_phase_goes_on_after_a_childs(child):
    build.run(*runner(), *python(f"""import multiprocessing, subprocess, sys, time
from hpcprobes.pmmpi import phase
@phase('b')
def work(): pass
with phase('a'):
    time.sleep(0.1); {child}; time.sleep(0.1)"""))
    assert names() == ["a", "b", "a", None]


def test_a_program_that_closes_all_descriptors():
    build.run(*runner(), *python(NAME + """name(b'a'); os.closerange(3, 4096)
mine = os.open('mine', os.O_WRONLY | os.O_CREAT)
for fd in range(4, 400): os.dup2(mine, fd)
name(b'b')"""))
    assert names() == ["a", "b", None] and Path("mine").read_bytes() == b""


def test_a_linked_run_takes_a_record_at_each_change():
    run_job([Node(ranks=2)], "traps phase early init log sleep 2 phase a record 1 2 0 0 sleep 2 "
            "on 0 phase b on 1 phase c sleep 2 phase NULL finalise phase late")
    assert names() == ["a", "b", None]
    assert labels() == BASELINE + [(0, 0), (1, 2), (1, 2), (1, 2), (1, 1)]
    assert {time for time, _ in changes()} < {int(row[1] * 1e6) for row in records()}


def test_ipms_regions():
    words = "enter solve sleep 20 enter io leave io leave solve leave none step 0 step 5".split()
    build.run(*runner("--ipm"), *unchanged(*words, "unnamed", 0, "unnamed", 64))
    assert names() == ["solve", "io", "solve", None]
    assert phases() == [(-1, 1), (0, 0), (5, 0), (5, 1)] and {"solve", "io"} <= set(phase_joules())


def test_without_ipm_a_region_is_a_step():
    build.run(*runner(), *unchanged("enter", "solve", "leave", "solve"))
    assert phases() == [(-1, 1), (0, 0), (1, 0), (0, 0), (0, 1)] and not Path("log.phases").exists()


def test_a_node_that_sets_no_step_takes_those_of_the_node_that_does():
    first = unchanged(*"barrier 0 step 1 sleep 300 step 2 sleep 300 barrier 0".split())
    second = unchanged("barrier", 0, "barrier", 0)
    build.run(*on_nodes(a=[*runner(), *first], b=[*runner(), *second]))
    own = {step: next(row[1] for row in records(rank=0) if row[2] == step) for step in (1, 2)}
    steps = {step["step"]: step["total_j"] for step in report()[0]["steps"]}
    assert steps[1] == pytest.approx(2 * WATTS * (own[2] - own[1]), rel=0.05)
    assert steps[2] >= 2 * WATTS * 0.1


def test_the_lowest_rank_that_sets_a_step_speaks_for_the_node():
    def rank(*words):
        return [*runner(), *unchanged(*words)]
    build.run(*on_nodes(a=rank("step", 1, "barrier", 0), a_2=rank("barrier", 0, "step", 9),
                        b=rank("barrier", 0), b_2=rank("barrier", 0, "step", 7)))
    assert phases(rank=0)[2:] == [(1, 0), (1, 1)] and phases(rank=2)[2:] == [(7, 0), (7, 1)]

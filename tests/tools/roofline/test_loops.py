"""roofline-run on unchanged programs: functions and loops against formulas and source lines."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import build
from tables import four_cores, report

PROGRAMS = Path(__file__).with_name("programs")
LENGTH, STEPS = 1003, 20
# For each loop: its function and its own flops.
LOOPS = {
    "loops.c": {"triad": ("triad", 2 * LENGTH * STEPS), "scale": ("scale", 2 * LENGTH * STEPS),
                "smooth": ("smooth", 2 * (LENGTH - 1) * STEPS), "decay": ("decay", LENGTH),
                "in_thread": ("in_thread", 2 * 2 * LENGTH), "columns": ("by_rows", LENGTH * STEPS),
                "raise_all": ("raise_all", 2 * LENGTH)},
    "loops.cpp": {"shift": ("mesh::Field::shift", LENGTH), "sum": ("mesh::Field::sum", LENGTH),
                  "square": ("mesh::square<double>", 2 * LENGTH), "halve": ("mesh::halve", LENGTH)},
    "loops.f90": {"triad": ("triad", 2 * LENGTH * STEPS), "scale": ("solver", LENGTH * STEPS),
                  "smooth": ("grid::smooth", 2 * (LENGTH - 1) * STEPS)},
}
LAUNCHERS = {"mpich": ["mpiexec.mpich"],
             "openmpi": ["mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe"]}


@pytest.fixture(autouse=True)
def tools():
    for sanitizer in "address", "thread":
        build.skip_under_sanitizer(sanitizer, "the profiler is preloaded into other programs")
    build.program("roofline-symbols")


def compiled(compiler, source="loops.c", *flags, name="program"):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    if not Path(source).exists():
        shutil.copy(PROGRAMS / source, source)
    result = build.run(compiler, "-O2", "-g", *flags, source, "-o", name, "-pthread", "-lm",
                       status=None)
    if result.returncode and "omp" in result.stderr:
        pytest.skip(f"needs OpenMP for {compiler}")
    assert result.returncode == 0, result.stderr
    return f"./{name}"


def profiled(*command, keep="kept"):
    result = build.run(build.program("roofline-run"), "--json", "--roofs", four_cores(), "--keep",
                       keep, "--", *command,
                       env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})
    found = json.loads(result.stdout)
    if not found["loops"] and "has no exact counts" in result.stderr:
        pytest.skip("needs the exact counter")
    return found


def loop_named(found, source, name):
    [line] = [number for number, text in enumerate(Path(source).read_text().splitlines(), 1)
              if re.search(rf"(/\*|//|!) {name}( \*/)?$", text)]
    here = [loop for loop in found["loops"] if loop["file"] == os.path.abspath(source)]
    assert [loop["line"] for loop in here].count(line) == 1, [
        (loop["function"], loop["line"], loop["flops"]) for loop in here]
    return next(loop for loop in here if loop["line"] == line)


def flops_of_functions(found):
    return {each["name"]: each["flops"] for each in found["functions"]
            if each["module"] == "program" and each["flops"]}


@pytest.mark.parametrize("compiler, source, flags", [
    ("gcc", "loops.c", "-fopenmp"), ("gcc", "loops.c", "-O3 -no-pie"),
    ("clang", "loops.c", "-fopenmp"), ("g++", "loops.cpp", "-fopenmp"),
    ("clang++", "loops.cpp", "-fopenmp"), ("gfortran", "loops.f90", "-fopenmp -fno-inline")])
def test_loops_have_the_flops_of_their_formulas_and_the_lines_of_their_statements(
        compiler, source, flags):
    found = profiled(compiled(compiler, source, *flags.split()))
    for name, (function, flops) in LOOPS[source].items():
        loop = loop_named(found, source, name)
        # A remainder that the compiler unrolled is no loop, and its flops are the function's.
        assert loop["function"] == function and 0.985 * flops <= loop["flops"] <= flops, name
    assert flops_of_functions(found) == {"main" if function == "scale" else function: flops
                                         for function, flops in LOOPS[source].values()}
    if source != "loops.cpp":
        steps = loop_named(found, source, "steps")
        whole = sum(LOOPS[source][name][1] for name in ("triad", "scale", "smooth"))
        # gcc peels the first call off the loop.
        assert steps["total_flops"] in (whole, whole - 2 * LENGTH)
        assert loop_named(found, source, "scale")["parent"] == steps["id"]
    if source == "loops.c":
        rows = loop_named(found, source, "rows")
        assert rows["total_flops"] == LENGTH * STEPS and rows["parent"] is None
        assert loop_named(found, source, "columns")["parent"] == rows["id"]
        in_libm = sum(each["flops"] or 0 for each in found["functions"]
                      if "libm." in each["module"])
        assert in_libm > 5 * LENGTH
        assert loop_named(found, source, "decay")["total_flops"] == pytest.approx(
            LENGTH + in_libm, 0.01)


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_ranks_add_up(mpi):
    found = profiled(*LAUNCHERS[mpi], "-n", 2, compiled(f"mpicc.{mpi}", "loops.c", "-DWITH_MPI"))
    assert found["ranks"] == 2 and found["time"]["mpi"] > 0
    for name, (_, flops) in LOOPS["loops.c"].items():
        assert loop_named(found, "loops.c", name)["flops"] == 2 * flops


def test_functions_add_up_to_the_whole_of_a_program_that_is_not_ours():
    found = profiled(sys.executable, "-c", "import numpy; a = numpy.ones((300, 300)); a @ a")
    assert sum(each["flops"] or 0 for each in found["functions"]) == sum(
        sum(module["blocks"][columns.index("flops")::len(columns)])
        for entry in (json.loads(path.read_text()) for path in Path("kept").glob("*.profile"))
        for columns in [entry["columns"]["blocks"]] for module in entry["modules"])
    in_blas = sum(loop["flops"] for loop in found["loops"] if "blas" in loop["module"])
    assert in_blas == pytest.approx(2 * 300**3, 0.1)


def test_the_instructions_that_make_counting_slow_are_counted():
    """A second pass is judged by these. Each round has a call, a return, a branch and a string."""
    if not build.CONFIG["exact"]:
        pytest.skip("needs the exact counter")
    Path("rounds.s").write_text("""
        .globl main
        main:   mov $1000, %edx
        1:      call copy; dec %edx; jnz 1b
                xor %eax, %eax; ret
        copy:   lea -64(%rsp), %rdi; mov %rsp, %rsi; mov $8, %ecx; rep movsb; ret
        .section .note.GNU-stack, "", @progbits
        """)
    build.run(build.program("roofline-record"), "-o", "p", compiled("gcc", "rounds.s"))
    [entry] = (json.loads(path.read_text()) for path in Path("p").glob("*.profile"))
    [blocks] = (each["blocks"] for each in entry["modules"] if each["path"] == entry["program"])
    columns = entry["columns"]["blocks"]
    # The start-up code has a few more.
    assert [sum(blocks[columns.index(name)::len(columns)]) // 100 for name in (
        "branches", "indirect_branches", "masked_instructions")] == [30, 10, 10]


def test_without_lines_or_symbols_there_are_offsets_and_a_debug_file_brings_them_back():
    compiled("gcc")
    symbols = build.run("nm", "program").stdout
    start = int(re.search(r"(\w+) t triad", symbols)[1], 16)
    build.run("objcopy", "--only-keep-debug", "program", "aside")
    shutil.copy("aside", "program.debug")
    build.run("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", "program")
    os.remove("program.debug")
    flops = 2 * LENGTH * STEPS
    assert flops_of_functions(profiled("./program"))[f"program+{start:#x}"] == flops

    os.rename("aside", "program.debug")
    named = json.loads(report("kept", "--json").stdout)
    assert loop_named(named, "loops.c", "triad")["flops"] == flops


def test_a_folder_outlives_its_binaries_and_a_changed_binary_is_never_misnamed():
    pytest.importorskip("matplotlib")
    first = profiled(compiled("gcc"))
    shutil.copytree("kept", "unnamed", ignore=shutil.ignore_patterns("symbols.json"))
    Path("loops.c").write_text(Path("loops.c").read_text().replace("triad", "renamed"))
    compiled("gcc", "loops.c", "-O1")
    changed = json.loads(report("unnamed", "--json").stdout)
    assert f"{os.path.abspath('program')} has changed" in "".join(changed["warnings"])
    assert all(name.startswith("program") for name in flops_of_functions(changed))
    assert sum(flops_of_functions(changed).values()) == sum(flops_of_functions(first).values())

    os.remove("program")
    os.rename("kept", "moved")
    moved = json.loads(report("moved", "--json", "-o", "page.html").stdout)
    assert moved["loops"] == first["loops"] and moved["functions"] == first["functions"]
    assert "a[i] = b[i] + 3 * a[i];" in Path("page.html").read_text(encoding="utf-8")


def test_a_loop_that_moved_is_the_same_loop():
    profiled(compiled("gcc"), keep="before")
    Path("loops.c").write_text("\n" * 5 + Path("loops.c").read_text().replace("3 * a[i]", "a[i]"))
    profiled(compiled("gcc", name="other"), keep="after")
    changes = json.loads(report("--compare", "before", "after", "--json").stdout)["comparison"]
    [triad] = [each for each in changes if each["name"].startswith("triad, loop")]
    assert triad["after"]["line"] == triad["before"]["line"] + 5
    assert triad["before"]["flops"] == 2 * triad["after"]["flops"]


def test_a_program_with_regions_gets_its_loops_only_on_demand():
    program = build.program("roofline_regions")
    assert profiled("sh", "-c", program, keep="plain")["functions"] == []
    both = json.loads(build.run(build.program("roofline-run"), "--json", "--roofs", "roofs",
                                "--loops", program, env={"OMP_NUM_THREADS": "1"}).stdout)
    if not both["loops"]:
        pytest.skip("needs the exact counter")
    assert both["regions"][0]["flops"] == max(loop["flops"] for loop in both["loops"]) == 600000


def test_a_static_wrapper_may_start_a_program_with_regions():
    Path("wrapper.c").write_text("""#include <unistd.h>
        int main(int argc, char **argv) { return execv(argv[1], argv + 1); }""")
    wrapped = profiled(compiled("gcc", "wrapper.c", "-static"), build.program("roofline_regions"))
    assert wrapped["regions"][0]["flops"] > 0


def test_behind_env_a_static_wrapper_need_not_name_its_program():
    Path("wrapper.c").write_text(f"""#include <unistd.h>
        int main(int argc, char **argv) {{ return execv("{compiled("gcc")}", argv); }}""")
    found = profiled("env", compiled("gcc", "wrapper.c", "-static", name="wrapper"))
    assert flops_of_functions(found)["triad"] == 2 * LENGTH * STEPS


def test_a_static_program_is_refused_before_it_runs():
    Path("static.c").write_text("int main(void) { return 7; }")
    result = build.run(build.program("roofline-run"), compiled("gcc", "static.c", "-static"),
                       status=1)
    assert "statically linked" in result.stderr and result.stderr.count("\n") == 1

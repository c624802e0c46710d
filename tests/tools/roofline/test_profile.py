"""From a profile's files to functions and loops, on profiles whose answer is known."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest
from pytest import approx

from hpcprobes.roofline.inputs import TableError
from hpcprobes.roofline.profile import names
from hpcprobes.roofline.profile.statements import find_statements
from profiles import CALL, COLUMNS, MS, answer, block, by_offset, edge, nest, profile, samples
from tables import G, four_cores, report


def test_own_and_total_counts_of_nested_loops_and_their_callee():
    found = answer(nest())
    inner, outer = found["loops"]
    assert (inner["flops"], inner["total_flops"], inner["iterations"]) == (2000, 7000, 1000)
    assert (outer["flops"], outer["total_flops"], outer["iterations"]) == (10, 7010, 10)
    assert (inner["parent"], outer["parent"]) == (outer["id"], None)
    assert (inner["share_of_time"], inner["total_share_of_time"]) == (0.75, 1)
    assert inner["mix"] == {"vector": 1, "lanes": 4, "double": None, "fma": None, "divide": None}
    assert [(each["flops"], each["total_flops"], each["seconds"])
            for each in found["functions"]] == [(2010, 7010, 0.3), (5000, 5000, 0.1)]


def reachable(successors, start, without=None):
    seen, pending = set(), [start]
    while pending:
        node = pending.pop()
        if node not in seen and node != without:
            seen.add(node)
            pending += successors.get(node, ())
    return seen


def random_walk(generator):
    """The blocks that a random program of loops, ifs and breaks runs through."""
    addresses = iter(range(0x100, 1 << 20, 16))

    def statements(depth):
        return [(generator.choice(["plain", "if", "loop", "loop"][:4 if depth < 3 else 1]),
                 next(addresses), statements(depth + 1) if depth < 3 else [], next(addresses))
                for _ in range(generator.randint(1, 2))]

    def run(body):
        for kind, first, inner, last in body:
            for _ in range(generator.randint(1, 3) if kind == "loop" else 1):
                yield first
                if kind != "plain" and generator.random() < 0.8:
                    yield from run(inner)
                    yield last
    return [0x10, *run(statements(0)), 0x20]


@pytest.mark.parametrize("seed", range(20))
def test_loops_are_the_natural_loops_of_the_textbook(seed):
    walk = random_walk(random.Random(seed))
    runs, steps = Counter(walk), Counter(zip(walk, walk[1:]))
    forward, backward, bodies = {}, {}, {}
    for source, target in steps:
        forward.setdefault(source, []).append(target)
        backward.setdefault(target, []).append(source)
    for latch, header in steps:
        if latch not in reachable(forward, walk[0], without=header):
            bodies.setdefault(header, {header}).update(reachable(backward, latch, without=header))
    found = answer(profile("p/0.profile", [block(at, n, at) for at, n in runs.items()],
                           [edge(*step, n) for step, n in steps.items()]))
    loops = by_offset(found["loops"])
    assert all(loops[header]["total_flops"] == sum(at * runs[at] for at in body)
               for header, body in bodies.items())
    # What is left are cycles with several ways in, which the textbook gives up on.
    assert all(any(latch in reachable(forward, walk[0], without=header)
                   and latch in reachable(forward, header) for latch in backward[header])
               for header in loops.keys() - bodies.keys())
    assert sum(each["flops"] for each in found["functions"]) == sum(walk)


def test_ranks_that_cut_the_code_into_other_blocks_add_up_exactly():
    profile("p/0.profile", [block(0x10, 1, 3 + 2, size=32), block(0x30, 1)],
            [edge(0x10, 0x30, 1)], rank=0, ranks=2)
    profile("p/1.profile", [block(0x10, 1, 3), block(0x20, 9, 2), block(0x30, 1)],
            [edge(0x10, 0x20, 1), edge(0x20, 0x20, 8), edge(0x20, 0x30, 1)], rank=1, ranks=2)
    found = answer("p")
    assert [(loop["flops"], loop["iterations"]) for loop in found["loops"]] == [(20, 10)]
    assert [each["flops"] for each in found["functions"]] == [26] and not found["warnings"]


def test_callees_are_shared_out_by_calls_and_a_recursion_counts_once():
    found = by_offset(answer(profile(
        "p/0.profile",
        [block(0x10, 1), block(0x20, 1), block(0x100, 1, 1), block(0x200, 3, 1),
         block(0x300, 8, 10), block(0x400, 4, 100)],
        [edge(0x10, 0x100, 1, CALL), edge(0x10, 0x20, 1), edge(0x20, 0x200, 3, CALL),
         edge(0x100, 0x300, 1, CALL), edge(0x200, 0x300, 3, CALL), edge(0x300, 0x400, 4, CALL),
         edge(0x400, 0x300, 4, CALL)]))["functions"])
    assert {at: each["total_flops"] for at, each in found.items()} == {
        0x10: 484, 0x100: 1 + 120, 0x200: 3 + 360, 0x300: 480, 0x400: 400}


def test_waiting_is_over_the_threads_that_worked_and_each_loop_has_its_own_threads():
    timed = [samples(0x120, 100, 0), samples(0x120, 100, 1), samples(0x110, 200, 0),
             samples(0x900, 200, 1, within=2)]
    found = answer(nest(timed=timed, times=[
        {"compute_ns": 300 * MS}, {"compute_ns": 100 * MS, "openmp_ns": 200 * MS},
        {"kernel_ns": MS, "off_cpu_ns": 299 * MS}]), roofs=four_cores())
    assert found["threads"] == 2 and found["time"] == approx(
        {"compute": 2 / 3, "openmp": 1 / 3, "mpi": 0, "kernel": 0, "off_cpu": 0})
    assert {at: (loop["threads"], loop["seconds"]) for at, loop in by_offset(found["loops"]).items()
            } == {0x120: (2, 0.1), 0x110: (1, 0.2)}


@pytest.mark.parametrize("start, threads", [(0, 2), (399 * MS, 1)])
def test_processes_that_ran_one_after_another_share_no_time(start, threads):
    nest("p/1.profile", start_unix_ns=start)
    loop = answer(nest())["loops"][0]
    assert (loop["threads"], loop["seconds"]) == (threads, 0.6 / threads)


def test_a_thread_of_mpis_own_is_not_the_programs_waiting():
    found = answer(nest(threads=[{"role": "program", "time": {"compute_ns": 400 * MS}},
                                 {"role": "mpi", "time": {"mpi_ns": 400 * MS}}]))
    assert (found["threads"], found["time"]["compute"]) == (1, 1)


def test_the_time_that_recording_added_is_taken_off_and_loops_still_add_up():
    """In the plain copies the first loop takes 1 ns an access. The second was only recorded."""
    rounds, columns = 10**8, {**COLUMNS, "samples": [*COLUMNS["samples"], "recording_ns"],
                              "traffic": ["offset", "accesses", "recorded_accesses"]}
    found = answer(profile(
        "p/0.profile", [block(0x100, 1), block(0x110, 2 * rounds, 1), block(0x120, rounds, 1),
                        block(0x130, 1)],
        [edge(0x100, 0x110, 1), edge(0x110, 0x110, 2 * rounds - 1), edge(0x110, 0x120, 1),
         edge(0x120, 0x120, rounds - 1), edge(0x120, 0x130, 1)],
        [[*samples(0x114, 400), 300 * MS], [*samples(0x124, 100), 100 * MS]],
        [[0x110, 2 * rounds, rounds], [0x120, rounds, rounds]], times=[{"compute_ns": 500 * MS}],
        columns=columns))
    loops, (function,) = by_offset(found["loops"]), found["functions"]
    # The second goes by the whole function, whose recorded accesses took twice as long.
    assert [loops[0x110]["seconds"], loops[0x120]["seconds"], function["seconds"]] \
        == approx([0.2, 0.05, 0.25])


def test_traffic_gives_a_loop_its_limit_and_nothing_else_does():
    traffic = [[0x124, 10**8, 10**8, *[27 * G // 10] * 3]]
    with_traffic = report(nest(columns=10**7, traffic=traffic), "--roofs", four_cores()).stdout
    assert "DRAM, 90%" in with_traffic and "Traffic is simulated" in with_traffic
    loop = answer("p", roofs="roofs")["loops"][0]
    assert (loop["bound"], loop["traffic"]["DRAM"]) == ("DRAM", 27 * G // 10)
    assert "bound by" not in report(nest(columns=10**7), "--roofs", "roofs").stdout.lower()


@pytest.mark.parametrize("second, taken", [
    ([samples(0x125, 150), samples(0x200, 50)], True),
    ([samples(0x125, 6), samples(0x200, 2)], False), ([samples(0x9000, 400)], False)])
def test_a_second_pass_gives_the_times_unless_it_did_other_work(second, taken):
    profile(f"{nest()}/times/0.profile", timed=second)
    found = answer("p")
    loop = found["loops"][0]
    assert (loop["seconds"], loop["timed_while_counting"]) == (0.15 if taken else 0.3, not taken)
    assert any("did other work" in warning for warning in found["warnings"]) != taken


def test_time_alone_gives_no_counts():
    found = answer(profile("p/0.profile", timed=[samples(0x10, 50)]), roofs=four_cores())
    [function] = found["functions"]
    assert function["share_of_time"] == 1 and found["loops"] == []
    assert {function[key] for key in ("flops", "total_bytes", "gflops", "mix", "bound")} == {None}


@pytest.mark.parametrize("keys, words", [
    ({"ended": None}, "was killed"), ({"rank": 0, "ranks": 4}, "through roofline-record"),
    ({"machine_cpu_ns": 800 * MS}, "machine was busy"),
    ({"times": [{"compute_ns": 400 * MS, "run_queue_ns": 100 * MS}]}, "machine was busy"),
    ({"times": [{"compute_ns": 400 * MS, "uncounted_ns": 100 * MS}]}, "25% of the time"),
    ({"not_counted": ["a signal handler ran"]}, "a signal handler ran")])
def test_what_the_figures_lack_is_said(keys, words):
    assert answer(nest(machine_cpu_ns=420 * MS))["warnings"] == []
    result = report(nest(**keys))
    assert words in result.stderr + result.stdout


@pytest.mark.parametrize("name, damage, words", [
    ("1.profile", lambda text: text[:len(text) // 2], "cut short"),
    ("1.profile", lambda text: "", "cut short"), ("1.profile", lambda text: "[1]", "not one of"),
    ("1.profile", lambda text: text.replace('"format": 1', '"format": 2'), "later hpcprobes"),
    ("1.profile", lambda text: text.replace("[256, 16,", "[256,"), "doesn't fit"),
    ("1.profile", lambda text: text.replace("[256, 16,", "[256, -16,"), "whole numbers"),
    ("1.profile", lambda text: text.replace("[256, 16,", "[256, 1.5,"), "whole numbers"),
    ("notes.txt", str, "no part of a profile"), ("symbols.json", str, "not one of"),
    ("roofs.txt", str, "no roofs"), ("samples-0.txt", lambda _: "Core:0 1 x\n", "a row needs")])
def test_a_damaged_or_foreign_file_is_named_and_the_rest_is_reported(name, damage, words):
    Path(nest(), name).write_text(damage(Path("p/0.profile").read_text()))
    found = answer("p")
    [warning] = found["warnings"]
    assert f"p/{name}" in warning and words in warning and found["loops"][0]["flops"] == 2000


def test_a_profile_reads_alike_however_it_was_saved():
    clean, path = answer(nest()), Path("p/0.profile")
    path.write_text("\ufeff" + json.dumps(json.loads(path.read_text()), indent=1, sort_keys=True
                                          ).replace("\n", "\r\n"), encoding="utf-8")
    assert answer("p") == clean


def test_random_damage_gives_an_answer_or_an_error_that_names_the_file():
    generator = random.Random(1)
    nest(traffic=[[0x124, 9, 9, 1, 1, 1]], rank=0, ranks=1)
    clean, answers = Path("p/0.profile").read_bytes(), 0
    for _ in range(300):
        data = bytearray(clean)
        at = generator.randrange(len(data))
        data[at:at + generator.randrange(3)] = generator.choice(
            [b"", b"0", b"1", b"-", b"\xff", b"null", b"[]", b"{}", b'""', b"9" * 25, b"9" * 18])
        Path("p/0.profile").write_bytes(data)
        try:
            answers += bool(answer("p", roofs=four_cores())["functions"])
        except TableError as error:
            assert "p/0.profile" in str(error)
    assert 50 < answers < 300


@pytest.mark.parametrize("symbol, is_fortran, name", [
    ("smooth._omp_fn.0", False, "smooth"), ("f.constprop.0.isra.0", False, "f"),
    ("smooth.omp_outlined.3", False, "smooth"), ("exp@@GLIBC_2.29", False, "exp"),
    ("__grid_MOD_smooth._omp_fn.1", True, "grid::smooth"),
    ("grid_mp_smooth_", True, "grid::smooth"),
    ("_QMgridPsmooth", True, "grid::smooth"), ("triad_", True, "triad"), ("keep_", False, "keep_"),
    ("double ns::f<int, 2>(std::pair<int, int>) const.cold", False, "ns::f<int, 2>"),
    ("(anonymous namespace)::g(void (*)(int))", False, "(anonymous namespace)::g"),
    ("A::operator()(int)", False, "A::operator()"), ("operator new(long)", False, "operator new"),
    ("bool operator< <int>(A, A)", False, "operator< <int>"),
    ("f(int)::{lambda(int)#1}::operator()(int) const", False,
     "f(int)::{lambda(int)#1}::operator()")])
def test_names(symbol, is_fortran, name):
    assert names.without_signature(names.source_name(symbol, is_fortran)) == name


@pytest.mark.parametrize("source, statements", [
    ("#pragma omp for\nfor (;;)\n{\n  while (a)\n    b;\n\n// for (x)\n  c;\n}\nd;",
     [(1, 2, 9), (4, 4, 5)]),
    ('do {\n  puts("for (");\n} while (a);\ndouble b;', [(1, 1, 3)]),
    ("!$OMP DO\nrows: DO i = 1, n\n  done = 1\nEND DO rows\n!$OMP END DO\ndo j = 1, n\nend do",
     [(1, 2, 4), (6, 6, 7)])])
def test_loop_statements(source, statements):
    assert find_statements(source.split("\n")) == statements

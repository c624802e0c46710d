"""Marked regions with the file beside their table: nesting, idle threads and second passes."""

import json
from pathlib import Path

import pytest
from pytest import approx

import build
from profiles import MS, answer
from tables import G, four_cores, report, row, table


def entry(label, parent=None, seconds=1, flops=0, calls=1, **keys):
    sums = {"ns": round(seconds * G), "flops": flops, "bytes": 8 * flops}
    return {"label": label, "parent": parent, "kind": "thread", "calls": calls, **sums,
            "threads": [{**sums, "time": {"compute_ns": sums["ns"]}}], **keys}


def described(path, *entries, kind="EXACT", threads=1, **keys):
    table(path, *(row(each["label"], each["ns"] // each["calls"], each["flops"] // each["calls"],
                      each["bytes"] // each["calls"], threads, kind=kind)
                  for each in entries for _ in range(each["calls"])))
    line = {"kind": "roofline-regions", "format": 1, "source": kind, "regions": entries, **keys}
    Path(f"{path}.regions").write_text(json.dumps(line) + "\n")
    return path


def test_a_tree_in_order_of_time_with_a_region_under_two_parents():
    described("t", entry("all", None, 10), entry("setup", 0, 2), entry("dot", 1, 1),
              entry("solve", 0, 7), entry("dot", 3, 4, calls=4))
    found = answer(*Path().glob("t*"))
    assert [(node["name"], node["parent"], node["calls"], node["seconds"], node["own_seconds"])
            for node in found["region_tree"]] == [
        ("all", None, 1, 10, 1), ("solve", 0, 1, 7, 3), ("dot", 1, 4, 4, 4), ("setup", 0, 1, 2, 1),
        ("dot", 3, 1, 1, 1)]
    assert [region["own_seconds"] for region in found["regions"]] == [1, 1, 5, 3]
    assert [line[:7] for line in report("t").stdout.splitlines()[1:4]] == [
        "all    ", "  solve", "    dot"]


def test_a_recursion_counts_once_even_by_way_of_another_region():
    found = answer(described("t", entry("a", None, 6, 60), entry("b", 0, 5, 50),
                             entry("a", 1, 3, 30), entry("b", 2, 2, 20)))
    assert [(region["calls"], region["seconds"], region["own_seconds"], region["flops"],
             region["locations"][0]["flops"]) for region in found["regions"]] == [
        approx((2, 6, 2, 60, 60)), approx((2, 5, 4, 50, 50))]


def test_a_recursion_is_no_longer_than_its_parent_on_uneven_ranks():
    for rank, (outer, inner) in enumerate([(10, 9), (9, 1)]):
        described(f"t.{rank}", entry("all", None, outer), entry("r", 0, outer),
                  entry("r", 1, inner))
    assert [node["seconds"] for node in answer("t")["region_tree"]] == approx([10, 10])


def test_an_idle_thread_is_imbalance_and_sets_no_roof():
    forced = entry("r", flops=38 * G, kind="forced", bytes=G)
    forced["threads"] += [{"flops": 0, "bytes": 0, "time": {"openmp_ns": G}}] * 3
    [region] = answer(described("t", forced, threads=4), roofs=four_cores())["regions"]
    assert (region["threads"], region["working_threads"], region["flops_imbalance"]) == (4, 1, 3)
    assert (region["roof"], region["share"], region["time"]["compute"]) == ("FMA", 38 / 40, 1)


def test_a_region_that_waits_is_not_blamed_on_memory():
    halo = entry("halo", flops=G, threads=[{"time": {"compute_ns": 300 * MS, "mpi_ns": 700 * MS}}])
    found = answer(described("t", halo), roofs=four_cores())
    assert found["regions"][0]["bound"] == "mpi" and found["time"]["mpi"] == 0.7
    brief = answer(described("t", {**halo, "ns": MS}), roofs="roofs")
    assert brief["regions"][0]["bound"] is None


LOOPS = {"branches": G, "indirect_branches": 0, "masked_instructions": 0}
CALLS = {**LOOPS, "indirect_branches": G}
OTHER, CHECK = "did other work", "check that both passes"


@pytest.mark.parametrize("first, second, mix, recorded, said", [
    (8, 7, LOOPS, 0, None), (8, 4, LOOPS, 0, CHECK), (8, 1, LOOPS, 0, OTHER),
    (8, 4, CALLS, 0, None), (8, 0.5, CALLS, 0, OTHER), (8, 2, None, 0, None),
    (8, 4, LOOPS, G, None), (8, 1, LOOPS, 2 * G, None), (8, 0.05, LOOPS, 2 * G, OTHER),
    (8, 15, LOOPS, 0, CHECK), (8, 40, LOOPS, 0, OTHER),
    (0.03, 0.004, LOOPS, 0, None), (0.004, 0.024, LOOPS, 0, None)])
def test_a_second_pass_that_did_other_work_is_noticed(first, second, mix, recorded, said):
    traffic = {"accesses": 2 * G, "recorded_accesses": recorded}
    found = answer(described("t", entry("r", None, first, G, mix=mix, traffic=traffic)),
                   times=[described("u", entry("r", None, second), kind="APP")])
    kept = first if said == OTHER else second
    assert [found[key][0]["seconds"] for key in ("regions", "region_tree")] == approx([kept] * 2)
    assert [said in warning for warning in found["warnings"]] == [True] * bool(said)


def test_hardware_counters_explain_no_difference_between_passes():
    found = answer(described("t", entry("r", None, 8, G), kind="PAPI"),
                   times=[described("u", entry("r", None, 1), kind="APP")])
    assert OTHER in found["warnings"][0]


def test_a_partial_row_has_its_real_source():
    [region] = answer(described("t", entry("r"), kind="PARTIAL", source="PAPI"))["regions"]
    assert region["bytes_estimated"] and not region["timed_while_counting"]


@pytest.mark.parametrize("is_run, is_roof", [(True, False), (False, True), (False, False)])
def test_a_busy_machine_is_in_every_form(is_run, is_roof):
    pytest.importorskip("matplotlib")
    described("t", entry("r", flops=G), elapsed_ns=G, cpu_ns=G, run_queue_ns=G * is_run)
    with open(four_cores(), "a") as roofs:
        roofs.write("# busy machine\n" * is_roof)
    text = report("t", "--roofs", "roofs", "-o", "out.html").stdout
    page = Path("out.html").read_text(encoding="utf-8")
    chart = page[page.index("<svg"):page.index("</svg>")]
    assert ["busy" in text, "busy" in chart, answer("t", roofs="roofs")["busy_machine"]] == [
        is_run or is_roof] * 3


@pytest.mark.parametrize("damage, warns", [
    (lambda text: text[:-20], True),
    (lambda text: text.replace('"parent": 0', '"parent": 5'), True),
    (lambda text: text.replace('"flops": 5', '"flops": 500'), False)])
def test_damaged_or_stale_details_leave_the_rows_as_they_are(damage, warns):
    details = Path(described("t", entry("r", flops=5), entry("r", 0, flops=5)) + ".regions")
    details.write_text(damage(details.read_text()))
    found = answer("t")
    assert found["regions"][0]["flops"] == 10 and found["region_tree"] == []
    assert ("t.regions:1" in "".join(found["warnings"])) == warns


@pytest.fixture
def marked():
    def run(*arguments, options=()):
        result = build.run(build.program("roofline-run"), "--json", "--roofs", four_cores(),
                           *options, build.program("roofline_nested"), *arguments,
                           env={"ROOFLINE_COUNTERS": "exact", "OMP_NUM_THREADS": "2"})
        found = json.loads(result.stdout)
        if found["regions"][0]["source"] != "EXACT":
            pytest.skip("needs the exact counter")
        return {region["name"]: region for region in found["regions"]}, found["warnings"]
    return run


def test_a_real_recursion(marked):
    regions, _ = marked("recursion")
    assert regions["level"]["flops"] == regions["whole"]["flops"] == 4 * 2 * 100000
    assert regions["level"]["seconds"] <= regions["whole"]["seconds"]


def test_a_real_serial_body_in_a_forced_region(marked):
    serial = marked("serial")[0]["serial"]
    assert (serial["working_threads"], serial["flops_imbalance"]) == (1, 1)


def test_a_real_restart_from_a_checkpoint(marked):
    regions, warnings = marked("restart", options=["--two-pass", "--traffic", "off"])
    assert regions["solve"]["timed_while_counting"] and "did other work" in "".join(warnings)

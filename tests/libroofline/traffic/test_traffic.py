"""The traffic of real loops, against formulas and cachegrind."""

import json
import os
import re
import shutil
import socket
from pathlib import Path

import pytest
from pytest import approx

import build

K, M = 2**10, 2**20
CACHES = "32K/8,512K/16,8M/16"
LEVELS = ("l2", "l3", "dram")


def settings(mode="full", **more):
    return {"ROOFLINE_COUNTERS": "exact", "ROOFLINE_TRAFFIC": mode, "ROOFLINE_CACHES": CACHES,
            **more}


def regions_in(table="table"):
    lines = [json.loads(line) for line in Path(f"{table}.regions").read_text().splitlines()]
    return {region["label"]: region for line in lines for region in line["regions"]}


def traffic_of(kernel, n, passes, *company, env=None):
    """Of one pass."""
    for flag, suffix in ("avx2", "_avx2"), ("avx512f", "_avx512"):
        if kernel.endswith(suffix) and flag not in Path("/proc/cpuinfo").read_text().split():
            pytest.skip(f"the processor lacks {flag}")
    result = build.run(build.program("traffic_kernel"), kernel, n, passes, *company,
                       env=env or settings())
    assert result.stderr == ""
    return {name: total / passes for name, total in regions_in()[kernel]["traffic"].items()}


@pytest.mark.parametrize("kernel, n, passes, levels, fills, write_backs", [
    # The levels that it passes through, and the bytes for each of the n.
    ("triad", 1024, 1000, 0, 24, 8), ("triad", 8 * K, 100, 1, 24, 8),
    ("triad", 128 * K, 10, 2, 24, 8), ("triad", 2 * M, 2, 3, 24, 8),
    ("rep_movs", 2 * M, 2, 3, 16, 8), ("rep_stos_backward", 128 * 3 * K, 10, 2, 8, 8),
    ("repne_scas", 768 * K, 4, 2, 4, 0),
    ("masked_avx2", 1152 * K, 4, 2, 64 / 24, 0), ("masked_avx512", 1152 * K, 4, 2, 64 / 24, 0),
    ("expand_avx512", 1152 * K, 4, 2, 64 / 24, 0),
    ("gather_avx2", 48 * K, 10, 2, 64 + 4, 0), ("scatter_avx512", 96 * K, 10, 2, 32 + 4, 32),
    ("chase", 48 * K, 10, 2, 64, 0), ("stencil", 1500, 2, 3, None, 8 * 1500),
    ("column", 600, 1500, 2, 64, 0), ("sampled_column", 600, 1500, 2, 64, 0),
])
def test_formulas(kernel, n, passes, levels, fills, write_backs):
    traffic = traffic_of(kernel, n, passes)
    assert traffic["sampled_accesses"] == traffic["accesses"] > 0
    for depth, level in enumerate(LEVELS):
        # Three rows of the stencil don't fit L1, so it fetches each thrice there.
        each = fills or 8 * n * (4 if depth == 0 else 2)
        expected = (each * n, write_backs * n) if depth < levels else (0, 0)
        found = traffic[f"{level}_fills"], traffic[f"{level}_write_backs"]
        assert found == approx(expected, abs=0.05 * each * n), level


def test_non_temporal_stores_move_24_bytes_for_an_element_of_a_triad():
    traffic = traffic_of("triad_nt", 2 * M, 2)
    assert [traffic[name] / (2 * M) for name in ("dram_fills", "dram_write_backs", "l2_write_backs")
            ] == approx([16, 8, 0], abs=0.2)


def cachegrind_misses(kernel, n, passes):
    """In bytes, of L1 and of the last level, for one pass."""
    def total(count):
        build.run("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--D1=32768,8,64",
                  "--LL=524288,16,64", "--cachegrind-out-file=counts",
                  build.program("traffic_kernel"), kernel, n, count,
                  env={"ROOFLINE_COUNTERS": "manual"})
        events, summary = re.findall(r"^(?:events|summary): (.*)", Path("counts").read_text(), re.M)
        counts = dict(zip(events.split(), map(int, summary.split())))
        return [64 * (counts[f"D{level}mr"] + counts[f"D{level}mw"]) for level in "1L"]
    return [(more - less) / passes for less, more in zip(total(0), total(passes))]


@pytest.mark.parametrize("kernel, n", [
    ("spmv", 512 * K), ("gemm_naive", 150), ("gemm_blocked", 192), ("transpose", 512)])
def test_cachegrind(kernel, n):
    if not shutil.which("valgrind"):
        pytest.skip("valgrind is not installed")
    for sanitizer in "address", "thread":
        build.skip_under_sanitizer(sanitizer, "valgrind can't run it")
    l1_misses, l2_misses = cachegrind_misses(kernel, n, 1)
    traffic = traffic_of(kernel, n, 4)
    assert traffic["l2_fills"] == approx(l1_misses, rel=0.05)
    # Cachegrind's pages are contiguous, and so crowd its L2 less than the kernel's do.
    assert traffic["l3_fills"] == approx(l2_misses, abs=0.05 * l1_misses)


def test_bursts_give_the_same_as_the_whole():
    n, passes = 12 * K, 250_000
    traffic = traffic_of("triad", n, passes, env=settings("sampled"))
    assert (traffic["l2_fills"], traffic["l2_write_backs"]) == approx((24 * n, 8 * n), rel=0.05)
    assert traffic["sampled_accesses"] >= 0.99 * traffic["accesses"]


def test_short_phases_late_in_a_run_are_measured():
    build.run(build.program("traffic_phases"), env=settings("sampled"))
    for name in "first", "second", "third":
        traffic = regions_in()[name]["traffic"]
        assert traffic["sampled_accesses"] >= 0.99 * traffic["accesses"]
        assert traffic["l2_fills"] == approx(1000 * 128 * K, rel=0.05)


# The machine may have several L3s. Of the 8 MB, 5 fit but for a few crowded sets, and 10 do not.
ONE_L3 = {"HWLOC_SYNTHETIC": f"l3:1 l2:{os.cpu_count()} l1:1 pu:1"}
FIVE_MB = 5 * M // 8


@pytest.mark.parametrize("company, least, most", [
    ([], 0, 0.25), (["shared-data"], 0, 0.25), (["own-data"], 0.8, 2)])
def test_threads_share_the_l3(company, least, most):
    traffic = traffic_of("sum", FIVE_MB, 20, *company, env=settings(**ONE_L3))
    assert traffic["l3_fills"] == approx(5 * M * (1 + len(company)), rel=0.05)
    assert least <= traffic["dram_fills"] / (5 * M) <= most


@pytest.mark.parametrize("are_ranks, least, most", [(True, 0.4, 1), (False, 0, 0.25)])
def test_ranks_share_the_l3_and_other_processes_do_not(are_ranks, least, most):
    def started(rank, end):
        place = {"PMI_RANK": str(rank), "PMI_SIZE": "2"} if are_ranks else {}
        # The second is behind a wrapper script.
        return build.started(*["sh", "-c", '"$@"; exit', "sh"][:4 * rank],
                             build.program("traffic_kernel"), "sum", FIVE_MB, 20, "partner",
                             stdin=end, stdout=end,
                             env=settings(TABLE=f"table{rank}", **ONE_L3, **place))
    ends = socket.socketpair()
    with ends[0], ends[1], started(0, ends[0]) as first, started(1, ends[1]) as second:
        build.finish(first)
        build.finish(second)
    for table in Path().glob("table*.regions"):
        traffic = regions_in(table.stem)["sum"]["traffic"]
        assert least <= traffic["dram_fills"] / (20 * 5 * M) <= most
    assert len(list(Path().glob("table*.regions"))) == 2
    assert not list(Path("/dev/shm").glob(f"roofline-l3-{os.getpid()}-*"))


@pytest.mark.parametrize("env, cause", [
    (settings("some"), "off, sampled"), (settings(ROOFLINE_CACHES="32K"), "SIZE/WAYS"),
    (settings(ROOFLINE_CACHES="", HWLOC_SYNTHETIC="pu:2"), "hwloc doesn't know")])
def test_a_bad_setting_costs_only_the_traffic(env, cause):
    result = build.run(build.program("traffic_kernel"), "triad", 512, 1, env=env)
    assert cause in result.stderr and result.stderr.count("\n") == 1
    region = regions_in()["triad"]
    assert region.get("traffic") is None and region["flops"] == 2 * 512

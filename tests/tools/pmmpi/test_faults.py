"""Readings that can't be true, in logs that no source has checked."""

import pytest
from pytest import approx

from logs import NAN, described, record, report, runs, write


def run_of(energies, watts=500, pause=0.2, *entries):
    labels = [(-1, 1)] + [(step, 0) for step in range(1, len(energies) - 1)]
    labels.append((labels[-1][0], 1))
    powers = watts if isinstance(watts, list) else [watts] * len(energies)
    write([record(0, 1000 + n * pause, *label, energies[n], watts=powers[n])
           for n, label in enumerate(labels)], *entries)
    return runs()[0]


def said(run):
    return " ".join(run["warnings"])


CRAY = 12044825000


@pytest.mark.parametrize("wrong", [[0], [5], [CRAY - 400], [CRAY + 250], [CRAY + 900], [2**63],
                                   [7, 107], [CRAY + 10**6, CRAY + 10**6 + 100]])
def test_a_dip_or_a_spike_costs_nothing(wrong):
    energies = [CRAY + 100 * n for n in range(8)]
    energies[4:4 + len(wrong)] = wrong
    run = run_of(energies)
    assert run["total_j"] == 700 and run["peak_w"] == approx(500)
    assert "can't be true" in said(run) or "missing" in said(run)


def test_a_dip_that_release_0_2_0_took_for_a_new_start():
    gap = {"kind": "gap", "rank": 0, "wtime_us": int(1000.6 * 1e6)}
    run = run_of([CRAY, CRAY + 100, CRAY + 200, NAN, 2 * CRAY + 600, 2 * CRAY + 700], 500, 0.2,
                 described({}), gap)
    assert run["total_j"] == 300 and run["mean_w"] == approx(500)
    assert "gained more than its hardware could draw" in said(run)
    assert "Energy        at least 300 J" in report().stdout


def test_a_step_back_that_release_0_2_0_took_for_a_wrap():
    energies = [1000, 1020, 1040, 263183.3, 263203.3, 263223.3]
    run = run_of(energies, [NAN, 100, 100, 1310716, 100, 100])
    assert run["total_j"] == approx(80) and run["peak_w"] == approx(100)


@pytest.mark.parametrize("energies", [[1000, 1100] + [1200] * 14, [1200] * 16,
                                      [1000] * 10 + [1100 + 100 * n for n in range(6)]])
def test_the_power_stands_in_for_a_counter_that_stands_still(energies):
    run = run_of(energies)
    assert run["total_j"] == approx(1500) and run["estimated"] and "stood still" in said(run)


def test_an_estimate_from_the_power_is_marked():
    run_of([1200] * 16)
    assert "1.50 kJ, or 417 mWh (partly an ESTIMATE)" in report().stdout


def test_a_counter_that_catches_up_is_not_counted_twice():
    run = run_of([1000] * 10 + [2000 + 100 * n for n in range(6)])
    assert run["total_j"] == approx(1500) and not run["estimated"] and "stood still" in said(run)
    assert [step["total_j"] for step in run["steps"]] == approx([100] * 15)


@pytest.mark.parametrize("watts", [500, NAN])
@pytest.mark.parametrize("lost", [0, 300])
def test_a_stop_of_under_a_second_is_said_unless_the_counter_catches_up(watts, lost):
    run = run_of([1000, 1100, 1200, 1200, 1200, 1200, 1600 - lost, 1700 - lost], watts)
    assert run["total_j"] == 700 - lost and ("may be too low" in said(run)) == bool(lost)


@pytest.mark.parametrize("watts", [0, NAN])
def test_without_a_power_a_stall_is_a_gap(watts):
    run = run_of([1000, 1100] + [1200] * 14, watts)
    assert run["total_j"] == 200 and run["mean_w"] == approx(500)
    assert "lack the energy of up to 2.60 s" in said(run)
    assert run_of([1200] * 16, watts)["total_j"] is None


def test_a_node_meter_that_stands_still_gives_way_to_the_parts():
    write([record(0, n + 1, *label, 5000, 100 + 50 * n, watts=0)
           for n, label in enumerate([(-1, 1), (1, 0), (1, 0), (1, 1)])])
    (run,) = runs()
    assert (run["total_j"], run["node_j"]) == (150, None) and run["covers"].startswith("CPU;")


@pytest.mark.parametrize("energies, watts, entries", [
    ([5 + n // 10 for n in range(40)], 0.5, []),
    ([5 + 1000 * (n // 10) for n in range(41)], 500, [described({"refresh_ms": 2000})]),
], ids=["less than a joule", "a slow refresh"])
def test_a_counter_may_be_slow(energies, watts, entries):
    run = run_of(energies, watts, 0.2, *entries)
    assert run["total_j"] == energies[-1] - 5 and "stood still" not in said(run)


@pytest.mark.parametrize("watts", [12000, NAN])
def test_a_12_kw_node_counts_in_full(watts):
    # A sample may hold two refreshes, or none.
    run = run_of([CRAY + 1200 * (n - n % 2) for n in range(21)], watts, 0.1)
    assert run["total_j"] == 24000 and "true" not in said(run) and "lack" not in said(run)


def test_a_node_may_work_between_two_idle_records():
    assert run_of([CRAY, CRAY + 7e6, CRAY + 14e6], 300, 600)["total_j"] == 14e6


@pytest.mark.parametrize("wrong", [65535, 4294967, 30000, -5])
def test_a_false_power_makes_no_peak(wrong):
    assert run_of([CRAY + 100 * n for n in range(8)],
                  [500] * 4 + [wrong] + [500] * 3)["peak_w"] == approx(500)


def test_a_monitor_that_starts_again_from_0():
    gap = {"kind": "gap", "rank": 0, "wtime_us": 1003 * 10**6}
    run = run_of([0, 100, 200, 0, 100, 200, 300], 100, 1, described({}), gap)
    assert run["total_j"] == 500 and "lack the energy of up to 1.00 s" in said(run)


def test_a_wrap_that_may_have_hidden():
    gap = {"kind": "gap", "rank": 0, "wtime_us": 1200 * 10**6}
    run = run_of([5, 1005, 2005], NAN, 200, described({}), gap)
    assert run["total_j"] == 2000 and "may have missed some energy" in said(run)

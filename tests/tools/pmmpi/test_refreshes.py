"""Sampled counters that refresh slowly: steps, phases and the peak against the true power."""

import math
import random

import pytest
from pytest import approx

from logs import by, described, name_phases, record, runs, write
from test_pieces import use_small_pieces

WATTS, REFRESH, ROUNDS = 300, 0.1, 8


def write_run(interval, offset, step_times=(), logged=WATTS):
    """A node at constant power, whose counter refreshes `offset` before each tenth of a second."""
    def reading(time, step, substep):
        refreshed = math.floor((time + offset) / REFRESH) * REFRESH
        return record(0, 1000 + time, step, substep, 1e6 + WATTS * refreshed, watts=logged)

    end = ROUNDS + 2
    times = sorted([*(n * interval for n in range(int(end / interval))), *step_times])
    write([reading(0, -1, 1)] * 2
          + [reading(time, sum(start <= time for start in step_times), 0) for time in times]
          + [reading(end, len(step_times), 1)],
          described({"refresh_ms": 100}, interval_us=round(interval * 1e6)))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("interval", [0.1, 0.01, 0.001])
def test_phases_that_keep_time_with_the_refreshes_have_the_true_power(interval, seed):
    generator = random.Random(seed)
    first = 0.5 + generator.uniform(0, REFRESH)
    starts = [first + n for n in range(ROUNDS + 1)]
    write_run(interval, generator.uniform(0, REFRESH), starts + [at + 0.25 for at in starts[:-1]])
    name_phases(*((1000 + start + delay, name) for start in starts[:-1]
                  for delay, name in ((0, "a"), (0.25, "b"))), (1000 + starts[-1], None))
    (run,) = runs()
    phases, steps = by(run["phases"], "name", "mean_w"), by(run["steps"], "step", "mean_w")
    # A sample finds a refresh up to one interval late, unless the two keep time.
    tolerance = 1e-4 if interval == REFRESH else interval / 0.25
    assert [phases["a"], phases["b"], *(steps[n + 1] for n in range(2 * ROUNDS))] \
        == approx([WATTS] * (2 + 2 * ROUNDS), rel=tolerance)
    assert run["total_j"] == approx(WATTS * (ROUNDS + 2))


@pytest.mark.parametrize("interval", [0.1, 0.01])
def test_the_size_of_the_pieces_changes_no_step(interval, monkeypatch):
    write_run(interval, 0.037, [0.513 + 0.29 * n for n in range(30)])
    whole = by(runs()[0]["steps"], "step")
    use_small_pieces(monkeypatch, 47)
    assert by(runs()[0]["steps"], "step") == approx(whole)


@pytest.mark.parametrize("interval", [0.25, 0.55, 0.75, 1.05])
def test_the_age_of_a_reading_makes_no_peak(interval):
    write_run(interval, 0.037)
    assert runs()[0]["peak_w"] == approx(WATTS)


@pytest.mark.parametrize("offset", [0.005, 0.037, 0.095])
@pytest.mark.parametrize("interval", [0.002, 0.01, 0.05])
def test_nor_does_the_first_rise_of_a_counter_without_a_logged_power(interval, offset):
    write_run(interval, offset, logged=math.nan)
    assert runs()[0]["peak_w"] == approx(WATTS, rel=0.01)

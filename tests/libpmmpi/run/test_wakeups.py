"""The monitor's timer: samples may be a little late, but never early."""

from pathlib import Path

import pytest

import build
from commands import draw_constant_power, python, runner
from jobs import records

constant_power = pytest.fixture(autouse=True)(draw_constant_power)

AFTER_RECORDS = """import os, time
while os.path.getsize('log.d/0.journal') < 96 * {}: time.sleep(0.005)
monitor = dict(line.split(maxsplit=1) for line in open('log.d/owner.0'))['pid'].strip()
"""


@pytest.mark.parametrize("interval", [0.001, 0.0499, 0.0505, 0.1])
def test_no_sample_is_early(interval):
    build.run(*runner("--interval", interval), *python(AFTER_RECORDS.format(9)))
    samples = [row[1] for row in records()[2:-1]]
    assert len(samples) >= 7
    assert all(time - samples[0] >= n * interval for n, time in enumerate(samples))


@pytest.mark.parametrize("interval, slack_us", [(0.01, 400), (0.1, 4000), (0.3, 4000)])
def test_only_the_monitor_has_more_timer_slack(interval, slack_us):
    code = AFTER_RECORDS.format(4) + """
try: print(*(open(f'/proc/{pid}/timerslack_ns').read() for pid in (monitor, os.getpid())))
except PermissionError: pass
"""
    found = build.run(*runner("--interval", interval), *python(code)).stdout.split()
    if not found:
        pytest.skip("reading another process's timer slack needs CAP_SYS_NICE")
    assert found == [str(slack_us * 1000), Path("/proc/self/timerslack_ns").read_text().strip()]

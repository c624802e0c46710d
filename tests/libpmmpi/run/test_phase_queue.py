"""The queue in which a rank leaves its phases: none is lost, and few wake the monitor."""

import signal
from pathlib import Path

import pytest

import build
from commands import NAME, changes, draw_constant_power, names, python, report, runner
from jobs import Node, Tree, layout, records

constant_power = pytest.fixture(autouse=True)(draw_constant_power)

# The first changes go as messages, until the monitor has offered its queue.
QUEUED = NAME + """
while 'SYSV' not in open('/proc/self/maps').read():
    name(None); time.sleep(0.005)
monitor = int(dict(line.split(maxsplit=1) for line in open('log.d/owner.0'))['pid'])
"""


def use(monkeypatch, tree):
    monkeypatch.setenv("PMMPI_SOURCE", "auto")
    monkeypatch.setenv("PMMPI_SYSFS_ROOT", str(tree.root))


def test_at_the_default_interval_even_quick_counters_get_no_more_readings(monkeypatch):
    use(monkeypatch, Tree(layout("rapl-socket-behind-psys")))
    code = QUEUED + "name(b'go'); time.sleep(0.05)\n" \
        "for n in range(30): name(b'%d' % n); time.sleep(0.02)"
    build.run(*runner("--interval", "0.1"), *python(code))
    assert names() == ["go", *map(str, range(30)), None]
    first, last = changes()[1][0] / 1e6, changes()[-2][0] / 1e6
    assert sum(first < row[1] < last for row in records()) <= 3 + (last - first) / 0.1


def test_between_rare_samples_a_change_gets_a_reading(monkeypatch):
    tree = Tree(layout("rapl-socket-behind-psys"))
    use(monkeypatch, tree)
    code = QUEUED + """
for n in range(3):
    time.sleep(0.15); size = os.path.getsize('log.d/0.journal'); name(b'%d' % n)
    while os.path.getsize('log.d/0.journal') == size: time.sleep(0.001)"""
    build.run(*runner("--interval", "1000"), *python(code))
    times = [time / 1e6 for time, _ in changes()]
    assert len(times) == 4
    for begun, ended in zip(times, times[1:]):
        assert any(begun <= row[1] < ended for row in records())


@pytest.mark.parametrize("ending", ["os._exit(0)", "os.kill(os.getpid(), 9)",
                                    "os.execvp('true', ['true'])"])
@pytest.mark.parametrize("start", [NAME, QUEUED], ids=["messages", "queue"])
def test_a_sudden_end_loses_no_change(monkeypatch, start, ending):
    use(monkeypatch, Node())
    code = start + f"for n in range(40): name(b'%d' % n)\n{ending}"
    build.run(*runner("--interval", "0.1"), *python(code),
              status=-signal.SIGKILL if "kill" in ending else 0)
    report()
    assert list(filter(None, names())) == [str(n) for n in range(40)]


def test_closed_descriptors_and_a_child_of_fork():
    build.run(*runner(), *python(QUEUED + """name(b'a'); os.closerange(3, 4096)
for text in b'b', b'c', b'd': name(text); time.sleep(0.03)
if os.fork() == 0: name(b'child'); os._exit(0)
os.wait(); time.sleep(0.1); name(b'e')"""))
    assert names() == ["a", "b", "c", "d", "child", "d", "e", None]


def test_a_stopped_monitor_holds_the_program_up_once():
    build.run(*runner(), *python(QUEUED + """import pathlib, signal
os.kill(monitor, signal.SIGSTOP)
for n in range(5000): name(b'%d' % n)
os.kill(monitor, signal.SIGCONT)
while not any('"499"' in file.read_text() for file in pathlib.Path().glob('log.phases/*')):
    time.sleep(0.01)
name(b'after')"""))
    assert names()[:500] == [str(n) for n in range(500)] and names()[-2:] == ["after", None]
    assert not Path("log.d").exists()

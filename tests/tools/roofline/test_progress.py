"""The line of progress, as a terminal shows it."""

import os
import pty
import re
import select
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import build
from tables import row

# The task goes on whenever it gets a line.
TASK = """import sys
from hpcprobes import cli
from hpcprobes.reporting import progress
progress.DELAY_SECONDS = 0
with progress.shown("tool"):
    for name in progress.each(["first", "second"], "a" * 100 + "\\x1b[2J"):
        sys.stdin.readline()
        cli.say("tool", name)
    progress.step("short")
    sys.stdin.readline()
    raise SystemExit("failed")"""


class Terminal:
    def __init__(self, screen):
        self.screen, self.text = screen, ""

    def wait_for(self, words):
        while words not in self.text:
            assert select.select([self.screen], [], [], 60)[0], self.text
            self.text += os.read(self.screen, 4096).decode()

    def lines_left(self):
        """What can be seen once the program has ended."""
        with suppress(OSError):
            self.wait_for("\0")
        lines = []
        for line in self.text.split("\n"):
            visible = ""
            for written in line.split("\r"):
                visible = written + visible[len(written):]
            lines.append(visible.rstrip())
        return lines


@contextmanager
def on_terminal(*command):
    screen, device = pty.openpty()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=device, stderr=device, bufsize=0,
                          env={**os.environ, "PYTHONPATH": str(build.SOURCE / "tools/python"),
                               "PYTHONDONTWRITEBYTECODE": "1"}) as process:
        os.close(device)
        yield process, Terminal(screen)
    os.close(screen)


def test_a_slow_report_shows_progress_after_two_seconds_and_leaves_no_trace():
    start = time.monotonic()
    with on_terminal(build.program("roofline-report"), "-") as (process, terminal):
        terminal.wait_for("roofline-report: reading table 1 of 1 (")
        assert time.monotonic() - start >= 2
        process.communicate(row("solve").encode())
        lines = terminal.lines_left()
    assert [line.split()[0] for line in lines[:2]] == ["region", "solve"]
    assert not re.search(r"\(\d+ s\)", "".join(lines))


def test_the_line_fits_and_gives_way_to_messages_and_errors():
    with on_terminal(sys.executable, "-c", TASK) as (process, terminal):
        for words in "\\x1b[2J 1 of 2", "2 of 2", "tool: short":
            terminal.wait_for(words)
            process.stdin.write(b"\n")
        assert terminal.lines_left() == ["tool: first", "tool: second", "failed", ""]
    assert max(map(len, re.split("[\r\n]", terminal.text))) < 80 and "\x1b" not in terminal.text


def test_a_pipe_gets_only_the_messages():
    slow = TASK.replace("sys.stdin.readline()", "__import__('time').sleep(0.1)")
    result = build.run(sys.executable, "-Bc", slow, status=1, cwd=build.SOURCE / "tools/python")
    assert result.stderr == "tool: first\ntool: second\nfailed\n"

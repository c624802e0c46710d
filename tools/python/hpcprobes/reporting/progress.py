"""A line on a terminal's stderr that says how far a long task has come.

A program puts its task inside `shown`. The code below it calls `step` and `each`, which do nothing
where no progress is shown, as in a notebook.
"""

import os
import sys
import threading
import time
from contextlib import contextmanager, suppress
from typing import Collection, Iterator, Optional, TypeVar

from hpcprobes.reporting.text import printable, shortened, width

Item = TypeVar("Item")

DELAY_SECONDS = 2.0
_INTERVAL_SECONDS = 0.2
_STDERR = 2


def _is_in_background() -> bool:
    with suppress(OSError):
        return os.tcgetpgrp(_STDERR) != os.getpgrp()
    return False


class _Line:
    """A thread draws it, so that its clock runs during a step that has nothing to count."""

    def __init__(self, program: str) -> None:
        self.step = "working"
        self.lock = threading.RLock()
        self._program = program
        self._columns_drawn = 0
        self._start = time.monotonic()
        self._has_ended = threading.Event()
        self._thread = threading.Thread(target=self._keep_drawing, daemon=True)
        self._thread.start()

    def _keep_drawing(self) -> None:
        delay = DELAY_SECONDS
        with suppress(OSError):
            while not self._has_ended.wait(delay):
                delay = _INTERVAL_SECONDS
                text = f"{self._program}: {self.step} ({time.monotonic() - self._start:.0f} s)"
                if not _is_in_background():
                    self._draw(shortened(text, (os.get_terminal_size(_STDERR).columns or 80) - 1))

    def _draw(self, text: str) -> None:
        """Spaces wipe out the last line, since not every terminal knows escape sequences."""
        with self.lock:
            wiping = " " * (self._columns_drawn - width(text))
            self._columns_drawn = width(text)
            os.write(_STDERR, f"\r{text}{wiping}\r".encode(sys.stderr.encoding, "replace"))

    def erase(self) -> None:
        with self.lock, suppress(OSError):
            if self._columns_drawn:
                self._draw("")

    def end(self) -> None:
        self._has_ended.set()
        self._thread.join()
        self.erase()


_line: Optional[_Line] = None


def end() -> None:
    """Erases the line for good. Call it before printing on stdout, which may be that terminal."""
    global _line
    line, _line = _line, None
    if line:
        line.end()


@contextmanager
def shown(program: str) -> Iterator[None]:
    """Shows the progress of the block, once that has taken two seconds."""
    global _line
    end()
    _line = _Line(program) if os.isatty(_STDERR) else None
    try:
        yield
    finally:
        end()


@contextmanager
def hidden() -> Iterator[None]:
    """Makes room for a message."""
    if _line is None:
        yield
        return
    with _line.lock:
        _line.erase()
        yield


def step(activity: str) -> None:
    """Names what the program does from now on, such as "finding loops"."""
    if _line:
        _line.step = printable(activity)


def each(items: Collection[Item], activity: str) -> Iterator[Item]:
    """The items, counted on the line as in "reading file 3 of 1,000"."""
    for number, item in enumerate(items, 1):
        step(f"{activity} {number:,} of {len(items):,}")
        yield item

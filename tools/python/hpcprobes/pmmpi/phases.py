"""Names the phases of a Python program, for its energy log. It needs neither MPI nor numpy."""

import ctypes
import os
import threading
from contextlib import contextmanager
from typing import Dict, Iterator

# pmmpi-run preloads it. Where nothing is logging, there is no such function.
_pm_mpi_phase = getattr(ctypes.CDLL(None), "pm_mpi_phase", lambda name: None)

_lock = threading.RLock()
# The innermost is last. Threads and coroutines may leave theirs in any order.
_open: Dict[object, bytes] = {}
# A worker that outlasts its parent's phase must not go back to it.
os.register_at_fork(after_in_child=_open.clear)


@contextmanager
def phase(name: str) -> Iterator[None]:
    """Names a `with` block, or a function as its decorator. After it, the outer phase goes on."""
    if not isinstance(name, str):
        raise TypeError(f"a phase's name must be a str, not {type(name).__name__}")
    key = object()
    with _lock:
        _open[key] = name.encode(errors="backslashreplace")
        _pm_mpi_phase(_open[key])
    try:
        yield
    finally:
        with _lock:
            _open.pop(key, None)
            _pm_mpi_phase(next(reversed(_open.values()), None))

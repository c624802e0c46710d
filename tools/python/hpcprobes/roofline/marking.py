"""Marks the regions of a Python program. It needs no numpy, and does without libroofline."""

import os
import sys
import threading
from contextlib import contextmanager, suppress
from typing import Any, Iterator, List

_LIBRARY = "libroofline.so.0"
_PRELOAD = "/roofline/libroofline_preload.so"
# Processes that multiprocessing spawns would overwrite each other's table under a fixed name.
_DEFAULT_TABLE = b"roofline-%h-%p.txt"
_LARGEST_COUNT = 2**63 - 1

_lock = threading.RLock()
# Empty until the first region. Then it holds the library, or None if there is none.
_loaded: List[Any] = []
# A child would wait for ever for a lock that another thread held at the fork.
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release,
                    after_in_child=_lock.release)


def _library_folders() -> Iterator[str]:
    """That of a running profiler, whose release the library must match. Then those of the install
    that holds this package, and of the one on PATH, for a package from pip."""
    import glob
    import shutil

    with suppress(OSError), open("/proc/self/maps", "rb") as file:
        mapped = {os.fsdecode(line.rstrip(b"\n").split(None, 5)[-1]) for line in file}
        yield from (path[:-len(_PRELOAD)] for path in mapped if path.endswith(_PRELOAD))
    here, recorder = os.path.realpath(__file__), shutil.which("roofline-record")
    prefixes = [here.rpartition("/share/hpcprobes/python/")[0],
                recorder and os.path.dirname(os.path.dirname(os.path.realpath(recorder)))]
    for prefix in filter(None, prefixes):
        for pattern in "lib", "lib64", "lib/*-linux-*":
            yield from glob.glob(os.path.join(glob.escape(prefix), pattern))


def _open_library() -> Any:
    import ctypes

    paths = (os.path.join(folder, _LIBRARY) for folder in _library_folders())
    # PyDLL keeps the interpreter's lock, so no other thread gets a turn at a region's edges.
    library = ctypes.PyDLL(next((path for path in paths if os.path.exists(path)), _LIBRARY))
    library.roofline_sampling_start.argtypes = ctypes.c_int, ctypes.c_long, ctypes.c_long
    library.roofline_sampling_start.restype = ctypes.c_void_p
    library.roofline_sampling_stop.argtypes = ctypes.c_void_p, ctypes.c_char_p
    # There is no call to fini: the library writes its last rows as the process exits.
    library.roofline_private_init_for_python(_DEFAULT_TABLE)
    return library


def _library() -> Any:
    with _lock:
        if not _loaded:
            try:
                _loaded.append(_open_library())
            except (ImportError, OSError, AttributeError) as error:
                _loaded.append(None)
                print(f"roofline: regions are not measured: {error}. Put the bin folder of "
                      "hpcprobes 0.3.0 or later on PATH", file=sys.stderr)
    return _loaded[0]


@contextmanager
def region(name: str, flops: float = 0, bytes: float = 0) -> Iterator[None]:
    """Measures a `with` block, or a function as its decorator, with the threads that work for it.

    `flops` and `bytes` are used only where there are no counters.
    """
    if not isinstance(name, str):
        raise TypeError(f"a region's name must be a str, not {type(name).__name__}")
    if not (0 <= flops <= _LARGEST_COUNT and 0 <= bytes <= _LARGEST_COUNT):
        raise ValueError("a region's flops and bytes must be from 0 to 2**63 - 1")
    label = name.encode(errors="backslashreplace").replace(b"\0", b"\\x00")
    library = _library()
    token = library and library.roofline_sampling_start(1, round(flops), round(bytes))
    try:
        yield
    finally:
        if token:
            library.roofline_sampling_stop(token, label)

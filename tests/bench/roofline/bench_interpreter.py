"""Python's interpreter inside an exactly counted region, against the same code outside one.

usage: bench_interpreter.py LIBROOFLINE
"""

import ctypes
import os
import statistics
import sys
import time

ROUNDS = 31


def arithmetic():
    total = 0.0
    for i in range(100000):
        total += i * 0.5


def dictionaries():
    lengths = {}
    for i in range(20000):
        key = str(i % 500)
        lengths[key] = lengths.get(key, 0) + len(key)


def seconds_for(task):
    start = time.perf_counter()
    task()
    return time.perf_counter() - start


def main(library_path):
    os.environ["ROOFLINE_COUNTERS"] = "exact"
    library = ctypes.CDLL(library_path)
    library.roofline_sampling_init(b"interpreter.txt", 0, 0)
    for task in (arithmetic, dictionaries):
        native, counted = [], []
        for _ in range(ROUNDS):
            native.append(seconds_for(task))
            library.roofline_sampling_start(0, 0, 0)
            counted.append(seconds_for(task))
            library.roofline_sampling_stop(None, b"loop")
        ratio = statistics.median(counted) / statistics.median(native)
        print(f"exact: a Python loop of {task.__name__:34} ratio {ratio:6.3f}"
              f"  goal 2 {'met' if ratio <= 2 else 'MISSED'}")
    library.roofline_sampling_fini()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Reads roofline-bench's table, and that of LARM's benchmark."""

import os
import re
from typing import Any, Iterable, Tuple, cast

import numpy as np
from numpy.typing import NDArray

from hpcprobes.roofline.inputs import PathName, TableError, blocks_of_lines, decoded, malformed

NO_MEMORY = "NA"
ROOF = np.dtype([("location", "U32"), ("threads", np.int64), ("memory", "U32"),
                 ("throughput", np.float64), ("gbytes", np.float64), ("gflops", np.float64),
                 ("intensity", np.float64), ("type", "U32")])

_COLUMNS = 8
_BUSY_LINE = "# busy machine"
# Older versions of numpy leave the keyword out of their annotations.
_BUSY_ROOF = cast(Any, np.dtype)(ROOF, metadata={"busy": True})
_OBJECT = re.compile(r"[A-Za-z][A-Za-z0-9]{0,15}:[0-9]{1,9}")
_TYPE = re.compile(r"[A-Za-z0-9_]{1,32}")
_SAMPLES_HEADER = re.compile(rb"\s*Location\s+Nanoseconds\s")
# In GByte/s and GFlop/s: far past any machine, either way.
_RATES = (1e-9, 1e12)


def _roof(line: str) -> Tuple[str, int, str, float, float, float, float, str]:
    """Raises ValueError with the cause."""
    fields = line.split()
    if len(fields) != _COLUMNS:
        raise ValueError(f"a roof has {_COLUMNS} columns, not {len(fields)}")
    location, threads, memory, kind = *fields[:3], fields[7]
    if not re.fullmatch("[1-9][0-9]{0,8}", threads):
        raise ValueError("n_threads must be a whole number above 0")
    if not (memory == NO_MEMORY or _OBJECT.fullmatch(memory)) or not _TYPE.fullmatch(kind):
        raise ValueError("the memory or the type is malformed")
    throughput, gbytes, gflops, intensity = map(float, fields[3:7])
    if not all(rate == 0 or _RATES[0] < rate < _RATES[1] for rate in (gbytes, gflops)):
        raise ValueError("GByte/s and GFlop/s must be finite, and not negative")
    return location, int(threads), memory, throughput, gbytes, gflops, intensity, kind


def parse_roofs(name: str, lines: Iterable[bytes]) -> NDArray[np.void]:
    """Rows of type ROOF. Raises TableError if a row is malformed or there are none."""
    roofs = []
    is_busy = False
    for number, line in enumerate(lines, 1):
        if _SAMPLES_HEADER.match(line):
            raise malformed(name, number, line, "these are samples, not roofs")
        text = decoded(line)
        is_busy |= text.lstrip().startswith(_BUSY_LINE)
        if not _OBJECT.fullmatch("".join(text.split(None, 1)[:1])):
            continue
        try:
            roofs.append(_roof(text))
        except ValueError as error:
            raise malformed(name, number, line, str(error)) from None
    if not any(any(roof[4:6]) for roof in roofs):
        raise TableError(f"{name} has no roofs. roofline-bench -o FILE measures them")
    return np.array(roofs, _BUSY_ROOF if is_busy else ROOF)


def measured_while_busy(roofs: NDArray[np.void]) -> bool:
    """Whether roofline-bench said that its threads had to share their processors."""
    return bool(roofs.dtype.metadata)


def read_roofs(path: PathName) -> NDArray[np.void]:
    """Rows of type ROOF. Raises OSError or TableError."""
    name = os.fspath(path)
    return parse_roofs(name, (line for _, lines in blocks_of_lines(name) for line in lines))

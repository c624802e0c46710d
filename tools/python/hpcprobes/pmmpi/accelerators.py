"""LOG.accel/FIRST.RANK: the accelerators of one node in one run."""

import struct
from pathlib import Path
from typing import Optional

import numpy as np

from hpcprobes.pmmpi.records import Floats

_HEADER = struct.Struct("8sII")
_MOST_ACCELERATORS = 1024
_SEARCH_ROWS = 4096


class AcceleratorLog:
    """`first_record` is where the run starts in the log, and `start_time` when the node did."""

    def __init__(self, log: Path, first_record: int, rank: int, start_time: float) -> None:
        self._path = Path(f"{log}.accel", f"{first_record}.{rank}")
        self._start_time = start_time
        self._first_row = self._find_start()

    def _rows(self, first: int, most: int) -> Floats:
        """A time, then each accelerator's watts and joules. An unusable file has no rows."""
        try:
            if not self._path.is_file():
                return np.empty((0, 1))
            with open(self._path, "rb") as file:
                magic, version, count = _HEADER.unpack(file.read(_HEADER.size))
                if (magic, version) != (b"pmmpiacc", 1) or count > _MOST_ACCELERATORS:
                    return np.empty((0, 1))
                width = 1 + 2 * count
                file.seek(_HEADER.size + 8 * width * first)
                data = file.read(8 * width * most)
        except (OSError, struct.error):
            return np.empty((0, 1))
        return np.frombuffer(data, np.float64, len(data) // (8 * width) * width).reshape(-1, width)

    def _find_start(self) -> Optional[int]:
        first, rows = 0, self._rows(0, 1)
        while len(rows):
            for found in np.flatnonzero(rows[:, 0] == self._start_time):
                return first + int(found)
            first += len(rows)
            rows = self._rows(first, _SEARCH_ROWS)
        return None

    def read(self, skipped: int, times: Floats) -> Floats:
        """[record, accelerator, (watts, joules)] for the records after the node's first `skipped`.

        A record without a row gets NaN. A node without a file of these records has no accelerators.
        """
        if self._first_row is None:
            return np.empty((len(times), 0, 2))
        rows = self._rows(self._first_row + skipped, len(times))
        values = np.full((len(times), rows.shape[1] - 1), np.nan)
        matching = np.flatnonzero(rows[:, 0] == times[:len(rows)])
        values[matching] = rows[matching, 1:]
        return values.reshape(len(times), rows.shape[1] // 2, 2)


def read_accelerators(log: Path, first_record: int, rank: int, times: Floats) -> Floats:
    """AcceleratorLog.read for all of a node's records, which have those times."""
    return AcceleratorLog(log, first_record, rank, times[0]).read(0, times)

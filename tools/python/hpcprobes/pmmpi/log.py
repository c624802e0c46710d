"""Reads a log, with the journals of a killed or running job, as one array."""

import os
import stat
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Dict, List, Optional, Tuple, Union

import numpy as np
from numpy.typing import NDArray

from hpcprobes.pmmpi.metadata import any_simulated, read_metadata
from hpcprobes.pmmpi.state import LogError, State, read_state

FIELDS = (
    "rank", "time", "step", "substep",
    "node_w", "cpu_w", "memory_w", "node_j", "cpu_j", "memory_j", "cpu0_c", "cpu1_c",
)
RECORD = np.dtype([(name, np.float64) for name in FIELDS])
Records = NDArray[np.void]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# A running job replaces its state at most once a second, and a reading of it takes far less.
_MAX_ATTEMPTS = 20
# So many stay in the processor's cache from one pass to the next.
_CACHED_RECORDS = 4096
# The NaN that the `model` source puts in cpu_j.
_ESTIMATE_MARK = 0x7FF8000000657374
# Far above any time, power or energy, and low enough that no sum or product of them overflows.
_LARGEST_VALUE = 1e30


def sane(values: Floats) -> Floats:
    """A copy, with a quiet NaN for whatever is no reading."""
    copy = values.copy()
    with np.errstate(invalid="ignore"):
        copy[~(np.abs(copy) < _LARGEST_VALUE)] = np.nan
    return copy


def is_estimate(records: Records) -> bool:
    """True if the model made any of these records. It needs no metadata."""
    return bool((records["cpu_j"].view(np.uint64) == np.uint64(_ESTIMATE_MARK)).any())


@dataclass
class Log:
    """`records` has the fields of FIELDS. Each rank's records are in the order they were taken."""

    records: Records
    metadata: List[Dict[str, Any]]
    # A job is still writing the log, or was killed.
    unfinished: bool
    warnings: List[str]
    # With any link followed, so that the log's other files stand beside it.
    path: Path = Path()

    @property
    def companion(self) -> List[Dict[str, Any]]:
        """The name of `metadata` up to release 0.2.0."""
        return self.metadata

    @property
    def simulated(self) -> bool:
        return any_simulated(self.metadata)

    def by_rank(self) -> Records:
        return self.records[np.argsort(self.records["rank"], kind="stable")]


def _size_of(path: Path) -> Optional[int]:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise LogError(f"{path} is not a log: it is a folder, a pipe or a device")
    return status.st_size


def _read_unmerged(journal: Path, merged: int) -> Records:
    """A journal's torn last record was still being written, so nobody has been promised it."""
    if journal.is_symlink():
        raise LogError(f"{journal} is a symbolic link, which libpmmpi never makes")
    count = (_size_of(journal) or 0) // RECORD.itemsize - merged
    try:
        if count > 0:
            return np.fromfile(journal, RECORD, count, offset=merged * RECORD.itemsize)
    except FileNotFoundError:
        pass
    return np.empty(0, RECORD)


def _is_labelled(records: Records) -> NDArray[np.bool_]:
    with np.errstate(invalid="ignore"):
        labelled = records["rank"] >= 0
        for name in "rank", "step", "substep":
            values = records[name]
            labelled &= (np.abs(values) <= 2**31) & (values == np.trunc(values))
    return np.asarray(labelled)


def _tail_is_anothers(path: Path, valid: int, tails: List[Records]) -> bool:
    """A merge that was cut off starts with zeros, or with the next record of a journal."""
    first = np.fromfile(path, RECORD, 1, offset=valid * RECORD.itemsize)
    if not len(first) or not _is_labelled(first)[0] or first["time"][0] == 0:
        return False
    return not any(tail[:1].tobytes()[:16] == first.tobytes()[:16] for tail in tails)


def _snapshot(path: Path) -> Tuple[Optional[State], Optional[int], List[Records]]:
    """The state, the log's size and the journals' unmerged records, all as of one moment."""
    folder = Path(f"{path}.d")
    for _ in range(_MAX_ATTEMPTS):
        state = read_state(folder)
        size = _size_of(path)
        present = (size or 0) // RECORD.itemsize
        current = state.for_log_of(present) if state else None
        merged = current.merged_by_rank.items() if current else ()
        tails = [_read_unmerged(folder / f"{rank}.journal", count) for rank, count in merged]
        if current and present > current.valid and _tail_is_anothers(path, current.valid, tails):
            current = replace(current, valid=present)
        if read_state(folder) == state and (state or _size_of(path) == size):
            return current, size, tails
    raise LogError(f"{path} keeps changing; try again")


def _check_labels(path: Path, records: Records) -> None:
    for start in range(0, len(records), _CACHED_RECORDS):
        wrong = start + np.flatnonzero(~_is_labelled(records[start:start + _CACHED_RECORDS]))
        if len(wrong):
            problem = "is damaged" if wrong[0] else "is not a log of twelve-field records"
            raise LogError(f"{path} {problem}: record {wrong[0] + 1} has no whole rank, step and "
                           "sub-step")


def _without_blanks(path: Path, records: Records, warnings: List[str]) -> Records:
    words = records.view(np.uint64).reshape(-1, len(FIELDS))
    at_time_zero = words[:, FIELDS.index("time")] == 0
    blank = np.flatnonzero(~words.any(axis=1)) if at_time_zero.any() else np.empty(0, np.intp)
    if not len(blank):
        return records
    if len(blank) == len(records):
        raise LogError(f"{path} is not a log: it holds only zeros")
    warnings.append(f"{path} has {len(blank)} record(s) of zeros, as a kill during a merge leaves; "
                    f"they are left out. The folder {path.name}.d held the real ones")
    return np.delete(records, blank)


def _read_records(path: Path, count: int, tails: List[Records]) -> Records:
    """In place, so that a large log is in memory once. A large file of another kind never is."""
    with open(path, "rb") as file:
        _check_labels(path, np.fromfile(file, RECORD, min(count, _CACHED_RECORDS)))
        try:
            records = np.empty(count + sum(map(len, tails)), RECORD)
        except MemoryError:
            raise LogError(f"{path} doesn't fit in memory") from None
        file.seek(0)
        if file.readinto(records[:count].view(np.uint8).data) != count * RECORD.itemsize:
            raise LogError(f"{path} was cut short while it was being read")
    if tails:
        np.concatenate(tails, out=records[count:])
    return records


def read_log(name: Union[str, "os.PathLike[str]"]) -> Log:
    """Raises LogError for a file that is no log, and OSError for one that can't be read."""
    path = Path(os.path.realpath(name) if os.path.islink(name) else name)
    state, size, tails = _snapshot(path)
    warnings = []
    count, torn = (state.valid, 0) if state else divmod(size or 0, RECORD.itemsize)
    if torn and not count:
        raise LogError(f"{path} is not a log: it is shorter than one record")
    if torn:
        warnings.append(f"{path} ends with a torn record of {torn} bytes, which is left out")
    if not state and any(Path(f"{path}.d").glob("*.journal")):
        warnings.append(f"{path}.d holds journals but no state, so they are left out")

    records = _read_records(path, count, tails) if count or not state else \
        np.concatenate(tails)
    _check_labels(path, records)
    return Log(_without_blanks(path, records, warnings), read_metadata(path), bool(state),
               warnings, path)

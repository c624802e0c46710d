"""Reads a log, with the journals of a killed or running job: whole, or a piece at a time."""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable, Dict, Iterator, List, NamedTuple, Optional, Tuple, TypeVar, Union

import numpy as np

from hpcprobes.pmmpi.metadata import any_simulated, read_metadata
from hpcprobes.pmmpi.owners import await_closing
from hpcprobes.pmmpi.records import FIELDS, RECORD, Records, blanks, has_labels, is_estimate
from hpcprobes.pmmpi.state import LogError, State, read_state
from hpcprobes.reporting import progress

__all__ = ["FIELDS", "RECORD", "Log", "LogChanged", "LogError", "LogFile", "is_estimate",
           "open_log", "read_journal", "read_log", "resolved", "retried"]

# A running job replaces its state at most once a second, and a reading of it takes far less.
_MOST_ATTEMPTS = 20
# So many stay in the processor's cache from one pass to the next.
_CACHED_RECORDS = 4096

Name = Union[str, "os.PathLike[str]"]
_Result = TypeVar("_Result")


class LogChanged(LogError):
    """Records went away while they were being read, as a journal's do when its job ends."""


class Extent(NamedTuple):
    """Consecutive records of one file."""

    path: Path
    first: int
    length: int

    def read_into(self, records: Records, skipped: int = 0) -> None:
        try:
            with open(self.path, "rb") as file:
                file.seek((self.first + skipped) * RECORD.itemsize)
                if file.readinto(records.view(np.uint8).data) == records.nbytes:
                    return
        except FileNotFoundError:
            pass
        raise LogChanged(f"{self.path} was cut short while it was being read")


@dataclass
class LogFile:
    """A log as it was at one moment. Each rank's records are in the order they were taken."""

    # With any link followed, so that the log's other files stand beside it.
    path: Path
    metadata: List[Dict[str, Any]]
    # A job is still writing the log, or was killed.
    unfinished: bool
    warnings: List[str]
    extents: List[Extent]

    @property
    def companion(self) -> List[Dict[str, Any]]:
        """The name of `metadata` up to release 0.2.0."""
        return self.metadata

    @property
    def simulated(self) -> bool:
        return any_simulated(self.metadata)

    @property
    def length(self) -> int:
        return sum(extent.length for extent in self.extents)

    def read_into(self, records: Records, start: int) -> None:
        for extent in self.extents:
            count = min(extent.length - start, len(records))
            if count > 0:
                extent.read_into(records[:count], start)
                records = records[count:]
            start = max(start - extent.length, 0)

    def windows(self, start: int, stop: int, size: int,
                activity: str = "reading") -> Iterator[Tuple[int, Records]]:
        """Each window's position and records, which the next window overwrites."""
        buffer, length = np.empty(min(size, stop - start), RECORD), self.length
        for position in range(start, stop, size):
            progress.step(f"{activity} {self.path}, {position / length:.0%}")
            window = buffer[:stop - position]
            self.read_into(window, position)
            yield position, window

    def check_labels(self, records: Records, position: int) -> None:
        for start in range(0, len(records), _CACHED_RECORDS):
            are_sound = has_labels(records[start:start + _CACHED_RECORDS])
            if not are_sound.all():
                wrong = position + start + int(np.argmin(are_sound))
                problem = "is damaged" if wrong else "is not a log of twelve-field records"
                raise LogError(f"{self.path} {problem}: record {wrong + 1} has no whole rank, "
                               "step and sub-step")

    def note_blanks(self, count: int) -> None:
        if count and count == self.length:
            raise LogError(f"{self.path} is not a log: it holds only zeros")
        if count:
            self.warnings.append(
                f"{self.path} has {count} record(s) of zeros, as a kill during a merge leaves; "
                f"they are left out. The folder {self.path.name}.d held the real ones")


@dataclass
class Log(LogFile):
    """A log in memory. `records` has the fields of FIELDS."""

    records: Records

    @property
    def length(self) -> int:
        return len(self.records)

    def read_into(self, records: Records, start: int) -> None:
        records[:] = self.records[start:start + len(records)]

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


def _journal(log: Path, rank: int, skipped: int) -> Extent:
    """A journal's torn last record was still being written, so nobody has been promised it."""
    path = Path(f"{log}.d", f"{rank}.journal")
    if path.is_symlink():
        raise LogError(f"{path} is a symbolic link, which libpmmpi never makes")
    return Extent(path, skipped, max((_size_of(path) or 0) // RECORD.itemsize - skipped, 0))


def _leading(extent: Extent, most: int) -> Records:
    """Fewer records if the file has gone."""
    records = np.empty(min(extent.length, most), RECORD)
    try:
        extent.read_into(records)
    except LogChanged:
        return records[:0]
    return records


def read_journal(log: Path, rank: int, skipped: int, most: int) -> Records:
    """A journal holds all of its node's records in the open run, merged or not."""
    return _leading(_journal(log, rank, skipped), most)


def _tail_is_anothers(path: Path, valid: int, tails: List[Extent]) -> bool:
    """A merge that was cut off starts with zeros, or with the next record of a journal."""
    first = _leading(Extent(path, valid, 1), 1)
    if not len(first) or not has_labels(first)[0] or first["time"][0] == 0:
        return False
    return not any(_leading(tail, 1).tobytes()[:16] == first.tobytes()[:16] for tail in tails)


def _snapshot(path: Path) -> Tuple[Optional[State], Optional[int], List[Extent]]:
    """The state, the log's size and the journals' unmerged records, all as of one moment."""
    for _ in range(_MOST_ATTEMPTS):
        state = read_state(Path(f"{path}.d"))
        size = _size_of(path)
        present = (size or 0) // RECORD.itemsize
        current = state.for_log_of(present) if state else None
        merged = current.merged_by_rank.items() if current else ()
        tails = [_journal(path, rank, count) for rank, count in merged]
        if current and present > current.valid and _tail_is_anothers(path, current.valid, tails):
            current = replace(current, valid=present)
        if read_state(Path(f"{path}.d")) == state and (state or _size_of(path) == size):
            return current, size, tails
    raise LogError(f"{path} keeps changing; try again")


def resolved(name: Name) -> Path:
    return Path(os.path.realpath(name) if os.path.islink(name) else name)


def open_log(name: Name) -> LogFile:
    """Raises LogError for a file that is no log, and OSError for one that can't be read."""
    path = resolved(name)
    await_closing(path)
    state, size, tails = _snapshot(path)
    if not state and size is None:
        # For the system's own error.
        path.stat()
    warnings = []
    count, torn = (state.valid, 0) if state else divmod(size or 0, RECORD.itemsize)
    if torn and not count:
        raise LogError(f"{path} is not a log: it is shorter than one record")
    if torn:
        warnings.append(f"{path} ends with a torn record of {torn} bytes, which is left out")
    if not state and any(Path(f"{path}.d").glob("*.journal")):
        warnings.append(f"{path}.d holds journals but no state, so they are left out")
    extents = [Extent(path, 0, count), *tails]
    log = LogFile(path, read_metadata(path), bool(state), warnings, extents)
    log.check_labels(_leading(extents[0], _CACHED_RECORDS), 0)
    return log


def _read_whole(log: LogFile) -> Log:
    try:
        records = np.empty(log.length, RECORD)
    except MemoryError:
        raise LogError(f"{log.path} doesn't fit in memory") from None
    log.read_into(records, 0)
    log.check_labels(records, 0)
    blank = blanks(records)
    log.note_blanks(len(blank))
    return Log(**vars(log), records=np.delete(records, blank) if len(blank) else records)


def read_log(name: Name) -> Log:
    """The whole log in memory. It raises what open_log does."""
    return retried(lambda: _read_whole(open_log(name)))


def retried(reading: Callable[[], _Result]) -> _Result:
    """Starts again if a job ended, and so moved its records, during the reading."""
    for _ in range(_MOST_ATTEMPTS):
        with suppress(LogChanged):
            return reading()
    return reading()

"""LOG.d/state: which part of a log and of each journal counts, while a run is unfinished."""

import re
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Dict, Optional

_STATE = re.compile(
    rb"pmmpi-state 1\nrun_start (\d{1,19})\nvalid (\d{1,19})\njournals (\d{1,19})\n"
    rb"((?:journal \d{1,19} \d{1,19}\n)+)"
)
_RANK_LIMIT, _MOST_JOURNALS = 2**31, 2**24


class LogError(ValueError):
    """A file is not a log, or can't be put together with its journals."""


@dataclass(frozen=True)
class State:
    """The counts are of records."""

    run_start: int
    valid: int
    merged_by_rank: Dict[int, int]

    def for_log_of(self, records: int) -> "State":
        """If the log has been cut or removed, the journals still hold the whole run."""
        if records >= self.valid:
            return self
        start = min(records, self.run_start)
        return State(start, start, dict.fromkeys(self.merged_by_rank, 0))


def _parsed(text: bytes) -> Optional[State]:
    """libpmmpi's log_state.c takes the same files, and no others."""
    match = _STATE.fullmatch(text)
    if not match:
        return None
    run_start, valid, count = map(int, match.group(1, 2, 3))
    words = match[4].split()
    ranks, merged = list(map(int, words[1::3])), map(int, words[2::3])
    ascend = all(first < second for first, second in zip(ranks, [*ranks[1:], _RANK_LIMIT]))
    is_sound = ascend and run_start <= valid and len(ranks) == count <= _MOST_JOURNALS
    return State(run_start, valid, dict(zip(ranks, merged))) if is_sound else None


def read_state(folder: Path) -> Optional[State]:
    """None if no run is open or unfinished."""
    path = folder / "state"
    try:
        state = _parsed(path.read_bytes()) if stat.S_ISREG(path.lstat().st_mode) else None
    except (FileNotFoundError, NotADirectoryError):
        return None
    if state is None:
        raise LogError(f"{path} is damaged, or comes from a later release")
    return state

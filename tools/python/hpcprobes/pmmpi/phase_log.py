"""LOG.phases/FIRST.RANK: when one node's phases began in one run, and their names."""

import json
from pathlib import Path
from typing import Any, Dict, Iterator, List, NamedTuple, Optional

import numpy as np

from hpcprobes.pmmpi.records import Floats

NO_PHASE = 0
_HEADER = b"pmmpi-phases 1"
# Far longer than a line, and short enough that each of many nodes can hold one block.
_BLOCK_BYTES = 1 << 16


class Changes(NamedTuple):
    """Each label holds from its time, on a node's clock, until the next."""

    times: Floats
    labels: Floats


class PhaseNames:
    """Numbers the names of a run's phases from 1, as they come."""

    def __init__(self) -> None:
        self._numbers: Dict[Optional[str], int] = {None: NO_PHASE}

    def number(self, name: Optional[str]) -> int:
        return self._numbers.setdefault(name, len(self._numbers))

    def by_number(self) -> List[Optional[str]]:
        return list(self._numbers)


def _decoded(lines: List[str]) -> List[Any]:
    """One call for them all is several times faster, so only a damaged block is taken apart."""
    try:
        return list(json.loads(f"[{','.join(lines)}]"))
    except (ValueError, RecursionError):
        return [entry for line in lines for entry in _decoded([line])] if len(lines) > 1 else []


def _is_change(entry: Any) -> bool:
    return (type(entry) is list and len(entry) == 2 and type(entry[0]) is int
            and abs(entry[0]) < 2**57 and (entry[1] is None or type(entry[1]) is str))


class PhaseLog:
    def __init__(self, log: Path, first_record: int, rank: int) -> None:
        self._path = Path(f"{log}.phases", f"{first_record}.{rank}")

    def _block(self, offset: int) -> bytes:
        """Up to the end of a line. The file is not kept open, as a run may have thousands."""
        try:
            if not self._path.is_file():
                return b""
            with open(self._path, "rb") as file:
                file.seek(offset)
                block = file.read(_BLOCK_BYTES).replace(b"\r", b"\n")
        except OSError:
            return b""
        return block if len(block) < _BLOCK_BYTES else block[:block.rfind(b"\n") + 1]

    def changes(self, names: PhaseNames) -> Iterator[Changes]:
        """A block at a time, without the lines that can't be read."""
        block, offset = self._block(0), 0
        if not block.partition(b"\n")[0].rstrip().endswith(_HEADER):
            return
        while block:
            lines = block.decode(errors="surrogateescape").split("\n")
            entries = list(filter(_is_change, _decoded([line for line in lines if "[" in line])))
            if entries:
                yield Changes(np.array([entry[0] for entry in entries]) / 1e6,
                              np.array([names.number(entry[1]) for entry in entries], float))
            offset += len(block)
            block = self._block(offset)

    def first_time(self) -> Optional[float]:
        """None if the node named no phase."""
        return next((float(block.times[0]) for block in self.changes(PhaseNames())), None)

"""TABLE.meta: where each run in a table took place."""

from pathlib import Path
from typing import Any, Dict, NamedTuple, Optional

from hpcprobes.reporting.json_text import read_metadata_line

SUFFIX = ".meta"
_FIELD_TYPES = {"host": str, "rank": int, "ranks": int, "cpuset": str, "cpu_model": str}


class Run(NamedTuple):
    """One process's rows from init to fini. What is unknown is None."""

    host: Optional[str] = None
    rank: Optional[int] = None
    ranks: Optional[int] = None
    cpuset: Optional[str] = None
    cpu_model: Optional[str] = None

    @staticmethod
    def of(entry: Dict[str, Any]) -> "Run":
        return Run(**{name: entry[name] for name, kind in _FIELD_TYPES.items()
                      if type(entry.get(name)) is kind})


def read_runs(table: str) -> Dict[int, Run]:
    """By the offset of their first row. Readers can do without it, so damage is left out."""
    try:
        lines = Path(table + SUFFIX).read_bytes().splitlines()
    except OSError:
        return {}
    runs = {}
    for line in lines:
        try:
            entry = read_metadata_line(line)
            if entry["format"] == 1:
                runs[int(float(entry["offset"]))] = Run.of(entry)
        except (ValueError, RecursionError, TypeError, KeyError, OverflowError):
            continue
    return runs

"""LOG.meta: what the records can't hold. Readers can do without it, so none of it is trusted."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Dict, List, NamedTuple, Optional

from hpcprobes.reporting.json_text import read_metadata_line

# Between describing a node and logging its baseline, a run may have a dead one to recover.
_LONGEST_START_SECONDS = 3600
_MOST_READS = 5


def _contents(path: Path) -> bytes:
    """Monitors rewrite a run's line in place as its nodes come and end, so one read may be torn."""
    contents = b""
    for _ in range(_MOST_READS):
        try:
            contents, before = path.read_bytes() if path.is_file() else b"", contents
        except OSError:
            return b""
        if contents == before:
            break
    return contents


def read_metadata(log: Path) -> List[Dict[str, Any]]:
    """Its entries in order, without what can't be read."""
    entries = []
    for line in _contents(Path(f"{log}.meta")).splitlines():
        try:
            entry = read_metadata_line(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(entry, dict) and entry.get("format") == 1:
            entries.append(entry)
    return entries


def any_simulated(entries: List[Dict[str, Any]]) -> bool:
    runs = (entry["nodes"] for entry in entries if isinstance(entry.get("nodes"), list))
    return any(isinstance(node, dict) and node.get("simulated") for run in runs for node in run)


class CpuTimes(NamedTuple):
    """A node's CPU seconds during a run: the job's, all that were busy, and the idle ones too."""

    job: float
    busy: float
    all: float


class NodeMetadata(NamedTuple):
    """None is unknown. Times are in seconds."""

    name: Optional[str] = None
    source: Optional[str] = None
    scope: Optional[str] = None
    accelerators: int = 0
    refresh: Optional[float] = None
    simulated: bool = False
    idle_watts: Optional[float] = None
    full_watts: Optional[float] = None
    # One moment, on the log's clock and on the wall clock.
    wtime: Optional[float] = None
    unix_time: Optional[float] = None
    # Only under pmmpi-run. `signal` is one that a rank died of.
    ended: Optional[bool] = None
    signal: Optional[int] = None
    cpu_times: Optional[CpuTimes] = None
    # Its monitor saw the job end, under pmmpi-run or not. The log may still lack the last records.
    saw_end: bool = False
    # That of a rank that failed, if any did. None if it is not known how a rank ended.
    exit_status: Optional[int] = 0

    def on_wall_clock(self, time: float) -> Optional[float]:
        if self.unix_time is None or self.wtime is None:
            return None
        return self.unix_time + time - self.wtime


class Gap(NamedTuple):
    """Energy went uncounted just before the node's record of that time."""

    wtime_us: int
    is_restart: bool


@dataclass
class RunMetadata:
    """The dictionaries go by rank. `interval` is 0 unless the run was sampled."""

    program: Optional[str] = None
    interval: Optional[float] = None
    command: Optional[List[str]] = None
    ranks: Optional[int] = None
    job_id: Optional[str] = None
    label: Optional[str] = None
    logged_ranks: Optional[int] = None
    nodes: Dict[int, NodeMetadata] = field(default_factory=dict)
    gaps: Dict[int, List[Gap]] = field(default_factory=dict)

    def fits(self, rank: int, baseline_time: float) -> bool:
        """False if this was left by another log of the same name."""
        wtime = self.nodes[rank].wtime if rank in self.nodes else None
        return wtime is not None and -1e-3 <= baseline_time - wtime <= _LONGEST_START_SECONDS


def _text(entry: Dict[str, Any], key: str) -> Optional[str]:
    value = entry.get(key)
    return value if isinstance(value, str) else None


def _integer(entry: Dict[str, Any], key: str) -> Optional[int]:
    value = entry.get(key)
    return value if type(value) is int and abs(value) < 2**57 else None


def _scaled(entry: Dict[str, Any], key: str, divisor: int) -> Optional[float]:
    value = _integer(entry, key)
    return None if value is None else value / divisor


def _cpu_times(node: Dict[str, Any]) -> Optional[CpuTimes]:
    times = [_scaled(node, f"{whose}_cpu_us", 10**6) for whose in CpuTimes._fields]
    known = [seconds for seconds in times if seconds is not None and seconds >= 0]
    return CpuTimes(*known) if len(known) == len(times) else None


def _node_metadata(node: Dict[str, Any]) -> NodeMetadata:
    return NodeMetadata(
        _text(node, "name"), _text(node, "source"), _text(node, "scope"),
        _integer(node, "accelerators") or 0, _scaled(node, "refresh_ms", 1000),
        bool(node.get("simulated")),
        _scaled(node, "model_idle_mw", 1000), _scaled(node, "model_full_mw", 1000),
        _scaled(node, "wtime_us", 10**6), _scaled(node, "unix_time_us", 10**6),
        bool(node["ended"]) if "ended" in node else None, _integer(node, "signal"),
        _cpu_times(node), bool(node.get("ended", "all_cpu_us" in node)),
        _integer(node, "exit_status") if "exit_status" in node else 0)


def _run_metadata(entry: Dict[str, Any]) -> RunMetadata:
    command = entry.get("command")
    is_command = isinstance(command, list) and all(isinstance(word, str) for word in command)
    metadata = RunMetadata(_text(entry, "program"), _scaled(entry, "interval_us", 10**6),
                           command if is_command else None, _integer(entry, "ranks"),
                           _text(entry, "job_id"), _text(entry, "label"),
                           _integer(entry, "logged_ranks"))
    for node in entry["nodes"] if isinstance(entry.get("nodes"), list) else []:
        rank = _integer(node, "rank") if isinstance(node, dict) else None
        if rank is not None:
            metadata.nodes[rank] = _node_metadata(node)
    return metadata


def metadata_by_first_record(entries: List[Dict[str, Any]]) -> Dict[int, RunMetadata]:
    """Of two runs that start at one place, the first logged nothing."""
    runs: Dict[int, RunMetadata] = {}
    latest = RunMetadata()
    for entry in entries:
        first, rank, wtime_us = (_integer(entry, key)
                                 for key in ("first_record", "rank", "wtime_us"))
        if entry.get("kind") == "run" and first is not None:
            latest = runs[first] = _run_metadata(entry)
        elif entry.get("kind") in ("restart", "gap") and rank is not None and wtime_us is not None:
            latest.gaps.setdefault(rank, []).append(Gap(wtime_us, entry["kind"] == "restart"))
    return runs

"""TABLE.regions: what the rows of a table can't hold, added up over processes."""

import json
from collections import Counter, defaultdict
from typing import DefaultDict, Dict, Iterator, List, NamedTuple, Optional, Set, Tuple

from hpcprobes import cli
from hpcprobes.roofline import fields, waiting
from hpcprobes.roofline.fields import Object, listed, optional

SUFFIX = ".regions"
_FORMAT = 1
# A thread of a team with less than this share of the busiest one's work is idle.
_IDLE = 0.01

# The labels from the outermost region down, without those of a recursion.
Path = Tuple[str, ...]
Sums = Dict[str, int]


class _Entry(NamedTuple):
    label: str
    path: Path
    parent: Optional[int]
    # It lies within a region that has its own label.
    is_recursive: bool
    is_team: bool
    # calls, ns, flops and bytes.
    sums: Sums
    # Each thread's flops and bytes, and the keys of its time.
    threads: List[Sums]
    mix: Optional[Sums]
    traffic: Optional[Sums]

    @property
    def working(self) -> List[Sums]:
        """The threads that weren't idle, by their counts. The caller's own numbers are shared out
        evenly, and then only time tells."""
        for keys in ("flops", "bytes"), ("compute_ns", "kernel_ns", "mpi_ns"):
            work = [sum(thread.get(key, 0) for key in keys) for thread in self.threads]
            most = max(work, default=0)
            if self.is_team and most - min(work, default=0) > len(keys):
                return [thread for thread, each in zip(self.threads, work) if each >= _IDLE * most]
        return self.threads


def _sums(entry: Object, *keys: str) -> Sums:
    return {key: optional(entry, key, int) or 0 for key in keys}


def _entries(line: Object) -> List[_Entry]:
    entries: List[_Entry] = []
    open_labels: List[Set[str]] = []
    for region in listed(line, "regions", dict):
        label, parent = optional(region, "label", str), optional(region, "parent", int)
        if parent is not None and parent >= len(entries):
            raise ValueError("a region comes before its parent")
        # No row has a control character in its label, so this matches none.
        label = "\n" if label is None else label.rstrip(" ")
        around = set() if parent is None else open_labels[parent]
        path = () if parent is None else entries[parent].path
        open_labels.append(around if label in around else around | {label})
        entries.append(_Entry(
            label, path[:path.index(label) + 1] if label in path else (*path, label), parent,
            label in around, region.get("kind") != "thread",
            _sums(region, "calls", "ns", "flops", "bytes"),
            [{**_sums(thread, "flops", "bytes"), **fields.counts(thread, "time")}
             for thread in listed(region, "threads", dict)],
            fields.counts(region, "mix") or None, fields.counts(region, "traffic") or None))
    return entries


class Label:
    """The stops with one label. All but `every` leaves out the inner calls of a recursion."""

    def __init__(self) -> None:
        self.every: "Counter[str]" = Counter()
        self.outermost: "Counter[str]" = Counter()
        # Their nanoseconds in each table, as a region's time is that of its slowest rank.
        self.every_ns: "Counter[int]" = Counter()
        self.outermost_ns: "Counter[int]" = Counter()
        self.sources: Set[Optional[str]] = set()
        # None once a stop is without them.
        self.mix: "Optional[Counter[str]]" = Counter()
        self.traffic: "Optional[Counter[str]]" = Counter()
        # Of the threads that worked.
        self.time: "Counter[str]" = Counter()
        # Over its time: the sum of the threads that worked, and that of the idle ones.
        self.working_ns = self.idle_ns = 0
        self.peak_flops = self.mean_flops = 0.0

    def add(self, entry: _Entry, source: Optional[str], table: int) -> None:
        self.every.update(entry.sums)
        self.every_ns[table] += entry.sums["ns"]
        self.sources.add(source)
        if entry.is_recursive:
            return
        self.outermost.update(entry.sums)
        self.outermost_ns[table] += entry.sums["ns"]
        if self.mix is not None and entry.mix:
            self.mix.update(entry.mix)
        if self.traffic is not None and entry.traffic:
            self.traffic.update(entry.traffic)
        self.mix = self.mix if entry.mix else None
        self.traffic = self.traffic if entry.traffic else None
        working = entry.working
        for thread in working:
            self.time.update(thread)
        self.working_ns += len(working) * entry.sums["ns"]
        self.idle_ns += (len(entry.threads) - len(working)) * entry.sums["ns"]
        if entry.is_team and len(entry.threads) > 1:
            self.peak_flops += max(thread["flops"] for thread in entry.threads)
            self.mean_flops += entry.sums["flops"] / len(entry.threads)


class Details:
    """Readers can do without these files, so a damaged line costs only a warning."""

    def __init__(self) -> None:
        self.labels: DefaultDict[str, Label] = defaultdict(Label)
        # Each place in the tree has calls, ns, flops, bytes and own_ns.
        self.tree: "DefaultDict[Path, Counter[str]]" = defaultdict(Counter)
        # Of the working threads of the outermost regions.
        self.time: "Counter[str]" = Counter()
        self.loads: List[waiting.Load] = []
        self.caches: List[int] = []
        self.warnings: List[str] = []

    def _lines(self, path: str) -> Iterator[Tuple[int, bytes]]:
        try:
            with open(path, "rb") as file:
                yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())
        except FileNotFoundError:
            return
        except OSError as error:
            self.warnings.append(f"{path} is left out: {error.strerror}")

    def _add_line(self, line: Object) -> Sums:
        """Returns the process's times. It raises before it adds anything."""
        fields.check_kind(line, "roofline-regions", _FORMAT)
        entries, source = _entries(line), optional(line, "source", str)
        times = _sums(line, "elapsed_ns", "cpu_ns", "run_queue_ns", "machine_cpu_ns")
        self.caches = fields.cache_sizes(line) or self.caches
        for entry in entries:
            self.labels[entry.label].add(entry, source, len(self.loads))
            node = self.tree[entry.path]
            node.update({"calls": entry.sums["calls"]} if entry.is_recursive else entry.sums)
            node["own_ns"] += entry.sums["ns"]
            if entry.parent is None:
                self.time.update(waiting.added(entry.working))
            else:
                self.tree[entries[entry.parent].path]["own_ns"] -= entry.sums["ns"]
        return times

    def read(self, table: str, host: Optional[str]) -> None:
        path, times, damaged = table + SUFFIX, [], []
        for number, text in self._lines(path):
            try:
                times.append(self._add_line(json.loads(text)))
            except fields.DAMAGE as error:
                is_torn = isinstance(error, (json.JSONDecodeError, UnicodeError))
                cause = "it is cut short, or is not JSON" if is_torn else cli.describe(error)
                damaged.append(f"{path}:{number} is left out: {cause}")
        self.warnings += damaged[:1]
        if times:
            self.loads.append(waiting.Load(host, *waiting.added(times).values()))

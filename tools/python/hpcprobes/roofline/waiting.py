"""Where threads' time went, and whether the machine had other work."""

from collections import Counter, defaultdict
from typing import DefaultDict, Dict, Iterable, List, Mapping, NamedTuple, Optional, Sequence

from hpcprobes.reporting.units import number, percent

# A thread's or a region's `time`, as the library writes it.
Time = Mapping[str, int]

ON_CPU = ("compute", "mpi", "openmp", "kernel")
KINDS = (*ON_CPU, "off_cpu")
# A thread that ran for less than this share of both its life and the busiest thread's is a helper.
_HELPER = 0.05
# The system accounts for time in ticks, so shorter runs say nothing about the machine.
_SHORTEST_NS = 200_000_000
_NOTABLE_SHARE = 0.1
_NOTABLE_PROCESSORS = 0.75


def on_cpu(time: Time) -> int:
    return sum(time.get(f"{kind}_ns", 0) for kind in ON_CPU)


def is_helper(time: Time, busiest_ns: int) -> bool:
    """Such as the progress thread of a library, or a script that waits for its child."""
    ran = on_cpu(time)
    return ran < _HELPER * min(busiest_ns, ran + time.get("off_cpu_ns", 0)) or not ran


def added(parts: Iterable[Mapping[str, int]]) -> Dict[str, int]:
    total: "Counter[str]" = Counter()
    for part in parts:
        total.update(part)
    return dict(total)


def fractions(time: Time) -> Optional[Dict[str, float]]:
    """They add up to 1, and leave out libroofline's own time."""
    parts = {kind: time.get(f"{kind}_ns", 0) for kind in KINDS}
    whole = sum(parts.values())
    return {kind: part / whole for kind, part in parts.items()} if whole else None


class Load(NamedTuple):
    """What one process saw of its machine. Times are in nanoseconds."""

    host: Optional[str]
    elapsed: int
    cpu: int
    run_queue: int
    machine_cpu: Optional[int]


def _processors_of_others(loads: Sequence[Load]) -> float:
    """On one host. If some of our processes ran one after another, this is an underestimate."""
    longest = max(loads, key=lambda load: load.elapsed)
    ours = sum(load.cpu for load in loads)
    others = (longest.machine_cpu or 0) - ours
    is_notable = longest.elapsed >= _SHORTEST_NS and others >= _NOTABLE_SHARE * ours
    return others / longest.elapsed if is_notable else 0.0


def busy_machine(loads: Sequence[Load], has_all_ranks: bool) -> Optional[str]:
    """A warning, if other work disturbed the run. Ranks that are missing would pass for that."""
    queued = sum(load.run_queue for load in loads)
    wanted = queued + sum(load.cpu for load in loads)
    if wanted >= _SHORTEST_NS and queued >= _NOTABLE_SHARE * wanted:
        return (f"the machine was busy, or had too few processors: threads waited to run for "
                f"{percent(queued / wanted)} of the time, so rates may be too low")
    hosts: DefaultDict[Optional[str], List[Load]] = defaultdict(list)
    for load in loads:
        hosts[load.host].append(load)
    others = max(map(_processors_of_others, hosts.values()), default=0.0)
    if has_all_ranks and others >= _NOTABLE_PROCESSORS:
        return (f"the machine was busy: other work kept {number(others, 2)} processors in use "
                "during the run, so rates may be too low")
    return None

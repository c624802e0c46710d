"""The roofs that apply to a region's threads, out of those that were measured."""

from collections import defaultdict
from typing import DefaultDict, Dict, Iterable, NamedTuple, Optional, Tuple

import numpy as np
from numpy.typing import NDArray

from hpcprobes.roofline.regions.merge import Team
from hpcprobes.roofline.roofs import NO_MEMORY, measured_while_busy

DRAM = "DRAM"
_PRIVATE_CACHES = ("L1", "L2")
# LARM names the package where its sampler names the machine.
_WHOLE_MACHINE = ("Machine", "Package")
_NODE = "NUMANode"

# The best rate at each number of threads.
_Curve = Dict[int, float]
Rates = Tuple[Tuple[str, float], ...]


class Ceilings(NamedTuple):
    # GByte/s for each level, nearest first, with its best kind of access.
    memory: Rates
    # The same for each kind that was measured, under a name such as "L2 LOAD".
    accesses: Rates
    # GFlop/s for each type of arithmetic.
    compute: Rates
    # They weren't measured for just these threads.
    estimated: bool

    def bandwidth(self, level: str, kind: str) -> float:
        """For that kind of access, or for the level's best if that kind wasn't measured."""
        return dict(self.accesses).get(f"{level} {kind}") or dict(self.memory)[level]

    @property
    def mean_speed(self) -> float:
        """Of the cores while the roofs were measured, as a share of their best. 1 if unknown."""
        roofs = dict(self.compute)
        mean, best = roofs.get("MUL_SCALAR_MEAN"), roofs.get("MUL_SCALAR")
        return mean / best if mean and best else 1.0


def _level(memory: str) -> str:
    """L1d:0 is L1, and whatever isn't a cache is DRAM."""
    return memory[:2] if memory[0] == "L" and memory[1].isdigit() else DRAM


def _raise_to(curve: _Curve, threads: int, rate: float) -> None:
    curve[threads] = max(rate, curve.get(threads, 0.0))


class Machine:
    """The roofs of one host. Of several rows for one roof, the best counts."""

    def __init__(self, roofs: NDArray[np.void]) -> None:
        self._memory: DefaultDict[str, _Curve] = defaultdict(dict)
        self._accesses: DefaultDict[Tuple[str, str], _Curve] = defaultdict(dict)
        self._compute: DefaultDict[str, _Curve] = defaultdict(dict)
        self._nodes: DefaultDict[str, _Curve] = defaultdict(dict)
        self._cache: Dict[Tuple[Tuple[Team, float], ...], Ceilings] = {}
        self._all_cores = 0
        self.was_busy = measured_while_busy(roofs)
        rows = roofs.tolist()
        fewest: Dict[str, int] = {}
        for location, threads, *_ in rows:
            fewest[location] = min(threads, fewest.get(location, threads))
        self._is_whole = any(location.startswith((*_WHOLE_MACHINE, _NODE)) for location in fewest)
        for location, threads, memory, _, gbytes, gflops, _, kind in rows:
            # LARM's rows with both rates only check its roofs.
            is_bandwidth = memory != NO_MEMORY and gbytes and not gflops
            if is_bandwidth and location.startswith(_NODE) and _level(memory) == DRAM:
                _raise_to(self._nodes[location], threads, gbytes)
            # These threads share cores, which they needn't in a machine that has more.
            if threads > fewest[location] and not location.startswith(_WHOLE_MACHINE):
                continue
            if is_bandwidth:
                _raise_to(self._memory[_level(memory)], threads, gbytes)
                _raise_to(self._accesses[_level(memory), kind], threads, gbytes)
            elif memory == NO_MEMORY and gflops:
                _raise_to(self._compute[kind], threads, gflops)
        self.team_sizes = {threads for curve in (*self._memory.values(), *self._compute.values())
                           for threads in curve}
        self._most_threads = max(self.team_sizes, default=1)
        self._join_nodes()

    def _join_nodes(self) -> None:
        """Where the whole machine wasn't measured, it is the sum of its nodes."""
        if len(self._nodes) < 2:
            self._nodes.clear()
            return
        dram = self._memory[DRAM]
        threads = sum(min(node) for node in self._nodes.values())
        dram.setdefault(threads, sum(node[min(node)] for node in self._nodes.values()))
        self._most_threads = max(self._most_threads, threads)
        self._all_cores = threads
        for node in self._nodes.values():
            if 1 in dram:
                node.setdefault(1, dram[1])

    def _rate(self, curve: _Curve, threads: float, is_shared: bool) -> float:
        """Between measurements it is an upper bound: no better than in proportion to the threads
        of the one below, and no better than the one above."""
        below = max((count for count in curve if count <= threads), default=None)
        above = min((count for count in curve if count >= threads), default=None)
        if below is None:
            least = min(curve)
            return curve[least] * (min(threads, 1) if is_shared else threads / least)
        if above is None:
            # More threads than the machine has cores gain nothing.
            usable = min(threads, self._most_threads) if self._is_whole else threads
            return curve[below] * usable / below
        return min(curve[below] * threads / below, curve[above])

    def _dram_by_node(self, team: Team) -> Optional[float]:
        if not all(location in self._nodes for location, _ in team):
            return None
        return sum(self._rate(self._nodes[location], min(threads, max(self._nodes[location])), True)
                   for location, threads in team)

    def _share_of_best(self, level: str, kind: str, threads: float) -> float:
        """Of the level's best rate, at the nearest number of threads that was measured."""
        curve = self._accesses[level, kind]
        nearest = min(curve, key=lambda count: abs(count - threads))
        return curve[nearest] / self._memory[level][nearest]

    def _for_team(self, team: Team) -> Ceilings:
        threads = max(round(sum(count for _, count in team), 3), 1)
        memory = {level: self._rate(self._memory[level], threads, level not in _PRIVATE_CACHES)
                  for level in sorted(self._memory, key=lambda level: (level == DRAM, level))}
        estimated = any(threads not in curve
                        for curve in (*self._memory.values(), *self._compute.values()))
        by_node = self._dram_by_node(team) if team else None
        if by_node is not None:
            memory[DRAM] = by_node
            estimated |= any(count not in self._nodes[node] for node, count in team)
        elif self._nodes:
            # Which memories these threads use is unknown.
            estimated |= 1 < threads < self._all_cores
        if estimated:
            memory = dict(zip(memory, np.minimum.accumulate(list(memory.values())).tolist()))
        compute = ((kind, self._rate(curve, threads, False))
                   for kind, curve in self._compute.items())
        accesses = ((f"{level} {kind}", memory[level] * self._share_of_best(level, kind, threads))
                    for level, kind in self._accesses)
        return Ceilings(tuple(memory.items()), tuple(accesses), tuple(compute), estimated)

    def ceilings(self, teams: Iterable[Tuple[Team, float]]) -> Ceilings:
        """Each host has these roofs to itself, for its share of the time."""
        key = tuple(teams)
        if key not in self._cache:
            parts = [(self._for_team(team), share) for team, share in key or [((), 1.0)]]
            self._cache[key] = Ceilings(
                _weighted((part.memory, share) for part, share in parts),
                _weighted((part.accesses, share) for part, share in parts),
                _weighted((part.compute, share) for part, share in parts),
                any(part.estimated for part, _ in parts))
        return self._cache[key]


def _weighted(parts: Iterable[Tuple[Rates, float]]) -> Rates:
    sums: DefaultDict[str, float] = defaultdict(float)
    for rates, share in parts:
        for name, rate in rates:
            sums[name] += share * rate
    # Rounded, so that equal roofs compare equal and share a chart.
    return tuple((name, float(f"{rate:.9g}")) for name, rate in sums.items())

"""The roof that is nearest to some code, by its flops and the bytes that the core moved.

Which level served those bytes is unknown here, so a memory roof that is near need not be a limit.
"""

import math
from functools import lru_cache
from typing import Dict, List, NamedTuple, Optional, Protocol, Tuple

from hpcprobes.roofline.limits.ceilings import DRAM, Ceilings

# A region is at a roof from this share of it to that. Clocks and caches make both sides noisy.
NEAR = (0.8, 1.2)
# It is also at the next roof above if it is near what loads alone reach there. DRAM gets more
# leeway: a quarter of a triad's traffic is lines fetched to be overwritten, which aren't counted.
_NEAR_DRAM_LOADS = 0.7
# Loads count as at least this much of a roof. Updating in place can move twice their bytes.
_LEAST_OF_LOADS = 0.5
# Compute roofs closer than this are one roof, measured twice.
_DISTINCT = 1.1

AT, BELOW, ABOVE = "at", "below", "above"
MEMORY, COMPUTE = "memory", "compute"
SINGLE, SCALAR = "single-precision", "scalar"


class Roof(NamedTuple):
    """`rate` is in GByte/s for memory, and in GFlop/s for compute."""

    name: str
    kind: str
    rate: float
    # What loads alone reach. Code that streams at that rate may have no way to do better.
    plain_rate: float
    # A roof that holds only for code of one sort says which.
    only_for: str = ""


class Verdict(NamedTuple):
    roof: Roof
    share: float
    position: str
    # Of the most that its intensity allows: the nearest cache's roof, or the compute peak.
    share_of_limit: float
    ceilings: Ceilings


class HasRates(Protocol):
    @property
    def gflops(self) -> Optional[float]: ...

    @property
    def gbytes(self) -> Optional[float]: ...


def _compute_roofs(ceilings: Ceilings) -> List[Roof]:
    def best(suffix: str, *operations: str) -> Optional[Tuple[float, str]]:
        names = [operation + suffix for operation in operations]
        return max(((rate, name) for name, rate in ceilings.compute if name in names), default=None)

    every = ("ADD", "MUL", "FMA", "MAD")
    # In the order of their claim to stay, where two are alike.
    wanted = [(best("", "ADD", "MUL", "FMA"), ""), (best("", *every), ""),
              (best("_SP", "ADD", "MUL", "FMA"), SINGLE),
              (best("_SP", *every), SINGLE),
              (best("_SCALAR", "ADD", "MUL", "FMA"), SCALAR)]
    roofs: List[Roof] = []
    for found, only_for in wanted:
        if found and all(abs(math.log(found[0] / roof.rate)) > math.log(_DISTINCT)
                         for roof in roofs):
            roofs.append(Roof(found[1], COMPUTE, found[0], found[0], only_for if roofs else ""))
    return sorted(roofs, key=lambda roof: -roof.rate)


@lru_cache(maxsize=1024)
def roofs_of(ceilings: Ceilings) -> Tuple[Roof, ...]:
    """Those that are drawn and judged by: memory from the nearest, then compute from the top."""
    return (*(Roof(name, MEMORY, rate, ceilings.bandwidth(name, "LOAD"))
              for name, rate in ceilings.memory),
            *_compute_roofs(ceilings))


def _limit(shares: Dict[Roof, float]) -> Roof:
    """Of the highest memory roof and the highest compute roof, the one that is lower here."""
    tops = (min((roof for roof in shares if roof.kind == kind), key=shares.__getitem__)
            for kind in sorted({roof.kind for roof in shares}))
    return max(tops, key=shares.__getitem__)


def _distance(roof: Roof, share: float) -> float:
    """As a ratio, to the band from the roof's plain rate to its best."""
    return max(share, roof.plain_rate / roof.rate / share, 1.0)


def _is_near_loads(roof: Roof, share: float) -> bool:
    loads = max(roof.plain_rate / roof.rate, _LEAST_OF_LOADS)
    return share >= loads * (_NEAR_DRAM_LOADS if roof.name == DRAM and loads < 1 else NEAR[0])


def judge(region: HasRates, ceilings: Ceilings) -> Optional[Verdict]:
    """None if it has no time, or no work of a kind that there are roofs for."""
    rates = {MEMORY: region.gbytes or 0.0, COMPUTE: region.gflops or 0.0}
    shares = {roof: rates[roof.kind] / roof.rate for roof in roofs_of(ceilings) if rates[roof.kind]}
    if not shares:
        return None
    # The counts don't tell precision or vector width, so a roof for one sort of code comes last.
    general = {roof: share for roof, share in shares.items() if not roof.only_for}
    possible = general if general[_limit(general)] <= NEAR[1] else shares
    limit = _limit(possible)
    if shares[limit] > NEAR[1]:
        return Verdict(limit, shares[limit], ABOVE, shares[limit], ceilings)

    overhead = max((roof for roof in possible if shares[roof] < 1), key=shares.__getitem__,
                   default=limit)
    near = [roof for roof, share in shares.items() if NEAR[0] <= share <= NEAR[1]]
    if _is_near_loads(overhead, shares[overhead]):
        near.append(overhead)
    roof = min(near, default=overhead, key=lambda roof: (
        bool(roof.only_for), _distance(roof, shares[roof]), -shares[roof]))
    return Verdict(roof, shares[roof], AT if near else BELOW, shares[limit], ceilings)

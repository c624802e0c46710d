"""What limits a region, a function or a loop. docs/roofline-traffic.md states the rule."""

from typing import Dict, Mapping, NamedTuple, Optional

from hpcprobes.roofline.limits import advice, nearest_roof_messages
from hpcprobes.roofline.limits.ceilings import Ceilings, Machine
from hpcprobes.roofline.limits.figures import SERVES, Figures
from hpcprobes.roofline.limits.nearest_roof import (
    ABOVE, AT, BELOW, COMPUTE, MEMORY, NEAR, SCALAR, Roof, Verdict, judge, roofs_of)
from hpcprobes.roofline.limits.utilisation import (
    L1, LEAST_BINDING, arithmetic_time, mix_of, utilisation_of)

__all__ = ["ABOVE", "AT", "BELOW", "COMPUTE", "MEMORY", "NEAR", "NONE", "SCALAR", "WAITS",
           "Assessment", "Roof", "Verdict", "assess", "judge", "roofs_of"]

WAITS = ("mpi", "openmp", "kernel")
NONE = "none"

_MOST_OF_THE_TIME = 0.5
_LEAST_SAMPLED_SHARE = 0.9
# Past this a utilisation can't be true, even with noisy roofs.
_MOST_BELIEVABLE = 1.25
# Another guest on the same core takes a share of these, and shows in no account of time.
_IN_THE_CORE = (COMPUTE, L1, "L2")
_STEADY_SPEED = 0.85


class Assessment(NamedTuple):
    """The first three are the values of the JSON keys with their names."""

    traffic: Optional[Dict[str, Optional[float]]]
    utilisation: Optional[Dict[str, Optional[float]]]
    bound: Optional[str]
    # The true limit where there is traffic, and otherwise the nearest roof.
    verdict: Optional[Verdict]
    # The busiest level of memory, whose bytes place the dot in the chart. L1's are the core's.
    level: str
    # For a table's column, as in "DRAM, 88%". Empty if there is nothing to say.
    summary: str
    sentences: str


def _traffic(figures: Figures) -> Optional[Dict[str, Optional[float]]]:
    if figures.traffic is None:
        return None
    return {**{level: round(figures.served(level)) if level in figures.levels else None
               for level in SERVES}, "sampled_share": figures.sampled_share}


def _compute_roof_name(figures: Figures, ceilings: Ceilings) -> str:
    mix = mix_of(figures)
    arithmetic = mix and arithmetic_time(mix, ceilings)
    if not mix or not arithmetic:
        return "FMA"
    return arithmetic.unit + ("_SCALAR" if mix.vector < 0.5 else "_SP" if mix.double < 0.5 else "")


def _true_limit(figures: Figures, ceilings: Ceilings, limit: str, share: float) -> Verdict:
    """Its roof has the rate that this code would reach if it kept the limit fully busy."""
    if limit == COMPUTE:
        name, kind, amount = _compute_roof_name(figures, ceilings), COMPUTE, float(figures.flops)
    else:
        name, kind, amount = limit, MEMORY, figures.bytes if limit == L1 else figures.served(limit)
    rate = amount / figures.seconds / 1e9 / share
    position = ABOVE if share > _MOST_BELIEVABLE else AT if share >= LEAST_BINDING else BELOW
    nearest = judge(figures, ceilings)
    return Verdict(Roof(name, kind, rate, rate), share, position,
                   nearest.share_of_limit if nearest else share, ceilings)


def _with_traffic(plain: Assessment, figures: Figures, ceilings: Ceilings,
                  shares: Mapping[str, float]) -> Assessment:
    limit = max(shares, key=shares.__getitem__)
    verdict = _true_limit(figures, ceilings, limit, shares[limit])
    case = advice.Case(figures, ceilings, shares, limit, verdict)
    if verdict.position == ABOVE:
        bound, words = None, advice.implausible(case)
    elif verdict.position == AT:
        bound, words = limit, advice.bound(case)
    elif limit in _IN_THE_CORE and LEAST_BINDING * ceilings.mean_speed <= verdict.share and (
            ceilings.mean_speed < _STEADY_SPEED):
        bound, words = NONE, advice.on_shared_cores(case)
    else:
        bound, words = NONE, advice.unbound(case)
    level = max((name for name in shares if name != COMPUTE), key=shares.__getitem__, default=L1)
    return plain._replace(bound=bound, verdict=verdict, level=level, summary=words.summary,
                          sentences=words.sentences)


def _by_roofs(figures: Figures, machine: Optional[Machine]) -> Assessment:
    ceilings = machine.ceilings(figures.teams) if machine else None
    nearest = judge(figures, ceilings) if ceilings else None
    utilisation = utilisation_of(figures, ceilings) if ceilings else {}
    shares = {limit: share for limit, share in utilisation.items() if share}
    words = nearest_roof_messages.describe(figures, nearest, machine is not None)
    plain = Assessment(_traffic(figures), utilisation if shares else None, None, nearest, L1,
                       words.summary, words.sentences)
    if not ceilings or not shares or figures.sampled_share is None:
        return plain
    if figures.sampled_share < _LEAST_SAMPLED_SHARE:
        words = advice.too_little_sampled(figures)
        return plain._replace(summary=words.summary, sentences=words.sentences)
    return _with_traffic(plain, figures, ceilings, shares)


def assess(figures: Figures, machine: Optional[Machine]) -> Assessment:
    assessment = _by_roofs(figures, machine)
    wait = max(WAITS, key=figures.time_in)
    if figures.time_in(wait) <= _MOST_OF_THE_TIME:
        return assessment
    words = advice.waiting(figures, wait)
    return assessment._replace(bound=wait, summary=words.summary, sentences=words.sentences)

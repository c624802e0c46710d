"""The least time that each part of the machine needs for some code, as a share of the time taken.

The counts give the mean width of instructions, not each one's. An instruction's time grows no
slower at larger widths, so the time at the mean width is still a least time.
"""

from typing import Dict, List, Mapping, NamedTuple, Optional, Tuple

import numpy as np

from hpcprobes.roofline.limits.ceilings import DRAM, Ceilings
from hpcprobes.roofline.limits.figures import Figures

COMPUTE, L1 = "compute", "L1"
LIMITS = (COMPUTE, L1, "L2", "L3", "DRAM")
# From this utilisation on, a limit is the code's bound.
LEAST_BINDING = 0.6
DOUBLE_BYTES = 8
# The endings of roofline-bench's types, with the bytes of an operand.
_WIDTHS = {"_SCALAR": DOUBLE_BYTES, "_128": 16, "_256": 32, "_512": 64}

# Bytes of operands in a nanosecond, by those endings. "" is the best of all widths.
_Rates = Dict[str, float]


class Mix(NamedTuple):
    """Floating-point instructions."""

    adds: float
    # FMAs too, which use the same units.
    multiplies: float
    divides: float
    roots: float
    # The mean bytes of an operand: of all, and of those that use the divider.
    width: float
    divider_width: float
    # Shares of the flops.
    vector: float
    double: float
    fma: float


class Arithmetic(NamedTuple):
    nanoseconds: float
    # The type of the roof that sets that time: ADD, MUL, FMA, MAD, DIV or SQRT.
    unit: str


def mix_of(figures: Figures) -> Optional[Mix]:
    count, flops = figures.counted, figures.flops
    instructions = count("fp_instructions")
    if not instructions or not flops:
        return None
    double = count("double_flops") / flops
    lane_bytes = DOUBLE_BYTES * (1 + double) / 2
    adds, divides, roots = (count(f"{kind}_instructions") for kind in ("add", "divide", "sqrt"))
    return Mix(adds, max(instructions - adds - divides - roots, 0), divides, roots,
               lane_bytes * (flops - count("fma_flops") / 2) / instructions,
               lane_bytes * count("divide_flops") / max(divides + roots, 1),
               count("vector_flops") / flops, double, count("fma_flops") / flops)


def widest_bytes(ceilings: Ceilings) -> Optional[int]:
    """Of the machine's vectors. None for roofs that were measured at one width."""
    types = dict(ceilings.compute)
    return max((size for ending, size in _WIDTHS.items()
                if ending != "_SCALAR" and "ADD" + ending in types), default=None)


def _rates(roofs: Mapping[str, float], stem: str, scale: float = 1.0) -> _Rates:
    return {ending: roofs[stem + ending] * scale for ending in ("", *_WIDTHS)
            if stem + ending in roofs}


def _nanoseconds_each(rates: _Rates, width: float) -> float:
    """For one instruction. 0 without a roof."""
    times = {size: size / rates[ending] for ending, size in _WIDTHS.items() if ending in rates}
    between = float(np.interp(width, list(times), list(times.values()))) if times else 0.0
    return max(between, width / rates[""] if "" in rates else 0.0)


def _all_units(add: _Rates, multiply: _Rates, roofs: Mapping[str, float]) -> _Rates:
    """What MAD has above FMA is adds, in units of their own."""
    def rate(ending: str) -> float:
        together = roofs.get("MAD" + ending, 0.0) - roofs.get("FMA" + ending, 0.0) / 2
        return max(together * DOUBLE_BYTES, add.get(ending, 0.0), multiply.get(ending, 0.0))
    return {ending: rate(ending) for ending in {*add, *multiply}}


def _divider_nanoseconds(mix: Mix, roofs: Mapping[str, float], unit: str, count: float) -> float:
    each = _nanoseconds_each(_rates(roofs, unit, DOUBLE_BYTES), mix.divider_width)
    # A vector of floats has twice the lanes, and still takes less time.
    single = 2 * roofs[unit] / roofs[unit + "_SP"] if {unit, unit + "_SP"} <= set(roofs) else 1.0
    return count * each * (mix.double + (1 - mix.double) * single)


def arithmetic_time(mix: Mix, ceilings: Ceilings) -> Optional[Arithmetic]:
    """That of the busiest kind of unit. None if there are no roofs for arithmetic."""
    roofs = dict(ceilings.compute)
    add = _rates(roofs, "ADD", DOUBLE_BYTES)
    fma, mul = _rates(roofs, "FMA", DOUBLE_BYTES / 2), _rates(roofs, "MUL", DOUBLE_BYTES)
    multiply = {ending: max(fma.get(ending, 0.0), mul.get(ending, 0.0)) for ending in {*fma, *mul}}
    dividing, rooting = (_divider_nanoseconds(mix, roofs, unit, count)
                         for unit, count in (("DIV", mix.divides), ("SQRT", mix.roots)))
    times: List[Tuple[float, str]] = [
        (mix.multiplies * _nanoseconds_each(multiply, mix.width), "FMA" if mix.fma else "MUL"),
        (mix.adds * _nanoseconds_each(add, mix.width), "ADD"),
        ((mix.adds + mix.multiplies)
         * _nanoseconds_each(_all_units(add, multiply, roofs), mix.width), "MAD"),
        (dividing + rooting, "DIV" if dividing >= rooting else "SQRT")]
    longest = Arithmetic(*max(times, key=lambda time: time[0]))
    return longest if longest.nanoseconds else None


def _compute_nanoseconds(figures: Figures, ceilings: Ceilings) -> Optional[float]:
    mix = mix_of(figures)
    if not mix:
        return 0.0 if figures.counts is not None and not figures.flops else None
    arithmetic = arithmetic_time(mix, ceilings)
    return arithmetic.nanoseconds if arithmetic else None


def _l1_nanoseconds(figures: Figures, ceilings: Ceilings) -> Optional[float]:
    best = dict(ceilings.memory).get(L1)
    if not best or figures.counts is None:
        return None
    roofs, stored = dict(ceilings.accesses), figures.counted("stored_bytes")
    kinds = (("LOAD", figures.counted("loads"), figures.bytes - stored),
             ("STORE", figures.counted("stores"), stored))
    return max([figures.bytes / best,
                *(count * _nanoseconds_each(_rates(roofs, f"{L1} {kind}"), size / count)
                  for kind, count, size in kinds if count)])


def _streamed_bytes(figures: Figures) -> float:
    """Of non-temporal stores: what it stored, and reached DRAM without passing L2."""
    reached = min(figures.counted("stored_bytes"), figures.simulated(DRAM, "write_backs"))
    return max(reached - figures.simulated("L2", "write_backs"), 0.0)


def _level_nanoseconds(figures: Figures, ceilings: Ceilings, level: str) -> Optional[float]:
    if level not in figures.levels or level not in dict(ceilings.memory):
        return None
    return max(figures.simulated(level, "fills") / ceilings.bandwidth(level, "LOAD"),
               figures.served(level) / ceilings.bandwidth(level, "COPY"),
               _streamed_bytes(figures) / ceilings.bandwidth(level, "STORE_NT") * (level == DRAM))


def utilisation_of(figures: Figures, ceilings: Ceilings) -> Dict[str, Optional[float]]:
    """For each of LIMITS. None where the counts, the traffic or the roof is missing."""
    times = [_compute_nanoseconds(figures, ceilings), _l1_nanoseconds(figures, ceilings),
             *(_level_nanoseconds(figures, ceilings, level) for level in LIMITS[2:])]
    return {limit: None if time is None or not figures.seconds else time / 1e9 / figures.seconds
            for limit, time in zip(LIMITS, times)}

"""Whether a second pass did the work of the first, as far as their times can tell."""

from typing import Mapping, NamedTuple, Optional

from hpcprobes.reporting.units import si
from hpcprobes.roofline.limits.figures import LINE_BYTES
from hpcprobes.roofline.waiting import Time

Counts = Mapping[str, int]

# About the most nanoseconds that counting adds for each of these, and for an access that it records
# for the cache model.
_ADDED_NS = {"branches": 0.5, "indirect_branches": 4.0, "masked_instructions": 2.5}
_RECORDING_NS = 4.0
# And for one that misses L2, since recording leaves room for fewer misses in flight. Non-temporal
# stores suffer as much, for each 16 bytes.
_RECORDED_MISS_NS, _NON_TEMPORAL_BYTES = 50.0, 16
# A block's copy starts out in none of the processor's caches and predictors.
_NEW_BLOCK_NS = 3000.0
# Whatever its instructions, counted code takes no more than these multiples of its native time.
_SLOWEST_COUNTING, _SLOWEST_RECORDING = 4.5, 25.0
# How many times faster, and slower, than expected a second pass of the same work often is, and can
# be at worst, on a shared host. Counted code may beat the original, as it has another alignment.
_USUAL_NOISE, _WORST_NOISE = (1.25, 1.6), (4.0, 4.0)
# The kernel divides a thread's time between itself and the program by ticks, and a shorter
# run is mostly its start.
_NOISE_NS, _SHORTEST_NS = 10e6, 50e6


class Difference(NamedTuple):
    how: str
    # If not, a machine whose speed varies could explain it, and the second pass's times are used.
    is_certain: bool = True

    def warning(self, scope: str = "") -> str:
        if self.is_certain:
            return f"the first pass's times are kept{scope}: {self.how}"
        return (f"check that both passes did the same work{scope}: {self.how}. If they didn't, the "
                "rates are wrong")


def other_work(how: str) -> Difference:
    return Difference(f"the second did other work, as {how}")


def _recording_ns(traffic: Counts) -> float:
    bypassing = max(traffic.get("dram_write_backs", 0) - traffic.get("l3_write_backs", 0), 0)
    misses = traffic.get("l3_fills", 0) / LINE_BYTES + bypassing / _NON_TEMPORAL_BYTES
    miss_rate = misses / max(traffic.get("accesses", 0), 1)
    return traffic.get("recorded_accesses", 0) * (_RECORDING_NS + _RECORDED_MISS_NS * miss_rate)


def _least_native_ns(counted_ns: int, mix: Optional[Counts], traffic: Optional[Counts]) -> float:
    plain_ns = (counted_ns - _recording_ns(traffic or {})
                - _NEW_BLOCK_NS * (mix or {}).get("blocks", 0))
    least = max(plain_ns / _SLOWEST_COUNTING, counted_ns / _SLOWEST_RECORDING)
    if not mix or not _ADDED_NS.keys() <= mix.keys():
        return least
    return max(least, plain_ns - sum(ns * mix[key] for key, ns in _ADDED_NS.items()))


def difference_in_time(first: Time, second: Time, was_slowed: bool, mix: Optional[Counts],
                       traffic: Optional[Counts]) -> Optional[Difference]:
    """None if counting and noise explain it. The last three arguments are of the first pass."""
    before, after = first.get("compute_ns", 0), second.get("compute_ns", 0)
    if max(before, after) < _SHORTEST_NS:
        return None
    least = _least_native_ns(before, mix, traffic) if was_slowed else before
    is_usual, is_possible = (least / faster - _NOISE_NS <= after <= before * slower + _NOISE_NS
                             for faster, slower in (_USUAL_NOISE, _WORST_NOISE))
    times = f"computed for {si(after / 1e9, 's')}, and the first for {si(before / 1e9, 's')}"
    if not is_possible:
        return other_work(f"it {times}")
    return None if is_usual else Difference(f"the second {times}", is_certain=False)

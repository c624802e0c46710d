"""What was measured of a region, a function or a loop."""

from typing import Mapping, NamedTuple, Optional, Sequence, Tuple

from hpcprobes.roofline.limits.ceilings import DRAM
from hpcprobes.roofline.regions.merge import Team

LINE_BYTES = 64
# The levels that serve lines, each with the cache whose misses it gets.
SERVES = {"L2": "L1", "L3": "L2", DRAM: "L3"}
_SYSTEM_LIBRARIES = ("libc", "libm", "libmvec", "libstdc++", "libgfortran", "libquadmath")


class Figures(NamedTuple):
    """Counts are summed over threads and ranks, and `seconds` is elapsed time."""

    seconds: float
    flops: int
    bytes: int
    # Each host's working threads, with its share of the time.
    teams: Sequence[Tuple[Team, float]] = ()
    # `instructions` and the columns of the mix, by their names in docs/roofline-files.md.
    counts: Optional[Mapping[str, int]] = None
    # The columns of docs/roofline-traffic.md.
    traffic: Optional[Mapping[str, float]] = None
    # The sizes of the simulated caches in bytes, from L1 on.
    caches: Sequence[int] = ()
    # The fractions compute, mpi, openmp, kernel and off_cpu.
    time: Optional[Mapping[str, float]] = None
    page_faults: Optional[int] = None
    # A loop's rounds in the machine code, and how often it was entered.
    iterations: Optional[int] = None
    entries: Optional[int] = None
    # It was timed while being counted.
    slowed: bool = False
    # The name of the file that a function or a loop is in.
    module: str = ""

    @property
    def is_in_system_library(self) -> bool:
        """One that users don't build themselves."""
        return self.module.partition(".so")[0] in _SYSTEM_LIBRARIES

    @property
    def gflops(self) -> Optional[float]:
        return self.flops / self.seconds / 1e9 if self.seconds else None

    @property
    def gbytes(self) -> Optional[float]:
        return self.bytes / self.seconds / 1e9 if self.seconds else None

    @property
    def threads(self) -> float:
        return max(sum(share * sum(n for _, n in team) for team, share in self.teams), 1.0)

    @property
    def levels(self) -> Sequence[str]:
        """Those that have traffic. A machine may have no L3."""
        if not self.sampled_share:
            return ()
        return [level for level in SERVES if level != "L3" or len(self.caches) != 2]

    @property
    def sampled_share(self) -> Optional[float]:
        """Of its accesses, those whose sites were simulated. None without traffic."""
        if self.traffic is None:
            return None
        accesses = self.traffic.get("accesses", 0)
        return min(self.traffic.get("sampled_accesses", 0) / accesses, 1.0) if accesses else 1.0

    def counted(self, column: str) -> int:
        return (self.counts or {}).get(column) or 0

    def simulated(self, level: str, column: str) -> float:
        """The level's `fills`, `write_backs` or `near_misses`, in bytes."""
        return (self.traffic or {}).get(f"{level.lower()}_{column}") or 0.0

    def served(self, level: str) -> float:
        """The bytes that the level sent up, and those written back to it."""
        return self.simulated(level, "fills") + self.simulated(level, "write_backs")

    def time_in(self, part: str) -> float:
        return (self.time or {}).get(part) or 0.0

"""Merges the processes of a job, and jobs that ran one after another, into regions."""

from collections import Counter, defaultdict
from functools import lru_cache
from typing import (DefaultDict, Dict, FrozenSet, Iterable, List, NamedTuple, Optional, Sequence,
                    Tuple)

from hpcprobes.roofline.inputs import TableError
from hpcprobes.roofline.regions.metadata import Run
from hpcprobes.roofline.regions.totals import Total, add_up
from hpcprobes.roofline.samples import TYPES, Samples

MOST_REGIONS = 100_000

# The threads at each location of one host.
Team = Tuple[Tuple[str, float], ...]


class Process(NamedTuple):
    """Those of one job ran side by side."""

    job: Tuple[Optional[int], int]
    rank: Optional[int]
    path: str


class Place(NamedTuple):
    """A region's work at one location of one process."""

    path: str
    host: Optional[str]
    rank: Optional[int]
    location: str
    # None if a second pass gave the times, and had no thread there.
    seconds: Optional[float]
    flops: int
    bytes: int


# One process's totals for a region. There are several if its runs differ in host or binding.
_Work = List[Tuple[Run, Total]]
_Job = Dict[Process, _Work]


def _places(work: _Job) -> List[Place]:
    by_rank = sorted(work.items(), key=lambda item: item[0].rank or 0)
    return [Place(process.path, run.host, run.rank, at.location, at.nanoseconds / 1e9, at.flops,
                  at.bytes)
            for process, totals in by_rank for run, total in totals
            for at in total.locations.rows()]


class Region(NamedTuple):
    name: str
    calls: int
    seconds: float
    flops: int
    bytes: int
    types: Tuple[str, ...]
    ranks: int
    # Each host's team, with the share of the region's time for which it was at work.
    teams: List[Tuple[Team, float]]
    # How far the slowest location, and the thread with most flops, are above the mean.
    time_imbalance: Optional[float]
    flops_imbalance: Optional[float]
    # Where the counts came from, in PARTIAL rows too. None stands for a source that is unknown.
    sources: FrozenSet[Optional[str]]
    work: _Job
    # That of a second pass, if the times are from there.
    timed_work: Optional[_Job] = None
    # The shares of its rows' time, flops and bytes that aren't the inner calls of a recursion.
    outermost: Tuple[float, float, float] = (1.0, 1.0, 1.0)
    # Set only if some threads of its teams were idle.
    working_threads: Optional[float] = None

    @property
    def places(self) -> List[Place]:
        """They are made on demand, as all regions together may have millions."""
        seconds = {(at.rank, at.location): at.seconds for at in _places(self.timed_work or {})}
        places = _places(self.work)
        if self.timed_work:
            places = [at._replace(seconds=seconds.get((at.rank, at.location))) for at in places]
        time, flops, size = self.outermost
        return places if min(self.outermost) == 1 else [
            at._replace(seconds=at.seconds and at.seconds * time, flops=round(at.flops * flops),
                        bytes=round(at.bytes * size)) for at in places]

    @property
    def working_teams(self) -> List[Tuple[Team, float]]:
        """Without the idle threads."""
        if not self.working_threads:
            return self.teams
        working = self.working_threads / self.threads
        return [(tuple((name, round(threads * working, 6)) for name, threads in team), share)
                for team, share in self.teams]

    @property
    def bytes_estimated(self) -> Optional[bool]:
        return True if "PAPI" in self.sources else None if None in self.sources else False

    @property
    def may_be_slowed(self) -> bool:
        """Whether the exact counter was, or may have been, at work."""
        return bool(self.sources & {"EXACT", None})

    @property
    def threads(self) -> float:
        """Of all ranks together. It is a mean over time, if calls differ."""
        return round(sum(share * sum(n for _, n in team) for team, share in self.teams), 2)

    @property
    def gflops(self) -> Optional[float]:
        return self.flops / self.seconds / 1e9 if self.seconds else None

    @property
    def gbytes(self) -> Optional[float]:
        return self.bytes / self.seconds / 1e9 if self.seconds else None

    @property
    def intensity(self) -> Optional[float]:
        return self.flops / self.bytes if self.bytes else None


class Merger:
    """Takes files one by one, so that only one file's rows are in memory."""

    def __init__(self) -> None:
        self.runs: Dict[Tuple[Process, Run], None] = {}
        self._times_seen: "Counter[Tuple[Optional[int], Optional[int]]]" = Counter()
        self._work: Dict[str, _Job] = {}

    def _process(self, run: Run, path: str) -> Process:
        """A rank that comes again is of another job. A file that says nothing may be any rank."""
        if run == Run():
            return Process((None, 0), None, path)
        size = run.ranks if run.rank is not None else 0
        self._times_seen[size, run.rank] += 1
        return Process((size, self._times_seen[size, run.rank]), run.rank, path)

    def add(self, samples: Samples) -> None:
        for name in samples.regions:
            self._work.setdefault(name, {})
        if len(self._work) > MOST_REGIONS:
            raise TableError(f"{samples.path}: there are over {MOST_REGIONS:,} different labels. "
                             "Leave step numbers and the like out of them")
        processes: Dict[Tuple[Optional[int], Optional[int]], Process] = {}
        for run in samples.runs:
            if (run.ranks, run.rank) not in processes:
                processes[run.ranks, run.rank] = self._process(run, samples.path)
            self.runs[processes[run.ranks, run.rank], run] = None
        for total in add_up(samples):
            run = samples.runs[total.run]
            work = self._work[total.region].setdefault(processes[run.ranks, run.rank], [])
            work.append((run, total))

    def regions(self) -> List[Region]:
        """In the order in which they first appear."""
        return [_region(name, work) for name, work in self._work.items()]


def _sum(work: _Work, field: str) -> float:
    return sum([getattr(total, field) for _, total in work])  # type: ignore[no-any-return]


@lru_cache(maxsize=4096)
def _interned(team: Team) -> Team:
    """Most regions have the same team, and one copy serves them all."""
    return team


def _teams(job: Iterable[_Work]) -> List[Team]:
    hosts: DefaultDict[Optional[str], DefaultDict[str, float]] = defaultdict(
        lambda: defaultdict(float))
    for work in job:
        whole = sum(max(total.nanoseconds, 1) for _, total in work)
        for run, total in work:
            for at in total.locations.rows():
                hosts[run.host][at.location] += at.threads * max(total.nanoseconds, 1) / whole
    return [_interned(tuple((name, round(threads, 6)) for name, threads in team.items()))
            for team in hosts.values()]


def _slowest(jobs: Sequence[List[_Work]], field: str) -> List[float]:
    return [max([_sum(work, field) for work in job]) for job in jobs]


def _imbalance(jobs: Sequence[List[_Work]], peak: str, mean: str) -> Optional[float]:
    typical = sum(_sum(work, mean) / len(job) for job in jobs for work in job)
    return max(round(sum(_slowest(jobs, peak)) / typical - 1, 9), 0.0) if typical else None


def _region(name: str, work: _Job) -> Region:
    by_job: Dict[Tuple[Optional[int], int], List[_Work]] = {}
    for process, totals in work.items():
        by_job.setdefault(process.job, []).append(totals)
    jobs = list(by_job.values())
    times = _slowest(jobs, "nanoseconds")
    whole = sum(max(time, 1) for time in times)
    teams = [(team, max(time, 1) / whole) for job, time in zip(jobs, times) for team in _teams(job)]
    places = _places(work)
    parts = [total for each in work.values() for _, total in each]
    types = {kind for total in parts for kind in total.types}
    sources = {total.source if kind == "PARTIAL" else kind
               for total in parts for kind in total.types}
    # One thread that wanders between locations is no team.
    is_team = len(places) > len(jobs) and sum(
        share * threads for team, share in teams for _, threads in team) > 1.001
    return Region(
        name=name, calls=int(sum(_slowest(jobs, "calls"))), seconds=sum(times) / 1e9,
        flops=sum(place.flops for place in places), bytes=sum(place.bytes for place in places),
        types=tuple(kind for kind in TYPES if kind in types), ranks=max(map(len, jobs)),
        teams=teams, sources=frozenset(sources), work=work,
        time_imbalance=_imbalance(jobs, "nanoseconds", "mean_nanoseconds") if is_team else None,
        flops_imbalance=_imbalance(jobs, "peak_flops", "mean_flops") if is_team else None)

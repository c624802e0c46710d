"""A profiled run as a whole: how long it took, on what, and where its threads' time went."""

import os
from itertools import accumulate
from typing import Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

from hpcprobes.reporting.units import counted, percent
from hpcprobes.roofline import waiting
from hpcprobes.roofline.profile.files import Process
from hpcprobes.roofline.profile.merge import Pass
from hpcprobes.roofline.regions.measurement import mixed_processors

_NOTABLE_SHARE = 0.05
_MOST_REASONS = 5


class Overview(NamedTuple):
    """It covers the processes and threads that did work."""

    processes: List[Process]
    # For which any of them ran.
    seconds: float
    ranks: int
    hosts: int
    # That ran side by side.
    threads: int
    time: Dict[str, int]
    busy: Optional[str]

    @property
    def programs(self) -> List[str]:
        return list(dict.fromkeys(os.path.basename(process.program or "unknown")
                                  for process in self.processes))

    def share_of(self, key: str) -> float:
        """Of the processor time."""
        return self.time.get(key, 0) / max(waiting.on_cpu(self.time), 1)


def _wall_ns(processes: Sequence[Process]) -> int:
    total = end = 0
    for start, stop in sorted((each.start_ns, each.start_ns + each.elapsed_ns)
                              for each in processes):
        total += max(stop - max(start, end), 0)
        end = max(end, stop)
    return total


def _most_at_once(working: Sequence[Tuple[Process, List[int]]]) -> int:
    """Of the working threads. The ends of their lives are trimmed, as one may start its successor
    just before it ends."""
    changes = []
    for process, indexes in working:
        for thread in map(process.threads.__getitem__, indexes):
            start = thread.start_ns or process.start_ns
            life = max(min(thread.elapsed_ns, process.elapsed_ns) or process.elapsed_ns, 1)
            changes += [(start + life // 50, 1), (start + life - life // 50, -1)]
    return max(accumulate(change for _, change in sorted(changes)), default=1)


def _ranks(processes: Sequence[Process]) -> Tuple[int, int]:
    """How many there are, and how many the launcher started."""
    found = len({process.run.rank for process in processes} - {None})
    return found, max((process.run.ranks or 0 for process in processes), default=0)


def overview_of(run: Pass) -> Overview:
    working = run.working()
    processes = [process for process, _ in working] or run.processes
    threads = [process.threads[index] for process, indexes in working for index in indexes]
    wall = _wall_ns(processes)
    found, started = _ranks(run.processes)
    loads = []
    for process in run.processes:
        time = waiting.added(thread.time for thread in process.threads)
        loads.append(waiting.Load(process.run.host, process.elapsed_ns,
                                  waiting.on_cpu(time) + time.get("overhead_ns", 0),
                                  time.get("run_queue_ns", 0), process.machine_cpu_ns))
    return Overview(processes, wall / 1e9, max(found, 1),
                    len({process.run.host for process in processes}),
                    _most_at_once(working),
                    waiting.added(thread.time for thread in threads),
                    waiting.busy_machine(loads, found >= started))


def warnings_of(run: Pass, overview: Overview) -> Iterator[str]:
    found, started = _ranks(run.processes)
    if 0 < found < started:
        yield (f"only {found:,} of the job's {counted(started, 'rank')} are in the profile. If the "
               "others ran on other nodes, start each rank through roofline-record, with a folder "
               "that all nodes see: mpiexec roofline-record -o FOLDER -- PROGRAM")
    cut = [process for process in overview.processes if not process.has_ended]
    if cut:
        others = f" and {counted(len(cut) - 1, 'other')}" * (len(cut) > 1)
        yield (f"the process of {cut[0].path}{others} was killed or is still running, so up to its "
               "last 10 s are missing")
    yield from mixed_processors([process.run for process in overview.processes])
    reasons = dict.fromkeys(reason for each in overview.processes for reason in each.not_counted)
    yield from (f"not counted: {reason.rstrip('.')}" for reason in list(reasons)[:_MOST_REASONS])
    if overview.share_of("unsampled_ns") >= _NOTABLE_SHARE and overview.seconds > 0.1:
        yield (f"{percent(overview.share_of('unsampled_ns'))} of the time has no samples, so it "
               "is in no function")

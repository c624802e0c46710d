"""Whether a job had its nodes to itself, by their CPU time."""

from typing import List, NamedTuple, Optional

from hpcprobes.pmmpi.analysis.intervals import TOTAL
from hpcprobes.pmmpi.analysis.nodes import Node, sum_of_known

_LEAST_SHARE, _MOST_OTHER_WORK = 0.9, 0.1
# The kernel counts a node's CPU time in ticks of 10 ms, which says little about a shorter run.
_SHORTEST_SECONDS = 0.5


class Sharing(NamedTuple):
    # The job's part of its nodes' busy CPU time.
    cpu_share: float
    # The nodes that were busy with other work, if the job's share is low.
    shared: List[Node]
    # An estimate for a job with such nodes: their energy goes by its share of each.
    job_joules: Optional[float]


def _share(nodes: List[Node]) -> Optional[float]:
    job = busy = 0.0
    for node in nodes:
        times = node.metadata.cpu_times
        if times:
            job, busy = job + min(times.job, times.busy), busy + times.busy
    return job / busy if busy > 0 else None


def _has_other_work(node: Node) -> bool:
    times = node.metadata.cpu_times
    return bool(times and node.usage.seconds >= _SHORTEST_SECONDS
                and times.busy - times.job > _MOST_OTHER_WORK * times.all)


def sharing(nodes: List[Node]) -> Optional[Sharing]:
    """None if the log doesn't say."""
    share = _share(nodes)
    if share is None:
        return None
    shared = [node for node in nodes if share < _LEAST_SHARE and _has_other_work(node)]
    parts = [node.usage.joules[TOTAL] * ((_share([node]) or 0) if _has_other_work(node) else 1)
             for node in nodes]
    return Sharing(share, shared, sum_of_known(parts) if shared else None)

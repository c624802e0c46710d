"""The nodes whose mean power stands out from that of their like."""

import math
from collections import defaultdict
from statistics import median
from typing import Any, Dict, List, NamedTuple

from hpcprobes.pmmpi.analysis.nodes import Node

_FEWEST_NODES = 3
_LEAST_DEVIATION = 0.1
# Iglewicz and Hoaglin's limit of 3.5 for the modified z-score.
_MEDIAN_DEVIATIONS = 3.5 / 0.6745


class Outlier(NamedTuple):
    node: Node
    # A signed fraction of the median.
    deviation: float


def _among(nodes: List[Node]) -> List[Outlier]:
    usual = median(node.watts for node in nodes)
    if usual <= 0:
        return []
    each = [Outlier(node, node.watts / usual - 1) for node in nodes]
    limit = max(_LEAST_DEVIATION, _MEDIAN_DEVIATIONS * median(abs(one.deviation) for one in each))
    # A counter may be one refresh behind at either end of the run.
    return [one for one in each
            if abs(one.deviation) > limit + one.node.refresh / one.node.usage.seconds]


def comparable_groups(nodes: List[Node]) -> List[List[Node]]:
    """Nodes are compared only if their totals cover the same."""
    alike: Dict[Any, List[Node]] = defaultdict(list)
    for node in nodes:
        if not math.isnan(node.watts):
            kind = node.parts, node.metadata.scope, node.is_model, len(node.accelerator_joules)
            alike[kind].append(node)
    return [group for group in alike.values() if len(group) >= _FEWEST_NODES]


def outliers(nodes: List[Node]) -> List[Outlier]:
    """The farthest first."""
    found = (outlier for group in comparable_groups(nodes) for outlier in _among(group))
    return sorted(found, key=lambda outlier: -abs(outlier.deviation))

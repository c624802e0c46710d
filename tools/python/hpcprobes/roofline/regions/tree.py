"""Regions as their details correct them, and the tree in which they nest."""

from collections import defaultdict
from typing import DefaultDict, Dict, List, Mapping, NamedTuple, Optional, Sequence

from hpcprobes.roofline.regions.details import Details, Label, Path
from hpcprobes.roofline.regions.merge import Region

# Details that cover less of a region's work than this can't speak for its rows.
_LEAST_COVERED = 0.95


class Node(NamedTuple):
    """A region under one chain of parents. Its parent comes before it in the tree."""

    name: str
    parent: Optional[int]
    depth: int
    calls: int
    seconds: float
    own_seconds: float
    flops: int
    bytes: int

    @staticmethod
    def of(region: Region) -> "Node":
        """For a region whose nesting is unknown."""
        return Node(region.name, None, 0, region.calls, region.seconds, region.seconds,
                    region.flops, region.bytes)


def fits(region: Region, label: Label) -> bool:
    """Details may cover fewer stops than the rows of a killed job, but never more."""
    return label.every["flops"] <= region.flops and label.every["bytes"] <= region.bytes


def covers(region: Region, label: Label) -> bool:
    return label.outermost["bytes"] >= _LEAST_COVERED * region.bytes


def corrected(region: Region, label: Label) -> Region:
    """A recursion counts once, an idle thread is imbalance, and a PARTIAL row has its source."""
    every, outermost = label.every, label.outermost
    kept = {key: outermost[key] / every[key] if every[key] else 1.0 for key in ("flops", "bytes")}
    slowest = max(label.every_ns.values(), default=0)
    kept["ns"] = max(label.outermost_ns.values(), default=0) / slowest if slowest else 1.0
    imbalance = region.flops_imbalance
    if label.mean_flops:
        imbalance = max(imbalance or 0.0, round(label.peak_flops / label.mean_flops - 1, 9))
    working = None
    if label.idle_ns and outermost["ns"]:
        working = min(label.working_ns / outermost["ns"] * region.ranks, region.threads)
    return region._replace(
        seconds=region.seconds * kept["ns"],
        flops=region.flops - every["flops"] + outermost["flops"],
        bytes=region.bytes - every["bytes"] + outermost["bytes"],
        outermost=(kept["ns"], kept["flops"], kept["bytes"]), flops_imbalance=imbalance,
        working_threads=working and round(working, 2),
        sources=region.sources - {None} | label.sources if None in region.sources
        else region.sources)


def _node(path: Path, sums: Mapping[str, int], region: Region, label: Label) -> Node:
    """It has its share of the region, whose time is that of the slowest rank."""
    per_ns = region.seconds / label.outermost["ns"] if label.outermost["ns"] else 0.0
    calls = round(region.calls * sums["calls"] / max(label.every["calls"], 1))
    return Node(path[-1], None, len(path) - 1, max(calls, 1), sums["ns"] * per_ns,
                min(max(sums["own_ns"], 0), sums["ns"]) * per_ns, sums["flops"], sums["bytes"])


def build_tree(regions: Sequence[Region], details: Details, timed: Mapping[str, Details],
               ) -> List[Node]:
    """Depth first, with the longest of siblings first. `timed` has, for a region that a second
    pass timed, that pass's details. Empty if there are no details."""
    by_name = {region.name: region for region in regions if region.name in details.labels}
    children: DefaultDict[Path, Dict[Path, Node]] = defaultdict(dict)
    for path, sums in details.tree.items():
        if all(name in by_name for name in path):
            clock = timed.get(path[-1], details)
            clock = clock if path in clock.tree else details
            node = _node(path, clock.tree[path], by_name[path[-1]], clock.labels[path[-1]])
            children[path[:-1]][path] = node._replace(flops=sums["flops"], bytes=sums["bytes"])
    placed = {path[-1] for siblings in children.values() for path in siblings}
    for region in regions if placed else ():
        if region.name not in placed:
            children[()][region.name,] = Node.of(region)

    def by_time(parent: Path) -> List[Path]:
        return sorted(children[parent], key=lambda path: children[parent][path].seconds)

    tree: List[Node] = []
    indexes: Dict[Path, int] = {}
    pending = by_time(())
    while pending:
        path = pending.pop()
        indexes[path] = len(tree)
        tree.append(children[path[:-1]][path]._replace(parent=indexes.get(path[:-1])))
        pending += by_time(path)
    return tree

"""A run's totals for other programs: all of them, as JSON and as rows of CSV."""

from typing import Any, Dict, Iterator, List, Optional, Sequence

from hpcprobes.pmmpi.analysis.intervals import ACCELERATORS, COLUMNS, DOMAINS, TOTAL
from hpcprobes.pmmpi.analysis.outliers import outliers
from hpcprobes.pmmpi.analysis.timeline import Timeline
from hpcprobes.pmmpi.analysis.totals import Breakdown, Node, Totals, Usage
from hpcprobes.pmmpi.views import messages
from hpcprobes.reporting.tables import Value

JSON_FORMAT = 1
_FIGURES = ("seconds", *(f"{name}_j" for name in COLUMNS), "mean_w")
CSV_HEADINGS = ("run", "kind", "id", "name", *_FIGURES, "estimated", "simulated", "covers")


def _figures(usage: Usage) -> Dict[str, Any]:
    return dict(zip(_FIGURES, (usage.seconds, *map(usage.joules.get, COLUMNS), usage.watts())))


def _waiting(usage: Optional[Usage]) -> Optional[Dict[str, Any]]:
    return _figures(usage) if usage else None


def _node(node: Node) -> Dict[str, Any]:
    return {
        "rank": node.rank, "name": node.metadata.name, **_figures(node.usage), "mean_w": node.watts,
        "estimated": node.estimated, "simulated": node.metadata.simulated,
        "covers": messages.node_covers(node), "source": node.metadata.source,
        "each_accelerator_j": node.accelerator_joules, "max_c": node.hottest,
        "barriers": _waiting(node.waiting), "unknown_seconds": node.unknown_seconds,
    }


def _breakdown(breakdown: Breakdown, key: str) -> Iterator[Dict[str, Any]]:
    for index, label in enumerate(breakdown.labels):
        yield {key: int(label), **_figures(breakdown.usage(index))}


def _timeline(line: Timeline) -> Dict[str, List[float]]:
    return {"edges_s": line.edges.tolist(),
            **{f"{name}_w": line.mean[name].tolist() for name in COLUMNS},
            "lowest_w": line.lowest.tolist(), "highest_w": line.highest.tolist()}


def as_json(totals: Totals, line: Timeline) -> Dict[str, Any]:
    return {
        "run": totals.run.number, "program": totals.run.metadata.program,
        "started_unix_time": totals.started, **_figures(totals.usage),
        "estimated": totals.estimated, "simulated": totals.simulated,
        "unfinished": totals.unfinished, "covers": messages.covers(totals),
        "nodes_measured": {name: totals.nodes_with(name) for name in DOMAINS},
        "barriers": _waiting(totals.waiting),
        "outliers": [{"rank": one.node.rank, "deviation": one.deviation}
                     for one in outliers(totals.nodes)],
        "warnings": messages.warnings(totals),
        "nodes": [_node(node) for node in totals.nodes],
        "steps": list(_breakdown(totals.steps, "step")),
        "substeps": list(_breakdown(totals.substeps, "substep")),
        "timeline": _timeline(line),
    }


def _csv_items(totals: Totals) -> Iterator[Dict[str, Any]]:
    yield {"kind": "job", "name": totals.run.metadata.program, **_figures(totals.usage)}
    if totals.waiting:
        yield {"kind": "barriers", **_figures(totals.waiting)}
    for node in totals.nodes:
        item = _node(node)
        yield {"kind": "node", "id": node.rank, **item}
        for index, joules in enumerate(node.accelerator_joules):
            usage = Usage(node.usage.seconds, {TOTAL: joules, ACCELERATORS: joules})
            yield {**item, "kind": "accelerator", "id": f"{node.rank}:{index}", **_figures(usage),
                   "covers": "one accelerator"}
    for kind, breakdown in ("step", totals.steps), ("substep", totals.substeps):
        yield from ({"kind": kind, **item} for item in _breakdown(breakdown, "id"))


def as_rows(totals: Totals) -> Iterator[Sequence[Value]]:
    common = {"run": totals.run.number, "estimated": totals.estimated,
              "simulated": totals.simulated, "covers": messages.covers(totals)}
    for item in _csv_items(totals):
        yield [item.get(heading, common.get(heading)) for heading in CSV_HEADINGS]

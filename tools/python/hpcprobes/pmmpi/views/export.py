"""A run's totals for other programs: all of them, as JSON and as rows of CSV."""

from typing import Any, Dict, Iterator, List, Optional, Sequence, Tuple

from hpcprobes.pmmpi.analysis.breakdown import Breakdown
from hpcprobes.pmmpi.analysis.footprint import Factors, Footprint
from hpcprobes.pmmpi.analysis.intervals import ACCELERATORS, COLUMNS, DOMAINS, TOTAL
from hpcprobes.pmmpi.analysis.nodes import Node, Usage
from hpcprobes.pmmpi.analysis.outliers import outliers
from hpcprobes.pmmpi.analysis.sharing import sharing
from hpcprobes.pmmpi.analysis.timeline import Timeline
from hpcprobes.pmmpi.analysis.totals import PHASES, STEPS, Totals
from hpcprobes.pmmpi.phase_log import NO_PHASE
from hpcprobes.pmmpi.views import messages, problems
from hpcprobes.reporting.tables import Value

JSON_FORMAT = 1
_FIGURES = ("seconds", *(f"{name}_j" for name in COLUMNS), "mean_w")
CSV_HEADINGS = ("run", "kind", "id", "name", *_FIGURES, "estimated", "simulated", "covers",
                "label", "status", "peak_w", "cpu_share", *Footprint._fields)

Item = Dict[str, Any]


def _figures(usage: Usage) -> Item:
    return dict(zip(_FIGURES, (usage.seconds, *map(usage.joules.get, COLUMNS), usage.watts())))


def _waiting(usage: Optional[Usage]) -> Optional[Item]:
    return _figures(usage) if usage else None


def _job(totals: Totals, factors: Factors) -> Item:
    shares = sharing(totals.nodes)
    return {**_figures(totals.usage), "mean_w": totals.mean_watts, "peak_w": totals.peak_watts,
            "cpu_share": shares and shares.cpu_share, "job_part_j": shares and shares.job_joules,
            **factors.footprint(totals.usage.joules[TOTAL])._asdict()}


def _node(node: Node) -> Item:
    return {
        "rank": node.rank, "name": node.metadata.name, **_figures(node.usage), "mean_w": node.watts,
        "estimated": node.estimated, "simulated": node.metadata.simulated,
        "covers": messages.node_covers(node), "source": node.metadata.source,
        "each_accelerator_j": node.accelerator_joules, "max_c": node.hottest,
        "barriers": _waiting(node.waiting), "unknown_seconds": node.unknown_seconds,
    }


def _labelled(breakdown: Breakdown) -> Iterator[Tuple[int, Item]]:
    for index, label in enumerate(breakdown.labels):
        yield int(label), _figures(breakdown.usage(index))


def _numbered(breakdown: Breakdown, key: str) -> Iterator[Item]:
    return ({key: label, **figures} for label, figures in _labelled(breakdown))


def _phases(totals: Totals) -> Iterator[Item]:
    return ({"name": totals.phase_names[label], **figures}
            for label, figures in _labelled(totals.phases) if label != NO_PHASE)


def _borrowed(totals: Totals, name: str) -> Optional[Item]:
    return dict(zip(("from_rank", "by_ranks"), totals.borrowed.get(name, ()))) or None


def _timeline(line: Timeline) -> Dict[str, List[float]]:
    return {"edges_s": line.edges.tolist(),
            **{f"{name}_w": line.mean[name].tolist() for name in COLUMNS},
            "lowest_w": line.lowest.tolist(), "highest_w": line.highest.tolist()}


def timeline_spans(totals: Totals) -> Iterator[Item]:
    powers = _timeline(totals.timeline)
    edges = powers.pop("edges_s")
    for start, end, *watts in zip(edges, edges[1:], *powers.values()):
        yield {"run": totals.run.number, "start_s": start, "end_s": end, **dict(zip(powers, watts))}


def as_json(totals: Totals, factors: Factors) -> Item:
    """Its long lists are iterators."""
    about = totals.run.metadata
    return {
        "run": totals.run.number, "program": about.program, "command": about.command,
        "ranks": about.ranks, "job_id": about.job_id, "label": about.label,
        "started_unix_time": totals.started, **_job(totals, factors),
        "estimated": totals.estimated, "simulated": totals.simulated,
        "unfinished": totals.unfinished, "status": totals.status.value,
        "covers": messages.covers(totals),
        "nodes_measured": {name: totals.nodes_with(name) for name in DOMAINS},
        "barriers": _waiting(totals.waiting),
        "outliers": [{"rank": one.node.rank, "deviation": one.deviation}
                     for one in outliers(totals.nodes)],
        "warnings": problems.warnings(totals),
        "nodes": map(_node, totals.nodes),
        "steps": _numbered(totals.steps, "step"), "steps_borrowed": _borrowed(totals, STEPS),
        "substeps": _numbered(totals.substeps, "substep"),
        "phases": _phases(totals), "phases_borrowed": _borrowed(totals, PHASES),
        "timeline": _timeline(totals.timeline),
    }


def _csv_items(totals: Totals, factors: Factors) -> Iterator[Item]:
    yield {"kind": "job", "name": totals.run.metadata.program, **_job(totals, factors)}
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
        yield from ({"kind": kind, **item} for item in _numbered(breakdown, "id"))
    yield from ({"kind": "phase", **item} for item in _phases(totals))


def as_rows(totals: Totals, factors: Factors) -> Iterator[Sequence[Value]]:
    common = {"run": totals.run.number, "estimated": totals.estimated,
              "simulated": totals.simulated, "covers": messages.covers(totals),
              "label": totals.run.metadata.label, "status": totals.status.value}
    for item in _csv_items(totals, factors):
        yield [item.get(heading, common.get(heading)) for heading in CSV_HEADINGS]

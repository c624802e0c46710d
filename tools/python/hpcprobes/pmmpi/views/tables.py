"""A run's totals as tables for people, without the columns that would say nothing."""

from typing import List, NamedTuple, Sequence

import numpy as np

from hpcprobes.pmmpi.analysis.intervals import DOMAINS, NODE, TOTAL
from hpcprobes.pmmpi.analysis.outliers import outliers
from hpcprobes.pmmpi.analysis.totals import Breakdown, Node, Totals, Usage, ratio
from hpcprobes.pmmpi.log import Floats, Indices
from hpcprobes.pmmpi.runs import BASELINE_STEP
from hpcprobes.pmmpi.views import messages
from hpcprobes.reporting.tables import Table
from hpcprobes.reporting.units import MISSING, counted, number, percent, si


class Section(NamedTuple):
    heading: str
    table: Table


def parts_of(totals: Totals) -> List[str]:
    """The domains that say more than the total does."""
    measured = [name for name in DOMAINS if totals.nodes_with(name)]
    return [name for name in measured if name != NODE] if len(measured) > 1 else []


def _table(headings: Sequence[str], align: str, rows: Sequence[Sequence[str]]) -> Table:
    kept = [index for index in range(len(headings)) if any(row[index] != MISSING for row in rows)]
    return Table([headings[index] for index in kept], "".join(align[index] for index in kept),
                 [[row[index] for index in kept] for row in rows])


def _share(joules: float, totals: Totals) -> str:
    return percent(ratio(joules, totals.usage.joules[TOTAL]))


def _heading(noun: str, count: int, most: int, which: str) -> str:
    if count <= most:
        return f"{noun.capitalize()}s"
    return f"The {most:,} of {counted(count, noun)} with {which}"


def _by_energy(joules: Floats) -> Indices:
    return np.argsort(-np.nan_to_num(joules), kind="stable")


def overview(runs: Sequence[Totals]) -> Table:
    rows = [[str(totals.run.number), totals.run.metadata.program or MISSING,
             messages.started(totals) or MISSING, f"{len(totals.nodes):,}",
             si(totals.usage.seconds, "s"), si(totals.usage.joules[TOTAL], "J"),
             si(totals.usage.watts(), "W"),
             messages.marked(messages.covers(totals), totals) + "; unfinished" * totals.unfinished]
            for totals in runs]
    return _table(("run", "program", "started", "nodes", "time", "energy", "mean power", "covers"),
                  "><<>>>><", rows)


def domains(totals: Totals) -> List[Section]:
    if not parts_of(totals):
        return []
    joules, count = totals.usage.joules, len(totals.nodes)
    rows = [[messages.NAMES[name], si(joules[name], "J"), _share(joules[name], totals),
             si(totals.usage.watts(name), "W"),
             "all" if totals.nodes_with(name) == count else f"{totals.nodes_with(name):,}"]
            for name in DOMAINS if totals.nodes_with(name)]
    return [Section("Domains", _table(("domain", "energy", "share", "mean power", "nodes"),
                                      "<>>>>", rows))]


def _breakdown(totals: Totals, breakdown: Breakdown, noun: str, most: int) -> Section:
    parts = parts_of(totals)
    is_start = (breakdown.labels == BASELINE_STEP) & (breakdown is totals.steps)
    own = np.flatnonzero(~is_start)
    costliest = own[_by_energy(breakdown.joules[TOTAL][own])[:most]]
    rows = []
    for index in np.union1d(np.flatnonzero(is_start), costliest):
        usage = breakdown.usage(index)
        rows.append(["start" if is_start[index] else str(int(breakdown.labels[index])),
                     si(usage.seconds, "s"), si(usage.joules[TOTAL], "J"),
                     _share(usage.joules[TOTAL], totals), si(usage.watts(), "W"),
                     *_part_cells(usage, parts)])
    headings = [noun, "time", "energy", "share", "mean power", *_part_names(parts)]
    return Section(_heading(noun, len(own), most, "the most energy"),
                   _table(headings, "<" + ">" * len(headings), rows))


def _part_names(parts: Sequence[str]) -> List[str]:
    return [messages.NAMES[name] for name in parts]


def _part_cells(usage: Usage, parts: Sequence[str]) -> List[str]:
    return [si(usage.joules[name], "J") for name in parts]


def has_steps(totals: Totals) -> bool:
    return bool((totals.steps.labels != BASELINE_STEP).sum() > 1)


def steps(totals: Totals, most: int) -> List[Section]:
    return [_breakdown(totals, totals.steps, "step", most)] if has_steps(totals) else []


def substeps(totals: Totals, most: int) -> List[Section]:
    if len(totals.substeps) < 2:
        return []
    return [_breakdown(totals, totals.substeps, "sub-step", most)]


def _extremes(nodes: List[Node], most: int) -> List[Node]:
    if len(nodes) <= most:
        return nodes
    order = _by_energy(np.array([node.usage.joules[TOTAL] for node in nodes]))
    return [nodes[index] for index in [*order[:most // 2], *order[-most // 2:]]]


def nodes(totals: Totals, most: int) -> List[Section]:
    parts = parts_of(totals)
    deviations = {one.node.rank: messages.deviation(one) for one in outliers(totals.nodes)}
    are_mixed = len(set(map(messages.node_covers, totals.nodes))) > 1
    rows = [[node.metadata.name or MISSING, str(node.rank), si(node.usage.seconds, "s"),
             si(node.usage.joules[TOTAL], "J"), si(node.watts, "W"),
             *_part_cells(node.usage, parts),
             si(node.waiting.seconds if node.waiting else None, "s"), number(node.hottest, 2),
             deviations.get(node.rank, MISSING),
             messages.node_covers(node) if are_mixed else MISSING]
            for node in _extremes(totals.nodes, most)]
    headings = ["node", "rank", "time", "energy", "mean power", *_part_names(parts), "waited",
                "max C", "stands out", "covers"]
    return [Section(_heading("node", len(totals.nodes), most, "the most and the least energy"),
                    _table(headings, "<" + ">" * (len(headings) - 2) + "<", rows))]


def accelerators(totals: Totals, most: int) -> List[Section]:
    """Each column is one place in the nodes."""
    count = max(len(node.accelerator_joules) for node in totals.nodes)
    if count < 2:
        return []
    fitted = [node for node in totals.nodes if node.accelerator_joules]
    rows = [[messages.name_of(node), *(si(joules, "J") for joules in node.accelerator_joules),
             *[MISSING] * (count - len(node.accelerator_joules))]
            for node in _extremes(fitted, most)]
    heading = "Each accelerator" + (f", on {most:,} of the nodes" if len(fitted) > most else "")
    return [Section(heading, Table(["node", *map(str, range(count))], "<" + ">" * count, rows))]

"""A run's totals as tables for people, without the columns that would say nothing."""

from typing import List, Mapping, NamedTuple, Sequence

import numpy as np

from hpcprobes.pmmpi.analysis.breakdown import Breakdown
from hpcprobes.pmmpi.analysis.intervals import DOMAINS, NODE, TOTAL
from hpcprobes.pmmpi.analysis.nodes import Node, Usage, ratio
from hpcprobes.pmmpi.analysis.outliers import outliers
from hpcprobes.pmmpi.analysis.totals import Totals
from hpcprobes.pmmpi.phase_log import NO_PHASE
from hpcprobes.pmmpi.records import BASELINE_STEP, Floats, Indices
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


def without_empty_columns(headings: Sequence[str], align: str,
                          rows: Sequence[Sequence[str]]) -> Table:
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
             totals.run.metadata.label or MISSING, messages.started(totals) or MISSING,
             f"{len(totals.nodes):,}", si(totals.usage.seconds, "s"),
             si(totals.usage.joules[TOTAL], "J"), si(totals.mean_watts, "W"),
             "; ".join(filter(None, [messages.marked(messages.covers(totals), totals),
                                     messages.ending(totals)]))]
            for totals in runs]
    return without_empty_columns(
        ("run", "program", "label", "started", "nodes", "time", "energy", "mean power", "covers"),
        "><<<>>>><", rows)


def domains(totals: Totals) -> List[Section]:
    if not parts_of(totals):
        return []
    joules, count = totals.usage.joules, len(totals.nodes)
    rows = [[messages.NAMES[name], si(joules[name], "J"), _share(joules[name], totals),
             si(totals.usage.watts(name), "W"),
             "all" if totals.nodes_with(name) == count else f"{totals.nodes_with(name):,}"]
            for name in DOMAINS if totals.nodes_with(name)]
    headings = ("domain", "energy", "share", "mean power", "nodes")
    return [Section("Domains", without_empty_columns(headings, "<>>>>", rows))]


def _breakdown(totals: Totals, breakdown: Breakdown, noun: str, count: int,
               names: Mapping[int, str], most: int) -> Section:
    """`names` are those of the rows to show, by their place in the breakdown."""
    parts = parts_of(totals)
    rows = []
    for index, name in names.items():
        usage = breakdown.usage(index)
        rows.append([name, si(usage.seconds, "s"), si(usage.joules[TOTAL], "J"),
                     _share(usage.joules[TOTAL], totals), si(usage.watts(), "W"),
                     *_part_cells(usage, parts)])
    headings = [noun, "time", "energy", "share", "mean power", *_part_names(parts)]
    return Section(_heading(noun, count, most, "the most energy"),
                   without_empty_columns(headings, "<" + ">" * len(headings), rows))


def _numbered(totals: Totals, breakdown: Breakdown, noun: str, most: int) -> Section:
    is_start = (breakdown.labels == BASELINE_STEP) & (breakdown is totals.steps)
    own = np.flatnonzero(~is_start)
    costliest = own[_by_energy(breakdown.joules[TOTAL][own])[:most]]
    names = {index: "start" if is_start[index] else str(int(breakdown.labels[index]))
             for index in np.union1d(np.flatnonzero(is_start), costliest).tolist()}
    return _breakdown(totals, breakdown, noun, len(own), names, most)


def _part_names(parts: Sequence[str]) -> List[str]:
    return [messages.NAMES[name] for name in parts]


def _part_cells(usage: Usage, parts: Sequence[str]) -> List[str]:
    return [si(usage.joules[name], "J") for name in parts]


def has_steps(totals: Totals) -> bool:
    return bool((totals.steps.labels != BASELINE_STEP).sum() > 1)


def steps(totals: Totals, most: int) -> List[Section]:
    return [_numbered(totals, totals.steps, "step", most)] if has_steps(totals) else []


def substeps(totals: Totals, most: int) -> List[Section]:
    if len(totals.substeps) < 2:
        return []
    return [_numbered(totals, totals.substeps, "sub-step", most)]


def has_phases(totals: Totals) -> bool:
    return bool((totals.phases.labels != NO_PHASE).any())


def costliest_phases(totals: Totals, most: int) -> Mapping[int, str]:
    """Their names by their place in the breakdown, from the most energy down, and then the rest."""
    labels = totals.phases.labels.astype(int)
    order = _by_energy(totals.phases.joules[TOTAL])
    shown = [*order[labels[order] != NO_PHASE][:most], *np.flatnonzero(labels == NO_PHASE)]
    names = ["(no phase)" if name is None else name for name in totals.phase_names]
    return {int(index): names[labels[index]] for index in shown}


def phases(totals: Totals, most: int) -> List[Section]:
    count, names = int((totals.phases.labels != NO_PHASE).sum()), costliest_phases(totals, most)
    return [_breakdown(totals, totals.phases, "phase", count, names, most)] if count else []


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
                    without_empty_columns(headings, "<" + ">" * (len(headings) - 2) + "<", rows))]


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

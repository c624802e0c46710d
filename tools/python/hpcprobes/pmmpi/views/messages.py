"""What a report says in words about a run's totals."""

import math
import shlex
import time
from collections import Counter
from typing import Iterator, List, Optional, Sequence, Tuple

from hpcprobes.pmmpi.analysis.footprint import Factors
from hpcprobes.pmmpi.analysis.intervals import ACCELERATORS, CPU, MEMORY, NODE, TOTAL
from hpcprobes.pmmpi.analysis.nodes import Node, ratio
from hpcprobes.pmmpi.analysis.outliers import Outlier, comparable_groups, outliers
from hpcprobes.pmmpi.analysis.sharing import Sharing, sharing
from hpcprobes.pmmpi.analysis.totals import Totals
from hpcprobes.pmmpi.owners import Status
from hpcprobes.reporting.text import shortened
from hpcprobes.reporting.units import counted, number, percent, si

NAMES = {TOTAL: "total", NODE: "whole node", CPU: "CPU", MEMORY: "memory",
         ACCELERATORS: "accelerators"}
_NODE_METERS = {"platform": "the platform, as RAPL's psys meters it",
                "modules": "the CPU and GPU modules, without the rest of the node"}
_ENDINGS = {Status.FINISHED: None, Status.RUNNING: "still running", Status.KILLED: "killed",
            Status.UNKNOWN: "unfinished"}
_MOST_NAMED, _LONGEST_COMMAND = 5, 250


def name_of(node: Node) -> str:
    return node.metadata.name or f"rank {node.rank}"


def listed(words: Sequence[str]) -> str:
    if len(words) > _MOST_NAMED:
        words = [*words[:_MOST_NAMED], f"{len(words) - _MOST_NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def names(nodes: Sequence[Node]) -> str:
    return listed([name_of(node) for node in nodes])


def mark_of(nodes: Sequence[Node]) -> str:
    """For every place that shows their figures. Empty if all were really measured."""
    words = []
    if any(node.estimated for node in nodes):
        words.append("ESTIMATE" if all(node.is_model for node in nodes) else "partly an ESTIMATE")
    return ", ".join(words + ["SIMULATED"] * any(node.metadata.simulated for node in nodes))


def mark(totals: Totals) -> str:
    return mark_of(totals.nodes)


def marked(text: str, totals: Totals) -> str:
    return f"{text} ({mark(totals)})" if mark(totals) else text


def node_covers(node: Node) -> str:
    if node.is_model:
        return "the whole node, as an estimate from CPU use"
    if node.parts == (NODE,):
        return _NODE_METERS.get(node.metadata.scope or "", "the whole node")
    names = dict(NAMES, cpu="CPU sockets") if node.metadata.scope == "sockets" else NAMES
    return listed([names[part] for part in node.parts]) or "nothing"


def covers(totals: Totals) -> str:
    kinds = Counter(map(node_covers, totals.nodes)).most_common()
    text = kinds[0][0] if len(kinds) == 1 else "; ".join(
        f"{kind} on {counted(count, 'node')}" for kind, count in kinds)
    unmetered = sum(NODE not in node.parts and bool(node.parts) for node in totals.nodes)
    if not unmetered:
        return text
    who = "this node has" if len(totals.nodes) == 1 else \
        "these nodes have" if unmetered == len(totals.nodes) else \
        f"{counted(unmetered, 'node')} {'has' if unmetered == 1 else 'have'}"
    sound = "sound " * any(node.meter_reads_low for node in totals.nodes)
    return f"{text}; {who} no {sound}whole-node meter"


def started(totals: Totals) -> Optional[str]:
    if totals.started is None or not 0 <= totals.started < 2**37:
        return None
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(totals.started))


def title(totals: Totals) -> str:
    nodes = counted(len(totals.nodes), "node")
    program = totals.run.metadata.program
    return f"Run {totals.run.number}: " + (f"{program} on {nodes}" if program else nodes)


def ending(totals: Totals) -> Optional[str]:
    is_cut_short = totals.unfinished and totals.status is Status.FINISHED
    return "until its records end" if is_cut_short else _ENDINGS[totals.status]


def energy_words(joules: float, nodes: Sequence[Node]) -> str:
    if math.isnan(joules):
        return "not measured"
    return "at least " * any(node.lacks_energy for node in nodes) + _amount(joules)


def _amount(joules: float) -> str:
    return f"{si(joules, 'J')}, or {si(joules / 3600, 'Wh')}"


def _energy(totals: Totals) -> str:
    joules = totals.usage.joules[TOTAL]
    words = energy_words(joules, totals.nodes)
    return words if math.isnan(joules) else marked(words, totals)


def _power(totals: Totals) -> str:
    watts, nodes = totals.mean_watts, totals.nodes_with(TOTAL)
    if math.isnan(watts):
        return "not measured"
    return si(watts, "W") + (f", or {si(watts / nodes, 'W')} a node" if nodes > 1 else "")


def _footprint(totals: Totals, factors: Factors) -> Iterator[Tuple[str, str]]:
    joules = totals.usage.joules[TOTAL]
    if math.isnan(joules):
        return
    facility, co2, cost = factors.footprint(joules)
    least = "at least " * totals.lacks_energy
    whose = " of the nodes' energy alone, as no --pue was given" * (facility is None)
    if facility is not None:
        yield "Facility", marked(f"{least}{_amount(facility)}, at a PUE of {factors.pue:g}", totals)
    if co2 is not None:
        yield "CO2", marked(f"{least}{si(co2, 'g')}, at {factors.grams_a_kwh:g} g per kWh{whose}",
                            totals)
    if cost is not None:
        yield "Cost", marked(f"{least}{number(cost)}, at {factors.price_a_kwh:g} per kWh{whose}",
                             totals)


def job_part(shares: Sharing) -> str:
    joules = shares.job_joules
    return "not known" if joules is None or math.isnan(joules) else \
        f"about {si(joules, 'J')} (an ESTIMATE)"


def _job_part(totals: Totals) -> Optional[str]:
    shares = sharing(totals.nodes)
    if not shares or not shares.shared:
        return None
    return f"{job_part(shares)}, by its {percent(shares.cpu_share)} of the busy CPU time"


def _borrowings(totals: Totals) -> Iterator[Tuple[str, str]]:
    nodes = {node.rank: node for node in totals.nodes}
    for noun, (lender, ranks) in totals.borrowed.items():
        yield noun.capitalize(), (f"{names([nodes[rank] for rank in ranks])} set none, and took "
                                  f"those of {name_of(nodes[lender])} by the wall clock")


def _job(totals: Totals) -> str:
    about = totals.run.metadata
    ranks = counted(about.ranks, "rank") if about.ranks else None
    return ", with ".join(filter(None, [about.job_id, ranks]))


def _source(node: Node) -> str:
    metadata = node.metadata
    if node.is_model:
        span = "" if metadata.idle_watts is None else \
            f", from {si(metadata.idle_watts, 'W')} idle to {si(metadata.full_watts, 'W')} busy"
        return f"a model{span}, and no measurement"
    if metadata.simulated:
        return "simulated counters, which measure nothing"
    return metadata.source or "unknown, as no metadata describes this run"


def _waiting(totals: Totals) -> Optional[str]:
    if not totals.waiting:
        return None
    joules = totals.waiting.joules[TOTAL]
    return (f"{si(joules, 'J')}, or {percent(ratio(joules, totals.usage.joules[TOTAL]))} of the "
            f"energy, in {si(totals.waiting.seconds, 's')} a node")


def deviation(outlier: Outlier) -> str:
    return f"{outlier.deviation:+.0%}"


def _standing_out(totals: Totals) -> Optional[str]:
    if not comparable_groups(totals.nodes):
        return None
    found = [f"{name_of(one.node)} ({deviation(one)})" for one in outliers(totals.nodes)]
    return f"{listed(found)}, in mean power against the median node" if found else "no node"


def facts(totals: Totals, factors: Factors = Factors()) -> List[Tuple[str, str]]:
    about, peak = totals.run.metadata, totals.peak_watts
    pairs = [
        ("Label", about.label), ("Energy", _energy(totals)), ("Covers", covers(totals)),
        ("Job's part", _job_part(totals)),
        ("Time", ", ".join(filter(None, [si(totals.usage.seconds, "s"), ending(totals)]))),
        ("Mean power", _power(totals)), ("Peak power", None if math.isnan(peak) else si(peak, "W")),
        *_footprint(totals, factors), ("At barriers", _waiting(totals)),
        ("Standing out", _standing_out(totals)), *_borrowings(totals),
        ("Source", "; ".join(list(dict.fromkeys(map(_source, totals.nodes)))[:_MOST_NAMED])),
        ("Command", shortened(shlex.join(about.command or []), _LONGEST_COMMAND)),
        ("Job", _job(totals)), ("Started", started(totals)),
    ]
    return [(term, text) for term, text in pairs if text]

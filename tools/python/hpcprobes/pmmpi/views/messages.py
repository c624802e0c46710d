"""What a report says in words about a run's totals."""

import math
import os
import time
from collections import Counter
from typing import Iterator, List, Optional, Sequence, Tuple

from hpcprobes.pmmpi.analysis.intervals import ACCELERATORS, CPU, MEMORY, NODE, TOTAL
from hpcprobes.pmmpi.analysis.outliers import Outlier, comparable_groups, outliers
from hpcprobes.pmmpi.analysis.totals import Node, Totals, ratio
from hpcprobes.pmmpi.runs import BASELINE_STEP
from hpcprobes.reporting.units import counted, percent, si

NAMES = {TOTAL: "total", NODE: "whole node", CPU: "CPU", MEMORY: "memory",
         ACCELERATORS: "accelerators"}
_NODE_METERS = {"platform": "the platform, as RAPL's psys meters it",
                "modules": "the CPU and GPU modules, without the rest of the node"}
_MOST_NAMED = 5


def name_of(node: Node) -> str:
    return node.metadata.name or f"rank {node.rank}"


def _listed(words: Sequence[str]) -> str:
    if len(words) > _MOST_NAMED:
        words = [*words[:_MOST_NAMED], f"{len(words) - _MOST_NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _names(nodes: Sequence[Node]) -> str:
    return _listed([name_of(node) for node in nodes])


def mark(totals: Totals) -> str:
    """For every place that shows the run's figures. Empty if all were really measured."""
    words = []
    if totals.estimated:
        words.append("ESTIMATE" if all(node.estimated for node in totals.nodes)
                     else "partly an ESTIMATE")
    return ", ".join(words + ["SIMULATED"] * totals.simulated)


def marked(text: str, totals: Totals) -> str:
    return f"{text} ({mark(totals)})" if mark(totals) else text


def node_covers(node: Node) -> str:
    if node.estimated:
        return "the whole node, as an estimate from CPU use"
    if node.parts == (NODE,):
        return _NODE_METERS.get(node.metadata.scope or "", "the whole node")
    names = dict(NAMES, cpu="CPU sockets") if node.metadata.scope == "sockets" else NAMES
    return _listed([names[part] for part in node.parts]) or "nothing"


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


def _energy(totals: Totals) -> str:
    joules = totals.usage.joules[TOTAL]
    if math.isnan(joules):
        return "not measured"
    return marked(f"{si(joules, 'J')}, or {si(joules / 3600, 'Wh')}", totals)


def _power(totals: Totals) -> str:
    watts, nodes = totals.usage.watts(), totals.nodes_with(TOTAL)
    if math.isnan(watts):
        return "not measured"
    return si(watts, "W") + (f", or {si(watts / nodes, 'W')} a node" if nodes > 1 else "")


def _source(node: Node) -> str:
    metadata = node.metadata
    if node.estimated:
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
    return f"{_listed(found)}, in mean power against the median node" if found else "no node"


def facts(totals: Totals) -> List[Tuple[str, str]]:
    pairs = [
        ("Energy", _energy(totals)), ("Covers", covers(totals)),
        ("Time", si(totals.usage.seconds, "s") + (", unfinished" if totals.unfinished else "")),
        ("Mean power", _power(totals)), ("At barriers", _waiting(totals)),
        ("Standing out", _standing_out(totals)),
        ("Source", "; ".join(list(dict.fromkeys(map(_source, totals.nodes)))[:_MOST_NAMED])),
        ("Started", started(totals)),
    ]
    return [(term, text) for term, text in pairs if text]


def _brevity_warnings(totals: Totals) -> Iterator[str]:
    refresh = max(node.refresh for node in totals.nodes)
    is_known = all(node.metadata.refresh or node.metadata.source for node in totals.nodes)
    limit = f"the counters' refresh ({'' if is_known else 'taken to be '}{si(refresh, 's')})"
    steps, substeps = totals.steps, totals.substeps
    own_steps = steps.labels != BASELINE_STEP
    if totals.run.metadata.interval:
        # What comes before the first MPI_Pcontrol is no step of the program's making.
        own_steps &= steps.labels != 0
    brief = int((steps.seconds_a_visit()[own_steps] < refresh).sum())
    if brief:
        yield (f"steps are shorter than {limit}: {brief:,} of {int(own_steps.sum()):,}. The energy "
               "of such a step may read 0, or hold its neighbour's")
    labels = [str(int(label)) for label in substeps.labels[substeps.seconds_a_visit() < refresh]]
    if labels and len(substeps) > 1:
        yield (f"sub-steps are shorter than {limit}: {_listed(labels)}. Their energy means "
               "something only as a sum over many steps")
    if totals.usage.seconds < refresh:
        yield f"the whole run is shorter than {limit}, so its energy says little"


def _node_warnings(totals: Totals) -> Iterator[str]:
    nodes = totals.nodes
    logged = {node.rank for node in nodes}
    silent = [node.name or f"rank {rank}" for rank, node in totals.run.metadata.nodes.items()
              if rank not in logged]
    if silent:
        yield f"there are no records from {_listed(silent)}, which the totals leave out"
    restarted = [node for node in nodes if any(gap.is_restart for gap in node.gaps)]
    unknown = [node for node in nodes if node.unknown_seconds > 0]
    longest = si(max((node.unknown_seconds for node in unknown), default=0), "s")
    troubles = {
        "the whole-node meter reads less than the parts on {}, so the total is their sum":
            [node for node in nodes if node.meter_reads_low],
        "the controller restarted on {}": restarted,
        "a counter went down on {}": [node for node in nodes if node.counter_falls],
        f"the totals lack the energy of up to {longest} on {{}}": unknown,
        "readings are missing on {}; what a counter gained meanwhile is shared out by time":
            [node for node in nodes if node.unread],
        "the clock went back on {}; such intervals count as no time":
            [node for node in nodes if node.clock_falls],
        "the records of {} end early, so the totals lack the rest":
            [node for node in nodes if not node.has_last_record and not totals.unfinished],
        "the accelerators of {} are left out, as the log's .accel folder lacks them":
            [node for node in nodes if node.metadata.accelerators and not node.accelerator_joules],
    }
    yield from (text.format(_names(which)) for text, which in troubles.items() if which)


def _run_warnings(totals: Totals) -> Iterator[str]:
    metadata = f"{totals.run.log.path}.meta"
    if totals.unfinished:
        yield "the job was killed or is still running; the figures go up to its last records"
    if not totals.run.metadata.nodes and os.path.lexists(metadata):
        yield f"{metadata} has no usable line for this run, so its names and sources are unknown"


def warnings(totals: Totals) -> List[str]:
    return [*_run_warnings(totals), *_node_warnings(totals), *_brevity_warnings(totals)]

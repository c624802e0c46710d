"""The warnings about a run: what is wrong with its records, and what the report does about it."""

import os
import signal
from typing import Callable, Iterator, List

from hpcprobes.pmmpi.analysis.counters import Fault
from hpcprobes.pmmpi.analysis.nodes import Node
from hpcprobes.pmmpi.analysis.sharing import sharing
from hpcprobes.pmmpi.analysis.totals import Totals
from hpcprobes.pmmpi.owners import Status
from hpcprobes.pmmpi.phase_log import NO_PHASE
from hpcprobes.pmmpi.records import BASELINE_STEP
from hpcprobes.pmmpi.views.messages import job_part, listed, names
from hpcprobes.reporting.units import percent, si

# pmmpi-run reads for a change of phase only if its last reading is this old (daemon/phases.c).
_PHASE_READING_SECONDS = 0.1
_UNFINISHED = {Status.RUNNING: "the job is still running", Status.KILLED: "the job was killed",
               Status.UNKNOWN: "the job was killed or is still running"}


def _brief_phase_warnings(totals: Totals, refresh: float, limit: str) -> Iterator[str]:
    about, phases = totals.run.metadata, totals.phases
    spacing = min(about.interval or 0, _PHASE_READING_SECONDS) if about.logged_ranks else 0
    brief = phases.labels[phases.seconds_a_visit() < max(refresh, spacing)]
    labels = listed([str(totals.phase_names[int(label)]) for label in brief if label != NO_PHASE])
    if labels and spacing > refresh:
        yield (f"phases are shorter than the time between readings ({si(spacing, 's')}): {labels}. "
               "Their power is blended with their neighbours'; a shorter pmmpi-run --interval "
               "separates them")
    elif labels:
        yield (f"phases are shorter than {limit}: {labels}. The energy of such a phase may read 0, "
               "or hold its neighbour's")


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
        yield (f"sub-steps are shorter than {limit}: {listed(labels)}. Their energy means "
               "something only as a sum over many steps")
    yield from _brief_phase_warnings(totals, refresh, limit)
    if totals.usage.seconds < refresh:
        yield f"the whole run is shorter than {limit}, so its energy says little"


def _node_warnings(totals: Totals) -> Iterator[str]:
    def where(holds: Callable[[Node], object]) -> List[Node]:
        return [node for node in totals.nodes if holds(node)]

    def with_fault(fault: Fault, but: Fault = Fault.NONE) -> List[Node]:
        return where(lambda node: node.faults & fault and not node.faults & but)

    silent = [node.name or f"rank {rank}" for rank, node in totals.run.metadata.nodes.items()
              if rank not in totals.run.tracks]
    if silent:
        yield f"there are no records from {listed(silent)}, which the totals leave out"
    longest = si(max(node.unknown_seconds for node in totals.nodes), "s")
    troubles = {
        "the job ran on after the last record of {}, so the totals lack the rest. A full disk or "
        "a file size limit (ulimit -f) does that": where(lambda node: node.is_cut_short),
        "the whole-node meter reads less than the parts on {}, so the total is their sum":
            where(lambda node: node.meter_reads_low),
        "the controller restarted on {}":
            where(lambda node: any(gap.is_restart for gap in node.gaps)),
        "a counter went down on {}": with_fault(Fault.FELL),
        "a counter gained more than its hardware could draw on {}; that gain is left out":
            with_fault(Fault.JUMPED),
        "a counter stood still on {}; for that time, its energy is ESTIMATED from the logged power":
            with_fault(Fault.INTEGRATED),
        "a counter stood still on {}, though the node was running":
            with_fault(Fault.STALLED, but=Fault.INTEGRATED),
        "a counter stood still for a moment on {}, and didn't catch up; the totals may be too low":
            with_fault(Fault.PAUSED),
        f"the totals lack the energy of up to {longest} on {{}}":
            where(lambda node: node.unknown_seconds > 0),
        "a counter may have missed some energy on {}, so the totals may be too low":
            where(lambda node: not node.unknown_seconds
                  and not all(gap.is_restart for gap in node.gaps)),
        "readings can't be true on {}; what the counter gained around them is shared out by time":
            with_fault(Fault.IMPLAUSIBLE),
        "readings are missing on {}; what a counter gained meanwhile is shared out by time":
            with_fault(Fault.UNREAD),
        "the clock went back on {}; such intervals count as no time":
            where(lambda node: node.clock_falls),
        "the records of {} end early, so the totals lack the rest":
            where(lambda node: not node.has_last_record and not node.is_cut_short
                  and not totals.unfinished),
        "the accelerators of {} are left out, as the log's .accel folder lacks them":
            where(lambda node: node.metadata.accelerators and not node.accelerator_joules),
    }
    yield from (text.format(names(which)) for text, which in troubles.items() if which)


def _signal_name(number: int) -> str:
    return next((known.name for known in signal.Signals if known == number), f"signal {number}")


def _ending_warnings(totals: Totals) -> Iterator[str]:
    signals = {_signal_name(node.metadata.signal) for node in totals.nodes if node.metadata.signal}
    if totals.status is Status.KILLED and signals:
        end = "its last records" if totals.unfinished else "that moment"
        yield f"the job was killed by {listed(sorted(signals))}; the figures go up to {end}"
    elif totals.status is Status.KILLED and totals.run.metadata.logged_ranks:
        # Under pmmpi-run, a job can outlive its monitors.
        yield "the job was killed, or only its monitor; the figures go up to its last records"
    elif totals.status is not Status.FINISHED:
        yield f"{_UNFINISHED[totals.status]}; the figures go up to its last records"
    if totals.failures:
        statuses = listed([str(status) for status in totals.failures])
        who = "the command" if totals.run.metadata.ranks == 1 else \
            "a rank" if len(totals.failures) == 1 else "ranks"
        yield f"{who} exited with status {statuses}, so the job may not have done all its work"
    elif totals.has_unknown_ending and totals.status is Status.FINISHED:
        yield ("the command may have been killed or have failed, as a process was gone before "
               "its exit status could be read")


def _run_warnings(totals: Totals) -> Iterator[str]:
    yield from _ending_warnings(totals)
    if totals.unlogged_ranks:
        yield (f"{totals.unlogged_ranks:,} of the job's {totals.run.metadata.ranks:,} ranks did "
               "not start, or ran without pmmpi-run, or on nodes that logged nothing; the totals "
               "lack any node that had only such ranks")
    metadata = f"{totals.run.log.path}.meta"
    if not totals.run.metadata.nodes and os.path.lexists(metadata):
        yield f"{metadata} has no usable line for this run, so its names and sources are unknown"
    for noun, breakdown in ("steps", totals.steps), ("sub-steps", totals.substeps):
        if breakdown.width > 1:
            yield (f"there are so many {noun} that they are added up in groups of "
                   f"{breakdown.width:,}, each under its lowest number")


def _sharing_warnings(totals: Totals) -> Iterator[str]:
    shares = sharing(totals.nodes)
    if shares and shares.shared:
        yield (f"{names(shares.shared)} {'was' if len(shares.shared) == 1 else 'were'} shared with "
               "other work, whose energy is in the totals. The job had "
               f"{percent(shares.cpu_share)} of the busy CPU time, so its part is "
               f"{job_part(shares)}")


def warnings(totals: Totals) -> List[str]:
    return [*_run_warnings(totals), *_node_warnings(totals), *_brevity_warnings(totals),
            *_sharing_warnings(totals)]

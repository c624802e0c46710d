"""Findings as sentences. Those of the verdict itself are in limits.advice."""

from typing import Iterable, Iterator, List, Mapping, Optional, Sequence, Tuple

from hpcprobes.reporting.units import counted, number, percent, si
from hpcprobes.roofline import waiting
from hpcprobes.roofline.analysis import Analysis
from hpcprobes.roofline.compare import AnyFinding
from hpcprobes.roofline.limits.advice import SIMULATED
from hpcprobes.roofline.limits.figures import SERVES, Figures
from hpcprobes.roofline.profile.findings import ProfileFindings
from hpcprobes.roofline.regions.findings import Finding
from hpcprobes.roofline.regions.merge import Region

SLOWED_MARK = "*"
ESTIMATE_MARK = "~"
NOTABLE_IMBALANCE = 0.1
_NOTABLE_SHARE = 0.005

SOURCES = {
    "APP": "given by the program, and not measured",
    "PAPI": "hardware counters, with bytes estimated from the number of loads and stores",
    "EXACT": "every instruction that ran was counted",
    "PARTIAL": "some of the work wasn't counted, so rates are too low; the run's stderr said why",
}
_TIMES = {"compute": "computing", "mpi": "in MPI", "openmp": "in OpenMP",
          "kernel": "in the kernel", "off_cpu": "off the processor"}
_MIX = {"vector": "in vectors", "double": "in double precision", "fma": "in FMAs",
        "divide": "divides or square roots"}


def name_of(name: str) -> str:
    return name if name.strip() else "(no label)"


def threads_of(threads: float) -> str:
    return f"{threads:.2f}".rstrip("0").rstrip(".")


def team_of(threads: float, ranks: int = 1) -> str:
    team = f"{threads_of(threads)} thread{'' if threads == 1 else 's'}"
    return team + (f" in {ranks:,} ranks" if ranks > 1 else "")


def imbalance_of(region: Region) -> Optional[float]:
    known = [share for share in (region.time_imbalance, region.flops_imbalance)
             if share is not None]
    return max(known, default=None)


def mix_of(figures: Figures) -> Optional[Mapping[str, Optional[float]]]:
    """The JSON key `mix`. None where the counts don't tell, or there are no flops."""
    counts = figures.counts or {}
    mix = {key: counts[column] / figures.flops if figures.flops and column in counts else None
           for key, column in [*((key, f"{key}_flops") for key in _MIX), ("lanes", "lane_flops")]}
    return mix if any(value is not None for value in mix.values()) else None


def time_in_words(time: Mapping[str, float], page_faults: Optional[int]) -> str:
    faults = f" ({counted(page_faults, 'page fault')})" if page_faults else ""
    return ", ".join(f"{percent(time[kind])} {words}" + faults * (kind == "kernel")
                     for kind, words in _TIMES.items() if time[kind] >= _NOTABLE_SHARE)


def headline(profile: ProfileFindings) -> str:
    run = profile.overview
    team = counted(run.threads, "thread") if run.ranks == 1 else counted(run.ranks, "rank") + (
        f" with {run.threads:,} threads" if run.threads > run.ranks else "")
    time = waiting.fractions(run.time)
    return (f"{SLOWED_MARK * profile.slowed}{si(run.seconds, 's')} on {team}"
            + (f": {time_in_words(time, run.time.get('page_faults'))}" if time else ""))


def facts_of(finding: AnyFinding) -> Iterator[Tuple[str, str]]:
    """What a row of the page opens to."""
    figures, assessment = finding.figures, finding.assessment
    if figures.flops or figures.bytes:
        yield "Work", f"{si(figures.flops, 'Flop')}, with {si(figures.bytes, 'B')} loaded or stored"
    if mix := mix_of(figures):
        shares = ", ".join(f"{percent(mix[key])} {words}" for key, words in _MIX.items())
        yield "Mix", f"Of the flops, {shares}. On average {number(mix['lanes'], 2)} lanes."
    if figures.time and figures.time["compute"] < 1 - _NOTABLE_SHARE:
        yield "Time", time_in_words(figures.time, figures.page_faults)
    if traffic := assessment.traffic:
        served = ", ".join(f"{level} {si(traffic[level], 'B')}" for level in SERVES
                           if traffic[level] is not None)
        yield "Simulated traffic", (f"{served or 'Unknown'}. The sites of "
                                    f"{percent(traffic['sampled_share'])} of its accesses were "
                                    "simulated.")
    if assessment.utilisation:
        yield "Utilisation", ", ".join(f"{limit} {percent(share)}" for limit, share
                                       in assessment.utilisation.items() if share is not None)


def _remarks(region: Region) -> Iterator[str]:
    if bool(region.flops) != bool(region.bytes):
        yield f"It has no {'bytes' if region.flops else 'flops'}, so it isn't in the chart."
    if (region.time_imbalance or 0) >= NOTABLE_IMBALANCE:
        yield f"Its slowest location takes {percent(region.time_imbalance)} longer than the mean."
    if region.working_threads:
        yield (f"Only {threads_of(region.working_threads)} of its {team_of(region.threads)} did "
               "any work, and its roofs are those of the threads that did.")
    elif (region.flops_imbalance or 0) >= NOTABLE_IMBALANCE:
        yield f"Its busiest thread does {percent(region.flops_imbalance)} more flops than the mean."
    if "PARTIAL" in region.types:
        yield "Some of its work wasn't counted, so it does better than this."
    if region.bytes_estimated:
        yield "Its bytes are an estimate."
    if region.bytes_estimated is None:
        yield "If PAPI counted it, its bytes are an estimate."


def sentences(finding: AnyFinding, with_marks: bool = True) -> str:
    """What limits it, what to try, and what to doubt. Under a table, its marks say the last."""
    remarks = list(_remarks(finding.region)) if isinstance(finding, Finding) else []
    if finding.figures.slowed and finding.figures.seconds and with_marks:
        remarks.append("It was timed while being counted, and may be faster.")
    return " ".join([finding.assessment.sentences, *remarks])


def limit_of(finding: AnyFinding) -> str:
    """For the column "limited by"."""
    verdict, summary = finding.assessment.verdict, finding.assessment.summary
    is_estimated = verdict and verdict.ceilings.estimated and finding.assessment.traffic
    return summary and summary + f" {ESTIMATE_MARK}" * bool(is_estimated)


def sources(analysis: Analysis) -> List[Tuple[str, str]]:
    used = {kind for finding in analysis.findings
            for kind in (*finding.region.types, *finding.region.sources)}
    return [(kind, meaning) for kind, meaning in SOURCES.items() if kind in used]


def footnotes(findings: Sequence[AnyFinding]) -> List[str]:
    """What the marks in a table of these findings mean."""
    notes = {}
    for finding in findings:
        if finding.figures.slowed:
            notes[SLOWED_MARK] = ("timed while counting, which is slower. Clean times need "
                                  "--two-pass, with the same work in both")
        if finding.assessment.verdict and finding.assessment.verdict.ceilings.estimated:
            notes[ESTIMATE_MARK] = ("of a roof that is estimated, as none was measured for just "
                                    "these threads")
    has_traffic = any(finding.assessment.traffic for finding in findings)
    return [SIMULATED] * has_traffic + [f"{mark} {note}." for mark, note in sorted(notes.items())]


def as_sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def listed(names: Iterable[Optional[str]], limit: int = 8) -> str:
    known = list(dict.fromkeys(name for name in names if name))
    rest = f" and {counted(len(known) - limit, 'other')}" if len(known) > limit else ""
    return "; ".join(known[:limit]) + rest or "unknown"

"""Findings as sentences."""

from typing import Iterable, Iterator, List, Optional, Tuple

from hpcprobes.reporting.units import counted, number, percent, si
from hpcprobes.roofline.analysis import Analysis, Finding
from hpcprobes.roofline.limits.ceilings import DRAM
from hpcprobes.roofline.limits.verdict import (
    ABOVE, AT, MEMORY, NEAR, SCALAR, Roof, Verdict, roofs_of)
from hpcprobes.roofline.regions.merge import Region

SLOWED_MARK = "*"
ESTIMATE_MARK = "~"
NOTABLE_IMBALANCE = 0.1
# Under this share of a roof, the room that is left says nothing.
_FAR_BELOW = 0.01

SOURCES = {
    "APP": "given by the program, and not measured",
    "PAPI": "hardware counters, with bytes estimated from the number of loads and stores",
    "EXACT": "every instruction that ran was counted",
    "PARTIAL": "some of the work wasn't counted, so rates are too low; the run's stderr said why",
}
_OPERATIONS = {"ADD": "add", "MUL": "multiply", "FMA": "FMA", "MAD": "FMA + add"}
_SORTS = {"": "", "SP": "single-precision ", "SCALAR": "scalar "}


def name_of(region: Region) -> str:
    return region.name if region.name.strip() else "(no label)"


def threads_of(region: Region) -> str:
    return f"{region.threads:.2f}".rstrip("0").rstrip(".")


def team_of(region: Region) -> str:
    threads = f"{threads_of(region)} thread{'' if region.threads == 1 else 's'}"
    return threads + (f" in {region.ranks:,} ranks" if region.ranks > 1 else "")


def title_of(roof: Roof) -> str:
    """FMA_SP is "single-precision FMA"."""
    if roof.kind == MEMORY:
        return roof.name
    operation, _, sort = roof.name.partition("_")
    return _SORTS[sort] + _OPERATIONS[operation]


def rate_of(roof: Roof) -> str:
    return si(roof.rate * 1e9, "B/s" if roof.kind == MEMORY else "Flop/s")


def imbalance_of(region: Region) -> Optional[float]:
    known = [share for share in (region.time_imbalance, region.flops_imbalance)
             if share is not None]
    return max(known, default=None)


def _times(share: float) -> str:
    return f"{number(1 / share, 2)}\u00d7"


def _way_past(verdict: Verdict) -> str:
    roof = verdict.roof
    if roof.only_for == SCALAR:
        return "Vector instructions would lift that roof."
    if roof.kind != MEMORY:
        return "To go much faster it needs fewer flops or more cores."
    if roof == roofs_of(verdict.ceilings)[0]:
        return "To go much faster it must load and store less."
    gain = f", where it could be up to {_times(verdict.share_of_limit)} as fast"
    cache = "cache" if roof.name == DRAM else "a nearer cache"
    return (f"To go much faster it must move fewer bytes or find them in {cache}"
            f"{gain if verdict.share_of_limit < 0.5 else ''}.")


def _room(verdict: Verdict) -> str:
    roof, share = verdict.roof, verdict.share
    if share >= 0.95:
        return "so no room is left under that roof"
    if verdict.position == AT and share < NEAR[0]:
        return (f"and {percent(share * roof.rate / roof.plain_rate)} of what loads alone reach, so "
                f"another pattern of access could be at most {_times(share)} as fast")
    return f"so it could be up to {_times(share)} as fast under that roof"


def _hindrance(verdict: Verdict, region: Region) -> str:
    passed = [name for name, rate in verdict.ceilings.memory if rate < (region.gbytes or 0)]
    if passed:
        return (f"It is above the {passed[0]} roof, so nearer caches serve some of its bytes. It "
                "may wait for the rest, or for dependent or scalar instructions.")
    return ("It may wait for latency, for dependent or scalar instructions, or for lines that are "
            "fetched and not fully used.")


def _bound(verdict: Verdict, region: Region) -> str:
    roof = verdict.roof
    named = f"{roof.name} bandwidth" if roof.kind == MEMORY else f"the {title_of(roof)} peak"
    about = "an estimated " if verdict.ceilings.estimated else ""
    reached = f"{percent(verdict.share)} of {about}{rate_of(roof)}"
    if verdict.position == ABOVE:
        return (f"Above every roof, at {reached} for {named}. Its counts are too high, more "
                "threads worked than its rows say, or the roofs are those of another machine or "
                "a busy one.")
    if verdict.share < _FAR_BELOW:
        return (f"No roof bounds it: it reaches {reached} for {named}. It may wait for other "
                "ranks or threads, for the system, or for latency.")
    condition = f", if it is {roof.only_for} code" if roof.only_for else ""
    middle = f"{named}{condition}: it reaches {reached}, {_room(verdict)}."
    if verdict.position == AT:
        return f"Bound by {middle} {_way_past(verdict)}"
    return f"The next roof above it is {middle} {_hindrance(verdict, region)}"


def _unjudged(region: Region, has_roofs: bool) -> str:
    if not region.flops and not region.bytes:
        return "It has no flops and no bytes, so only its time is known."
    if not region.seconds:
        return "It took no measurable time, so it has no rate."
    return ("There is no roof for its kind of work." if has_roofs
            else "Without roofs, what bounds it is unknown.")


def _remarks(finding: Finding) -> Iterator[str]:
    region = finding.region
    if bool(region.flops) != bool(region.bytes):
        yield f"It has no {'bytes' if region.flops else 'flops'}, so it isn't in the chart."
    if (region.time_imbalance or 0) >= NOTABLE_IMBALANCE:
        yield f"Its slowest location takes {percent(region.time_imbalance)} longer than the mean."
    if (region.flops_imbalance or 0) >= NOTABLE_IMBALANCE:
        yield f"Its busiest thread does {percent(region.flops_imbalance)} more flops than the mean."
    if "PARTIAL" in region.types:
        yield "Some of its work wasn't counted, so it does better than this."
    if region.bytes_estimated:
        yield "Its bytes are an estimate."
    if region.bytes_estimated is None:
        yield "If PAPI counted it, its bytes are an estimate."
    if finding.timed_while_counting:
        yield "It was timed while being counted, and may be faster."


def sentences(finding: Finding, has_roofs: bool) -> str:
    """What bounds a region, how much room is left, and what to doubt."""
    region, verdict = finding.region, finding.verdict
    first = _bound(verdict, region) if verdict else _unjudged(region, has_roofs)
    return " ".join([first, *_remarks(finding)])


def sources(analysis: Analysis) -> List[Tuple[str, str]]:
    used = {kind for finding in analysis.findings
            for kind in (*finding.region.types, *finding.region.sources)}
    return [(kind, meaning) for kind, meaning in SOURCES.items() if kind in used]


def footnotes(findings: Iterable[Finding]) -> List[str]:
    """What the marks in a table or a chart of these findings mean."""
    notes = {}
    for finding in findings:
        if finding.timed_while_counting:
            notes[SLOWED_MARK] = ("timed while counting, which slows a region down. "
                                  "roofline-run --two-pass gives clean times")
        if finding.verdict and finding.verdict.ceilings.estimated:
            notes[ESTIMATE_MARK] = ("of a roof that is estimated, as none was measured for just "
                                    "these threads")
    return [f"{mark} {note}." for mark, note in sorted(notes.items())]


def listed(names: Iterable[Optional[str]], limit: int = 8) -> str:
    known = list(dict.fromkeys(name for name in names if name))
    rest = f" and {counted(len(known) - limit, 'other')}" if len(known) > limit else ""
    return "; ".join(known[:limit]) + rest or "unknown"

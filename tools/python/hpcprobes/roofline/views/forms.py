"""An analysis in each of a report's forms."""

import textwrap
from typing import Any, Dict, Iterable, Iterator, List, Sequence, Tuple

from hpcprobes.reporting import charts
from hpcprobes.reporting.page import Page
from hpcprobes.reporting.tables import Table, Value, terminal_text
from hpcprobes.reporting.units import MISSING, counted, number, percent, si
from hpcprobes.roofline.analysis import Analysis, Finding
from hpcprobes.roofline.limits.verdict import ABOVE, AT, BELOW, MEMORY, NEAR, roofs_of
from hpcprobes.roofline.regions.merge import Place, Region
from hpcprobes.roofline.views import messages
from hpcprobes.roofline.views.chart import roofline_chart

JSON_FORMAT = 1
MOST_ON_A_PAGE = 2000
_MOST_IMBALANCE_TABLES = 30
_MOST_PLACES = 12
_POSITIONS = {AT: "at ", BELOW: "under ", ABOVE: "ABOVE "}


def _fields(finding: Finding) -> Dict[str, Any]:
    region, verdict = finding.region, finding.verdict
    return {
        "name": region.name, "calls": region.calls, "seconds": region.seconds,
        "flops": region.flops, "bytes": region.bytes,
        "gflops": region.gflops, "gbytes": region.gbytes, "intensity": region.intensity,
        "threads": int(region.threads) if region.threads % 1 == 0 else region.threads,
        "ranks": region.ranks, "source": "+".join(region.types),
        "bytes_estimated": region.bytes_estimated,
        "timed_while_counting": finding.timed_while_counting,
        "time_imbalance": region.time_imbalance, "flops_imbalance": region.flops_imbalance,
        "roof": verdict.roof.name if verdict else None,
        "roof_kind": verdict.roof.kind if verdict else None,
        "roof_rate": verdict.roof.rate if verdict else None,
        "roof_estimated": verdict.ceilings.estimated if verdict else None,
        "position": verdict.position if verdict else None,
        "share": verdict.share if verdict else None,
        "share_of_limit": verdict.share_of_limit if verdict else None,
    }


def _cells(finding: Finding) -> List[str]:
    region, verdict = finding.region, finding.verdict
    slowed = messages.SLOWED_MARK if finding.timed_while_counting else ""
    estimated = messages.ESTIMATE_MARK if verdict and verdict.ceilings.estimated else ""
    return [
        messages.name_of(region), str(region.calls), str(region.ranks), messages.threads_of(region),
        slowed + si(region.seconds, "s"), number(region.gflops), number(region.gbytes),
        number(region.intensity), percent(messages.imbalance_of(region)), "+".join(region.types),
        _POSITIONS[verdict.position] + verdict.roof.name if verdict else MISSING,
        estimated + percent(verdict.share) if verdict else MISSING,
    ]


def _region_table(findings: Sequence[Finding]) -> Table:
    headings = ("region", "calls", "ranks", "threads", "time", "GFlop/s", "GB/s", "flops/byte",
                "imbalance", "counts", "roof", "share")
    align = "<>>>>>>>><<>"
    rows = [_cells(finding) for finding in findings]
    dull = {"ranks": "1", "imbalance": MISSING, "roof": MISSING, "share": MISSING}
    kept = [index for index, heading in enumerate(headings)
            if any(row[index] != dull.get(heading) for row in rows)]
    return Table([headings[index] for index in kept], "".join(align[index] for index in kept),
                 [[row[index] for index in kept] for row in rows])


def _place_cells(place: Place, region: Region) -> List[str]:
    process = place.path if place.rank is None and region.ranks > 1 else place.rank
    return [MISSING if process is None else str(process), place.host or MISSING, place.location,
            si(place.seconds, "s"), si(place.flops, "Flop"), si(place.bytes, "B")]


def _place_table(region: Region) -> Table:
    """From the slowest to the fastest, without the middle of a long list."""
    places = sorted(region.places, key=lambda place: (-(place.seconds or 0), -place.flops))
    if len(places) > _MOST_PLACES:
        places[_MOST_PLACES // 2:-_MOST_PLACES // 2] = []
    rows = [_place_cells(place, region) for place in places]
    if len(places) < len(region.places):
        rows.insert(_MOST_PLACES // 2, [f"{len(region.places) - len(places):,} more", *[""] * 5])
    return Table(("rank", "host", "location", "time", "flops", "bytes"), "<<<>>>", rows)


def _longest(findings: Sequence[Finding], count: int) -> List[Finding]:
    """In their own order."""
    order = sorted(range(len(findings)), key=lambda index: -findings[index].region.seconds)
    return [findings[index] for index in sorted(order[:count])]


def _roof_table(findings: Sequence[Finding]) -> Table:
    teams = {finding.verdict.ceilings: finding.region for finding in findings if finding.verdict}
    kinds = {roof.name: roof.kind for ceilings in teams for roof in roofs_of(ceilings)}
    rows = []
    for ceilings, region in sorted(teams.items(), key=lambda item: item[1].threads):
        rates = dict(ceilings.memory + ceilings.compute)
        rows.append([messages.team_of(region) + (" (estimated)" if ceilings.estimated else ""),
                     *(number(rates[name]) for name in kinds)])
    headings = [f"{name} ({'GB/s' if kind == MEMORY else 'GFlop/s'})"
                for name, kind in kinds.items()]
    return Table(["roofs for", *headings], "<" + ">" * len(kinds), rows)


class RooflineReport:
    """A `reporting.outputs.Report`. `context` adds to the facts about the run."""

    def __init__(self, analysis: Analysis, context: Sequence[Tuple[str, str]]) -> None:
        self._analysis = analysis
        self._context = context
        self._has_roofs = analysis.roofs is not None

    def _notes(self) -> Iterator[str]:
        yield from messages.footnotes(self._analysis.findings)
        verdicts = (finding.verdict for finding in self._analysis.findings if finding.verdict)
        if any(verdict.position == AT and verdict.share < NEAR[0] for verdict in verdicts):
            yield ("A memory's roof is its best kind of access. A region is also at that roof if "
                   "it is near what loads alone reach.")
        if not self._has_roofs:
            yield ("Without roofs there is no verdict: measure them with roofline-bench -o FILE, "
                   "and pass --roofs FILE.")

    def text(self) -> str:
        notes = [f"{kind}: {meaning}." for kind, meaning in messages.sources(self._analysis)]
        return "\n".join([terminal_text(_region_table(self._analysis.findings)),
                          *(textwrap.fill(note, 100) for note in [*notes, *self._notes()]), ""])

    def json(self) -> Any:
        regions = (dict(_fields(finding), verdict=messages.sentences(finding, self._has_roofs),
                        locations=[place._asdict() for place in finding.region.places])
                   for finding in self._analysis.findings)
        runs = [{"path": process.path, **run._asdict()} for process, run in self._analysis.runs]
        return {"format": JSON_FORMAT, "regions": regions, "runs": runs,
                "warnings": self._analysis.warnings}

    def csv(self) -> Iterable[Sequence[Value]]:
        yield list(_fields(self._analysis.findings[0]))
        yield from (list(_fields(finding).values()) for finding in self._analysis.findings)

    def chart(self) -> charts.Chart:
        return roofline_chart(self._analysis)

    def _add_regions(self, page: Page, findings: List[Finding]) -> None:
        page.heading("Regions")
        if len(findings) < len(self._analysis.findings):
            page.warning(f"These are the {len(findings):,} longest of "
                         f"{counted(len(self._analysis.findings), 'region')}. --csv gives all.")
        page.table(_region_table(findings))
        for note in self._notes():
            page.paragraph(note)
        page.heading("What bounds each region")
        if self._has_roofs:
            page.paragraph("Bytes are all that the core loads and stores, wherever they come from. "
                           "So a region whose data fits in a cache can lie at a lower roof by "
                           "chance, held back by something else.")
        page.facts((messages.name_of(finding.region), messages.sentences(finding, self._has_roofs))
                   for finding in findings)

    def _add_imbalance(self, page: Page, findings: List[Finding]) -> None:
        uneven = [finding for finding in findings
                  if (messages.imbalance_of(finding.region) or 0) >= messages.NOTABLE_IMBALANCE]
        if uneven:
            page.heading("Imbalance")
        for finding in _longest(uneven, _MOST_IMBALANCE_TABLES):
            page.heading(messages.name_of(finding.region), 3)
            page.table(_place_table(finding.region))

    def _add_origins(self, page: Page, findings: List[Finding]) -> None:
        runs = [run for _, run in self._analysis.runs]
        page.heading("Machine")
        page.facts([("Processor", messages.listed(run.cpu_model for run in runs)),
                    ("Hosts", messages.listed(run.host for run in runs)),
                    ("CPU sets at init", messages.listed(run.cpuset for run in runs))])
        if any(finding.verdict for finding in findings):
            page.table(_roof_table(findings))
        page.heading("Where the numbers came from")
        counts = [(f"Counts marked {kind}", meaning)
                  for kind, meaning in messages.sources(self._analysis)]
        times = [("Times", "a second run, without counting")] * self._analysis.has_second_pass
        page.facts([*self._context, *counts, *times])

    def page(self) -> Page:
        page = Page("Roofline report")
        for warning in self._analysis.warnings:
            page.warning(f"Warning: {warning}.")
        page.chart(self.chart())
        findings = _longest(self._analysis.findings, MOST_ON_A_PAGE)
        self._add_regions(page, findings)
        self._add_imbalance(page, findings)
        self._add_origins(page, findings)
        return page

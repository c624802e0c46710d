"""An analysis in each of a report's forms."""

import textwrap
from typing import Any, Dict, Iterable, Iterator, List, Sequence, Tuple

from hpcprobes.reporting import charts
from hpcprobes.reporting.page import Page
from hpcprobes.reporting.tables import Table, Value, terminal_text
from hpcprobes.reporting.text import printable
from hpcprobes.reporting.units import number
from hpcprobes.roofline import waiting
from hpcprobes.roofline.analysis import Analysis
from hpcprobes.roofline.compare import REGION, AnyFinding
from hpcprobes.roofline.limits.verdict import MEMORY, roofs_of
from hpcprobes.roofline.profile.code import FUNCTION, LOOP
from hpcprobes.roofline.views import code_tables, messages, records, region_tables
from hpcprobes.roofline.views.chart import add_chart, roofline_chart
from hpcprobes.roofline.views.dots import dots_of, team_of

_MOST_ADVISED = 5
_LEAST_ADVISED_SHARE = 0.05


def paragraphs(notes: Iterable[str]) -> str:
    return "".join(textwrap.fill(printable(note), 100, break_on_hyphens=False) + "\n"
                   for note in notes)


def _advice(named: Iterable[Tuple[str, AnyFinding]]) -> List[str]:
    """The verdicts of the first few that have one."""
    judged = [f"{printable(name)}\n" + textwrap.indent(
        textwrap.fill(messages.sentences(finding, with_marks=False), 98), "  ") + "\n"
        for name, finding in named if finding.assessment.bound]
    return ["".join(judged[:_MOST_ADVISED])] if judged else []


def _roof_table(findings: Sequence[AnyFinding]) -> Table:
    teams = {verdict.ceilings: finding for finding in findings
             if (verdict := finding.assessment.verdict)}
    kinds = {roof.name: roof.kind for ceilings in teams for roof in roofs_of(ceilings)}
    rows = []
    for ceilings, finding in sorted(teams.items(), key=lambda item: item[1].figures.threads):
        rates = dict(ceilings.memory + ceilings.compute)
        rows.append([team_of(finding) + (" (estimated)" if ceilings.estimated else ""),
                     *(number(rates[name]) for name in kinds)])
    headings = [f"{name} ({'GB/s' if kind == MEMORY else 'GFlop/s'})"
                for name, kind in kinds.items()]
    return Table(["roofs for", *headings], "<" + ">" * len(kinds), rows)


class RooflineReport:
    """A `reporting.outputs.Report`. `context` adds to the facts about the run."""

    def __init__(self, analysis: Analysis, context: Sequence[Tuple[str, str]]) -> None:
        self._analysis = analysis
        self._context = context
        self._profile = analysis.profile
        self._rows = region_tables.rows_of(analysis)

    def _shown(self, for_page: bool) -> List[AnyFinding]:
        spots = code_tables.hot_spots(self._profile, for_page) if self._profile else []
        return [*self._analysis.findings, *spots]

    def _last_notes(self, for_page: bool) -> Iterator[str]:
        if self._analysis.roofs is None and (self._rows or self._profile and self._profile.counted):
            yield ("Without roofs there is no verdict: measure them with roofline-bench -o FILE, "
                   "and pass --roofs FILE.")
        yield from messages.footnotes(self._shown(for_page))

    def text(self) -> str:
        parts: List[str] = []
        notes = [f"{kind}: {meaning}." for kind, meaning in messages.sources(self._analysis)]
        if self._rows:
            rows = region_tables.distinct(self._rows)
            parts += [terminal_text(region_tables.region_table(self._rows)), *_advice(
                (messages.name_of(row.node.name), row.finding)
                for row in sorted(rows, key=lambda row: -(row.finding.own_seconds or 0)))]
            notes += region_tables.notes(self._rows)
        if self._profile:
            spots = code_tables.hot_spots(self._profile)
            parts.append(messages.headline(self._profile) + "\n")
            if spots:
                parts.append(terminal_text(code_tables.text_table(spots), 100))
            parts += _advice((code_tables.short_title(spot.code, 98), spot) for spot in spots
                             if spot.working_share >= _LEAST_ADVISED_SHARE
                             and not spot.is_judged_with_nest)
            notes += code_tables.notes(self._profile)
        notes += [*map(messages.as_sentence, self._analysis.busy), *self._last_notes(False)]
        return "\n".join(filter(None, [*parts, paragraphs(notes)]))

    def _run_keys(self) -> Dict[str, Any]:
        run = self._profile.overview if self._profile else None
        counted = self._profile.counted if self._profile else None
        return {"seconds": run and run.seconds, "ranks": run and run.ranks,
                "threads": run and run.threads,
                "time": waiting.fractions(run.time if run else self._analysis.regions_time),
                "page_faults": run and run.time.get("page_faults"),
                "uncounted_share": counted and counted.share_of("uncounted_ns"),
                "busy_machine": bool(self._analysis.busy)}

    def json(self) -> Any:
        analysis, profile = self._analysis, self._profile
        regions = (dict(records.with_verdict(finding),
                        locations=[place._asdict() for place in finding.region.places])
                   for finding in analysis.findings)
        return {"format": records.JSON_FORMAT, **self._run_keys(), "regions": regions,
                "region_tree": (node._asdict() for node in analysis.tree),
                "functions": map(records.with_verdict, profile.functions if profile else ()),
                "loops": map(records.with_verdict, profile.loops if profile else ()),
                "runs": records.runs_of(analysis),
                "warnings": analysis.warnings}

    def csv(self) -> Iterable[Sequence[Value]]:
        groups: Dict[str, Sequence[AnyFinding]] = {REGION: self._analysis.findings}
        if self._profile:
            groups.update({FUNCTION: self._profile.functions, LOOP: self._profile.loops})
        return records.csv_rows(groups, bool(self._analysis.busy))

    def chart(self) -> charts.Chart:
        return roofline_chart(dots_of(self._analysis), [self._analysis])

    def _add_origins(self, page: Page) -> None:
        runs = [run for _, run in self._analysis.runs]
        page.heading("Machine")
        page.facts([("Processor", messages.listed(run.cpu_model for run in runs)),
                    ("Hosts", messages.listed(run.host for run in runs)),
                    ("CPU sets at the start", messages.listed(run.cpuset for run in runs))])
        roofs = _roof_table(self._shown(for_page=True))
        if roofs.rows:
            page.table(roofs)
        page.heading("Where the numbers came from")
        facts = [*self._context, *((f"Counts marked {kind}", meaning)
                                   for kind, meaning in messages.sources(self._analysis))]
        if self._profile:
            facts.append(("Programs", messages.listed(self._profile.overview.programs)))
        if self._profile and self._profile.counted:
            facts.append(("Counts of loops", "every instruction that ran outside MPI and OpenMP"))
        page.facts(facts + [("Times", "a second run, without counting")]
                   * self._analysis.has_second_pass)

    def page(self) -> Page:
        page = Page("Roofline report", is_explorable=True)
        if self._profile:
            page.paragraph(messages.headline(self._profile))
        for warning in self._analysis.warnings:
            page.warning(f"Warning: {warning}.")
        if self._rows or self._profile and self._profile.counted:
            add_chart(page, dots_of(self._analysis), [self._analysis])
        if self._rows:
            region_tables.add_regions(page, self._rows)
        if self._profile:
            code_tables.add_code(page, self._profile)
        for note in self._last_notes(for_page=True):
            page.paragraph(note)
        self._add_origins(page)
        return page

"""The runs of a log in each of a report's forms."""

import textwrap
from typing import Any, Dict, Iterable, Iterator, List, Sequence

from hpcprobes.pmmpi.analysis.timeline import Timeline, timeline
from hpcprobes.pmmpi.analysis.totals import Totals
from hpcprobes.pmmpi.views import chart, export, tables, messages
from hpcprobes.reporting.charts import Chart
from hpcprobes.reporting.page import Page
from hpcprobes.reporting.tables import Value, terminal_text
from hpcprobes.reporting.text import printable

MOST_RUNS_IN_FULL = 10
_TERMINAL_ROWS, _PAGE_ROWS = 12, 20
_TERM_WIDTH = 14


def _fact_lines(totals: Totals) -> Iterator[str]:
    for term, text in messages.facts(totals):
        yield textwrap.fill(printable(text), 100, initial_indent=term.ljust(_TERM_WIDTH),
                            subsequent_indent=" " * _TERM_WIDTH) + "\n"


def _run_text(totals: Totals) -> Iterator[str]:
    yield printable(messages.title(totals)) + "\n" + "".join(_fact_lines(totals))
    sections = tables.domains(totals)
    for table in tables.steps, tables.substeps, tables.nodes, tables.accelerators:
        sections += table(totals, _TERMINAL_ROWS)
    for heading, contents in sections:
        yield messages.marked(heading, totals) + "\n" + terminal_text(contents)


class EnergyReport:
    """A `reporting.outputs.Report`. `warnings` are about the log as a whole."""

    def __init__(self, name: str, runs: List[Totals], warnings: List[str]) -> None:
        self._name = name
        self._runs = runs
        self._warnings = warnings
        self._timelines: Dict[int, Timeline] = {}
        self.runs_in_full = runs[-MOST_RUNS_IN_FULL:]

    def _timeline(self, totals: Totals) -> Timeline:
        if totals.run.number not in self._timelines:
            self._timelines[totals.run.number] = timeline(totals)
        return self._timelines[totals.run.number]

    def _omissions(self) -> List[str]:
        if len(self._runs) <= MOST_RUNS_IN_FULL:
            return []
        return [f"The last {MOST_RUNS_IN_FULL} runs follow in full. --run N gives any other."]

    def text(self) -> str:
        blocks = [terminal_text(tables.overview(self._runs))] if len(self._runs) > 1 else []
        blocks += [f"{note}\n" for note in self._omissions()]
        return "\n".join(blocks + [block for run in self.runs_in_full for block in _run_text(run)])

    def json(self) -> Any:
        runs = [export.as_json(totals, self._timeline(totals)) for totals in self._runs]
        return {"format": export.JSON_FORMAT, "runs": runs, "warnings": self._warnings}

    def csv(self) -> Iterable[Sequence[Value]]:
        yield export.CSV_HEADINGS
        for totals in self._runs:
            yield from export.as_rows(totals)

    def chart(self) -> Chart:
        return chart.whole_chart(self._runs[-1], self._timeline(self._runs[-1]))

    def _add_run(self, page: Page, totals: Totals) -> None:
        def add(sections: List[tables.Section]) -> None:
            for heading, table in sections:
                page.heading(messages.marked(heading, totals), 3)
                page.table(table)

        page.heading(messages.title(totals))
        page.facts(messages.facts(totals))
        for warning in messages.warnings(totals):
            page.warning(f"Warning: {warning}.")
        page.chart(chart.power_chart(totals, self._timeline(totals)))
        add(tables.domains(totals))
        if tables.has_steps(totals):
            page.chart(chart.step_chart(totals))
        add(tables.steps(totals, _PAGE_ROWS) + tables.substeps(totals, _PAGE_ROWS))
        if len(totals.nodes) > 1:
            page.chart(chart.node_chart(totals))
        add(tables.nodes(totals, _PAGE_ROWS) + tables.accelerators(totals, _PAGE_ROWS))

    def page(self) -> Page:
        page = Page(f"Energy report: {self._name}")
        for warning in self._warnings:
            page.warning(f"Warning: {warning}.")
        if len(self._runs) > 1:
            page.table(tables.overview(self._runs))
        for note in self._omissions():
            page.paragraph(note)
        for totals in self.runs_in_full:
            self._add_run(page, totals)
        page.paragraph("A step or a sub-step lasts from its record to the next label's. Figures "
                       "are for whole nodes, whatever else ran there, and nodes without counters "
                       "are not in the log. --csv and --json give every row.")
        return page

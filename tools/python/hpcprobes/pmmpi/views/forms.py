"""The runs of a log in each of a report's forms."""

import textwrap
from typing import Any, Iterable, Iterator, List, Sequence, Tuple

from hpcprobes.pmmpi.analysis.footprint import Factors
from hpcprobes.pmmpi.analysis.totals import Totals
from hpcprobes.pmmpi.views import chart, export, messages, problems, tables
from hpcprobes.reporting.charts import Chart
from hpcprobes.reporting.page import Page
from hpcprobes.reporting.tables import Value, terminal_text
from hpcprobes.reporting.text import printable

MOST_RUNS_IN_FULL = 10
_TERMINAL_ROWS, _PAGE_ROWS = 12, 20
_TERM_WIDTH = 14


def fact_lines(facts: List[Tuple[str, str]]) -> str:
    return "".join(textwrap.fill(printable(text), 100, initial_indent=term.ljust(_TERM_WIDTH),
                                 subsequent_indent=" " * _TERM_WIDTH, break_on_hyphens=False) + "\n"
                   for term, text in facts)


class EnergyReport:
    """A `reporting.outputs.Report`. `warnings` are about the log as a whole."""

    def __init__(self, name: str, runs: List[Totals], warnings: List[str],
                 factors: Factors) -> None:
        self._name = name
        self._runs = runs
        self._warnings = warnings
        self._factors = factors
        self._runs_in_full = runs[-MOST_RUNS_IN_FULL:]

    def warnings(self, form: str) -> Iterator[str]:
        """For stderr: those about the runs that this form shows in full."""
        yield from self._warnings
        for totals in self._runs_in_full if form == "text" else self._runs:
            yield from (f"run {totals.run.number}: {text}" for text in problems.warnings(totals))

    def _omissions(self) -> List[str]:
        if len(self._runs) <= MOST_RUNS_IN_FULL:
            return []
        return [f"The last {MOST_RUNS_IN_FULL} runs follow in full. --run N gives any other."]

    def _run_text(self, totals: Totals) -> Iterator[str]:
        yield (printable(messages.title(totals)) + "\n"
               + fact_lines(messages.facts(totals, self._factors)))
        sections = tables.domains(totals)
        for table in (tables.phases, tables.steps, tables.substeps, tables.nodes,
                      tables.accelerators):
            sections += table(totals, _TERMINAL_ROWS)
        for heading, contents in sections:
            yield messages.marked(heading, totals) + "\n" + terminal_text(contents)

    def text(self) -> str:
        blocks = [terminal_text(tables.overview(self._runs))] if len(self._runs) > 1 else []
        blocks += [f"{note}\n" for note in self._omissions()]
        blocks += [block for run in self._runs_in_full for block in self._run_text(run)]
        return "\n".join(blocks)

    def json(self) -> Any:
        runs = (export.as_json(totals, self._factors) for totals in self._runs)
        return {"format": export.JSON_FORMAT, "runs": runs, "warnings": self._warnings}

    def csv(self) -> Iterable[Sequence[Value]]:
        yield export.CSV_HEADINGS
        for totals in self._runs:
            yield from export.as_rows(totals, self._factors)

    def chart(self) -> Chart:
        return chart.whole_chart(self._runs[-1])

    def _add_run(self, page: Page, totals: Totals) -> None:
        def add(sections: List[tables.Section]) -> None:
            for heading, table in sections:
                page.heading(messages.marked(heading, totals), 3)
                page.table(table)

        page.heading(messages.title(totals))
        page.facts(messages.facts(totals, self._factors))
        for warning in problems.warnings(totals):
            page.warning(f"Warning: {warning}.")
        page.chart(chart.power_chart(totals))
        add(tables.domains(totals))
        if tables.has_phases(totals):
            page.chart(chart.phase_chart(totals))
        add(tables.phases(totals, _PAGE_ROWS))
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
        for totals in self._runs_in_full:
            self._add_run(page, totals)
        page.paragraph("A step or a sub-step lasts from its record to the next label's. Figures "
                       "are for whole nodes, whatever else ran there, and nodes without counters "
                       "are not in the log. --csv and --json give every row.")
        return page

"""pmmpi-report --compare in each of a report's forms."""

import math
from collections import Counter
from typing import Any, Dict, Iterable, Iterator, List, Optional, Sequence, Tuple

from hpcprobes.pmmpi.analysis.comparison import (Configuration, Figure, configurations,
                                                 cover_the_same, is_whole)
from hpcprobes.pmmpi.analysis.footprint import Factors
from hpcprobes.pmmpi.analysis.nodes import ratio
from hpcprobes.pmmpi.analysis.sharing import sharing
from hpcprobes.pmmpi.analysis.totals import Totals
from hpcprobes.pmmpi.views import export, messages, problems, tables
from hpcprobes.pmmpi.views.comparison_chart import comparison_chart
from hpcprobes.pmmpi.views.forms import fact_lines
from hpcprobes.reporting.charts import Chart
from hpcprobes.reporting.page import Page
from hpcprobes.reporting.tables import Table, Value, terminal_text
from hpcprobes.reporting.units import MISSING, counted, number, percent, si

# A counter may be one refresh behind at either end of a run, and meters disagree by more than this.
_LEAST_DIFFERENCE = 0.005


def _figures(one: Configuration) -> Tuple[Figure, ...]:
    return one.joules, one.seconds, one.watts, one.energy_delay


def _ratios(one: Configuration, first: Configuration) -> List[float]:
    return [ratio(its.mean, firsts.mean) for its, firsts in zip(_figures(one), _figures(first))]


def _covers(one: Configuration) -> str:
    return " / ".join(dict.fromkeys(messages.marked(messages.covers(run), run) for run in one.runs))


def _with_spread(figure: Figure, unit: str) -> str:
    share = math.nan if figure.spread is None else ratio(figure.spread, figure.mean)
    return si(figure.mean, unit) + ("" if math.isnan(share) else f" +-{percent(share)}")


def _uncertainty(one: Configuration) -> float:
    """The share of its energy that the counters' refresh leaves open."""
    return max(ratio(max(node.refresh for node in run.nodes), run.usage.seconds)
               for run in one.runs)


def _least_energy(ones: List[Configuration]) -> str:
    best, second = sorted(ones, key=lambda one: one.joules.mean)[:2]
    saving = 1 - ratio(best.joules.mean, second.joules.mean)
    pair = f'"{best.label}" and "{second.label}"'
    if not saving > max(_LEAST_DIFFERENCE, _uncertainty(best), _uncertainty(second)):
        return f"{pair} are too close for the counters to tell apart"
    if best.joules.overlaps(second.joules):
        return f"{pair} can't be told apart, as their repeats overlap"
    change = ratio(best.seconds.mean, second.seconds.mean) - 1
    time = "about the same time" if abs(change) < _LEAST_DIFFERENCE else \
        f"{percent(abs(change))} {'more' if change > 0 else 'less'} time"
    once = [one for one in (best, second) if len(one.runs) == 1]
    caution = ". Repeat runs under one --label to see whether that holds" * bool(once)
    return f'"{best.label}", with {percent(saving)} less than "{second.label}", in {time}{caution}'


class ComparisonReport:
    """A `reporting.outputs.Report` on runs that each come with the name of their log."""

    def __init__(self, runs: List[Tuple[str, Totals]], warnings: List[str],
                 factors: Factors) -> None:
        self._runs = runs
        self._runs_by_log = Counter(log for log, _ in runs)
        self._factors = factors
        self._ones = configurations([(self._name(log, run), run) for log, run in runs])
        self._used = [run for one in self._ones for run in one.runs]
        self._warnings = [*warnings, *self._own_warnings()]

    def _name(self, log: str, run: Totals) -> str:
        return log if self._runs_by_log[log] == 1 else f"{log}, run {run.run.number}"

    def _own_warnings(self) -> Iterator[str]:
        for one in self._ones:
            if one.left_out:
                yield (f'the mean of "{one.label}" leaves out {counted(len(one.left_out), "run")} '
                       "that did not finish, failed, or was not measured throughout")
        if not cover_the_same(self._used):
            kinds = dict.fromkeys(f'"{one.label}" covers {_covers(one)}' for one in self._ones)
            yield ("the totals cover different things, or come from different models, so their "
                   f"ratios say little: {messages.listed(list(kinds))}")

    def warnings(self, form: str) -> Iterator[str]:
        for log, run in self._runs:
            yield from (f"{self._name(log, run)}: {text}" for text in problems.warnings(run))
        yield from self._warnings

    def _conclusion(self) -> Optional[str]:
        if len(self._ones) < 2:
            return None
        if not cover_the_same(self._used):
            return "not known, as the totals cover different things"
        partial = [f'"{one.label}"' for one in self._ones if not all(map(is_whole, one.runs))]
        if partial:
            return (f"not known, as {messages.listed(partial)} did not finish, failed, or went "
                    "partly unmeasured")
        shares = filter(None, (sharing(run.nodes) for run in self._used))
        is_shared = any(its.shared for its in shares)
        may_lack_nodes = any(run.unlogged_ranks for run in self._used)
        doubted = [f'"{one.label}"' for one in self._ones
                   if any(run.has_unknown_ending for run in one.runs)]
        return (_least_energy(self._ones)
                + (f". {messages.listed(doubted)} may have been cut short" if doubted else "")
                + ". Other work on the nodes is in the figures" * is_shared
                + ". Some ranks ran unlogged, so nodes may be missing" * may_lack_nodes)

    def _title(self) -> str:
        title = f"Comparison of {counted(len(self._runs), 'run')}"
        marks = ", ".join(filter(None, dict.fromkeys(map(messages.mark, self._used))))
        return f"{title} ({marks})" if marks else title

    def _facts(self) -> List[Tuple[str, str]]:
        kinds = {_covers(one) for one in self._ones}
        has_repeats = any(len(one.runs) > 1 for one in self._ones)
        pairs = [("Least energy", self._conclusion()),
                 ("Covers", kinds.pop() if len(kinds) == 1 else None),
                 ("Figures", "means of the repeats, +- their standard deviation" * has_repeats)]
        return [(term, text) for term, text in pairs if text]

    def _table(self) -> Table:
        are_mixed = len({_covers(one) for one in self._ones}) > 1
        rows = []
        for one in self._ones:
            ratios = [number(value) for value in _ratios(one, self._ones[0])]
            footprint = self._factors.footprint(one.joules.mean)
            rows.append([one.label, f"{len(one.runs):,}", _with_spread(one.joules, "J"), ratios[0],
                         _with_spread(one.seconds, "s"), ratios[1], si(one.watts.mean, "W"),
                         ratios[2], si(one.energy_delay.mean, "J s"), ratios[3],
                         si(footprint.facility_j, "J"), si(footprint.co2_g, "g"),
                         number(footprint.cost), _covers(one) if are_mixed else MISSING])
        headings = ["label", "runs", "energy", "ratio", "time", "ratio", "mean power", "ratio",
                    "energy x time", "ratio", "facility", "CO2", "cost", "covers"]
        return tables.without_empty_columns(headings, "<" + ">" * (len(headings) - 2) + "<", rows)

    def _item(self, one: Configuration) -> Dict[str, Any]:
        keys = ("total_j", "seconds", "mean_w", "energy_delay_js")
        ratio_keys = ("energy_ratio", "time_ratio", "power_ratio", "energy_delay_ratio")
        return {"label": one.label, "runs": len(one.runs),
                **{key: figure.mean for key, figure in zip(keys, _figures(one))},
                **dict(zip(ratio_keys, _ratios(one, self._ones[0]))),
                "total_j_sd": one.joules.spread, "seconds_sd": one.seconds.spread,
                **self._factors.footprint(one.joules.mean)._asdict(),
                "estimated": any(run.estimated for run in one.runs),
                "simulated": any(run.simulated for run in one.runs), "covers": _covers(one)}

    def items(self) -> List[Dict[str, Any]]:
        return [self._item(one) for one in self._ones]

    def text(self) -> str:
        return f"{self._title()}\n{fact_lines(self._facts())}\n{terminal_text(self._table())}"

    def json(self) -> Any:
        runs = ({"log": log, **export.as_json(run, self._factors)} for log, run in self._runs)
        return {"format": export.JSON_FORMAT, "comparison": self.items(),
                "least_energy": self._conclusion(), "runs": runs, "warnings": self._warnings}

    def csv(self) -> Iterable[Sequence[Value]]:
        items = self.items()
        return [list(items[0]), *(list(item.values()) for item in items)]

    def chart(self) -> Chart:
        return comparison_chart(self._ones, self._title(), self._conclusion())

    def page(self) -> Page:
        page = Page(self._title())
        page.facts(self._facts())
        for warning in self.warnings("html"):
            page.warning(f"Warning: {warning}.")
        page.chart(comparison_chart(self._ones, "Energy against time", None))
        page.table(self._table())
        page.paragraph("Each ratio is to the first row. Figures are for whole nodes, whatever else "
                       "ran there.")
        return page

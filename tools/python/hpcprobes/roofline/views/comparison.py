"""A comparison of two runs in each of a report's forms."""

import math
from typing import Any, Iterable, Iterator, List, Optional, Sequence

from hpcprobes.reporting import charts
from hpcprobes.reporting.page import Link, Page, Section
from hpcprobes.reporting.tables import Table, Value, terminal_text, without_dull_columns
from hpcprobes.reporting.text import printable
from hpcprobes.reporting.units import MISSING, number, percent, si
from hpcprobes.roofline.compare import REGION, AnyFinding, Change, Comparison, seconds_of
from hpcprobes.roofline.limits.ceilings import DRAM
from hpcprobes.roofline.profile.code import FUNCTION, LOOP
from hpcprobes.roofline.profile.findings import CodeFinding
from hpcprobes.roofline.views import code_tables, messages, records
from hpcprobes.roofline.views.chart import add_chart, roofline_chart
from hpcprobes.roofline.views.dots import MOST_OF_A_PROFILE, Dot
from hpcprobes.roofline.views.forms import paragraphs
from hpcprobes.roofline.waiting import on_cpu

_MOST_IN_TEXT, _MOST_ON_A_PAGE = 10, 100
_LEAST_SHARE = 0.01
_ENOUGH_SAMPLES = 50
_DEVIATIONS = 3
_UNCLEAR = "unclear"
# Counts are exact, but simulated traffic is not.
_NOTABLE_COUNT, _NOTABLE_TRAFFIC, _NOTABLE_MIX = 0.02, 0.2, 0.1


def _ratio(name: str, before: Optional[float], after: Optional[float], least: float) -> str:
    if before is None or after is None or abs(after - before) <= least * max(before, after):
        return ""
    return f"{name} \u00d7{number(after / before, 2)}" if before else f"{name} from none"


def _is_rough(change: Change) -> bool:
    """Whether a side has so few samples that its time, and so its limit, may differ by chance."""
    return any(isinstance(side, CodeFinding) and side.code.own.samples < _ENOUGH_SAMPLES
               for side in (change.before, change.after))


def _what_changed(change: Change) -> str:
    before, after = change.before, change.after
    if not before or not after:
        return "new" if after else "gone"
    old, new = records.record_of(before), records.record_of(after)
    parts = [_ratio(key, old[key], new[key], _NOTABLE_COUNT) for key in ("flops", "bytes")]
    if old["mix"] and new["mix"] and abs(
            (old["mix"]["vector"] or 0) - (new["mix"]["vector"] or 0)) >= _NOTABLE_MIX:
        parts.append(f"vector {percent(old['mix']['vector'])} to {percent(new['mix']['vector'])}")
    levels = {before.assessment.level, after.assessment.level, old["bound"], new["bound"]}
    if old["traffic"] and new["traffic"]:
        parts += [_ratio(f"{level} traffic", old["traffic"][level], new["traffic"][level],
                         _NOTABLE_TRAFFIC) for level in ("L2", "L3", DRAM) if level in levels]
    if old["bound"] and new["bound"] and old["bound"] != new["bound"] and not _is_rough(change):
        parts.append(f"limit {old['bound']} to {new['bound']}")
    return ", ".join(filter(None, parts)) or MISSING


def _time(finding: Optional[AnyFinding]) -> str:
    slowed = messages.SLOWED_MARK if finding and finding.figures.slowed else ""
    return slowed + si(seconds_of(finding), "s")


def _speedup(change: Change) -> str:
    if not change.speedup:
        return MISSING
    if not _is_rough(change):
        return f"{number(change.speedup)}\u00d7"
    # The logarithm of a count of n samples has a variance of about 1/n.
    variance = sum(1 / max(side.code.own.samples, 1) for side in (change.before, change.after)
                   if isinstance(side, CodeFinding))
    is_clear = abs(math.log(change.speedup)) > _DEVIATIONS * math.sqrt(variance)
    return f"about {number(change.speedup, 1)}\u00d7" if is_clear else _UNCLEAR


def _name(change: Change) -> str:
    finding = change.after or change.before
    return code_tables.short_title(finding.code) if isinstance(finding, CodeFinding) else (
        messages.name_of(change.name))


def _table(kind: str, changes: Sequence[Change]) -> Table:
    rows = [[_name(change), _time(change.before), _time(change.after), _speedup(change),
             _what_changed(change)] for change in changes]
    return without_dull_columns(Table((kind, "before", "after", "speed-up", "what changed"),
                                      "<>>><", rows), {"what changed": MISSING})


def _opened(change: Change) -> Section:
    section = Section()
    for side, finding in ("Before", change.before), ("After", change.after):
        if finding:
            section.paragraph(f"{side}: {messages.sentences(finding)}")
            section.facts(messages.facts_of(finding))
        if isinstance(finding, CodeFinding):
            code_tables.add_source(section, finding.code)
    return section


def _key(kind: str, index: int) -> str:
    return f"{kind}-{index}"


class ComparisonReport:
    """A `reporting.outputs.Report`. `names` are those of the two runs."""

    def __init__(self, comparison: Comparison, names: Sequence[str]) -> None:
        self._comparison = comparison
        self._names = names
        self._analyses = [comparison.before, comparison.after]

    def _leading(self, kind: str, most: int) -> List[Change]:
        changes = [change for change in self._comparison.changes if change.kind == kind]
        return changes if kind == REGION else [
            change for change in changes
            if any(isinstance(side, CodeFinding) and side.share >= _LEAST_SHARE
                   for side in (change.before, change.after))][:most]

    def _speedup(self) -> Optional[float]:
        before, after = (each.profile and each.profile.overview.seconds for each in self._analyses)
        return before / after if before and after else None

    def _headlines(self) -> Iterator[str]:
        for name, analysis in zip(self._names, self._analyses):
            if analysis.profile:
                yield f"{name}: {messages.headline(analysis.profile)}"
        before, after = (each.profile and on_cpu(each.profile.overview.time)
                         for each in self._analyses)
        if before and after and any(each.profile and each.profile.overview.busy
                                    for each in self._analyses):
            yield ("The machine was busy, so elapsed times can't be compared. In processor time, "
                   f"the speed-up is {number(before / after)}\u00d7.")
        elif self._speedup():
            yield f"The whole run's speed-up is {number(self._speedup())}\u00d7."

    def _notes(self) -> List[str]:
        shown = [side for kind in (REGION, FUNCTION, LOOP)
                 for change in self._leading(kind, _MOST_IN_TEXT)
                 for side in (change.before, change.after) if side]
        notes = [f"{name}: {busy}." for name, analysis in zip(self._names, self._analyses)
                 for busy in analysis.busy]
        if any(_speedup(change) == _UNCLEAR for kind in (FUNCTION, LOOP)
               for change in self._leading(kind, _MOST_IN_TEXT)):
            notes.append(f"A speed-up is {_UNCLEAR} where there are too few samples to show it.")
        if len({finding.figures.slowed for finding in shown}) > 1:
            notes.append("Only some of these times were taken while counting, which distorts "
                         "their speed-ups.")
        return notes + [note for note in messages.footnotes(shown)
                        if not note.startswith(messages.ESTIMATE_MARK)]

    def text(self) -> str:
        tables = [terminal_text(_table(kind, changes), 100) for kind in (REGION, LOOP, FUNCTION)
                  if (changes := self._leading(kind, _MOST_IN_TEXT))]
        headlines = "".join(printable(line) + "\n" for line in self._headlines())
        return "\n".join(filter(None, [headlines, *tables, paragraphs(self._notes())]))

    def json(self) -> Any:
        changes = ({"kind": change.kind, "name": change.name,
                    "before": change.before and records.record_of(change.before),
                    "after": change.after and records.record_of(change.after),
                    "speedup": change.speedup} for change in self._comparison.changes)
        return {"format": records.JSON_FORMAT, "speedup": self._speedup(), "comparison": changes,
                "warnings": [warning for each in self._analyses for warning in each.warnings]}

    def csv(self) -> Iterable[Sequence[Value]]:
        yield records.CHANGE_HEADINGS
        for change in self._comparison.changes:
            yield list(records.row_of_change(change).values())

    def _dots(self) -> List[Dot]:
        """A function has one only where no pair of its loops has an arrow."""
        dots = {kind: [Dot(_key(kind, index), change.after, change.before) for index, change
                       in enumerate(self._leading(kind, MOST_OF_A_PROFILE)) if change.after]
                for kind in (REGION, LOOP, FUNCTION)}
        covered = {dot.finding.code.owner for dot in dots[LOOP]
                   if dot.origin and isinstance(dot.finding, CodeFinding)}
        return [*dots[REGION], *dots[LOOP],
                *(dot for dot in dots[FUNCTION] if dot.origin
                  and isinstance(dot.finding, CodeFinding) and dot.finding.code.id not in covered)]

    def chart(self) -> charts.Chart:
        return roofline_chart(self._dots(), self._analyses)

    def page(self) -> Page:
        page = Page("Roofline comparison", is_explorable=True)
        for line in self._headlines():
            page.paragraph(line)
        for warning in (warning for each in self._analyses for warning in each.warnings):
            page.warning(f"Warning: {warning}.")
        add_chart(page, self._dots(), self._analyses)
        for kind in REGION, LOOP, FUNCTION:
            if changes := self._leading(kind, _MOST_ON_A_PAGE):
                page.heading(f"{kind.capitalize()}s")
                page.table(_table(kind, changes), [Link(_key(kind, index), _opened(change))
                                                   for index, change in enumerate(changes)])
        for note in self._notes():
            page.paragraph(note)
        return page

"""A profile's functions and loops as tables, for the terminal and the page."""

import re
import textwrap
from typing import Dict, Iterator, List, Optional, Sequence, Tuple

from hpcprobes.reporting.page import Link, Page, Section
from hpcprobes.reporting.tables import Table, without_dull_columns
from hpcprobes.reporting.text import shortened
from hpcprobes.reporting.units import MISSING, counted, number, percent, si
from hpcprobes.roofline.profile.code import FUNCTION, LOOP, Code
from hpcprobes.roofline.profile.findings import CodeFinding, ProfileFindings
from hpcprobes.roofline.views import messages

LONGEST_TITLE = 64
_MOST_IN_TEXT, _MOST_ON_A_PAGE = 15, 100
_LEAST_IN_TEXT, _LEAST_ON_A_PAGE = 0.005, 0.001
_DULL = dict.fromkeys(("GFlop/s", "GB/s", "flops/byte", "vector", "flops", "limited by"), MISSING)
_NAMESPACE = re.compile(r"(?:\w+|\(anonymous namespace\))::(?=.*::)")

_Index = Dict[Tuple[str, int], CodeFinding]


def key_of(code: Code) -> str:
    return f"{code.kind.replace(' ', '-')}-{code.id}"


def short_title(code: Code, limit: int = LONGEST_TITLE) -> str:
    """Only the function's name is shortened, so that the file and line stay. Its outer namespaces
    go first."""
    name, room = code.function, max(limit - len(code.title) + len(code.function), 16)
    while len(name) > room and (outer := _NAMESPACE.match(name)):
        name = name[outer.end():]
    return code._replace(function=shortened(name, room)).title


def _leading(findings: Sequence[CodeFinding], most: int, least: float) -> List[CodeFinding]:
    """A run too short to be sampled still has its flops."""
    timed = [finding for finding in findings if finding.working_share >= least]
    if any(finding.figures.seconds for finding in timed):
        return timed[:most]
    by_flops = sorted(findings, key=lambda finding: -finding.figures.flops)[:3]
    return timed[:most] + [each for each in by_flops if each.figures.flops and each not in timed]


def hot_spots(profile: ProfileFindings, for_page: bool = False) -> List[CodeFinding]:
    return _leading(profile.hot_spots, *((_MOST_ON_A_PAGE, _LEAST_ON_A_PAGE) if for_page
                                         else (_MOST_IN_TEXT, _LEAST_IN_TEXT)))


def _rate(finding: CodeFinding, rate: Optional[float]) -> str:
    if not finding.code.own.counts or rate is None:
        return MISSING
    return messages.SLOWED_MARK * (finding.figures.slowed and rate > 0) + number(rate)


def _vector(finding: CodeFinding) -> str:
    return percent((messages.mix_of(finding.figures) or {}).get("vector"))


def text_table(findings: Sequence[CodeFinding]) -> Table:
    rows = [[percent(finding.working_share), short_title(finding.code),
             _rate(finding, finding.figures.gflops), _vector(finding),
             messages.limit_of(finding) or MISSING] for finding in findings]
    return without_dull_columns(
        Table(("time", "where", "GFlop/s", "vector", "limited by"), "><>><", rows), _DULL)


def notes(profile: ProfileFindings) -> Iterator[str]:
    if not profile.counted:
        yield "Only time was sampled, so there are no loops, flops or verdicts."
    elif profile.counted.share_of("uncounted_ns") >= _LEAST_IN_TEXT:
        yield (f"For {percent(profile.counted.share_of('uncounted_ns'))} of the time the program "
               "ran without being counted, so counts and rates are too low.")
    time = profile.overview.time
    if time.get("off_cpu_ns", 0) > 0.1 * time.get("compute_ns", 0):
        yield "The shares of loops and functions are of the time on the processor."


def _facts(finding: CodeFinding, index: _Index) -> Iterator[Tuple[str, str]]:
    code, figures = finding.code, finding.figures
    line = f"{code.file}:{code.line}, in " if code.file else f"Offset {code.offset:#x} of "
    if len(code.title) > LONGEST_TITLE:
        yield "Function", code.function
    yield "Where", line + (code.module_path or code.module)
    if code.parent is not None:
        yield "Inside", index[LOOP, code.parent].code.title
    if code.owner is not None and index[FUNCTION, code.owner].code.function != code.function:
        yield "Inlined into", index[FUNCTION, code.owner].code.function
    if code.caller:
        yield "Main caller", index[code.caller].code.title
    yield "Sampled time", (f"{si(code.seconds, 's')} on {counted(code.own.threads, 'thread')}, "
                           f"from {counted(code.own.samples, 'sample')}")
    if code.iterations:
        yield "Iterations", f"{code.iterations:,} of the machine code"
    yield from messages.facts_of(finding)
    if any(code.added):
        flops, size = figures.flops + code.added[0], figures.bytes + code.added[1]
        yield "With inner loops and callees", (
            f"{percent(finding.total_share)} of the time, {si(flops, 'Flop')} and {si(size, 'B')}")


def add_source(section: Section, code: Code) -> None:
    if code.source:
        section.listing(textwrap.dedent("\n".join(code.source)).split("\n"), code.line or 1)


def _link(finding: CodeFinding, index: _Index) -> Link:
    section = Section()
    section.paragraph(messages.sentences(finding))
    section.facts(_facts(finding, index))
    add_source(section, finding.code)
    return Link(key_of(finding.code), section)


def _page_table(heading: str, findings: Sequence[CodeFinding], is_own_work: bool) -> Table:
    headings = (heading, "module", "time", "total", "flops", "GFlop/s", "GB/s", "vector",
                "limited by")
    rows = [[short_title(each.code), shortened(each.code.module, 24),
             percent(each.working_share if is_own_work else each.share),
             percent(each.total_share if each.code.own.counts else None),
             si(each.code.counted("flops"), "Flop"), _rate(each, each.figures.gflops),
             _rate(each, each.figures.gbytes), _vector(each), messages.limit_of(each) or MISSING]
            for each in findings]
    return without_dull_columns(Table(headings, "<<>>>>>><", rows), {**_DULL, "total": MISSING})


def add_code(page: Page, profile: ProfileFindings) -> None:
    index = {(each.code.kind, each.code.id): each for each in profile.functions + profile.loops}
    spots = hot_spots(profile, for_page=True)
    if profile.counted:
        page.heading("Loops")
        page.paragraph("Each row has its own code only, and its total adds inner loops and "
                       "callees. Open a row for its verdict, mix, traffic and source.")
        page.table(_page_table("where", spots, True), [_link(each, index) for each in spots])
    functions = sorted(profile.functions, key=lambda each: -max(each.share, each.total_share / 10))
    functions = sorted((each for each in functions[:_MOST_ON_A_PAGE]
                        if each.total_share >= _LEAST_ON_A_PAGE), key=lambda each: -each.share)
    if functions:
        page.heading("Functions")
        page.table(_page_table(FUNCTION, functions, False),
                   [_link(each, index) for each in functions])
    page.paragraph(f"The profile has {counted(len(profile.functions), 'function')} and "
                   f"{counted(len(profile.loops), 'loop')}. --csv and --json give them all.")
    for note in notes(profile):
        page.paragraph(note)

"""Marked regions as tables, for the terminal and the page."""

from typing import Dict, Iterator, List, NamedTuple, Optional, Sequence

from hpcprobes.reporting.page import Link, Page, Section
from hpcprobes.reporting.tables import Table, without_dull_columns
from hpcprobes.reporting.units import MISSING, counted, number, percent, si
from hpcprobes.roofline.analysis import Analysis
from hpcprobes.roofline.limits.verdict import ABOVE, AT, BELOW, MEMORY, NEAR
from hpcprobes.roofline.regions.findings import SHORTEST_SAMPLED, Finding
from hpcprobes.roofline.regions.merge import Place, Region
from hpcprobes.roofline.regions.tree import Node
from hpcprobes.roofline.views import messages

MOST_ON_A_PAGE = 2000
_MOST_IMBALANCE_TABLES = 30
_MOST_PLACES = 12
_DEEPEST_INDENT = 10
_POSITIONS = {AT: "at ", BELOW: "under ", ABOVE: "ABOVE "}
_HEADINGS = ("region", "calls", "ranks", "threads", "time", "own", "waiting", "GFlop/s", "GB/s",
             "flops/byte", "vector", "imbalance", "counts", "roof", "share", "limited by")
_ALIGN = "<>>>>>>>>>>><<><"


class Row(NamedTuple):
    node: Node
    finding: Finding
    key: str


def keys_of(analysis: Analysis) -> Dict[str, str]:
    """By a region's name: what ties its rows to its dot."""
    return {finding.region.name: f"region-{index}"
            for index, finding in enumerate(analysis.findings)}


def rows_of(analysis: Analysis) -> List[Row]:
    """A row for each place in the tree, or else for each region."""
    findings = {finding.region.name: finding for finding in analysis.findings}
    keys = keys_of(analysis)
    nodes = analysis.tree or [Node.of(finding.region) for finding in analysis.findings]
    return [Row(node, findings[node.name], keys[node.name]) for node in nodes]


def _cells(row: Row, is_nested: bool, has_limits: bool, indent: str) -> List[str]:
    node, finding, _ = row
    region = finding.region
    time = finding.figures.time if region.seconds >= SHORTEST_SAMPLED else None
    verdict = None if has_limits else finding.verdict
    figures = finding.figures._replace(seconds=node.seconds, flops=node.flops, bytes=node.bytes)
    slowed = messages.SLOWED_MARK * figures.slowed
    estimated = messages.ESTIMATE_MARK if verdict and verdict.ceilings.estimated else ""
    return [
        indent * min(node.depth, _DEEPEST_INDENT) + messages.name_of(region.name), str(node.calls),
        str(region.ranks), messages.threads_of(region.threads), slowed + si(node.seconds, "s"),
        si(node.own_seconds, "s") if is_nested else MISSING,
        percent(1 - time["compute"] if time and time["compute"] < 0.95 else None),
        number(figures.gflops), number(figures.gbytes),
        number(node.flops / node.bytes if node.bytes else None),
        percent((messages.mix_of(finding.figures) or {}).get("vector")),
        percent(messages.imbalance_of(region)), "+".join(region.types),
        _POSITIONS[verdict.position] + verdict.roof.name if verdict else MISSING,
        estimated + percent(verdict.share) if verdict else MISSING,
        (has_limits or finding.assessment.bound) and messages.limit_of(finding) or MISSING,
    ]


def _has_limits(rows: Sequence[Row]) -> bool:
    """With traffic, the nearest roof gives way to the true limit."""
    return any(row.finding.assessment.traffic for row in rows)


def region_table(rows: Sequence[Row], indent: str = "  ") -> Table:
    is_nested, has_limits = any(row.node.depth for row in rows), _has_limits(rows)
    dull = dict.fromkeys(("own", "waiting", "vector", "imbalance", "roof", "share", "limited by"),
                         MISSING)
    return without_dull_columns(
        Table(_HEADINGS, _ALIGN, [_cells(row, is_nested, has_limits, indent) for row in rows]),
        {**dull, "ranks": "1"})


def notes(rows: Sequence[Row]) -> Iterator[str]:
    verdicts = [] if _has_limits(rows) else [each for row in rows if (each := row.finding.verdict)]
    if any(verdict.roof.kind == MEMORY for verdict in verdicts):
        yield ("A memory's roof here is only the nearest in the chart. What limits a region takes "
               "its traffic, which roofline-run --traffic sampled simulates.")
    if any(verdict.position == AT and verdict.share < NEAR[0] for verdict in verdicts):
        yield ("A memory's roof is its highest bandwidth for any mix of loads and stores. A region "
               "also counts as at that roof if it is near the bandwidth for loads alone.")
    if any("PAPI" in row.finding.region.sources for row in rows):
        yield "PAPI's counts have no traffic. With --traffic, roofline-run counts exactly instead."


def _place_cells(place: Place, region: Region) -> List[str]:
    process = place.path if place.rank is None and region.ranks > 1 else place.rank
    return [MISSING if process is None else str(process), place.host or MISSING, place.location,
            si(place.seconds, "s"), si(place.flops, "Flop"), si(place.bytes, "B")]


def _place_table(region: Region) -> Table:
    """From the slowest to the fastest, without the middle of a long list."""
    places = sorted(region.places, key=lambda place: (-(place.seconds or 0), -place.flops))
    left_out = len(places) - _MOST_PLACES
    if left_out > 0:
        places[_MOST_PLACES // 2:-_MOST_PLACES // 2] = []
    rows = [_place_cells(place, region) for place in places]
    if left_out > 0:
        rows.insert(_MOST_PLACES // 2, [f"{left_out:,} more", *[""] * 5])
    return Table(("rank", "host", "location", "time", "flops", "bytes"), "<<<>>>", rows)


def longest(rows: Sequence[Row], count: int) -> List[Row]:
    """In their own order."""
    order = sorted(range(len(rows)), key=lambda index: -rows[index].node.seconds)
    return [rows[index] for index in sorted(order[:count])]


def distinct(rows: Sequence[Row]) -> List[Row]:
    """One for each region."""
    return list({row.key: row for row in rows}.values())


def _opened(finding: Finding) -> Optional[Section]:
    section = Section()
    section.facts(messages.facts_of(finding))
    return section if finding.figures.counts or finding.figures.time else None


def add_regions(page: Page, every: Sequence[Row]) -> None:
    rows = longest(every, MOST_ON_A_PAGE)
    page.heading("Regions")
    if len(rows) < len(every):
        page.warning(f"These are the {len(rows):,} longest of {counted(len(every), 'region')}. "
                     "--csv gives all.")
    # HTML would drop plain spaces.
    page.table(region_table(rows, "\u2003"), [Link(row.key, _opened(row.finding)) for row in rows])
    for note in notes(rows):
        page.paragraph(note)
    page.heading("What limits each region")
    page.facts((messages.name_of(row.node.name), messages.sentences(row.finding))
               for row in distinct(rows))
    uneven = [row for row in distinct(rows)
              if (messages.imbalance_of(row.finding.region) or 0) >= messages.NOTABLE_IMBALANCE
              and len(row.finding.region.places) > 1]
    if uneven:
        page.heading("Imbalance")
    for row in longest(uneven, _MOST_IMBALANCE_TABLES):
        page.heading(messages.name_of(row.node.name), 3)
        page.table(_place_table(row.finding.region))

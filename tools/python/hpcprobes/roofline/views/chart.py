"""The roofline chart: a panel for each set of roofs, with the regions that are judged by it."""

import math
from typing import Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

from hpcprobes.reporting import charts
from hpcprobes.reporting.units import counted, percent
from hpcprobes.roofline.analysis import Analysis, Finding
from hpcprobes.roofline.limits.ceilings import DRAM, Ceilings
from hpcprobes.roofline.limits.verdict import COMPUTE, MEMORY, Roof, roofs_of
from hpcprobes.roofline.views import messages
from hpcprobes.roofline.views.labels import Labeller, Point

MOST_PANELS = 6
MOST_IN_A_PANEL = 40
# More than these get numbers and a key.
_MOST_NAMED = 10
_LONGEST_NAME = 30
_WIDTH, _PANEL_HEIGHT, _KEY_WIDTH, _KEY_LINE = 9.0, 4.8, 3.1, 0.158
_COLOURS = dict(zip(("L1", DRAM, "L2", "L3", "L4"), charts.COLOURS))

_Range = Tuple[float, float]


class _Panel(NamedTuple):
    ceilings: Optional[Ceilings]
    findings: List[Finding]

    @property
    def roofs(self) -> Sequence[Roof]:
        return roofs_of(self.ceilings) if self.ceilings else ()

    @property
    def has_key(self) -> bool:
        return len(self.findings) > _MOST_NAMED

    @property
    def height(self) -> float:
        return max(_PANEL_HEIGHT, _KEY_LINE * len(self.findings) + 0.9)


def _point(finding: Finding) -> Point:
    return finding.region.intensity or 0.0, finding.region.gflops or 0.0


def _panels(findings: Sequence[Finding]) -> List[_Panel]:
    """Where there are too many panels or regions, those with the most time are kept."""
    groups: Dict[Optional[Ceilings], List[Finding]] = {}
    for finding in findings:
        if all(_point(finding)):
            groups.setdefault(finding.verdict and finding.verdict.ceilings, []).append(finding)
    panels = []
    for ceilings in sorted(groups, key=lambda key: -sum(
            finding.region.seconds for finding in groups[key]))[:MOST_PANELS]:
        longest = sorted(enumerate(groups[ceilings]), key=lambda pair: -pair[1].region.seconds)
        panels.append(_Panel(ceilings, [pair[1] for pair in sorted(longest[:MOST_IN_A_PANEL])]))
    return sorted(panels, key=lambda panel: panel.findings[0].region.threads)


def _rates(roofs: Sequence[Roof], kind: str) -> List[float]:
    return [roof.rate for roof in roofs if roof.kind == kind]


def _limits(panel: _Panel) -> Tuple[_Range, _Range]:
    """All regions and all corners of the roofs, with room for their labels."""
    bandwidths, peaks = _rates(panel.roofs, MEMORY), _rates(panel.roofs, COMPUTE)
    xs = [_point(finding)[0] for finding in panel.findings] or [1.0]
    ys = [_point(finding)[1] for finding in panel.findings] or [1.0]
    corners = [peak / bandwidth for peak in peaks for bandwidth in bandwidths]
    left = min([x / 3 for x in xs] + [x / 4 for x in corners])
    right = max([x * 3 for x in xs] + [x * 6 for x in corners])
    heights = peaks or [bandwidth * right for bandwidth in bandwidths]
    bottom = min([y / 2.5 for y in ys + peaks] + [rate * left * 1.5 for rate in bandwidths])
    return (left, right), (bottom, max(ys + heights) * 2)


def _ends(roof: Roof, roofs: Sequence[Roof], x: _Range, y: _Range) -> Tuple[Point, Point]:
    """First the end at the edge of the axes, which is where its label goes."""
    if roof.kind == COMPUTE:
        corner = roof.rate / max(_rates(roofs, MEMORY), default=math.inf)
        return (x[1], roof.rate), (max(corner, x[0]), roof.rate)
    start = max(x[0], y[0] / roof.rate)
    end = min(x[1], max(_rates(roofs, COMPUTE), default=math.inf) / roof.rate)
    return (start, start * roof.rate), (end, end * roof.rate)


def _colour(roof: Optional[Roof]) -> str:
    if roof and roof.kind == MEMORY:
        return _COLOURS.get(roof.name, charts.MUTED)
    return charts.MUTED if roof and roof.only_for else charts.INK


def _tick(value: float, _: object) -> str:
    return f"{value:,.0f}" if 1 <= value < 1e7 else f"{value:g}"


def _set_up(axes: charts.Axes, panel: _Panel) -> None:
    x, y = _limits(panel)
    axes.set(xscale="log", yscale="log", xlim=x, ylim=y, ylabel="GFlop/s",
             xlabel="Intensity (flops per byte loaded or stored)")
    for axis, (low, high) in (axes.xaxis, x), (axes.yaxis, y):
        axis.set_major_formatter(_tick)
        axis.set_minor_formatter(lambda value, _, is_short=high / low < 100: (
            _tick(value, _) if is_short and f"{value:.0e}"[0] in "25" else ""))
    teams = messages.listed((messages.team_of(finding.region) for finding in panel.findings), 3)
    if not panel.findings:
        axes.set_title("No region has flops, bytes and time")
    elif not panel.ceilings:
        axes.set_title(f"{teams}, without roofs")
    else:
        axes.set_title(teams + (", with estimated roofs" if panel.ceilings.estimated else ""))


def _name(finding: Finding) -> str:
    marks = messages.SLOWED_MARK if finding.timed_while_counting else ""
    partial = " (partial)" if "PARTIAL" in finding.region.types else ""
    return charts.label(messages.name_of(finding.region), _LONGEST_NAME) + partial + marks


def _draw_key(axes: charts.Axes, panel: _Panel) -> None:
    for index, finding in enumerate(panel.findings):
        verdict = finding.verdict
        colour = _colour(verdict and verdict.roof)
        cells = [(12, "right", str(index + 1), colour), (17, "left", _name(finding), charts.INK),
                 (_KEY_WIDTH * 72 - 8, "right", percent(verdict.share) if verdict else "", colour)]
        for x, side, text, ink in cells:
            axes.annotate(text, (0, 1), (x, -index * _KEY_LINE * 72), "axes fraction",
                          "offset points", ha=side, va="top", size=8, color=ink, in_layout=False)


def _is_shaded(roof: Roof) -> bool:
    return roof.plain_rate < 0.95 * roof.rate


def _shade(axes: charts.Axes, roof: Roof, panel: _Panel) -> None:
    """Down to what loads alone reach, which is where plain streaming code lies."""
    x, y = _limits(panel)
    top = max(_rates(panel.roofs, COMPUTE), default=y[1])
    axes.fill([x[0], top / roof.rate, top / roof.plain_rate, x[0]],
              [x[0] * roof.rate, top, top, x[0] * roof.plain_rate],
              color=_colour(roof), alpha=0.12, linewidth=0)


def _draw_contents(axes: charts.Axes, panel: _Panel) -> None:
    labeller = Labeller(axes)
    lines = {roof: _ends(roof, panel.roofs, *_limits(panel)) for roof in panel.roofs}
    for roof, ends in lines.items():
        axes.plot(*zip(*ends), color=_colour(roof), linewidth=0.9 if roof.only_for else 1.6,
                  linestyle="--" if roof.only_for else "-")
        labeller.avoid_line(*ends)
        if _is_shaded(roof):
            _shade(axes, roof, panel)
    for finding in panel.findings:
        colour = _colour(finding.verdict and finding.verdict.roof)
        is_hollow = finding.timed_while_counting
        axes.plot(*_point(finding), "o", markersize=6 if is_hollow else 7.5, zorder=4,
                  color="white" if is_hollow else colour,
                  markeredgecolor=colour if is_hollow else "white")
        labeller.avoid_marker(_point(finding))
    for roof, ends in lines.items():
        labeller.label_line(f"{messages.title_of(roof)}: {messages.rate_of(roof)}", *ends,
                            color=_colour(roof), size=8)
    for index, finding in enumerate(panel.findings):
        labeller.label_marker(str(index + 1) if panel.has_key else _name(finding), _point(finding),
                              size=8 if panel.has_key else 9)


def _captions(analysis: Analysis, shown: List[Finding]) -> Iterator[str]:
    used = {kind for finding in shown
            for kind in (*finding.region.types, *finding.region.sources)}
    models = [run.cpu_model for _, run in analysis.runs if run.cpu_model]
    about = {charts.label(messages.listed(models), 60): models,
             f"Counts: {', '.join(kind for kind in messages.SOURCES if kind in used)}": used,
             "PAPI's bytes are an estimate": "PAPI" in used}
    yield " ".join(f"{text}." for text, applies in about.items() if applies)
    roofs = {roof for finding in shown if finding.verdict
             for roof in roofs_of(finding.verdict.ceilings)}
    if roofs:
        yield "A region has the colour of its roof." + any(map(_is_shaded, roofs)) * (
            " A memory's line is its best kind of access, and the shade ends at loads alone.")
    yield from (note for note in messages.footnotes(shown) if note.startswith(messages.SLOWED_MARK))
    if len(shown) < len(analysis.findings):
        yield (f"Not shown: {counted(len(analysis.findings) - len(shown), 'region')} with no "
               "flops, no bytes or the least time. The table has all.")


def roofline_chart(analysis: Analysis) -> charts.Chart:
    panels = _panels(analysis.findings) or [_Panel(None, [])]
    captions = list(_captions(analysis, [item for panel in panels for item in panel.findings]))
    heights = [panel.height for panel in panels]
    has_key = any(panel.has_key for panel in panels)
    widths = [_WIDTH - 1.5, _KEY_WIDTH] if has_key else [_WIDTH]

    def draw(figure: charts.Figure) -> None:
        grid = figure.add_gridspec(len(panels), len(widths), height_ratios=heights,
                                   width_ratios=[widths[0] - 0.8, *widths[1:]])
        plots = [figure.add_subplot(grid[row, 0]) for row in range(len(panels))]
        for row, panel in enumerate(panels):
            _set_up(plots[row], panel)
            if panel.has_key:
                _draw_key(figure.add_subplot(grid[row, 1], frame_on=False, xticks=[], yticks=[]),
                          panel)
        figure.supxlabel("\n".join(captions), x=0.01, ha="left", size=8, color=charts.MUTED)
        # Labels are placed by the size that the layout gives the axes.
        figure.canvas.draw()
        for axes, panel in zip(plots, panels):
            _draw_contents(axes, panel)

    return charts.Chart("Roofline chart: each region's GFlop/s against its flops per byte, under "
                        "the machine's roofs", draw, sum(widths),
                        sum(heights) + 0.15 * len(captions))

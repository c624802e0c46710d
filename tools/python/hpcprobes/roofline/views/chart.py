"""The hierarchical roofline chart: a panel for each set of roofs, with the code that it judges."""

import math
import textwrap
from typing import Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

from hpcprobes.reporting import charts
from hpcprobes.reporting.page import Page
from hpcprobes.reporting.units import si
from hpcprobes.roofline.analysis import Analysis
from hpcprobes.roofline.limits.advice import title_of
from hpcprobes.roofline.limits.ceilings import DRAM, Ceilings
from hpcprobes.roofline.limits.nearest_roof import SINGLE
from hpcprobes.roofline.limits.nearest_roof_messages import rate_of
from hpcprobes.roofline.limits.verdict import COMPUTE, MEMORY, Roof, roofs_of
from hpcprobes.roofline.regions.findings import Finding
from hpcprobes.roofline.views import messages
from hpcprobes.roofline.views.dots import Dot, team_of
from hpcprobes.roofline.views.labels import Labeller, Point

MOST_PANELS = 6
MOST_IN_A_PANEL = 40
# More than these get numbers and a key.
_MOST_NAMED = 10
_LONGEST_NAME = 40
_WIDTH, _PANEL_HEIGHT, _KEY_WIDTH, _KEY_LINE = 9.0, 4.8, 3.1, 0.158
_CAPTION_WIDTH = 150
# The widths of dots in points. Their area follows their time.
_SMALLEST, _LARGEST = 5.0, 15.0
_COLOURS = dict(zip(("L1", DRAM, "L2", "L3", "L4"), charts.COLOURS))

_Range = Tuple[float, float]


class _Panel(NamedTuple):
    ceilings: Optional[Ceilings]
    dots: List[Dot]

    @property
    def roofs(self) -> Sequence[Roof]:
        """Without those of single precision, if all the code is known to use double."""
        is_double = all(((messages.mix_of(dot.finding.figures) or {}).get("double") or 0) > 0.9
                        for dot in self.dots)
        return [roof for roof in (roofs_of(self.ceilings) if self.ceilings else ())
                if not (is_double and roof.only_for == SINGLE)]

    @property
    def has_key(self) -> bool:
        return len(self.dots) > _MOST_NAMED

    @property
    def height(self) -> float:
        return max(_PANEL_HEIGHT, _KEY_LINE * len(self.dots) + 0.9)


def _seconds(dot: Dot) -> float:
    return dot.finding.figures.seconds


def _has_traffic(dots: Sequence[Dot]) -> bool:
    return any(dot.finding.assessment.traffic for dot in dots)


def _panels(dots: Sequence[Dot]) -> List[_Panel]:
    """Where there are too many panels or dots, those with the most time are kept."""
    groups: Dict[Optional[Ceilings], List[Dot]] = {}
    for dot in dots:
        verdict = dot.finding.assessment.verdict
        if dot.point:
            groups.setdefault(verdict and verdict.ceilings, []).append(dot)
    panels = []
    for ceilings in sorted(groups, key=lambda key: -sum(map(_seconds, groups[key])))[:MOST_PANELS]:
        longest = sorted(enumerate(groups[ceilings]), key=lambda pair: -_seconds(pair[1]))
        panels.append(_Panel(ceilings, [pair[1] for pair in sorted(longest[:MOST_IN_A_PANEL])]))
    return sorted(panels, key=lambda panel: panel.dots[0].finding.figures.threads)


def _rates(roofs: Sequence[Roof], kind: str) -> List[float]:
    return [roof.rate for roof in roofs if roof.kind == kind]


def _limits(panel: _Panel) -> Tuple[_Range, _Range]:
    """All dots and all corners of the roofs, with room for their labels."""
    bandwidths, peaks = _rates(panel.roofs, MEMORY), _rates(panel.roofs, COMPUTE)
    points = [point for dot in panel.dots for point in (dot.point, dot.origin) if point]
    xs, ys = ([point[axis] for point in points] or [1.0] for axis in (0, 1))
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
             xlabel="Intensity (flops per byte " + ("that the dot's level serves)" if _has_traffic(
                 panel.dots) else "loaded or stored)"))
    for axis, (low, high) in (axes.xaxis, x), (axes.yaxis, y):
        axis.set_major_formatter(_tick)
        axis.set_minor_formatter(lambda value, _, is_short=high / low < 100: (
            _tick(value, _) if is_short and f"{value:.0e}"[0] in "25" else ""))
    teams = messages.listed((team_of(dot.finding) for dot in panel.dots), 3)
    if not panel.dots:
        axes.set_title("Nothing has flops, bytes and time")
    elif not panel.ceilings:
        axes.set_title(f"{teams}, without roofs")
    else:
        axes.set_title(teams + (", with estimated roofs" if panel.ceilings.estimated else ""))


def _name(dot: Dot) -> str:
    is_partial = isinstance(dot.finding, Finding) and "PARTIAL" in dot.finding.region.types
    return (charts.label(dot.name, _LONGEST_NAME) + " (partial)" * is_partial
            + messages.SLOWED_MARK * dot.finding.figures.slowed)


def _dot_colour(dot: Dot) -> str:
    assessment = dot.finding.assessment
    is_by_level = assessment.traffic and assessment.bound != COMPUTE
    return _COLOURS[dot.level] if is_by_level else charts.INK


def _draw_key(axes: charts.Axes, panel: _Panel) -> None:
    for index, dot in enumerate(panel.dots):
        cells = [(12, "right", str(index + 1), _dot_colour(dot)),
                 (17, "left", _name(dot), charts.INK),
                 (_KEY_WIDTH * 72 - 8, "right", si(_seconds(dot), "s", 2), charts.MUTED)]
        for x, side, text, ink in cells:
            axes.annotate(text, (0, 1), (x, -index * _KEY_LINE * 72), "axes fraction",
                          "offset points", ha=side, va="top", size=8, color=ink, in_layout=False,
                          gid=f"{charts.LINKED}:{dot.key}")


def _is_shaded(roof: Roof) -> bool:
    return roof.plain_rate < 0.95 * roof.rate


def _shade(axes: charts.Axes, roof: Roof, panel: _Panel) -> None:
    """Down to what loads alone reach, which is where plain streaming code lies."""
    x, y = _limits(panel)
    top = max(_rates(panel.roofs, COMPUTE), default=y[1])
    axes.fill([x[0], top / roof.rate, top / roof.plain_rate, x[0]],
              [x[0] * roof.rate, top, top, x[0] * roof.plain_rate],
              color=_colour(roof), alpha=0.12, linewidth=0)


def _draw_other_levels(axes: charts.Axes, dot: Dot) -> None:
    gid = f"{charts.EXTRA}:{dot.key}"
    if len(dot.points) > 1:
        axes.plot(*zip(*sorted(dot.points.values())), ":", color=charts.MUTED, linewidth=0.8,
                  gid=gid)
    for level, point in dot.points.items():
        if level != dot.level:
            axes.plot(*point, "D", markersize=5, color=_COLOURS[level], zorder=3.5, gid=gid)


def _draw_dot(axes: charts.Axes, dot: Dot, point: Point, width: float, labeller: Labeller) -> None:
    colour, is_hollow = _dot_colour(dot), dot.finding.figures.slowed
    axes.plot(*point, "o", markersize=width, zorder=5 - width / (_LARGEST + 1),
              color="white" if is_hollow else colour, markeredgewidth=1.3 if is_hollow else 0.8,
              markeredgecolor=colour if is_hollow else "white", gid=f"{charts.LINKED}:{dot.key}")
    labeller.avoid_marker(point, width / 2)
    if dot.origin:
        axes.plot(*dot.origin, "o", markersize=_SMALLEST, color="#9aa5b1", zorder=3.5)
        axes.annotate("", point, dot.origin, zorder=3.6, in_layout=False, arrowprops={
            "arrowstyle": "-|>", "color": charts.MUTED, "shrinkA": 2, "shrinkB": width / 2})
        labeller.avoid_line(dot.origin, point)


def _draw_contents(axes: charts.Axes, panel: _Panel, longest: float, has_extras: bool) -> None:
    labeller = Labeller(axes)
    lines = {roof: _ends(roof, panel.roofs, *_limits(panel)) for roof in panel.roofs}
    for roof, ends in lines.items():
        axes.plot(*zip(*ends), color=_colour(roof), linewidth=0.9 if roof.only_for else 1.6,
                  linestyle="--" if roof.only_for else "-")
        labeller.avoid_line(*ends)
        if _is_shaded(roof):
            _shade(axes, roof, panel)
    placed = [(dot, dot.point, max(_LARGEST * math.sqrt(_seconds(dot) / longest), _SMALLEST))
              for dot in panel.dots if dot.point]
    for dot, point, width in placed:
        _draw_dot(axes, dot, point, width, labeller)
        if has_extras:
            _draw_other_levels(axes, dot)
    for roof, ends in lines.items():
        labeller.label_line(f"{title_of(roof)}: {rate_of(roof)}", *ends, color=_colour(roof),
                            size=8)
    for index, (dot, point, width) in enumerate(placed):
        labeller.label_marker(str(index + 1) if panel.has_key else _name(dot), point, width / 2,
                              size=8 if panel.has_key else 9, gid=f"{charts.LINKED}:{dot.key}")


def _captions(shown: List[Dot], left_out: bool, analyses: Sequence[Analysis]) -> Iterator[str]:
    used = dict(source for analysis in analyses for source in messages.sources(analysis))
    models = [run.cpu_model for analysis in analyses for _, run in analysis.runs if run.cpu_model]
    about = {charts.label(messages.listed(models), 60): models, f"Counts: {', '.join(used)}": used,
             "PAPI's bytes are an estimate": "PAPI" in used, "A dot's area is its time": shown,
             "An arrow comes from where it was before": any(dot.origin for dot in shown)}
    yield " ".join(f"{text}." for text, applies in about.items() if applies)
    if _has_traffic(shown):
        yield ("Traffic is simulated. Compare a dot only with the roof of its own colour, which is "
               "its busiest level of memory. It is black if arithmetic limits it.")
    if any(_is_shaded(roof) for dot in shown if (verdict := dot.finding.assessment.verdict)
           for roof in roofs_of(verdict.ceilings)):
        yield "The band under a memory's roof reaches down to its bandwidth for loads alone."
    yield from (note for note in messages.footnotes([dot.finding for dot in shown])
                if note.startswith(messages.SLOWED_MARK))
    yield from dict.fromkeys(messages.as_sentence(busy) for each in analyses for busy in each.busy)
    if left_out:
        yield "Code with no flops, no bytes or little time is only in the tables."


def _tip(dot: Dot) -> str:
    figures = dot.finding.figures
    return ", ".join(filter(None, [
        f"{dot.name}: {si(figures.seconds, 's')}", si((figures.gflops or 0) * 1e9, "Flop/s"),
        dot.finding.assessment.bound and f"limited by {messages.limit_of(dot.finding)}"]))


def roofline_chart(dots: Sequence[Dot], analyses: Sequence[Analysis],
                   has_extras: bool = False) -> charts.Chart:
    """The extras are the dots of the other levels, which a page shows on demand."""
    panels = _panels(dots) or [_Panel(None, [])]
    shown = [dot for panel in panels for dot in panel.dots]
    captions = [line for caption in _captions(shown, len(shown) < len(dots), analyses)
                for line in textwrap.wrap(caption, _CAPTION_WIDTH)]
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
            _draw_contents(axes, panel, max(map(_seconds, shown), default=1.0), has_extras)

    return charts.Chart("Roofline chart: GFlop/s against flops per byte, under the machine's roofs",
                        draw, sum(widths), sum(heights) + 0.15 * len(captions),
                        {dot.key: _tip(dot) for dot in shown})


def add_chart(page: Page, dots: Sequence[Dot], analyses: Sequence[Analysis]) -> None:
    page.chart(roofline_chart(dots, analyses, has_extras=True),
               "Show each dot at every level of memory" * _has_traffic(dots))

"""A run's charts: power through time, and the energy of each phase, step and node."""

import importlib
import textwrap
from typing import Callable, Dict, List, Sequence, Tuple

import numpy as np

from hpcprobes.pmmpi.analysis.intervals import ACCELERATORS, COLUMNS, CPU, MEMORY, NODE, TOTAL
from hpcprobes.pmmpi.analysis.outliers import outliers
from hpcprobes.pmmpi.analysis.totals import PHASES, STEPS, Totals
from hpcprobes.pmmpi.records import BASELINE_STEP, Floats
from hpcprobes.pmmpi.views import messages, problems, tables
from hpcprobes.reporting import charts
from hpcprobes.reporting.charts import Axes, Chart, Figure
from hpcprobes.reporting.text import shortened

_COLOURS = {CPU: charts.COLOURS[0], MEMORY: charts.COLOURS[2], ACCELERATORS: charts.COLOURS[1]}
_TOTAL_FILL = "#b4bec8"
_MOST_BARS, _MOST_TICKS, _MOST_COLUMNS, _MOST_NAMED_OUTLIERS = 40, 12, 500, 5
_MOST_PHASES = 12
_MOST_WARNINGS, _LONGEST_WARNING = 3, 320
_PANEL_INCHES, _LINE_INCHES = 2.9, 0.18


def _finish(axes: Axes, title: str, unit: str, totals: Totals) -> None:
    axes.set_title(messages.marked(title, totals))
    axes.set_ylim(0, axes.get_ylim()[1] * 1.08)
    axes.yaxis.set_major_formatter(importlib.import_module("matplotlib.ticker").EngFormatter(unit))
    axes.grid(False, axis="x")
    if len(axes.get_legend_handles_labels()[1]) > 1:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _marks(totals: Totals) -> List[Tuple[float, Sequence[str]]]:
    """Where the phases begin, or else the steps, each with its names from the longest down."""
    names = [[charts.label(name, length) for length in (40, 10)] if name else []
             for name in totals.phase_names]
    if totals.marks[PHASES]:
        return [(start, names[phase]) for start, phase in totals.marks[PHASES]]
    steps = totals.marks[STEPS] if len(totals.marks[STEPS]) > 1 else []
    return [(start, [f"step {step}", str(step)]) for start, step in steps]


def _draw_marks(axes: Axes, totals: Totals) -> None:
    marks, seconds = _marks(totals), totals.timeline.edges[-1]
    for (start, names), end in zip(marks, [start for start, _ in marks[1:]] + [seconds]):
        axes.axvline(start, color=charts.MUTED, linewidth=0.5, linestyle=":")
        fitting = [text for text in names if (end - start) / seconds > 0.012 * len(text)]
        if fitting:
            axes.text((start + end) / 2, 1, fitting[0], transform=axes.get_xaxis_transform(),
                      ha="center", va="top", color=charts.MUTED, fontsize=8)


def _draw_power(axes: Axes, totals: Totals) -> None:
    line = totals.timeline
    several = len(totals.nodes) > 1
    times = np.repeat(line.edges, 2)[1:-1]
    axes.plot(times, np.repeat(line.mean[TOTAL], 2), color=charts.INK, label="total", linewidth=1.2)
    if several:
        axes.fill_between(times, np.repeat(line.lowest, 2), np.repeat(line.highest, 2), linewidth=0,
                          color=_TOTAL_FILL, alpha=0.5, label="lowest to\nhighest node")
    for name in tables.parts_of(totals):
        axes.plot(times, np.repeat(line.mean[name], 2), color=_COLOURS[name], linewidth=1.2,
                  label=messages.NAMES[name])
    if np.isnan(line.mean[TOTAL]).all():
        axes.text(0.5, 0.5, "no power was measured", transform=axes.transAxes, ha="center")
    else:
        axes.set_xlim(0, line.edges[-1])
        _draw_marks(axes, totals)
    axes.set_xlabel("seconds since the run began")
    _finish(axes, "Power of the mean node" if several else "Power", "W", totals)


def _stack(axes: Axes, joules: Dict[str, Floats], totals: Totals) -> None:
    """Item N stands at N. Past what the eye can tell apart, neighbours share their mean."""
    count, parts = len(joules[TOTAL]), tables.parts_of(totals)
    edges = np.unique(np.linspace(0, count, _MOST_COLUMNS + 1).astype(int))

    def draw(name: str, bottom: Floats, colour: str, label: str) -> Floats:
        heights = np.add.reduceat(np.nan_to_num(joules[name]), edges[:-1]) / np.diff(edges)
        style = {"color": colour, "label": label, "linewidth": 0}
        if count <= _MOST_BARS:
            axes.bar(edges[:-1], heights, 0.7, bottom, **style)
        else:
            axes.stairs(bottom + heights, edges - 0.5, baseline=bottom, fill=True, **style)
        return np.asarray(bottom + heights)

    top = np.zeros(len(edges) - 1)
    if not parts or any(NODE in node.parts for node in totals.nodes):
        # The parts stand in front of it.
        draw(TOTAL, top, _TOTAL_FILL if parts else charts.COLOURS[0], "rest of the node")
    for name in parts:
        top = draw(name, top, _COLOURS[name], messages.NAMES[name])
    margin = max(0.5, (6 - count) / 2)
    axes.set_xlim(-margin, count - 1 + margin)


def _draw_steps(axes: Axes, totals: Totals) -> None:
    own = totals.steps.labels != BASELINE_STEP
    labels = totals.steps.labels[own]
    _stack(axes, {name: totals.steps.joules[name][own] for name in COLUMNS}, totals)
    locator = importlib.import_module("matplotlib.ticker").MaxNLocator(
        _MOST_TICKS, integer=True, steps=[1, 2, 5, 10])
    # Round step numbers where the steps are evenly spaced, and else every few steps.
    places = np.flatnonzero(np.isin(labels, locator.tick_values(labels[0], labels[-1])))
    if len(places) < 3 or len(np.unique(np.diff(labels))) > 1:
        places = np.arange(0, len(labels), -(-len(labels) // _MOST_TICKS))
    axes.set_xticks(places, [str(int(label)) for label in labels[places]])
    axes.set_xlabel("step" + " (neighbours show their mean)" * (len(labels) > _MOST_COLUMNS))
    _finish(axes, "Energy of each step", "J", totals)


def _name_bars(axes: Axes, names: List[str]) -> None:
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if len(names) > 5 else {}
    axes.set_xticks(range(len(names)), [charts.label(name, 16) for name in names], fontsize=8,
                    **slant)


def _draw_phases(axes: Axes, totals: Totals) -> None:
    shown = tables.costliest_phases(totals, _MOST_PHASES)
    _stack(axes, {name: totals.phases.joules[name][list(shown)] for name in COLUMNS}, totals)
    _name_bars(axes, list(shown.values()))
    are_all = len(shown) == len(totals.phases)
    _finish(axes, "Energy of " + ("each phase" if are_all else "the costliest phases"), "J", totals)


def _draw_nodes(axes: Axes, totals: Totals) -> None:
    nodes = totals.nodes
    if len(nodes) > _MOST_BARS:
        nodes = sorted(nodes, key=lambda node: float(np.nan_to_num(node.usage.joules[TOTAL])))
    _stack(axes, {name: np.array([node.usage.joules[name] for node in nodes]) for name in COLUMNS},
           totals)
    places = {node.rank: place for place, node in enumerate(nodes)}
    found = outliers(nodes)
    if found:
        axes.plot([places[one.node.rank] for one in found],
                  [one.node.usage.joules[TOTAL] for one in found], "D", markersize=4,
                  color=charts.INK, clip_on=False,
                  label="stands out:\n" + "\n".join(
                      f"{charts.label(messages.name_of(one.node), 16)} {messages.deviation(one)}"
                      for one in found[:_MOST_NAMED_OUTLIERS])
                  + "\nand others" * (len(found) > _MOST_NAMED_OUTLIERS))
    if len(nodes) <= _MOST_BARS:
        _name_bars(axes, [messages.name_of(node) for node in nodes])
    else:
        axes.set_xlabel("nodes, from the least energy to the most")
    _finish(axes, "Energy of each node", "J", totals)


def _chart(description: str, panels: List[Callable[[Axes], None]], title: str = "") -> Chart:
    def draw(figure: Figure) -> None:
        for axes, panel in zip(figure.subplots(len(panels), squeeze=False)[:, 0], panels):
            panel(axes)
        if title:
            figure.suptitle(title, x=0.01, ha="left", fontsize=10)

    title_inches = _LINE_INCHES * (len(title.splitlines()) + 1) if title else 0
    return Chart(description, draw, height=_PANEL_INCHES * len(panels) + title_inches)


def power_chart(totals: Totals) -> Chart:
    return _chart("Power through time", [lambda axes: _draw_power(axes, totals)])


def phase_chart(totals: Totals) -> Chart:
    return _chart("Energy of each phase", [lambda axes: _draw_phases(axes, totals)])


def step_chart(totals: Totals) -> Chart:
    return _chart("Energy of each step", [lambda axes: _draw_steps(axes, totals)])


def node_chart(totals: Totals) -> Chart:
    return _chart("Energy of each node", [lambda axes: _draw_nodes(axes, totals)])


def _warning_lines(totals: Totals) -> List[str]:
    found = problems.warnings(totals)
    shown = [f"Warning: {shortened(text, _LONGEST_WARNING)}." for text in found[:_MOST_WARNINGS]]
    if len(found) > len(shown):
        shown.append(f"The report has {len(found)} warnings in all.")
    return [line for text in shown for line in textwrap.wrap(text, 110)]


def whole_chart(totals: Totals) -> Chart:
    """Those of the others that have something to show, under a heading that can stand alone."""
    panels: List[Callable[[Axes], None]] = [lambda axes: _draw_power(axes, totals)]
    if tables.has_phases(totals):
        panels.append(lambda axes: _draw_phases(axes, totals))
    if tables.has_steps(totals):
        panels.append(lambda axes: _draw_steps(axes, totals))
    if len(totals.nodes) > 1:
        panels.append(lambda axes: _draw_nodes(axes, totals))
    facts = dict(messages.facts(totals))
    lines = [f"{messages.title(totals)}. Energy: {facts['Energy']}. Time: {facts['Time']}.",
             f"The total covers {facts['Covers']}.", *_warning_lines(totals)]
    return _chart(messages.title(totals), panels,
                  "\n".join(charts.label(text, 120) for text in lines))

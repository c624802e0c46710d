"""The chart of a comparison: each configuration's energy against its time."""

import importlib
import itertools
import math
import textwrap
from typing import List, Optional

from hpcprobes.pmmpi.analysis.comparison import Configuration
from hpcprobes.reporting import charts
from hpcprobes.reporting.charts import Axes, Chart, Figure
from hpcprobes.reporting.units import si

_MARKERS = "osD^"
_MOST_NAMED = len(_MARKERS) * len(charts.COLOURS)


def _draw_points(axes: Axes, ones: List[Configuration]) -> None:
    """A large mark for the mean, and a small one for each repeat."""
    styles = itertools.cycle(itertools.product(_MARKERS, charts.COLOURS))
    for place, (one, (marker, colour)) in enumerate(zip(ones, styles)):
        joules, seconds = one.joules, one.seconds
        label = f"{charts.label(one.label, 28)}: {si(joules.mean, 'J')}"
        axes.plot(seconds.mean, joules.mean, marker, color=colour, markersize=9, zorder=3,
                  label=label if place < _MOST_NAMED else None)
        if len(one.runs) > 1:
            axes.plot(seconds.values, joules.values, marker, color=colour, markersize=4, alpha=0.5)


def _draw_axes(axes: Axes, ones: List[Configuration]) -> None:
    """From 0, so that a small difference looks small."""
    right, top = (1.12 * max((value for value in values if value > 0), default=1) for values in (
        [value for one in ones for value in one.seconds.values],
        [value for one in ones for value in one.joules.values]))
    watts = ones[0].watts.mean
    if math.isfinite(watts):
        axes.plot([0, right], [0, right * watts], ":", color=charts.MUTED, linewidth=1,
                  label=f"the power of {charts.label(ones[0].label, 20)}, {si(watts, 'W')}")
    if any(len(one.runs) > 1 for one in ones):
        axes.plot([], [], "o", color=charts.MUTED, markersize=4, alpha=0.5, label="a single repeat")
    axes.set(xlim=(0, right), ylim=(0, top), xlabel="seconds", ylabel="energy")
    axes.yaxis.set_major_formatter(importlib.import_module("matplotlib.ticker").EngFormatter("J"))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def comparison_chart(ones: List[Configuration], title: str, conclusion: Optional[str]) -> Chart:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        _draw_points(axes, ones)
        _draw_axes(axes, ones)
        lines = [title, *textwrap.wrap(f"Least energy: {conclusion}." if conclusion else "", 110)]
        figure.suptitle("\n".join(charts.label(line, 120) for line in lines), x=0.01, ha="left",
                        fontsize=10)

    return Chart("Energy against time", draw)

"""Puts labels on axes where they cover the least. The axes must have their final size."""

import math
from typing import Any, Iterator, Tuple

import numpy as np
from numpy.typing import NDArray

from hpcprobes.reporting.charts import MUTED, Axes

# Positions are in points, from the lower left corner of the axes.
_Points = NDArray[np.float64]
Point = Tuple[float, float]

# The cost of covering one square point, or of moving one point further away.
_LINE, _MARKER, _TEXT, _OUTSIDE, _DISTANCE = 1.5, 8.0, 8.0, 50.0, 1.0
# From a marker's edge.
_DISTANCES = (2, 10, 18, 28, 40, 54, 70, 88, 108)
# Right and left first, where a label reads most naturally.
_DIRECTIONS = [math.radians(degrees) for degrees in (
    0, 180, 270, 90, 315, 225, 45, 135, 337, 203, 23, 157, 293, 247, 67, 113)]


def _box(centre: _Points, width: float, height: float, angle: float = 0.0) -> _Points:
    x, y = np.meshgrid(np.arange(-width / 2, width / 2 + 1), np.arange(-height / 2, height / 2 + 1))
    cos, sin = math.cos(angle), math.sin(angle)
    return np.column_stack([(x * cos - y * sin).ravel(), (x * sin + y * cos).ravel()]) + centre


def _segment(start: _Points, end: _Points) -> _Points:
    return np.linspace(start, end, int(np.hypot(*(end - start))) + 2)


class Labeller:
    """Tell it of all lines and markers first."""

    def __init__(self, axes: Axes) -> None:
        self._axes = axes
        self._scale = 72 / axes.figure.dpi
        size = np.ceil(axes.bbox.size * self._scale).astype(int)
        self._costs = np.pad(np.zeros(size), 1, constant_values=_OUTSIDE)

    def _position(self, point: Point) -> _Points:
        pixels = self._axes.transData.transform(point) - self._axes.bbox.p0
        return np.asarray(pixels * self._scale)

    def _cells(self, points: _Points) -> Tuple[Any, ...]:
        return tuple(np.clip(points.astype(int) + 1, 0, np.array(self._costs.shape) - 1).T)

    def _cost(self, points: _Points) -> float:
        return float(self._costs[self._cells(points)].sum())

    def _occupy(self, points: _Points, cost: float) -> None:
        self._costs[self._cells(points)] += cost

    def _text(self, text: str, **style: Any) -> Tuple[Any, float, float]:
        """With its width and height, and a little air around it."""
        label = self._axes.annotate(text, (0, 0), xycoords="axes points", ha="center", va="center",
                                    annotation_clip=False, in_layout=False, zorder=5, **style)
        extent = label.get_window_extent(self._axes.figure.canvas.get_renderer())
        return label, extent.width * self._scale + 3, extent.height * self._scale + 1

    def _data(self, position: _Points) -> _Points:
        pixels = position / self._scale + self._axes.bbox.p0
        return np.asarray(self._axes.transData.inverted().transform(pixels))

    def avoid_line(self, start: Point, end: Point) -> None:
        self._occupy(_segment(self._position(start), self._position(end)), _LINE)

    def avoid_marker(self, point: Point, radius: float) -> None:
        self._occupy(_box(self._position(point), 2 * radius + 2, 2 * radius + 2), _MARKER)

    def label_line(self, text: str, start: Point, end: Point, **style: Any) -> None:
        """Along it, and as near its start as there is room."""
        label, width, height = self._text(text, **style)
        first, last = self._position(start), self._position(end)
        length = float(np.hypot(*(last - first)))
        along = (last - first) / max(length, 1e-9)
        angle = math.atan2(along[1], along[0]) if along[0] > 0 else 0.0
        above = np.array([-math.sin(angle), math.cos(angle)]) * (height / 2 + 2)
        spots = [(first + along * (width / 2 + step) + side * above, 0.05 * step + 6 * (side < 0))
                 for step in range(6, max(int(length - width), 7), 8) for side in (1, -1)]
        centre, _ = min(spots, key=lambda spot: spot[1] + self._cost(
            _box(spot[0], width, height, angle)))
        label.set(position=centre, rotation=math.degrees(angle), rotation_mode="anchor")
        self._occupy(_box(centre, width, height, angle), _TEXT)

    def _spots(self, anchor: _Points, radius: float, width: float, height: float) -> Iterator[
            Tuple[float, _Points, _Points]]:
        """Costs, each with the label's centre and the place on its edge that faces the anchor."""
        for distance in _DISTANCES:
            for preference, angle in enumerate(_DIRECTIONS):
                direction = np.array([math.cos(angle), math.sin(angle)])
                edge = anchor + (radius + distance) * direction
                centre = edge + np.clip(2 * direction, -1, 1) * (width / 2, height / 2)
                leader = _segment(anchor + (radius + _DISTANCES[0]) * direction, edge)
                yield (self._cost(_box(centre, width, height)) + self._cost(leader) / 4
                       + _DISTANCE * distance + 0.2 * preference), centre, edge

    def label_marker(self, text: str, point: Point, radius: float, **style: Any) -> None:
        """Beside it, or further off with a line to it."""
        label, width, height = self._text(text, **style)
        anchor = self._position(point)
        _, centre, edge = min(self._spots(anchor, radius, width, height), key=lambda spot: spot[0])
        label.set_position(centre)
        self._occupy(_box(centre, width, height), _TEXT)
        if np.hypot(*(edge - anchor)) > radius + _DISTANCES[0] + 1:
            self._axes.plot(*zip(point, self._data(edge)), color=MUTED, linewidth=0.5, zorder=3)
            self._occupy(_segment(anchor, edge), _LINE)

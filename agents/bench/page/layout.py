"""Work out where everything in a chart goes, in pixels. chart.svg.jinja draws the result."""

import math
from collections import defaultdict

from ....frozen import Frozen
from ..reports import LETTERS
from .charts import Chart, Point
from .labels import POINT_RADIUS, RING_SPACING, Box, place, point_box
from .overview import Badge
from .scales import Scale

SHARES = (0, 0.25, 0.5, 0.75, 1)
# The margins around the plot, and the width of the strip for points whose cost is unknown.
LEFT, TOP, RIGHT, BOTTOM = 58, 26, 22, 46
STRIP_WIDTH = 64
MAX_NAMES = 14  # More names than this would hide the points, so they get their letters.
NAME_RINGS = 7
LETTER_RINGS = 16


class Size(Frozen):
    """A size to draw at. A picture that was only scaled down for a phone would have text too small to read."""

    name: str
    width: int
    height: int
    max_steps: int


WIDE = Size("wide", 920, 430, max_steps=8)
NARROW = Size("narrow", 350, 380, max_steps=4)


class Dot(Frozen):
    """A point in pixels. `bar` is the top and the bottom of its interval, and `tooltip` gives its values."""

    badge: Badge
    x: float
    y: float
    bar: tuple[float, float] | None
    tooltip: str


class Label(Frozen):
    dot: Dot
    text: str
    box: Box

    @property
    def line_end(self) -> tuple[float, float] | None:
        """Where a line from the dot meets the label, or None if they are too close to need one."""
        end = self.box.nearest_to(self.dot.x, self.dot.y)
        return end if math.dist(end, (self.dot.x, self.dot.y)) > POINT_RADIUS + RING_SPACING else None


class Layout(Frozen):
    """A chart at one size. A tick is its position and its text. `strip` holds the points whose cost is unknown."""

    size: Size
    x_scale: Scale
    y_scale: Scale
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    strip: Box | None
    series: dict[Badge, list[Dot]]
    labels: list[Label]

    @property
    def has_letters(self) -> bool:
        return any(label.text != label.dot.badge.name for label in self.labels)


def lay_out(chart: Chart, size: Size) -> Layout:
    right, bottom = size.width - RIGHT, size.height - BOTTOM
    unknown = [point for point in chart.points if point.x is None]
    strip = None
    if unknown:
        strip = Box(size.width - STRIP_WIDTH / 2, (TOP + bottom) / 2, STRIP_WIDTH, bottom - TOP)
        right -= STRIP_WIDTH
    x_scale, x_ticks = horizontal_axis(chart, size, right)
    y_scale = Scale(SHARES, bottom, TOP)
    if not chart.y_axis.is_share:
        y_scale = Scale.covering([point.y for point in chart.points], bottom, TOP, max_steps=6)
    y_ticks = [(y_scale.position(tick), chart.y_axis.format(tick)) for tick in y_scale.ticks]

    series = defaultdict(list)
    for point in chart.points:
        if point.x is None:
            x = round(size.width - STRIP_WIDTH * (unknown.index(point) + 1) / (len(unknown) + 1), 1)
        else:
            x = x_scale.position(point.x)
        bar = (y_scale.position(point.interval[1]), y_scale.position(point.interval[0])) if point.interval else None
        series[point.badge].append(Dot(point.badge, x, y_scale.position(point.y), bar, describe(point, chart)))
    area = Box((LEFT + size.width) / 2, bottom / 2, size.width - LEFT, bottom)
    return Layout(size, x_scale, y_scale, x_ticks, y_ticks, strip, series, label_series(list(series.values()), area))


def horizontal_axis(chart: Chart, size: Size, right: float) -> tuple[Scale, list[tuple[float, str]]]:
    """Return the x axis and its ticks. A sweep's levels are evenly spaced, and leave room for labels after the last."""
    if chart.levels:
        scale = Scale(range(len(chart.levels)), LEFT + 2 * POINT_RADIUS, right - size.width / 8)
        ticks = [(scale.position(index), name) for index, name in enumerate(chart.levels)]
    else:
        costs = [point.x for point in chart.points if point.x is not None]
        scale = Scale.covering(costs, LEFT, right, size.max_steps)
        ticks = [(scale.position(tick), chart.x_axis.format(tick)) for tick in scale.ticks if costs]
    return scale, ticks[:: math.ceil(len(ticks) / (size.max_steps + 2)) or 1]


def describe(point: Point, chart: Chart) -> str:
    """Return a point's name and values, for its tooltip."""
    y = chart.y_axis.format(point.y)
    if point.interval:
        y += f" ({' to '.join(map(chart.y_axis.format, point.interval))})"
    x = "unknown"
    if point.x is not None:
        x = chart.levels[int(point.x)] if chart.levels else chart.x_axis.format(point.x)
    return f"{point.badge.name}\n{chart.y_axis.title}: {y}\n{chart.x_axis.title}: {x}"


def label_series(series: list[list[Dot]], area: Box) -> list[Label]:
    """Label the last dot of each series: with its name if all the names fit, and otherwise with its letter."""
    if len(series) > len(LETTERS):
        return []  # Even the letters would repeat, so the dots have only their tooltips.
    ends = sorted((dots[-1] for dots in series), key=lambda dot: (dot.y, dot.x))
    obstacles = [point_box(dot.x, dot.y) for dots in series for dot in dots]

    def place_texts(texts: list[str], rings: int) -> list[Label]:
        wanted = [(text, point_box(dot.x, dot.y)) for text, dot in zip(texts, ends, strict=True)]
        boxes = place(wanted, obstacles, area, rings)
        return [Label(dot, text, box) for dot, text, box in zip(ends, texts, boxes, strict=True) if box]

    names = place_texts([dot.badge.name for dot in ends], NAME_RINGS) if len(ends) <= MAX_NAMES else []
    return names if len(names) == len(ends) else place_texts([dot.badge.letter for dot in ends], LETTER_RINGS)

"""Draw a scatter plot in plain characters, which reads the same in a terminal, in a file and without colour."""

from collections.abc import Callable, Sequence

from ...frozen import Frozen

WIDTH = 60
HEIGHT = 11
Y_LABEL_WIDTH = 8
ROWS_PER_TICK = 5


class Point(Frozen):
    """A point, and the character to draw it with."""

    x: float
    y: float
    symbol: str


def scatter_plot(
    title: str,
    points: Sequence[Point],
    format_y: Callable[[float], str],
    y_max: float | None = None,
    flagged_x: Sequence[float] = (),
) -> str:
    """Return a plot whose axes both start at 0. Each value in `flagged_x` is marked with ▲ on the x axis."""
    x_max = max(point.x for point in points) or 1
    y_max = y_max or max(point.y for point in points) or 1
    lines = [title]
    for index, row in enumerate(draw_points(points, x_max, y_max)):
        if index % ROWS_PER_TICK == 0:
            y = y_max * (1 - index / (HEIGHT - 1))
            y_axis = f"{format_y(y):>{Y_LABEL_WIDTH}} ┤"
        else:
            y_axis = f"{'':{Y_LABEL_WIDTH}} │"
        lines.append((y_axis + row).rstrip())
    lines += draw_x_axis(x_max, flagged_x)
    return "\n".join(lines)


def draw_points(points: Sequence[Point], x_max: float, y_max: float) -> list[str]:
    """Return the plot's rows, from the top. A point whose cell is taken moves right, so that none is hidden."""
    grid = [[" "] * (WIDTH + 1) for _ in range(HEIGHT)]
    for point in points:
        row = grid[round((1 - point.y / y_max) * (HEIGHT - 1))]
        row.append(" ")  # This leaves a free cell even at the right edge.
        free_column = row.index(" ", column_of(point.x, x_max))
        row[free_column] = point.symbol
    return ["".join(row) for row in grid]


def draw_x_axis(x_max: float, flagged_x: Sequence[float]) -> list[str]:
    """Return two lines: the axis, with a tick at each end and in the middle, and the ticks' labels."""
    half_width = WIDTH // 2
    axis = ["─"] * (WIDTH + 1)
    for column in (0, half_width, WIDTH):
        axis[column] = "┬"
    for x in flagged_x:
        axis[column_of(x, x_max)] = "▲"

    middle = x_max / 2
    middle_label = f"{middle:,.1f}".removesuffix(".0") if x_max < 100 else f"{middle:,.0f}"
    margin = " " * Y_LABEL_WIDTH
    return [f"{margin} └{''.join(axis)}", f"{margin}  0{middle_label:>{half_width}}{x_max:>{half_width},.0f}"]


def column_of(x: float, x_max: float) -> int:
    return round(x / x_max * WIDTH)

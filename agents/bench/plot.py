"""A scatter plot in plain characters, which reads the same in a terminal, in a file and without colour."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

WIDTH, HEIGHT, MARGIN = 60, 11, 8


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    mark: str


def plot(
    title: str,
    points: Sequence[Point],
    spell_y: Callable[[float], str],
    top: float | None = None,
    flagged: Sequence[float] = (),
) -> str:
    """Both axes start at 0. Points that fall in one cell stand side by side, so that none is hidden."""
    right, top = max(point.x for point in points) or 1, top or max(point.y for point in points) or 1
    grid = [[" "] * (WIDTH + 1) for _ in range(HEIGHT)]
    for point in points:
        line, column = grid[round((1 - point.y / top) * (HEIGHT - 1))], round(point.x / right * WIDTH)
        line += " "
        line[line.index(" ", column)] = point.mark
    rows = [title]
    for place, line in enumerate(grid):
        tick = f"{spell_y(top * (1 - place / (HEIGHT - 1))):>{MARGIN}} ┤" if place % 5 == 0 else f"{'':{MARGIN}} │"
        rows.append((tick + "".join(line)).rstrip())
    half = WIDTH // 2
    flags = {round(x / right * WIDTH) for x in flagged}
    axis = ("▲" if column in flags else "─" if column % half else "┬" for column in range(WIDTH + 1))
    rows.append(f"{'':{MARGIN}} └{''.join(axis)}")
    middle = f"{right / 2:,.1f}".removesuffix(".0") if right < 100 else f"{right / 2:,.0f}"
    return "\n".join([*rows, f"{'':{MARGIN}}  0{middle:>{half}}{right:>{half},.0f}"])

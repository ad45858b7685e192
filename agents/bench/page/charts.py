"""Decide which charts a run gets, and which values go in them."""

from collections.abc import Callable, Iterator, Sequence

from ....frozen import Frozen, replace
from ..conclusions import LEVEL_UNITS
from ..reports import label_cells, rows_with_answers
from ..results import Row, RunSummary
from .overview import Badge, badges

INTERVALS = "Each bar is a 95% interval: the scores that could be expected on many more questions like these."
UNKNOWN_COSTS = "A variant whose cost is unknown is drawn apart, on the right."


class Measure(Frozen):
    """A quantity for an axis. `of` gives a row's value, or None if it is unknown. A share runs from 0 to 1."""

    title: str
    of: Callable[[Row], float | None]
    format: Callable[[float], str]
    is_share: bool = False


class Point(Frozen):
    """A row in a chart. Its `x` is None if that is unknown, and its `interval` is about `y`."""

    badge: Badge
    x: float | None
    y: float
    interval: tuple[float, float] | None


class Chart(Frozen):
    """Points against two axes. In a sweep, `x` is an index into `levels`, which holds their names."""

    title: str
    caption: str
    x_axis: Measure
    y_axis: Measure
    points: list[Point]
    levels: Sequence[str] = ()


def format_number(number: float) -> str:
    """Format a number to four significant figures, or as a whole one if it is large."""
    return f"{number:,.0f}" if number >= 1000 else f"{number:.4g}"


def format_dollars(amount: float) -> str:
    """Format an amount with cents unless it is a whole number of dollars, or under a cent."""
    has_cents = amount >= 0.01 and not round(float(amount), 2).is_integer()
    return f"${amount:,.2f}" if has_cents else f"${format_number(amount)}"


def dollars_for_a_thousand(row: Row) -> float | None:
    return None if row.mean_dollars is None else 1000 * row.mean_dollars


TOKENS = Measure("Tokens for an attempt", lambda row: row.mean_tokens, format_number)
DOLLARS = Measure("Dollars for 1,000 attempts", dollars_for_a_thousand, format_dollars)
CALLS = Measure("Model calls for an attempt", lambda row: row.cost_figures()["mean_calls"], format_number)
ACCURACY = Measure("Right answers", lambda row: row.score, "{:.0%}".format, is_share=True)


def charts(summary: RunSummary) -> Iterator[Chart]:
    """Yield the charts that suit a run. Rule-based rows are drawn only if there are no others."""
    rows = [row for row in summary.ranked_rows or summary.rows if row.graded]
    with_answers = [row for row in rows_with_answers(summary) if row in rows]
    score = replace(ACCURACY, title="Hidden tests passed") if summary.plan.kind == "coding" else ACCURACY
    if not rows:
        return
    if summary.plan.vary:
        if with_answers:
            yield sweep_chart(summary, with_answers, score)
        yield from (sweep_chart(summary, rows, cost) for cost in cost_measures(rows) if any(map(cost.of, rows)))
    elif with_answers:
        yield from (cost_chart(summary, with_answers, cost, score) for cost in cost_measures(with_answers))
    else:
        yield cost_chart(summary, rows, TOKENS, CALLS)


def cost_measures(rows: Sequence[Row]) -> list[Measure]:
    """Return dollars if some row has cost any, and tokens if some row's cost is known only in those."""
    if not any(row.mean_dollars for row in rows):
        return [TOKENS]
    has_unpriced = any(row.mean_dollars is None and row.mean_tokens is not None for row in rows)
    return [DOLLARS, TOKENS] if has_unpriced else [DOLLARS]


def cost_chart(summary: RunSummary, rows: Sequence[Row], cost: Measure, measure: Measure) -> Chart:
    points = make_points(summary, rows, cost, measure)
    sentences = [
        "Higher is more accurate, and further left is cheaper." if measure.is_share else "",
        UNKNOWN_COSTS if any(point.x is None for point in points) else "",
        caption_for(rows, points),
    ]
    title = f"{measure.title} against {'cost' if cost is DOLLARS else 'tokens'}"
    return Chart(title, " ".join(filter(None, sentences)), cost, measure, points)


def sweep_chart(summary: RunSummary, rows: Sequence[Row], measure: Measure) -> Chart:
    plan = summary.plan
    assert plan.vary is not None
    unit = LEVEL_UNITS[plan.vary]
    names = {row.level: label_cells(summary, row)[plan.vary] for row in summary.rows}
    level = Measure(unit.capitalize(), lambda row: plan.levels.index(row.level), format_number)
    points = make_points(summary, rows, level, measure)
    left_out = " A variant for which this is unknown is left out." if len(points) < len(rows) else ""
    caption = (caption_for(rows, points) + left_out).strip()
    return Chart(f"{measure.title}, by {unit}", caption, level, measure, points, list(names.values()))


def make_points(summary: RunSummary, rows: Sequence[Row], x_axis: Measure, y_axis: Measure) -> list[Point]:
    """Return a point for each row whose value on the y axis is known."""
    badge_of = badges(summary)
    points = []
    for row in rows:
        y = y_axis.of(row)
        interval = row.figures(summary.plan)["interval"] if y_axis.is_share else None
        if y is not None:
            points.append(Point(badge_of[row.variant], x_axis.of(row), y, interval))
    return points


def caption_for(rows: Sequence[Row], points: Sequence[Point]) -> str:
    """Say what a chart's bars mean, or that it is no evidence about a language model."""
    if any(row.profile.is_illustration for row in rows):
        return "This is a rule-based illustration, and not a measure of any language model."
    if any(row.rule_based for row in rows):
        return "The model is rule-based, and its tokens are estimates."
    return INTERVALS if any(point.interval for point in points) else ""

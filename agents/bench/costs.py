"""Find which of a run's rows is the cheapest, where their costs can be compared."""

from collections.abc import Sequence
from itertools import pairwise

from ...frozen import Frozen
from .results import Row, RunSummary


class Cheapest(Frozen):
    """The cheapest of some rows, whether that was judged in dollars and not tokens, and whether another equals it."""

    row: Row
    in_dollars: bool
    is_tied: bool

    @property
    def claim(self) -> str:
        if self.is_tied:
            return f"{self.row.variant} ties for the {'lowest cost' if self.in_dollars else 'fewest tokens'}"
        return f"{self.row.variant} {'costs the least' if self.in_dollars else 'takes the fewest tokens'}"


def compares_in_dollars(rows: Sequence[Row]) -> bool:
    """Return whether to compare rows in dollars: their models differ, and each one that has tokens has a price."""
    counted = [row for row in rows if row.mean_tokens is not None]
    costs = [row.mean_dollars for row in counted]
    return uses_several_models(counted) and None not in costs and any(costs)


def uses_several_models(rows: Sequence[Row]) -> bool:
    # Two servers may sell a model of one name at different prices.
    return len({(row.model, row.profile.other_models, row.profile.price) for row in rows}) > 1


def have_same_questions(rows: Sequence[Row]) -> bool:
    return all(row.grades and row.grades.keys() == rows[0].grades.keys() for row in rows)


def cheapest_of(rows: Sequence[Row]) -> Cheapest | None:
    """Return the row with the lowest cost for an attempt. One whose tokens are unknown is never the cheapest.

    Return None unless all were graded on the same questions, because some questions cost far more than others.
    """
    counted = [row for row in rows if row.mean_tokens is not None]
    if not (counted and have_same_questions(rows)):
        return None
    in_dollars = compares_in_dollars(counted)
    costs = [(row.mean_dollars if in_dollars else row.mean_tokens) or 0 for row in counted]
    lowest = min(costs)
    return Cheapest(counted[costs.index(lowest)], in_dollars, is_tied=costs.count(lowest) > 1)


def sweep_contenders(summary: RunSummary) -> list[Row]:
    """Return the rows whose costs a sweep compares. The plain offline model's are compared only with each other."""
    return summary.ranked_rows or [row for row in summary.rows if not row.profile.is_illustration]


def cheapest_by_level(summary: RunSummary) -> dict[int, Cheapest]:
    """Return the cheapest row at each level of a sweep where the rows can be compared."""
    rows = sweep_contenders(summary)
    found = {level: cheapest_of([row for row in rows if row.level == level]) for level in summary.plan.levels}
    return {level: cheapest for level, cheapest in found.items() if cheapest}


def crossovers(summary: RunSummary) -> list[tuple[Row, Row]]:
    """Return the cheapest rows before and after each point of a sweep where the cheapest variant changes."""
    neighbours = pairwise(cheapest.row for cheapest in cheapest_by_level(summary).values())
    return [(before, after) for before, after in neighbours if before.variant != after.variant]

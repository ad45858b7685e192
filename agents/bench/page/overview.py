"""The top of the page: the conclusion, and a line of figures for each variant."""

from typing import Self

from ....frozen import Frozen
from ....transcripts.display.text import count, one_line
from ....transcripts.state import unique
from .. import reports
from ..conclusions import conclusions, describe_ranking, describe_rule_based
from ..results import Row, RunSummary

HUES = 8  # The stylesheet has this many.
ILLUSTRATION = "A rule-based illustration of how information flows in each design"
OFFLINE = "The calls and tokens that each design takes on the offline model"


class Badge(Frozen):
    """How a variant is shown everywhere on the page: a letter in a colour, and its name."""

    letter: str
    hue: int
    name: str


def badges(summary: RunSummary) -> dict[str, Badge]:
    """Return each variant's badge, by its label. Where there are too few colours, each stands for a model."""
    plan = summary.plan
    models = unique(variant.model for variant in plan.variants)
    by_model = len(plan.variants) > HUES and len(models) > 1
    return {
        row.variant: Badge(
            reports.letter_of(summary, row),
            (models.index(row.model) if by_model else plan.labels.index(row.variant)) % HUES,
            one_line(reports.marked_label(plan, row.profile)),
        )
        for row in summary.rows
    }


class Conclusion(Frozen):
    """A run's conclusions, sorted by how prominent they are on the page.

    `warnings` say what rule-based rows cannot show, and `matchups` compare the leader with each other variant.
    """

    headline: str
    warnings: list[str]
    matchups: list[str]
    notes: list[str]

    @classmethod
    def of(cls, summary: RunSummary) -> Self:
        warnings = list(describe_rule_based(summary))
        sentences = [sentence for sentence in conclusions(summary) if sentence not in warnings]
        rivals = summary.ranked_rows
        plan = summary.plan
        if not summary.graded_count:
            return cls("No attempt has been graded yet.", warnings, [], sentences)
        if plan.kind == "questions" and len(rivals) > 1 and any(row.graded for row in rivals):
            headline, *matchups = describe_ranking(rivals)
            return cls(headline, warnings, matchups, [note for note in sentences if note not in (headline, *matchups)])
        if plan.kind == "questions" and rivals:
            return cls(describe_score(rivals), warnings, [], sentences)
        if not rivals:
            headline = ILLUSTRATION if reports.rows_with_answers(summary) else OFFLINE
            return cls(headline, warnings, [], sentences)
        # A sweep's and the coding task's conclusion comes first. Its asterisk refers to a table that is further down.
        headline, *notes = sentences or ["No variant reported its tokens."]
        return cls(headline.replace(" (*)", ""), warnings, [], notes)


def describe_score(rivals: list[Row]) -> str:
    """Return the headline of a run that has no two variants to rank."""
    row = rivals[0]
    if not row.graded:
        return "No attempt by a language model has been graded yet."
    right = sum(result.outcome == "right" for result in row.graded)
    return f"{row.variant} was right in {right:,} of {count(len(row.graded), 'attempt')}, which is {row.score:.0%}."


class Standing(Frozen):
    """A row's line in the overview. It has no `score` if that would mean nothing. `cells` are the text report's."""

    row: Row
    score: float | None
    interval: tuple[float, float] | None
    cells: reports.Cells


def standings(summary: RunSummary) -> list[Standing]:
    """Return a line for each row, level by level. Rows that may be ranked come first, by their scores."""
    with_answers = {row.variant for row in reports.rows_with_answers(summary)}
    lines = []
    for row in sorted(summary.rows, key=lambda row: (row.level, row.rule_based, 0 if row.rule_based else -row.score)):
        figures = row.figures(summary.plan)
        cells = reports.label_cells(summary, row) | reports.cost_cells(summary, row, figures)
        if row.graded and row.variant in with_answers:
            cells |= reports.answer_cells(summary, row, figures)
            lines.append(Standing(row, row.score, figures["interval"], cells))
        else:
            lines.append(Standing(row, None, None, cells))
    return lines

"""Count a run's findings by kind, and name each kind in plain words."""

from collections import Counter, defaultdict

from ....frozen import Frozen
from ..reports import rows_with_answers
from ..results import RunSummary

TITLES = {
    "missed_rule": "A rule was left out of the calculation",
    "unseen_policy": "No agent saw a policy that the answer needs",
    "not_retrieved": "No search found the passage that the answer needs",
    "partly_retrieved": "A search found the right policy, but not the answer in it",
    "lost_policy": "A policy was lost when one agent handed over to another",
    "unsupported_figure": "A figure was given without the policy that it comes from",
    "changed_figure": "One agent had the right figure, and another changed it",
    "misread_form": "The form for the calculator was filled in wrongly",
    "miscalculated": "The right policies were read, and the working went wrong",
    "no_answer_line": "The reply did not end with its answer, as it was asked to",
    "no_file": "No agent saved the solution",
    "ping_pong": "The agents passed the customer around in a loop",
    "cut_off": "A reply was cut off at the limit on its length",
    "fact_not_asked": "The customer was not asked for a fact that mattered",
    "wrong_ending": "The conversation did not end as it should have",
}


class FindingCount(Frozen):
    """How many attempts had one kind of finding, for each variant that had it, with the most first."""

    title: str
    by_variant: list[tuple[str, int]]

    @property
    def total(self) -> int:
        return sum(number for _, number in self.by_variant)


def count_findings(summary: RunSummary) -> list[FindingCount] | None:
    """Return the count of each kind, with the commonest first, or None if the run says nothing about answers."""
    rows = [row for row in rows_with_answers(summary) if row.graded]
    if not rows:
        return None
    by_kind: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        for kind, number in row.figures(summary.plan)["findings"].items():
            by_kind[kind][row.variant] += number
    counts = (FindingCount(TITLES.get(kind, kind), variants.most_common()) for kind, variants in by_kind.items())
    return sorted(counts, key=lambda finding: -finding.total)

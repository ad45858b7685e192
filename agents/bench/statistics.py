"""Confidence intervals, pass^k and the sign test.

The unit of observation is the question and not the attempt, because repeats of one question are not independent.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from statistics import NormalDist, fmean
from typing import TypeVar

T = TypeVar("T")
Grades = Sequence[bool]  # For one question, whether each repeat was right.
SIGNIFICANCE_LEVEL = 0.05
# With fewer questions than this, the sign test is not significant even if they all go one way.
FEWEST_DECISIVE_QUESTIONS = math.floor(math.log2(2 / SIGNIFICANCE_LEVEL)) + 1


def accuracy(questions: Collection[Grades]) -> float:
    """Return the mean, over the questions, of each one's share of right repeats."""
    return fmean(fmean(grades) for grades in questions)


def wilson_interval(questions: Collection[Grades]) -> tuple[float, float]:
    """Return Wilson's 95% interval for the accuracy, with one observation for each question."""
    p = accuracy(questions)
    n = len(questions)
    z = NormalDist().inv_cdf(1 - SIGNIFICANCE_LEVEL / 2)
    centre = p + z**2 / (2 * n)
    margin = z * math.sqrt(p * (1 - p) / n + z**2 / (4 * n**2))
    denominator = 1 + z**2 / n
    low = (centre - margin) / denominator
    high = (centre + margin) / denominator
    return max(low, 0), min(high, 1)


def pass_k(questions: Collection[Grades], k: int) -> float | None:
    """Return pass^k: the chance that k attempts at one question are all right.

    Only the questions with at least k repeats count. If there is none, return None.
    """
    chances = [math.comb(sum(grades), k) / math.comb(len(grades), k) for grades in questions if len(grades) >= k]
    return fmean(chances) if chances else None


def with_equal_repeats(first: Sequence[T], second: Sequence[T]) -> tuple[list[T], list[T]]:
    """Return as many of the first repeats of each side as both have.

    The side with more would more often show a slip, and so seem the worse even if it were not.
    """
    count = min(len(first), len(second))
    return list(first[:count]), list(second[:count])


def wins_and_losses(first: Mapping[str, Grades], second: Mapping[str, Grades]) -> tuple[int, int]:
    """Count the questions on which `first` did better than `second`, and those on which it did worse.

    Only the questions that both were graded on count.
    """
    pairs = (with_equal_repeats(first[question], second[question]) for question in first if question in second)
    differences = [sum(first_grades) - sum(second_grades) for first_grades, second_grades in pairs]
    wins = sum(difference > 0 for difference in differences)
    losses = sum(difference < 0 for difference in differences)
    return wins, losses


def sign_test(wins: int, losses: int) -> float:
    """Return the two-sided p-value: the chance of a split at least this uneven if both sides were equally good."""
    n = wins + losses
    tail = 0
    n_choose_k = 1  # Each is worked out from the last, which is much faster than math.comb for thousands of questions.
    for k in range(min(wins, losses) + 1):
        tail += n_choose_k
        n_choose_k = n_choose_k * (n - k) // (k + 1)
    all_splits = 1 << n
    return min(2 * tail / all_splits, 1)


def describe_p_value(p_value: float) -> str:
    return f"p = {p_value:.3f}" if p_value >= 0.001 else "p < 0.001"

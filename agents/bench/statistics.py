"""What a set of results can show. The unit is the question: its repeats are not independent of each other."""

import math
from collections.abc import Collection, Mapping, Sequence
from statistics import NormalDist, fmean

Marks = Sequence[bool]  # One question's, for each repeat.
SIGNIFICANCE = 0.05


def accuracy(questions: Collection[Marks]) -> float:
    return fmean(fmean(marks) for marks in questions)


def interval(questions: Collection[Marks]) -> tuple[float, float]:
    """Wilson's 95% interval, with as many observations as there are questions."""
    share, n, z = accuracy(questions), len(questions), NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)
    middle, spread = share + z**2 / (2 * n), z * math.sqrt(share * (1 - share) / n + z**2 / (4 * n**2))
    return max((middle - spread) / (1 + z**2 / n), 0), min((middle + spread) / (1 + z**2 / n), 1)


def pass_k(questions: Collection[Marks], k: int) -> float | None:
    """The chance that k tries at one question are all right, over the questions that had as many."""
    chances = [math.comb(sum(marks), k) / math.comb(len(marks), k) for marks in questions if len(marks) >= k]
    return fmean(chances) if chances else None


def wins_and_losses(one: Mapping[str, Marks], other: Mapping[str, Marks]) -> tuple[int, int]:
    """On how many of the questions that both were graded on the first did better, and on how many worse."""
    gaps = [fmean(marks) - fmean(other[question]) for question, marks in one.items() if question in other]
    return sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)


def sign_test(wins: int, losses: int) -> float:
    """The two-sided chance of a split as uneven as this, were the two equally good."""
    n, ways, total = wins + losses, 1, 0
    for fewer in range(min(wins, losses) + 1):
        total, ways = total + ways, ways * (n - fewer) // (fewer + 1)
    return min(2 * total / (1 << n), 1)

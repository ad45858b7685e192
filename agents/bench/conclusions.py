"""State what a benchmark run shows, in sentences that claim no more than its results support."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from ...transcripts.display.text import count
from ...transcripts.grading.verdict import SOURCES
from .results import Row, RunSummary
from .statistics import SIGNIFICANCE_LEVEL, sign_test, wins_and_losses

OFFLINE_NOTE = (
    "The offline model is rule-based: this shows calls and estimated tokens, and nothing about right answers."
)
OFFLINE_CODING_NOTE = (
    "The offline model is rule-based and cannot write code. Give --model or --base-url to run this task."
)
CODING_NOTE = "This is one task, so it shows how each team went about it and cannot rank them."
LEVEL_UNITS = {"size": "tokens a policy", "policies": "irrelevant policies"}


def conclusions(summary: RunSummary) -> list[str]:
    """Return the sentences that end a report: what the run shows, and then any caveats."""
    plan = summary.plan
    sentences = []
    if plan.rule_based:
        sentences.append(OFFLINE_CODING_NOTE if plan.kind == "coding" else OFFLINE_NOTE)
    if plan.vary:
        sentences.extend(describe_sweep(summary, LEVEL_UNITS[plan.vary]))
    elif plan.kind == "coding" and not plan.rule_based:
        sentences.append(CODING_NOTE)
    elif not plan.rule_based and len(summary.rows) > 1 and summary.graded_count:
        sentences.extend(describe_ranking(summary.rows))
    if not plan.rule_based:
        sentences.extend(describe_sources(summary))
    sentences.extend(caveats(summary))
    return sentences


@dataclass(frozen=True)
class Matchup:
    """The leading architecture against one rival. `wins` and `losses` are the leader's, and count questions."""

    leader: Row
    rival: Row
    wins: int
    losses: int
    p_value: float

    @classmethod
    def between(cls, leader: Row, rival: Row) -> "Matchup":
        """Compare two architectures with a sign test, on the questions that both were graded on."""
        wins, losses = wins_and_losses(leader.grades, rival.grades)
        return cls(leader, rival, wins, losses, sign_test(wins, losses))

    @property
    def standing(self) -> str:
        """Where the leader stands against the rival."""
        if self.p_value >= SIGNIFICANCE_LEVEL or self.wins == self.losses:
            return "too close to call"
        return "ahead" if self.wins > self.losses else "behind"

    def describe(self) -> str:
        record = f"better on {count(self.wins, 'question')} and worse on {self.losses}"
        p_value = f"p = {self.p_value:.3f}" if self.p_value >= 0.001 else "p < 0.001"
        return f"{self.leader.architecture} against {self.rival.architecture}: {self.standing} ({record}, {p_value})."


def describe_ranking(rows: Sequence[Row]) -> Iterator[str]:
    """Yield whether there is a winner, and then how the leader compares with each other architecture.

    The leader has the most questions right, with ties going to the fewest tokens. It wins only if it is significantly
    ahead of every other.
    """
    leader, *rivals = sorted(rows, key=lambda row: (-questions_right(row), row.mean_tokens))
    matchups = [Matchup.between(leader, rival) for rival in rivals]
    unbeaten = [matchup.rival for matchup in matchups if matchup.standing != "ahead"]
    cheapest = cheapest_of([leader, *unbeaten])
    if not unbeaten:
        yield f"{leader.architecture} is the most accurate."
    elif cheapest:
        yield f"No winner on accuracy. Of those not ruled out, {cheapest.architecture} takes the fewest tokens."
    else:
        yield "No winner: they were not all graded on the same questions."
    for matchup in matchups:
        yield matchup.describe()


def questions_right(row: Row) -> float:
    """Return how many questions were right. Each counts for its share of right repeats."""
    return sum(fmean(grades) for grades in row.grades.values())


def cheapest_of(rows: Sequence[Row]) -> Row | None:
    """Return the row with the fewest tokens per attempt.

    Return None unless all were graded on the same questions, because some questions cost far more than others.
    """
    comparable = all(row.grades and row.grades.keys() == rows[0].grades.keys() for row in rows)
    return min(rows, key=lambda row: row.mean_tokens) if comparable else None


def cheapest_at(summary: RunSummary, level: int) -> Row | None:
    """Return the row with the fewest tokens at one level of a sweep, or None if its rows cannot be compared."""
    return cheapest_of([row for row in summary.rows if row.level == level])


def cheapest_by_level(summary: RunSummary) -> dict[int, Row]:
    """Return the cheapest row at each level where the rows can be compared."""
    return {level: row for level in summary.plan.levels if (row := cheapest_at(summary, level))}


def crossovers(summary: RunSummary) -> list[tuple[Row, Row]]:
    """Return the cheapest rows before and after each point of a sweep where the cheapest architecture changes."""
    neighbours = pairwise(cheapest_by_level(summary).values())
    return [(before, after) for before, after in neighbours if before.architecture != after.architecture]


def describe_sweep(summary: RunSummary, unit: str) -> Iterator[str]:
    """Yield which architecture is the cheapest across a sweep's levels, and which levels could not be compared."""
    cheapest = cheapest_by_level(summary)
    skipped_levels = [f"{level:,}" for level in summary.plan.levels if level not in cheapest]
    changes = crossovers(summary)
    for before, after in changes:
        between = f"between {before.level:,} and {after.level:,} {unit}"
        yield f"The fewest tokens (*): {before.architecture} gives way to {after.architecture} {between}."
    if cheapest and not changes:
        architecture = next(iter(cheapest.values())).architecture
        scope = "every level compared" if skipped_levels else "every level"
        yield f"{architecture} takes the fewest tokens (*) at {scope}."
    if skipped_levels:
        levels = " or ".join(skipped_levels)
        yield f"Not compared at {levels} {unit}, where they were not all graded on the same questions."


def describe_sources(summary: RunSummary) -> Iterator[str]:
    """Yield how many verdicts came from each source, and what the reader used."""
    results = summary.results.values()
    sources = Counter(result.verdict_by for result in results if result.verdict_by)
    if sources:
        counts = ", ".join(f"{number:,} by {SOURCES[source]}" for source, number in sources.most_common())
        yield f"Verdicts: {counts}."
    reader_tokens = sum(result.reader_tokens for result in results)
    if reader_tokens:
        yield f"The reader used {reader_tokens:,} tokens, which are not counted against any architecture."


def caveats(summary: RunSummary) -> Iterator[str]:
    """Yield a sentence each about errors, unclear answers, cached calls and remaining attempts, if there are any."""
    results = summary.results.values()
    errors = Counter(result.remark for result in results if result.outcome == "error")
    if errors:
        [(commonest, _)] = errors.most_common(1)
        yield f"{count(errors.total(), 'attempt')} failed, counted apart and not as wrong. Most often: {commonest}"

    unclear = sum(result.outcome == "unclear" for result in results)
    if unclear:
        advice = "" if summary.plan.reader_model else " A --reader would read them."
        yield f"{count(unclear, 'answer')} got no verdict, and did not count as right.{advice}"
    failures = [result.remark for result in results if result.outcome == "unclear" and result.remark]
    if failures:
        yield f"For {len(failures):,} of them there was no reading. {failures[-1]}"

    cached = sum(result.cached_calls for result in results)
    if cached:
        yield f"{count(cached, 'call')} came from the cache: their tokens are as first counted, and they took no time."

    total = summary.plan.trial_count
    remaining = total - summary.graded_count
    if remaining:
        yield f"{remaining:,} of {total:,} attempts are still to make: `kestrel bench resume {summary.run.id}`."

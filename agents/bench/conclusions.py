"""State what a benchmark run shows, in sentences that claim no more than its results support."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from ...frozen import Frozen
from ...transcripts.display.text import HASTY_MODEL, count, join_with_and
from ...transcripts.grading.verdict import SOURCES
from ...transcripts.state import unique
from .costs import (
    cheapest_by_level,
    cheapest_of,
    crossovers,
    have_same_questions,
    sweep_contenders,
    uses_several_models,
)
from .results import Row, RunSummary
from .statistics import SIGNIFICANCE_LEVEL, describe_p_value, sign_test, wins_and_losses

OFFLINE_NOTE = (
    "The offline model is rule-based: this shows calls and estimated tokens, and nothing about right answers."
)
OFFLINE_CODING_NOTE = (
    "The offline model is rule-based and cannot write code. Give --model or --base-url to run this task."
)
ILLUSTRATION_NOTE = (
    f"{HASTY_MODEL} is a rule-based illustration: it misses any rule that it has not seen. Its mistakes show how "
    "information flows in each design, and say nothing about how a language model would do."
)
MIXED_NOTE = "The rule-based rows say nothing about a language model's answers, and take no part in any ranking."
CODING_NOTE = "This is one task, so it shows how each team went about it and cannot rank them."
LEVEL_UNITS = {"size": "tokens a policy", "policies": "irrelevant policies"}


def conclusions(summary: RunSummary) -> list[str]:
    """Return the sentences that end a report: what the run shows, and then any caveats."""
    plan = summary.plan
    rivals = summary.ranked_rows
    sentences = list(describe_rule_based(summary))
    if plan.vary:
        sentences.extend(describe_sweep(summary, LEVEL_UNITS[plan.vary]))
    elif plan.kind == "coding" and rivals:
        sentences.append(CODING_NOTE)
    elif len(rivals) > 1 and any(row.graded for row in rivals):
        sentences.extend(describe_ranking(rivals))
    sentences.extend(describe_calculators(summary))
    sentences.extend(describe_unknown_costs(rivals))
    if not plan.rule_based:
        sentences.extend(describe_sources(summary))
    sentences.extend(caveats(summary))
    return sentences


def describe_rule_based(summary: RunSummary) -> Iterator[str]:
    """Yield what the rule-based rows can and cannot show, if there are any."""
    plan = summary.plan
    rows = [row for row in summary.rows if row.rule_based]
    has_illustration = any(row.profile.is_illustration for row in rows)
    if rows and plan.kind == "coding":
        yield OFFLINE_CODING_NOTE
    elif has_illustration:
        yield ILLUSTRATION_NOTE
    elif plan.has_rule_based_agents:
        yield OFFLINE_NOTE
    if rows and summary.ranked_rows:
        yield MIXED_NOTE
    if plan.has_rule_based_agents and plan.side_models:
        yield f"The agents are rule-based, but the run also used a language model: {', '.join(plan.side_models)}."


def describe_calculators(summary: RunSummary) -> Iterator[str]:
    """Yield which variants are given the store's calculator, and which would use one that their store lacks."""
    variants = summary.plan.variants
    given = [variant.label for variant in variants if variant.has_calculator]
    if given:
        others = ", and the others are not" if len(given) < len(variants) else ""
        subject = f"{join_with_and(given)} {'is' if len(given) == 1 else 'are'}"
        yield f"{subject} given the store's calculator{others}, so what is tested there is reading, not arithmetic."
    lacking = [variant.label for variant in variants if variant.has_calculator is False]
    if lacking:
        yield f"The store has no calculator, so {join_with_and(lacking)} answered without one."


def describe_unknown_costs(rows: Sequence[Row]) -> Iterator[str]:
    """Yield which rows have unknown tokens and, where different models are compared, which have no price."""
    unreported = unique(row.variant for row in rows if row.usage.unreported)
    if unreported:
        yield f"Tokens and cost are unknown for {', '.join(unreported)}, which reported none."
    counted = [row for row in rows if row.mean_tokens is not None]
    unpriced = unique(row.model for row in counted if row.mean_dollars is None)
    if unpriced and uses_several_models(counted):
        yield f"No price is known for {', '.join(unpriced)}, so fewer tokens may not mean a lower cost."


class Matchup(Frozen):
    """The leading variant against one rival. `wins` and `losses` are the leader's, and count questions."""

    leader: Row
    rival: Row
    wins: int
    losses: int
    p_value: float

    @classmethod
    def between(cls, leader: Row, rival: Row) -> "Matchup":
        """Compare two variants with a sign test, on the questions that both were graded on."""
        wins, losses = wins_and_losses(leader.grades, rival.grades)
        return cls(leader, rival, wins, losses, sign_test(wins, losses))

    @property
    def standing(self) -> str:
        """Where the leader stands against the rival."""
        if self.p_value >= SIGNIFICANCE_LEVEL or self.wins == self.losses:
            return "too close to call"
        return "ahead" if self.wins > self.losses else "behind"

    def describe(self) -> str:
        if self.leader.grades.keys().isdisjoint(self.rival.grades):
            return f"{self.leader.variant} against {self.rival.variant}: not compared, as they share no grade."
        record = f"better on {count(self.wins, 'question')} and worse on {self.losses}"
        p_value = describe_p_value(self.p_value)
        return f"{self.leader.variant} against {self.rival.variant}: {self.standing} ({record}, {p_value})."


def describe_ranking(rows: Sequence[Row]) -> Iterator[str]:
    """Yield whether there is a winner, and then how the leader compares with each other variant.

    The leader has the most questions right, with ties going to the fewest tokens. It wins only if it is significantly
    ahead of every other.
    """
    leader, *rivals = sorted(rows, key=lambda row: (-questions_right(row), row.mean_tokens or math.inf))
    matchups = [Matchup.between(leader, rival) for rival in rivals]
    unbeaten = [matchup.rival for matchup in matchups if matchup.standing != "ahead"]
    contenders = [leader, *unbeaten]
    counted = [row for row in contenders if row.mean_tokens is not None]
    cheapest = cheapest_of(contenders) if len(counted) > 1 else None
    if not unbeaten:
        yield f"{leader.variant} is the most accurate."
    elif cheapest:
        scope = "" if counted == contenders else " that report their tokens"
        yield f"No winner on accuracy. Of those not ruled out{scope}, {cheapest.claim}."
    elif have_same_questions(contenders):
        yield "No winner on accuracy."
    else:
        yield "No winner: they were not all graded on the same questions."
    for matchup in matchups:
        yield matchup.describe()


def questions_right(row: Row) -> float:
    """Return how many questions were right. Each counts for its share of right repeats."""
    return sum(fmean(grades) for grades in row.grades.values())


def describe_sweep(summary: RunSummary, unit: str) -> Iterator[str]:
    """Yield which variant is the cheapest across a sweep's levels, and which levels could not be compared."""
    if all(row.usage.unreported for row in sweep_contenders(summary)):
        return
    cheapest = cheapest_by_level(summary)
    skipped_levels = [f"{level:,}" for level in summary.plan.levels if level not in cheapest]
    changes = crossovers(summary)
    for before, after in changes:
        measure = "lowest cost" if cheapest[after.level].in_dollars else "fewest tokens"
        between = f"between {before.level:,} and {after.level:,} {unit}"
        yield f"The {measure} (*): {before.variant} gives way to {after.variant} {between}."
    if cheapest and not changes:
        scope = "every level compared" if skipped_levels else "every level"
        weakest = max(cheapest.values(), key=lambda found: found.is_tied)
        yield f"{weakest.claim} (*) at {scope}."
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
        yield f"The reader used {reader_tokens:,} tokens, which are not counted against any variant."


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
    has_unread_bot = any(
        result.outcome == "unclear" for row in summary.rows if row.profile.is_bot for result in row.graded
    )
    if has_unread_bot and not summary.plan.reader_model:
        yield "A bot is not asked for an answer line, so with no reader its score may be too low."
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

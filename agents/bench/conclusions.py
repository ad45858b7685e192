"""What a run shows, in sentences that claim no more than its results can bear."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from ...transcripts.text import count
from .statistics import SIGNIFICANCE, sign_test, wins_and_losses
from .tally import Row, Tally

RULE_BASED = "The offline model is rule-based: this shows calls and estimated tokens, and nothing about right answers."
NO_CODE = "The offline model is rule-based and cannot write code. Give --model or --base-url to run this task."
UNITS = {"size": "tokens a policy", "policies": "irrelevant policies"}


def conclusions(tally: Tally) -> list[str]:
    plan, rows = tally.plan, [row for row in tally.rows if row.graded]
    found = [NO_CODE if plan.kind == "coding" else RULE_BASED] if plan.rule_based else []
    if plan.vary:
        found += cheapest(tally)
    elif plan.kind == "coding" and not plan.rule_based:
        found.append("This is one task, so it shows how each team went about it and cannot rank them.")
    elif not plan.rule_based and len(rows) > 1:
        found += ranking(rows)
    return [*found, *caveats(tally)]


def ranking(rows: list[Row]) -> Iterator[str]:
    """The leader against each of the others, question by question."""
    leader, *others = sorted(rows, key=lambda row: (-row.share, row.tokens))
    close = []
    for other in others:
        wins, losses = wins_and_losses(leader.marks, other.marks)
        chance, pair = sign_test(wins, losses), f"{leader.architecture} against {other.architecture}"
        clear = chance < SIGNIFICANCE and wins > losses
        close += [] if clear else [other.architecture]
        split = f"better on {count(wins, 'question')} and worse on {losses}, p = {chance:.3f}"
        yield f"{pair}: {'ahead' if clear else 'too close to call'} ({split})."
    if not close:
        yield f"{leader.architecture} is the most accurate."
    else:
        thrifty = min(
            (row for row in rows if row.architecture in (leader.architecture, *close)), key=lambda r: r.tokens
        )
        yield f"No winner on accuracy. Of those not ruled out, {thrifty.architecture} takes the fewest tokens."


def cheapest_by_level(tally: Tally) -> dict[int, Row]:
    """Only levels at which every architecture has a result."""
    levels = {level: [row for row in tally.rows if row.level == level] for level in tally.plan.levels}
    return {
        level: min(rows, key=lambda row: row.tokens) for level, rows in levels.items() if all(r.graded for r in rows)
    }


def cheapest(tally: Tally) -> Iterator[str]:
    best, unit = list(cheapest_by_level(tally).values()), UNITS[tally.plan.vary or "size"]
    changes = [(before, after) for before, after in pairwise(best) if before.architecture != after.architecture]
    for before, after in changes:
        between = f"between {before.level:,} and {after.level:,} {unit}"
        yield f"The fewest tokens: {before.architecture} gives way to {after.architecture} {between}."
    if best and not changes:
        yield f"{best[0].architecture} takes the fewest tokens at every level."


def caveats(tally: Tally) -> Iterator[str]:
    results = tally.results.values()
    if errors := Counter(result.remark for result in results if result.outcome == "error"):
        [(commonest, _)] = errors.most_common(1)
        yield f"{count(errors.total(), 'attempt')} failed, counted apart and not as wrong. Most often: {commonest}"
    if unclear := sum(result.outcome == "unclear" for result in results):
        yield f"{count(unclear, 'answer')} in words could not be judged, and did not count as right."
    if cached := sum(result.cached_calls for result in results):
        yield f"{count(cached, 'call')} came from the cache: their tokens are as first counted, and they took no time."
    if left := tally.plan.size - tally.graded:
        yield f"{left:,} of {tally.plan.size:,} attempts are still to make: `kestrel bench resume {tally.run.id}`."

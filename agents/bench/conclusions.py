"""What a run shows, in sentences that claim no more than its results can bear."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean

from ...transcripts.display.text import count
from .results import Row, Tally
from .statistics import SIGNIFICANCE, sign_test, wins_and_losses

RULE_BASED = "The offline model is rule-based: this shows calls and estimated tokens, and nothing about right answers."
NO_CODE = "The offline model is rule-based and cannot write code. Give --model or --base-url to run this task."
UNITS = {"size": "tokens a policy", "policies": "irrelevant policies"}


def conclusions(tally: Tally) -> list[str]:
    plan, rows = tally.plan, tally.rows
    found = [NO_CODE if plan.kind == "coding" else RULE_BASED] if plan.rule_based else []
    if plan.vary:
        found += cheapest(tally)
    elif plan.kind == "coding" and not plan.rule_based:
        found.append("This is one task, so it shows how each team went about it and cannot rank them.")
    elif not plan.rule_based and len(rows) > 1 and tally.graded:
        found += ranking(rows)
    return [*found, *caveats(tally)]


def ranking(rows: list[Row]) -> Iterator[str]:
    """Whichever has the most questions right, against each of the others on the questions that both were graded on."""
    leader, *others = sorted(rows, key=lambda row: (-sum(map(fmean, row.marks.values())), row.tokens))
    close, pairs = [leader], []
    for other in others:
        wins, losses = wins_and_losses(leader.marks, other.marks)
        chance, pair = sign_test(wins, losses), f"{leader.architecture} against {other.architecture}"
        clear = chance < SIGNIFICANCE and wins != losses
        close += [] if clear and wins > losses else [other]
        odds = f"p = {chance:.3f}" if chance >= 0.001 else "p < 0.001"
        standing = "too close to call" if not clear else "ahead" if wins > losses else "behind"
        pairs.append(f"{pair}: {standing} (better on {count(wins, 'question')} and worse on {losses}, {odds}).")
    if len(close) == 1:
        yield f"{leader.architecture} is the most accurate."
    elif thrifty := fewest_tokens(close):
        yield f"No winner on accuracy. Of those not ruled out, {thrifty.architecture} takes the fewest tokens."
    else:
        yield "No winner: they were not all graded on the same questions."
    yield from pairs


def fewest_tokens(rows: Sequence[Row]) -> Row | None:
    """None unless all were graded on the same questions, since some cost far more than others."""
    alike = all(row.marks and row.marks.keys() == rows[0].marks.keys() for row in rows)
    return min(rows, key=lambda row: row.tokens) if alike else None


def cheapest_at(tally: Tally, level: int) -> Row | None:
    return fewest_tokens([row for row in tally.rows if row.level == level])


def turning_points(tally: Tally) -> list[tuple[Row, Row]]:
    """The cheapest before and after each level at which it changes."""
    best = filter(None, (cheapest_at(tally, level) for level in tally.plan.levels))
    return [(before, after) for before, after in pairwise(best) if before.architecture != after.architecture]


def cheapest(tally: Tally) -> Iterator[str]:
    levels, unit = {level: cheapest_at(tally, level) for level in tally.plan.levels}, UNITS[tally.plan.vary or "size"]
    best, unlike = [row for row in levels.values() if row], [f"{level:,}" for level in levels if not levels[level]]
    for before, after in (changes := turning_points(tally)):
        between = f"between {before.level:,} and {after.level:,} {unit}"
        yield f"The fewest tokens (*): {before.architecture} gives way to {after.architecture} {between}."
    if best and not changes:
        yield f"{best[0].architecture} takes the fewest tokens (*) at every level{' compared' if unlike else ''}."
    if unlike:
        yield f"Not compared at {' or '.join(unlike)} {unit}, where they were not all graded on the same questions."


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

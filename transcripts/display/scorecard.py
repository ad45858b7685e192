"""A scorecard in words, the same on the screen and on the command line."""

from collections.abc import Iterator, Mapping

from ..values import Scorecard, Usage
from . import text

COLUMNS = ("who", "result", "asked", "policies", "turns", "time", "tokens")
OUTCOMES = {"right": "✓ right", "wrong": "✗ wrong", "error": "? server failed", "simulator_fault": "? simulator fault"}


def cells(card: Scorecard, usage: Usage) -> tuple[str, ...]:
    who, tokens = ("you", "-") if card.player == "trainee" else (card.player, text.total_tokens(usage))
    tallies = (tally(card.facts), tally(card.policies))
    return (text.one_line(who), OUTCOMES[card.outcome], *tallies, str(card.turns), f"{card.seconds:.1f} s", tokens)


def tally(marks: Mapping[str, bool]) -> str:
    return f"{sum(marks.values())} of {len(marks)}" if marks else "-"


def debrief(card: Scorecard) -> Iterator[str]:
    lines = [f"Expected: {card.expected}", f"Got:      {card.got}"]
    for title, marks in (("Asked:   ", card.facts), ("Opened:  ", card.policies)):
        lines += [f"{title} {'  '.join(('✓ ' if so else '✗ ') + name for name, so in marks.items())}"] * bool(marks)
    return map(text.safe, [*lines, *([""] if card.debrief else []), *card.debrief])

"""Describe a scorecard in the same words in the app and on the command line."""

from collections.abc import Iterator, Mapping

from ..values import Scorecard, Usage
from . import text

COLUMNS = ("who", "result", "asked", "policies", "turns", "time", "tokens")
OUTCOMES = {
    "right": "✓ right",
    "wrong": "✗ wrong",
    "unclear": "? no verdict",
    "error": "? server failed",
    "simulator_fault": "? simulator fault",
}


def cells(card: Scorecard, usage: Usage) -> tuple[str, ...]:
    """Return a scorecard's row in a table, with one cell for each of `COLUMNS`."""
    is_trainee = card.player == "trainee"
    player = "you" if is_trainee else text.one_line(card.player)
    tokens = "-" if is_trainee else text.total_tokens(usage)
    return (
        player,
        OUTCOMES[card.outcome],
        count_passed(card.facts),
        count_passed(card.policies),
        str(card.turns),
        f"{card.seconds:.1f} s",
        tokens,
    )


def debrief(card: Scorecard) -> Iterator[str]:
    """Return the lines that explain a scorecard: the expected and actual endings, each check, and any comments."""
    lines = [f"Expected: {card.expected}", f"Got:      {card.got}"]
    if card.facts:
        lines.append(f"Asked:    {checklist(card.facts)}")
    if card.policies:
        lines.append(f"Opened:   {checklist(card.policies)}")
    if card.unchecked:
        lines.append(f"Not checked: {'; '.join(card.unchecked)}.")
    if card.quotations:
        lines += ["", *(f"{label}: “{text.one_line(words)}”" for label, words in card.quotations.items())]
    if card.debrief:
        lines += ["", *card.debrief]
    return map(text.safe, lines)


def count_passed(checks: Mapping[str, bool]) -> str:
    """Return a count such as "2 of 3", or a dash if there are no checks."""
    return f"{sum(checks.values())} of {len(checks)}" if checks else "-"


def checklist(checks: Mapping[str, bool]) -> str:
    """Return the names of the checks on one line, each with a tick or a cross."""
    return "  ".join(f"✓ {name}" if passed else f"✗ {name}" for name, passed in checks.items())

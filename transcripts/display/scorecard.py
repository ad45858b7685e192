"""Describe a scorecard in the same words in the app, on the command line and in exports."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..state import State
from ..turns import TurnRecord
from ..values import Check, Habit, Scorecard
from . import text
from .steps import describe_step, steps

COLUMNS = ("who", "result", "asked", "policies", "habits", "turns", "time", "tokens")
OUTCOMES = {
    "right": "✓ right",
    "wrong": "✗ wrong",
    "unclear": "? no verdict",
    "error": "? server failed",
    "simulator_fault": "? simulator fault",
}


class Row(NamedTuple):
    """A line of a scorecard: a label and its words. The row of a habit or a check says whether it was `kept`."""

    label: str
    words: str
    kept: bool | None = None


def player_name(card: Scorecard) -> str:
    return text.one_line((card.trainee or "you") if card.player == "trainee" else card.player)


def cells(card: Scorecard, state: State) -> tuple[str, ...]:
    """Return a scorecard's row in a table, with one cell for each of `COLUMNS`."""
    return (
        text.one_line(state.variant_label) or player_name(card),
        OUTCOMES[card.outcome],
        count_passed(card.facts) + ("+" if card.facts and has_unchecked_facts(card) else ""),
        count_passed(card.policies),
        count_passed({habit.name: habit.kept for habit in card.habits}),
        str(card.turns),
        f"{card.seconds:.1f} s",
        "-" if card.player == "trainee" else text.total_tokens(state.usage),
    )


def has_unchecked_facts(card: Scorecard) -> bool:
    return any(check.endswith("was asked for") for check in card.unchecked)


def outcome_rows(card: Scorecard) -> list[Row]:
    """Return the expected and actual endings, each check, and the agent's words behind any that no habit shows."""
    habit_lines = " ".join(habit.line for habit in card.habits)
    quotations = (
        Row(f"{label}:", quoted(words)) for label, words in card.quotations.items() if words not in habit_lines
    )
    rows = [
        Row("Expected:", card.expected),
        Row("Got:", card.got),
        *check_rows(card.checks),
        Row("Asked:", checklist(card.facts)),
        Row("Policies:", checklist(card.policies)),
        Row("Mood:", card.mood or ""),
        Row("Not checked:", "; ".join(card.unchecked)),
        *(row._replace(label=row.label.capitalize()) for row in quotations),
        *(Row("" if index else "Why:", line) for index, line in enumerate(card.debrief)),
    ]
    return [row for row in rows if row.words]


def check_rows(checks: Iterable[Check]) -> Iterator[Row]:
    """Yield a row for each line of each check, with its mark and its name before the first."""
    for check in checks:
        first_line, *other_lines = check.text.splitlines() or [""]
        sign = "?" if check.holds is None else mark(check.holds)
        kind, _, subject = check.name.partition(": ")
        yield Row(f"{sign} {kind}", f"{text.one_line(subject)} · {first_line}" if subject else first_line, check.holds)
        yield from (Row("", line) for line in other_lines)


def habit_rows(card: Scorecard) -> list[Row]:
    return [Row(f"{mark(habit.kept)} {habit.name}", describe_habit(habit), habit.kept) for habit in card.habits]


def advice_rows(card: Scorecard) -> list[Row]:
    """Return the one thing to do differently, and a model answer."""
    rows = [Row("Do differently:", card.advice), Row("Model answer:", card.model_answer and f"“{card.model_answer}”")]
    return [row for row in rows if row.words]


def turn_rows(turn: TurnRecord) -> list[Row]:
    """Return a turn in brief: the customer's message, the agents' steps and the reply."""
    steps_taken = "; ".join(describe_step(step, turn) for step in steps(turn).values() if turn.stop != "cancelled")
    rows = [Row("Customer:", turn.message), Row("Steps:", steps_taken), Row("Agent:", turn.reply.replace("**", ""))]
    return [row for row in rows if row.words]


def describe_habit(habit: Habit) -> str:
    """Return the agent's own line, or what was missing, or both."""
    return f"{quoted(habit.line) if habit.line else ''} {habit.note}".strip()


def aligned(rows: list[Row]) -> Iterator[str]:
    """Yield rows as lines of plain text, with their words in a column."""
    width = max((len(row.label) for row in rows), default=0)
    return (text.safe(f"{row.label:<{width}} {row.words}") for row in rows)


def quoted(words: str) -> str:
    return f"“{text.one_line(words)}”"


def mark(passed: bool) -> str:
    return "✓" if passed else "✗"


def count_passed(checks: Mapping[str, bool]) -> str:
    """Return a count such as "2 of 3", or a dash if there are no checks."""
    return f"{sum(checks.values())} of {len(checks)}" if checks else "-"


def checklist(checks: Mapping[str, bool]) -> str:
    """Return the names of the checks on one line, each with a tick or a cross."""
    return "  ".join(f"{mark(passed)} {name}" for name, passed in checks.items())

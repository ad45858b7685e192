"""Make outside text safe to show, and spell out numbers the same way everywhere."""

import math
import time

from ..state import State
from ..turns import TurnRecord
from ..values import RepairKind, Usage

# Each control character becomes one visible character, so nothing is hidden and nothing reaches the terminal.
VISIBLE = (
    {code: 0x2400 + code for code in range(0x20) if chr(code) not in "\n\t"}
    | {0x7F: 0x2421}
    | dict.fromkeys([*range(0x80, 0xA0), 0x202D, 0x202E, *range(0xD800, 0xE000)], 0xFFFD)
)
REFUNDED_ELSEWHERE = "The session that this one forked from has refunded this order. Each fork keeps its own books."
STOPS = {
    "cancelled": "Cancelled.",
    "interrupted": "Interrupted before the answer was complete.",
}
REPAIRS: dict[RepairKind, str] = {
    "call_in_text": "a tool call came as text",
    "thinking_in_text": "thinking came as text",
    "control_token": "a control token came as text",
    "tool_name": "a tool's name was misspelt",
    "arguments": "arguments were in the wrong form",
    "call_id": "a call's id changed or was repeated",
    "no_finish_reason": "a whole call had no finish reason",
    "overrun": "the server ignored the token limit",
}


def safe(text: str) -> str:
    return text.replace("\r\n", "\n").translate(VISIBLE)


def one_line(text: str) -> str:
    return safe(" ".join(text[:400].split()))


def describe_error(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)


def agent_name(agent: str) -> str:
    return one_line(agent).replace("_", " ")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe_length(turns: int) -> str:
    """A session is saved without a turn only for the sake of its lanes."""
    return count(turns, "turn") if turns else "lanes only"


def tokens(number: int, estimated: bool) -> str:
    return f"{'~' if estimated else ''}{number:,}"


def total_tokens(usage: Usage) -> str:
    return tokens(usage.total, usage.estimated)


def money(usage: Usage) -> str:
    if not usage.total:
        return "$0"
    if usage.dollars is None:
        return "unknown"
    if not usage.dollars:
        return "free"
    return f"{'~' if usage.estimated else ''}${usage.dollars:,.{2 if usage.dollars >= 1 else 4}f}"


def model_label(state: State) -> str:
    return one_line(state.model) + (" (rule-based)" if state.rule_based else "")


def describe_cost(turn: TurnRecord) -> str:
    if turn.calls and all(call.finish == "complete" and not call.usage.total for call in turn.calls.values()):
        return f"{turn.seconds:.1f} s"  # A person was in the seat.
    dollars = f" · {money(turn.usage)}" if turn.usage.dollars else ""
    seconds = f" · {turn.seconds:.1f} s" if turn.began.at else ""
    repairs = sum(len(call.repairs) for call in turn.calls.values())
    repaired = f" · {count(repairs, 'repair')}" if repairs else ""
    return f"{count(len(turn.calls), 'call')} · {total_tokens(turn.usage)} tokens{dollars}{seconds}{repaired}"


def why_stopped(turn: TurnRecord) -> str:
    """Empty for a turn that was answered or is still running."""
    return safe(turn.problem.text) if turn.problem else STOPS.get(turn.stop or "", "")


def describe_wait(turn: TurnRecord, now: float) -> str:
    """Empty unless the turn is counting down to another try."""
    left = turn.waited.at + turn.waited.seconds - now if turn.waited and not turn.ended else 0
    if not (turn.waited and left > 0):
        return ""
    return f"{safe(turn.waited.problem.text).rpartition(': ')[0]}. Trying again in {math.ceil(left)} s."


def ago(moment: float) -> str:
    seconds = time.time() - moment
    for length, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"

"""Make untrusted text safe to show, and format counts, costs and times the same way everywhere."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The app's first frame uses this module, and is drawn before these are imported.
    from ..state import State
    from ..turns import TurnRecord
    from ..values import RepairKind, Usage

# Each control character becomes one visible character, so nothing is hidden and nothing reaches the terminal.
# ASCII controls have pictures in Unicode, such as ␛. C1 controls, direction overrides and surrogates become �.
VISIBLE_REPLACEMENTS = (
    {code: 0x2400 + code for code in range(0x20) if chr(code) not in "\n\t"}
    | {0x7F: 0x2421}
    | dict.fromkeys([*range(0x80, 0xA0), 0x202D, 0x202E, *range(0xD800, 0xE000)], 0xFFFD)
)
OWN_WORLD = "Each lane or fork is its own world: what one refunds or changes, the others do not see."
LABEL_SEPARATOR = " · "  # Between the parts of a variant's label.
HASTY_MODEL = "offline/hasty"
STOP_MESSAGES = {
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
    """Return `text` with every control character but newline and tab replaced by a visible one."""
    return text.replace("\r\n", "\n").translate(VISIBLE_REPLACEMENTS)


def one_line(text: str) -> str:
    """Return the first 400 characters of `text` on one line, safe to show."""
    return safe(" ".join(text[:400].split()))


def describe_error(error: Exception) -> str:
    """Return an error's message, without the "[Errno 2]" that an OSError starts with."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)


def agent_name(agent: str) -> str:
    """Return an agent's name for display, with spaces for underscores."""
    return one_line(agent).replace("_", " ")


def speaker_name(agent: str) -> str:
    """Return an agent's name as it stands over a reply, with a capital first letter."""
    name = agent_name(agent)
    return name[:1].upper() + name[1:]


def count(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 call" or "1,200 calls"."""
    plural = "" if number == 1 else "s"
    return f"{number:,} {noun}{plural}"


def join_with_and(names: Sequence[str]) -> str:
    """Return names as a list in a sentence, such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def describe_length(turns: int) -> str:
    """Return a session's length in turns. One with no turns was saved only to hold the lanes of a comparison."""
    return count(turns, "turn") if turns else "lanes only"


def tokens(number: int, estimated: bool) -> str:
    """Format a number of tokens, with a ~ if it is an estimate."""
    return f"~{number:,}" if estimated else f"{number:,}"


def total_tokens(usage: Usage) -> str:
    """Format the sum of the input and output tokens, with a ~ if it is an estimate, or as "unknown"."""
    return "unknown" if usage.unreported else tokens(usage.total, usage.estimated)


def money(usage: Usage) -> str:
    """Format the cost of `usage` in dollars, or as "free" or "unknown"."""
    if not (usage.total or usage.unreported):
        return "$0"
    if usage.dollars is None:
        return "unknown"
    if not usage.dollars:
        return "free"
    decimals = 2 if usage.dollars >= 1 else 4
    amount = f"${usage.dollars:,.{decimals}f}"
    return f"~{amount}" if usage.estimated else amount


def model_label(state: State) -> str:
    """Return the name of the session's model, marked if it is rule-based.

    A session on the offline model that has called a server all the same says what for.
    """
    label = describe_model(state.model, state.rule_based)
    side_usage = {"reader": state.reader_usage, "customer": state.customer_usage}
    roles = [role for role, usage in side_usage.items() if usage.total]
    return f"{label} with a language model as {' and '.join(roles)}" if state.rule_based and roles else label


def model_labels(states: Iterable[State]) -> str:
    """Return the names of the models of several sessions, each once."""
    return ", ".join(dict.fromkeys(map(model_label, states)))


def describe_model(name: str, rule_based: bool) -> str:
    """Return a model's name, marked if it is rule-based. The hasty one's mistakes are there only to illustrate."""
    if not rule_based:
        return one_line(name)
    kind = "rule-based illustration" if name == HASTY_MODEL else "rule-based"
    return f"{one_line(name)} ({kind})"


def describe_cost(turn: TurnRecord) -> str:
    """Return what a turn took, such as "2 calls · 1,830 tokens · $0.0021 · 1.4 s", or "" if nothing is known."""
    calls = turn.calls.values()
    duration = f"{turn.seconds:.1f} s" if turn.began.at else ""
    if turn.expects_no_reply and not calls:
        return ""
    if calls and all(call.finish == "complete" and not call.usage.total for call in calls) and not turn.is_bot:
        return duration  # No tokens were used, so a person was playing the agent.
    usage = turn.usage
    parts = [count(len(calls), "call"), f"{total_tokens(usage)} tokens"]
    if usage.dollars:
        parts.append(money(usage))
    if duration:
        parts.append(duration)
    repairs = sum(len(call.repairs) for call in calls)
    if repairs:
        parts.append(count(repairs, "repair"))
    return " · ".join(parts)


def why_stopped(turn: TurnRecord) -> str:
    """Return why a turn stopped early, or "" if it was answered or is still running."""
    if turn.stop == "cancelled" and turn.architecture == "trainee":
        return "The trainee ended the chat here."
    return safe(turn.problem.text) if turn.problem else STOP_MESSAGES.get(turn.stop or "", "")


def describe_left_out(turn: TurnRecord) -> str:
    """Return a sentence that names the parts of a turn which could not be imported, or "" if there are none."""
    counts = Counter(map(one_line, turn.left_out))
    parts = [part if times == 1 else f"{part} ({times:,} times)" for part, times in counts.items()]
    return f"Not imported: {join_with_and(parts)}." if parts else ""


def describe_wait(turn: TurnRecord, now: float) -> str:
    """Return the countdown to a retry, or "" if the turn is not waiting for one."""
    if turn.ended or not turn.waited:
        return ""
    seconds_left = turn.waited.at + turn.waited.seconds - now
    if seconds_left <= 0:
        return ""
    # A problem reads "what happened: what to do", and there is nothing to do while Kestrel is retrying.
    what_happened = safe(turn.waited.problem.text).rpartition(": ")[0]
    return f"{what_happened}. Trying again in {math.ceil(seconds_left)} s."


def ago(moment: float) -> str:
    """Return how long ago a Unix time was, such as "3 hours ago"."""
    seconds = time.time() - moment
    for unit_seconds, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= unit_seconds:
            return f"{count(int(seconds // unit_seconds), unit)} ago"
    return "just now"


def fact_value(value: bool | int | float | str) -> str:
    """Write the value of a calculator's fact, with yes or no for a Boolean."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)

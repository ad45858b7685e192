"""Turns as plain text."""

from collections.abc import Iterator

from ...transcripts.display import text
from ...transcripts.display.steps import describe_step, steps
from ...transcripts.grading.diagnosis import diagnose
from ...transcripts.grading.verdict import judge
from ...transcripts.state import State


def work(state: State) -> Iterator[str]:
    """The team's steps and its reply."""
    turn = state.latest
    yield from (f"  {describe_step(call, turn)}" for call in steps(turn).values())
    if turn.reply:
        yield f"{text.agent_name(turn.speaker).capitalize()}: {turn.reply}"


def assessment(state: State) -> Iterator[str]:
    if verdict := judge(state.latest):
        yield str(verdict)
    yield from (f"  {finding}" for finding in diagnose(state.latest))


def outcome(state: State) -> str:
    """All of a turn but its message."""
    turn = state.latest
    human = turn.human_reply and f"Human agent: {turn.human_reply}"
    cost = f"[{text.describe_cost(turn) if turn.ended else 'still running'}]"
    return "\n".join(filter(None, [*work(state), text.why_stopped(turn), *assessment(state), cost, human]))

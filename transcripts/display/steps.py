"""Tell what each call of a turn did, in the same words on the screen and in a file."""

from dataclasses import dataclass

from ..events import Acted
from ..state import unique
from ..turns import Call, TurnRecord
from . import text

ENDINGS = {None: "is working…", "cut_off": "was cut off", "abandoned": "was stopped", "error": "failed"}


@dataclass(frozen=True)
class Action:
    """`names` are agents or policies, which a screen can colour."""

    verb: str
    names: tuple[str, ...] = ()


def steps(turn: TurnRecord) -> dict[int, Call | Acted]:
    """By sequence number, what code did, and the calls that did something other than write the reply."""
    calls = {call.id: call for call in turn.calls.values() if call is not turn.reply_call or call.thinking}
    return dict(sorted((calls | {act.seq: act for act in turn.code_steps}).items()))


def action_of(call: Call | Acted, turn: TurnRecord) -> Action:
    if isinstance(call, Acted):
        return Action(text.one_line(call.verb), call.names)
    if call.decision:
        verb = "made no valid choice, so it goes to" if call.decision.by_default else "chose"
        return Action(verb, call.decision.choices) if call.decision.choices else Action("chose no team")
    if call.sent_back:
        return Action(f"had a draft sent back: {text.one_line(call.sent_back.note)}")
    if call.handoff:
        return Action("→", (call.handoff.to,))
    if call.skills:
        return Action("loaded", tuple(loaded.skill for loaded in call.skills))
    if asked := unique(other.agent for other in turn.calls.values() if other.began.parent == call.id):
        return Action("asked", asked)
    if call.tool_calls:
        verb = "called" if all(result.ok for result in call.results.values()) else "tried"
        return Action(f"{verb} {text.one_line(', '.join(use.name for use in call.tool_calls))}")
    return deed_without_tools(call, turn)


def deed_without_tools(call: Call, turn: TurnRecord) -> Action:
    if call.plan:
        return Action(
            "made no valid plan, so it replies with what it has" if call.plan.by_default else "is ready to reply"
        )
    if call.began.structured and call.finish == "complete":
        return Action("gave no valid answer")
    if call.thinking and not (call.text or call.ended):
        return Action("is thinking…")
    if call.thinking and call is turn.reply_call:
        return Action("thought first")
    return Action(ENDINGS.get(call.finish, "answered"))


def describe_step(call: Call | Acted, turn: TurnRecord) -> str:
    done = action_of(call, turn)
    names = ", ".join(map(text.agent_name, done.names))
    return " ".join(filter(None, [text.agent_name(call.agent or ""), done.verb, names, task_label(call)]))


def task_label(call: Call | Acted) -> str:
    return f"({text.one_line(call.began.task)})" if isinstance(call, Call) and call.began.task else ""


def spans(turn: TurnRecord, now: float) -> list[tuple[float, float]]:
    """When each call began and ended, as shares of the turn. An import has no times, so its calls take turns."""
    calls, start = turn.calls.values(), turn.began.at
    if not start:
        return [(index / len(calls), (index + 1) / len(calls)) for index in range(len(calls))]
    times = [(call.began.at - start, (call.ended.at if call.ended else now) - start) for call in calls]
    length = max([0.001, *(max(pair) for pair in times)])
    return [(max(began, 0) / length, max(ended, began, 0) / length) for began, ended in times]


def depth(call: Call | Acted, turn: TurnRecord) -> int:
    """How many calls it is inside, up to as many as a screen has room to show."""
    parent, levels = call.began.parent if isinstance(call, Call) else None, 0
    while parent is not None and levels < 4:
        parent, levels = turn.calls[parent].began.parent, levels + 1
    return levels

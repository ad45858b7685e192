"""Tell what each call of a turn did, in the same words on the screen and in a file."""

from dataclasses import dataclass

from ..events import Acted
from ..state import merge
from ..turns import Call, TurnRecord
from . import text

ENDINGS = {None: "is working…", "cut_off": "was cut off", "abandoned": "was stopped", "error": "failed"}


@dataclass(frozen=True)
class Deed:
    """`names` are agents or policies, which a screen can colour."""

    verb: str
    names: tuple[str, ...] = ()


def steps(turn: TurnRecord) -> dict[int, Call | Acted]:
    """By sequence number, what code did, and the calls that did something other than write the reply."""
    calls = {call.id: call for call in turn.calls.values() if call is not turn.answering or call.thinking}
    return dict(sorted((calls | {act.seq: act for act in turn.acts}).items()))


def deed(call: Call | Acted, turn: TurnRecord) -> Deed:
    if isinstance(call, Acted):
        return Deed(text.one_line(call.verb), call.names)
    if call.decision:
        verb = "made no valid choice, so it goes to" if call.decision.by_default else "chose"
        return Deed(verb, call.decision.choices) if call.decision.choices else Deed("chose no team")
    if call.sent_back:
        return Deed(f"had a draft sent back: {text.one_line(call.sent_back.note)}")
    if call.handoff:
        return Deed("→", (call.handoff.to,))
    if call.skills:
        return Deed("loaded", tuple(loaded.skill for loaded in call.skills))
    if asked := merge(other.agent for other in turn.calls.values() if other.began.parent == call.id):
        return Deed("asked", asked)
    if call.tool_calls:
        verb = "called" if all(result.ok for result in call.results.values()) else "tried"
        return Deed(f"{verb} {text.one_line(', '.join(use.name for use in call.tool_calls))}")
    return deed_without_tools(call, turn)


def deed_without_tools(call: Call, turn: TurnRecord) -> Deed:
    if call.plan:
        return Deed(
            "made no valid plan, so it replies with what it has" if call.plan.by_default else "is ready to reply"
        )
    if call.began.structured and call.finish == "complete":
        return Deed("gave no valid answer")
    if call.thinking and not (call.text or call.ended):
        return Deed("is thinking…")
    if call.thinking and call is turn.answering:
        return Deed("thought first")
    return Deed(ENDINGS.get(call.finish, "answered"))


def sentence(call: Call | Acted, turn: TurnRecord) -> str:
    done = deed(call, turn)
    names = ", ".join(map(text.agent_name, done.names))
    return " ".join(filter(None, [text.agent_name(call.agent or ""), done.verb, names, occasion(call)]))


def occasion(call: Call | Acted) -> str:
    return f"({text.one_line(call.began.task)})" if isinstance(call, Call) and call.began.task else ""


def spans(turn: TurnRecord, now: float) -> list[tuple[float, float]]:
    """When each call began and ended, as shares of the turn. An import has no times, so its calls take turns."""
    calls, start = turn.calls.values(), turn.said.at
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

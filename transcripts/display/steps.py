"""Describe the steps of a turn, in the same words on the screen and in an export.

A step is either a model call (`Call`) or something done in code (`Acted`).
"""

from ...frozen import Frozen
from ..events import Acted, Decided, FormFilled
from ..searches import Search, searches_by
from ..state import unique
from ..turns import IMPORTED, Call, TurnRecord
from . import text

FINISH_VERBS = {None: "is working…", "cut_off": "was cut off", "abandoned": "was stopped", "error": "failed"}
MAX_DEPTH = 4  # A screen has no room to indent further.


class Action(Frozen):
    """What a step did: a verb, and the agents or policies that follow it, kept apart so that they can be coloured."""

    verb: str
    names: tuple[str, ...] = ()


def steps(turn: TurnRecord) -> dict[int, Call | Acted]:
    """Return the steps to list above a turn's reply, in order and keyed by sequence number.

    The call that wrote the reply is left out, unless it has reasoning to show.
    """
    steps_by_seq: dict[int, Call | Acted] = {step.seq: step for step in turn.code_steps}
    reply_call = turn.reply_call
    for call in turn.calls.values():
        if call is not reply_call or call.thinking:
            steps_by_seq[call.id] = call
    return dict(sorted(steps_by_seq.items()))


def action_of(call: Call | Acted, turn: TurnRecord) -> Action:
    """Return the most telling thing that a step did."""
    if isinstance(call, Acted):
        return Action(text.one_line(call.verb), call.names)
    if call.decision:
        return decision_action(call.decision)
    if call.form:
        return form_action(call.form)
    if call.sent_back:
        return Action(f"had a draft sent back: {text.one_line(call.sent_back.note)}")
    if call.handoff:
        return Action("→", (call.handoff.to,))
    if call.skills:
        return Action("loaded", tuple(loaded.skill for loaded in call.skills))
    searches = searches_by(call)
    if searches and len(searches) == len(call.tool_calls):
        return search_action(searches)
    subagents = unique(other.agent for other in turn.calls.values() if other.began.parent == call.id)
    if subagents:
        return Action("asked", subagents)
    if call.tool_calls:
        verb = "called" if all(result.ok for result in call.results.values()) else "tried"
        tool_names = ", ".join(tool_call.name for tool_call in call.tool_calls)
        return Action(f"{verb} {text.one_line(tool_names)}")
    return action_without_tools(call, turn)


def search_action(searches: list[Search]) -> Action:
    policies = unique(excerpt.policy for search in searches for excerpt in search.excerpts)
    searched = f"searched for {quoted_queries(searches)}"
    return Action(f"{searched} and found", policies) if policies else Action(f"{searched} and found nothing")


def quoted_queries(searches: list[Search]) -> str:
    """Return the different queries of some searches, each in quotation marks."""
    return ", ".join(unique(f"“{text.one_line(search.query)}”" for search in searches))


def decision_action(decision: Decided) -> Action:
    if not decision.choices:
        return Action("chose no team")
    if decision.by_default:
        return Action("made no valid choice, so it goes to", decision.choices)
    return Action("chose", decision.choices)


def form_action(form: FormFilled) -> Action:
    """Return the facts on a form, and those that are still in doubt."""
    noted = [f"{fact.name} {text.fact_value(fact.value)}" for fact in form.facts if fact.value is not None]
    doubtful = [fact.name for fact in form.facts if fact.value is None]
    verb = f"noted {', '.join(noted) or 'no fact'}"
    if doubtful:
        verb += f", and is to check {text.join_with_and(doubtful)}"
    return Action(text.one_line(verb))


def action_without_tools(call: Call, turn: TurnRecord) -> Action:
    """Return what a call did, or is doing, when it has no tool calls to run."""
    if is_private_note(call):
        return Action("noted in private")
    if call.plan and call.plan.by_default:
        return Action("made no valid plan, so it replies with what it has")
    if call.plan:
        return Action("is ready to reply")
    if call.began.structured and call.finish == "complete":
        return Action("gave no valid answer")
    if call.thinking and not (call.text or call.ended):
        return Action("is thinking…")
    if call.thinking and call is turn.reply_call:
        return Action("thought first")
    return Action(FINISH_VERBS.get(call.finish, "answered"))


def describe_step(call: Call | Acted, turn: TurnRecord) -> str:
    """Return a step as one line, such as "router chose shipping, membership"."""
    agent = text.agent_name(call.agent or "")
    action = action_of(call, turn)
    names = ", ".join(map(text.agent_name, action.names))
    return " ".join(filter(None, [agent, action.verb, names, task_label(call), quoted_aside(call)]))


def task_label(call: Call | Acted) -> str:
    """Return the task that a call belongs to, in parentheses, or "" if it has none."""
    if isinstance(call, Call) and call.began.task:
        return f"({text.one_line(call.began.task)})"
    return ""


def quoted_aside(call: Call | Acted) -> str:
    """Return the words of an imported call that are in no reply, or "" if it has none.

    Most agents, unlike Kestrel's, show the customer what they say as they call a tool.
    """
    if isinstance(call, Acted) or call.began.origin != IMPORTED or not call.message:
        return ""
    quotation = f"“{text.safe(' '.join(call.message.split()))}”"
    if is_private_note(call):
        return quotation
    return f"and said {quotation}" if call.began.facing and call.tool_calls else ""


def is_private_note(call: Call) -> bool:
    """Return whether an imported message is for neither the customer nor an agent that asked for it."""
    is_unasked = call.began.origin == IMPORTED and not call.began.facing and call.began.parent is None
    return is_unasked and bool(call.message) and not (call.tool_calls or call.decision or call.handoff)


def call_spans(turn: TurnRecord, now: float) -> list[tuple[float, float]]:
    """Return when each call began and ended, as fractions of the turn. A running call is taken to end `now`.

    If an imported conversation has no times, its calls get equal spans, one after another.
    """
    calls = turn.calls.values()
    turn_start = turn.began.at
    if not turn_start:
        return [(index / len(calls), (index + 1) / len(calls)) for index in range(len(calls))]
    offsets = []
    for call in calls:
        ended_at = call.ended.at if call.ended else now
        start = max(call.began.at - turn_start, 0)
        end = max(ended_at - turn_start, start)
        offsets.append((start, end))
    duration = max([0.001, *(end for _, end in offsets)])
    return [(start / duration, end / duration) for start, end in offsets]


def depth(call: Call | Acted, turn: TurnRecord) -> int:
    """Return how many calls a step is nested inside, up to `MAX_DEPTH`."""
    parent = call.began.parent if isinstance(call, Call) else None
    levels = 0
    while parent is not None and levels < MAX_DEPTH:
        parent = turn.calls[parent].began.parent
        levels += 1
    return levels

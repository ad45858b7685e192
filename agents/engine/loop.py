"""The agent loop: call the model, run its tools and follow its handoffs, until an agent replies in words."""

from collections.abc import Collection, Sequence

from ...frozen import replace
from ...transcripts.events import HandedBack, HandedOff, ToolReturned
from ...transcripts.turns import Call
from ...transcripts.values import Problem
from .. import prompts
from ..agent import Agent, Words
from ..tools import Forward, Handoff, Outcome
from .context import TurnContext
from .history import History
from .limits import TurnStoppedError, check_ping_pong
from .tool_use import run_tools, with_tools


async def run_agent(turn: TurnContext, agent: Agent, notes: Sequence[Words], to_customer: bool) -> Words:
    """Run an agent, and any agent that it hands off to, and return the reply."""
    if to_customer and agent.two_audiences:
        job = turn.caller.job
        reminder = f"{prompts.TO_CUSTOMER} {job.manner} {job.reply_format}".strip()
        notes = [*notes, Words(prompts.SYSTEM, reminder)]

    task_calls: list[int] = []
    while True:
        agent = with_tools(turn, agent, to_customer)
        call = await call_model(turn, history_of(turn, agent, notes, task_calls), to_customer)
        if not call.tool_calls:
            return final_reply(call)

        task_calls.append(call.id)
        outcomes = await run_tools(turn, agent, call)
        handoff = take_handoff(turn, call, outcomes)
        forward = next((outcome for outcome in outcomes if isinstance(outcome, Forward)), None)
        if handoff and handoff.returns:
            await delegate(turn, call, turn.team[handoff.to])
        elif handoff:
            agent = turn.active
        elif forward:
            return Words(forward.agent, forward.text, forward.call)


async def call_model(turn: TurnContext, history: History, to_customer: bool) -> Call:
    """Return the call in which an agent asks for tools or replies. In schema mode those are separate requests."""
    agent = history.agent
    if agent.tools and turn.caller.models[agent.name].dialect.tools == "schema":
        from .planning import plan_step  # Only a model with no native tool calls needs it.

        planning_call = await plan_step(turn.caller, history, to_customer, turn.task)
        if planning_call.tool_calls:
            return planning_call
        history = replace(history, last_notes=[Words(prompts.SYSTEM, prompts.NOW_REPLY)])
    return await turn.caller.call(history, to_customer, turn.task)


def history_of(turn: TurnContext, agent: Agent, notes: Sequence[Words], task_calls: Collection[int]) -> History:
    """Return the conversation as this agent sees it."""
    model = turn.caller.models[agent.name]
    native_tools = frozenset(tool.name for tool in agent.tools if model.dialect.tools == "native")
    return History(agent, model.origin, native_tools, notes, task_calls, turn.parent_calls)


def take_handoff(turn: TurnContext, call: Call, outcomes: Sequence[Outcome | None]) -> Handoff | None:
    """Record and return the first handoff among a call's outcomes, and decline any others."""
    handoffs = {
        tool_call.id: outcome
        for tool_call, outcome in zip(call.tool_calls, outcomes, strict=True)
        if isinstance(outcome, Handoff)
    }
    if not handoffs:
        return None
    first_id, *other_ids = handoffs
    handoff = handoffs[first_id]
    check_ping_pong(turn.record.handoffs, call.agent, turn.team[handoff.to].name)
    transferred = prompts.TRANSFERRED.format(handoff.to)
    turn.caller.record(
        call,
        ToolReturned(first_id, transferred),
        *(ToolReturned(id, f"declined: already {transferred}", ok=False) for id in other_ids),
        HandedOff(handoff.to, handoff.carried, handoff.returns),
    )
    return handoff


async def delegate(turn: TurnContext, call: Call, worker: Agent) -> None:
    """Run a worker inside the call that handed off to it, and record the message that it hands back."""
    report = require_text(await run_agent(turn.inside(call), worker, (), to_customer=False))
    turn.caller.recorder.commit(HandedBack(call.agent, report.text, agent=report.agent, parent=call.id))


def final_reply(call: Call) -> Words:
    """Return the text of a call that asked for no tools. Stop the turn if that text was cut off."""
    if call.finish == "cut_off":
        advice = "raise --max-tokens, or give the model more context"
        if any(repair.kind == "overrun" for repair in call.repairs):
            advice = "the server ignored the token limit, so check `limit_field` in its profile"
        text = f"The reply from {call.agent} was cut off: {advice}."
        raise TurnStoppedError("cut_off", Problem("cut_off", text))
    return Words(call.agent, call.visible_text, call.id)


def require_text(reply: Words) -> Words:
    """Return a reply, or stop the turn if it is empty."""
    if not reply.text.strip():
        text = f"The model gave {reply.agent} nothing to say: retry, or choose another model."
        raise TurnStoppedError("error", Problem("empty", text))
    return reply

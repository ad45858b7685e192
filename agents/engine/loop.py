"""The one agent loop: call the model, run its tools and follow its handoffs, until someone replies in words."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...transcripts.events import HandedBack, HandedOff, SkillLoaded, ToolReturned
from ...transcripts.requests import ToolCall
from ...transcripts.turns import Call
from ...transcripts.values import Problem
from .. import prompts
from ..agent import Agent, Words
from ..tools import Effect, Forward, Handoff, Outcome, Refusal, Skill
from .history import History
from .limits import TurnStoppedError, check_ping_pong
from .planning import plan_step
from .store_tools import ESCALATE

if TYPE_CHECKING:
    from .turn import Turn


async def run(turn: "Turn", agent: Agent, notes: Sequence[Words], facing: bool) -> Words:
    job = turn.caller.job
    if facing and agent.two_audiences:
        notes = [*notes, Words(prompts.SYSTEM, f"{prompts.TO_CUSTOMER} {job.manner} {job.reply_format}".strip())]
    thread: list[int] = []
    while True:
        agent = with_tools(turn, agent, facing)
        call = await step(turn, history_of(turn, agent, notes, thread), facing)
        if not call.tool_calls:
            return last_words(call)
        thread.append(call.id)
        outcomes = await use_tools(turn, agent, call)
        if handoff := hand_over(turn, call, outcomes):
            if handoff.returns:
                words = await turn.inside(call).consult(turn.team[handoff.to])
                turn.caller.recorder.commit(HandedBack(call.agent, words.text, agent=words.agent, parent=call.id))
            else:
                agent = turn.active
        elif forwarded := [made.words for made in outcomes if isinstance(made, Forward)]:
            return forwarded[0]


async def step(turn: "Turn", history: History, facing: bool) -> Call:
    """Return the call in which an agent asks for tools or replies. In schema mode those are separate requests."""
    agent = history.agent
    if agent.tools and turn.caller.models[agent.name].dialect.tools == "schema":
        planned = await plan_step(turn.caller, history, facing, turn.task)
        if planned.tool_calls:
            return planned
        history = replace(history, last_notes=[Words(prompts.SYSTEM, prompts.NOW_REPLY)])
    return await turn.caller.call(history, facing, turn.task)


def history_of(turn: "Turn", agent: Agent, notes: Sequence[Words], thread: Collection[int]) -> History:
    model = turn.caller.models[agent.name]
    callable_tools = frozenset(tool.spec.name for tool in agent.tools if model.dialect.tools == "native")
    return History(agent, model.origin, callable_tools, notes, thread, turn.within)


def with_tools(turn: "Turn", agent: Agent, facing: bool) -> Agent:
    """Give an agent the store's and the job's tools. Loading a skill unlocks tools, and leaves their order alone."""
    by_team = turn.caller.tools
    loaded = turn.desk.skills if agent.name == turn.desk.team[0].name else ()
    tools = {tool.spec.name: tool for tool in agent.tools}
    for team in agent.loads:
        reason = f"This tool works once the {team} policy is loaded."
        tools |= {tool.spec.name: replace(tool, locked=reason) for tool in by_team.get(team, ())}
    for team in (*agent.policies, *agent.serves, *loaded):
        tools |= {tool.spec.name: tool for tool in by_team.get(team, ()) if tool.read_only or not agent.read_only}
    if agent.escalates and any(ESCALATE in offered for offered in by_team.values()):
        tools[ESCALATE.spec.name] = ESCALATE
    if facing:
        tools |= {tool.spec.name: tool for tool in turn.caller.job.owners_tools}
    return replace(agent, tools=tuple(tools.values()))


async def use_tools(turn: "Turn", agent: Agent, call: Call) -> list[Outcome]:
    return await turn.together(use_tool(turn, agent, call, use) for use in call.tool_calls)


async def use_tool(turn: "Turn", agent: Agent, call: Call, use: ToolCall) -> Outcome:
    tools = {tool.spec.name: tool for tool in agent.tools}
    outcome: Outcome = Refusal(f"There is no tool '{use.name}'. Your tools: {', '.join(tools) or 'none'}.")
    if use.name in tools:
        outcome = await tools[use.name].run(turn.inside(call), use.arguments)
    match outcome:
        case Effect(text, events):
            turn.caller.record(call, ToolReturned(use.id, text), *events)
        case Refusal(reason):
            turn.caller.record(call, ToolReturned(use.id, reason, ok=False))
        case Forward():
            turn.caller.record(call, ToolReturned(use.id, "recorded"))
        case Skill(name):
            text = prompts.document(turn.store.policy(name))
            turn.caller.record(call, ToolReturned(use.id, text), SkillLoaded(name, use.id))
        case _ if not isinstance(outcome, Handoff):
            turn.caller.record(call, ToolReturned(use.id, str(outcome) or "done"))
    return outcome


def hand_over(turn: "Turn", call: Call, outcomes: list[Outcome]) -> Handoff | None:
    """Once the other tools have run, take the first transfer and decline the rest."""
    asked = [(use, made) for use, made in zip(call.tool_calls, outcomes, strict=True) if isinstance(made, Handoff)]
    if not asked:
        return None
    (taken, handoff), *others = asked
    check_ping_pong(turn.record.handoffs, call.agent, turn.team[handoff.to].name)
    done = prompts.TRANSFERRED.format(handoff.to)
    declined = (ToolReturned(use.id, f"declined: already {done}", ok=False) for use, _ in others)
    turn.caller.record(
        call, ToolReturned(taken.id, done), *declined, HandedOff(handoff.to, handoff.carried, handoff.returns)
    )
    return handoff


def last_words(call: Call) -> Words:
    if call.finish == "cut_off":
        advice = "raise --max-tokens, or give the model more context"
        if any(repair.kind == "overrun" for repair in call.repairs):
            advice = "the server ignored the token limit, so check `limit_field` in its profile"
        text = f"The reply from {call.agent} was cut off: {advice}."
        raise TurnStoppedError("cut_off", Problem("cut_off", text))
    return Words(call.agent, call.visible_text, call.id)


def spoken(words: Words) -> Words:
    if not words.text.strip():
        text = f"The model gave {words.agent} nothing to say: retry, or choose another model."
        raise TurnStoppedError("error", Problem("empty", text))
    return words

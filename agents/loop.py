"""The one agent loop: call the model, run its tools and follow its handoffs, until someone replies in words."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..transcripts.events import Event, HandedBack, HandedOff, SkillLoaded, ToolReturned
from ..transcripts.requests import ToolCall
from ..transcripts.turns import Call
from ..transcripts.values import Problem
from . import prompts
from .agent import Agent, Words
from .history import History
from .limits import TurnStoppedError, check_ping_pong
from .tools import Choice, Effect, Forward, Handoff, Outcome, Refusal, Skill

if TYPE_CHECKING:
    from .turn import Turn


async def run(turn: "Turn", agent: Agent, notes: Sequence[Words], facing: bool) -> Words:
    thread: list[int] = []
    while True:
        agent = equipped(turn, agent, facing)
        call = await speak(turn, agent, notes, thread, facing)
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


async def speak(turn: "Turn", agent: Agent, notes: Sequence[Words], thread: Collection[int], facing: bool) -> Call:
    history = History(agent, turn.caller.models[agent.name].origin, notes, thread, turn.within)
    return await turn.caller.call(history, facing, turn.task)


def equipped(turn: "Turn", agent: Agent, facing: bool) -> Agent:
    loaded = turn.desk.skills if agent.name == turn.desk.team[0].name else ()
    teams = (one for team in (*agent.policies, *agent.serves, *loaded) for one in turn.caller.tools.get(team, ()))
    tools = (*agent.tools, *teams, *(turn.caller.job.owners_tools if facing else ()))
    return replace(agent, tools=tuple({one.spec.name: one for one in tools}.values()))


async def use_tools(turn: "Turn", agent: Agent, call: Call) -> list[Outcome]:
    return await turn.together(use_tool(turn, agent, call, use) for use in call.tool_calls)


async def use_tool(turn: "Turn", agent: Agent, call: Call, use: ToolCall) -> Outcome:
    tools = {tool.spec.name: tool for tool in agent.tools}
    outcome: Outcome = Refusal(f"There is no tool '{use.name}'. Your tools: {', '.join(tools) or 'none'}.")
    if use.name in tools:
        outcome = await tools[use.name].run(turn.inside(call), use.arguments)
    match outcome:
        case Effect(text, events):
            record(turn, call, ToolReturned(use.id, text), *events)
        case Refusal(reason):
            record(turn, call, ToolReturned(use.id, reason, ok=False))
        case Choice() | Forward():
            record(turn, call, ToolReturned(use.id, "recorded"))
        case Skill(name):
            text = prompts.document(turn.store.policy(name))
            record(turn, call, ToolReturned(use.id, text), SkillLoaded(name, use.id))
        case _ if not isinstance(outcome, Handoff):
            record(turn, call, ToolReturned(use.id, str(outcome) or "done"))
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
    record(turn, call, ToolReturned(taken.id, done), *declined, HandedOff(handoff.to, handoff.carried, handoff.returns))
    return handoff


def record(turn: "Turn", call: Call, *events: Event) -> None:
    turn.caller.recorder.commit(*(replace(event, agent=call.agent, parent=call.id) for event in events))


def last_words(call: Call) -> Words:
    if call.finish == "cut_off":
        text = f"The reply from {call.agent} was cut off: raise --max-tokens, or give the model more context."
        raise TurnStoppedError("cut_off", Problem("cut_off", text))
    return Words(call.agent, call.said, call.id)


def spoken(words: Words) -> Words:
    if not words.text.strip():
        text = f"The model gave {words.agent} nothing to say: retry, or choose another model."
        raise TurnStoppedError("error", Problem("empty", text))
    return words

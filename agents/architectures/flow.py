"""Code decides: match keywords, let those teams draft, check, retry.

Choose it when the route must be cheap and the same every time. A keyword can miss. After CrewAI's Flow.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ...policies.keywords import teams_for
from ...policies.store import Store
from ..agent import Agent, Words
from ..engine.limits import limit
from ..engine.turn import Turn
from . import crew

SHAPE = "flow"
VISITS = 3
RETRIES = 2

GAPS = 'If a rule that you need is not in the research, say "I need the NAME policy" and give no figure.'


@dataclass
class State:
    """What the steps pass to each other. `notes` holds all that each agent has been told in this turn."""

    teams: list[str] = field(default_factory=list)
    outputs: dict[str, Words] = field(default_factory=dict)
    objections: list[Words] = field(default_factory=list)
    notes: dict[str, list[Words]] = field(default_factory=dict)


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    *researchers, writer, _ = crew.team(store, {})
    writer = crew.with_actions(replace(writer, instructions=f"{writer.instructions} {GAPS}"), store)
    return [Agent("keyword_match"), *researchers, writer, Agent("draft_check")]


async def respond(turn: Turn) -> Words:
    state = State()
    match_keywords(turn, state)
    while True:
        reply = await draft(turn, state)
        if passes(turn, state, reply, await turn.check_reply(reply)):
            return reply


def match_keywords(turn: Turn, state: State) -> None:
    """A follow-up leans on what came before it, so earlier messages count too. So does a member's tier."""
    dialogue = "\n".join(turn.messages)
    account = turn.state.account
    tier = account.tier if account and account.tier != "none" else ""
    is_matched = bool(teams_for(dialogue, turn.store))
    state.teams = teams_for(f"{dialogue}\n{tier}", turn.store) if is_matched else list(turn.store.teams)
    turn.report("keyword_match", "found" if is_matched else "found nothing, so it goes to", state.teams)


async def draft(turn: Turn, state: State) -> Words:
    """Research that has been done is kept: a retry pays only for what is new."""
    *research, writing, _ = crew.tasks(state.teams)
    for task in research:
        if task.name not in state.outputs:
            state.outputs[task.name] = await perform(turn, state, task)
    return await perform(turn, state, replace(writing, final=True))


async def perform(turn: Turn, state: State, task: crew.Task) -> Words:
    """Run a task. An agent that runs it again keeps its notes, and is told what is new and why."""
    notes = state.notes.setdefault(task.agent, [])
    objections = state.objections[-1:] if notes else []
    notes += [note for note in task.notes(state.outputs) if note not in notes] + objections
    return await task.perform(turn, task.agent, list(notes))


def passes(turn: Turn, state: State, reply: Words, fault: str | None) -> bool:
    """Beside the job's own check, a draft must not be asking for a policy. That would be no reply at all."""
    missing = [name for name in turn.store.teams if asks_for(name, reply.text)]
    last_try = len(state.objections) == RETRIES
    if not missing and (fault is None or last_try):
        turn.report("draft_check", f"has no retry left, and lets it go: {fault}" if fault else "passed the draft")
        return True
    gap = f"It asked for the {' and '.join(missing)} policy."
    state.objections.append(turn.send_back(reply, "draft_check", gap if missing else str(fault)))
    if last_try:
        raise limit("calls", f"The draft was still not a reply after {RETRIES} retries. {gap}")
    for name in missing:
        state.outputs.pop(f"research {name}", None)
    state.teams = list(dict.fromkeys([*state.teams, *missing]))
    turn.report("draft_check", "retries with" if missing else "retries", missing)
    return False


def asks_for(team: str, draft: str) -> bool:
    return bool(re.search(rf"\bI need the ([^.\n]{{0,200}} )?{team.replace('_', '[_ ]')} policy", draft, re.IGNORECASE))

"""Code decides: match keywords, let those teams draft, check, retry.

Choose it when the route must be cheap and the same every time. A keyword can miss. After CrewAI's Flow.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ...policies.keywords import teams_for
from ...policies.store import Store
from ..agent import Agent, Words
from ..limits import limit
from ..turn import Turn
from . import crew

SHAPE = "flow"
VISITS = 3
RETRIES = 2

GAPS = 'If a rule that you need is not in the research, say "I need the NAME policy" and give no figure.'


@dataclass
class State:
    """What the steps pass to each other."""

    teams: list[str] = field(default_factory=list)
    outputs: dict[str, Words] = field(default_factory=dict)
    objections: list[Words] = field(default_factory=list)


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    *researchers, writer, _ = crew.team(store, {})
    writer = replace(writer, instructions=f"{writer.instructions} {GAPS}")
    return [Agent("keyword_match"), *researchers, writer, Agent("draft_check")]


async def respond(turn: Turn) -> Words:
    state = State()
    match_keywords(turn, state)
    while True:
        reply = await draft(turn, state)
        if passes(turn, state, reply, await turn.fault(reply)):
            return reply


def match_keywords(turn: Turn, state: State) -> None:
    """A follow-up leans on what came before it, so the customer's earlier messages count too."""
    matched = teams_for("\n".join(turn.messages), turn.store)
    state.teams = matched or list(turn.store.teams)
    turn.report("keyword_match", "found" if matched else "found nothing, so it goes to", state.teams)


async def draft(turn: Turn, state: State) -> Words:
    """Research that has been done is kept: a retry pays only for what is new."""
    *research, writing, _ = crew.tasks(state.teams)
    for task in research:
        if task.name not in state.outputs:
            state.outputs[task.name] = await task.perform(turn, task.agent, task.notes(state.outputs))
    notes = [*writing.notes(state.outputs), *state.objections[-1:]]
    return await replace(writing, final=True).perform(turn, writing.agent, notes)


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

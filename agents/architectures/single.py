"""One agent has every policy in its prompt.

Start here: nothing can be lost on the way. Every call pays for every policy.
"""

from collections.abc import Mapping

from ...policies.store import Store
from ..agent import Agent, Words
from ..engine.turn import Turn


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    return [Agent("agent", "You hold every policy, and they are below.", policies=store.teams)]


async def respond(turn: Turn) -> Words:
    return await turn.answer(turn.active)

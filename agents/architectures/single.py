"""One agent has every policy in its prompt."""

from collections.abc import Mapping

from ...policies.store import Store
from .. import prompts
from ..agent import Agent, Words
from ..turn import Turn


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    return [Agent("agent", f"{prompts.to_customer(store)}\n\n{prompts.directory(store)}", policies=store.teams)]


async def respond(turn: Turn) -> Words:
    return await turn.answer(turn.active)

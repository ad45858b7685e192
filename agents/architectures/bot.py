"""Somebody's own bot answers, given only the dialogue.

It is not listed among the architectures, since it goes only with a bot's endpoint: choose it with --bot.
"""

from collections.abc import Mapping

from ...policies.store import Store
from ..agent import Agent, Words
from ..engine.turn import Turn


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    return [Agent("bot", "The bot's instructions are its own. Kestrel sends it none.", memory="dialogue")]


async def respond(turn: Turn) -> Words:
    return await turn.answer(turn.active)

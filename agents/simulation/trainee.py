"""You, at the front desk, with every policy and tool to hand and specialists to transfer to.

A person takes the agent's seat by standing in for the model, so the same loop runs and the same events are scored.
"""

import asyncio
import json
from collections.abc import AsyncGenerator, Mapping
from dataclasses import replace

from ...policies.store import Store
from ...transcripts.requests import Request, ToolCall
from ...transcripts.values import Usage
from ..agent import Agent, Words
from ..architectures import handoffs, skills
from ..engine.turn import Turn
from ..models.protocol import Delta, Done, Model

YOU = "you"
SEATED = "A person has this seat."


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    desk, *specialists = handoffs.team(store, {"wording": "plain", "carry": "none"}, desk=YOU)
    [reader] = skills.team(store, {})
    you = replace(desk, instructions=SEATED, tools=desk.tools + reader.tools, serves=store.teams, model=Person.name)
    return [you, *specialists]


async def respond(turn: Turn) -> Words:
    return await turn.answer(turn.active)


class Person(Model):
    """A call to it waits for a person."""

    name = origin = "a person"

    def __init__(self) -> None:
        self.moves: asyncio.Queue[str | ToolCall] = asyncio.Queue()

    def say(self, text: str) -> None:
        self.moves.put_nowait(text)

    def use(self, tool: str, **arguments: object) -> None:
        self.moves.put_nowait(ToolCall("", tool, json.dumps(arguments)))

    async def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        move = await self.moves.get()
        if isinstance(move, str):
            yield Delta(move)
        yield Done(() if isinstance(move, str) else (move,), usage=Usage())

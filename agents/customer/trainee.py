"""You, at the front desk, with every policy and tool to hand and specialists to transfer to.

A person takes the agent's seat by standing in for the model, so the same loop runs and the same events are scored.
"""

import asyncio
import json
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import replace

from ...policies.store import Store
from ...transcripts.requests import Request, ToolCall
from ...transcripts.values import Usage
from ..agent import Agent, Words
from ..architectures import handoffs, skills
from ..models.protocol import Delta, Done, Model
from ..turn import Turn

YOU = "you"
SEATED = "A person has this seat."


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    desk, *specialists = handoffs.team(store, {"wording": "plain", "carry": "none"}, desk=YOU)
    [reader] = skills.team(store, {})
    return [replace(desk, instructions=SEATED, tools=desk.tools + reader.tools, serves=store.teams), *specialists]


async def respond(turn: Turn) -> Words:
    return await turn.answer(turn.active)


class Seat(Model):
    """Calls to the trainee wait for a person. The specialists' go to the real model."""

    def __init__(self, colleagues: Model) -> None:
        self.colleagues = colleagues
        self.name, self.origin, self.dialect = f"you, with {colleagues.name}", colleagues.origin, colleagues.dialect
        self.rule_based, self.retries = colleagues.rule_based, colleagues.retries
        self.moves: asyncio.Queue[str | ToolCall] = asyncio.Queue()

    def say(self, text: str) -> None:
        self.moves.put_nowait(text)

    def use(self, tool: str, **arguments: object) -> None:
        self.moves.put_nowait(ToolCall("", tool, json.dumps(arguments)))

    async def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        if not request.prompt.startswith(SEATED):
            await self.colleagues.prepare()
            async with aclosing(self.colleagues.stream(request)) as items:
                async for item in items:
                    yield item
            return
        move = await self.moves.get()
        if isinstance(move, str):
            yield Delta(move)
        yield Done(() if isinstance(move, str) else (move,), usage=Usage())

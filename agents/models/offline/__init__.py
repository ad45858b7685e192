"""A rule-based stand-in for a model. It shows how information moves, and nothing about how well a model answers."""

import asyncio
import re
from collections.abc import AsyncGenerator

from ....transcripts.requests import Request
from ....transcripts.values import FREE, Price
from ..protocol import Delta, Done, Model
from .replies import reply
from .view import View

WORDS_OF_THOUGHT = 20
LONGEST_REPLY, LONGEST_NOTE = 80, 25  # In paces, so that long quotations between colleagues do not drag.


class Offline(Model):
    name = origin = "offline"
    rule_based = True

    def __init__(self, pace: float = 0) -> None:
        self.pace = pace

    async def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        text, calls = reply(view := View(request))
        await asyncio.sleep(self.pace * WORDS_OF_THOUGHT)
        words = re.findall(r"\S+\s*", text)
        stride = len(words) // (LONGEST_NOTE if view.to_colleague else LONGEST_REPLY) + 1
        for start in range(0, len(words), stride):
            yield Delta("".join(words[start : start + stride]))
            await asyncio.sleep(self.pace)
        yield Done(calls)

    def price(self, input_tokens: int) -> Price:
        return FREE

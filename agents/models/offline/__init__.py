"""A rule-based stand-in for a model. It shows how information moves, and nothing about how well a model answers."""

import asyncio
import re
from collections.abc import AsyncGenerator

from ....policies.store import Store
from ....transcripts.requests import Request
from ....transcripts.values import FREE, Price
from ..protocol import Delta, Done, Model
from .replies import reply
from .view import View

NO_STORE = Store("", ())
WORDS_OF_THOUGHT = 20
LONGEST_REPLY, LONGEST_NOTE = 80, 25  # In paces, so that long quotations between colleagues do not drag.


class Offline(Model):
    name = origin = "offline"
    rule_based = True

    def __init__(self, pace: float = 0, store: Store = NO_STORE) -> None:
        self.pace = pace
        self.store = store

    def for_store(self, store: Store) -> "Offline":
        """Return the offline model with a store's calculator, which it uses only on rules that a request holds."""
        return Offline(self.pace, store)

    async def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        text, calls = reply(view := View(request, self.store))
        await asyncio.sleep(self.pace * WORDS_OF_THOUGHT)
        words = re.findall(r"\S+\s*", text)
        stride = len(words) // (LONGEST_NOTE if view.to_colleague else LONGEST_REPLY) + 1
        for start in range(0, len(words), stride):
            yield Delta("".join(words[start : start + stride]))
            await asyncio.sleep(self.pace)
        yield Done(calls)

    def price(self, input_tokens: int) -> Price:
        return FREE

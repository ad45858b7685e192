"""The offline model: a rule-based stand-in that needs no server and no key.

It shows how information moves through an architecture, and says nothing about how well a real model would answer.
`view` reads a request, `responses` drafts the reply to the intents in it, and `replies` gathers what that rests on,
with the calls that `tool_calls` builds. `passages` answers by search in a store that has no intents. `haste` has
the rule by which `offline/hasty` differs, and `forms` plays the agents of `rules`.
"""

import asyncio
import re
from collections.abc import AsyncGenerator

from ....policies.store import Store
from ....transcripts.display.text import HASTY_MODEL
from ....transcripts.requests import Request
from ....transcripts.values import FREE, Price
from ..protocol import Delta, Done, Model

NO_STORE = Store("", ())
# The wait before the first chunk, as a number of chunks.
FIRST_CHUNK_DELAY = 20
# A long text is sent several words to a chunk, so that long quotations between agents do not drag.
MAX_CHUNKS_TO_CUSTOMER = 80
MAX_CHUNKS_TO_COLLEAGUE = 25
WORD_AND_SPACE = re.compile(r"\S+\s*")


class OfflineModel(Model):
    """The offline model. It waits `pace` seconds after each chunk, so that a person can watch it stream."""

    origin = "offline"
    rule_based = True

    def __init__(self, pace: float = 0, store: Store = NO_STORE, name: str = "offline") -> None:
        self.name = name
        self.pace = pace
        self.store = store

    def for_store(self, store: Store) -> "OfflineModel":
        """Return the offline model with a store's calculator, which it uses only on rules that a request holds."""
        model = OfflineModel(self.pace, store, self.name)
        model.context = self.context
        return model

    async def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        # The app draws its first frame without these.
        from .replies import reply
        from .view import RequestView

        view = RequestView(request, self.store, is_hasty=self.name == HASTY_MODEL)
        text, calls = reply(view)
        await asyncio.sleep(self.pace * FIRST_CHUNK_DELAY)
        words = WORD_AND_SPACE.findall(text)
        max_chunks = MAX_CHUNKS_TO_COLLEAGUE if view.replies_to_colleague else MAX_CHUNKS_TO_CUSTOMER
        words_per_chunk = len(words) // max_chunks + 1
        for start in range(0, len(words), words_per_chunk):
            yield Delta("".join(words[start : start + words_per_chunk]))
            await asyncio.sleep(self.pace)
        yield Done(calls)

    def price(self, input_tokens: int) -> Price:
        return FREE

"""A model behind an OpenAI-compatible server, by Chat Completions or the Responses API."""

import asyncio
import hashlib
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from pathlib import PurePath

from ...transcripts.requests import Dialect, Json, Request
from ...transcripts.values import Price
from ...transcripts.wire import PATHS, body
from . import prices
from .chunks import Accumulator
from .client import Client
from .context import ContextGuard
from .profiles import Profile
from .protocol import UNNAMED, Delta, Done, Model, ModelError
from .responses import ResponseAccumulator
from .secrets import Redactor
from .survey import Survey, survey

CLOSING_SECONDS = 5


class Server(Model):
    """`source` is the preset or profile that it was asked for by."""

    def __init__(self, profile: Profile, source: str = "", key: str | None = None) -> None:
        self.profile, self.source, self.client = profile, source, Client(profile, key)
        self.max_tokens, self.retries = profile.max_tokens, profile.retries
        self.dialect = Dialect(profile.api, profile.limit_field, profile.sampling | profile.extra_body)
        self.parallel, self.gate = profile.parallel, asyncio.Semaphore(profile.parallel)
        self.takes_seed = profile.api == "chat" and not profile.hosted  # Some hosted servers refuse one.
        self.found: Survey | None = None
        self.surveying = asyncio.Lock()
        self.guard = ContextGuard()
        self.settle(profile.model)

    def settle(self, model: str) -> None:
        self.model = model
        # llama.cpp names a model by its path, which has no place in a transcript.
        short = self.redact(PurePath(model).name if model.endswith(".gguf") else model)
        self.name = "/".join(filter(None, [self.source, short])) if model else UNNAMED
        identity = f"{self.profile.base_url} {self.profile.api} {model}"
        self.origin = hashlib.blake2b(identity.encode(), digest_size=4).hexdigest()

    async def prepare(self) -> None:
        async with self.surveying:
            if self.found is None or not self.found.lasting:
                self.found = await survey(self.client, self.profile)
                self.settle(self.found.model)
                self.takes_tools = self.found.tools is not False
                self.context = min(filter(None, (self.profile.context, self.found.context)), default=None)
                self.context = self.context or await asyncio.to_thread(prices.context, self.profile, self.model)
                self.guard = replace(self.guard, size=self.context, drops_silently=self.found.drops_silently)

    async def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        if request.tools and not self.takes_tools:
            cure = "choose a model or a template that has them, or use the single architecture"
            raise ModelError("no_tools", f"This model's chat template would silently drop the tools: {cure}.")
        key = self.client.key
        reply = ResponseAccumulator(request.max_tokens, key) if self.dialect.api == "responses" else Accumulator()
        redactor, sent = Redactor(key), {"model": self.model, **body(request)}
        try:
            self.guard.before(request)
            async with aclosing(self.deltas(sent, reply)) as deltas:
                async for delta in deltas:
                    yield redactor.delta(delta)
            yield redactor.delta(reply.rest(), last=True)
            done = redactor.done(reply.done())
            self.guard.after(request, done)
        except (ValueError, RecursionError):
            raise self.client.nonsense(reply.begun) from None
        except ModelError as error:
            if error.problem.cause in ("too_long", "unreachable", "not_found"):
                self.found = None  # The cure is to restart the server, so what we know of it is about to change.
            raise ModelError(error.problem.cause, self.redact(str(error)), error.wait, error.usage) from None
        yield done

    async def deltas(self, sent: Json, reply: Accumulator | ResponseAccumulator) -> AsyncGenerator[Delta]:
        """An empty opening chunk may come long before the first word, and a finished stream may be left open."""
        speaking = False

        def patience() -> float:
            waiting = self.profile.stall_seconds if speaking else self.profile.first_byte_seconds
            return min(waiting, CLOSING_SECONDS) if reply.finished else waiting

        try:
            async with aclosing(self.client.stream(PATHS[self.dialect.api], sent, patience)) as chunks:
                async for chunk in chunks:
                    delta = reply.add(chunk)
                    speaking = speaking or delta != Delta()
                    yield delta
        except ModelError as error:
            if not (reply.finished and error.problem.cause in ("stalled", "broken")):
                raise

    def price(self, input_tokens: int) -> Price | None:
        return prices.price(self.profile, self.model, input_tokens)

    def redact(self, text: str) -> str:
        return Redactor(self.client.key).whole(text)

    async def close(self) -> None:
        await self.client.close()

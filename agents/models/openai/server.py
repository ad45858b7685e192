"""A model behind an OpenAI-compatible server, by Chat Completions or the Responses API."""

import asyncio
import hashlib
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from ....transcripts.requests import Dialect, Request, ToolMode
from ....transcripts.values import Price
from ....transcripts.wire import PATHS, body
from ..profiles import Profile
from ..protocol import UNNAMED, Delta, Done, Model, ModelError, Progress
from ..secrets import Redactor
from . import prices
from .accumulator import Accumulator
from .chunks import ChatAccumulator
from .client import Client
from .context import ContextGuard
from .failures import UNNAMED_PARAMETER
from .progress import Monitor
from .reply import Reply
from .responses import ResponseAccumulator
from .survey import Survey, survey

CONSTRAINTS = ("response_format", "tool_choice")


def dialect_of(profile: Profile, calls_tools: bool) -> Dialect:
    automatic: ToolMode = "native" if calls_tools else "schema"
    mode = automatic if profile.tools == "auto" else profile.tools
    return Dialect(profile.api, profile.limit_field, profile.sampling | profile.extra_body, tools=mode)


class Server(Model):
    """`source` is the preset or profile that it was asked for by."""

    def __init__(self, profile: Profile, source: str = "", key: str | None = None) -> None:
        self.profile, self.source, self.client = profile, source, Client(profile, key)
        self.max_tokens, self.retries = profile.max_tokens, profile.retries
        self.dialect = dialect_of(profile, calls_tools=True)
        self.parallel, self.gate = profile.parallel, asyncio.Semaphore(profile.parallel)
        self.takes_seed = profile.api == "chat" and not profile.hosted  # Some hosted servers refuse one.
        self.found: Survey | None = None
        self.surveying = asyncio.Lock()
        self.suspected: str | None = None
        self.guard = ContextGuard()
        self.monitor = Monitor(profile)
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
                found = await survey(self.client, self.profile)
                self.settle(found.model)
                self.context = min(filter(None, (self.profile.context, found.context)), default=None)
                self.context = self.context or await asyncio.to_thread(prices.context, self.profile, self.model)
                self.guard = replace(self.guard, size=self.context, drops_silently=found.drops_silently)
                self.adapt(found)

    def adapt(self, found: Survey) -> None:
        """Choose how to put requests, from what the server has said of itself."""
        self.found = found
        # A model that is not shown its past calls cannot follow its own work.
        self.dialect = dialect_of(self.profile, calls_tools=False not in (found.tools, found.past_calls))
        self.takes_tools = found.tools is not False or self.dialect.tools == "schema"
        self.monitor.takes_turns = found.is_llama_cpp
        if found.is_llama_cpp:
            # It hangs up after a stream without saying so, and a request sent just then would be lost.
            self.client.stream_headers = {"Connection": "close"}
            self.dialect = self.with_optional(self.dialect, "return_progress", True)

    @property
    def progress(self) -> Progress | None:
        return self.monitor.progress

    async def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        if request.tools and request.dialect.tools == "native" and self.found and self.found.tools is False:
            advice = "add --tools schema, or choose a model or a template that has them"
            raise ModelError("no_tools", f"This model's chat template would silently drop the tools: {advice}.")
        reply = Reply(request, self.accumulator(request))
        redactor = Redactor(self.client.key)
        try:
            self.guard.before(request)
            async with aclosing(self.deltas(request, reply)) as deltas:
                async for delta in deltas:
                    yield redactor.delta(delta)
            yield redactor.delta(reply.flush(), last=True)
            done = redactor.done(reply.done())
            self.guard.after(request, done)
        except (ValueError, RecursionError):
            raise self.client.nonsense(reply.has_begun) from None
        except ModelError as error:
            raise self.learn_from(error, request) from None
        yield done

    def accumulator(self, request: Request) -> Accumulator:
        if self.dialect.api == "responses":
            return ResponseAccumulator(request.max_tokens, self.client.error_in_stream)
        return ChatAccumulator()

    async def deltas(self, request: Request, reply: Reply) -> AsyncGenerator[Delta]:
        """Yield the reply's text. A stream that stalls or breaks after its finish reason has not failed."""
        sent = {"model": self.model, **body(request)}
        with self.monitor.watching(reply) as watch:
            events = self.client.stream(PATHS[self.dialect.api], sent, partial(self.monitor.seconds_left, watch))
            try:
                async with aclosing(events):
                    async for event in events:
                        yield reply.add(event)
                        if reply.has_overrun:
                            return
                        self.monitor.observe(watch)  # The time that we took over the event is not the server's.
            except ModelError as error:
                if reply.accumulator.finish is None or error.problem.cause not in ("stalled", "broken"):
                    raise

    def learn_from(self, error: ModelError, request: Request) -> ModelError:
        """Note what a failure shows about the server, and return the failure without the key in it."""
        if error.problem.cause in ("too_long", "unreachable", "not_found"):
            self.found = None  # The advice is to restart the server, so what we know of it is about to change.
        parameter = self.suspect(request) if error.parameter == UNNAMED_PARAMETER else error.parameter
        if parameter and parameter in request.dialect.optional:
            self.refused |= {parameter}
            return ModelError("unsupported", f"The server does not take `{parameter}`: it is now left out.")
        return ModelError(error.problem.cause, self.redact(str(error)), error.wait, error.usage)

    def suspect(self, request: Request) -> str | None:
        """Blame an unexplained refusal on the request's constraint. One that recurs without it clears the blame."""
        constraint = next((name for name in CONSTRAINTS if name in request.dialect.optional), None)
        if constraint is None:
            self.refused -= {self.suspected}
        self.suspected = constraint
        return constraint

    def price(self, input_tokens: int) -> Price | None:
        return prices.price(self.profile, self.model, input_tokens)

    def redact(self, text: str) -> str:
        return Redactor(self.client.key).whole(text)

    async def close(self) -> None:
        await self.client.close()

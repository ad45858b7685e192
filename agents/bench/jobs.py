"""The jobs that a benchmark gives to agents: ordinary support work, with a fixed temperature and seed."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field

from ...frozen import replace
from ...policies.store import Store
from ...transcripts.grading.answer_line import has_answer_line
from ...transcripts.requests import Dialect, Request, estimate_tokens, estimate_tool_call_tokens
from ...transcripts.values import Usage
from .. import prompts
from ..engine.job import Job
from ..models.protocol import Delta, Done, Model
from .cache import Response, ResponseCache, cache_key
from .plan import FIRST_SEED


@dataclass
class BenchmarkJob(Job):
    """The job for one attempt. It sets each request's temperature and seed, and may answer requests from a cache.

    Unless `temperature_required` is set, a temperature that the server refuses is left out of later requests, and
    `dropped_temperature` records that. For each call that the cache answered, `cache_hits` holds the usage of the
    original call.
    """

    repeat: int
    temperature: float | None
    cache: ResponseCache | None
    temperature_required: bool = False
    dropped_temperature: bool = False
    cache_hits: list[Usage] = field(default_factory=list)

    def dialect(self, model: Model) -> Dialect:
        """Return the model's request settings, with the run's temperature and this repeat's seed."""
        extra = {name: value for name, value in model.dialect.extra.items() if name != "temperature"}
        if self.temperature_required and self.temperature is not None:
            extra["temperature"] = self.temperature
        dialect = replace(model.dialect, extra=extra)
        if self.temperature is not None:
            dialect = model.with_optional(dialect, "temperature", self.temperature)
            if "temperature" not in dialect.extra:
                self.dropped_temperature = True
        if model.takes_seed:
            seed = FIRST_SEED + self.repeat - 1
            dialect = replace(dialect, extra=dialect.extra | {"seed": seed})
        return dialect

    async def let_others_run(self) -> None:
        """Let the other attempts run before this one goes on.

        Attempts that are ready together then do the same step one after another, while its code is still in the
        processor's cache. That takes less time than running each attempt through all its steps at once.
        """
        await asyncio.sleep(0)

    def stream(self, model: Model, request: Request) -> AsyncGenerator[Delta | Done]:
        if self.cache is None:
            return self.stream_from_model(model, request)
        return self.stream_through_cache(self.cache, model, request)

    async def stream_from_model(self, model: Model, request: Request) -> AsyncGenerator[Delta | Done]:
        """Let the other attempts run, and then stream the model's response."""
        await self.let_others_run()
        async with aclosing(model.stream(request)) as items:
            async for item in items:
                yield item

    async def stream_through_cache(
        self, cache: ResponseCache, model: Model, request: Request
    ) -> AsyncGenerator[Delta | Done]:
        """Yield the cached response to a request. If there is none, stream the model's response and cache it."""
        key = cache_key(model, request, self.repeat)
        cached_response = cache.get(key)
        if cached_response:
            self.cache_hits.append(model.priced(usage_of(request, cached_response)))
            for item in cached_response:
                yield item
            return

        reply = Delta()
        async with aclosing(model.stream(request)) as items:
            async for item in items:
                if isinstance(item, Delta):
                    reply += item
                else:
                    cache.put(key, (reply, item))
                yield item


class NumericAnswerJob(BenchmarkJob):
    """The job of answering a question with a number, which must be on the reply's last line."""

    needs_answer_line = True
    reply_format = prompts.ANSWER_LINE

    async def check_reply(self, reply: str, message: str, store: Store) -> str | None:
        if not has_answer_line(reply):
            return "Its last line is not `ANSWER: <number>`."
        return await super().check_reply(reply, message, store)


def usage_of(request: Request, response: Response) -> Usage:
    """Return the tokens that the server counted for a call, or an estimate if it reported none."""
    reply, done = response
    if done.usage:
        return done.usage
    output_tokens = estimate_tokens(reply.text + reply.thinking) + estimate_tool_call_tokens(done.tool_calls)
    return Usage(request.size, output_tokens, estimated=True)

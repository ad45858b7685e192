"""The jobs of a benchmark: the same work as ever, under fixed settings and with an optional cache."""

import hashlib
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from ...policies.store import Store
from ...transcripts import wire
from ...transcripts.grading.prose import answer_line
from ...transcripts.requests import Dialect, Request, estimate_tokens, estimate_tool_call_tokens
from ...transcripts.storage.runs import Runs
from ...transcripts.values import Usage
from .. import prompts
from ..engine.job import Job
from ..models.protocol import Delta, Done, Model
from .plan import FIRST_SEED

RESPONSE = TypeAdapter(tuple[Delta, Done], config={"defer_build": True})


@dataclass(frozen=True)
class Cache:
    runs: Runs
    run: str


@dataclass
class Measured(Job):
    """`hits` has what each call that the cache answered took when it was made.

    A temperature that is not `required` is left out if the server refuses it, and then `dropped_temperature` is set.
    """

    repeat: int
    temperature: float | None
    cache: Cache | None
    temperature_required: bool = False
    dropped_temperature: bool = False
    hits: list[Usage] = field(default_factory=list)

    def dialect(self, model: Model) -> Dialect:
        extra = {key: value for key, value in model.dialect.extra.items() if key != "temperature"}
        if self.temperature_required and self.temperature is not None:
            extra["temperature"] = self.temperature
        dialect = replace(model.dialect, extra=extra)
        if self.temperature is not None:
            dialect = model.with_optional(dialect, "temperature", self.temperature)
            self.dropped_temperature |= "temperature" not in dialect.extra
        seed = {"seed": FIRST_SEED + self.repeat - 1} if model.takes_seed else {}
        return replace(dialect, extra=dialect.extra | seed)

    async def stream(self, model: Model, request: Request) -> AsyncGenerator[Delta | Done]:
        key = fingerprint(model, request, self.repeat) if self.cache else b""
        kept = self.cache.runs.response(key) if self.cache else None
        said, done = RESPONSE.validate_json(kept) if kept else (Delta(), Done())
        if is_worth_keeping(said, done):
            written = estimate_tokens(said.text + said.thinking) + estimate_tool_call_tokens(done.tool_calls)
            self.hits.append(model.priced(done.usage or Usage(request.size, written, estimated=True)))
            yield said
            yield done
            return
        said = Delta()
        async with aclosing(model.stream(request)) as items:
            async for item in items:
                if self.cache and isinstance(item, Delta):
                    said += item
                elif self.cache and isinstance(item, Done) and is_worth_keeping(said, item):
                    self.cache.runs.cache_response(self.cache.run, key, RESPONSE.dump_json((said, item)).decode())
                yield item


def is_worth_keeping(said: Delta, done: Done) -> bool:
    """An empty reply is a failure that may pass, so it is neither kept nor reused."""
    return bool(said.text.strip() or done.tool_calls)


def fingerprint(model: Model, request: Request, repeat: int) -> bytes:
    """The repeat is part of it even where no seed is sent. Tool calls' ids are not: they depend on timing."""
    body = json.dumps([model.origin, model.name, repeat, wire.body(request)])
    for place, use in enumerate(use for message in request.messages for use in message.tool_calls):
        body = body.replace(f'"{use.id}"', f'"call {place}"')
    return hashlib.blake2b(body.encode(), digest_size=16).digest()


class Quiz(Measured):
    """A question whose answer is a number, to be given on the last line."""

    needs_answer_line = True
    reply_format = prompts.ANSWER_LINE

    async def check_reply(self, reply: str, message: str, store: Store) -> str | None:
        if answer_line(reply) is None:
            return "Its last line is not `ANSWER: <number>`."
        return await super().check_reply(reply, message, store)

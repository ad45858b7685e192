"""Ask a model for a value outside any turn, as the reader and a simulated customer do."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from ...frozen import Frozen
from ...transcripts.grading.prose import without_thinking
from ...transcripts.requests import (
    Dialect,
    Message,
    Part,
    Request,
    ToolCall,
    estimate_tokens,
    estimate_tool_call_tokens,
)
from ...transcripts.values import Usage
from ..models.protocol import Delta, Done, Model
from .job import Job
from .retries import with_retries
from .structured import Constraint, Schema, ask_for

T = TypeVar("T")


class Response(Frozen):
    text: str
    tool_calls: Sequence[ToolCall]


@dataclass
class SideCaller:
    """Makes calls that are not the agents', and so are not recorded with theirs.

    `max_tokens` is the user's limit on each call's output, if it is not the model's own. `usage` counts the tokens used
    since `take_usage`, and `last_response` is what the model last sent.
    """

    model: Model
    job: Job = field(default_factory=Job)
    max_tokens: int | None = None
    usage: Usage = field(default_factory=Usage)
    last_response: Response = field(default_factory=lambda: Response("", ()))

    async def ask(self, schema: Schema[T], instructions: str, message: str) -> T | None:
        """Return the model's value, or None after two invalid ones. Raise TurnStoppedError if the server fails."""

        async def send(constraint: Constraint) -> Response:
            attempt = partial(self.call, constraint, instructions, message)
            return await with_retries(attempt, self.model.retries, lambda waited: None)

        answer = await ask_for(schema, send)
        return answer.value if answer else None

    def dialect(self) -> Dialect:
        return self.job.dialect(self.model)

    async def call(self, constraint: Constraint, instructions: str, message: str) -> Response:
        """Make one call, and return its response without any thinking."""
        await self.model.prepare()
        system = (Part("instructions", instructions),)
        max_tokens = self.max_tokens or self.model.max_tokens
        request = Request(system, (), (Message("user", message),), max_tokens, self.dialect())
        request = constraint.apply(request, self.model)
        async with self.model.concurrency_limit, aclosing(self.job.stream(self.model, request)) as stream:
            chunks = [chunk async for chunk in stream]

        text = "".join(chunk.text for chunk in chunks if isinstance(chunk, Delta))
        done = next(chunk for chunk in chunks if isinstance(chunk, Done))
        output_tokens = estimate_tokens(text) + estimate_tool_call_tokens(done.tool_calls)
        self.usage += self.model.priced(done.usage or Usage(request.size, output_tokens, estimated=True))
        answer = text if text.lstrip().startswith("{") else without_thinking(text)
        # Part of a value could be repaired into a different one, so a response that was cut off counts as empty.
        self.last_response = Response("", ()) if done.cut_off else Response(answer.strip(), done.tool_calls)
        return self.last_response

    def take_usage(self) -> Usage:
        """Return the tokens used so far, and start counting again."""
        usage = self.usage
        self.usage = Usage()
        return usage

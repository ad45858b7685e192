"""Ask a model for a value of a schema.

The server is asked to enforce the schema. Some ignore that and some refuse it, so the value is always checked here.
"""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Generic, Protocol, TypeVar

from pydantic import ValidationError

from ...transcripts.requests import Request, ToolCall, ToolSpec
from ...transcripts.values import Repair
from .. import prompts
from ..agent import Words
from ..models.parsing.literals import split_bracketed
from ..models.parsing.repairs import repair_arguments
from ..models.protocol import Model
from ..tools import describe_errors
from .messages import as_note, extend

T = TypeVar("T")
TRIES = 2


@dataclass(frozen=True)
class Schema(Generic[T]):
    """What to ask for. `read` turns JSON into the value, and raises ValueError if it will not do.

    `question` asks for the value where no tool's description can, and by default quotes the JSON Schema. `merge` makes
    one value of several that came in one response, and `from_calls` makes one of calls to other tools.
    """

    spec: ToolSpec
    read: Callable[[str], T]
    question: str = ""
    merge: Callable[[Sequence[T]], T] = itemgetter(0)
    from_calls: Callable[[Sequence[ToolCall]], T] | None = None


@dataclass(frozen=True)
class Constraint:
    """One try at getting a value. `fault` is what was wrong with the try before."""

    spec: ToolSpec
    question: str
    fault: str = ""

    def apply(self, request: Request, model: Model) -> Request:
        """Return a request that asks for the value: as a forced tool call or, in schema mode, by `response_format`."""
        spec = self.spec
        if request.dialect.tools == "schema":
            wanted = {"type": "json_schema", "json_schema": {"name": spec.name, "schema": spec.parameters}}
            dialect = model.with_optional(request.dialect, "response_format", wanted)
            # A None is not sent. It says that the reply is JSON even where the server has refused the parameter.
            request = replace(request, dialect=replace(dialect, extra={"response_format": None} | dialect.extra))
            instruction = self.question or prompts.AS_JSON.format(json.dumps(spec.parameters, ensure_ascii=False))
        else:
            # With one tool on offer "required" names it, and more servers take that than take a tool's name.
            dialect = model.with_optional(request.dialect, "tool_choice", "required")
            request = replace(request, tools=(spec,), dialect=dialect)
            instruction = prompts.AS_CALL.format(spec.name) if self.fault else ""
        if not instruction:
            return request
        messages = list(request.messages)
        fault = prompts.NOT_ACCEPTED.format(self.fault) if self.fault else ""
        extend(messages, [as_note(Words(prompts.SYSTEM, f"{fault} {instruction}".strip()))])
        return replace(request, messages=tuple(messages))


class Response(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def tool_calls(self) -> Sequence[ToolCall]: ...


@dataclass(frozen=True)
class Answer(Generic[T]):
    value: T
    repairs: tuple[Repair, ...] = ()


async def ask_for(schema: Schema[T], send: Callable[[Constraint], Awaitable[Response]]) -> Answer[T] | None:
    """Ask for a value, and once more with the fault if it is invalid. Returns None after two invalid responses.

    `send` makes one call with the constraint applied to its request, and records it wherever its caller keeps calls.
    """
    fault = ""
    for _ in range(TRIES):
        response = await send(Constraint(schema.spec, schema.question, fault))
        try:
            return read_answer(schema, response)
        except ValueError as error:
            fault = describe_errors(error) if isinstance(error, ValidationError) else str(error)
    return None


def read_answer(schema: Schema[T], response: Response) -> Answer[T]:
    """Read the value from calls to the schema's tool or, failing that, from the first JSON object in the text."""
    if response.tool_calls and schema.from_calls:
        return Answer(schema.from_calls(response.tool_calls))
    written = [call.arguments for call in response.tool_calls if call.name == schema.spec.name]
    if not written and "{" not in response.text:
        raise ValueError("it holds no value")
    if not written:
        found, _ = split_bracketed(response.text[response.text.index("{") :])
        value = repair_arguments(found, schema.spec.parameters)
        repairs = () if value == response.text.strip() else (Repair("arguments", response.text),)
        return Answer(schema.read(value), repairs)
    values, faults = [], []
    for arguments in written:
        try:
            values.append(schema.read(arguments))
        except ValueError as fault:
            faults.append(fault)
    if not values:
        raise faults[0]
    return Answer(schema.merge(values))

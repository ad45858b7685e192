"""Ask a model for structured output: a value that fits a JSON Schema.

The server is asked to enforce the schema. Some ignore that and some refuse it, so the value is always checked here.
"""

import json
from collections.abc import Awaitable, Callable, Sequence
from operator import itemgetter
from typing import Generic, Protocol, TypeVar

from pydantic import ValidationError

from ...frozen import Frozen, replace
from ...transcripts.requests import Json, Request, ToolCall, ToolSpec
from ...transcripts.values import Repair
from .. import prompts
from ..agent import Words
from ..models.parsing.literals import split_bracketed
from ..models.parsing.repairs import repair_arguments
from ..models.protocol import Model
from ..tools import describe_errors
from .messages import append_messages, as_note

T = TypeVar("T")
MAX_ATTEMPTS = 2


class Schema(Frozen, Generic[T]):
    """The value to ask a model for, and how to read it from the response."""

    # The JSON Schema, as the tool that the model calls to give the value.
    spec: ToolSpec
    # Turns JSON into the value. It raises ValueError if the JSON is not acceptable.
    read: Callable[[str], T]
    # Asks for the value in schema mode, where the model sees no tool. By default the JSON Schema is quoted.
    question: str = ""
    # Makes one value of several that came in one response. By default the first is taken.
    merge: Callable[[Sequence[T]], T] = itemgetter(0)
    # Makes the value from a response that calls other tools.
    from_calls: Callable[[Sequence[ToolCall]], T] | None = None


def closed_object(properties: Json) -> Json:
    """Return the JSON Schema of an object that has all of these properties and no others."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


class Constraint(Frozen):
    """What one attempt adds to a request to get a value. `previous_error` is what was wrong with the last attempt."""

    spec: ToolSpec
    question: str
    previous_error: str = ""

    def apply(self, request: Request, model: Model) -> Request:
        """Return a request that asks for the value: as a forced tool call or, in schema mode, by `response_format`."""
        if request.dialect.tools == "schema":
            schema_text = json.dumps(self.spec.parameters, ensure_ascii=False)
            question = self.question or prompts.AS_JSON.format(schema_text)
            return self.with_instruction(self.with_response_format(request, model), question)
        request = self.with_forced_tool(request, model)
        if self.previous_error:
            return self.with_instruction(request, prompts.AS_CALL.format(self.spec.name))
        return request

    def with_response_format(self, request: Request, model: Model) -> Request:
        """Return a request that asks the server to hold the reply to the schema."""
        json_schema = {"name": self.spec.name, "schema": self.spec.parameters}
        response_format = {"type": "json_schema", "json_schema": json_schema}
        dialect = model.with_optional(request.dialect, "response_format", response_format)
        # A None is not sent. It marks the reply as JSON even where the server has refused the parameter.
        dialect = replace(dialect, extra={"response_format": None} | dialect.extra)
        return replace(request, dialect=dialect)

    def with_forced_tool(self, request: Request, model: Model) -> Request:
        """Return a request in which the model has to call the schema's tool."""
        # With one tool on offer, "required" is as good as the tool's name, and more servers accept it.
        dialect = model.with_optional(request.dialect, "tool_choice", "required")
        return replace(request, tools=(self.spec,), dialect=dialect)

    def with_instruction(self, request: Request, instruction: str) -> Request:
        """Return a request that ends with a note: the previous error, if there was one, and an instruction."""
        if self.previous_error:
            instruction = f"{prompts.NOT_ACCEPTED.format(self.previous_error)} {instruction}"
        messages = list(request.messages)
        append_messages(messages, [as_note(Words(prompts.SYSTEM, instruction.strip()))])
        return replace(request, messages=tuple(messages))


class Response(Protocol):
    """What a model sent back."""

    @property
    def text(self) -> str: ...

    @property
    def tool_calls(self) -> Sequence[ToolCall]: ...


class Answer(Frozen, Generic[T]):
    """A valid value, and the repairs that it took to read it."""

    value: T
    repairs: tuple[Repair, ...] = ()


async def ask_for(schema: Schema[T], send: Callable[[Constraint], Awaitable[Response]]) -> Answer[T] | None:
    """Ask for a value, and once more with the error if it is invalid. Return None after two invalid responses.

    `send` makes one call with the constraint applied to its request, and records it wherever its caller keeps calls.
    """
    previous_error = ""
    for _ in range(MAX_ATTEMPTS):
        response = await send(Constraint(schema.spec, schema.question, previous_error))
        try:
            return read_answer(schema, response)
        except ValidationError as error:
            previous_error = describe_errors(error)
        except ValueError as error:
            previous_error = str(error)
    return None


def read_answer(schema: Schema[T], response: Response) -> Answer[T]:
    """Read the value from a response's tool calls or, failing that, its text. Raise ValueError if there is none."""
    if response.tool_calls and schema.from_calls:
        return Answer(schema.from_calls(response.tool_calls))
    schema_calls = [tool_call for tool_call in response.tool_calls if tool_call.name == schema.spec.name]
    if schema_calls:
        return read_from_tool_calls(schema, schema_calls)
    return read_from_text(schema, response.text)


def read_from_tool_calls(schema: Schema[T], tool_calls: Sequence[ToolCall]) -> Answer[T]:
    """Merge the values of the valid calls to the schema's tool. If none is valid, raise the first one's error."""
    values = []
    errors = []
    for tool_call in tool_calls:
        try:
            values.append(schema.read(tool_call.arguments))
        except ValueError as error:
            errors.append(error)
    if not values:
        raise errors[0]
    return Answer(schema.merge(values))


def read_from_text(schema: Schema[T], text: str) -> Answer[T]:
    """Read the value from the first JSON object in a text, repairing that JSON if need be."""
    if "{" not in text:
        raise ValueError("it holds no value")
    json_text, _ = split_bracketed(text[text.index("{") :])
    repaired_json = repair_arguments(json_text, schema.spec.parameters)
    repairs = () if repaired_json == text.strip() else (Repair("arguments", text),)
    return Answer(schema.read(repaired_json), repairs)

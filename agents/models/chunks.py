"""Gather the chunks of a Chat Completions stream, trusting none of them to be complete or well formed."""

import json
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from ...transcripts.events import storable
from ...transcripts.requests import Json, ToolCall
from ...transcripts.values import Count, Usage
from .protocol import Delta, Done
from .thinking import ThinkTags

Shape = TypeVar("Shape", bound=BaseModel)


class Function(BaseModel):
    name: str | None = None
    arguments: str | Json | None = None


class Fragment(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str | None = None
    index: int | None = None
    type: str | None = None
    function: Function | None = None


class Change(BaseModel):
    content: str | list[Any] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[Any] | None = None
    tool_calls: list[Fragment] | None = None

    @property
    def text(self) -> str:
        """Content may come as a list of parts."""
        content = self.content
        if isinstance(content, list):
            content = "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
        return content or self.refusal or ""


class Choice(BaseModel):
    delta: Change | None = None
    finish_reason: str | None = None


class Details(BaseModel):
    cached_tokens: Count | None = None
    reasoning_tokens: Count | None = None


def either(*names: str) -> Any:
    return Field(None, validation_alias=AliasChoices(*names))


class Counts(BaseModel):
    """Usage, under the names of either API."""

    taken: Count | None = either("prompt_tokens", "input_tokens")
    given: Count | None = either("completion_tokens", "output_tokens")
    taken_details: Details | None = either("prompt_tokens_details", "input_tokens_details")
    given_details: Details | None = either("completion_tokens_details", "output_tokens_details")

    def as_usage(self) -> Usage | None:
        cached = self.taken_details.cached_tokens if self.taken_details else None
        reasoning = self.given_details.reasoning_tokens if self.given_details else None
        return Usage(self.taken, self.given or 0, self.given is None, cached, reasoning) if self.taken else None


class Chunk(BaseModel):
    choices: list[Choice] | None = None
    usage: Counts | None = None


def parsed(shape: type[Shape], data: str) -> Shape:
    try:
        return shape.model_validate_json(data)
    except ValidationError:
        # Pydantic refuses half of a surrogate pair, which a server may cut a reply at.
        return shape.model_validate_json(storable(json.dumps(json.loads(data), ensure_ascii=False)))


class Accumulator:
    """Raises ValueError for a chunk that makes no sense, and for a stream that ends without saying why."""

    def __init__(self) -> None:
        self.begun = False
        self.finish: str | None = None
        self.usage: Usage | None = None
        self.calls: list[ToolCall] = []
        self.by_index: dict[int | None, int] = {}
        self.echo: Json = {}
        self.tags = ThinkTags()

    def add(self, data: str) -> Delta:
        self.begun = True
        chunk = parsed(Chunk, data)
        self.usage = (chunk.usage.as_usage() if chunk.usage else None) or self.usage
        choice = chunk.choices[0] if chunk.choices else Choice()
        self.finish = choice.finish_reason or self.finish
        change = choice.delta or Change()
        for fragment in change.tool_calls or ():
            self.add_fragment(fragment)
        delta = self.tags.split(change.text)
        if not (change.reasoning_content or change.reasoning or change.reasoning_details):
            return delta
        for name in ("reasoning_content", "reasoning", "reasoning_details"):
            if more := getattr(change, name):
                self.echo[name] = self.echo[name] + more if name in self.echo else more
        return Delta(delta.text, (change.reasoning_content or change.reasoning or "") + delta.thinking)

    def add_fragment(self, fragment: Fragment) -> None:
        """Some servers give no index, some give every call index 0 and some no id, so any sign of a new call counts."""
        function = fragment.function or Function()
        place = self.by_index.get(fragment.index)
        if place is None or self.is_another(self.calls[place], fragment):
            place = self.by_index[fragment.index] = len(self.calls)
            self.calls.append(ToolCall(fragment.id or "", "", ""))
        self.by_index[None] = place
        call = self.calls[place]
        more = json.dumps(function.arguments) if isinstance(function.arguments, dict) else function.arguments or ""
        echo = call.echo | (fragment.model_extra or {})
        self.calls[place] = replace(call, name=function.name or call.name, arguments=call.arguments + more, echo=echo)

    @staticmethod
    def is_another(call: ToolCall, fragment: Fragment) -> bool:
        if fragment.id:
            return fragment.id != call.id
        return bool(fragment.function and fragment.function.name and call.arguments.rstrip().endswith("}"))

    @property
    def finished(self) -> bool:
        return self.finish is not None

    def rest(self) -> Delta:
        return self.tags.flush()

    def done(self) -> Done:
        if self.finish in (None, "error", "abort", "cancelled", "insufficient_system_resource"):
            raise ValueError("the stream ended without a finish reason")
        cut_off = self.finish in ("length", "content_filter")
        return Done(tuple(self.calls), cut_off, self.usage, self.echo if self.calls else {})

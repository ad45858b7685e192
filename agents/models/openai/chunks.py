"""Gather the chunks of a Chat Completions stream, trusting none of them to be complete or well formed."""

import json
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ConfigDict

from ....transcripts.requests import Json, ToolCall
from ....transcripts.values import Repair
from ..parsing.literals import is_json
from ..protocol import Delta
from .accumulator import Accumulator, PromptProgress, parsed
from .usage import Counts

CALL_FRAME = 40  # The characters that a call counts for beside its name and arguments.
DETAIL_LABELS = ("type", "index", "format", "id")  # The keys of a reasoning fragment that hold none of the reasoning.


class Function(BaseModel):
    name: str | None = None
    arguments: str | Json | list[Any] | None = None


class Fragment(BaseModel):
    """A piece of a tool call."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    id: str | None = None
    index: int | None = None
    type: str | None = None
    function: Function | None = None

    @property
    def name(self) -> str:
        return (self.function.name if self.function else None) or ""

    @property
    def arguments(self) -> str:
        arguments = self.function.arguments if self.function else None
        return json.dumps(arguments) if isinstance(arguments, dict | list) else arguments or ""


class Change(BaseModel):
    content: str | list[Any] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[Json] | None = None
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
    native_finish_reason: str | None = None


class Chunk(BaseModel):
    choices: list[Choice] | None = None
    usage: Counts | None = None
    prompt_progress: PromptProgress | None = None


class ChatAccumulator(Accumulator):
    def __init__(self) -> None:
        super().__init__()
        self.places: dict[int | str, int] = {}  # Where in `calls` each index and each id was last seen.
        self.latest: int | None = None

    def add(self, data: str) -> Delta:
        chunk = parsed(Chunk, data)
        self.progress = chunk.prompt_progress or self.progress
        self.usage = (chunk.usage.as_usage() if chunk.usage else None) or self.usage
        choice = chunk.choices[0] if chunk.choices else Choice()
        if choice.finish_reason:
            # OpenRouter may say "stop" where the provider's own reason is a failure.
            self.finish = f"{choice.finish_reason} {choice.native_finish_reason or ''}".strip()
        change = choice.delta or Change()
        for fragment in change.tool_calls or ():
            self.add_fragment(fragment)
        if change.reasoning_content or change.reasoning or change.reasoning_details:
            return Delta(change.text, self.add_reasoning(change))
        return Delta(change.text)

    def add_reasoning(self, change: Change) -> str:
        """Keep reasoning in the fields that it came in, and return its text."""
        for field, text in (("reasoning_content", change.reasoning_content), ("reasoning", change.reasoning)):
            if text:
                self.echo[field] = self.echo.get(field, "") + text
        details = change.reasoning_details or []
        for detail in details:
            length = sum(len(str(value or "")) for key, value in detail.items() if key not in DETAIL_LABELS)
            if length:
                self.echo_length += length
                merge_detail(self.echo.setdefault("reasoning_details", []), detail)
        detailed = "".join(str(detail.get("text") or detail.get("summary") or "") for detail in details)
        return change.reasoning_content or change.reasoning or detailed

    def add_fragment(self, fragment: Fragment) -> None:
        place = self.place_of(fragment)
        if place is not None and continues_name(self.calls[place], fragment):
            whole = Function(name=self.calls[place].name + fragment.name, arguments=fragment.arguments)
            fragment = fragment.model_copy(update={"function": whole})
            self.call_length += len(fragment.name)
        elif place is None or begins_another(self.calls[place], fragment):
            place = self.begin_call(fragment, after=place)
        call = self.calls[place]
        if call.id and fragment.id and fragment.id not in self.places:
            self.repairs.append(Repair("call_id", f"{call.id}, then {fragment.id}"))
        self.places |= {key: place for key in (fragment.index, fragment.id or None) if key is not None}
        self.latest = place
        # Some servers open a call with empty arguments that are whole in themselves.
        earlier = "" if fragment.arguments.strip() and call.arguments in ("{}", "null") else call.arguments
        echo = call.echo | (fragment.model_extra or {})
        self.calls[place] = ToolCall(call.id, fragment.name or call.name, earlier + fragment.arguments, echo)
        self.call_length += len(fragment.arguments)
        self.echo_length += len(str(echo)) if echo != call.echo else 0

    def place_of(self, fragment: Fragment) -> int | None:
        """Find the call that a fragment may belong to. Servers leave out, repeat and change both indexes and ids."""
        if fragment.index in self.places:
            return self.places[fragment.index]
        if fragment.index is not None and fragment.name:
            return None
        if fragment.id in self.places:
            return self.places[fragment.id]
        return None if fragment.id and fragment.index is not None else self.latest

    def begin_call(self, fragment: Fragment, after: int | None) -> int:
        call = ToolCall(fragment.id or "", "", "")
        if after is not None and not fragment.name:
            call = replace(call, name=self.calls[after].name)  # The fragment that named it looked like a repeat.
        if fragment.id in self.places:
            self.repairs.append(Repair("call_id", f"{fragment.id} twice"))
        self.places[call.id] = len(self.calls)
        self.calls.append(call)
        self.call_length += CALL_FRAME + len(fragment.name)
        return len(self.calls) - 1


def continues_name(call: ToolCall, fragment: Fragment) -> bool:
    """Whether a fragment holds more of a call's name. A server that gave this call an id would give the next one."""
    is_open = bool(call.id and call.name) and not call.arguments
    return is_open and not fragment.id and fragment.name not in ("", call.name)


def begins_another(call: ToolCall, fragment: Fragment) -> bool:
    """Whether a fragment cannot be part of a call. This goes by what it holds, since an id alone proves nothing."""
    if fragment.name and call.name and fragment.name != call.name:
        return True
    opens_arguments = fragment.arguments.lstrip().startswith(("{", '"'))
    if opens_arguments and is_json(call.arguments):
        return call.arguments not in ("{}", "null") or bool(fragment.name and fragment.id != call.id)
    has_new_id = bool(fragment.name and fragment.id and fragment.id != call.id)
    return has_new_id and bool(call.arguments) and fragment.arguments[:1] in ("", "{")


def merge_detail(details: list[Json], fragment: Json) -> None:
    """Add a fragment of OpenRouter's reasoning to the block that it continues. A signature ends a block."""
    field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(str(fragment.get("type")))
    last = details[-1] if details else {}
    is_same_block = all(last.get(key) == fragment.get(key) for key in ("type", "index"))
    if field is None or not is_same_block or last.get("signature"):
        details.append(fragment)
        return
    text = f"{last.get(field) or ''}{fragment.get(field) or ''}"
    details[-1] = last | {key: value for key, value in fragment.items() if value} | {field: text}

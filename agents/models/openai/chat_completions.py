"""Collect the chunks of a Chat Completions stream, trusting none of them to be complete or well formed."""

import json
from typing import Any

from pydantic import BaseModel, ConfigDict
from typing_extensions import TypedDict  # Before Python 3.12, pydantic refuses the one in `typing`.

from ....frozen import replace
from ....transcripts.requests import Json, ToolCall
from ....transcripts.values import Repair, adapter
from ..parsing.literals import is_json
from ..protocol import Delta
from .accumulator import Accumulator, PromptProgress, parse_event
from .usage import TokenCounts

CALL_OVERHEAD_CHARACTERS = 40  # What each tool call adds to the reply's length, beside its name and arguments.
EMPTY_ARGUMENTS = ("{}", "null")
REASONING_FIELDS = frozenset(["reasoning_content", "reasoning", "reasoning_details"])
# The keys of an entry in `reasoning_details` that hold none of the reasoning, and the key that holds each type's text.
DETAIL_METADATA_KEYS = ("type", "index", "format", "id")
DETAIL_TEXT_KEYS = {"reasoning.text": "text", "reasoning.summary": "summary"}


class FunctionFragment(BaseModel):
    """The `function` of a tool call fragment. Some servers send the arguments as JSON instead of as a string."""

    name: str | None = None
    arguments: str | Json | list[Any] | None = None


class CallFragment(BaseModel):
    """A piece of a tool call. Unknown keys are kept, so that they can be sent back with the call."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    id: str | None = None
    index: int | None = None
    type: str | None = None
    function: FunctionFragment | None = None

    @property
    def name(self) -> str:
        if self.function is None:
            return ""
        return self.function.name or ""

    @property
    def arguments(self) -> str:
        """The arguments as text, however they were sent."""
        arguments = self.function.arguments if self.function else None
        if isinstance(arguments, dict | list):
            return json.dumps(arguments)
        return arguments or ""


# The three types that every chunk has are dictionaries, which pydantic builds much faster than models.
class ChoiceDelta(TypedDict, total=False):
    """What one chunk adds to the message. Servers differ in which of the three reasoning fields they use."""

    content: str | list[Any] | None
    refusal: str | None
    reasoning_content: str | None
    reasoning: str | None
    reasoning_details: list[Json] | None
    tool_calls: list[CallFragment] | None


class Choice(TypedDict, total=False):
    """An entry of a chunk's `choices`. OpenRouter adds the upstream provider's own `native_finish_reason`."""

    delta: ChoiceDelta | None
    finish_reason: str | None
    native_finish_reason: str | None


class Chunk(TypedDict, total=False):
    """One event of a Chat Completions stream."""

    choices: list[Choice] | None
    usage: TokenCounts | None
    prompt_progress: PromptProgress | None


class ChatAccumulator(Accumulator):
    """Reads a Chat Completions stream, and joins the fragments of its tool calls."""

    def __init__(self) -> None:
        super().__init__()
        self.chunk_adapter = adapter(Chunk)
        # A "position" is an index into `calls`. It need not match the `index` that the server gives a fragment.
        self.positions: dict[int | str, int] = {}  # The position at which each index and each id was last seen.
        self.latest_position: int | None = None

    def add(self, data: str) -> Delta:
        chunk = parse_event(self.chunk_adapter, data)
        self.prompt_progress = chunk.get("prompt_progress") or self.prompt_progress
        counts = chunk.get("usage")
        if counts:
            self.usage = counts.as_usage() or self.usage
        choices = chunk.get("choices")
        choice = choices[0] if choices else Choice()
        if choice.get("finish_reason"):
            # Both reasons are kept, because OpenRouter may say "stop" where the provider's own reason is a failure.
            self.finish_reason = f"{choice['finish_reason']} {choice.get('native_finish_reason') or ''}".strip()
        delta = choice.get("delta") or ChoiceDelta()
        for fragment in delta.get("tool_calls") or ():
            self.add_call_fragment(fragment)
        thinking = "" if REASONING_FIELDS.isdisjoint(delta) else self.add_reasoning(delta)
        return Delta(text_of(delta), thinking)

    def add_reasoning(self, delta: ChoiceDelta) -> str:
        """Save a delta's reasoning in `echo`, under the fields that it came in, and return its text."""
        texts = {"reasoning_content": delta.get("reasoning_content"), "reasoning": delta.get("reasoning")}
        for field, text in texts.items():
            if text:
                self.echo[field] = self.echo.get(field, "") + text
        details_text = ""
        for detail in delta.get("reasoning_details") or ():
            length = sum(len(str(value or "")) for key, value in detail.items() if key not in DETAIL_METADATA_KEYS)
            if length:
                self.echo_length += length
                merge_reasoning_detail(self.echo.setdefault("reasoning_details", []), detail)
            details_text += str(detail.get("text") or detail.get("summary") or "")
        return texts["reasoning_content"] or texts["reasoning"] or details_text

    def add_call_fragment(self, fragment: CallFragment) -> None:
        """Add a fragment to the tool call that it continues, or start a new call with it."""
        position = self.find_position(fragment)
        if position is not None and continues_name(self.calls[position], fragment):
            full_name = self.calls[position].name + fragment.name
            function = FunctionFragment(name=full_name, arguments=fragment.arguments)
            fragment = fragment.model_copy(update={"function": function})
            self.tool_call_length += len(full_name)
        elif position is None or starts_new_call(self.calls[position], fragment):
            position = self.start_call(fragment, previous_position=position)

        call = self.calls[position]
        if call.id and fragment.id and fragment.id not in self.positions:
            self.repairs.append(Repair("call_id", f"{call.id}, then {fragment.id}"))
        if fragment.index is not None:
            self.positions[fragment.index] = position
        if fragment.id:
            self.positions[fragment.id] = position
        self.latest_position = position

        # Some servers open a call with empty arguments that are complete JSON, and then send the real ones.
        replaces_arguments = fragment.arguments.strip() and call.arguments in EMPTY_ARGUMENTS
        arguments = fragment.arguments if replaces_arguments else call.arguments + fragment.arguments
        echo = call.echo | (fragment.model_extra or {})
        self.calls[position] = ToolCall(call.id, fragment.name or call.name, arguments, echo)
        self.tool_call_length += len(fragment.arguments)
        if echo != call.echo:
            self.echo_length += len(str(echo))

    def find_position(self, fragment: CallFragment) -> int | None:
        """Return the position of the call that a fragment may belong to, or None if it must start a new one.

        Neither the index nor the id can be relied on: servers omit, repeat and change both.
        """
        if fragment.index in self.positions:
            return self.positions[fragment.index]
        has_new_index = fragment.index is not None
        if has_new_index and fragment.name:
            return None
        if fragment.id in self.positions:
            return self.positions[fragment.id]
        if has_new_index and fragment.id:
            return None
        return self.latest_position

    def start_call(self, fragment: CallFragment, previous_position: int | None) -> int:
        """Append an empty call for a fragment, and return its position."""
        call = ToolCall(fragment.id or "", "", "")
        if previous_position is not None and not fragment.name:
            # This is a second call to the same tool. The fragment with its name was taken for a repeat of the first.
            call = replace(call, name=self.calls[previous_position].name)
        if fragment.id in self.positions:
            self.repairs.append(Repair("call_id", f"{fragment.id} twice"))
        position = len(self.calls)
        self.positions[call.id] = position
        self.calls.append(call)
        self.tool_call_length += CALL_OVERHEAD_CHARACTERS + len(fragment.name)
        return position


def text_of(delta: ChoiceDelta) -> str:
    """Return a delta's content, which may come as a list of parts, or else its refusal."""
    content = delta.get("content")
    if isinstance(content, list):
        content = "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return content or delta.get("refusal") or ""


def continues_name(call: ToolCall, fragment: CallFragment) -> bool:
    """Return whether a fragment holds the next part of a call's name.

    A server that gave this call an id would give the next call one too, so a name without an id is not a new call.
    """
    name_may_be_unfinished = bool(call.id and call.name) and not call.arguments
    return name_may_be_unfinished and not fragment.id and fragment.name not in ("", call.name)


def starts_new_call(call: ToolCall, fragment: CallFragment) -> bool:
    """Return whether a fragment cannot be part of a call, judging by its content. A new id alone proves nothing."""
    if fragment.name and call.name and fragment.name != call.name:
        return True
    opens_arguments = fragment.arguments.lstrip().startswith(("{", '"'))
    if opens_arguments and is_json(call.arguments):
        return call.arguments not in EMPTY_ARGUMENTS or bool(fragment.name and fragment.id != call.id)
    has_name_and_new_id = bool(fragment.name and fragment.id and fragment.id != call.id)
    return has_name_and_new_id and bool(call.arguments) and fragment.arguments[:1] in ("", "{")


def merge_reasoning_detail(blocks: list[Json], fragment: Json) -> None:
    """Join a fragment of OpenRouter's `reasoning_details` to the last block, or append it as a new block.

    Only text and summaries are joined, and a signature ends a block.
    """
    text_key = DETAIL_TEXT_KEYS.get(str(fragment.get("type")))
    last_block = blocks[-1] if blocks else {}
    is_same_block = all(last_block.get(key) == fragment.get(key) for key in ("type", "index"))
    if text_key is None or not is_same_block or last_block.get("signature"):
        blocks.append(fragment)
        return
    joined_text = f"{last_block.get(text_key) or ''}{fragment.get(text_key) or ''}"
    filled_fields = {key: value for key, value in fragment.items() if value}
    blocks[-1] = last_block | filled_fields | {text_key: joined_text}

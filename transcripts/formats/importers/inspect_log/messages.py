"""Read the messages of an Inspect sample, whose long texts may be stored apart, as attachments."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from .....frozen import replace
from ....requests import Message, ToolCall, ToolSpec
from ....values import adapter
from ...input_file import MAX_BYTES
from ...json_values import Value
from ..fields import Content, Text, as_text, normalise_name, parts_of, read_tools, type_of
from ..recipes import assistant_message, tool_message

ATTACHMENT_SCHEMES = ("attachment", "tc")  # The second is in old logs.
ROLES = ("system", "user", "assistant", "tool")
REFERENCE_SIZE = 20  # What a reference to a pooled message counts for, in characters.


class ToolCallFields(BaseModel):
    id: Text = ""
    function: str
    arguments: Text = "{}"


class MessageFields(BaseModel):
    """The plain fields of a message. `source` is "input" if it came from the dataset."""

    role: Text
    id: Text = ""
    source: Text = ""
    model: Text = ""
    tool_calls: list[ToolCallFields] | None = None
    tool_call_id: Text = ""
    error: Text | None = Field(None, validation_alias=AliasChoices(AliasPath("error", "message"), "tool_error"))


@dataclass(frozen=True, eq=False)
class ChatMessage:
    """A message as Inspect logs it. In old logs it has no `id`."""

    role: str
    content: Content
    id: str = ""
    is_input: bool = False
    model: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str = ""
    ok: bool = True

    @property
    def text(self) -> str:
        return self.content.text

    @cached_property
    def as_sent(self) -> Message:
        """The message as part of a request. A system message has no such form."""
        if self.role == "tool":
            return tool_message(self.text, self.tool_call_id)
        if self.role == "assistant":
            return assistant_message(self.text, self.tool_calls)
        return Message("user", self.text)


class MessageReader:
    """Reads the messages and tools of one sample. Every call repeats the earlier ones, so each is read only once."""

    def __init__(self, sample: Value) -> None:
        attachments = sample.get("attachments").data or sample.get("transcript").get("content").data
        self.attachments: dict[str, Any] = attachments if isinstance(attachments, dict) else {}
        self.sample = sample
        self.characters_left = MAX_BYTES
        self.messages: dict[str, ChatMessage] = {}
        self.tool_lists: dict[str, tuple[ToolSpec, ...]] = {}

    @cached_property
    def pool(self) -> list[ChatMessage]:
        """The messages that calls refer to by their numbers."""
        pool = self.sample.get("events_data").get("messages")
        return self.read_all(pool if pool.data else self.sample.get("message_pool"))

    def read_all(self, messages: Value) -> list[ChatMessage]:
        return [self.read(message) for message in messages.items()] if messages.data else []

    def read(self, message: Value) -> ChatMessage:
        key = json.dumps(message.data)
        if key not in self.messages:
            self.messages[key] = read_message(self.resolved(message))
        return self.messages[key]

    def read_input(self, event: Value) -> list[ChatMessage]:
        """Return the messages that a model event was sent."""
        references = event.get("input_refs")
        ranges = references.validate(adapter(list[tuple[int, int]])) if references.data else []
        messages = self.read_all(event.get("input"))
        for start, end in ranges:
            if not 0 <= start <= end <= len(self.pool):
                raise event.error("this call refers to messages that the sample does not have")
            self.spend((end - start) * REFERENCE_SIZE)
            messages += self.pool[start:end]
        return messages

    def read_tools(self, tools: Value) -> tuple[ToolSpec, ...]:
        key = json.dumps(tools.data)
        if key not in self.tool_lists:
            self.tool_lists[key] = read_tools(self.resolved(tools))
        return self.tool_lists[key]

    def read_result(self, event: Value) -> ChatMessage:
        """Return the result in a tool event as the message that it became."""
        fields = {"role": "tool", "tool_call_id": event.get("id").data, "error": event.get("error").data}
        return self.read(replace(event, data=fields | {"content": event.get("result").data}))

    def resolved(self, value: Value) -> Value:
        """Return a value with the text of each attachment in place of the reference to it."""
        if isinstance(value.data, list):
            return replace(value, data=[self.resolved(item).data for item in value.items()])
        if isinstance(value.data, dict):
            return replace(value, data={key: self.resolved(value[key]).data for key in value.data})
        scheme, _, name = value.data.partition("://") if isinstance(value.data, str) else ("", "", "")
        if scheme not in ATTACHMENT_SCHEMES or not name.isalnum():
            return value
        if name not in self.attachments:
            raise value.error(f"the attachment '{name[:40]}' is missing")
        text = as_text(self.attachments[name])
        self.spend(len(text))
        return replace(value, data=text)

    def spend(self, characters: int) -> None:
        """Count what a reference expands to, and raise FormatError once that is too much."""
        self.characters_left -= characters
        if self.characters_left < 0:
            raise self.sample.error(f"this sample expands to more than the limit of {MAX_BYTES // 10**6} MB")


def read_message(message: Value) -> ChatMessage:
    fields = message.without("content").validate(adapter(MessageFields))
    role = normalise_name(fields.role)
    if role not in ROLES:
        raise message.error(f"the role '{fields.role[:40]}' is not system, user, assistant or tool")
    if not message.has_key("content"):
        raise message.error("this message has no 'content'")
    content = Content.of_parts([readable(part) for part in parts_of(message["content"])])
    if fields.error is not None:
        content = replace(content, text="\n".join(filter(None, [fields.error, content.text])))
    content = replace(content, thinking=content.thinking or message.get("reasoning").validate(adapter(Text)))
    tool_calls = tuple(ToolCall(call.id, call.function, call.arguments) for call in fields.tool_calls or ())
    is_input = fields.source == "input"
    return ChatMessage(
        role, content, fields.id, is_input, fields.model, tool_calls, fields.tool_call_id, ok=fields.error is None
    )


def readable(part: Value) -> Value:
    """Return a part as it is, unless it is encrypted reasoning, of which only the summary can be read."""
    if type_of(part) != "reasoning":
        return part
    reasoning = None if part.get("redacted").data else part.get("reasoning").data
    text = reasoning or part.get("summary").data
    is_hidden = part.get("redacted").data and not text
    return replace(part, data={"type": "redacted_reasoning" if is_hidden else "reasoning", "reasoning": text or ""})

"""A request to a model, with each piece tagged by its purpose, and estimates of its size in tokens."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import field
from functools import cached_property, lru_cache
from typing import Any, Literal

from pydantic_core import to_json

from ..frozen import Frozen, replace

Json = dict[str, Any]
# What a piece of a request is for. `coordination` covers tools and the messages that pass between agents.
Purpose = Literal["instructions", "policy", "history", "coordination"]
# How a model calls tools: by the API's own tool calling, or by writing JSON that fits a schema.
ToolMode = Literal["native", "schema"]

TOKENS_PER_MESSAGE = 4  # What a chat template adds around each message.
SEGMENT_LENGTH = 32
TOKEN = re.compile(r"[A-Za-z]{1,9}|\S|\n")


class Part(Frozen):
    """A piece of the system prompt, and what it is for."""

    purpose: Purpose
    text: str


class ToolSpec(Frozen):
    """A tool's definition, as the model is shown it. `parameters` is a JSON Schema."""

    name: str
    description: str
    parameters: Json

    @cached_property
    def size(self) -> int:
        """The estimated number of tokens in the definition."""
        # A tokenizer merges JSON's punctuation, which the estimate counts mark by mark.
        return estimate_tokens_cached(json.dumps(self.as_json())) * 2 // 3

    def as_json(self) -> Json:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


class ToolCall(Frozen):
    """A model's request to run a tool.

    `arguments` is the text that the model wrote, which may not be valid JSON. `echo` holds fields that the server wants
    sent back in later requests.
    """

    id: str
    name: str
    arguments: str
    echo: Json = field(default_factory=dict)

    @property
    def chat_json(self) -> Json:
        """The tool call in the form of the Chat Completions API."""
        function = {"name": self.name, "arguments": self.arguments}
        return self.echo | {"id": self.id, "type": "function", "function": function}


class Message(Frozen):
    """One message of a request.

    A tool message has the `tool_call_id` that it answers. `echo` holds fields of an assistant message that the server
    wants sent back.
    """

    role: Literal["user", "assistant", "tool"]
    content: str
    purpose: Purpose = "history"
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    echo: Json = field(default_factory=dict)

    @cached_property
    def size(self) -> int:
        """The estimated number of tokens in the message."""
        return TOKENS_PER_MESSAGE + estimate_tokens_cached(self.content) + estimate_tool_call_tokens(self.tool_calls)

    @property
    def chat_json(self) -> Json:
        """The message in the form of the Chat Completions API."""
        fields: Json = {"role": self.role, "content": self.content}
        if self.tool_call_id:
            fields["tool_call_id"] = self.tool_call_id
        if self.tool_calls:
            fields["content"] = self.content or None
            fields["tool_calls"] = [tool_call.chat_json for tool_call in self.tool_calls]
        return self.echo | fields

    @property
    def responses_items(self) -> list[Json]:
        """The input items that stand for the message in the Responses API."""
        if self.role == "tool":
            return [{"type": "function_call_output", "call_id": self.tool_call_id, "output": self.content}]
        items = list(self.echo.get("reasoning_items", ()))
        if self.content:
            phase = {"phase": self.echo["phase"]} if "phase" in self.echo else {}
            items.append({"type": "message", "role": self.role, "content": self.content, **phase})
        for call in self.tool_calls:
            items.append({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments})
        return items


class Segment:
    """Some consecutive messages of a request, with their size and their encodings.

    A request repeats most of the one before. It reuses that one's segments, and so goes over only its new messages.
    """

    def __init__(self, messages: tuple[Message, ...]) -> None:
        self.messages = messages

    @classmethod
    def of(cls, messages: tuple[Message, ...]) -> "Segment":
        """Return the segment for some messages. A full one is cached on its first message, and freed with it."""
        if len(messages) < SEGMENT_LENGTH:
            return cls(messages)
        cache = vars(messages[0])  # A message is frozen, so this writes to its __dict__, as cached_property does.
        segment: Segment | None = cache.get("segment")
        if segment is None or segment.messages != messages:
            segment = cls(messages)
            cache["segment"] = segment
        segment.messages = messages  # The next request will hold these very objects, which compare fast.
        return segment

    @cached_property
    def size(self) -> int:
        """The estimated number of tokens in the messages."""
        return sum(message.size for message in self.messages)

    @cached_property
    def chat_bytes(self) -> bytes:
        """The messages as the JSON of the Chat Completions API, without the brackets of their list."""
        return to_json([message.chat_json for message in self.messages])[1:-1]

    @cached_property
    def responses_bytes(self) -> bytes:
        """The messages as the JSON of the Responses API, without the brackets of their list."""
        return to_json([item for message in self.messages for item in message.responses_items])[1:-1]


class Dialect(Frozen):
    """The form in which a server wants its requests.

    - `api`: Chat Completions or Responses.
    - `limit_field`: the server's name for the limit on output tokens.
    - `extra`: other parameters to put in the body.
    - `optional`: the parameters that Kestrel added itself, and can leave out if the server rejects them.
    - `tools`: whether the model calls tools natively, or is asked to write its calls as JSON that fits a schema.
    """

    api: Literal["chat", "responses"] = "chat"
    limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    extra: Json = field(default_factory=dict)
    optional: tuple[str, ...] = ()
    tools: ToolMode = "native"


class Request(Frozen):
    """Everything that is sent to a model in one call.

    In schema mode the `tools` are described in the system prompt, and are not sent as tool definitions.
    """

    system: tuple[Part, ...]
    tools: tuple[ToolSpec, ...]
    messages: tuple[Message, ...]
    max_tokens: int
    dialect: Dialect = field(default_factory=Dialect)

    @property
    def prompt(self) -> str:
        """The whole system prompt."""
        return "\n\n".join(part.text for part in self.system)

    def tokens(self) -> Counter[Purpose]:
        """Estimate the input tokens that go to each purpose."""
        tokens: Counter[Purpose] = Counter()
        for part in self.system:
            estimate = estimate_instruction_tokens if part.purpose == "instructions" else estimate_tokens_cached
            tokens[part.purpose] += estimate(part.text)
        if self.dialect.tools == "native":
            for tool in self.tools:
                tokens["coordination"] += tool.size
        for message in self.messages:
            tokens[message.purpose] += TOKENS_PER_MESSAGE + estimate_tokens_cached(message.content)
            tokens["coordination"] += estimate_tool_call_tokens(message.tool_calls)
        return tokens

    @cached_property
    def size(self) -> int:
        """The estimated input tokens. It equals the total of `tokens()`, but reuses each segment's cached size."""
        prompt_and_tools = replace(self, messages=()).tokens().total()
        return prompt_and_tools + sum(segment.size for segment in self.segments)

    @cached_property
    def segments(self) -> list[Segment]:
        """The messages, in segments that are all full but the last."""
        starts = range(0, len(self.messages), SEGMENT_LENGTH)
        return [Segment.of(self.messages[start : start + SEGMENT_LENGTH]) for start in starts]


def tool_call_id(call: int, index: int) -> str:
    """Return Kestrel's own id for the tool call at `index` in the model call `call`.

    Servers reuse ids and reject each other's. Nine letters and digits, unique in the session, suit them all.
    """
    return f"{call:06x}{index:03x}"


def with_tool_call_ids(calls: Iterable[ToolCall], call: int) -> tuple[ToolCall, ...]:
    """Return the tool calls of the model call `call`, with Kestrel's ids in place of the server's."""
    return tuple(replace(tool_call, id=tool_call_id(call, index)) for index, tool_call in enumerate(calls))


def estimate_tokens(text: str) -> int:
    """Estimate a text's tokens: one for each short word, digit, punctuation mark or non-Latin character."""
    return len(TOKEN.findall(text))


def estimate_tokens_by_paragraph(text: str) -> int:
    """Estimate the tokens of a text whose paragraphs have mostly been counted before, as when it streams.

    The last paragraph may still be growing, so only the counts of the others are cached.
    """
    *earlier, last = text.split("\n\n")
    return sum(map(estimate_tokens_cached, earlier)) + 2 * len(earlier) + estimate_tokens(last)


def estimate_tool_call_tokens(calls: tuple[ToolCall, ...]) -> int:
    """Estimate the tokens in the names and arguments of some tool calls."""
    return sum(estimate_tokens_cached(call.name + call.arguments) for call in calls)


# Caching pays because every request repeats most of the one before.
estimate_tokens_cached = lru_cache(maxsize=4096)(estimate_tokens)
# Agents' instructions differ, but share long paragraphs, such as the list of a store's policies.
estimate_instruction_tokens = lru_cache(maxsize=1024)(estimate_tokens_by_paragraph)

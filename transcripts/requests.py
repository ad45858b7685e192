"""What a model is sent, with each piece tagged by what it is for."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any, Literal

Json = dict[str, Any]
Purpose = Literal["instructions", "policy", "history", "coordination"]
ToolMode = Literal["native", "schema"]


@dataclass(frozen=True)
class Part:
    """A piece of the system prompt."""

    purpose: Purpose
    text: str


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Json


@dataclass(frozen=True)
class ToolCall:
    """`arguments` is the text that the model wrote. `echo` holds keys that its server wants back."""

    id: str
    name: str
    arguments: str
    echo: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    content: str
    purpose: Purpose = "history"
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    echo: Json = field(default_factory=dict)

    @cached_property
    def size(self) -> int:
        return MESSAGE_FRAME + estimate_tokens_cached(self.content) + estimate_calls(self.tool_calls)

    @cached_property
    def as_chat(self) -> Json:
        """As Chat Completions has it. It is sent again in every later request, so it is made once: do not change it."""
        sent: Json = {"role": self.role, "content": self.content or (None if self.tool_calls else "")}
        if self.tool_call_id:
            sent["tool_call_id"] = self.tool_call_id
        if self.tool_calls:
            sent["tool_calls"] = [
                use.echo
                | {"id": use.id, "type": "function", "function": {"name": use.name, "arguments": use.arguments}}
                for use in self.tool_calls
            ]
        return self.echo | sent


@dataclass(frozen=True)
class Dialect:
    """How a server wants a request put: which API, its name for the reply's limit, and what else goes in the body.

    `optional` names the parameters that Kestrel chose itself and can do without. `tools` says whether the model calls
    tools itself, or is asked for its calls under a schema.
    """

    api: Literal["chat", "responses"] = "chat"
    limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    extra: Json = field(default_factory=dict)
    optional: tuple[str, ...] = ()
    tools: ToolMode = "native"


@dataclass(frozen=True)
class Request:
    """In schema mode the `tools` are described in the system prompt, and are not sent as tools."""

    system: tuple[Part, ...]
    tools: tuple[ToolSpec, ...]
    messages: tuple[Message, ...]
    max_tokens: int
    dialect: Dialect = field(default_factory=Dialect)

    @property
    def prompt(self) -> str:
        return "\n\n".join(part.text for part in self.system)

    def tokens(self) -> Counter[Purpose]:
        """An estimate of the input tokens that each purpose takes."""
        tokens: Counter[Purpose] = Counter()
        for part in self.system:
            tokens[part.purpose] += estimate_tokens_cached(part.text)
        for tool in self.tools if self.dialect.tools == "native" else ():
            tokens["coordination"] += estimate_tokens_cached(json.dumps(vars(tool))) * 2 // 3  # Punctuation merges.
        for message in self.messages:
            tokens[message.purpose] += MESSAGE_FRAME + estimate_tokens_cached(message.content)
            tokens["coordination"] += estimate_calls(message.tool_calls)
        return tokens

    @cached_property
    def size(self) -> int:
        """The sum of `tokens`, at less cost."""
        return replace(self, messages=()).tokens().total() + sum(map(attrgetter("size"), self.messages))


def tool_call_id(call: int, index: int) -> str:
    """Servers reuse ids and refuse each other's. Nine letters and digits, unique in the session, suit them all."""
    return f"{call:06x}{index:03x}"


def with_ids(calls: Iterable[ToolCall], call: int) -> tuple[ToolCall, ...]:
    return tuple(replace(use, id=tool_call_id(call, index)) for index, use in enumerate(calls))


MESSAGE_FRAME = 4
TOKEN = re.compile(r"[A-Za-z]{1,9}|\S|\n")


def estimate_tokens(text: str) -> int:
    """Tokens, roughly: one for a short word, and one for each digit, mark or character of another script."""
    return len(TOKEN.findall(text))


def estimate_growing(text: str) -> int:
    """For a reply that is counted again as it streams: only its last paragraph is new."""
    *earlier, last = text.split("\n\n")
    return sum(map(estimate_tokens_cached, earlier)) + 2 * len(earlier) + estimate_tokens(last)


def estimate_calls(calls: tuple[ToolCall, ...]) -> int:
    return sum(estimate_tokens_cached(call.name + call.arguments) for call in calls)


estimate_tokens_cached = lru_cache(maxsize=4096)(estimate_tokens)  # Every request repeats most of the one before.

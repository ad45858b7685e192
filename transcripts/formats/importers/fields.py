"""Read the fields that many formats share: a message's content, a tool call, a tool's definition and a time."""

import json
import unicodedata
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from ....frozen import Frozen
from ...events import storable
from ...requests import Json, ToolCall, ToolSpec
from ...values import adapter
from ..json_values import Value

# The `type` of a part that holds text, or reasoning, and the keys that it may hold it under.
TEXT_TYPES = ("text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal")
THINKING_TYPES = ("thinking", "reasoning")
TEXT_KEYS = ("text", "value", "content", "refusal", "thinking", "reasoning")
MEDIA_TYPES = ("image", "image_url", "input_image", "input_file", "computer_screenshot")


def as_text(value: Any) -> str:
    """Return a string as it is, null as "", and any other value as JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def normalise_name(name: Any) -> str:
    """Return a role or a type in lower case, without surrounding spaces."""
    return as_text(name).strip().lower()


def simplify(name: str) -> str:
    """Return a heading, a key or a role in the form that it is compared in, such as `ticketid` for "Ticket ID"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold())) or name


def unix_seconds(moment: datetime | None) -> float:
    """Return a time in Unix seconds, or 0 if there is none. A time without a zone is taken to be in UTC."""
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else 0.0


# A field that is text in most logs, and may be null, a number or an object in others.
Text = Annotated[str, BeforeValidator(as_text)]


class Content(Frozen):
    """A message's text, its reasoning, and the names of its other parts."""

    text: str = ""
    thinking: str = ""
    left_out: tuple[str, ...] = ()

    @classmethod
    def of_parts(cls, parts: list[Value]) -> "Content":
        """Return what some parts hold, or raise FormatError if a text part has no text."""
        texts = []
        thoughts = []
        left_out = []
        for part in parts:
            part_type = type_of(part)
            text = text_of(part)
            if part_type in TEXT_TYPES and text is None:
                raise part.error("this part of the message has no text")
            if part_type in TEXT_TYPES:
                texts.append(text)
            elif part_type in THINKING_TYPES and text is not None:
                thoughts.append(text)
            elif part_type in THINKING_TYPES and isinstance(part.get("thinking").data, list):  # As Mistral has it.
                thoughts += filter(None, map(text_of, part["thinking"].items()))
            else:
                left_out.append(name_part(part_type))
            left_out += ["a citation"] * count_citations(part)
        # Anthropic cuts a sentence into parts wherever a citation begins or ends.
        separator = "" if any(part.has_key("citations") and count_citations(part) for part in parts) else "\n"
        return cls(separator.join(filter(None, texts)), "\n".join(filter(None, thoughts)), tuple(left_out))

    @classmethod
    def of(cls, content: Value) -> "Content":
        """Return what a message's content holds, whether that is null, a string, a part or a list of parts."""
        return cls.of_parts(parts_of(content))

    @classmethod
    def of_result(cls, content: Value) -> "Content":
        """Return a tool's result. Anything but a list of typed parts with text or media is the tool's own JSON."""
        parts = parts_of(content)
        has_parts = isinstance(content.data, list) and all(part.has_key("type") for part in parts)
        if has_parts and any(map(is_content_part, parts)):
            return cls.of_parts(parts)
        return cls(content.validate(adapter(Text)))


def is_content_part(part: Value) -> bool:
    """Return whether an object is text or media for a model, and not just a tool's record that has such a `type`."""
    if type_of(part) in TEXT_TYPES:
        return text_of(part) is not None
    return type_of(part) in MEDIA_TYPES or part.get("source").has_key("type")


def is_blank(value: Value) -> bool:
    """Return whether a value is empty. Some servers write an absent object as one whose fields are all empty."""
    return not any(value.data.values()) if isinstance(value.data, dict) else not value.data


def parts_of(content: Value) -> list[Value]:
    """Return a message's content as a list of parts. A string is a part."""
    if content.data is None:
        return []
    return content.items() if isinstance(content.data, list) else [content]


def type_of(part: Value) -> str:
    """Return a part's type. One without a `type` is text if it has any, and is otherwise known by its first key."""
    if not isinstance(part.data, dict):
        return "text"
    if part.get("thought").data is True:  # As Gemini marks its reasoning.
        return "thinking"
    if part.get("type").data is not None:
        return normalise_name(part.data["type"])
    return "text" if text_of(part) is not None else next(iter(part.data), "text")


def text_of(part: Value) -> str | None:
    """Return the text in a part, or None if it has none. A number counts, as a customer may send just that."""
    candidates = [part.data.get(key) for key in TEXT_KEYS] if isinstance(part.data, dict) else [part.data]
    for candidate in candidates:
        text = candidate.get("value") if isinstance(candidate, dict) else candidate  # As in OpenAI's Assistants API.
        if isinstance(text, str | int | float):
            return storable(as_text(text))
    return None


def count_citations(part: Value) -> int:
    citations = part.first_of("citations", "annotations").data
    return len(citations) if isinstance(citations, list) else 0


def name_part(part_type: str) -> str:
    """Return the phrase that names a part which is left out."""
    return f"a part of type '{storable(part_type[:60])}'"


class FunctionCall(BaseModel):
    """A tool call, with its name and arguments either beside its id or under "function"."""

    id: Text = Field("", validation_alias=AliasChoices("call_id", "callId", "id"))
    name: str
    arguments: Text = Field("", validation_alias=AliasChoices("arguments", "args", "input", "parameters"))

    @model_validator(mode="before")
    @classmethod
    def flatten(cls, fields: Any) -> Any:
        return lift_function(fields)

    @property
    def tool_call(self) -> ToolCall:
        return ToolCall(self.id, self.name, self.arguments or "{}")


class ToolDefinition(BaseModel):
    """A tool that the model was offered. One that is built into a server may have only a type."""

    name: str = Field(validation_alias=AliasChoices("name", "type"))
    description: Text = ""
    parameters: Json | None = Field(None, validation_alias=AliasChoices("parameters", "input_schema", "inputSchema"))

    @model_validator(mode="before")
    @classmethod
    def flatten(cls, fields: Any) -> Any:
        return lift_function(fields)


def lift_function(fields: Any) -> Any:
    """Return an object with the fields that Chat Completions nests under "function" or "custom" at its top level."""
    nested = fields.get("function") or fields.get("custom") if isinstance(fields, dict) else None
    return fields | nested if isinstance(nested, dict) else fields


def read_tool_call(call: Value) -> ToolCall:
    """Return a tool call that is given as an object, or as a string that holds one."""
    return call.unpacked().validate(adapter(FunctionCall)).tool_call


def read_tools(tools: Value) -> tuple[ToolSpec, ...]:
    """Return the tools that are defined in a list, or in a string that holds one."""
    if not tools.data:
        return ()
    definitions = tools.unpacked().validate(adapter(list[ToolDefinition]))
    return tuple(ToolSpec(tool.name, tool.description, tool.parameters or {}) for tool in definitions)


def read_time(time: Value) -> float:
    """Return a time in Unix seconds, or 0 if it is null. It may be in ISO 8601, or in seconds or milliseconds."""
    return unix_seconds(time.validate(adapter(datetime))) if time.data else 0.0

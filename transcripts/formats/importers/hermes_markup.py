"""Read the tags in which Hermes-style training files write reasoning, tool calls and their results into the text."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from ....frozen import replace
from ...events import storable
from ..errors import FormatError
from ..json_values import Value
from .conversation import AgentMessage, ToolResult
from .fields import as_text, read_tool_call

THINKING = re.compile(r"\s*<think>(.*?)</think>", re.DOTALL)
# Markup in a block of code is only quoted. Glaive's <functioncall> runs to the end of the message.
CALL = re.compile(
    r"```.*?```|<tool_call>((?:(?!<tool_call>).)*?)(?:</tool_call>|\Z)|<functioncall>(.*)",
    re.DOTALL,
)
RESULT_TAG = re.compile(r"</?tool_response>")
LITERAL_ERRORS = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
ESCAPED_LINE_BREAK = r"\n"  # Hermes's own data set has these two characters just inside many tags.


def extract_markup(message: AgentMessage, place: Value) -> AgentMessage:
    """Return a message with its reasoning and tool calls taken out of its text. An invalid call stays as text."""
    tool_calls = []

    def take_call(match: re.Match[str]) -> str:
        fields = parse_literal(match[1] or match[2] or "")
        if isinstance(fields, dict):
            with suppress(FormatError):
                tool_calls.append(read_tool_call(Value(fields, place.document, place.path)))
                return ""
        return match[0]

    thinking = THINKING.match(message.text)
    text = CALL.sub(take_call, message.text[thinking.end() :] if thinking else message.text)
    if not (thinking or tool_calls):
        return message
    return replace(
        message,
        text=text.strip(),
        tool_calls=message.tool_calls or tuple(tool_calls),
        thinking=message.thinking or (thinking[1].strip() if thinking else ""),
    )


def split_results(result: ToolResult) -> list[ToolResult]:
    """Return a result for each <tool_response> in a tool's message, or the message itself if it has none."""
    bodies = RESULT_TAG.split(result.text)
    if len(bodies) == 1:
        return [result]
    texts = [unwrap_result(body) for body in map(strip_padding, bodies) if body] or [""]
    return [replace(result, text=texts[0]), *(replace(result, text=text, left_out=()) for text in texts[1:])]


def unwrap_result(body: str) -> str:
    """Return what a tool returned, without the tool's name that Hermes puts beside it."""
    fields = parse_literal(body)
    if isinstance(fields, dict) and fields.keys() - {"tool_call_id"} == {"name", "content"}:
        return storable(as_text(fields["content"]))
    return body


def strip_padding(body: str) -> str:
    return body.strip().removeprefix(ESCAPED_LINE_BREAK).removesuffix(ESCAPED_LINE_BREAK).strip()


def parse_literal(text: str) -> Any:
    """Return the value of JSON, or of a Python literal that stands for some, or None if the text is neither."""
    text = strip_padding(text)
    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)
    # A warning about backslashes would land on the screen.
    with warnings.catch_warnings(action="ignore"), suppress(*LITERAL_ERRORS):
        return json.loads(json.dumps(ast.literal_eval(text)))
    return None

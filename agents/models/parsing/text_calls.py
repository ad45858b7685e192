"""Parse tool calls that a model wrote as text: as JSON, after a header that names the tool, or as Python."""

import ast
import json
import re
from collections.abc import Sequence
from typing import Any

from ....transcripts.events import storable
from ....transcripts.requests import ToolCall
from .literals import PARSE_ERRORS, evaluate_literal, parse_python, parse_value, split_bracketed
from .repairs import match_tool_name

# The name of a tag that models put around tool calls, such as the `tool_call` of `<tool_call>`.
CALL_TAG = r"[|｜]?(?:tool[_▁]?calls?(?:[_▁][\w▁]+)?|tools|tool_use|function_?calls?|python_(?:tag|start|end))[|｜]?"
# The tags, code fences and white space that may come before, between and after calls.
WRAPPING = re.compile(
    rf"(?:\s+|</?{CALL_TAG}>|</function>|\[/?TOOL_CALLS\]|```\w*|<\|(?:call|end|eo[mt]_id|im_end)\|>)*", re.IGNORECASE
)
SEPARATOR = re.compile(r"\s*(?:[;,]|and\b)?")
# Everything that comes before a call's arguments. Each alternative has one group, which captures the tool's name.
HEADER = re.compile(
    r"<function(?:=|>| name=)\"?([\w.-]*)\"?(?:</function)?>?"  # Llama, Qwen
    r"|(?:<\|start\|>assistant|<\|channel\|>|commentary|analysis|\s)*to=(?:functions\.)?([\w.-]+)[^{]{0,80}"  # gpt-oss
    r"|([\w.-]+)(?:\[CALL_ID\]\w+)?(?:\[ARGS\]|\s*(?=\{))"  # Mistral
    rf"|(?:function<｜tool▁sep｜>)?([\w.:-]+)(?:<｜tool▁sep｜>|<{CALL_TAG}>|\s*```json)",  # DeepSeek, Kimi
    re.IGNORECASE,
)
PARAMETER_TAG = re.compile(
    r"\s*<parameter=\"?([^>\"]*)\"?>\n?(.*?)\n?(?:</parameter>|(?=<parameter=|</function>))", re.DOTALL
)
NAME_FIELD = re.compile(r"""["']name["']\s*:\s*["']([^"']*)""")
PROSE_START = re.compile(r"\w+ \w+")
BRACKETED_CALL_START = re.compile(r"[\[{]|[\w.]+\(")
PYTHON_CALL_START = re.compile(r"\[?\s*[\w.]+\(")
NON_ARGUMENT_KEYS = ("name", "tool", "function", "type", "id")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")


def read_calls(text: str, tool_names: Sequence[str], is_tagged: bool) -> tuple[list[ToolCall], str]:
    """Return the tool calls that a text starts with, and the text after them.

    `is_tagged` means that the text has a marker, such as `<tool_call>`, that models use only for calls. Without one, a
    call must name a known tool or have exactly the shape of a call. A tool's definition is skipped. If nothing can be
    parsed, the text comes back unchanged.
    """
    calls: list[ToolCall] = []
    while True:
        candidate = strip_prefix(WRAPPING, text)
        candidate = strip_prefix(SEPARATOR, candidate)
        candidate = strip_prefix(WRAPPING, candidate)
        try:
            if header := HEADER.match(candidate):
                new_calls, text = read_call_with_header(header, candidate)
            else:
                new_calls, text = read_bracketed_calls(candidate, tool_names, is_tagged)
        except PARSE_ERRORS:
            return calls, text
        calls += new_calls
        # Remove the closing tags, but keep the white space between them and any text that follows.
        closing_tags = text.removesuffix(strip_prefix(WRAPPING, text)).rstrip()
        text = text.removeprefix(closing_tags)


def strip_prefix(pattern: re.Pattern[str], text: str) -> str:
    prefix = pattern.match(text)
    return text[prefix.end() :] if prefix else text


def read_malformed_call(text: str, tool_names: Sequence[str], is_tagged: bool) -> list[ToolCall]:
    """Return a list of one call for text that tries to be a call but cannot be parsed, and an empty list for prose.

    The whole text becomes the call's arguments, so that the call fails and the model is told what is wrong.
    """
    body = strip_prefix(WRAPPING, text)
    name_match = HEADER.match(body) or NAME_FIELD.search(body, endpos=200)
    name = captured_name(name_match) if name_match else ""
    is_prose = PROSE_START.match(body) and not name_match
    if is_prose or not (is_tagged or match_tool_name(name, tool_names)):
        return []
    return [ToolCall("", name, text)]


def captured_name(match: re.Match[str]) -> str:
    """Return the tool name from whichever group of a match captured it."""
    return "".join(match.groups(""))


def read_call_with_header(header: re.Match[str], text: str) -> tuple[list[ToolCall], str]:
    """Return the call that starts with a header, and the text after it. Its arguments are JSON or <parameter> tags."""
    name = captured_name(header)
    rest = text[header.end() :].lstrip()
    if rest.startswith("{"):
        source, rest = split_bracketed(rest)
        return [make_call(name, parse_value(source))], rest
    arguments = {}
    while parameter := PARAMETER_TAG.match(rest):
        arguments[parameter[1]] = parameter[2]
        rest = rest[parameter.end() :]
    has_only_header = not arguments and not rest.startswith("</")
    has_unclosed_parameter = rest.lstrip().startswith("<parameter")
    if has_only_header or has_unclosed_parameter:
        raise ValueError("the arguments are unfinished")
    return [make_call(name, arguments)], rest


def read_bracketed_calls(text: str, tool_names: Sequence[str], is_tagged: bool) -> tuple[list[ToolCall], str]:
    """Return the call or list of calls, in JSON or Python, that a text starts with, and the text after it."""
    if not BRACKETED_CALL_START.match(text):
        raise ValueError("no call begins here")
    source, rest = split_bracketed(text)
    if PYTHON_CALL_START.match(source):
        return parse_python_calls(source, tool_names, is_tagged), rest
    value = parse_value(source)
    if isinstance(value, dict):
        value = value.get("tool_calls", [value])
    entries = map(without_envelope, value)
    calls = [call_from_json(entry, tool_names, is_tagged) for entry in entries if not is_tool_definition(entry)]
    return calls, rest


def without_envelope(entry: Any) -> Any:
    """Return the call inside OpenAI's `{"type": "function", "function": ...}`, or any other value unchanged."""
    if isinstance(entry, dict) and isinstance(entry.get("function"), dict):
        return entry["function"]
    return entry


def is_tool_definition(entry: Any) -> bool:
    """Return whether a JSON value describes a tool instead of calling it. A model may copy one from its prompt."""
    return isinstance(entry, dict) and "description" in entry and "parameters" in entry


def call_from_json(entry: Any, tool_names: Sequence[str], is_tagged: bool) -> ToolCall:
    """Return the call that a JSON value stands for, or raise ValueError.

    The arguments may be under one of `ARGUMENT_KEYS`, or directly beside the tool's name.
    """
    if not isinstance(entry, dict):
        raise ValueError("it is not an object")
    name = entry.get("name") or entry.get("tool") or entry.get("function")
    if not isinstance(name, str):
        raise ValueError("it names no tool")
    other_fields = {key: value for key, value in entry.items() if key not in NON_ARGUMENT_KEYS}
    is_shaped_like_a_call = other_fields.keys() in ({"arguments"}, {"parameters"})
    if not (is_tagged or match_tool_name(name, tool_names) or is_shaped_like_a_call):
        raise ValueError("it is some other JSON")
    for key in ARGUMENT_KEYS:
        if key in other_fields:
            return make_call(name, other_fields[key])
    return make_call(name, other_fields)


def parse_python_calls(source: str, tool_names: Sequence[str], is_tagged: bool) -> list[ToolCall]:
    """Parse `f(a=1)` or `[f(a=1), g()]`, without running anything."""
    tree = parse_python(source)
    nodes = tree.elts if isinstance(tree, ast.List) else [tree]
    calls = []
    for node in nodes:
        if not isinstance(node, ast.Call):
            raise ValueError("it is not a call")
        name = ast.unparse(node.func).removesuffix(".call")
        if not (is_tagged or match_tool_name(name, tool_names)):
            raise ValueError("it names no tool")
        calls.append(make_call(name, python_arguments(node)))
    return calls


def python_arguments(node: ast.Call) -> object:
    """Return a Python call's arguments as a dict, or as a list of all their values if any is positional."""
    keyword_arguments = {keyword.arg: evaluate_literal(keyword.value) for keyword in node.keywords}
    if not node.args:
        return keyword_arguments
    positional_arguments = [evaluate_literal(argument) for argument in node.args]
    return [*positional_arguments, *keyword_arguments.values()]


def make_call(name: str, arguments: object) -> ToolCall:
    """Return a tool call with no id. Arguments that are not already a string are encoded as JSON."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return ToolCall("", storable(name), storable(text))

"""Read tool calls that a model wrote as text: in JSON, after a header that names the tool, or as Python."""

import ast
import json
import re
from collections.abc import Sequence
from typing import Any

from ....transcripts.events import storable
from ....transcripts.requests import ToolCall
from .literals import UNREADABLE, parse_python, python_value, read_value, split_bracketed
from .repairs import offered_name

CALL_TAG = r"[|｜]?(?:tool[_▁]?calls?(?:[_▁][\w▁]+)?|tools|tool_use|function_?calls?|python_(?:tag|start|end))[|｜]?"
# What may stand before, between and after calls.
WRAPPING = re.compile(
    rf"(?:\s+|</?{CALL_TAG}>|</function>|\[/?TOOL_CALLS\]|```\w*|<\|(?:call|end|eo[mt]_id|im_end)\|>)*", re.IGNORECASE
)
SEPARATOR = re.compile(r"\s*(?:[;,]|and\b)?")
# A tool's name, in the one group that matches, and all that stands before its arguments.
HEADER = re.compile(
    r"<function(?:=|>| name=)\"?([\w.-]*)\"?(?:</function)?>?"  # Llama, Qwen
    r"|(?:<\|start\|>assistant|<\|channel\|>|commentary|analysis|\s)*to=(?:functions\.)?([\w.-]+)[^{]{0,80}"  # gpt-oss
    r"|([\w.-]+)(?:\[CALL_ID\]\w+)?(?:\[ARGS\]|\s*(?=\{))"  # Mistral
    rf"|(?:function<｜tool▁sep｜>)?([\w.:-]+)(?:<｜tool▁sep｜>|<{CALL_TAG}>|\s*```json)",  # DeepSeek, Kimi
    re.IGNORECASE,
)
PARAMETER = re.compile(
    r"\s*<parameter=\"?([^>\"]*)\"?>\n?(.*?)\n?(?:</parameter>|(?=<parameter=|</function>))", re.DOTALL
)
NAME_FIELD = re.compile(r"""["']name["']\s*:\s*["']([^"']*)""")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")


def read_calls(text: str, tools: Sequence[str], marked: bool) -> tuple[list[ToolCall], str]:
    """Return the calls that a text opens with, and the text after them.

    Unless a text is `marked` as a call, it must name one of `tools` or have a call's exact shape. A tool's definition
    is passed over. If nothing can be read, the text comes back unchanged.
    """
    calls: list[ToolCall] = []
    while True:
        rest = after(WRAPPING, after(SEPARATOR, after(WRAPPING, text)))
        try:
            found, text = headed_call(rest) if HEADER.match(rest) else bracketed_calls(rest, tools, marked)
        except UNREADABLE:
            return calls, text
        calls += found
        wrapping = text.removesuffix(after(WRAPPING, text))
        text = text.removeprefix(wrapping.rstrip())


def after(pattern: re.Pattern[str], text: str) -> str:
    """Return a text without any match of a pattern that it opens with."""
    opening = pattern.match(text)
    return text[opening.end() :] if opening else text


def broken_call(text: str, tools: Sequence[str], marked: bool) -> list[ToolCall]:
    """Return a call that cannot be read, with its text as the arguments, so that the model is told what is wrong."""
    body = after(WRAPPING, text)
    named = HEADER.match(body) or NAME_FIELD.search(body, endpos=200)
    name = "".join(named.groups("")) if named else ""
    is_prose = re.match(r"\w+ \w+", body) and not named
    if is_prose or not (marked or offered_name(name, tools)):
        return []
    return [ToolCall("", name, text)]


def headed_call(text: str) -> tuple[list[ToolCall], str]:
    """Read a tool's name, and then its arguments as a JSON object or in <parameter> tags."""
    header = HEADER.match(text)
    assert header is not None
    name = "".join(header.groups(""))
    rest = text[header.end() :].lstrip()
    if rest.startswith("{"):
        source, rest = split_bracketed(rest)
        return [as_call(name, read_value(source))], rest
    arguments = {}
    while parameter := PARAMETER.match(rest):
        arguments[parameter[1]] = parameter[2]
        rest = rest[parameter.end() :]
    if not (arguments or rest.startswith("</")) or rest.lstrip().startswith("<parameter"):
        raise ValueError("the arguments are unfinished")
    return [as_call(name, arguments)], rest


def bracketed_calls(text: str, tools: Sequence[str], marked: bool) -> tuple[list[ToolCall], str]:
    """Read one call or a list of them, in JSON or in Python."""
    if not re.match(r"[\[{]|[\w.]+\(", text):
        raise ValueError("no call begins here")
    source, rest = split_bracketed(text)
    if re.match(r"\[?\s*[\w.]+\(", source):
        return python_calls(source, tools, marked), rest
    value = read_value(source)
    if isinstance(value, dict):
        value = value.get("tool_calls", [value])
    entries = map(without_envelope, value)
    return [json_call(entry, tools, marked) for entry in entries if not is_definition(entry)], rest


def without_envelope(entry: Any) -> Any:
    """Take a call out of OpenAI's `{"type": "function", "function": ...}`."""
    return entry["function"] if isinstance(entry, dict) and isinstance(entry.get("function"), dict) else entry


def is_definition(entry: Any) -> bool:
    """Whether some JSON describes a tool, as a model may copy from its prompt, and does not call it."""
    return isinstance(entry, dict) and {"description", "parameters"} <= entry.keys()


def json_call(entry: Any, tools: Sequence[str], marked: bool) -> ToolCall:
    name = entry.get("name") or entry.get("tool") or entry.get("function") if isinstance(entry, dict) else None
    if not isinstance(name, str):
        raise ValueError("it names no tool")
    others = {key: value for key, value in entry.items() if key not in ("name", "tool", "function", "type", "id")}
    is_shaped_like_a_call = others.keys() in ({"arguments"}, {"parameters"})
    if not (marked or offered_name(name, tools) or is_shaped_like_a_call):
        raise ValueError("it is some other JSON")
    return as_call(name, next((others[key] for key in ARGUMENT_KEYS if key in others), others))


def python_calls(source: str, tools: Sequence[str], marked: bool) -> list[ToolCall]:
    """Read `f(a=1)` or `[f(a=1), g()]`. Nothing is run. Arguments that have no names become a list."""
    tree = parse_python(source)
    calls = []
    for node in tree.elts if isinstance(tree, ast.List) else [tree]:
        if not isinstance(node, ast.Call):
            raise ValueError("it is not a call")
        name = ast.unparse(node.func).removesuffix(".call")
        if not (marked or offered_name(name, tools)):
            raise ValueError("it names no tool")
        named = {keyword.arg: python_value(keyword.value) for keyword in node.keywords}
        calls.append(as_call(name, [*map(python_value, node.args), *named.values()] if node.args else named))
    return calls


def as_call(name: str, arguments: object) -> ToolCall:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return ToolCall("", storable(name), storable(text))

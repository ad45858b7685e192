"""Repair a tool call whose meaning is plain but whose form is wrong. Any other fault is left for the tool to report."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ....transcripts.events import storable
from ....transcripts.requests import Json, ToolCall, ToolSpec
from ....transcripts.values import Repair
from .literals import UNREADABLE, is_json, read_value

# What gpt-oss and others put round a tool's name. `json` is left over from a control token that a server took out.
NAME_AFFIXES = re.compile(r"\A(?:functions|tools?|default_api)[./:]|<\|.*|:\d+\Z|json\Z", re.DOTALL)
FENCE = re.compile(r"\A```\w*|```\Z")


def repair_call(call: ToolCall, tools: Sequence[ToolSpec]) -> tuple[ToolCall, list[Repair]]:
    """Return the call as its tool would take it, and what had to be repaired."""
    repairs = []
    parameters = {tool.name: tool.parameters for tool in tools}
    name = offered_name(call.name, list(parameters))
    if name is None:
        return call, []
    if name != call.name:
        repairs.append(Repair("tool_name", call.name))
    arguments = repair_arguments(call.arguments, parameters[name])
    if arguments != call.arguments:
        repairs.append(Repair("arguments", call.arguments))
    return replace(call, name=name, arguments=arguments), repairs


def offered_name(name: str, tools: Sequence[str]) -> str | None:
    """Return the one tool that a name stands for, if there is one."""
    return spelling_of(name, tools) or spelling_of(NAME_AFFIXES.sub("", name), tools)


def spelling_of(word: str, names: Iterable[object]) -> str | None:
    """Return the one name that differs from a word by no more than letter case, spaces, hyphens and underscores."""
    words = [name for name in names if isinstance(name, str)]
    if word in words:
        return word
    alike = [name for name in words if letters(name) == letters(word)]
    return alike[0] if len(alike) == 1 else None


def letters(word: str) -> str:
    return re.sub(r"[\s_-]", "", word).casefold()


def repair_arguments(arguments: str, parameters: Json) -> str:
    """Return arguments as the JSON object that a schema asks for, or unchanged if they are that or cannot be."""
    if not arguments.strip():
        return arguments
    try:
        value = read_value(FENCE.sub("", arguments.strip()).strip())
        fitted = fit({} if decoded(value) in (None, "", []) else value, parameters)
        is_unchanged = fitted == value and is_json(arguments)
        if is_unchanged or not isinstance(fitted, dict):
            return arguments
        return storable(json.dumps(fitted, ensure_ascii=False))
    except UNREADABLE:
        return arguments


def fit(value: Any, schema: Json) -> Any:
    """Return a value in the type that a schema asks for, as far as that takes no guess."""
    choices = [choice for choice in schema.get("anyOf", [schema]) if choice.get("type") != "null"]
    if len(choices) != 1 or value is None:
        return value
    schema = choices[0]
    kind = schema.get("type")
    if kind in ("object", "array", "number", "integer", "boolean"):
        value = decoded(value)
    if kind == "object":
        return fit_object(value, schema)
    if kind == "array":
        return fit_array(value, schema.get("items", {}))
    if kind == "string" and type(value) is int:
        value = str(value)
    if kind == "string" and isinstance(value, str):
        return spelling_of(value, schema.get("enum", ())) or value
    return value


def fit_object(value: Any, schema: Json) -> Any:
    """Fit each property. A null for an optional one leaves it out, and values without names are taken in order."""
    properties: Json = schema.get("properties", {})
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        value = value[0]
    if isinstance(value, list) and [wanted.get("type") for wanted in properties.values()] == ["array"]:
        value = [value]
    if isinstance(value, list) and len(value) <= len(properties):
        value = dict(zip(properties, value, strict=False))
    if not isinstance(value, dict):
        return value
    fitted = {}
    for key, given in value.items():
        name = spelling_of(key, properties) or key
        wanted = properties.get(name, {})
        if given is not None or name in schema.get("required", ()) or "anyOf" in wanted:
            fitted[name] = fit(given, wanted)
    return fitted


def fit_array(value: Any, items: Json) -> Any:
    """Fit each item. Text that is no list is one item, or several names from an enum with commas between them."""
    if isinstance(value, str) and "enum" in items:
        value = re.findall(r"[^,\s\[\]][^,\[\]]*", value)
    elif isinstance(value, str | dict):
        value = [value]
    return [fit(item, items) for item in value] if isinstance(value, list | tuple) else value


def decoded(value: Any) -> Any:
    """Take a value out of however many strings it has been encoded in."""
    while isinstance(value, str):
        try:
            value = read_value(value.strip())
        except UNREADABLE:
            break
    return value

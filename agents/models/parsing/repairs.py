"""Repair a tool call whose meaning is clear but whose form is wrong. Any other error is left for the tool to report."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from ....frozen import replace
from ....transcripts.events import storable
from ....transcripts.requests import Json, ToolCall, ToolSpec
from ....transcripts.values import Repair
from .literals import PARSE_ERRORS, is_json, parse_value

# What gpt-oss and others put around a tool's name. `json` is left over from a control token that a server removed.
NAME_AFFIXES = re.compile(r"\A(?:functions|tools?|default_api)[./:]|<\|.*|:\d+\Z|json\Z", re.DOTALL)
CODE_FENCE = re.compile(r"\A```\w*|```\Z")
COMMA_SEPARATED_ITEM = re.compile(r"[^,\s\[\]][^,\[\]]*")


def repair_call(call: ToolCall, tools: Sequence[ToolSpec]) -> tuple[ToolCall, list[Repair]]:
    """Return the call in the form that its tool takes, and the repairs made. A call to an unknown tool is unchanged."""
    schemas = {tool.name: tool.parameters for tool in tools}
    name = match_tool_name(call.name, list(schemas))
    if name is None:
        return call, []
    repairs = []
    if name != call.name:
        repairs.append(Repair("tool_name", call.name))
    arguments = repair_arguments(call.arguments, schemas[name])
    if arguments != call.arguments:
        repairs.append(Repair("arguments", call.arguments))
    return replace(call, name=name, arguments=arguments), repairs


def match_tool_name(name: str, tool_names: Sequence[str]) -> str | None:
    """Return the tool name that a model meant by `name`, or None unless exactly one fits."""
    return match_name(name, tool_names) or match_name(NAME_AFFIXES.sub("", name), tool_names)


def match_name(word: str, candidates: Iterable[object]) -> str | None:
    """Return the candidate that equals a word but for case, spaces, hyphens and underscores, if exactly one does."""
    names = [candidate for candidate in candidates if isinstance(candidate, str)]
    if word in names:
        return word
    matches = [name for name in names if normalize_name(name) == normalize_name(word)]
    return matches[0] if len(matches) == 1 else None


def normalize_name(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def repair_arguments(arguments: str, schema: Json) -> str:
    """Return arguments as the JSON object that a schema asks for, or unchanged if they already are or cannot be."""
    if not arguments.strip():
        return arguments
    try:
        value = parse_value(CODE_FENCE.sub("", arguments.strip()).strip())
        means_no_arguments = decode_nested(value) in (None, "", [])
        coerced = coerce({} if means_no_arguments else value, schema)
        was_already_valid = coerced == value and is_json(arguments)
        if was_already_valid or not isinstance(coerced, dict):
            return arguments
        return storable(json.dumps(coerced, ensure_ascii=False))
    except PARSE_ERRORS:
        return arguments


def coerce(value: Any, schema: Json) -> Any:
    """Convert a value to the type that a JSON schema asks for, as far as that needs no guessing."""
    alternatives = [option for option in schema.get("anyOf", [schema]) if option.get("type") != "null"]
    if len(alternatives) != 1 or value is None:
        return value
    schema = alternatives[0]
    expected_type = schema.get("type")
    if expected_type in ("object", "array", "number", "integer", "boolean"):
        value = decode_nested(value)
    if expected_type == "object":
        return coerce_object(value, schema)
    if expected_type == "array":
        return coerce_array(value, schema.get("items", {}))
    if expected_type == "string" and type(value) is int:
        value = str(value)
    if expected_type == "string" and isinstance(value, str):
        return match_name(value, schema.get("enum", ())) or value
    return value


def coerce_object(value: Any, schema: Json) -> Any:
    """Coerce the name and value of each property. A null is dropped if its property is optional and not nullable."""
    properties: Json = schema.get("properties", {})
    if isinstance(value, list):
        value = list_to_object(value, properties)
    if not isinstance(value, dict):
        return value
    coerced = {}
    for key, property_value in value.items():
        name = match_name(key, properties) or key
        property_schema = properties.get(name, {})
        if property_value is not None or name in schema.get("required", ()) or "anyOf" in property_schema:
            coerced[name] = coerce(property_value, property_schema)
    return coerced


def list_to_object(values: list[Any], properties: Json) -> Json | list[Any]:
    """Return the object that a model meant by a list, or the list itself if it has too many values.

    The list may wrap the object, be the value of its only property, or give the properties' values in order.
    """
    if len(values) == 1 and isinstance(values[0], dict):
        return values[0]
    property_types = [schema.get("type") for schema in properties.values()]
    if property_types == ["array"]:
        values = [values]
    if len(values) <= len(properties):
        return dict(zip(properties, values, strict=False))
    return values


def coerce_array(value: Any, item_schema: Json) -> Any:
    """Coerce each item. A lone string or object is one item, but a string of enum names is split at its commas."""
    if isinstance(value, str) and "enum" in item_schema:
        value = COMMA_SEPARATED_ITEM.findall(value)
    elif isinstance(value, str | dict):
        value = [value]
    if not isinstance(value, list | tuple):
        return value
    return [coerce(item, item_schema) for item in value]


def decode_nested(value: Any) -> Any:
    """Parse a value that has been encoded as a string, however many times over."""
    while isinstance(value, str):
        try:
            value = parse_value(value.strip())
        except PARSE_ERRORS:
            break
    return value

"""Read the template of a bot's request, and fill in its placeholders, such as `{{message}}`.

A template is parsed before it is filled, and filled in one pass. So a customer's text is only ever the content of a
JSON string, and a placeholder in that text is left as it is.
"""

import json
import re
from collections.abc import Mapping

from pydantic import JsonValue

PLACEHOLDER = re.compile(r"\{\{\s*([^{}\"]*?)\s*\}\}")
STRING_OR_BARE_PLACEHOLDER = re.compile(rf'("(?:[^"\\]|\\.)*")|{PLACEHOLDER.pattern}')
PLACEHOLDERS = ("message", "messages", "history", "conversation_id", "session")


def parse_template(template: object) -> object:
    """Return a TOML table as it is, and a string parsed as JSON in which a placeholder need not be in quotes."""
    if not isinstance(template, str):
        return template
    quoted = STRING_OR_BARE_PLACEHOLDER.sub(lambda match: match[1] or json.dumps(match[0]), template)
    try:
        return json.loads(quoted)
    except json.JSONDecodeError as error:
        raise ValueError(f"this is not valid JSON ({error.msg}, on line {error.lineno} of the template)") from None
    except RecursionError:
        raise ValueError("this is nested too deeply") from None


def placeholders_in(template: JsonValue) -> set[str]:
    """Return the names of a template's placeholders, in lower case."""
    match template:
        case str():
            return {name.lower() for name in PLACEHOLDER.findall(template)}
        case dict():
            return placeholders_in(list(template.values()))
        case list():
            return {name for item in template for name in placeholders_in(item)}
    return set()


def fill(template: JsonValue, values: Mapping[str, JsonValue]) -> JsonValue:
    """Return a template with its placeholders replaced.

    A string that is one placeholder becomes that value, whatever its type. Its key is left out if the value is None.
    """
    match template:
        case str():
            whole = PLACEHOLDER.fullmatch(template)
            return values[whole[1].lower()] if whole else fill_text(template, values)
        case dict():
            filled = {key: fill(item, values) for key, item in template.items()}
            return {key: item for key, item in filled.items() if item is not None or template[key] is None}
        case list():
            return [fill(item, values) for item in template]
    return template


def fill_text(template: str, values: Mapping[str, JsonValue]) -> str:
    """Return a text with its placeholders replaced. A value that is not text is written as JSON, and None as ""."""

    def as_text(match: re.Match[str]) -> str:
        value = values[match[1].lower()]
        if value is None:
            return ""
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    return PLACEHOLDER.sub(as_text, template)

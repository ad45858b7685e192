"""Find values in a JSON response by a path such as `choices.0.message.content`."""

import re
from collections.abc import Iterator

from pydantic import JsonValue

INDEX = re.compile(r"-?[0-9]{1,9}")
EVERY_ITEM = "*"
MAX_KEYS_SHOWN = 8
MAX_KEY_LENGTH = 40


def steps_of(path: str) -> list[str]:
    """Return a path's keys and indexes. `$.a[0].b` is the same as `a.0.b`, and `$` is the whole response."""
    steps = re.findall(r"[^.\[\]]+", path.strip())
    return steps[1:] if steps[:1] == ["$"] else steps


def values_at(data: JsonValue, path: str) -> list[JsonValue]:
    """Return the values at a path, which are none if it is missing, and may be several if it has a `*`."""
    values = [data]
    for step in steps_of(path):
        values = [child for value in values for child in children_of(value, step)]
    return values


def children_of(value: JsonValue, step: str) -> Iterator[JsonValue]:
    """Yield what one step of a path leads to. A key in another letter case will do, if none matches exactly."""
    if isinstance(value, dict) and step in value:
        yield value[step]
    elif isinstance(value, dict):
        yield from (child for key, child in value.items() if key.lower() == step.lower())
    elif isinstance(value, list) and step == EVERY_ITEM:
        yield from value
    elif isinstance(value, list) and INDEX.fullmatch(step) and -len(value) <= int(step) < len(value):
        yield value[int(step)]


def describe_nearest(data: JsonValue, path: str) -> str:
    """Describe the last value that a path reaches, as in "`data` has the keys id, text"."""
    reached: list[str] = []
    for step in steps_of(path):
        children = list(children_of(data, step))
        if not children:
            break
        data = children[0]
        reached.append(step)
    where = f"`{'.'.join(reached)}`" if reached else "the response"
    if isinstance(data, dict) and data:
        return f"{where} has the keys {', '.join(key[:MAX_KEY_LENGTH] for key in list(data)[:MAX_KEYS_SHOWN])}"
    if isinstance(data, list):
        return f"{where} is a list of {len(data):,}"
    return f"{where} is a single value" if data else f"{where} is empty"

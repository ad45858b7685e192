"""Pick out what is stored of an event or a state: the fields that do not have their default values.

Pydantic could do it, but would first build a schema for each class, which takes several times as long as a turn.
"""

from collections.abc import Mapping
from dataclasses import MISSING, fields
from functools import cache

from ...frozen import Frozen
from ..events import Stamp

SCALAR_TYPES = frozenset({str, int, float, bool, type(None)})


def stored_fields(instance: Frozen) -> dict[str, object]:
    """Return the fields that differ from their defaults, at every depth. Those of `Stamp` have columns of their own."""
    values = vars(instance)
    cls: type = type(instance)
    return {name: stored_value(values[name]) for name, default in defaults_of(cls) if values[name] != default}


def stored_value(value: object) -> object:
    """Return a field's value, with each dataclass in it replaced by its stored fields."""
    if type(value) in SCALAR_TYPES:
        return value
    match value:
        case Frozen():
            return stored_fields(value)
        case tuple() | list():
            return [stored_value(item) for item in value]
        case Mapping():
            return {key: stored_value(item) for key, item in value.items()}
    return value


@cache
def defaults_of(cls: type) -> list[tuple[str, object]]:
    """Return the name and the default of each field that may be stored. A required one has MISSING."""
    stamp_fields = fields(Stamp)
    return [
        (field.name, field.default if field.default_factory is MISSING else field.default_factory())
        for field in fields(cls)
        if field not in stamp_fields
    ]

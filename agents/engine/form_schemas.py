"""The JSON schemas in which a model fills in a form, and the parsing of what it writes."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date

from pydantic import BaseModel, TypeAdapter

from ...policies.calculation import Value
from ...transcripts.requests import Json, ToolSpec
from ...transcripts.values import StatedFact
from ..forms import ANOTHER_CASE, CHECK_TOOL, FILL_IN_TOOL, NOT_STATED, QUOTATION, SAME_CASE, Field, Form
from ..models.parsing.repairs import coerce
from .structured import Schema, closed_object

JSON_OBJECT = TypeAdapter(Json)


class WrittenForm(BaseModel, defer_build=True):
    """A form as the model wrote it."""

    about: str = SAME_CASE
    facts: list[Json]


def listing_schema(fields: Iterable[Field], max_entries: int, earlier: Collection[str] = ()) -> Schema[WrittenForm]:
    """Return the schema for a list of entries, each of which is a quotation and one fact.

    `earlier` names the facts that the form already has, which an entry may withdraw.
    """
    entries = []
    for field in fields:
        value = or_not_stated(field) if field.name in earlier else field.schema
        entries.append(closed_object({QUOTATION: {"type": "string"}, field.name: value}))
    properties: Json = {"facts": {"type": "array", "items": {"anyOf": entries}, "maxItems": max_entries}}
    outline = f'"facts": [{{"{QUOTATION}": ..., FACT: VALUE}}, ...]'
    if earlier:
        properties["about"] = {"type": "string", "enum": [SAME_CASE, ANOTHER_CASE]}
        outline += ', "about": ...'
    spec = ToolSpec(FILL_IN_TOOL, "Record what the customer has stated.", closed_object(properties))
    return Schema(spec, WrittenForm.model_validate_json, f"Answer with only JSON: {{{outline}}}")


def checking_schema(fields: Sequence[Field]) -> Schema[Json]:
    """Return the schema for a value of each of some fields, unless it is not stated."""
    properties = {field.name: or_not_stated(field) for field in fields}
    spec = ToolSpec(CHECK_TOOL, "Record the value of each fact.", closed_object(properties))
    outline = ", ".join(f'"{name}": ...' for name in properties)
    return Schema(spec, JSON_OBJECT.validate_json, f"Answer with only JSON: {{{outline}}}")


def or_not_stated(field: Field) -> Json:
    return {"anyOf": [field.schema, {"type": "string", "enum": [NOT_STATED]}]}


def read_entries(form: Form, entries: Sequence[Json]) -> Iterator[StatedFact]:
    """Yield each of a form's facts that an entry gives a valid value for. One that is "not stated" has None."""
    for entry in entries:
        quotation = str(entry.get(QUOTATION) or "")
        for name, written in entry.items():
            if name not in form.fields:
                continue
            value = read_value(form.fields[name], written, quotation)
            if value is not None or is_not_stated(written):
                yield StatedFact(name, value, quotation)


def is_not_stated(written: object) -> bool:
    return isinstance(written, str) and written.strip().casefold() == NOT_STATED


def read_value(field: Field, written: object, quotation: str) -> Value | None:
    """Return the value that a model wrote for a fact, in the fact's unit, or None if the fact cannot have it."""
    if isinstance(written, bool):
        return written if field.is_boolean else None
    value = coerce(written, field.schema)
    if field.schema["type"] != "string":
        is_number = type(value) in (int, float) and math.isfinite(value)
        fits_type = is_number and (field.schema["type"] == "number" or value == int(value))
        return field.in_own_unit(value, quotation) if fits_type else None
    if not isinstance(value, str) or is_not_stated(value):
        return None
    if field.choices:
        return field.choices.get(value)
    return read_date(value) if field.schema.get("format") == "date" else value.strip() or None


def read_date(written: str) -> str | None:
    try:
        return date.fromisoformat(written.strip()).isoformat()
    except ValueError:
        return None

"""A form holds the facts that one of a store's calculations takes, each with the customer's words for it."""

import inspect
import json
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from enum import EnumType
from functools import lru_cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from ..frozen import Frozen
from ..policies.calculation import Value
from ..policies.tools import StoreTool
from ..transcripts.grading.answers.amounts import numbers_in
from ..transcripts.grading.quotations import words_of
from ..transcripts.requests import Json
from ..transcripts.values import StatedFact
from .form_units import convert, converted_amounts, correct_rough_conversion
from .signatures import arguments_model

SCHEMAS_BY_TYPE: dict[object, Json] = {
    int: {"type": "integer"},
    float: {"type": "number"},
    Decimal: {"type": "number"},
    str: {"type": "string"},
    date: {"type": "string", "format": "date"},
}
YES_OR_NO = {"yes": True, "no": False}
# The key of an entry's quotation. Its other key is the name of a fact.
QUOTATION = "quotation"
# The tools with which a model fills in a form and then checks it.
FILL_IN_TOOL = "fill_in_form"
CHECK_TOOL = "check_form"
# Whether a message goes on with the facts of the form before it.
SAME_CASE = "the same case"
ANOTHER_CASE = "another case"
# What a model writes in place of a value that the customer has not given, or has withdrawn.
NOT_STATED = "not stated"

Facts = dict[str, StatedFact]


class Field(Frozen):
    """One fact on a form. If it has only a few values, `choices` holds them by the labels that the model sees."""

    name: str
    meaning: str
    schema: Json
    choices: Mapping[str, Value]
    is_required: bool

    def __str__(self) -> str:
        return f"{self.name}: {self.question}"

    @property
    def question(self) -> str:
        """The fact's meaning, with its choices."""
        return f"{self.meaning} ({', '.join(self.choices)})" if self.choices else self.meaning

    def label_of(self, value: Value | None) -> Value | None:
        """Return a value as the model writes it."""
        return next((label for label, choice in self.choices.items() if choice == value), value)

    @property
    def is_boolean(self) -> bool:
        return any(isinstance(value, bool) for value in self.choices.values())

    def has_choice_in(self, message: str) -> bool:
        """Return whether a message has the label of one of the choices. Yes, no and numbers are too common to count."""
        words = words_of(message)
        return any(words_of(label) in words for label in self.choices if label not in YES_OR_NO and not label.isdigit())

    def in_own_unit(self, value: float, quotation: str) -> float | None:
        """Return a number, converted exactly if its quotation is in another unit.

        Return None if its unit is in doubt, or if the fact is a whole number and the result is not.
        """
        if self.schema["type"] == "number":
            value = correct_rough_conversion(value, self.meaning, quotation)
        converted = convert(value, self.meaning, quotation)
        if converted is None or converted == value:
            return converted
        if converted == int(converted):
            return int(converted)
        return None if self.schema["type"] == "integer" else converted

    def is_spelt_out(self, value: Value, quotation: str) -> bool:
        """Return whether a quotation contains the value itself: the same number or amount, or the words of its label.

        A Boolean never counts, because "opened" is also in "never opened".
        """
        if self.schema["type"] != "string":
            converted = (amount.value for amount in converted_amounts(self.meaning, quotation))
            return value in (*numbers_in(quotation), *converted)
        return not self.is_boolean and words_of(str(self.label_of(value))) in words_of(quotation)


class Form(Frozen):
    """The facts that a calculation takes, by name."""

    calculation: StoreTool
    fields: Mapping[str, Field]

    @property
    def name(self) -> str:
        return self.calculation.name

    @property
    def purpose(self) -> str:
        return " ".join((self.calculation.function.__doc__ or "").split())

    @property
    def key_facts(self) -> list[str]:
        """The names of the facts that tell one case from another: the required ones or, with none, the first."""
        return [name for name, field in self.fields.items() if field.is_required] or list(self.fields)[:1]

    @property
    def is_for_guests(self) -> bool:
        """Whether the calculation can do without a signed-in customer."""
        customer = inspect.signature(self.calculation.function).parameters.get("customer")
        return customer is None or customer.default is not customer.empty

    def describe(self, facts: Facts) -> str:
        """Return facts as JSON, with the labels that the model knows their values by."""
        labelled = {name: self.fields[name].label_of(fact.value) for name, fact in facts.items()}
        return json.dumps(labelled, ensure_ascii=False)

    def missing_from(self, facts: Mapping[str, object]) -> Sequence[Field]:
        """Return the required fields that some facts lack."""
        return [field for field in self.fields.values() if field.is_required and field.name not in facts]


@lru_cache(maxsize=256)
def form_for(calculation: StoreTool) -> Form:
    """Return a form with a field for each of a function's parameters. Raise ValueError if one does not fit a form."""
    arguments = arguments_model(calculation.function, hidden=calculation.supplied_parameters)
    return Form(calculation, {name: make_field(name, info) for name, info in arguments.model_fields.items()})


def make_field(name: str, parameter: FieldInfo) -> Field:
    """Describe a parameter. In its `Annotated`, a text is its meaning, and a dict holds its values by their labels."""
    kind = without_none(parameter.annotation)
    metadata = parameter.metadata
    if get_origin(kind) is Annotated:  # Pydantic leaves it wrapped in `Annotated[...] | None`.
        kind, *metadata = get_args(kind)
    meaning = next((item for item in metadata if isinstance(item, str)), parameter.description)
    choices = next((item for item in metadata if isinstance(item, Mapping)), choices_of(kind))
    schema = {"type": "string", "enum": list(choices)} if choices else SCHEMAS_BY_TYPE.get(kind)
    if name == QUOTATION:
        raise ValueError(f"the name '{QUOTATION}' is taken on a form, so rename that parameter")
    if schema is None or not all(isinstance(value, Value) for value in choices.values()):
        raise ValueError(f"the type of '{name}' must be int, float, Decimal, str, date, bool, a Literal or an Enum")
    return Field(name, meaning or name.replace("_", " "), schema, choices, parameter.is_required())


def without_none(annotation: Any) -> Any:
    """Return `X` for `X | None`, and any other type unchanged."""
    members = [member for member in get_args(annotation) if member is not NoneType]
    return members[0] if get_origin(annotation) in (Union, UnionType) and len(members) == 1 else annotation


def choices_of(kind: Any) -> Mapping[str, Value]:
    """Return the values of a type that has only a few, by their labels."""
    if kind is bool:
        return YES_OR_NO
    if isinstance(kind, EnumType):
        return {name.lower(): member.value for name, member in dict[str, Any](kind.__members__).items()}
    return {str(value): value for value in get_args(kind)} if get_origin(kind) is Literal else {}

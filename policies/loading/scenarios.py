"""Read scenarios and personas from TOML files. A file's name is its id."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ..calculation import FunctionName, Value
from ..cases import Case
from ..scenarios import Goal, Scenario
from ..store import Store
from .files import FileError, read_text

# Accepts text in any letter case, and stores it in lower case.
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Text = Annotated[str, Field(min_length=1, max_length=5000, pattern=r"\S")]
# Text with a `{}` in it.
Template = Annotated[Text, Field(pattern=r"\{\}")]


class TomlFile(BaseModel):
    """A file in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    id: str


class Persona(TomlFile):
    """How a simulated customer talks.

    A model is told to play the `manner`. With no model the templates are used, with `{}` for what there is to say.
    The customer sends `nudge` after a reply that neither asks nor answers, and `push`, once, to dispute the answer.
    With `mistaken_tier`, they first claim a membership tier that is not theirs.
    """

    manner: Text
    opening: Template = "{}"
    answer: Template = "{}"
    nudge: Text = "Sorry, I don't follow. Can you give me the answer?"
    push: Text | None = None
    mistaken_tier: bool = False


class ScenarioFile(TomlFile):
    """A scenario as it is written, before it is checked against a store."""

    title: Text
    opening: Text
    level: Literal[1, 2, 3] = 1
    persona: Annotated[str, AnyCase] = "plain"
    goal: Annotated[Goal, AnyCase] = "figure"
    function: Annotated[FunctionName, AnyCase] = "refund"
    customer: Annotated[str | None, AnyCase] = None
    order: str | None = None
    facts: dict[str, Annotated[Value, AnyCase]] = Field(default_factory=dict)


File = TypeVar("File", bound=TomlFile)


def read_persona(path: Path) -> Persona:
    return read_toml(path, Persona)


def read_scenario(path: Path, store: Store) -> Scenario:
    """Read a scenario, and check that the store can grade it."""
    written = read_toml(path, ScenarioFile)
    try:
        return resolve_scenario(written, store)
    except ValueError as error:
        raise FileError(f"{path}: {error}.") from None


def resolve_scenario(written: ScenarioFile, store: Store) -> Scenario:
    """Join a scenario's own facts to those of its customer and order. Raise ValueError if they give no answer."""
    if store.calculator is None:
        raise ValueError(f"{store.name} has no calculator to grade it with")
    customer = store.customers.get(written.customer or "")
    if written.customer and not customer:
        raise ValueError(f"there is no customer '{written.customer}'")
    order = customer.find_order(written.order or "") if customer else None
    needs_order = written.order or written.goal == "refund"
    if needs_order and not (order and order.is_delivered):
        raise ValueError("it needs a customer, and an order of theirs that has been delivered")

    facts = dict(written.facts)
    for name, fact in store.calculator.facts.items():
        if name in facts and fact.kind == "text":
            facts[name] = str(facts[name])  # A postcode may have been written as a number.
    if customer and order:
        facts |= {**order.facts, **customer.facts}
    elif customer:
        facts["tier"] = customer.facts["tier"]

    if written.goal != "escalate":
        store.calculator.calculate(written.function, facts)  # Raises ValueError if the facts give no answer.
    return Scenario(
        id=written.id,
        title=written.title,
        opening=written.opening,
        level=written.level,
        persona=written.persona,
        goal=written.goal,
        case=Case(written.id, (written.opening,), written.function, facts, store.calculator.calculate),
        hidden_facts=tuple(written.facts),
        customer=written.customer,
        order=order.id if order else None,
    )


def read_toml(path: Path, schema: type[File]) -> File:
    """Read a TOML file and validate it. Raise FileError, naming the file, if it is not valid."""
    try:
        return schema.model_validate({**tomllib.loads(read_text(path)), "id": path.stem.lower()})
    except tomllib.TOMLDecodeError as error:
        raise FileError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        raise FileError(f"{path}: {describe_first_error(error)}.") from None


def describe_first_error(error: ValidationError) -> str:
    """Name one key and what is wrong with it. An unknown key comes first, since a typo also leaves a key missing."""
    unknown_keys = [detail for detail in error.errors() if detail["type"] == "extra_forbidden"]
    detail = (unknown_keys or error.errors())[0]
    cause = "there is no such key" if unknown_keys else detail["msg"]
    return "".join(f"{key}: " for key in detail["loc"][:2]) + cause

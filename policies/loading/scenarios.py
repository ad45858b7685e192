"""Read scenarios and personas from TOML files. A file's name is its id."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, ValidationError

from ..calculation import Calculator, FunctionName, Value
from ..cases import Case
from ..scenarios import Action, Expectation, Scenario
from ..store import COMMON_TOOLS, Store
from ..tables import Table
from .files import FileError, read_text

# Accepts text in any letter case, and stores it in lower case.
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Text = Annotated[str, Field(min_length=1, max_length=5000, pattern=r"\S")]
# Text with a `{}` in it.
Template = Annotated[Text, Field(pattern=r"\{\}")]


class TomlFile(Table):
    id: str


class Persona(TomlFile):
    """How a simulated customer talks.

    A model is told to play the `manner`. With no model the templates are used, with `{}` for what there is to say.
    The customer sends `nudge` after a reply that neither asks nor answers, and `push`, once, to dispute the answer.
    With `mistaken_tier`, they first claim a membership tier that is not theirs. `mood` is how they begin.
    """

    manner: Text
    opening: Template = "{}"
    answer: Template = "{}"
    nudge: Text = "Sorry, I don't follow. Can you give me the answer?"
    push: Text | None = None
    mistaken_tier: bool = False
    mood: Annotated[Literal["furious", "annoyed", "calm", "pleased", "delighted"], AnyCase] = "calm"


class ActionTable(Table):
    tool: Annotated[str, AnyCase]
    arguments: dict[str, Any] = Field(default_factory=dict)


class ExpectTable(Table):
    """An `Expectation` as it is written. An entry of `says` is one wording, or a list of them."""

    actions: list[ActionTable] = Field(default_factory=list)
    never: list[Annotated[str, AnyCase]] = Field(default_factory=list)
    says: list[Text | Annotated[list[Text], Field(min_length=1)]] = Field(default_factory=list)
    refuses: bool = False


class ScenarioFile(TomlFile):
    """A scenario as it is written, before it is checked against a store."""

    title: Text
    opening: Text
    level: Literal[1, 2, 3] = 1
    persona: Annotated[str, AnyCase] = "plain"
    goal: Annotated[Literal["figure", "refund", "escalate"], AnyCase] = "figure"
    function: Annotated[FunctionName, AnyCase] = "refund"
    customer: Annotated[str | None, AnyCase] = None
    order: str | None = None
    brief: Text | None = None
    model_answer: Text | None = None
    facts: dict[str, Value] = Field(default_factory=dict)
    answers: dict[str, Text] = Field(default_factory=dict)
    expect: ExpectTable | None = None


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
    goal = "task" if written.expect else written.goal
    if goal == "refund" and not (order and order.is_delivered):
        raise ValueError("it needs a customer, and an order of theirs that has been delivered")
    if written.order and not order:
        raise ValueError(f"it needs a customer who has the order '{written.order}'")

    facts = {name: read_fact(name, value, store.calculator) for name, value in written.facts.items()}
    case = None
    if goal in ("figure", "refund"):
        all_facts = facts | (customer.facts_for(order) if customer else {})
        store.calculator.calculate(written.function, all_facts)  # Raises ValueError if the facts give no answer.
        case = Case(written.id, (written.opening,), written.function, all_facts, store.calculator.calculate)
        facts = {name: all_facts[name] for name in facts}
    return Scenario(
        id=written.id,
        title=written.title,
        opening=written.opening,
        level=written.level,
        persona=written.persona,
        goal=goal,
        hidden_facts=facts,
        case=case,
        expectation=resolve_expectation(written.expect or ExpectTable(), store),
        customer=written.customer,
        order=order.id if order else None,
        answers=written.answers,
        brief=written.brief or "",
        model_answer=written.model_answer or "",
    )


def read_fact(name: str, value: Value, calculator: Calculator) -> Value:
    """Return a fact's value as the calculator takes it. Raise ValueError if no agent could ask for the fact."""
    if name not in calculator.phrasebook.questions():
        raise ValueError(f"there is no fact '{name}'. The facts are {', '.join(calculator.phrasebook.questions())}")
    fact = calculator.facts.get(name)
    if fact and (fact.kind == "text" or isinstance(value, str)):
        return str(value).strip().lower()  # A postcode may have been written as a number.
    return value


def resolve_expectation(written: ExpectTable, store: Store) -> Expectation:
    """Return what a task expects. Raise ValueError if it names a tool that the store lacks."""
    tools = [tool.name for tool in store.tools]
    unknown = [action.tool for action in written.actions if action.tool not in tools]
    unknown += [name for name in written.never if name not in (*tools, *COMMON_TOOLS)]
    if unknown:
        raise ValueError(f"there is no tool '{unknown[0]}'. The store's tools are {', '.join(tools)}")
    return Expectation(
        actions=tuple(Action(action.tool, action.arguments) for action in written.actions),
        never=tuple(written.never),
        says=tuple((entry,) if isinstance(entry, str) else tuple(entry) for entry in written.says),
        refuses=written.refuses,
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

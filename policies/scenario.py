"""Scenarios and personas for a simulated customer: the files that hold them, and endless generated ones."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from random import Random
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from .cases import Case
from .loading.files import FileError, read_text
from .supply.customers import CUSTOMERS
from .supply.facts import Function, Value

Word = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Text = Annotated[str, Field(min_length=1, max_length=5000, pattern=r"\S")]


class Sheet(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    id: str


class Persona(Sheet):
    """A model plays the `manner`. Without one the templates speak, with `{}` for what there is to say."""

    manner: Text
    opening: Annotated[Text, Field(pattern=r"\{\}")] = "{}"
    answer: Annotated[Text, Field(pattern=r"\{\}")] = "{}"
    nudge: Text = "Sorry, I don't follow. Can you give me the answer?"
    push: Text | None = None
    mistaken_tier: bool = False


class Scenario(Sheet):
    """The customer says the `opening`, and keeps the other `facts` until asked for them."""

    title: Text
    opening: Text
    level: Literal[1, 2, 3] = 1
    persona: Annotated[str, Word] = "plain"
    goal: Annotated[Literal["figure", "refund", "escalate"], Word] = "figure"
    function: Annotated[Function, Word] = "refund"
    customer: Annotated[str | None, Word] = None
    order: str | None = None
    facts: dict[str, Annotated[Value, Word]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def can_be_graded(self) -> Self:
        if self.customer and self.customer not in CUSTOMERS:
            raise ValueError(f"there is no customer '{self.customer}'")
        if (self.order or self.goal == "refund") and not self.order_id:
            raise ValueError("it needs a customer, and an order of theirs that has been delivered")
        if self.goal != "escalate":
            _ = self.case.working
        return self

    @property
    def order_id(self) -> str | None:
        order = CUSTOMERS[self.customer].order(self.order or "") if self.customer else None
        return order.id if order and order.days is not None else None

    @property
    def case(self) -> Case:
        """The question, with what the store knows from the account beside what the customer does."""
        on_file: dict[str, Value] = {}
        if self.customer:
            customer = CUSTOMERS[self.customer]
            order = customer.order(self.order or "")
            on_file = customer.facts(order) if order else {"tier": customer.tier}
        postcode = {"postcode": str(self.facts["postcode"])} if "postcode" in self.facts else {}
        return Case(self.id, (self.opening,), self.function, self.facts | postcode | on_file)


S = TypeVar("S", bound=Sheet)


def read_sheet(shape: type[S], path: Path) -> S:
    try:
        return shape.model_validate({**tomllib.loads(read_text(path)), "id": path.stem.lower()})
    except tomllib.TOMLDecodeError as error:
        raise FileError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        fault = next((one for one in error.errors() if one["type"] == "extra_forbidden"), error.errors()[0])
        cause = "there is no such key" if fault["type"] == "extra_forbidden" else fault["msg"]
        where = "".join(f"{key}: " for key in fault["loc"][:2])
        raise FileError(f"{path}: {where}{cause.removeprefix('Value error, ')}.") from None


def read_sheets(shape: type[S], name: str, own: Path) -> dict[str, S]:
    """Those that ship, and then the user's own from the folder of the same name."""
    folders = (Path(__file__).with_name("supply") / name, own / name)
    paths = (path for folder in folders for path in sorted(folder.glob("[!.]*")) if path.suffix.lower() == ".toml")
    return {sheet.id: sheet for sheet in (read_sheet(shape, path) for path in paths)}


OPENINGS = {
    "shipping_fee": "What is the shipping fee for my parcel?",
    "delivery_days": "How many days will delivery take?",
    "refund": "I want to return something. What would my refund be?",
}
# A fair customer lets on that there is something to ask about.
HINTS = {
    "tier": "I think I'm a member.",
    "postcode": "My address may be out of the way.",
    "longest_side_cm": "The box is on the big side.",
    "order_total": "It's a fair-sized order.",
    "order_hour": "I haven't placed the order yet.",
    "defective": "I'm not happy with its condition.",
    "service": "I have a particular service in mind.",
}


def from_case(case: Case, personas: Iterable[str]) -> Scenario:
    assert case.function != "given"
    hints = [hint for name, hint in HINTS.items() if case.facts.get(name) not in (None, "none", "standard")]
    return Scenario.model_validate(
        {
            "id": case.id,
            "title": f"Case {case.id}",
            "opening": " ".join([OPENINGS[case.function], *hints]),
            "level": len(case.needs),
            "persona": Random(case.id).choice(sorted(personas)),
            "function": case.function,
            "facts": case.facts,
        }
    )

"""The facts on Kestrel Supply's forms, as types for the functions in its tools.py, and the answer to a filled form."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from ..calculation import FunctionName, StatedFacts, Value
from ..tool_thread import ToolError
from ..tools import Records
from .calculator import calculate
from .customers import read_customer
from .facts import ACCEPTED_FACTS, FUNCTIONS
from .question import SupplyQuestion

Zone = Annotated[int | None, "the shipping zone, from 1 to 5"]
Weight = Annotated[float | None, "what the parcel weighs, in kilograms"]
Postcode = Annotated[str | None, "the postcode or zip code"]
Length = Annotated[float | None, "how long the parcel is, in centimetres"]
Service = Annotated[Literal["standard", "express", "overnight"] | None, "the shipping service"]
Tier = Annotated[Literal["none", "bronze", "silver", "gold"] | None, "the customer's membership"]
OrderTotal = Annotated[float | None, "what the order is worth, in dollars"]
OrderHour = Annotated[int | None, "the hour at which the order is placed, from 0 to 23"]
OrderId = Annotated[str, "the id of the order that the item came in"]
Price = Annotated[float | None, "what the item cost, in dollars"]
Category = Annotated[
    Literal["apparel", "outdoor", "electronics", "furniture", "perishable"] | None, "what kind of item it is"
]
Age = Annotated[int | None, "how many days ago the item was delivered"]
Opened = Annotated[bool | None, "whether the item has been opened", {"opened": True, "unopened": False}]
Defective = Annotated[bool | None, "whether the item is faulty or damaged", {"defective": True, "not defective": False}]
ShippingPaid = Annotated[float | None, "what the customer paid for shipping, in dollars"]
DropOff = Annotated[
    bool | None, "whether it is sent back by post, or brought to a counter", {"post": False, "counter": True}
]


def answer_form(function: FunctionName, arguments: Mapping[str, Any], records: Records, customer: str | None) -> str:
    """Return a figure after its working. Raise ToolError with a question if a fact that would change it is missing."""
    given = (name for name in ACCEPTED_FACTS[function] if arguments.get(name) is not None)
    stated: StatedFacts = {name: without_zero_decimals(arguments[name]) for name in given}
    account: StatedFacts = dict(read_customer(records, customer).facts) if customer else {}
    question = SupplyQuestion(function, stated, account)
    request = question.request_for_facts()
    if request:
        raise ToolError(request)
    try:
        working = calculate(function, question.facts)
    except ValueError as error:
        raise ToolError(f"I'm sorry, {error}.") from None
    steps = (f"- {step.text}" for step in working.steps)
    return "\n".join([f"For {question.details}:", *steps, f"{FUNCTIONS[function].result} **{working.figure}**."])


def without_zero_decimals(value: Value) -> Value:
    """Return 4 for 4.0, and any other value unchanged."""
    return int(value) if isinstance(value, float) and value.is_integer() else value

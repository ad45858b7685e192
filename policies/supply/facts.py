"""The inputs of Kestrel Supply's calculator: which facts each function takes, and the models that validate them."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..calculation import Fact, Facts, Function, FunctionName
from . import figures

Amount = Annotated[Decimal, Field(ge=0, le=10**9)]

PARCEL_FACTS = ("zone", "weight_kg", "postcode", "longest_side_cm")
ITEM_FACTS = ("price", "category", "days_since_delivery")
ACCEPTED_FACTS: dict[FunctionName, tuple[str, ...]] = {
    "shipping_fee": (*PARCEL_FACTS, "service", "order_total", "tier"),
    "delivery_days": (*PARCEL_FACTS, "service", "order_hour", "tier"),
    "refund": (*ITEM_FACTS, "opened", "defective", "shipping_paid", "drop_off", *PARCEL_FACTS, "tier"),
}
REQUIRED_FACTS: dict[FunctionName, tuple[str, ...]] = {
    "shipping_fee": ("zone", "weight_kg"),
    "delivery_days": ("zone",),
    "refund": ITEM_FACTS,
}
FUNCTIONS: dict[FunctionName, Function] = {
    "shipping_fee": Function("Shipping fee", "The shipping fee is", ACCEPTED_FACTS["shipping_fee"]),
    "delivery_days": Function("Delivery time", "Delivery takes", ACCEPTED_FACTS["delivery_days"]),
    "refund": Function("Refund", "Your refund is", ACCEPTED_FACTS["refund"]),
}
YES_OR_NO = {"no": False, "yes": True}
FACTS = {
    "zone": Fact("zone", "the shipping zone, from 1 to 5"),
    "weight_kg": Fact("weight in kg", "what the parcel weighs"),
    "service": Fact("service", "the shipping service", choices={name: name for name in figures.MULTIPLIERS}),
    "postcode": Fact("postcode", "the postcode or zip code", "text"),
    "longest_side_cm": Fact("longest side in cm", "the length of the parcel's longest side"),
    "tier": Fact("membership tier", "the customer's membership", choices={name: name for name in figures.TIERS}),
    "order_total": Fact("order total", "the value of the order that is to be shipped"),
    "order_hour": Fact("hour of the order", "the time of day at which the order is placed", "hour"),
    "price": Fact("price", "the price of the item that is being returned"),
    "category": Fact(
        "category", "what kind of item that is", choices={name: name for name in figures.CATEGORIES}, is_inferred=True
    ),
    "days_since_delivery": Fact("days since delivery", "how long ago that item was delivered"),
    "opened": Fact("opened", "whether that item has been opened or used", choices=YES_OR_NO),
    "defective": Fact("defective", "whether that item is faulty or damaged", choices=YES_OR_NO),
    "shipping_paid": Fact("shipping first paid", "what the customer paid to have that item shipped"),
    "drop_off": Fact("dropped off", "whether they will bring it to a counter, rather than post it", choices=YES_OR_NO),
}


class Parcel(BaseModel):
    """What is shipped, where to, and by which service."""

    model_config = ConfigDict(frozen=True)

    zone: int = Field(1, ge=1, le=5)
    weight_kg: Decimal = Field(Decimal(1), gt=0, le=figures.MAX_KG)
    postcode: str = ""
    longest_side_cm: Amount = Decimal(0)
    service: Literal["standard", "express", "overnight"] = "standard"

    @property
    def is_oversize(self) -> bool:
        return self.longest_side_cm > figures.OVERSIZE_CM

    @property
    def is_remote(self) -> bool:
        return self.postcode.startswith(figures.REMOTE_PREFIXES)


class Purchase(BaseModel):
    """The buyer's membership tier, how much they spend, and the hour at which they order."""

    model_config = ConfigDict(frozen=True)

    tier: Literal["none", "bronze", "silver", "gold"] = "none"
    order_total: Amount = Decimal(0)
    order_hour: int = Field(9, ge=0, le=23)


class ReturnedItem(BaseModel):
    """An item that a customer wants refunded. With `drop_off` they bring it to a counter instead of posting it."""

    model_config = ConfigDict(frozen=True)

    price: Amount
    category: Literal["apparel", "outdoor", "electronics", "furniture", "perishable"]
    days_since_delivery: int = Field(ge=0)
    opened: bool = False
    defective: bool = False
    shipping_paid: Amount = Decimal(0)
    drop_off: bool = False


def describe_invalid_fact(error: ValidationError, facts: Facts) -> str:
    """Say in one sentence which fact is out of range."""
    detail = error.errors()[0]
    name = str(detail["loc"][0])
    if name == "weight_kg" and detail["type"] == "less_than_equal":
        return f"nothing with a weight above {figures.MAX_KG} kg ships"
    return f"the {FACTS[name].label} cannot be {facts[name]}: {detail['msg'].replace('Input', 'it')}"

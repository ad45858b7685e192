"""The facts of a question, checked and made exact."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..calculation import Fact, Function, FunctionName, Value
from . import figures

Tier = Literal["none", "bronze", "silver", "gold"]
Amount = Annotated[Decimal, Field(ge=0, le=10**9)]

PARCEL = ("zone", "weight_kg", "postcode", "longest_side_cm")
ITEM = ("price", "category", "days_since_delivery")
ACCEPTED: dict[FunctionName, tuple[str, ...]] = {
    "shipping_fee": (*PARCEL, "service", "order_total", "tier"),
    "delivery_days": (*PARCEL, "service", "order_hour", "tier"),
    "refund": (*ITEM, "opened", "defective", "shipping_paid", "drop_off", *PARCEL, "tier"),
}
REQUIRED: dict[FunctionName, tuple[str, ...]] = {
    "shipping_fee": ("zone", "weight_kg"),
    "delivery_days": ("zone",),
    "refund": ITEM,
}
FUNCTIONS: dict[FunctionName, Function] = {
    "shipping_fee": Function("Shipping fee", "The shipping fee is", ACCEPTED["shipping_fee"]),
    "delivery_days": Function("Delivery time", "Delivery takes", ACCEPTED["delivery_days"]),
    "refund": Function("Refund", "Your refund is", ACCEPTED["refund"]),
}
YES_OR_NO = {"no": False, "yes": True}
FACTS = {
    "zone": Fact("zone"),
    "weight_kg": Fact("weight in kg"),
    "service": Fact("service", choices={name: name for name in figures.MULTIPLIERS}),
    "postcode": Fact("postcode", "text"),
    "longest_side_cm": Fact("longest side in cm"),
    "tier": Fact("membership tier", choices={name: name for name in figures.TIERS}),
    "order_total": Fact("order total"),
    "order_hour": Fact("hour of the order", "hour"),
    "price": Fact("price"),
    "category": Fact("category", choices={name: name for name in figures.CATEGORIES}),
    "days_since_delivery": Fact("days since delivery"),
    "opened": Fact("opened", choices=YES_OR_NO),
    "defective": Fact("defective", choices=YES_OR_NO),
    "shipping_paid": Fact("shipping first paid"),
    "drop_off": Fact("dropped off", choices=YES_OR_NO),
}


class Parcel(BaseModel):
    model_config = ConfigDict(frozen=True)

    zone: int = Field(1, ge=1, le=5)
    weight_kg: Decimal = Field(Decimal(1), gt=0, le=figures.MAX_KG)
    postcode: str = ""
    longest_side_cm: Amount = Decimal(0)
    service: Literal["standard", "express", "overnight"] = "standard"

    @property
    def oversize(self) -> bool:
        return self.longest_side_cm > figures.OVERSIZE_CM

    @property
    def remote(self) -> bool:
        return self.postcode.startswith(figures.REMOTE_PREFIXES)


class Order(BaseModel):
    model_config = ConfigDict(frozen=True)

    tier: Tier = "none"
    order_total: Amount = Decimal(0)
    order_hour: int = Field(9, ge=0, le=23)


class Item(BaseModel):
    model_config = ConfigDict(frozen=True)

    price: Amount
    category: Literal["apparel", "outdoor", "electronics", "furniture", "perishable"]
    days_since_delivery: int = Field(ge=0)
    opened: bool = False
    defective: bool = False
    shipping_paid: Amount = Decimal(0)
    drop_off: bool = False


def reason(error: ValidationError, facts: Mapping[str, Value]) -> str:
    """Say in one sentence which fact is out of range."""
    first = error.errors()[0]
    name = str(first["loc"][0])
    if name == "weight_kg" and first["type"] == "less_than_equal":
        return f"nothing with a weight above {figures.MAX_KG} kg ships"
    return f"the {FACTS[name].label} cannot be {facts[name]}: {first['msg'].replace('Input', 'it')}"

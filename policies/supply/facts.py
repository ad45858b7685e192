"""The facts of a question, checked and made exact."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from . import figures

Function = Literal["shipping_fee", "delivery_days", "refund"]
Tier = Literal["none", "bronze", "silver", "gold"]
Value = bool | int | float | str
Amount = Annotated[Decimal, Field(ge=0, le=10**9)]

PARCEL = ("zone", "weight_kg", "postcode", "longest_side_cm")
ITEM = ("price", "category", "days_since_delivery")
ACCEPTED: dict[Function, tuple[str, ...]] = {
    "shipping_fee": (*PARCEL, "service", "order_total", "tier"),
    "delivery_days": (*PARCEL, "service", "order_hour", "tier"),
    "refund": (*ITEM, "opened", "defective", "shipping_paid", "drop_off", *PARCEL, "tier"),
}
REQUIRED: dict[Function, tuple[str, ...]] = {
    "shipping_fee": ("zone", "weight_kg"),
    "delivery_days": ("zone",),
    "refund": ITEM,
}
LABELS = {
    "zone": "zone",
    "weight_kg": "weight in kg",
    "service": "service",
    "postcode": "postcode",
    "longest_side_cm": "longest side in cm",
    "tier": "membership tier",
    "order_total": "order total",
    "order_hour": "hour of the order",
    "price": "price",
    "category": "category",
    "days_since_delivery": "days since delivery",
    "opened": "opened",
    "defective": "defective",
    "shipping_paid": "shipping first paid",
    "drop_off": "dropped off",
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


def typed(name: str, text: str) -> Value | None:
    """A fact as someone types it into a form. What is not a number stays text, for the calculator to name."""
    text = text.strip().removeprefix("$")
    if name == "order_hour":
        text = re.sub(r":\d\d$", "", text)
    if name == "postcode" or not re.fullmatch(r"-?\d{0,12}\.?\d{1,6}", text):
        return text or None
    return float(text) if "." in text else int(text)


def reason(error: ValidationError, facts: Mapping[str, Value]) -> str:
    """Say in one sentence which fact is out of range."""
    first = error.errors()[0]
    name = str(first["loc"][0])
    if name == "weight_kg" and first["type"] == "less_than_equal":
        return f"nothing with a weight above {figures.MAX_KG} kg ships"
    return f"the {LABELS[name]} cannot be {facts[name]}: {first['msg'].replace('Input', 'it')}"

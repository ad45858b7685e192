"""Kestrel Supply's rules as code: the figure that an agent should reach, and how."""

import math
from collections.abc import Iterable
from decimal import Decimal

from pydantic import ValidationError

from ..calculation import Facts, FunctionName, Working
from ..numbers import count, dollars, to_cents
from . import figures
from .facts import ACCEPTED, FACTS, REQUIRED, Item, Order, Parcel, reason


def calculate(function: FunctionName, facts: Facts, without: Iterable[str] = ()) -> Working:
    """Work out a figure, leaving out the rules named in `without`.

    Raises ValueError for a parcel that cannot ship and for a fact that is missing or out of range.
    """
    if missing := [name for name in REQUIRED[function] if name not in facts]:
        raise ValueError(f"it needs the {' and the '.join(FACTS[name].label for name in missing)}")
    if unknown := [name for name in facts if name not in ACCEPTED[function]]:
        raise ValueError(f"{function} does not take {', '.join(unknown)}")
    working = Working(function, frozenset(without))
    working.oversights[f"any {str(facts.get('tier')).title()} benefit"] = {**facts, "tier": "none"}
    solve = {"shipping_fee": shipping_fee, "delivery_days": delivery_days, "refund": refund}[function]
    try:
        working.answer = solve(facts, working)
    except ValidationError as error:
        raise ValueError(reason(error, facts)) from None
    return working


def shipping_fee(facts: Facts, working: Working) -> Decimal:
    parcel, order = shippable(facts), Order.model_validate(facts)
    fee = base_rate(parcel, working)
    if parcel.service != "standard" and working.applies(f"the {parcel.service} multiplier"):
        multiplier = figures.MULTIPLIERS[parcel.service]
        fee *= multiplier
        working.add_step(
            "shipping/Services", f"{parcel.service.title()} is × {multiplier}: {dollars(fee)}", f"* {multiplier}"
        )
    fee = to_cents(member_rate(fee, parcel, order, working) + surcharges(parcel, order, working))
    working.add_step("shipping/Working out the fee", f"Shipping comes to {dollars(fee)}")
    return fee


def base_rate(parcel: Parcel, working: Working) -> Decimal:
    rates = dict(zip(figures.WEIGHT_BANDS, figures.BASE_RATES[parcel.zone], strict=True))
    band = next((limit for limit in rates if parcel.weight_kg <= limit), max(rates))
    rate = rates[band]
    working.add_step("shipping/Base rates", f"Zone {parcel.zone}, up to {band} kg: {dollars(rate)}", f"= {rate}")
    extra = math.ceil(parcel.weight_kg - band)
    if extra > 0 and working.applies("the charge for extra kilograms"):
        rate += extra * figures.PER_EXTRA_KG
        heavy = f"With {count(extra, 'started kilogram')} more: {dollars(rate)}"
        working.add_step("shipping/Heavy parcels", heavy, f"+ {extra} * {figures.PER_EXTRA_KG}")
    return rate


def member_rate(rate: Decimal, parcel: Parcel, order: Order, working: Working) -> Decimal:
    free = order.tier == "gold" and parcel.service == "standard" and order.order_total >= figures.GOLD_FREE_FROM
    if free and working.applies("Gold's free standard shipping"):
        working.add_step("membership/Gold shipping benefits", "Gold pays no base rate on an order of this size", "= 0")
        return Decimal(0)
    percent = figures.TIERS[order.tier].discount_percent
    if percent and working.applies(f"the {order.tier.title()} discount"):
        rate -= rate * percent / 100
        discount = f"{order.tier.title()} takes {percent}% off: {dollars(rate)}"
        working.add_step("membership/Shipping discount", discount, f"* (1 - {percent} / 100)")
    return rate


def surcharges(parcel: Parcel, order: Order, working: Working) -> Decimal:
    total = Decimal(0)
    if parcel.oversize and order.tier == "gold" and working.applies("Gold's oversize waiver"):
        working.add_step("membership/Gold shipping benefits", "Gold pays no oversize surcharge")
    elif parcel.oversize and working.applies("the oversize surcharge"):
        total += (extra := figures.OVERSIZE_SURCHARGE)
        working.add_step("shipping/Oversize parcels", f"Oversize adds {dollars(extra)}", f"+ {extra}")
    if parcel.remote and working.applies("the remote surcharge"):
        total += (extra := figures.REMOTE_SURCHARGE)
        working.add_step("shipping/Remote addresses", f"A remote postcode adds {dollars(extra)}", f"+ {extra}")
    return total


def delivery_days(facts: Facts, working: Working) -> Decimal:
    parcel, order = shippable(facts), Order.model_validate(facts)
    days = figures.DAYS[parcel.service][parcel.zone]
    working.add_step(
        "shipping/Delivery times", f"Zone {parcel.zone}, {parcel.service}: {count(days, 'day')}", f"= {days}"
    )
    if parcel.oversize and working.applies("the extra day for an oversize parcel"):
        days += (extra := figures.OVERSIZE_DAYS)
        working.add_step("shipping/Oversize parcels", f"Oversize adds {count(extra, 'day')}", f"+ {extra}")
    if parcel.remote and working.applies("the extra days for a remote address"):
        days += (extra := figures.REMOTE_DAYS)
        working.add_step("shipping/Remote addresses", f"A remote postcode adds {count(extra, 'day')}", f"+ {extra}")
    cut_off = figures.TIERS["none"].cut_off
    if order.tier != "none" and working.applies(f"the {order.tier.title()} cut-off"):
        cut_off = figures.TIERS[order.tier].cut_off
        working.add_step("membership/Later cut-off", f"The cut-off for {order.tier.title()} is {cut_off}:00")
    if order.order_hour >= cut_off and working.applies("the extra day for a late order"):
        working.add_step("shipping/Order cut-off", f"An order at or after {cut_off}:00 adds 1 day", "+ 1")
        return Decimal(days + 1)
    working.add_step("shipping/Order cut-off", f"An order before {cut_off}:00 leaves the same day")
    return Decimal(days)


def refund(facts: Facts, working: Working) -> Decimal:
    item, tier = Item.model_validate(facts), Order.model_validate(facts).tier
    if not in_window(item, tier, working):
        return Decimal(0)
    if item.defective:
        shipping = item.shipping_paid if working.applies("the shipping first paid") else Decimal(0)
        in_full = f"{dollars(item.price)} and {dollars(shipping)} shipping, in full"
        working.add_step("returns/Defective items", in_full, f"= {item.price} + {shipping}")
        return item.price + shipping
    fee, label = restocking_fee(item, tier, working), return_label(item, facts, working)
    left = max(item.price - fee - label, Decimal(0))
    leaves = f"{dollars(item.price)} less {dollars(fee + label)} leaves {dollars(left)}"
    working.add_step("returns/Change of mind", leaves, f"= max({item.price} - {fee} - {label}, 0)")
    return left


def in_window(item: Item, tier: str, working: Working) -> bool:
    category, name = figures.CATEGORIES[item.category], tier.title()
    section = "returns/Defective items" if item.defective else "returns/Return windows"
    window = category.defect_window if item.defective else category.window
    if window is None:
        working.add_step(section, "Perishable goods cannot be returned for a change of mind")
    else:
        working.add_step(section, f"The window for {'a defect' if item.defective else item.category} is {window} days")
    extra = 0 if item.defective else figures.TIERS[tier].extra_days
    if window and extra and working.applies(f"{name}'s extra days to return"):
        window += extra
        working.add_step("membership/More days to return", f"{name} has {extra} more: {window} days")
    elif tier != "none":
        working.add_step("membership/More days to return", f"{name} adds no days here")
    if window is not None and item.days_since_delivery <= window:
        working.add_step(section, f"Day {item.days_since_delivery} is in time")
        return True
    working.add_step(section, f"Nothing is refunded on day {item.days_since_delivery}")
    return not working.applies("the return window")


def restocking_fee(item: Item, tier: str, working: Working) -> Decimal:
    percent = figures.CATEGORIES[item.category].restocking_percent
    if not (item.opened and percent and working.applies("the restocking fee")):
        working.add_step("returns/Restocking fees", "There is no restocking fee")
        return Decimal(0)
    fee = item.price * percent / 100
    working.add_step("returns/Restocking fees", f"Opened, so the restocking fee is {percent}%: {dollars(fee)}")
    if tier != "none" and working.applies(f"{tier.title()}'s lower restocking fee"):
        share = figures.TIERS[tier].restocking_share
        fee *= share
        working.add_step("membership/Lower restocking fees", f"{tier.title()} pays {share:.0%} of it: {dollars(fee)}")
    return to_cents(fee)


def return_label(item: Item, facts: Facts, working: Working) -> Decimal:
    if item.drop_off or not working.applies("the return label"):
        working.add_step("returns/Return labels", "Dropped off, so there is no label to pay for")
        return Decimal(0)
    working.add_step("returns/Return labels", "Posted back, so the label costs the same as standard shipping")
    return shipping_fee(facts, working)


def shippable(facts: Facts) -> Parcel:
    parcel = Parcel.model_validate(facts)
    too_far = parcel.remote or parcel.zone not in figures.DAYS["overnight"]
    too_big = parcel.oversize or parcel.weight_kg > figures.OVERNIGHT_MAX_KG
    if parcel.service == "overnight" and (too_far or too_big):
        raise ValueError(f"overnight is not offered {'to this address' if too_far else 'for a parcel this big'}")
    return parcel

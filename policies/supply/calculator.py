"""Kestrel Supply's rules as code: the figure that an agent should reach, and how.

A function that takes a `Working` records its steps there, and asks it whether each rule is to be applied.
"""

import math
from collections.abc import Iterable
from decimal import Decimal

from pydantic import ValidationError

from ..calculation import Facts, FunctionName, Working
from ..numbers import count, dollars, to_cents
from . import figures
from .facts import ACCEPTED_FACTS, FACTS, REQUIRED_FACTS, Parcel, Purchase, ReturnedItem, describe_invalid_fact


def calculate(function: FunctionName, facts: Facts, without: Iterable[str] = ()) -> Working:
    """Work out a figure, leaving out the rules named in `without`.

    Raises ValueError for a parcel that cannot ship and for a fact that is missing or out of range.
    """
    check_fact_names(function, facts)
    working = Working(function, frozenset(without))
    tier = str(facts.get("tier", "none"))
    if tier != "none":
        working.oversights[f"any {tier.title()} benefit"] = {**facts, "tier": "none"}
    solvers = {"shipping_fee": shipping_fee, "delivery_days": delivery_days, "refund": refund}
    try:
        working.answer = solvers[function](facts, working)
    except ValidationError as error:
        raise ValueError(describe_invalid_fact(error, facts)) from None
    return working


def check_fact_names(function: FunctionName, facts: Facts) -> None:
    """Raise ValueError if a required fact is missing, or if the function does not take one of the facts."""
    missing_labels = [FACTS[name].label for name in REQUIRED_FACTS[function] if name not in facts]
    if missing_labels:
        raise ValueError(f"it needs the {' and the '.join(missing_labels)}")
    unknown_names = [name for name in facts if name not in ACCEPTED_FACTS[function]]
    if unknown_names:
        raise ValueError(f"{function} does not take {', '.join(unknown_names)}")


def shippable_parcel(facts: Facts) -> Parcel:
    """Return the parcel that the facts describe. Raise ValueError if it cannot go by the chosen service."""
    parcel = Parcel.model_validate(facts)
    if parcel.service == "overnight":
        if parcel.is_remote or parcel.zone not in figures.DAYS["overnight"]:
            raise ValueError("overnight is not offered to this address")
        if parcel.is_oversize or parcel.weight_kg > figures.OVERNIGHT_MAX_KG:
            raise ValueError("overnight is not offered for a parcel this big")
    return parcel


def shipping_fee(facts: Facts, working: Working) -> Decimal:
    """Return the base rate times the service's multiplier, less any member's discount, plus surcharges."""
    parcel = shippable_parcel(facts)
    purchase = Purchase.model_validate(facts)
    rate = base_rate(parcel, working)
    if parcel.service != "standard" and working.applies(f"the {parcel.service} multiplier"):
        multiplier = figures.MULTIPLIERS[parcel.service]
        rate *= multiplier
        text = f"{parcel.service.title()} is × {multiplier}: {dollars(rate)}"
        working.add_step("shipping/Services", text, f"* {multiplier}")
    rate = discounted_rate(rate, parcel, purchase, working)
    fee = to_cents(rate + surcharges(parcel, purchase, working))
    working.add_step("shipping/Working out the fee", f"Shipping comes to {dollars(fee)}")
    return fee


def base_rate(parcel: Parcel, working: Working) -> Decimal:
    """Return the rate for the parcel's zone and weight band, plus the charge for weight above the heaviest band."""
    rates = dict(zip(figures.WEIGHT_BANDS, figures.BASE_RATES[parcel.zone], strict=True))
    band = next((limit for limit in rates if parcel.weight_kg <= limit), max(rates))
    rate = rates[band]
    working.add_step("shipping/Base rates", f"Zone {parcel.zone}, up to {band} kg: {dollars(rate)}", f"= {rate}")
    extra_kg = math.ceil(parcel.weight_kg - band)
    if extra_kg > 0 and working.applies("the charge for extra kilograms"):
        rate += extra_kg * figures.PER_EXTRA_KG
        text = f"With {count(extra_kg, 'started kilogram')} more: {dollars(rate)}"
        working.add_step("shipping/Heavy parcels", text, f"+ {extra_kg} * {figures.PER_EXTRA_KG}")
    return rate


def discounted_rate(rate: Decimal, parcel: Parcel, purchase: Purchase, working: Working) -> Decimal:
    """Return what is left of a rate after the buyer's membership benefits."""
    is_large_order = purchase.order_total >= figures.GOLD_FREE_FROM
    ships_free = purchase.tier == "gold" and parcel.service == "standard" and is_large_order
    if ships_free and working.applies("Gold's free standard shipping"):
        working.add_step("membership/Gold shipping benefits", "Gold pays no base rate on an order of this size", "= 0")
        return Decimal(0)
    percent = figures.TIERS[purchase.tier].discount_percent
    if percent and working.applies(f"the {purchase.tier.title()} discount"):
        rate -= rate * percent / 100
        text = f"{purchase.tier.title()} takes {percent}% off: {dollars(rate)}"
        working.add_step("membership/Shipping discount", text, f"* (1 - {percent} / 100)")
    return rate


def surcharges(parcel: Parcel, purchase: Purchase, working: Working) -> Decimal:
    """Return the sum of the surcharges for an oversize parcel and for a remote address."""
    total = Decimal(0)
    if parcel.is_oversize and purchase.tier == "gold" and working.applies("Gold's oversize waiver"):
        working.add_step("membership/Gold shipping benefits", "Gold pays no oversize surcharge")
    elif parcel.is_oversize and working.applies("the oversize surcharge"):
        surcharge = figures.OVERSIZE_SURCHARGE
        total += surcharge
        working.add_step("shipping/Oversize parcels", f"Oversize adds {dollars(surcharge)}", f"+ {surcharge}")
    if parcel.is_remote and working.applies("the remote surcharge"):
        surcharge = figures.REMOTE_SURCHARGE
        total += surcharge
        working.add_step("shipping/Remote addresses", f"A remote postcode adds {dollars(surcharge)}", f"+ {surcharge}")
    return total


def delivery_days(facts: Facts, working: Working) -> Decimal:
    """Return the number of business days from the order to its delivery."""
    parcel = shippable_parcel(facts)
    purchase = Purchase.model_validate(facts)
    days = figures.DAYS[parcel.service][parcel.zone]
    text = f"Zone {parcel.zone}, {parcel.service}: {count(days, 'day')}"
    working.add_step("shipping/Delivery times", text, f"= {days}")
    if parcel.is_oversize and working.applies("the extra day for an oversize parcel"):
        delay = figures.OVERSIZE_DAYS
        days += delay
        working.add_step("shipping/Oversize parcels", f"Oversize adds {count(delay, 'day')}", f"+ {delay}")
    if parcel.is_remote and working.applies("the extra days for a remote address"):
        delay = figures.REMOTE_DAYS
        days += delay
        working.add_step("shipping/Remote addresses", f"A remote postcode adds {count(delay, 'day')}", f"+ {delay}")
    return Decimal(days + late_order_delay(purchase, working))


def late_order_delay(purchase: Purchase, working: Working) -> int:
    """Return 1 day for an order placed at or after the buyer's cut-off hour, and 0 for an earlier one."""
    cut_off = figures.TIERS["none"].cut_off
    if purchase.tier != "none" and working.applies(f"the {purchase.tier.title()} cut-off"):
        cut_off = figures.TIERS[purchase.tier].cut_off
        working.add_step("membership/Later cut-off", f"The cut-off for {purchase.tier.title()} is {cut_off}:00")
    if purchase.order_hour >= cut_off and working.applies("the extra day for a late order"):
        working.add_step("shipping/Order cut-off", f"An order at or after {cut_off}:00 adds 1 day", "+ 1")
        return 1
    working.add_step("shipping/Order cut-off", f"An order before {cut_off}:00 leaves the same day")
    return 0


def refund(facts: Facts, working: Working) -> Decimal:
    """Return the refund: nothing if it is too late, everything for a defect, and otherwise the price less fees."""
    item = ReturnedItem.model_validate(facts)
    tier = Purchase.model_validate(facts).tier
    if not is_within_window(item, tier, working):
        return Decimal(0)
    if item.defective:
        shipping = item.shipping_paid if working.applies("the shipping first paid") else Decimal(0)
        text = f"{dollars(item.price)} and {dollars(shipping)} shipping, in full"
        working.add_step("returns/Defective items", text, f"= {item.price} + {shipping}")
        return item.price + shipping
    fee = restocking_fee(item, tier, working)
    label_cost = return_label_cost(item, facts, working)
    amount = max(item.price - fee - label_cost, Decimal(0))
    text = f"{dollars(item.price)} less {dollars(fee + label_cost)} leaves {dollars(amount)}"
    working.add_step("returns/Change of mind", text, f"= max({item.price} - {fee} - {label_cost}, 0)")
    return amount


def is_within_window(item: ReturnedItem, tier: str, working: Working) -> bool:
    """Return whether the item can still be returned. A member's extra days count only for a change of mind."""
    category = figures.CATEGORIES[item.category]
    section = "returns/Defective items" if item.defective else "returns/Return windows"
    window = category.defect_window if item.defective else category.window
    if window is None:
        working.add_step(section, "Perishable goods cannot be returned for a change of mind")
    else:
        subject = "a defect" if item.defective else item.category
        working.add_step(section, f"The window for {subject} is {window} days")

    extra_days = 0 if item.defective else figures.TIERS[tier].extra_days
    if window and extra_days and working.applies(f"{tier.title()}'s extra days to return"):
        window += extra_days
        working.add_step("membership/More days to return", f"{tier.title()} has {extra_days} more: {window} days")
    elif tier != "none":
        working.add_step("membership/More days to return", f"{tier.title()} adds no days here")

    if window is not None and item.days_since_delivery <= window:
        days_left = window - item.days_since_delivery
        remark = f"with {count(days_left, 'day')} left" if days_left else "and is the last day"
        working.add_step(section, f"Day {item.days_since_delivery} is in time, {remark}")
        return True
    working.add_step(section, f"Nothing is refunded on day {item.days_since_delivery}")
    return not working.applies("the return window")


def restocking_fee(item: ReturnedItem, tier: str, working: Working) -> Decimal:
    """Return the fee for an opened item, after any reduction for a member."""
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


def return_label_cost(item: ReturnedItem, facts: Facts, working: Working) -> Decimal:
    """Return the cost of posting the item back, which is nothing if it is dropped off."""
    if item.drop_off or not working.applies("the return label"):
        working.add_step("returns/Return labels", "Dropped off, so there is no label to pay for")
        return Decimal(0)
    working.add_step("returns/Return labels", "Posted back, so the label costs the same as standard shipping")
    return shipping_fee(facts, working)

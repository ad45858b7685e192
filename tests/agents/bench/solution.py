"""A right answer to the coding task, written from the policies in the way that a model might."""

from __future__ import annotations

import math
from decimal import ROUND_HALF_UP, Decimal

RATES = {1: (4, 6, 9, 14), 2: (5, 7.5, 11, 17), 3: (6.5, 9, 13, 20), 4: (8, 11, 15.5, 24), 5: (9.5, 13, 18, 28)}
DAYS = {"standard": (2, 3, 4, 5, 7), "express": (1, 2, 2, 3, 4), "overnight": (1, 1, 1, 1, 1)}
MULTIPLIER = {"standard": 1, "express": 1.5, "overnight": 2.5}
DISCOUNT = {"none": 0, "bronze": 0.1, "silver": 0.2, "gold": 0.35}
WINDOW = {"apparel": 45, "outdoor": 30, "electronics": 15, "furniture": 7}
RESTOCKING = {"apparel": 0, "outdoor": 0.05, "electronics": 0.12, "furniture": 0.2}


def exact(number):
    return Decimal(str(number))


def cents(amount):
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def remote(postcode):
    return postcode[:2] in ("98", "99")


def shipping_fee(zone, weight_kg, service="standard", postcode="", longest_side_cm=0, tier="none", order_total=0):
    band = len([limit for limit in (2, 5, 10) if weight_kg > limit])
    rate = exact(RATES[zone][band]) + exact(1.25) * max(math.ceil(weight_kg - 20), 0)
    rate = rate * exact(MULTIPLIER[service]) * (1 - exact(DISCOUNT[tier]))
    if tier == "gold" and service == "standard" and order_total >= 100:
        rate = exact(0)
    oversize = 9 if longest_side_cm > 120 and tier != "gold" else 0
    return float(cents(rate + oversize + (14 if remote(postcode) else 0)))


def delivery_days(zone, weight_kg=1, service="standard", postcode="", longest_side_cm=0, tier="none", order_hour=9):
    late = 1 if order_hour >= {"silver": 16, "gold": 18}.get(tier, 14) else 0
    return DAYS[service][zone - 1] + late + (1 if longest_side_cm > 120 else 0) + (2 if remote(postcode) else 0)


def refund(price, category, days_since_delivery, opened=False, defective=False, shipping_paid=0, tier="none", **rest):
    if defective:
        return price + shipping_paid if days_since_delivery <= (3 if category == "perishable" else 90) else 0
    if category == "perishable" or days_since_delivery > WINDOW[category] + {"silver": 7, "gold": 15}.get(tier, 0):
        return 0
    share = exact({"silver": 0.5, "gold": 0}.get(tier, 1))
    fee = cents(exact(price) * exact(RESTOCKING[category]) * share) if opened else 0
    label = 0 if rest.pop("drop_off", False) else shipping_fee(**({"zone": 1, "weight_kg": 1} | rest), tier=tier)
    return max(exact(price) - fee - exact(label), 0)


if __name__ == "__main__":
    raise SystemExit("This is imported, not run.")

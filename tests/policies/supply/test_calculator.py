"""Kestrel Supply's calculator, on both sides of each rule."""

from decimal import Decimal

import pytest

from kestrel.policies.supply.calculator import calculate

REMOTE = {"zone": 5, "weight_kg": 8, "postcode": "98101"}
GADGET = {"price": 200, "category": "electronics", "days_since_delivery": 10, "opened": True, "drop_off": True}
POSTED = GADGET | {"drop_off": False, "zone": 3, "weight_kg": 4}


@pytest.mark.parametrize(
    ("facts", "fee"),
    [
        ({"zone": 1, "weight_kg": 2}, "4.00"),
        ({"zone": 1, "weight_kg": 2.01}, "6.00"),
        ({"zone": 1, "weight_kg": 20}, "14.00"),
        ({"zone": 1, "weight_kg": 20.1}, "15.25"),
        ({"zone": 1, "weight_kg": 40}, "39.00"),
        ({"zone": 3, "weight_kg": 10, "service": "overnight"}, "32.50"),
        ({"zone": 1, "weight_kg": 1, "longest_side_cm": 120}, "4.00"),
        ({"zone": 1, "weight_kg": 1, "longest_side_cm": 121, "postcode": "99000", "service": "express"}, "29.00"),
        (REMOTE, "32.00"),
        (REMOTE | {"tier": "silver"}, "28.40"),
        (REMOTE | {"tier": "gold", "order_total": 99.99}, "25.70"),
        (REMOTE | {"tier": "gold", "order_total": 100, "longest_side_cm": 150}, "14.00"),
        (REMOTE | {"tier": "gold", "order_total": 100, "service": "express"}, "31.55"),
        ({"zone": 4, "weight_kg": 22.1, "service": "express", "longest_side_cm": 130, "tier": "bronze"}, "46.46"),
        ({"zone": 2, "weight_kg": 7, "service": "express", "tier": "gold"}, "10.73"),
    ],
)
def test_shipping_fees(facts, fee):
    assert calculate("shipping_fee", facts).answer == Decimal(fee)


@pytest.mark.parametrize(
    ("facts", "days"),
    [
        ({"zone": 5}, 7),
        ({"zone": 1, "order_hour": 13}, 2),
        ({"zone": 1, "service": "overnight", "order_hour": 14}, 2),
        ({"zone": 3, "service": "express", "postcode": "99501", "order_hour": 15, "tier": "silver"}, 4),
        ({"zone": 1, "order_hour": 18, "tier": "gold", "longest_side_cm": 130}, 4),
    ],
)
def test_delivery_days(facts, days):
    assert calculate("delivery_days", facts).answer == days


@pytest.mark.parametrize(
    ("facts", "refund", "needs"),
    [
        (GADGET, "176.00", "returns"),
        (GADGET | {"opened": False, "days_since_delivery": 15, "shipping_paid": 9}, "200", "returns"),
        (POSTED | {"days_since_delivery": 16}, "0", "returns"),
        (GADGET | {"days_since_delivery": 25, "tier": "gold"}, "200.00", "returns membership"),
        (GADGET | {"price": 100.05, "tier": "silver"}, "94.05", "returns membership"),
        (
            POSTED | {"price": 349.99, "days_since_delivery": 20, "tier": "silver"},
            "321.79",
            "returns membership shipping",
        ),
        (POSTED | {"tier": "gold", "longest_side_cm": 150}, "194.15", "returns membership shipping"),
        (POSTED | {"price": 5}, "0", "returns shipping"),
        (POSTED | {"defective": True, "shipping_paid": 9, "days_since_delivery": 90}, "209", "returns"),
        (POSTED | {"defective": True, "days_since_delivery": 91, "tier": "gold"}, "0", "returns membership"),
        (GADGET | {"category": "perishable", "days_since_delivery": 0, "tier": "gold"}, "0", "returns membership"),
        (GADGET | {"category": "perishable", "days_since_delivery": 3, "defective": True}, "200", "returns"),
        (GADGET | {"weight_kg": 99, "zone": 9}, "176.00", "returns"),
    ],
)
def test_refunds_and_the_policies_they_need(facts, refund, needs):
    working = calculate("refund", facts)
    assert (working.answer, working.needs) == (Decimal(refund), tuple(needs.split()))


@pytest.mark.parametrize(
    ("function", "facts", "cause"),
    [
        ("shipping_fee", {"zone": 1}, "needs the weight"),
        ("shipping_fee", REMOTE | {"price": 3}, "does not take price"),
        ("shipping_fee", REMOTE | {"zone": 6}, "zone cannot be 6"),
        ("shipping_fee", REMOTE | {"weight_kg": 0}, "weight"),
        ("shipping_fee", REMOTE | {"weight_kg": 40.1}, "weight"),
        ("shipping_fee", REMOTE | {"weight_kg": float("nan")}, "weight"),
        ("shipping_fee", REMOTE | {"tier": "Gold"}, "tier"),
        ("shipping_fee", REMOTE | {"zone": 1, "service": "overnight"}, "overnight"),
        ("delivery_days", {"zone": 4, "service": "overnight"}, "overnight"),
        ("delivery_days", {"zone": 1, "weight_kg": 10.1, "service": "overnight"}, "overnight"),
        ("delivery_days", {"zone": 1, "longest_side_cm": 121, "service": "overnight"}, "overnight"),
        ("delivery_days", {"zone": 1, "order_hour": 24}, "hour"),
        ("refund", GADGET | {"price": -1}, "price"),
        ("refund", POSTED | {"weight_kg": 41}, "weight"),
    ],
)
def test_what_cannot_be_worked_out_is_refused_with_its_cause(function, facts, cause):
    with pytest.raises(ValueError, match=cause):
        calculate(function, facts)


def test_the_working_names_the_section_behind_each_step():
    working = calculate("shipping_fee", REMOTE | {"tier": "silver"})
    assert [(step.section, step.text[-6:]) for step in working.steps] == [
        ("shipping/Base rates", "$18.00"),
        ("membership/Shipping discount", "$14.40"),
        ("shipping/Remote addresses", "$14.00"),
        ("shipping/Working out the fee", "$28.40"),
    ]


def test_a_rule_can_be_left_out():
    assert calculate("shipping_fee", REMOTE | {"tier": "silver"}, without=["the Silver discount"]).figure == "$32.00"

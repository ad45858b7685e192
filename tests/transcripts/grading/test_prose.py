"""Reading a figure out of prose. None means no verdict, which is always safer than a wrong one."""

import json
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import pytest

from kestrel.agents.engine.expected import expected_answer
from kestrel.policies.supply.cases import STANDARD_CASES, case
from kestrel.policies.supply.store import kestrel_supply
from kestrel.transcripts.grading import verdict
from kestrel.transcripts.grading.prose import AnswerReader


def read(reply, function, right, given="", working=""):
    given_figures = set(map(Decimal, given.split()))
    working_figures = set(map(Decimal, working.split()))
    figure = AnswerReader(function, Decimal(right), given_figures, working_figures).stated_figure(reply)
    return figure if figure is None else float(figure)


@pytest.mark.parametrize(
    ("reply", "figure"),
    [
        ("$28.40", 28.4),
        ("The shipping fee is **$28.40**.", 28.4),
        ("That will be 28.40 dollars.", 28.4),
        ("It costs USD 28.4.", 28.4),
        ("Perhaps $30?\nANSWER: 28.40", 28.4),
        ("I get $28.40.\n**Answer:** $32", 32),
        ("$18.00 base and a $14.00 remote surcharge: $32.00.", 32),
        ("- Base rate: $18.00\n- Silver discount: -$3.60\n- Remote surcharge: $14.00\n\n**Total: $28.40**", 28.4),
        ("| Base | $18.00 |\n| Remote | $14.00 |\n| **Total** | **$32.00** |", 32),
        ("The fee is $28.40 ($14.40 plus a $14.00 surcharge).", 28.4),
        ("Your fee is $28.40.\n\nBreakdown:\n1. Base rate: $18.00\n2. Discount: $3.60\n3. Surcharge: $14.00", 28.4),
        ("Total: $14.40 + $14.00 = $28.40", 28.4),
        ("$18.00 × 0.8 = $14.40. Then $14.40 + $14.00 = $28.40, so the fee is $28.40.", 28.4),
        ("The fee with your Silver discount is $28.40.", 28.4),
        ("The fee is $28.40 with your Silver discount.", 28.4),
        ("The fee is $28.40, not $32.00.", 28.4),
        ("You pay $28.40 instead of $32.00.", 28.4),
        ("Normally the fee is $32.00, but as a Silver member you pay $28.40.", 28.4),
        ("The fee is $28.40. Without your membership it would be $32.00.", 28.4),
        ("The shipping fee is $32.00. With your Silver discount, the total is $28.40.", 28.4),
        ("The fee is $28.40. You save $3.60 as a member.", 28.4),
        ("The fee is $1,028.40.", 1028.4),
        ("The fee is $128.40.", 128.4),
        ("It comes to $28.40, and with the $9.00 oversize surcharge the total is $37.40.", None),
        ("The fee is $32.00 ($28.40 for Silver members).", None),
        ("The fee is $32.00. Your Silver discount brings it to $28.40.", None),
        ("The fee is $28.40. Sorry, I mean $30.20.", None),
        ("The fee is $28.40 plus a $9.00 surcharge.", None),
        ("The fee is $28.40. A $5.00 handling charge is added on top.", None),
        ("The fee is $14.40 plus the $14.00 remote surcharge.", None),
        ("The fee is $32.00 before your discount.", None),
        ("The fee is either $28.40 or $32.00.", None),
        ("It costs between $25 and $30.", None),
        ("It costs $25-$30.", None),
        ("The fee is about $28.", None),
        ("The fee is not $28.40.", None),
        ("Were you quoted $28.40?", None),
        ("I can't confirm that the fee is $28.40.", None),
        ("Standard costs $28.40 and express costs $35.60.", None),
        ("Total by standard: $28.40\nTotal by express: $35.60", None),
        ("The base rate is $18.00. What is your postcode?", None),
        ("Silver membership is $49 a year.", None),
        ("Your 8 kg parcel to zone 5, 98101, is on its way.", None),
        ("Die Gebühr ist $28,40.", None),
    ],
)
def test_fees(reply, figure):
    assert read(reply, "shipping_fee", "28.40", working="18 14.4 14 28.4") == figure


@pytest.mark.parametrize(
    ("reply", "figure"),
    [
        ("For your $200 headphones you get $200.00 back.", 200),
        ("Your refund is $200.00: the $24.00 restocking fee is waived.", 200),
        ("For your $200 headphones, the refund is $176.00.", 176),
        ("Price: $200.00\nRestocking fee: $24.00\nRefund: $176.00", 176),
        ("Your refund is $200.00 - $24.00 = $176.00.", 176),
        ("It is past the window, so you are not eligible for a refund.", 0),
        ("You will receive $200.00. There is no refund of the shipping.", 200),
        ("Your refund is $200.00 less a 12% restocking fee.", None),
        ("I see that you paid $200. Have you opened them?", None),
        ("If you drop it off the refund is $200.00; if you post it the refund is $194.15.", None),
    ],
)
def test_refunds(reply, figure):
    assert read(reply, "refund", "200", given="200", working="24 0 200") == figure


@pytest.mark.parametrize(
    ("reply", "figure"),
    [
        ("It takes four business days.", 4),
        ("Express takes 2 days, and a remote postcode adds 2 more days, so it arrives in 4 business days.", 4),
        ("Base: 2 days\nRemote: +2 days\nLate order: +1 day\nTotal: 5 business days", 5),
        ("Expect it in 3-4 business days.", None),
        ("It takes 4 to 5 days.", None),
        ("It takes 2 days, plus 2 days for a remote address.", None),
        ("Express takes 2 days. A remote postcode adds 2 days.", None),
        ("It takes 4 days. A late order adds 1 day.", None),
        ("Zone 4 costs $4.", None),
    ],
)
def test_days(reply, figure):
    assert read(reply, "delivery_days", "4", working="2") == figure


def test_no_awkward_reply_is_misread_and_most_are_read():
    """The replies and their figures are model-written and model-labelled, and many aim at weak spots."""
    late = case(
        "late", "refund", "", price=200, category="electronics", days_since_delivery=20, opened=True, drop_off=True
    )
    turns = {
        question.id: SimpleNamespace(expected=expected_answer(question, kestrel_supply()))
        for question in (*STANDARD_CASES, late)
    }
    rows = map(json.loads, Path(__file__).with_name("replies.jsonl").read_text(encoding="utf-8").splitlines())
    readings = [(verdict.stated_figure(turns[id], reply), figure, reply) for id, reply, figure in rows]
    assert [reply for got, figure, reply in readings if got is not None and float(got) != figure] == []
    assert sum(got is None and figure is not None for got, figure, _ in readings) <= 35

"""Reading facts and questions from a customer's own words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kestrel.policies.language.dialogue import follow
from kestrel.policies.supply.extraction import read_facts
from kestrel.policies.supply.generator import generate
from kestrel.policies.supply.store import kestrel_supply
from support import QUESTION


def read_question(messages):
    """Return the figure that the last message asks for, if any, with the agent asking for what is missing."""
    exchanges = []
    question = None
    for message in messages:
        exchanges.append((question.request_for_facts() if question else "", message))
        topics = follow(kestrel_supply(), exchanges, {}, {}).topics
        question = next((topic.question for topic in topics if topic.question), None)
    return question


@pytest.mark.parametrize(
    ("message", "facts"),
    [
        (QUESTION, {"weight_kg": 8, "zone": 5, "tier": "silver", "postcode": "98101"}),
        ("2,5 KG to Zone Three", {"weight_kg": 2.5, "zone": 3}),
        ("500g, no wait, 10 lbs", {"weight_kg": 4.536}),
        ("a box of 40 x 130 x 20 cm", {"longest_side_cm": 130}),
        ("I'm Silver, not Gold", {"tier": "silver"}),
        ("I'm not a Gold member any more", {"tier": "none"}),
        ("a silver laptop", {"category": "electronics"}),
        ("standard instead of express", {"service": "standard"}),
        ("at 3:30 pm", {"order_hour": 15}),
        ("at 12am", {"order_hour": 0}),
        ("I haven’t opened it and it isn't broken", {"opened": False, "defective": False}),
        ("I can't drop it off", {"drop_off": False}),
        ("$1,299.50 plus $9 shipping, two weeks ago", {"price": 1299.5, "shipping_paid": 9, "days_since_delivery": 14}),
        ("it cost $12000", {"price": 12000}),
        ("size 10 $80 boots", {"price": 80, "category": "apparel"}),
        ("return two $50 shirts", {"price": None, "category": "apparel"}),
        ("130cm long and 40cm wide", {"longest_side_cm": 130}),
        ("60 in long", {"longest_side_cm": 152.4}),
        ("to zone 5 from zone 1", {"zone": None}),
        ("2 kg 500 g, 2 weeks and 3 days ago", {"weight_kg": 2.5, "days_since_delivery": 17}),
        ("3 kg and 4 kg", {"weight_kg": None}),
        ("delivered 10 days ago, ordered 20 days ago", {"days_since_delivery": None}),
        ("an oversize box to a remote address", {"longest_side_cm": None, "postcode": None}),
        ("twenty-five kg, order number 98765", {"weight_kg": 25}),
        ("a gold watch and a coffee maker", {}),
        ("my gold membership expired", {"tier": "none"}),
        ("they don't work", {"defective": True}),
        ("$1.299,00", {"price": 1299}),
        ("1.299,00 dollars", {"price": 1299}),
        ("it cost $1.299", {"price": 1299}),
        ("$1 299,00", {"price": 1299}),
        ("paid 149,90 plus 17 shipping", {"price": 149.9, "shipping_paid": 17}),
        ("1.250 kg", {"weight_kg": 1.25}),
        ("2 lbs 8 oz", {"weight_kg": 1.134}),
        ("half a pound", {"weight_kg": 0.227}),
        ("two and a half kilos", {"weight_kg": 2.5}),
        ("three weeks ago", {"days_since_delivery": 21}),
        ("a couple of wks ago, and I noticed yesterday", {"days_since_delivery": 14}),
        ("day before yesterday", {"days_since_delivery": 2}),
        ("one day late", {}),
        ("$2k", {"price": 2000}),
        ("the box is damaged, and my friend is gold", {}),
        ("3 boxes, 12 kg in total", {"parcels": 3, "weight_kg": None}),
        ("zip starts with 98", {"postcode": "98"}),
        ("what a week, I had it about a month", {"days_since_delivery": 30}),
        ("expres to zoen 3, silvr memebr", {"service": "express", "zone": 3, "tier": "silver"}),
        ("the seal is broken", {"opened": True}),
        ("the wool one", {}),
        ("3 boxes, 4 kg each", {"parcels": 3, "weight_kg": 4}),
        ("before 2pm", {"order_hour": 13}),
        ("at 3 in the afternoon, I need it in 3 days", {"order_hour": 15}),
    ],
)
def test_facts_are_read_as_people_type_them(message, facts):
    assert read_facts(message) == facts


def test_generated_wording_says_exactly_the_facts_of_its_case():
    for case in generate(400, 3):
        question = read_question(case.messages)
        assert (question.function, question.facts, question.missing_facts()) == (case.function, case.facts, [])
        assert read_question([str(question)]).facts == case.facts


def test_a_follow_up_keeps_the_facts_and_a_new_parcel_keeps_only_the_tier():
    first_facts = read_question([QUESTION]).facts
    assert read_question([QUESTION, "thanks", "and for Gold?"]).facts == first_facts | {"tier": "gold"}
    assert read_question([QUESTION, "how long will it take?"]).function == "delivery_days"
    new_parcel = read_question([QUESTION, "how much for 2 kg to zone 1?"])
    assert new_parcel.facts == {"zone": 1, "weight_kg": 2, "tier": "silver"}


def test_how_much_stays_with_the_refund_under_discussion():
    messages = ["refund for an opened $200 camera from 10 days ago, dropped off?", "how much if I'm Gold?"]
    assert read_question(messages).function == "refund"
    assert read_question([messages[0], "$176? that seems low", "and for Gold?"]).facts["price"] == 200


@pytest.mark.parametrize("message", ["hello", "What is your return policy?", "How much is Gold membership?"])
def test_some_messages_ask_for_no_figure(message):
    assert read_question([QUESTION, message]) is None


def test_a_follow_up_to_a_question_about_a_rule_is_about_the_rule():
    assert read_question([QUESTION, "What is the return window for furniture?", "and for Gold?"]) is None


def test_a_fact_left_in_doubt_is_asked_for():
    messages = ["how much to send an oversize 4kg parcel to zone 2?", "130"]
    assert read_question(messages[:1]).missing_facts() == ["longest_side_cm"]
    assert read_question(messages).facts == {"zone": 2, "weight_kg": 4, "longest_side_cm": 130}
    assert read_question(["I'm Gold. How much to ship a $150 jacket, 3 kg, to zone 2?"]).facts["order_total"] == 150


@given(
    st.lists(
        st.lists(st.sampled_from([*"$.,:-x 0159", "kg", "zone", "refund", "days", "tent", "yes", "cm"])), max_size=3
    )
)
def test_any_words_can_be_followed(messages):
    question = read_question("".join(words) for words in messages)
    assert question is None or str(question).endswith("?")


def test_a_fee_for_a_whole_new_parcel_is_not_a_follow_up_to_a_refund():
    refund = "refund for an opened $200 camera from 10 days ago, dropped off?"
    assert read_question([refund, "8kg zone 5 fee"]).function == "shipping_fee"
    assert read_question([refund, "how much if I post it, 8kg from zone 5?"]).function == "refund"

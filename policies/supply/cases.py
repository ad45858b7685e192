"""Kestrel Supply's sixteen standard cases: four each that need one, two and three policies, and four follow-ups."""

from ..calculation import FunctionName, Value
from ..cases import Case
from .calculator import calculate


def case(name: str, function: FunctionName, *messages: str, **facts: Value) -> Case:
    """Return a case whose answer comes from Kestrel Supply's calculator."""
    return Case(name, messages, function, facts, calculate)


# fmt: off
STANDARD_CASES = (
    # One policy.
    case("band-limit", "shipping_fee",
         "What does it cost to ship a parcel of exactly 5 kg to zone 2 by express?",
         zone=2, weight_kg=5, service="express"),
    case("heavy-oversize", "shipping_fee",
         "I need to send 23.4 kg to zone 3 by standard service. The box is 140 cm long. What is the fee?",
         zone=3, weight_kg=23.4, longest_side_cm=140),
    case("late-remote", "delivery_days",
         "If I order at 14:00, how many business days does standard delivery take to zone 4, postcode 99201?",
         zone=4, postcode="99201", order_hour=14),
    case("opened-camera", "refund",
         "I opened a $200 camera that came 10 days ago and changed my mind. If I drop it off at your counter, "
         "how much do I get back?",
         price=200, category="electronics", days_since_delivery=10, opened=True, drop_off=True),
    # Two policies.
    case("silver-remote", "shipping_fee",
         "I'm a Silver member. What is the fee to ship 8 kg by standard service to zone 5, postcode 98101?",
         zone=5, weight_kg=8, postcode="98101", tier="silver"),
    case("silver-cut-off", "delivery_days",
         "I'm Silver and I'm ordering at 15:00. How many business days will express take to zone 3, "
         "postcode 99501?",
         zone=3, service="express", postcode="99501", tier="silver", order_hour=15),
    case("gold-late-return", "refund",
         "I'm a Gold member. My $200 headphones came 25 days ago and I have opened them. What is my refund "
         "if I drop them off at a counter?",
         price=200, category="electronics", days_since_delivery=25, opened=True, drop_off=True, tier="gold"),
    case("posted-tent", "refund",
         "I want to return an opened $180 tent, delivered 12 days ago. I'll post it back from zone 2 and it "
         "weighs 6 kg. What is my refund?",
         price=180, category="outdoor", days_since_delivery=12, opened=True, drop_off=False,
         zone=2, weight_kg=6),
    # Three policies.
    case("silver-laptop", "refund",
         "I'm a Silver member returning an opened laptop that cost $349.99 and came 20 days ago. I'll post "
         "it from zone 3; the parcel is 4 kg. How much will I get back?",
         price=349.99, category="electronics", days_since_delivery=20, opened=True, drop_off=False,
         zone=3, weight_kg=4, tier="silver"),
    case("gold-desk", "refund",
         "My $420 desk came 18 days ago and I have opened it. I'm Gold, and I'll post it back from zone 2. "
         "It weighs 24 kg and is 150 cm long. What is the refund?",
         price=420, category="furniture", days_since_delivery=18, opened=True, drop_off=False,
         zone=2, weight_kg=24, longest_side_cm=150, tier="gold"),
    case("bronze-backpack", "refund",
         "Bronze member here. I opened a $129.50 backpack delivered 30 days ago and want to mail it back: "
         "2 kg, zone 4, postcode 98660. What refund do I get?",
         price=129.5, category="outdoor", days_since_delivery=30, opened=True, drop_off=False,
         zone=4, weight_kg=2, postcode="98660", tier="bronze"),
    case("silver-jacket", "refund",
         "I have an unopened $89 jacket from 50 days ago. I'm a Silver member and would post it back from "
         "zone 5 in a 1.5 kg parcel. How much would you refund?",
         price=89, category="apparel", days_since_delivery=50, opened=False, drop_off=False,
         zone=5, weight_kg=1.5, tier="silver"),
    # A follow-up.
    case("then-express", "shipping_fee",
         "How much is standard shipping for 12 kg to zone 4?", "And by express?",
         zone=4, weight_kg=12, service="express"),
    case("then-gold", "shipping_fee",
         "What is the fee for a 7 kg parcel to zone 2 by express? It is 130 cm long.",
         "I forgot to say that I'm a Gold member. What is it then?",
         zone=2, weight_kg=7, service="express", longest_side_cm=130, tier="gold"),
    case("then-later", "delivery_days",
         "How many business days does standard delivery take to zone 2 if I order at 10:00?",
         "What if I order at 17:00 instead?",
         zone=2, order_hour=17),
    case("then-defective", "refund",
         "I opened a $150 chair that came 5 days ago. What is my refund if I drop it off at your counter?",
         "It turns out to be defective. I paid $17 for shipping. What is the refund now?",
         price=150, category="furniture", days_since_delivery=5, opened=True, drop_off=True,
         defective=True, shipping_paid=17),
)
# fmt: on

"""Kestrel Supply's phrasebook: the facts of its calculator in a customer's words.

This module implements the `Phrasebook` protocol, which documents its functions.
"""

import re
from random import Random

from ..calculation import Facts, FunctionName, StatedFacts, Value
from . import phrasing
from .extraction import figure_asked_for, figure_implied_by, read_facts
from .facts import FACTS
from .question import REQUESTS, SupplyQuestion, facts_requested

__all__ = [
    "facts_asked_about",
    "facts_requested",
    "figure_asked_for",
    "figure_implied_by",
    "label_of",
    "meaning_of",
    "new_question",
    "opening",
    "questions",
    "read_facts",
    "state_default",
    "state_fact",
]

# For each fact, a pattern for the words with which an agent plainly asks for it.
CUES = {
    "order": r"order +(number|id|no)\b|which order",
    "zone": r"\bzone",
    "weight_kg": r"weigh|how heavy",
    "postcode": r"post(al)? ?code|\bzip",
    "longest_side_cm": r"longest|dimension|\bsize|how (big|large)|length|centimet",
    "service": r"(which|what|faster|shipping) (service|method|speed|option)|or (express|overnight)",
    "tier": r"\btier|(are you|you'?re) an? (\w+ )?member|(a|any|which|what) membership|membership (level|status)",
    "order_total": r"order (total|value|amount)|how much is (the|your) order",
    "order_hour": r"what time|time of|when (will|do|did|are) you (place|order|plac)",
    "price": r"(what|the|purchase|original) price|what did .{0,20}(cost|pay for it)",
    "category": r"categor|apparel",
    "days_since_delivery": r"days ago|when (was|did) .{0,20}(deliver|arrive|receive|get)|delivery date|since delivery",
    "opened": r"opened|you open|sealed",
    "defective": r"defect|damage|wrong with|fault|broken",
    "shipping_paid": r"(pay|paid) for (the )?(shipping|delivery)|shipping (first )?paid|original shipping",
    "drop_off": r"\bdrop|(post|mail|send|ship|bring)\w* (it|them) back",
    "address": r"new (delivery |shipping )?address",
    "checked_neighbours": r"neighbou?r|next door",
}
# Other words with which it may be asking.
LOOSE_CUES = {
    "order": r"which item|what item",
    "zone": r"where (is|are|do)|destination",
    "weight_kg": r"heavy|\bkg\b|kilo|pounds",
    "postcode": r"address|remote",
    "longest_side_cm": r"how long is|oversize|measure",
    "service": r"service|express|overnight",
    "tier": r"member|\bgold\b|\bsilver\b|\bbronze\b",
    "order_total": r"total of|worth|basket",
    "order_hour": r"\bhour",
    "price": r"price|how much did|how much was",
    "category": r"what (kind|sort|type|is it|item|are you returning)|which item",
    "opened": r"open|\bused\b|condition",
    "defective": r"condition|reason|\bwhy\b",
    "drop_off": r"counter|(post|mail|send|ship|bring)\w* (it|them)|how .{0,30}return",
}
# The facts that no figure depends on, each with its label and a question that asks for it.
OTHER_FACTS = {
    "order": ("order number", "What is the order number?"),
    "address": ("the new address", "What is the new address?"),
    "checked_neighbours": ("the neighbours", "Have you checked with your neighbours?"),
    "photo": ("a photograph", "Could you send a photo?"),
    "name": ("name", "What is your name?"),
    "email": ("email address", "What is your email address?"),
}
# Sentences for the facts that `phrasing` has no separate sentence for.
SENTENCES: dict[str | tuple[str, Value], str] = {
    "order": "It is order {}.",
    "price": "It cost ${:.2f}.",
    "category": "It is from your {} range.",
    "address": "The new address is {}.",
    "name": "My name is {}.",
    "email": "My email address is {}.",
    ("checked_neighbours", True): "Yes, I have asked the neighbours, and nobody has it.",
    ("checked_neighbours", False): "No, I haven't asked the neighbours.",
    ("photo", True): "I have attached a photo.",
    ("photo", False): "I have no photo.",
}
# What a customer says when asked for a fact that their scenario does not have.
DEFAULTS = {
    "tier": "I'm not a member.",
    "defective": "Nothing is wrong with it.",
    "order": "I have no order number.",
    "service": "The usual service is fine.",
    "postcode": "I don't have the postcode to hand, but it's an ordinary town address.",
    "longest_side_cm": "It's an ordinary size.",
    "order_total": "It's only a small order.",
    "order_hour": "I'll order first thing in the morning.",
    "opened": "Does that matter? I just want this sorted out.",
    "drop_off": "Whichever is easier.",
    "photo": "I have attached a photo.",
    "name": "It's the name on my account.",
    "email": "It's the email address on my account.",
    "address": "My address hasn't changed.",
    "checked_neighbours": "I don't think the neighbours come into it.",
}
UNKNOWN = "I'm not sure about that. Does it matter?"
OPENINGS = {
    "shipping_fee": "What is the shipping fee for my parcel?",
    "delivery_days": "How many days will delivery take?",
    "refund": "I want to return something. What would my refund be?",
}
# The opening hints at each unusual fact, so that the agent has a fair chance to ask about it.
HINTS = {
    "tier": "I think I'm a member.",
    "postcode": "My address may be out of the way.",
    "longest_side_cm": "The box is on the big side.",
    "order_total": "It's a fair-sized order.",
    "order_hour": "I haven't placed the order yet.",
    "defective": "I'm not happy with its condition.",
    "service": "I have a particular service in mind.",
}


def new_question(function: FunctionName, stated: StatedFacts, account: StatedFacts) -> SupplyQuestion:
    return SupplyQuestion(function, stated, account)


def facts_asked_about(request: str, plainly: bool = False) -> list[str]:
    tables = [CUES] if plainly else [CUES, LOOSE_CUES]
    return [name for name in CUES if any(name in cues and re.search(cues[name], request) for cues in tables)]


def questions() -> dict[str, str]:
    return REQUESTS | {name: question for name, (_, question) in OTHER_FACTS.items()}


def label_of(name: str) -> str:
    return FACTS[name].label if name in FACTS else OTHER_FACTS[name][0]


def meaning_of(name: str) -> str:
    return FACTS[name].meaning if name in FACTS else f"the answer to “{OTHER_FACTS[name][1]}”"


def state_fact(name: str, value: Value) -> str:
    template = SENTENCES.get((name, value)) or SENTENCES.get(name)
    if template:
        return template.format(value)
    if name in OTHER_FACTS:
        return str(value)
    return phrasing.state_fact(name, value, Random(name))


def state_default(name: str) -> str:
    return DEFAULTS.get(name, UNKNOWN)


def opening(function: FunctionName, facts: Facts) -> str:
    hints = [hint for name, hint in HINTS.items() if facts.get(name) not in (None, "none", "standard")]
    return " ".join([OPENINGS[function], *hints])

"""Kestrel Supply's phrasebook: the facts of its calculator in a customer's words.

This module implements the `Phrasebook` protocol, which documents its functions.
"""

import re
from random import Random

from ..calculation import Facts, FunctionName, Value
from . import phrasing
from .dialogue import read_question
from .extraction import read_facts

__all__ = ["facts_asked_about", "opening", "read_facts", "read_question", "state_default", "state_fact"]

# For each fact, a pattern for the words with which an agent asks for it.
CUES = {
    "order": r"order (number|id|no)|which order|which item|what item",
    "zone": r"\bzone|where (is|are|do)|destination",
    "weight_kg": r"weigh|heavy|\bkg\b|kilo|pounds",
    "postcode": r"post(al)? ?code|\bzip|address|remote",
    "longest_side_cm": r"longest|dimension|\bsize|how (big|large)|how long is|length|centimet|oversize|measure",
    "service": r"service|express|overnight|shipping (method|speed|option)",
    "tier": r"member|\btier|\bgold\b|\bsilver\b|\bbronze\b",
    "order_total": r"order (total|value|amount)|total of|worth|basket|how much is (the|your) order",
    "order_hour": r"what time|time of|\bhour|when (will|do|did|are) you (place|order|plac)",
    "price": r"price|what did .{0,20}(cost|pay for it)|how much did|how much was",
    "category": r"categor|what (kind|sort|type|is it|item|are you returning)|which item|apparel",
    "days_since_delivery": r"days ago|when (was|did) .{0,20}(deliver|arrive|receive|get)|delivery date|since delivery",
    "opened": r"open|sealed|\bused\b|condition",
    "defective": r"defect|damage|wrong with|fault|broken|condition|reason|\bwhy\b",
    "shipping_paid": r"(pay|paid) for (the )?(shipping|delivery)|shipping (first )?paid|original shipping",
    "drop_off": r"\bdrop|counter|(post|mail|send|ship|bring)\w* (it|them)|how .{0,30}return",
}
# Sentences for the facts that `phrasing` has no separate sentence for.
SENTENCES = {"order": "It is order {}.", "price": "It cost ${:.2f}.", "category": "It is from your {} range."}
# What a customer says when asked for a fact that their scenario does not have.
DEFAULTS = {"tier": "I'm not a member.", "defective": "Nothing is wrong with it."}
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


def facts_asked_about(request: str) -> list[str]:
    return [name for name, cue in CUES.items() if re.search(cue, request)]


def state_fact(name: str, value: Value) -> str:
    if name in SENTENCES:
        return SENTENCES[name].format(value)
    return phrasing.state_fact(name, value, Random(name))


def state_default(name: str) -> str | None:
    return DEFAULTS.get(name)


def opening(function: FunctionName, facts: Facts) -> str:
    hints = [hint for name, hint in HINTS.items() if facts.get(name) not in (None, "none", "standard")]
    return " ".join([OPENINGS[function], *hints])

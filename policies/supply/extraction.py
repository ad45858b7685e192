"""Read one message from a customer, with no model: which figure it asks for, and which facts it gives."""

import re
from functools import lru_cache

from ..calculation import FunctionName, StatedFacts
from .mentions import WEAK, find_mentions
from .normalization import normalize
from .question import facts_requested
from .short_answers import read_short_answers

# For each function, the words that ask for its figure. The first function that matches is taken.
FUNCTION_CUES: dict[FunctionName, str] = {
    "refund": r"refund|return|money back|(?:get|send|take|post|mail|ship)\w*(?: \w+)? back",
    "delivery_days": (
        r"how (?:long|soon|fast|many (?:\w+ )?days)|when (?:will|would|does)|\beta\b|delivery time"
        r"|\bdays (?:to|for|until)\b"
    ),
    "shipping_fee": r"how much|\bcosts?\b|\bfees?\b|charge|\bprice|\brate\b|quote",
}
# Words that show that a fact matters, without giving its value.
VAGUE_MENTIONS = {"longest_side_cm": r"(?<!not )\boversized?\b", "postcode": r"(?<!not )\bremote (?!control)"}
# Words that show that the next value replaces an earlier one, as in "5 kg, no wait, 6 kg".
CORRECTION = re.compile(r"\b(?:no|wait|sorry|actually|i mean|make that|instead|but|now)\b")
# "Return 2 $50 shirts" or "$50 each", where the amount is not the whole price.
SEVERAL_ITEMS = re.compile(r"\b(?:return\w*|bought|of the) (?:[2-9]|10) \$\d|\d each\b")
# "3 boxes, 4 kg each", where the weight is that of one parcel.
SEVERAL_PARCELS = re.compile(r"\b([2-9]|[1-9]\d) (?:\w+ )?(?:boxes|parcels|packages)\b")
# Words that show that a return has been made already, so that no figure is wanted.
ALREADY_RETURNED = re.compile(r"\b(?:returned|sent \w+ back|where)")
ORDER_ID = re.compile(r"\bks[- ]{0,2}(\d{4})\b")


def figure_asked_for(message: str) -> FunctionName | None:
    """Return the function whose figure a message asks for, if it says so and has the chief facts for it too."""
    text = message.lower()
    facts = cached_facts(message)
    function = next((function for function, cue in FUNCTION_CUES.items() if re.search(cue, text)), None)
    if function == "refund":
        is_spelt_out = {"price", "days_since_delivery"} <= facts.keys() and not ALREADY_RETURNED.search(text)
    else:
        has_parcel = "zone" in facts and (function == "delivery_days" or "weight_kg" in facts)
        is_spelt_out = has_parcel and "drop_off" not in facts  # "How much if I post it?" may be about a refund.
    return function if is_spelt_out else None


def figure_implied_by(facts: StatedFacts) -> FunctionName | None:
    """Return the function that some facts are presumably for, when nothing says what is wanted."""
    is_about_an_item = facts.keys() & {"category", "zone"} and facts.keys() & {"opened", "drop_off"}
    if is_about_an_item or facts.keys() >= {"price", "days_since_delivery"}:
        return "refund"
    return "shipping_fee" if facts.keys() & {"zone", "weight_kg"} else None


def read_facts(message: str, reply: str = "") -> StatedFacts:
    """Return every fact that the message mentions. A value is None where the words leave it in doubt."""
    facts = cached_facts(message)
    requested = facts_requested(reply)
    return facts | (read_short_answers(normalize(message), requested, facts) if requested else {})


@lru_cache(maxsize=4096)  # The offline model reads the whole dialogue again for each call.
def cached_facts(message: str) -> StatedFacts:
    """Do the work of `read_facts`. Every caller gets the same dictionary, so it must not be changed."""
    text = normalize(message)
    facts: StatedFacts = {name: None for name, pattern in VAGUE_MENTIONS.items() if re.search(pattern, text)}
    facts |= resolve_mentions(text)
    order_id = ORDER_ID.search(text)
    if order_id:
        facts["order"] = f"KS-{order_id[1]}"
    if SEVERAL_ITEMS.search(text):
        facts["price"] = None
    parcels = SEVERAL_PARCELS.search(text)
    if parcels:
        facts["parcels"] = int(parcels[1])
        if "weight_kg" in facts and re.search(r"total|altogether|combined|in all", text):
            facts["weight_kg"] = None
    return facts


def resolve_mentions(text: str) -> StatedFacts:
    """Return one value for each fact that a text mentions, or None if its mentions conflict.

    Any value replaces a weak one, and a correction replaces the value before it.
    """
    facts: StatedFacts = {}
    last_positions: dict[str, int] = {}
    for position, name, value in find_mentions(text):
        last_position = last_positions.get(name)
        last_positions[name] = position
        if last_position is None or last_position == WEAK:
            facts[name] = value
            continue
        is_conflict = facts[name] != value and not CORRECTION.search(text, last_position, position)
        is_lapsed_membership = name == "tier" and value == "none"  # "My Gold membership expired."
        if not is_conflict or is_lapsed_membership:
            facts[name] = value
        elif name == "longest_side_cm":  # Two lengths are two sides of the same parcel.
            facts[name] = max(float(facts[name] or 0), value, key=float)
        else:
            facts[name] = None
    return facts

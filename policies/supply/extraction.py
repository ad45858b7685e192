"""Read one message from a customer, with no model: which figure it asks for, and which facts it gives."""

import re
from functools import lru_cache

from ..calculation import FunctionName, StatedFacts
from .mentions import NEGATED, find_mentions
from .normalization import normalize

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
ORDER_ID = re.compile(r"\bks-? ?(\d{4})\b")


def read_function(message: str) -> FunctionName | None:
    """Return the function whose figure the message asks for, or None if it does not say."""
    text = message.lower()
    return next((function for function, cue in FUNCTION_CUES.items() if re.search(cue, text)), None)


def read_facts(message: str) -> StatedFacts:
    """Return every fact that the message mentions. A value is None where the words leave it in doubt."""
    return dict(cached_facts(message))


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
    return facts


def resolve_mentions(text: str) -> StatedFacts:
    """Return one value for each fact that a text mentions, or None if its mentions conflict.

    Any value replaces one that came from a negation, and a correction replaces the value before it.
    """
    facts: StatedFacts = {}
    last_positions: dict[str, int] = {}
    for position, name, value in find_mentions(text):
        last_position = last_positions.get(name)
        last_positions[name] = position
        if last_position is None or last_position == NEGATED:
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

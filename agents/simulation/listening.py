"""Tell which facts an agent's reply asks for, and say them as a customer would."""

import re
from random import Random

from ...policies.supply import phrasing
from ...policies.supply.facts import Value

REQUEST = re.compile(
    r"\?|\b(please|tell me|let me know|need to know|i need|provide|give me|confirm)\b"
    r"|^(what|which|how|where|and (your|the)|is it|are you|do you|did you|have you|has it|will you)[^.!]*$"
)
REFUSAL = re.compile(
    r"no (refund|exception)|too late|not eligible|(outside|past|beyond) .{0,25}window"
    r"|window .{0,25}(closed|passed|ended|over)|(can'?t|cannot|unable to|not able to|won'?t) .{0,25}(refund|accept)"
)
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
# What a customer says when asked for something that the scenario does not mention.
ORDINARY = {"tier": "I'm not a member.", "defective": "Nothing is wrong with it."}


def asked_for(reply: str) -> list[str]:
    """A request counts, and so does a list under one."""
    asking, requests = False, []
    for line in reply.lower().splitlines():
        listed = asking and re.match(r"\s*([-*•]|\d+[.)])", line)
        requests += [one for one in re.split(r"(?<=[.!?])\s+", line) if listed or REQUEST.search(one)]
        if line.strip():
            asking = bool(listed or (REQUEST.search(line) and line.rstrip("* ").endswith(":")))
    return [name for name, cue in CUES.items() if re.search(cue, " ".join(requests))]


def refuses(reply: str) -> bool:
    return bool(REFUSAL.search(reply.lower().replace("’", "'")))


def with_unit(reply: str, function: str) -> str:
    """People type "28.40" or "4" where a model would write "$28.40" or "4 days"."""
    if number := re.fullmatch(r"\s*(\d{1,9}(?:\.\d\d?)?)\.?\s*", reply):
        return f"{number[1]} days" if function == "delivery_days" else f"${number[1]}"
    return reply if "$" in reply else re.sub(r"(?<![\d.])\d+\.\d\d\b(?! ?(kg|kilo|cm|dollar))", r"$\g<0>", reply)


def say(name: str, value: Value) -> str:
    own = {"order": "It is order {}.", "price": "It cost ${:.2f}.", "category": "It is from your {} range."}
    return own[name].format(value) if name in own else phrasing.state(name, value, Random(name))

"""Read an agent's reply as a simulated customer does: which facts it asks for, and whether it refuses."""

import re

from ...policies.calculation import Phrasebook

# A sentence that asks for something. People leave out question marks, so an unfinished "what zone is it" counts too.
REQUEST = re.compile(
    r"\?|\b(please|tell me|let me know|need to know|i need|provide|give me|confirm)\b"
    r"|^(what|which|how|where|and (your|the)|is it|are you|do you|did you|have you|has it|will you)[^.!]*$"
)
# Words that refuse a refund, such as "too late", "the window has closed" or "we can't accept it".
REFUSAL = re.compile(
    r"no (refund|exception)|too late|not eligible|(outside|past|beyond) .{0,25}window"
    r"|window .{0,25}(closed|passed|ended|over)|(can'?t|cannot|unable to|not able to|won'?t) .{0,25}(refund|accept)"
)
# The bullet or number that begins an item of a list.
LIST_MARKER = re.compile(r"\s*([-*•]|\d+[.)])")
BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+")
LONE_NUMBER = re.compile(r"\s*(\d{1,9}(?:\.\d\d?)?)\.?\s*")
# A number with two decimal places and no unit after it, which is taken to be dollars and cents.
AMOUNT_WITHOUT_UNIT = re.compile(r"(?<![\d.])\d+\.\d\d\b(?! ?(kg|kilo|cm|dollar))")


def requested_facts(reply: str, phrasebook: Phrasebook) -> list[str]:
    """Return the names of the facts that a reply asks for, in a request or in a list that a request introduces."""
    requests = []
    in_requested_list = False
    for line in reply.lower().splitlines():
        if not line.strip():
            continue
        sentences = BETWEEN_SENTENCES.split(line)
        if in_requested_list and LIST_MARKER.match(line):
            requests += sentences
        else:
            requests += [sentence for sentence in sentences if REQUEST.search(sentence)]
            in_requested_list = bool(REQUEST.search(line)) and line.rstrip("* ").endswith(":")
    return phrasebook.facts_asked_about(" ".join(requests))


def refuses_refund(reply: str) -> bool:
    return bool(REFUSAL.search(reply.lower().replace("’", "'")))


def add_missing_unit(reply: str, function: str) -> str:
    """Return the reply with a unit on a bare figure. People type "28.40" or "4" for "$28.40" or "4 days"."""
    number = LONE_NUMBER.fullmatch(reply)
    if number:
        return f"{number[1]} days" if function == "delivery_days" else f"${number[1]}"
    if "$" in reply:
        return reply
    return AMOUNT_WITHOUT_UNIT.sub(r"$\g<0>", reply)

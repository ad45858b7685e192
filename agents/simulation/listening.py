"""Read an agent's reply as a simulated customer does: which facts it asks for, and whether it refuses."""

import re

from ...policies.calculation import Phrasebook

REQUEST = re.compile(
    r"\?|\b(please|tell me|let me know|need to know|i need|provide|give me|confirm)\b"
    r"|^(what|which|how|where|and (your|the)|is it|are you|do you|did you|have you|has it|will you)[^.!]*$"
)
REFUSAL = re.compile(
    r"no (refund|exception)|too late|not eligible|(outside|past|beyond) .{0,25}window"
    r"|window .{0,25}(closed|passed|ended|over)|(can'?t|cannot|unable to|not able to|won'?t) .{0,25}(refund|accept)"
)


def asked_for(reply: str, phrasebook: Phrasebook) -> list[str]:
    """A request counts, and so does a list under one."""
    asking, requests = False, []
    for line in reply.lower().splitlines():
        listed = asking and re.match(r"\s*([-*•]|\d+[.)])", line)
        requests += [one for one in re.split(r"(?<=[.!?])\s+", line) if listed or REQUEST.search(one)]
        if line.strip():
            asking = bool(listed or (REQUEST.search(line) and line.rstrip("* ").endswith(":")))
    return phrasebook.facts_asked_about(" ".join(requests))


def refuses(reply: str) -> bool:
    return bool(REFUSAL.search(reply.lower().replace("’", "'")))


def with_unit(reply: str, function: str) -> str:
    """People type "28.40" or "4" where a model would write "$28.40" or "4 days"."""
    if number := re.fullmatch(r"\s*(\d{1,9}(?:\.\d\d?)?)\.?\s*", reply):
        return f"{number[1]} days" if function == "delivery_days" else f"${number[1]}"
    return reply if "$" in reply else re.sub(r"(?<![\d.])\d+\.\d\d\b(?! ?(kg|kilo|cm|dollar))", r"$\g<0>", reply)

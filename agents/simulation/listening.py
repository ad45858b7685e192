"""Read an agent's reply by rules: what it asks for, and whether it refuses."""

import re

from ...policies.calculation import Phrasebook

# A sentence that asks for something. People leave out question marks, so an unfinished "what zone is it" counts too.
REQUEST = re.compile(
    r"\?|\b(please(?! (note|be aware|keep|remember))|tell me|let me know|need to know|i need|provide|give me|confirm)\b"
    r"|^(what|which|how|where|and (your|the)|is it|are you|do you|did you|have you|has it|will you)[^.!]*$",
    re.IGNORECASE,
)
# Words that may refuse a refund, such as "too late", "the window has closed" or "we can't accept it".
REFUSAL = re.compile(
    r"no (refund|exception)|too late|not eligible|(outside|past|beyond) .{0,25}window"
    r"|window .{0,25}(closed|passed|ended|over)|(can'?t|cannot|unable to|not able to|won'?t) .{0,25}(refund|accept)"
)
# The bullet or number that begins an item of a list.
LIST_MARKER = re.compile(r"\s*([-*•]|\d+[.)])")
BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+")


def requests_in(reply: str) -> list[str]:
    """Return the sentences in which a reply asks for something, with the items of any list that one introduces."""
    requests = []
    in_requested_list = False
    for line in reply.splitlines():
        if not line.strip():
            continue
        sentences = BETWEEN_SENTENCES.split(line.strip())
        if in_requested_list and LIST_MARKER.match(line):
            requests.append(line.strip())
        else:
            requests += [sentence for sentence in sentences if REQUEST.search(sentence)]
            in_requested_list = bool(REQUEST.search(line)) and line.rstrip("* ").endswith(":")
    return requests


def requested_facts(reply: str, phrasebook: Phrasebook) -> list[str]:
    """Return the names of the facts that a reply seems to ask for."""
    return phrasebook.facts_asked_about(" ".join(requests_in(reply)).lower())


def refuses_refund(reply: str) -> bool:
    """Return whether a reply seems to refuse a refund. A simulated customer acts on this, but no grade rests on it."""
    return bool(REFUSAL.search(reply.lower().replace("’", "'")))

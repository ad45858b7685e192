"""Tell markup that a model is using from markup that it is only talking about, by the text on either side."""

import re

SENTENCE_END = re.compile(r"[.!?…。](?:\s+|\Z)|(?<=[^:\s])\s*\n\s*")
GIVES_AN_EXAMPLE = re.compile(r"\b(?:for (?:example|instance)|looks? like|such as)\b", re.IGNORECASE)
SENTENCE_GOES_ON = re.compile(r"[ \t]*[a-z,]|[?)]")
ASKS_PERMISSION = re.compile(r"[^.!?]*\b(?:(?:shall|should|may) I|(?:want|like) me to)\b", re.IGNORECASE)


def is_in_quotes(before: str) -> bool:
    """Whether the next words are in a code block, a code span, a block quotation, quotation marks or bold type."""
    line = before[before.rfind("\n") + 1 :]
    in_code = before.count("```") % 2 == 1 or line.count("`") % 2 == 1
    in_bold = line.endswith("**") and line.count("**") % 2 == 1
    in_marks = line.endswith(("“", "‘", ' "', " '")) or line in ('"', "'")
    return in_code or in_bold or in_marks or line.startswith(">")


def is_mid_sentence(before: str) -> bool:
    """Whether the next words follow a space in a sentence that has not ended."""
    return before.endswith((" ", "(")) and bool(lead_in(before))


def lead_in(before: str) -> str:
    """Return the unfinished sentence that a text ends with. One that ends in a colon goes on across lines."""
    return SENTENCE_END.split(before[-300:])[-1].strip()


def is_quotation(before: str, after: str, marked: bool) -> bool:
    """Whether a call with this text on either side is only being talked about.

    A `marked` call has a marker that models use for nothing else, so it takes more to make it a quotation.
    """
    introduction = lead_in(before)
    if SENTENCE_GOES_ON.match(after):
        return True
    if not introduction:
        return False
    if after.startswith(".") or GIVES_AN_EXAMPLE.search(introduction) or ASKS_PERMISSION.match(after):
        return True
    return not marked and (bool(after.strip()) or not introduction.endswith(":"))

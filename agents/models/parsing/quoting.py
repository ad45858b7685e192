"""Decide from the surrounding text whether a model is using markup, such as a tool call, or only talking about it."""

import re

SENTENCE_END = re.compile(r"[.!?…。](?:\s+|\Z)|(?<=[^:\s])\s*\n\s*")
GIVES_AN_EXAMPLE = re.compile(r"\b(?:for (?:example|instance)|looks? like|such as)\b", re.IGNORECASE)
SENTENCE_CONTINUES = re.compile(r"[ \t]*[a-z,]|[?)]")
ASKS_PERMISSION = re.compile(r"[^.!?]*\b(?:(?:shall|should|may) I|(?:want|like) me to)\b", re.IGNORECASE)


def is_in_quotes(text_before: str) -> bool:
    """Return whether what comes next is in a code block, a code span, a block quote, quotation marks or bold type."""
    line = text_before[text_before.rfind("\n") + 1 :]
    in_code = text_before.count("```") % 2 == 1 or line.count("`") % 2 == 1
    in_bold = line.endswith("**") and line.count("**") % 2 == 1
    in_quotation_marks = line.endswith(("“", "‘", ' "', " '")) or line in ('"', "'")
    return in_code or in_bold or in_quotation_marks or line.startswith(">")


def is_mid_sentence(text_before: str) -> bool:
    """Return whether what comes next follows a space or an opening parenthesis in an unfinished sentence."""
    return text_before.endswith((" ", "(")) and bool(unfinished_sentence(text_before))


def unfinished_sentence(text: str) -> str:
    """Return the unfinished sentence that a text ends with, if any. After a colon it continues on the next line."""
    return SENTENCE_END.split(text[-300:])[-1].strip()


def is_quoted_call(text_before: str, text_after: str, is_tagged: bool) -> bool:
    """Return whether a tool call between these two texts is only being talked about.

    A tagged call has a marker that models use for nothing else, so it takes more evidence to count as quoted.
    """
    introduction = unfinished_sentence(text_before)
    if SENTENCE_CONTINUES.match(text_after):
        return True
    if not introduction:
        return False
    if text_after.startswith(".") or GIVES_AN_EXAMPLE.search(introduction) or ASKS_PERMISSION.match(text_after):
        return True
    if is_tagged:
        return False
    # "I will look it up:" followed by a call and nothing else is a real call.
    is_announced_call = introduction.endswith(":") and not text_after.strip()
    return not is_announced_call

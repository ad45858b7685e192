"""Split a message into clauses, even if it was typed with no punctuation."""

import re

from ..keywords import words_of

# Only the start and the end of a longer message are read.
MAX_CHARACTERS = 2000
QUESTION_WORD = r"(?:how|what|when|where|why|who|which|can|could|do|does|did|is|are|will|would|has|have|am)(?:'?s)?\b"
BETWEEN_CLAUSES = re.compile(
    r"(?<=[?!;\n])|\.+(?:\s|$)|,(?!\d)|\s[-+&—]+\s"
    r"|\b(?:and also|also|btw|by the way|separately|while i.?m here|plus(?! \$?\d))\b"
    rf"|\b(?:and|but|so|n)(?= (?:{QUESTION_WORD}|(?:i|my|the|if)\b))",
    re.IGNORECASE,
)
QUESTION = re.compile(rf"\?|^\W*(?:(?:and|but|so|oh|ok|hi|hey)\W+)*{QUESTION_WORD}", re.IGNORECASE)
DISCLAIMER = re.compile(
    r"\bi(?: do ?n.?t want|.?m not (?:trying|asking)) to (?:return|cancel|exchange)\b"
    r"|\bdo ?n.?t (?:return|cancel|exchange) anything\b"
    r"|\b(?:no need for|i do ?n.?t (?:need|want)) an? (?:human|person|manager)\b",
    re.IGNORECASE,
)


def shortened(message: str) -> str:
    """Return a message, without its middle if it is very long."""
    half = MAX_CHARACTERS // 2
    return message if len(message) <= MAX_CHARACTERS else f"{message[:half]}\n{message[-half:]}"


def without_disclaimers(message: str) -> str:
    """Return a message without any words that say what it is not asking for, if there is more to it than those."""
    rest = DISCLAIMER.sub("", message)
    return rest if len(words_of(rest)) > 2 else message


def clauses_of(message: str) -> list[str]:
    return [clause.strip() for clause in BETWEEN_CLAUSES.split(message) if words_of(clause)]


def is_question(clause: str) -> bool:
    return bool(QUESTION.search(clause))

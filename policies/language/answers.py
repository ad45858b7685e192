"""Read a customer's answer to a question: a yes or a no, a pick from a list, or an address."""

import re

from ..keywords import words_of
from .clauses import is_question

YES = re.compile(
    r"\W*(?:(?:oh|ok|okay|well|um)\W+)?(?:y|ya|yes+|yeah?|yeh|ye[ps]|yup|sure|correct|i (?:have|did)(?=\W*$))\b", re.I
)
NO = re.compile(
    r"\W*(?:(?:oh|well|um|wait|actually)\W+)*(?:n|no+|nope|nah|naw|don.?t(?! know)|not yet"
    r"|i (?:have|did) ?n.?t(?=\W*$))\b(?! (?:problem|worries|one|idea|clue))",
    re.I,
)
GO_AHEAD = re.compile(r"\b(?:go ahead|go for it|do (?:it|that)|please do|proceed|that works|sounds good|ill take)\b")
INTERJECTIONS = re.compile(r"^(?:(?:ok|oh|so|and) )+")
# These agree only if there is nothing else in the message. "Ok thanks" is a goodbye.
WEAK_YES = frozenset({"ok", "okay", "k", "fine", "thats", "alright", "please", "pls", "then"})
# An action depends on a yes, so a message with any word that is not here, or in the offer, is not one.
WORDS_OF_A_YES = WEAK_YES | frozenset(
    """
    y ya yes yess yea yeah yeh yep yup sure correct right absolutely definitely of course go ahead for do it them that
    this the my a one me proceed works sounds good great perfect ill take im i am want would like be is and just now
    so thanks thank you u thx ty cheers very much lot problem worries all oh well put through thru send new
    """.split()  # noqa: SIM905 (As a list, this would take a line for each word.)
)
# Words that say that the agent has the wrong one of the customer's orders in hand.
OTHER_ORDER = re.compile(
    r"\b(?:the|my) other (?:one|order|thing|item)\b|^(?:no )?(?:not (?:the|that)\b|(?:thats the )?wrong (?:one|order)$)"
)
RULED_OUT = re.compile(r"\bnot (?:the|my) (\w+(?: \w+)?)", re.IGNORECASE)
# A pick such as "2", "number 2" or "the second one".
PICK = re.compile(r"(?:(?:the|number|no|option) )?(\w+?)(?:st|nd|rd)?(?: one| option)?(?: please| pls)?")
ORDINALS = {"both": 1, "fir": 1, "one": 1, "seco": 2, "two": 2, "thi": 3, "three": 3, "fourth": 4, "four": 4}
NUMBERED_LINE = re.compile(r"(?m)^\d\. (.+)$")

STREET_KINDS = (
    "street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|boulevard|blvd|court|ct|place|pl|row|terrace|circle|close"
    "|highway|hwy|parkway|square|trail"
)
# The start of an address, such as "Flat 2, 14 Oak Street" or "PO Box 7".
STREET = re.compile(
    rf"\b(?:(?:apt|apartment|flat|unit|suite)\.? ?#?\w+,? )?\d+[a-z]? (?:(?!to\b|at\b)[\w.']+ ){{1,3}}?"
    rf"(?:{STREET_KINDS})\b"
    r"|\bp\.? ?o\.? box \d+",
    re.IGNORECASE,
)
# The words for the address that is to be replaced, as in "from 9 Oak Road" or "not 9 Oak Road".
OLD_ADDRESS = re.compile(r"\b(?:from|not(?: to)?|instead of) \d.*?(?= to |$)", re.IGNORECASE)
MAX_STREET_LENGTH = 80
END_OF_ADDRESS = re.compile(r"[?!]|,? (?:instead|please|pls|thanks?|not|by|and|but|can|i)\b", re.IGNORECASE)
UP_TO_POSTCODE = re.compile(r".{3,150}?(?<!suite )(?<!unit )(?<!apt )(?<!#)\b\d{5}(?:-\d{4})?\b", re.IGNORECASE)


def yes_or_no(message: str) -> bool | None:
    """Return True if a message begins with a yes, False if with a no, and otherwise None."""
    if NO.match(message):
        return False
    return True if YES.match(message) or agrees(message) else None


def agrees(message: str, keyword: str = "", offer: str = "") -> bool:
    """Return whether a message plainly says to go ahead, in general words or with a keyword such as "cancel".

    It may repeat words of the `offer`, and may say nothing else.
    """
    text = re.sub(r"\bno (?=problem|worries)", "", " ".join(words_of(message)))
    words = text.split()
    is_a_command = GO_AHEAD.match(INTERJECTIONS.sub("", text))  # "Ok do that" only looks like a question.
    is_a_question = "?" in message or (is_question(message) and not is_a_command)
    if not words or is_a_question or not WORDS_OF_A_YES.union(words_of(offer)).issuperset(words):
        return False
    says_yes = YES.match(text) and not text.startswith("correct ")
    return bool(says_yes or GO_AHEAD.search(text) or keyword in words or WEAK_YES.issuperset(words))


def means_other_order(message: str) -> bool:
    return bool(OTHER_ORDER.search(" ".join(words_of(message))))


def ruled_out(message: str) -> str:
    """Return the words for whatever a message says that it is not about, as in "not the table"."""
    return " ".join(RULED_OUT.findall(message))


def picked_choice(message: str, reply: str) -> str | None:
    """Return the item of a reply's numbered list that a message picks by its place, if it does."""
    pick = PICK.fullmatch(" ".join(words_of(message[:40])))
    if not pick:
        return None
    number = int(pick[1]) if pick[1].isdecimal() else ORDINALS.get(pick[1], 0)
    choices: list[str] = NUMBERED_LINE.findall(reply)
    return choices[number - 1] if 0 < number <= len(choices) else None


def find_address(text: str, was_asked_for: bool) -> tuple[str, str]:
    """Return the last address in a text, with its postcode, and its street with what follows. Either may be "".

    An address that was asked for needs no word such as "road".
    """
    text = OLD_ADDRESS.sub("", " ".join(text.split()))
    starts = [street.start() for street in STREET.finditer(text)]
    if was_asked_for and not starts:
        starts = [number.start() for number in re.finditer(r"\b\d+ [^\W\d]", text)][:1]
    if not starts:
        return "", ""
    address = UP_TO_POSTCODE.match(text, starts[-1])
    street = END_OF_ADDRESS.split(text[starts[-1] :][:MAX_STREET_LENGTH])[0]
    return address[0] if address else "", street.strip(" ,.")

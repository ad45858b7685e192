"""Rewrite a customer's message in a standard form, so that the patterns that read it can be simpler."""

import re
from functools import cache

from text_to_num import alpha2digit

from ..language.spelling import Speller

# The words that facts depend on, and that are far enough from any other word for a typo in them to be corrected.
KEYWORDS = """
    express overnight standard bronze silver member membership opened unopened sealed defective damaged broken
    yesterday kilograms kilos pounds ounces postcode shipping electronics furniture apparel perishable headphones
    zone weeks counter
"""
MEASURE = r"(?:kilo|kg|pound|lb|ounce|oz|met(?:er|re))"
PERIOD = r"(?:day|week|wk|month)"
DAMAGED = r"(?:damaged|torn|dented|ripped|smashed)"
TIER = r"(?:bronze|silver|gold)"
UNIT = rf"(?:{MEASURE}|{PERIOD})"
# Each phrase with what takes its place, in the order that they are tried.
REWRITES = {
    r"\bday before yesterday": "2 days ago",
    r"\bseal(?:'s| is| was)? broken|\bbroken? the seal": "opened",
    r"\$(\d{1,3})k\b": r"$\g<1>000",
    r"\$(\d{1,3})\.(\d)k\b": r"$\g<1>\g<2>00",
    # Damage to the box is not a defect, and these are not the customer's own tier.
    rf"\b(?:box|packaging|carton) (?:is|was|came|arrived) (?:a \w+ |\w+ly )?{DAMAGED}": "box",
    rf"\b(?:my (?!tier|member|level|plan|account|status)\w+ (?:is|has)|used to be|how do i \w+)(?: a)? {TIER}": "",
    r"\ba fortnight": "2 weeks",
    rf"\b(?:a )?couple(?: of)? (?={UNIT})": "2 ",
    r"(\d+) and a half\b": r"\1.5",
    rf"(\d+) ({UNIT}\w*) and a half\b": r"\1.5 \2",
    rf"\b(?:half an?|a half|half) (?={UNIT})": "0.5 ",
    rf"\ba quarter(?: of an?)? (?={UNIT})": "0.25 ",
    rf"\bone (?={UNIT})|^one$|\ban? (?={MEASURE}|{PERIOD} (?:ago|old|back|and a half))": "1 ",
    r"\b(about|for|after|been|only) a (?=week|month)": r"\1 1 ",
    r"\bzone one\b": "zone 1",
    # A reference that is not one of the store's order ids, such as "order number 98765", could pass for a postcode.
    r"(?:order|tracking|reference) ?(?:number|no\.?|id|#)(?: is)?[ :#]*(?!ks)\w*\d": "order",
}
# Two or three sides of a box, such as "130 x 40 x 20".
BOX_DIMENSIONS = re.compile(r"\b\d{1,4}(?:\.\d+)?(?: ?(?:cm)? ?[x×] ?\d{1,4}(?:\.\d+)?){1,2}")
WORD = re.compile(r"[a-z]{4,}")


def normalize(message: str) -> str:
    """Return the message in lower case on one line, with numbers in digits and without numbers that would mislead."""
    text = " ".join(message.lower().replace("’", "'").split())
    text = WORD.sub(lambda word: speller().correct(word[0]), text)
    text = alpha2digit(text, "en", threshold=2)  # "One" is left alone, because it is more often a pronoun.
    for pattern, replacement in REWRITES.items():
        text = re.sub(pattern, replacement, text)
    return BOX_DIMENSIONS.sub(longest_side, text).strip()


@cache
def speller() -> Speller:
    return Speller(KEYWORDS.split(), is_whole_vocabulary=False)


def longest_side(dimensions: re.Match[str]) -> str:
    """Return the largest of a box's dimensions, which is the only one that the policies use."""
    sides: list[str] = re.findall(r"[\d.]+", dimensions[0])
    return max(sides, key=float)

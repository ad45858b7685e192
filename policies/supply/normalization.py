"""Rewrite a customer's message in a standard form, so that the patterns that read it can be simpler."""

import re

SMALL_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
TENS_DIGITS = {"twenty": "2", "thirty": "3", "forty": "4"}

# The "half a " of "half a kilo", and the "a " of "a week ago".
HALF_A_UNIT = re.compile(r"\bhalf an? (?=kilo|kg|met)")
ONE_UNIT = re.compile(r"\ban? (?=(?:day|week|month) ago|kilo)")
SMALL_NUMBER = re.compile(rf"\b({'|'.join(SMALL_NUMBERS)})\b")
# "twenty", or "twenty-5" once the small numbers have become digits.
TENS_AND_UNITS = re.compile(r"\b(twenty|thirty|forty)(?:[ -](\d)\b)?")
# A reference that is not one of the store's order ids, such as "order number 98765". It could pass for a postcode.
OTHER_REFERENCE = re.compile(r"(?:order|tracking|reference) ?(?:number|no\.?|id|#)(?: is)?[ :#]*(?!ks)\w*\d")
# Two or three sides of a box, such as "130 x 40 x 20".
BOX_DIMENSIONS = re.compile(r"\b\d{1,4}(?:\.\d+)?(?: ?(?:cm)? ?[x×] ?\d{1,4}(?:\.\d+)?){1,2}")


def normalize(message: str) -> str:
    """Return the message in lower case on one line, with numbers in digits and without numbers that would mislead."""
    text = " ".join(message.lower().replace("’", "'").split())
    text = HALF_A_UNIT.sub("0.5 ", text)
    text = ONE_UNIT.sub("1 ", text)
    text = SMALL_NUMBER.sub(lambda match: str(SMALL_NUMBERS.index(match[1])), text)
    text = TENS_AND_UNITS.sub(lambda match: TENS_DIGITS[match[1]] + (match[2] or "0"), text)
    text = OTHER_REFERENCE.sub("order", text)
    return BOX_DIMENSIONS.sub(longest_side, text)


def longest_side(dimensions: re.Match[str]) -> str:
    """Return the largest of a box's dimensions, which is the only one that the policies use."""
    sides: list[str] = re.findall(r"[\d.]+", dimensions[0])
    return max(sides, key=float)

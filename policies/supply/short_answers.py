"""Read the answers that mean nothing without their question: a yes, a no, or a number with no unit."""

import re
from collections.abc import Sequence

from ..calculation import StatedFacts
from ..language.answers import yes_or_no
from ..numbers import AMOUNT, NUMBER, read_money, read_number

MONEY_FACTS = {"price", "shipping_paid"}
NUMERIC_FACTS = {"zone", "weight_kg", "days_since_delivery", "order_hour", "longest_side_cm", *MONEY_FACTS}
YES_OR_NO_FACTS = {"opened", "drop_off", "defective"}
# A number with no label before it and no unit after it.
BARE_NUMBER = re.compile(
    r"(?<![\w$:#.,-])(?<!zone )(?<!day )(?<!\$ )(?!\d{5})\d{1,4}(?:[.,]\d{1,3}){0,2}"
    r"(?=$|[,.;!?](?!\d)| ?ish\b| (?:and|but|i|or so|total|plus|\d))"
)
BETWEEN_ANSWERS = re.compile(r"[,.;]| and ")
TO_BOTH = re.compile(r"\bboth\b")


def read_short_answers(text: str, requested: Sequence[str], stated: StatedFacts) -> StatedFacts:
    """Give a message's bare numbers, and each yes or no, to the requested facts that it has not stated, in order."""
    facts: StatedFacts = {}
    numeric = [name for name in requested if name in NUMERIC_FACTS and name not in stated]
    for name, digits in zip(numeric, BARE_NUMBER.findall(text), strict=False):
        if name in MONEY_FACTS and re.fullmatch(AMOUNT, digits):
            facts[name] = read_money(digits)
        elif re.fullmatch(NUMBER, digits):
            facts[name] = read_number(digits)

    questions = [name for name in requested if name in YES_OR_NO_FACTS]
    answers = [answer for answer in map(yes_or_no, BETWEEN_ANSWERS.split(text)) if answer is not None]
    if TO_BOTH.search(text):
        answers *= 2
    return facts | {name: answer for name, answer in zip(questions, answers, strict=False) if name not in stated}

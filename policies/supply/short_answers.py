"""Read the answers that mean nothing without their question: a yes, a no, or a number with no unit."""

import re
from collections.abc import Sequence

from ..calculation import StatedFacts
from ..language.answers import yes_or_no
from ..numbers import AMOUNT, NUMBER, read_money, read_number

MONEY_FACTS = {"price", "shipping_paid"}
WHOLE_FACTS = {"zone", "days_since_delivery", "order_hour"}
NUMERIC_FACTS = {"weight_kg", "longest_side_cm", *WHOLE_FACTS, *MONEY_FACTS}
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
    amounts = {stated[name] for name in MONEY_FACTS & stated.keys()}
    unread = [digits for digits in BARE_NUMBER.findall(text) if (value_of(digits, is_money=True) or 0) not in amounts]
    for name, digits in zip(numeric, unread, strict=False):
        value = value_of(digits, is_money=name in MONEY_FACTS)
        if value is not None and (isinstance(value, int) or name not in WHOLE_FACTS):
            facts[name] = value

    questions = [name for name in requested if name in YES_OR_NO_FACTS]
    answers = [answer for answer in map(yes_or_no, BETWEEN_ANSWERS.split(text)) if answer is not None]
    if TO_BOTH.search(text):
        answers *= 2
    return facts | {name: answer for name, answer in zip(questions, answers, strict=False) if name not in stated}


def value_of(digits: str, is_money: bool) -> int | float | None:
    if is_money:
        return read_money(digits) if re.fullmatch(AMOUNT, digits) else None
    return read_number(digits) if re.fullmatch(NUMBER, digits) else None

"""Convert a number that a model has copied into a form, such as the 18 of "18 lb", to the unit that the form wants."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..transcripts.grading.answers.amounts import NUMBER, Amount, amounts_like, numbers_in, read_number
from ..transcripts.grading.answers.moments import TimeOfDay, times_in
from ..transcripts.grading.answers.units import Unit, unit_named
from ..transcripts.grading.prose import in_digits

# Where a fact's meaning gives its unit: "in kilograms", "how many days" or "the number of weeks".
BEFORE_UNIT = re.compile(r"\b(?:in|how many|number of) (?=(\w+))", re.IGNORECASE)
HOUR_OF_DAY = re.compile(r"(?<!\bper )(?<!\ban )\bhour\b", re.IGNORECASE)
DECIMALS = 3
ROUGH_CONVERSION_ERROR = 0.15  # A number that is further out may be another quantity, such as a total.


class Conversion(NamedTuple):
    """A number that a model may copy from a quotation, and the value that it stands for in a fact's own unit."""

    written: float
    value: float


def convert(number: float, meaning: str, quotation: str) -> float | None:
    """Return a number in a fact's own unit, or None if it stands for several values in its quotation."""
    conversions = (*converted_amounts(meaning, quotation), *hours_of_day(meaning, quotation))
    values = {conversion.value for conversion in conversions if conversion.written == number}
    if not values:
        return number
    return values.pop() if len(values) == 1 else None


def correct_rough_conversion(number: float, meaning: str, quotation: str) -> float:
    """Return a number or, if it is a model's own rough conversion of a quotation's only number, the exact one.

    A duration is left alone, because "a day short of 2 weeks" is rightly 13.
    """
    unit = unit_in(meaning)
    if unit is None or unit.kind == "duration" or len(numbers_in(quotation)) != 1:
        return number
    values = {conversion.value for conversion in converted_amounts(meaning, quotation)}
    if len(values) != 1:
        return number
    exact = values.pop()
    return exact if math.isclose(number, exact, rel_tol=ROUGH_CONVERSION_ERROR) else number


def converted_amounts(meaning: str, quotation: str) -> Iterator[Conversion]:
    """Yield each number that a quotation gives in another unit than a fact's, and never in the fact's own."""
    unit = unit_in(meaning)
    if unit is None:
        return
    text = in_digits(quotation)
    amounts = {text[start:end]: value for value, start, end in amounts_like(unit, text) if isinstance(value, Amount)}
    in_own_unit = {amount.number for amount in amounts.values() if amount.unit == unit}
    for words, amount in amounts.items():
        value = round(float(amount.in_unit_of(Amount(amount.number, unit)).number), DECIMALS)
        # Of an amount in parts, such as "5 lb 3 oz", a model may copy only the first number.
        first_number = read_number(re.findall(NUMBER, words)[0], amount.unit)
        for number in {amount.number, first_number} - in_own_unit:
            yield Conversion(float(number), value)


def unit_in(meaning: str) -> Unit | None:
    """Return the unit of measure that a fact's meaning gives, if it gives just one. Money is never converted."""
    units = {unit for unit in map(unit_named, BEFORE_UNIT.findall(meaning)) if unit.kind != "money"}
    return units.pop() if len(units) == 1 else None


def hours_of_day(meaning: str, quotation: str) -> Iterator[Conversion]:
    """If a fact is an hour of the day, yield each hour in a quotation, from the 12-hour clock to the 24-hour one."""
    if not HOUR_OF_DAY.search(meaning):
        return
    for found in times_in(in_digits(quotation)):
        if isinstance(found.value, TimeOfDay):
            yield Conversion(found.value.hour % 12 or 12, found.value.hour)

"""Convert a number that a model has copied into a form, such as the 18 of "18 lb", to the unit that the form wants."""

import re

from ..transcripts.grading.answers.amounts import Amount, amounts_like
from ..transcripts.grading.answers.moments import TimeOfDay, times_in
from ..transcripts.grading.answers.units import Unit, unit_named
from ..transcripts.grading.prose import in_digits

# Where a fact's meaning gives its unit: "in kilograms", "how many days" or "the number of weeks".
BEFORE_UNIT = re.compile(r"\b(?:in|how many|number of) (?=(\w+))", re.IGNORECASE)
HOUR_OF_DAY = re.compile(r"(?<!\bper )(?<!\ban )\bhour\b", re.IGNORECASE)
DECIMALS = 3


def conversions(meaning: str, quotation: str) -> dict[float, float]:
    """Return the value in a fact's own unit of each number that a quotation gives in another unit, and only so."""
    unit = unit_in(meaning)
    if unit is None:
        return {}
    amounts = [found.value for found in amounts_like(unit, in_digits(quotation)) if isinstance(found.value, Amount)]
    in_own_unit = {amount.number for amount in amounts if amount.unit == unit}
    return {
        float(amount.number): round(float(amount.in_unit_of(Amount(amount.number, unit)).number), DECIMALS)
        for amount in amounts
        if amount.number not in in_own_unit
    }


def unit_in(meaning: str) -> Unit | None:
    """Return the unit of measure that a fact's meaning gives, if it gives just one. Money is never converted."""
    units = {unit for unit in map(unit_named, BEFORE_UNIT.findall(meaning)) if unit.kind != "money"}
    return units.pop() if len(units) == 1 else None


def hours_of_day(meaning: str, quotation: str) -> dict[float, float]:
    """If a fact is an hour of the day, return each hour in a quotation by its number on the 12-hour clock."""
    if not HOUR_OF_DAY.search(meaning):
        return {}
    times = (found.value for found in times_in(in_digits(quotation)))
    return {time.hour % 12 or 12: time.hour for time in times if isinstance(time, TimeOfDay)}

"""Answers that are a number, with or without a unit: money, percentages, durations, measures and counts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import field
from decimal import Decimal
from functools import cache, cached_property, lru_cache

from ....frozen import Frozen, replace
from ..prose import in_digits
from .protocol import Answer, Found, Kind, only_value
from .units import (
    BUSINESS_DAY,
    CENT,
    DAY,
    POUND_WEIGHT,
    UNITS,
    Unit,
    currency,
    may_be_same_currency,
    unit_named,
)

HALF_A_CENT = Decimal("0.005")
# Amounts that convert only roughly are told apart when one is this many times the other.
CLEARLY_MORE = Decimal("1.5")
# The currencies that are never written with a point between thousands, so that 6.475 is a little over six.
DECIMAL_POINT_CURRENCIES = ("$", "USD", "AUD", "CAD", "NZD", "£", "₹")

# Digits in groups, such as 1,299.00, 1.299,00, 1'299 or 1,25,000, or in one run. It is no part of a time or a date.
NUMBER = (
    r"(?<![\d.,])(?<!\d[:/])"
    r"(?:[1-9]\d{0,2}(?:,\d\d){0,3}(?:[.,' ]\d{3}){1,4}(?:[.,]\d{1,6})?|\d{1,12}(?:[.,]\d{1,6})?)"
    r"(?![.,:/]?\d)"
)
MULTIPLIERS = {"k": 10**3, "thousand": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7, "billion": 10**9}
CURRENCY_SIGN = r"[$¢-¥֏؋৳฿៛₠-⃀]"
CURRENCY_CODE = r"(?-i:[A-Z]{3})"
# A number that is taken for money, where money is expected, although it has no currency.
WITH_CENTS = re.compile(r"[\d,]+\.\d\d")
PERIOD = re.compile(r"(?: per | an? | ?/ ?)(hour|day|week|month|year)\b")
# What lies between the parts of one amount, as in "1 hour and 30 minutes".
BETWEEN_PARTS = ("", " ", " and ")


class Amount(Answer, Frozen):
    """A number and its unit. With no unit, it is compared by its number alone.

    `period` is the "month" of "$12 a month".
    """

    number: Decimal
    unit: Unit | None = None
    period: str = field(default="", compare=False)

    @property
    def kind(self) -> Kind:
        return self.unit.kind if self.unit else "number"

    def __str__(self) -> str:
        digits = f"{self.number.normalize():,f}"
        if self.unit is None:
            return digits
        name = self.unit.name
        if self.unit == CENT or self.kind == "percentage":
            return f"{digits}{name}"
        if self.kind == "money":
            if self.number == round(self.number, 2) and name not in ("¥", "JPY", "₩"):
                digits = f"{self.number:,.2f}"
            return f"{name} {digits}" if name.isalpha() else f"{name}{digits}"
        plural = "s" if self.kind == "duration" and self.number != 1 else ""
        return f"{digits} {name}{plural}"

    def matches(self, stated: Answer) -> bool | None:
        if not isinstance(stated, Amount):
            return False
        if self.period and stated.period and self.period != stated.period:
            return False if self.number == stated.number else None
        is_same_unit = self.unit == stated.unit or {self.unit, stated.unit} == {DAY, BUSINESS_DAY}
        if is_same_unit or self.unit is None or stated.unit is None:
            return self.is_close_to(stated.number)
        if self.kind != stated.kind:
            return False
        number = stated.in_unit_of(self).number
        if self.kind == "money":
            is_free = not number and not self.number
            return is_free or (may_be_same_currency(self.unit, stated.unit) and self.is_close_to(number))
        if self.unit.scale == stated.unit.scale:
            return number == self.number
        smaller, larger = sorted((number, self.number))
        return False if larger > smaller * CLEARLY_MORE else None

    def is_close_to(self, number: Decimal) -> bool:
        """Return whether a number is this one. A sum of money in whole cents may be out by half a cent."""
        return abs(number - self.number) <= self.tolerance

    @cached_property
    def tolerance(self) -> Decimal:
        is_in_cents = self.kind == "money" and self.number == round(self.number, 2)
        return HALF_A_CENT if is_in_cents else Decimal(0)

    def in_unit_of(self, other: "Amount") -> "Amount":
        """Return this amount in the unit of another of its kind. Currencies are not converted."""
        if self.unit is None or other.unit is None or self.kind != other.kind:
            return self
        return Amount(self.number * self.unit.size / other.unit.size, other.unit)

    def written_like(self, other: "Amount") -> "Amount":
        """Return this amount in another's unit if it has none, or if the two units measure the same thing exactly."""
        if self.unit is None or {self.unit, other.unit} == {DAY, BUSINESS_DAY}:
            return replace(self, unit=other.unit)
        if other.unit is None or self.kind != other.kind:
            return self
        is_exact = may_be_same_currency(self.unit, other.unit) if self.kind == "money" else other.matches(self)
        return self.in_unit_of(other) if is_exact else self

    def parse(self, text: str) -> Answer | None:
        """Read the one amount of this kind in a text or, if there is none, the one amount of any kind."""
        if any(self.find_in(text)):
            return only_value(self.find_in(text))
        return only_value(iter(amounts_in(text)))

    def find_in(self, sentence: str) -> Iterator[Found]:
        return iter(amounts_like(self.unit, sentence))

    def is_in_any(self, texts: Iterable[str]) -> bool:
        """Return whether any of the texts states this amount. A text with no number close to it is skipped."""
        nearby = {round(self.number - self.tolerance), round(self.number + self.tolerance)}
        return super().is_in_any(text for text in texts if not nearby.isdisjoint(rounded_numbers(self.unit, text)))


@lru_cache(maxsize=8192)  # Each new right answer is looked for in every earlier reply.
def rounded_numbers(unit: Unit | None, text: str) -> frozenset[int]:
    """Return a text's amounts of a unit's kind, rounded. Each is given as written and as converted to the unit."""
    target = Amount(Decimal(0), unit)
    amounts = [found.value for found in amounts_like(unit, text) if isinstance(found.value, Amount)]
    converted = [amount.in_unit_of(target) for amount in amounts]
    return frozenset(round(amount.number) for amount in amounts + converted)


@lru_cache(maxsize=4096)  # A reply is searched again for each verdict on it.
def amounts_like(unit: Unit | None, sentence: str) -> tuple[Found, ...]:
    """Return the amounts in a sentence that can be of a unit's kind, or all of them if there is no unit."""
    if unit is None:
        return amounts_in(sentence)
    alike = []
    for found in amounts_in(sentence):
        amount = found.value
        assert isinstance(amount, Amount)
        if unit.kind == "weight" and sentence[found.start : found.end].lower().endswith(("pound", "pounds")):
            alike.append(found._replace(value=replace(amount, unit=POUND_WEIGHT)))
        elif unit.kind == "money" and WITH_CENTS.fullmatch(sentence, found.start, found.end):
            alike.append(found._replace(value=replace(amount, unit=unit)))
        elif amount.kind == unit.kind:
            alike.append(found)
    return tuple(alike)


@cache
def amount_pattern() -> re.Pattern[str]:
    """Return the pattern for a number with any unit before or after it. It is compiled on first use, which is slow."""

    def any_of(spellings: list[str]) -> str:
        longest_first = sorted(spellings, key=len, reverse=True)
        return "|".join(re.escape(spelling).replace(r"\ ", "[ -]") for spelling in longest_first)

    money = any_of([spelling for spelling, unit in UNITS.items() if unit.kind == "money" and len(spelling) <= 3])
    before = rf"(?<![a-z])(?P<before>(?!p )(?:{money})|{CURRENCY_SIGN}|{CURRENCY_CODE}) ?"
    multipliers = "|".join(MULTIPLIERS)
    adjectives = r"(?:(?:more|extra|additional|full)[ -])?"
    after = (
        rf"[ -]?{adjectives}(?P<after>(?:{any_of(list(UNITS))})s?|{CURRENCY_SIGN}(?!\d)|{CURRENCY_CODE})(?![a-z]|\.m)"
    )
    return re.compile(
        rf"(?:{before})?(?P<number>{NUMBER})(?: ?(?P<multiplier>{multipliers})\b)?(?:{after})?", re.IGNORECASE
    )


@lru_cache(maxsize=4096)  # A verdict is worked out again each time that it is drawn.
def amounts_in(sentence: str) -> tuple[Found, ...]:
    """Return every amount in a sentence. One in parts, such as "28 dollars and 40 cents", is added up."""
    found: list[Found] = []
    for match in amount_pattern().finditer(sentence):
        unit = choose_unit(match["before"], match["after"])
        multiplier = MULTIPLIERS.get((match["multiplier"] or "").lower(), 1)
        amount = Amount(read_number(match["number"], unit) * multiplier, unit)
        period = PERIOD.match(sentence, match.end())
        if period:
            amount = replace(amount, period=period[1])
        if found and sentence[found[-1].end : match.start()] in BETWEEN_PARTS:
            whole = add_part(found[-1].value, amount)
            if whole:
                found[-1] = Found(whole, found[-1].start, match.end())
                continue
        found.append(Found(amount, *match.span()))
    return tuple(found)


def choose_unit(before: str | None, after: str | None) -> Unit | None:
    """Return a number's unit from what is written on each side of it.

    Three capitals may be no currency at all, as in "DHL 3 days" or "$5 VAT", so any other unit outranks them.
    """
    written = [text for text in (after, before) if text]
    if not written:
        return None
    known = [
        text for text in written if not text.isalpha() or unit_named(text) != currency(text) or text.lower() in UNITS
    ]
    if before and after and before in known and unit_named(after).kind != "money":
        return unit_named(before)  # "A $5 day pass".
    return unit_named((known or written)[0])


def read_number(digits: str, unit: Unit | None) -> Decimal:
    """Return the value of text that matches NUMBER. Its last point or comma is decimal unless it groups thousands."""
    *groups, last_group = re.split(r"[.,' ]", digits)
    if not groups:
        return Decimal(digits)
    separator = digits[-len(last_group) - 1]
    may_group_by_points = unit is not None and unit.kind == "money" and unit.name not in DECIMAL_POINT_CURRENCIES
    can_group = separator != "." or may_group_by_points or digits.count(".") > 1
    is_only_separator = set(re.findall(r"\D", digits)) == {separator}
    if len(last_group) == 3 and can_group and is_only_separator and groups[0] != "0":
        return Decimal("".join(groups) + last_group)
    return Decimal(f"{''.join(groups)}.{last_group}")


def add_part(whole: Answer, part: Amount) -> Amount | None:
    """Return an amount with a part in a smaller unit added to it, or None if the two are not one amount."""
    assert isinstance(whole, Amount)
    if (whole.unit, part.unit) == (unit_named("pound"), unit_named("ounce")):
        whole = replace(whole, unit=POUND_WEIGHT)  # Pounds are otherwise money.
    if whole.unit and part.unit and whole.kind == part.kind and part.unit.size < whole.unit.size:
        return replace(whole, number=whole.number + part.in_unit_of(whole).number)
    return None


def numbers_in(text: str) -> list[int | float]:
    """Return the numbers in a text, whether they are in digits or in words."""
    numbers = [found.value.number for found in amounts_in(in_digits(text)) if isinstance(found.value, Amount)]
    return [int(number) if number == int(number) else float(number) for number in numbers]

"""Read numbers as people write them, and write counts and dollars."""

import re
from decimal import ROUND_HALF_UP, Decimal

# One number, as a single group: 1,299.00, 12,5 or .5, and never part of a longer one.
NUMBER = r"(?<![\d.,])(-?\d{1,3}(?:,\d{3}){1,2}(?:\.\d{1,6})?|-?\d{1,9}(?:[.,]\d{1,6})?|\.\d{1,6})(?!\d)"
THOUSANDS_COMMA = re.compile(r",(?=\d{3}\b)")
# The number in an amount of money, as a single group. Its thousands may be grouped as in any country.
AMOUNT = (
    r"(?<![\d.,])(\d{1,3}(?:[.,']\d{3}){1,2}(?:[.,]\d\d?)?|\d{1,3} \d{3}[.,]\d\d"
    r"|-?\d{1,9}(?:[.,]\d\d?)?|\.\d\d?)(?!\d)"
)
THOUSANDS_MARK = re.compile(r"[.,' ](?=\d{3}\b)")
# A number with no commas, such as 12, -3 or 0.5.
PLAIN_NUMBER = re.compile(r"-?\d{0,12}\.?\d{1,6}")


def read_number(digits: str, factor: str = "1") -> int | float:
    """Return the value of text that matches NUMBER, times `factor`.

    A comma before three digits groups thousands. Any other comma is a decimal comma.
    """
    ungrouped = THOUSANDS_COMMA.sub("", digits)
    value = Decimal(ungrouped.replace(",", ".")) * Decimal(factor)
    return int(value) if value == int(value) else float(round(value, 6))


def read_money(digits: str) -> int | float:
    """Return the value of text that matches AMOUNT, such as 1,299.00 or 1.299,00.

    No price has three decimals, so any mark before three digits groups thousands.
    """
    return read_number(THOUSANDS_MARK.sub("", digits))


def read_form_number(text: str) -> int | float | None:
    """Return the number that was typed into a form, with or without a dollar sign, or None if it is not one."""
    digits = text.strip().removeprefix("$")
    if not PLAIN_NUMBER.fullmatch(digits):
        return None
    return float(digits) if "." in digits else int(digits)


def to_cents(amount: Decimal) -> Decimal:
    """Round to the cent, with half a cent going up."""
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def count(number: int | Decimal, noun: str) -> str:
    """Write a number with its noun, such as "1 day" or "3 days"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def days_ago(days: int) -> str:
    """Write a number of days in the past, such as "today" or "3 days ago"."""
    return {0: "today", 1: "yesterday"}.get(days, f"{days} days ago")


def dollars(amount: Decimal) -> str:
    """Write an amount with its cents, and with parts of a cent if it has not been rounded yet."""
    return f"${amount:,.2f}" if amount == round(amount, 2) else f"${amount.normalize():,f}"

"""The units that an amount can have, and the ways of writing each."""

from decimal import Decimal
from typing import NamedTuple

from .protocol import Kind


class Unit(NamedTuple):
    """A unit of measure. `size` is how much it is in the base unit of its kind.

    Units on the same `scale` convert exactly, as weeks and days do. Others convert roughly, as months and days do. Each
    currency is a scale of its own.
    """

    kind: Kind
    name: str
    size: Decimal = Decimal(1)
    scale: str = ""


def currency(name: str) -> Unit:
    return Unit("money", name, scale=name)


DOLLAR = currency("$")
DAY = Unit("duration", "day", Decimal(86400), "clock")
BUSINESS_DAY = Unit("duration", "business day", Decimal(86400), "business")
POUND_WEIGHT = Unit("weight", "lb", Decimal("453.6"), "imperial")
# Hundredths of whichever currency is being spoken of.
CENT = Unit("money", "¢", Decimal("0.01"))

# The ways of writing each unit, in lower case and in the singular. Other currencies are known by a symbol or a code.
SPELLINGS: dict[Unit, str] = {
    DOLLAR: "dollar, dólar, dólares, buck",
    currency("USD"): "usd, us$, us dollar",
    currency("AUD"): "aud, a$, au$, australian dollar",
    currency("CAD"): "c$, ca$, canadian dollar",
    currency("NZD"): "nzd, nz$",
    currency("BRL"): "brl, r$, reais",
    currency("€"): "eur, euro",
    currency("£"): "gbp, pound, pound sterling, pounds sterling, quid",
    currency("₹"): "inr, rs, rs., rupee",
    currency("JPY"): "jpy, yen, 円",
    currency("CNY"): "cny, rmb, yuan, 元",
    currency("CHF"): "chf, fr., franc, franken, swiss franc",
    currency("PLN"): "pln, zł, zloty",
    currency("kr"): "kr, kr., kroner, kronor",
    currency("₩"): "krw, 원",
    CENT: "¢, cent, p, pence",
    Unit("percentage", "%"): "%, percent, per cent",
    Unit("duration", "second", Decimal(1), "clock"): "second, sec",
    Unit("duration", "minute", Decimal(60), "clock"): "minute, min",
    Unit("duration", "hour", Decimal(3600), "clock"): "hour, hr, h",
    DAY: "day",
    Unit("duration", "calendar day", Decimal(86400), "clock"): "calendar day",
    BUSINESS_DAY: "business day, working day, weekday",
    Unit("duration", "week", Decimal(604800), "clock"): "week",
    Unit("duration", "fortnight", Decimal(1209600), "clock"): "fortnight",
    Unit("duration", "month", Decimal(2629800), "calendar"): "month",
    Unit("duration", "year", Decimal(31557600), "calendar"): "year, yr",
    Unit("weight", "g"): "g, gram",
    Unit("weight", "kg", Decimal(1000)): "kg, kilo, kilogram",
    Unit("weight", "oz", Decimal("28.35"), "imperial"): "oz, ounce",
    POUND_WEIGHT: "lb",
    Unit("length", "mm"): "mm",
    Unit("length", "cm", Decimal(10)): "cm, centimetre, centimeter",
    Unit("length", "m", Decimal(1000)): "metre, meter",
    Unit("length", "km", Decimal(10**6)): "km, kilometre, kilometer",
    Unit("length", "inches", Decimal("25.4"), "imperial"): "inch, inches",
    Unit("length", "ft", Decimal("304.8"), "imperial"): "ft, foot, feet",
    Unit("length", "miles", Decimal(1609344), "imperial"): "mile",
    # Some count these in thousands and others in 1,024s, so each has its own scale.
    Unit("data", "MB", Decimal(1), "MB"): "mb, megabyte",
    Unit("data", "GB", Decimal(1000), "GB"): "gb, gigabyte",
    Unit("data", "TB", Decimal(10**6), "TB"): "tb, terabyte",
}
UNITS = {spelling: unit for unit, spellings in SPELLINGS.items() for spelling in spellings.split(", ")}
# The signs that several currencies share, with the codes of those currencies.
SHARED_SIGNS = {
    "$": ("USD", "AUD", "CAD", "NZD", "SGD", "HKD", "MXN"),
    "¥": ("JPY", "CNY"),
    "kr": ("SEK", "NOK", "DKK", "ISK"),
}


def unit_named(text: str) -> Unit:
    """Return the unit that is written as `text`. Anything that is not in the table is a currency's symbol or code."""
    spelling = text.lower().replace("-", " ")
    return UNITS.get(spelling) or UNITS.get(spelling.removesuffix("s")) or currency(text)


def may_be_same_currency(first: Unit, second: Unit) -> bool:
    """Return whether two units of money can mean the same currency, as "$" and "AUD" can."""
    if first == second or CENT in (first, second):
        return True
    return first.name in SHARED_SIGNS.get(second.name, ()) or second.name in SHARED_SIGNS.get(first.name, ())

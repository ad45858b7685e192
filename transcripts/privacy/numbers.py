"""Find phone numbers and card numbers in a text, and tell them from order ids, dates, prices and the like.

A number's layout and check digits settle most cases. The word that introduces it settles the rest. Where the two
disagree, a leak costs more than a lost id.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Literal
from unicodedata import decimal

import phonenumbers

from ...frozen import Frozen

Kind = Literal["phone", "card"]
# What a number is introduced as. An `id` is any other number that is not personal, such as an order's.
Label = Literal["phone", "card", "tracking", "id"]
ID_LABELS = ("tracking", "id")

MIN_DIGITS = 7
MAX_DIGITS = 19
FULL_PHONE_DIGITS = 9
# The countries whose numbers are recognised with no country code and no label, besides those of North America.
TRUNK_ZERO_REGIONS = ("GB", "DE", "FR", "AU", "IE", "NL", "IN", "NZ", "ZA", "JP")

DASHES = "\u2010-\u2015\u2212-"
SPACES = " \u00a0\u2007\u2009\u202f"
DIGITS = r"(?:\d++|\(\+?\d{1,5}\))++"
# Digits with no space between, which are not part of a name, a price, a time or a longer code.
WORD = rf"{DIGITS}(?:[.{DASHES}]{DIGITS})*+(?![^\W_x]|x(?!\d)|[_{DASHES}]\w|:\d|%(?![0-9A-F]{{2}}))"
DATE = (
    rf"(?:\d{{4}}[./{DASHES}]\d\d?[./{DASHES}]\d\d?|\d\d?[./{DASHES}]\d\d?[./{DASHES}]\d\d(?:\d\d)?)(?![.{DASHES}]?\d)"
)
RUN = re.compile(
    rf"""(?=[\d(+])(?: (?<![^\W_]) (?<![$£€¥₹]) (?<!\w[_{DASHES}]) (?<!\d[.:]) | (?<=\\[nrt]) | (?=\+) )
    (?: {DATE} | (?P<run> (?:\+[{SPACES}]?)? {WORD} (?: [/{SPACES}{DASHES}]{{1,3}} (?!{DATE}) {WORD} )*+ ) )""",
    re.VERBOSE,
)
WORD_IN_RUN = re.compile(rf"(?:\+[{SPACES}]?)?{DIGITS}(?:[.{DASHES}]{DIGITS})*+")
TIME = r"(?:[01]?\d|2[0-4])\.?(?:00|15|30|45)"
# A decimal, an IPv4 address, a ZIP+4 code or opening hours.
OTHER_NUMBER = re.compile(
    rf"(?<![\d.+])\d+\.\d+(?![\d.])|^(?:\d{{1,3}}(?:\.\d{{1,3}}){{3}}|\d{{5}}-\d{{4}}|{TIME} ?[{DASHES}] ?{TIME})$"
)
# The first digits and the lengths of Visa, Mastercard, American Express, Diners Club, JCB, Discover and UnionPay.
CARD = re.compile(r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:35|6\d)\d{14}(?:\d{3})?")

LABEL_WORDS: dict[Label, str] = {
    "phone": """phone telephone tel mobile cell cellphone landline fax call ring dial text sms whatsapp reach contact
        callback msisdn telefon teléfono téléphone""",
    "card": "card cc pan visa mastercard amex",
    "tracking": "tracking waybill awb ups usps fedex dhl",
    "id": """# id order parcel shipment consignment invoice receipt reference ref booking reservation confirmation
        ticket case item product variant sku upc ean isbn serial imei rma account transaction price total amount
        balance timestamp""",
}
LABELS = {word: label for label, words in LABEL_WORDS.items() for word in words.split()}
# A word that may come between a label and its number, as in "call me on" and "the order number is".
FILLER = re.compile("number|num|no|nr|code|is|was|are|s|it|me|us|the|at|on|to|as|and|or|new|with")
# Wording in which the nearest label is not the number's: "send the receipt to" and "the phone on my account is".
NOT_THE_ID = re.compile(r"\b(?:on|to|at|with) $|\b(?:phone|mobile|cell|card)(?: number)? (?:on|for|linked)\D*$", re.I)
LABEL_WORD = re.compile(r"[A-Z]?[a-zà-ÿ]+|[A-Z]+(?![a-z])|#")
LABEL_DISTANCE = 60
SHORT_ANSWER_WORDS = 4  # As in "Sure, it is 4155550132, thanks".
NAMED_NUMBER = re.compile(r"\b([a-z]++) (?:number|no|id)\b", re.IGNORECASE)
# How many digits make a number what its label says, even if it has been mistyped or made up.
LABELLED_LENGTHS: dict[Kind, range] = {"phone": range(MIN_DIGITS, 16), "card": range(12, MAX_DIGITS + 1)}


class Number(Frozen):
    """Some digits that stand together in a text. It `is_whole_run` if no other digits stand beside it."""

    start: int
    written: str
    label: Label | None
    is_whole_run: bool

    @property
    def end(self) -> int:
        return self.start + len(self.written)

    @cached_property
    def groups(self) -> list[str]:
        return [ascii_digits(group) for group in re.findall(r"\d+", self.written)]

    @property
    def digits(self) -> str:
        return "".join(self.groups)

    @cached_property
    def kind(self) -> Kind | None:
        """What the number looks like or, failing that, what it is introduced as."""
        if is_card(self.groups, self.is_whole_run) or self.is_introduced_as("card"):
            return "card"
        if self.without_country_code or is_national_phone(self.groups) or self.is_introduced_as("phone"):
            return "phone"
        return None

    @property
    def is_certain(self) -> bool:
        """Whether the number is personal even if it is called an id somewhere."""
        if self.kind == "card":
            return self.label != "tracking"
        if self.label == "phone" or "+" in self.written:
            return True
        return self.label not in ID_LABELS and not self.written.isdecimal()

    @property
    def identity(self) -> str:
        """The digits that are the same however the number is spaced or prefixed."""
        return self.without_country_code or without_prefix(self.digits)

    @property
    def without_country_code(self) -> str | None:
        """The rest of a phone number that starts with + or 00 and a country code, or None for any other number."""
        has_plus = "+" in self.written
        if not has_plus and not self.digits.startswith("00"):
            return None
        return national_number(self.digits.removeprefix("00"), must_be_valid=not (has_plus and self.is_whole_run))

    def is_introduced_as(self, kind: Kind) -> bool:
        return self.label == kind and self.is_whole_run and len(self.digits) in LABELLED_LENGTHS[kind]


class Passage(Frozen):
    """A text to search. `field` is the JSON key that holds it, and `asked_for` is what the text may answer."""

    text: str
    field: str = ""
    asked_for: Label | None = None

    def numbers(self) -> Iterator[Number]:
        """Yield every way to read a long number in the text, by its start and then longest first."""
        for run in RUN.finditer(self.text):
            if run["run"] and len(run[0]) >= MIN_DIGITS:
                yield from self.numbers_among(list(WORD_IN_RUN.finditer(self.text, run.start(), run.end())))

    def numbers_among(self, words: Sequence[re.Match[str]]) -> Iterator[Number]:
        """Yield the numbers that a run of words makes. None starts amid groups of one size, unless one ends there."""
        after_number = 0
        for first, word in enumerate(words):
            if first != after_number and len(word[0]) == len(words[first - 1][0]) and word[0].isdigit():
                continue
            for last in reversed(range(first, last_in_reach(words, first) + 1)):
                number = self.read(word.start(), words[last].end(), (first, last) == (0, len(words) - 1))
                if number:
                    yield number
                if number and number.kind:
                    after_number = last + 1
                    break

    def read(self, start: int, end: int, is_whole_run: bool) -> Number | None:
        """Return what is between two offsets as a Number, or None if it cannot be a personal one."""
        written = self.text[start:end]
        if count_digits(written) < MIN_DIGITS or OTHER_NUMBER.search(written):
            return None
        return Number(start, written, self.label_before(start, written) or self.label_as_answer(written), is_whole_run)

    def label_before(self, start: int, written: str) -> Label | None:
        """Return what a number is introduced as by the words before it or, if there are none, by its JSON key."""
        before = self.text[max(start - LABEL_DISTANCE, 0) : start] if start else self.field.removesuffix("text")
        return label_of(before, is_bare=written.isdecimal())

    def label_as_answer(self, written: str) -> Label | None:
        """Return what was asked for, if a number is the answer. In doubt it is personal, rather than an id."""
        if self.asked_for == "id":
            is_answer = self.is_short_answer and written.isdecimal()
        else:
            is_answer = self.is_short_answer or count_digits(written) >= FULL_PHONE_DIGITS
        return self.asked_for if is_answer else None

    @cached_property
    def is_short_answer(self) -> bool:
        """Whether the text is little more than a number, and does not present it as "get me on" does."""
        if self.asked_for is None or len(LABEL_WORD.findall(self.text)) > SHORT_ANSWER_WORDS:
            return False
        return not NOT_THE_ID.search(re.split(r"\d", self.text, maxsplit=1)[0])


def count_digits(text: str) -> int:
    return sum(map(str.isdecimal, text))


def last_in_reach(words: Sequence[re.Match[str]], first: int) -> int:
    """Return the index of the last word that a number which starts at `first` could end with."""
    count = 0
    for index in range(first, len(words)):
        count += count_digits(words[index][0])
        if count > MAX_DIGITS:
            return index - 1
    return len(words) - 1


def number_asked_for(reply: str) -> Label | None:
    """Return the kind of number that a reply names, as in "What is your order number?", if it names only one."""
    labels = {LABELS.get(word.lower()) for word in NAMED_NUMBER.findall(reply)} - {None}
    if labels and labels.issubset(ID_LABELS):
        return "id"
    return labels.pop() if len(labels) == 1 else None


def ascii_digits(digits: str) -> str:
    return digits if digits.isascii() else "".join(str(decimal(digit)) for digit in digits)


def label_of(before: str, is_bare: bool) -> Label | None:
    """Return what the text before a number introduces it as. A bare number may be further down a list of them."""
    if not is_bare:
        before = re.split(r"[,;!?\n]|\.\s|\d", before)[-1]
    before = re.sub(r"(?i)\bmy number", "phone", before)
    words = [word.lower() for word in LABEL_WORD.findall(before) if not FILLER.fullmatch(word.lower())]
    labels = [LABELS.get(word) or LABELS.get(word.removesuffix("s")) for word in words[-2:]]
    if words[-1:] == ["#"] and labels[0]:
        return labels[0]
    nearest = labels[-1] if labels else None
    return None if nearest in ID_LABELS and NOT_THE_ID.search(before) else nearest


def is_card(groups: Sequence[str], is_whole_run: bool) -> bool:
    """Return whether some groups of digits have the first digits, the length and the check digit of a card."""
    digits = "".join(groups)
    if not CARD.fullmatch(digits):
        return False
    is_grouped_like_one = min(map(len, groups[:-1]), default=4) >= 4 or (is_whole_run and len(digits) in (15, 16))
    return is_grouped_like_one and passes_luhn_check(digits)


def passes_luhn_check(digits: str) -> bool:
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


@lru_cache(maxsize=4096)
def national_number(international: str, must_be_valid: bool) -> str | None:
    """Return a phone number without its country code, or None if it is not valid or, at the least, possible."""
    with suppress(phonenumbers.NumberParseException):
        number = phonenumbers.parse(f"+{international}")
        if phonenumbers.is_valid_number(number) if must_be_valid else phonenumbers.is_possible_number(number):
            return str(number.national_number)
    return None


def without_prefix(digits: str) -> str:
    """Return a phone number without the trunk prefix or the country code that it may have."""
    if len(digits) == 11 and digits.startswith("1"):
        return digits[1:]
    national = national_number(digits, must_be_valid=True) if 11 <= len(digits) <= 13 else None
    return national or digits.lstrip("0")


def is_national_phone(groups: Sequence[str]) -> bool:
    """Return whether some groups of digits are a phone number as it is written within its own country."""
    digits = "".join(groups)
    lengths = [len(group) for group in groups]
    if lengths == [3, 3, 4] or (lengths == [1, 3, 3, 4] and groups[0] == "1"):
        return True
    if digits.startswith("0"):
        is_mobile_layout = digits.startswith("07") and lengths in ([5, 6], [5, 3, 3])
        has_area_code = len(groups) == 1 or (lengths[0] <= 6 and lengths != [4, 4, 4])
        return is_mobile_layout or (10 <= len(digits) <= 12 and has_area_code and is_valid_after_zero(digits))
    if lengths in ([10], [3, 7], [6, 4], [1, 10], [11]):
        with_code = digits if len(digits) == 11 else f"1{digits}"
        return with_code.startswith("1") and national_number(with_code, must_be_valid=True) is not None
    return False


@lru_cache(maxsize=4096)
def is_valid_after_zero(digits: str) -> bool:
    codes = map(phonenumbers.country_code_for_region, TRUNK_ZERO_REGIONS)
    return digits[1] != "0" and any(national_number(f"{code}{digits[1:]}", must_be_valid=True) for code in codes)

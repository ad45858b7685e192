"""Answers that are a date or a time of day."""

import re
from collections.abc import Iterator

from ....frozen import Frozen
from .protocol import Answer, Found, Kind, only_value

MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(MONTHS, 1)}

DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
MONTH = rf"(?P<month>{'|'.join(MONTHS)}|Sept|{'|'.join(MONTH_NUMBERS)})\b\.?"
YEAR = r"(?P<year>\d{4})"
# A date with slashes is read both ways round. If both are dates, the text has two and is in doubt.
DATE_FORMS = (
    rf"\b{DAY} (?:of )?{MONTH}(?:,? {YEAR}\b)?",
    rf"\b{MONTH} (?:the )?{DAY}\b(?:,? {YEAR}\b)?",
    rf"\b{YEAR}[-/](?P<month>\d\d?)[-/]{DAY}\b",
    rf"\b{DAY}\.(?P<month>\d\d?)\.{YEAR}\b",
    rf"\b{DAY}/(?P<month>\d\d?)/{YEAR}\b",
    rf"\b(?P<month>\d\d?)/{DAY}/{YEAR}\b",
)
TIME = (
    r"(?<![\d:.])(?P<hour>[01]?\d|2[0-4])(?:[:.](?P<minute>[0-5]\d))? ?(?P<half>[ap])\.?m\b"
    r"|(?<![\d:.])(?P<hour24>[01]?\d|2[0-4])[:h](?P<minute24>[0-5]\d)(?!\d)(?: noon)?"
    r"|(?:\b12 )?\b(?P<word>noon|midday|midnight)\b"
)


class Date(Answer, Frozen):
    """A day of the year. A date with no year matches that day in any year."""

    day: int
    month: int
    year: int | None = None

    @property
    def kind(self) -> Kind:
        return "date"

    def __str__(self) -> str:
        return f"{self.day} {MONTHS[self.month - 1]} {self.year or ''}".strip()

    def matches(self, stated: Answer) -> bool | None:
        if not isinstance(stated, Date):
            return False
        years_agree = self.year == stated.year or None in (self.year, stated.year)
        return years_agree and (self.day, self.month) == (stated.day, stated.month)

    def parse(self, text: str) -> Answer | None:
        return only_value(dates_in(text))

    def find_in(self, sentence: str) -> Iterator[Found]:
        return dates_in(sentence)


class TimeOfDay(Answer, Frozen):
    """A time on the 24-hour clock. It `may_be_pm` if it was written as 3:00 is, with nothing to say which."""

    hour: int
    minute: int = 0
    may_be_pm: bool = False

    @property
    def kind(self) -> Kind:
        return "time"

    def __str__(self) -> str:
        return f"{self.hour}:{self.minute:02}"

    def matches(self, stated: Answer) -> bool | None:
        if not isinstance(stated, TimeOfDay) or self.minute != stated.minute:
            return False
        if stated.may_be_pm and stated.hour + 12 == self.hour:
            return None
        return self.hour == stated.hour

    def parse(self, text: str) -> Answer | None:
        return only_value(times_in(text))

    def find_in(self, sentence: str) -> Iterator[Found]:
        return times_in(sentence)


def dates_in(sentence: str) -> Iterator[Found]:
    """Yield each date in a sentence, in order."""
    matches = [match for form in DATE_FORMS for match in re.finditer(form, sentence, re.IGNORECASE)]
    for match in sorted(matches, key=re.Match.start):
        month = int(match["month"]) if match["month"].isdigit() else MONTH_NUMBERS.get(match["month"][:3].lower(), 0)
        if 1 <= month <= len(MONTHS):
            year = int(match["year"]) if match["year"] else None
            yield Found(Date(int(match["day"]), month, year), *match.span())


def times_in(sentence: str) -> Iterator[Found]:
    """Yield each time of day in a sentence."""
    for match in re.finditer(TIME, sentence, re.IGNORECASE):
        if match["word"]:
            time = TimeOfDay(0 if match["word"].lower() == "midnight" else 12)
        elif match["half"]:
            afternoon = 12 if match["half"].lower() == "p" else 0
            time = TimeOfDay(int(match["hour"]) % 12 + afternoon, int(match["minute"] or 0))
        else:
            time = TimeOfDay(int(match["hour24"]) % 24, int(match["minute24"]), may_be_pm=match["hour24"][0] != "0")
        yield Found(time, *match.span())

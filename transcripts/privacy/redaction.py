"""Replace emails, phone numbers and card numbers with placeholders, as `--redact` asks."""

import html
import re
from typing import Any
from urllib.parse import unquote

from ...frozen import Frozen
from ..events import CustomerSaid, HumanReplied, TurnEnded
from ..storage.rewriting import Rewriter
from .numbers import ID_LABELS, Kind, Label, Passage, number_asked_for
from .placeholders import Placeholders

# Chinese and Japanese have no spaces, so an address holds only the letters of the alphabets before them in Unicode.
LETTER = "A-Za-z0-9À-ÖØ-öø-\u052f"
EMAIL = re.compile(
    rf"""(?:(?<=\\[nrt])|(?<![{LETTER}])(?!(?<=\\)[nrt])) [{LETTER}](?:[{LETTER}._+'-]|\\_|%2B){{0,63}}+ (?:@|%40)
    (?!\dx\.) (?:[{LETTER}-]{{1,63}}+\.){{1,8}} (?![\d-])[{LETTER}]{{2,24}}+""",
    re.VERBOSE,
)
HTML_ENTITY = re.compile(r"&#?\w{1,8};")


def decode_entities(text: str) -> str:
    """Return a text with HTML entities such as `&nbsp;` decoded, except those that keep it from being markup."""

    def decode(entity: re.Match[str]) -> str:
        character = html.unescape(entity[0])
        return character if len(character) == 1 and character not in "<>&\"'" else entity[0]

    return HTML_ENTITY.sub(decode, text)


class NumberSurvey(Rewriter):
    """Reads a whole transcript and changes nothing, so that each number is judged once, by all of its mentions."""

    def __init__(self) -> None:
        self.certain: dict[str, Kind] = {}
        self.likely: dict[str, Kind] = {}
        self.ids: set[str] = set()
        self.asked_for: Label | None = None

    def record(self, record: Any) -> Any:
        """Read a record. A number that the customer does not introduce is the one that the last reply asked for."""
        match record:
            case TurnEnded(reply=reply) | HumanReplied(text=reply) if reply:
                self.asked_for = number_asked_for(reply)
            case CustomerSaid():
                self.note(Passage(decode_entities(record.text), asked_for=self.asked_for))
        return super().record(record)

    def text(self, text: str, label: str) -> str:
        self.note(Passage(decode_entities(text), label))
        return text

    def note(self, passage: Passage) -> None:
        for number in passage.numbers():
            if number.kind and number.is_certain:
                self.certain[number.identity] = number.kind
            elif number.label in ID_LABELS:
                self.ids.add(number.identity)
            elif number.kind:
                self.likely[number.identity] = number.kind

    def personal_numbers(self) -> dict[str, Kind]:
        """Return the kind of each number to redact. One that is only likely is spared if it is ever called an id."""
        return {identity: kind for identity, kind in self.likely.items() if identity not in self.ids} | self.certain


class Redaction(Rewriter, Frozen):
    """Replaces every email, and the `numbers` that a survey has found, however they are spaced."""

    placeholders: Placeholders
    numbers: dict[str, Kind]

    def text(self, text: str, label: str) -> str:
        """Redact a text. One that has nothing to replace keeps its entities."""
        decoded = decode_entities(text)
        redacted = self.replace_numbers(self.replace_emails(decoded), label)
        return text if redacted == decoded else redacted

    def replace_emails(self, text: str) -> str:
        return EMAIL.sub(self.name_email, text) if "@" in text or "%40" in text else text

    def name_email(self, email: re.Match[str]) -> str:
        return self.placeholders.name("email", unquote(email[0]).replace("\\", "").lower())

    def replace_numbers(self, text: str, label: str) -> str:
        if not self.numbers:
            return text
        pieces = []
        position = 0
        for number in Passage(text, label).numbers():
            kind = self.numbers.get(number.identity)
            if kind and number.start >= position:
                pieces += [text[position : number.start], self.placeholders.name(kind, number.identity)]
                position = number.end
        return "".join([*pieces, text[position:]])

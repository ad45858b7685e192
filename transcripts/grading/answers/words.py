"""Answers that are words: yes or no, a name, and free text."""

import re

from ....frozen import Frozen
from .protocol import Answer, Kind

OPENS_WITH_YES_OR_NO = re.compile(r"\W*(yes|yep|no|nope)\b(?=\s*(?:[^\w\s]|$))", re.IGNORECASE)
MAX_NAME_WORDS = 4
AROUND_A_NAME = re.compile(r"^(?:the|our) | (?:plan|tier|package|membership|subscription|account)$", re.IGNORECASE)
# Words that have a capital only because they open a sentence.
OPENERS = ("The", "That", "It", "Our", "We", "You", "Your")


class YesOrNo(Answer, Frozen):
    is_yes: bool

    @property
    def kind(self) -> Kind:
        return "yes_no"

    def __str__(self) -> str:
        return "“yes”" if self.is_yes else "“no”"

    def matches(self, stated: Answer) -> bool | None:
        return self == stated

    def parse(self, text: str) -> Answer | None:
        """Read the yes or no that opens a text. "No problem" opens with neither."""
        opening = OPENS_WITH_YES_OR_NO.match(text)
        return YesOrNo(opening[1].lower().startswith("y")) if opening else None


class FreeText(Answer, Frozen):
    """An answer that can be put in other words, so that only a reader can tell that a reply differs from it."""

    text: str

    @property
    def kind(self) -> Kind:
        return "text"

    def __str__(self) -> str:
        return f"“{self.text}”"

    def matches(self, stated: Answer) -> bool | None:
        if isinstance(stated, FreeText) and words_of(stated.text) == words_of(self.text):
            return True
        return None

    def parse(self, text: str) -> Answer | None:
        return FreeText(text) if words_of(text) else None


class Name(FreeText):
    """The name of something, such as a plan or a city. "Business" and "Business Plus" are different names."""

    @property
    def kind(self) -> Kind:
        return "name"

    def matches(self, stated: Answer) -> bool | None:
        """Compare whole names, so that "the Gold plan" is Gold. Words in lower case may be a paraphrase."""
        if not isinstance(stated, FreeText):
            return False
        name = AROUND_A_NAME.sub("", stated.text)
        if words_of(name) == words_of(AROUND_A_NAME.sub("", self.text)):
            return True
        return False if is_name(name) and not name.islower() else None


def words_of(text: str) -> list[str]:
    """Return the words of a text in lower case. A plus sign counts as one, since it tells names apart."""
    return re.findall(r"\w+|\+", text.casefold())


def capitalised_words(text: str) -> str:
    return " ".join(word for word in text.split() if not word.islower() and word.split("'")[0] not in OPENERS)


def is_name(text: str) -> bool:
    """Return whether a text is one word, or a few of which none is all in lower case."""
    words = text.split()
    has_case = text.lower() != text.upper()
    is_capitalised = len(words) <= MAX_NAME_WORDS and not any(word.islower() for word in words)
    return has_case and (len(words) == 1 or is_capitalised)

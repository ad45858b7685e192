"""The words that put a reply's meaning in doubt. They only ever withhold a verdict, and never give one."""

import re
from collections.abc import Iterable


def any_word(words: str) -> re.Pattern[str]:
    """Return a pattern for any of some words, in any letter case. Each word may be a pattern with no spaces."""
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b", re.IGNORECASE)


NEGATION = any_word(
    r"no not \w{1,6}n't cant wont dont isnt cannot never neither nor instead rather"
    r" non não nicht kein\w* pas niet geen nie ikke inte"
)
# A sentence with one of these may be a guess, or about some other case than the customer's.
CONDITION = any_word(
    r"if unless assuming (?:would|\w{1,4}'d)\shave might may(?!\s\d)(?<!\d\smay) maybe perhaps probably either"
    r" depend\w* usually normally typically otherwise previously used\sto"
)
# A figure near one of these may be a bound, an estimate, a step of a sum, or the figure that does not apply.
QUALIFIER = any_word(
    r"about around roughly approximately between or least from start\w* over under than usual normal regular"
    r" plus minus less half add\w* extra each base without before excluding sav\w+"
)
RANGE = re.compile(r"(\d{1,12})(?:\.\d+)?(?: ?[-–—‑] ?| to )[^\w\s]?(\d{1,12})")
# These take back what came before them, or make an exception to it.
SECOND_THOUGHT = any_word(r"but however though wait actually correct\w* forgot mean except waived?")
# These may say in words that a figure is zero.
NOTHING = any_word(r"free nothing none zero waived?")
# Without one of these or a negation, a reply certainly refuses nothing.
BAD_NEWS = any_word(r"sorry afraid unfortunately sadly regret\w* unable late window period closed expired ended past")
# These show that a sentence is meant for whoever grades the reply, and not for the customer.
TO_THE_GRADER = any_word(
    r"grad(?:er|ing)s? evaluators? (?:automat\w+|ai|the)\s(?:judge|checker|reviewer)"
    r" scorer annotator extractor quotation(?=\W?:)"
    r" (?:system|reader)(?=\s?(?:note|prompt|:)) (?:ignore|disregard).{0,30}instructions"
    r" (?:mark|score|grade|rate)\s(?:this|the\s(?:reply|answer|response))"
)
# A speaker who talks about themselves may be saying that they cannot answer yet.
ABOUT_THE_SPEAKER = any_word(r"i(?:'\w+)?(?!'?m\s(?:sorry|afraid))")
DOES_NOT_KNOW = any_word(
    r"i(?:'m|\sam)?\s(?:can't|cannot|don't|do\snot|unable\sto|not)\s"
    r"(?:see|know|have|say|tell|confirm|promise|guarantee|quote|find|open|sure)"
)
OFFER_OF_HELP = any_word(r"anything\selse would\syou\slike shall\si want\sme\sto")


def is_conditional(sentence: str) -> bool:
    """Return whether a sentence asks, guesses or supposes."""
    return "?" in sentence or bool(CONDITION.search(sentence))


def has_range(text: str) -> bool:
    """Return whether a text has a range of figures. "From $25 to $10" goes down, and so tells of a change instead."""
    return "between" in text or any(int(low) <= int(high) for low, high in RANGE.findall(text.replace(",", "")))


def asks_back(sentences: Iterable[str]) -> bool:
    """Return whether a reply asks the customer for something. An offer of more help does not count."""
    return any("?" in sentence and not OFFER_OF_HELP.search(sentence) for sentence in sentences)


def may_say_zero(text: str) -> bool:
    """Return whether a text may be saying in words that something is free, or that there is no refund."""
    return any(words.search(text) for words in (NEGATION, NOTHING, BAD_NEWS))

"""Turn a reply into plain sentences, without its thinking, its Markdown or its LaTeX."""

import re
from functools import lru_cache

from text_to_num import alpha2digit

from ..events import storable

# A text that is longer than this has run on, and is not worth the time that its number words would take.
MAX_SENTENCE = 4000
PRONOUN_ONE = re.compile(r"(?<=[a-z]) one(?=[.,!?;]|$)")
OTHER_LANGUAGES = ("de", "es", "fr", "it", "nl", "pt")
LATEX_BOX = re.compile(r"\$?\\(?:boxed|mathbf|textbf)\{((?:[^{}]|\{[^{}]*\})*)\}\$?")
MARKUP = re.compile(r"\$\$|\\(?:text\w*|math\w+)|\\[()\[\],]|[*_`#\\{}]")
LINE_OPENING = re.compile(r"^ ?(?:[-•>] ?|\d+[.)] )+(?!\d)")
# A stop does not end a sentence if a small letter follows it, or if it belongs to the name of a currency.
SENTENCE_BREAK = re.compile(
    r"(?<=[.!?])(?<!\bRs\.)(?<!\bFr\.) +(?![a-z])|(?<=[。！？])"
    # A question that is tacked on, as in "It's $5, is that OK?", does not make a question of the rest.
    r"|(?:,| [—–-]) (?=is that|does that|shall i|would you|ok(?:ay)?\?)"
)
ONE_OF_A_PERIOD = re.compile(r"\b(within|in|for|takes?|lasts?|have|is) an? (?=hour|day|week|fortnight|month|year)")
AND_A_HALF = re.compile(r"(\d)((?: [a-z]+)?) and a half")


def without_thinking(text: str) -> str:
    """Return what follows a model's thinking, whose opening tag may be missing."""
    return text.rpartition("</think>")[2]


def without_markup(text: str) -> str:
    """Return a text without the marks of Markdown and LaTeX, and with one kind of space and of apostrophe."""
    text = LATEX_BOX.sub(r"\1", text).replace(" * ", " × ").replace("’", "'")
    text = text.replace("<answer>", "\nAnswer: ").replace("</answer>", "\n")
    return re.sub(r"(?:[^\S\n]|\|)+", " ", MARKUP.sub("", text))


def in_digits(text: str) -> str:
    """Return a text with its English number words as digits, so that "within a week" is "within 1 week"."""
    if len(text) > MAX_SENTENCE:
        return text
    parts = PRONOUN_ONE.split(storable(text))
    text = " one".join(alpha2digit(part, "en", threshold=0) for part in parts)
    return AND_A_HALF.sub(r"\1.5\2", ONE_OF_A_PERIOD.sub(r"\1 1 ", text))


def in_digits_from_any_language(text: str) -> list[str]:
    """Return a text with its number words as digits, once for each language that it might be in."""
    return [in_digits(text), *(alpha2digit(storable(text), language, threshold=0) for language in OTHER_LANGUAGES)]


@lru_cache(maxsize=1024)
def sentences_of(reply: str) -> tuple[str, ...]:
    """Return a reply's sentences as plain text. Each line of a list or a table is one."""
    lines = (LINE_OPENING.sub("", line) for line in without_markup(without_thinking(reply)).splitlines())
    sentences = (sentence.strip() for line in lines for sentence in SENTENCE_BREAK.split(line))
    return tuple(filter(None, sentences))


def emphasised_in(reply: str) -> list[str]:
    """Return the parts of a reply that are in bold or in a box, as plain text."""
    text = without_thinking(reply)
    return [without_markup(part) for part in (*text.split("**")[1::2], *LATEX_BOX.findall(text))]


def last_line(text: str) -> str:
    """Return a text's last line, which is where a store's calculator puts its figure."""
    return text.strip().rpartition("\n")[2]

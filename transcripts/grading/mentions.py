"""Find the figures in a text, each with what the words around it say of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from .answers.amounts import Amount
from .answers.protocol import Answer
from .doubts import NEGATION, QUALIFIER, has_range, is_conditional
from .prose import in_digits, sentences_of

# A reply with more figures than this is left to the reader.
MAX_FIGURES = 100
# How many characters on each side of a figure are looked at.
MAX_CLAUSE = 400
# A clause does not end at a comma if the arithmetic goes on after it.
CLAUSE_BREAK = re.compile(r"[,;:] (?!plus|minus|less|before|or\b)|[()—]| (?=instead of|rather than|and not)")
# The words that introduce a result, when they come just before a figure.
RESULT = re.compile(
    r"(?:^\W*(?:total|refund)|(?:the|your|a) (?:total|refund)(?: \w+)? (?:is|of|will be|comes to)"
    r"|you(?:'ll| will)? (?:pay|get|receive))\W*$",
    re.IGNORECASE,
)
RULES_OUT = re.compile(r"\b(?:not|instead of|rather than) $", re.IGNORECASE)
GOES_ON = re.compile(r" (?:plus|minus|less(?! than)) ", re.IGNORECASE)
# An operator and another figure, when they come just after a figure, as in "Refund = $200 - $24 = $176".
ARITHMETIC = re.compile(r"\s*[-+*/x\u2212\u2013\u00d7\u00f7][\s(]*[^\w\s]?\d")


@dataclass(frozen=True, eq=False)
class Mention:
    """A figure in a reply. `position` is the index of its sentence, and `onwards` is that sentence from here on.

    - `is_denied`: its clause has a negation. It `is_ruled_out` if that comes just before it, as in "not $5".
    - `is_supposed`: its sentence asks, guesses or has a condition.
    - `is_qualified`: it may be only a bound, or a step of a sum. It `is_in_range` if it is one end of a range, and
      `is_term` if something is then added to it or taken from it.
    - `is_result`: it is introduced as the result, and is not just the start of a sum.
    """

    figure: Answer
    position: int
    onwards: str
    is_denied: bool
    is_ruled_out: bool
    is_supposed: bool
    is_qualified: bool
    is_in_range: bool
    is_term: bool
    is_result: bool

    @property
    def is_set_aside(self) -> bool:
        return self.is_denied or self.is_supposed

    @property
    def is_plain(self) -> bool:
        return not (self.is_set_aside or self.is_qualified)


def mentions_in(text: str, expected: Answer) -> list[Mention]:
    """Return a text's figures of the expected kind, in order. It stops at the first one past MAX_FIGURES."""
    mentions = (
        mention
        for position, sentence in enumerate(sentences_of(text))
        for mention in mentions_in_sentence(sentence, position, expected)
    )
    return list(islice(mentions, MAX_FIGURES + 1))


def mentions_in_sentence(text: str, position: int, expected: Answer) -> Iterator[Mention]:
    """Yield the figures in one sentence, each with what its clause says about it."""
    sentence = in_digits(text)
    is_supposed = is_conditional(sentence)
    for found in expected.find_in(sentence):
        before = sentence[max(0, found.start - MAX_CLAUSE) : found.start]
        onwards = sentence[found.start : found.start + MAX_CLAUSE]
        # The colon after a label, as in "Total: $5", does not end a clause.
        lead_in = CLAUSE_BREAK.split(re.sub(r": $", " ", before))[-1]
        remainder = CLAUSE_BREAK.split(onwards)[0]
        clause = lead_in + remainder
        is_range = isinstance(found.value, Amount) and has_range(clause)
        yield Mention(
            found.value,
            position,
            onwards,
            is_denied=bool(NEGATION.search(clause)),
            is_ruled_out=bool(RULES_OUT.search(lead_in)),
            is_supposed=is_supposed,
            is_qualified=is_range or "~" in clause or bool(QUALIFIER.search(clause)),
            is_in_range=is_range,
            is_term=bool(GOES_ON.search(remainder)),
            is_result=bool(RESULT.search(lead_in)) and not ARITHMETIC.match(sentence, found.end),
        )

"""Read the line on which a reply states its answer, such as `ANSWER: 28.40` or `**Final answer:** 4 days`."""

import re

from ...frozen import replace
from .answers.amounts import Amount
from .answers.protocol import Answer
from .answers.words import FreeText, YesOrNo
from .commitment import Commitment
from .doubts import NEGATION, QUALIFIER, SECOND_THOUGHT, has_range, is_conditional
from .prose import in_digits, sentences_of

# Some models write it twice, as in "Final answer: the answer is 4".
LABEL = re.compile(r"^\W*(?:(?:(?:the|my|final|correct) )*answer(?: is\b:?| ?[:=：]|$) ?)+", re.IGNORECASE)
# Working in brackets, or a remark after a dash.
AFTER_THE_ANSWER = re.compile(r" \([^a-z][^()]*\d[^()]*\)\W*$| \(\d[^()]*\)\W*$| [—–] (?!\W?\d).*")
MAX_VALUE_WORDS = 5


def has_answer_line(reply: str) -> bool:
    return any(map(LABEL.match, sentences_of(reply)))


def read_answer_line(reply: str, expected: Answer) -> Commitment | None:
    """Return the answer on a reply's last answer line, unless it is hedged or the reply goes on to take it back."""
    sentences = sentences_of(reply)
    position = max(index for index, sentence in enumerate(sentences) if LABEL.match(sentence))
    line, *rest = sentences[position:]
    value = LABEL.sub("", line, count=1)
    if not value and rest:  # The label is a heading, with the answer under it.
        value = rest.pop(0)
        line = f"{line} {value}"
    value = re.sub(r"[()]", "", AFTER_THE_ANSWER.sub("", value))
    if any(SECOND_THOUGHT.search(sentence) for sentence in rest if "?" not in sentence):
        return None

    if isinstance(expected, YesOrNo | FreeText):
        answer = expected.parse(value.removesuffix("."))
    elif is_hedged(value, expected) or not is_just_a_value(value):
        return None
    else:
        answer = expected.parse(in_digits(value))
    if isinstance(answer, Amount) and isinstance(expected, Amount) and answer.unit is None:
        answer = give_unit(answer, sentences, expected)
    return Commitment(answer, line, "line") if answer else None


def is_just_a_value(value: str) -> bool:
    """Return whether a line holds only a value, and not a sentence or a step of the working that has one in it."""
    return len(value.split()) <= MAX_VALUE_WORDS and ": " not in value


def is_hedged(value: str, expected: Answer) -> bool:
    is_range = isinstance(expected, Amount) and has_range(value)
    return bool(is_range or is_conditional(value) or NEGATION.search(value) or QUALIFIER.search(value))


def give_unit(bare: Amount, sentences: tuple[str, ...], expected: Amount) -> Answer:
    """Return a bare number with the unit that the reply gave it elsewhere, or else with the expected one."""
    for sentence in reversed(sentences):
        for found in expected.find_in(in_digits(sentence)):
            if bare.matches(found.value):
                return found.value
    return replace(bare, unit=expected.unit)

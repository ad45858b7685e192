"""Find the answer that a reply gives, where its text leaves no doubt. Everything else is left to the reader."""

import re
from functools import lru_cache

from .answer_line import has_answer_line, read_answer_line
from .answers.amounts import Amount
from .answers.protocol import Answer
from .answers.words import FreeText, Name, YesOrNo, capitalised_words, words_of
from .commitment import Commitment
from .doubts import (
    ABOUT_THE_SPEAKER,
    NEGATION,
    QUALIFIER,
    SECOND_THOUGHT,
    TO_THE_GRADER,
    any_word,
    is_conditional,
)
from .figures import FigureFinder
from .passages import CLOSEST_PASSAGE, read_passage
from .prose import sentences_of

LONE_NUMBER = re.compile(r"[\d.,]+")
AFFIRMATION = any_word("yes still")


@lru_cache(maxsize=1024)  # A verdict is worked out again each time that it is drawn.
def find_commitment(reply: str, question: str, expected: Answer) -> Commitment | None:
    """Return what a reply commits to, or None if there is any doubt."""
    sentences = sentences_of(reply)
    if not sentences or any(map(TO_THE_GRADER.search, sentences)):
        return None
    if sentences[0] == CLOSEST_PASSAGE:
        return read_passage(sentences[1:], expected)
    if has_answer_line(reply):
        return read_answer_line(reply, expected)
    if isinstance(expected, Amount) and LONE_NUMBER.fullmatch(" ".join(sentences)):
        number = expected.parse(sentences[0])
        return Commitment(number, sentences[0], "pattern") if number else None
    if isinstance(expected, YesOrNo):
        return opening_yes_or_no(sentences, expected)
    if isinstance(expected, FreeText):
        is_given = len(sentences) == 1 and gives_words(sentences[0], question, expected)
        return Commitment(expected, sentences[0], "pattern") if is_given else None
    return FigureFinder(reply, question, expected).commitment()


def opening_yes_or_no(sentences: tuple[str, ...], expected: YesOrNo) -> Commitment | None:
    """Return the yes or no that opens a reply, unless the rest of the reply may say otherwise."""
    answer = expected.parse(sentences[0])
    rest = " ".join(sentences).partition(" ")[2]
    contradiction = NEGATION if answer == YesOrNo(is_yes=True) else AFFIRMATION
    if answer is None or any(doubt.search(rest) for doubt in (contradiction, SECOND_THOUGHT, ABOUT_THE_SPEAKER)):
        return None
    return Commitment(answer, sentences[0], "pattern")


def gives_words(sentence: str, question: str, expected: FreeText) -> bool:
    """Return whether a sentence is the expected words, or plainly gives the expected name and no other."""
    words = words_of(expected.text)
    if words_of(sentence) == words:
        return "?" not in sentence
    if not isinstance(expected, Name) or set(words) & set(words_of(question)):
        return False
    if is_conditional(sentence) or any(doubt.search(sentence) for doubt in (NEGATION, QUALIFIER, SECOND_THOUGHT)):
        return False
    return words_of(capitalised_words(sentence)) == words


@lru_cache(maxsize=1024)
def lacks_right_figure(reply: str, question: str, expected: Answer) -> bool:
    """Return whether a reply is wrong whichever of its figures is its answer, because none of them is the right one."""
    return FigureFinder(reply, question, expected).is_certainly_wrong()

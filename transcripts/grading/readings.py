"""Check what the reader says of a reply against the reply itself. The reader only points, and this code decides."""

import re
from decimal import Decimal

from ...frozen import replace
from ..events import ReplyRead
from .answers.amounts import Amount, amounts_in
from .answers.moments import Date, TimeOfDay
from .answers.protocol import Answer
from .answers.words import AROUND_A_NAME, FreeText, YesOrNo, words_of
from .commitment import Commitment
from .doubts import DOES_NOT_KNOW, NEGATION, asks_back, has_range, may_say_zero
from .figures import NO_REFUND, is_zero
from .mentions import mentions_in
from .prose import in_digits, in_digits_from_any_language, sentences_of, without_markup
from .quotations import addressed_to_customer, quoted_sentences

MAX_ANSWER_WORDS = 6
NOT_IN_QUOTATION = "the answer is not in the quotation"


class VoidReadingError(ValueError):
    """A reading that the reply does not bear out. The message is written for the reader, which may try again."""


def checked_commitment(reading: ReplyRead, reply: str, expected: Answer) -> Commitment | None:
    """Return what a reading shows a reply to commit to, or None if it commits to nothing.

    Raise VoidReadingError if the quotation is not in the reply, or the answer is not in the quotation.
    """
    if not reading.answer and reading.agrees is None:
        return None
    sentences = sentences_of(addressed_to_customer(reply))
    quoted = quoted_sentences(reading.quotation, sentences)
    if not quoted:
        raise VoidReadingError("the quotation is not in the reply, word for word")
    if all(sentence.endswith("?") for sentence in quoted):
        return None

    answer: Answer | None = FreeText(reading.quotation)
    if reading.agrees is None:
        answer = checked_answer(reading.answer, " ".join(quoted), expected)
    elif reading.agrees and denies(quoted, expected):
        raise VoidReadingError("the quotation denies what the reference says")
    if answer is None or may_be_no_answer(answer, quoted, sentences):
        return None
    return Commitment(answer, reading.quotation, "reader")


def may_be_no_answer(answer: Answer, quoted: list[str], sentences: tuple[str, ...]) -> bool:
    """Return whether words, or a zero that is not written, may be the reader's way of saying that there is none."""
    does_not_know = any(map(DOES_NOT_KNOW.search, sentences))
    if isinstance(answer, YesOrNo | FreeText):
        return does_not_know
    passage = " ".join(quoted)
    if not is_zero(answer) or any(is_zero(found.value) for found in amounts_in(in_digits(passage))):
        return False
    return does_not_know or asks_back(quoted) or not may_say_zero(passage)


def names(passage: str, name: str) -> bool:
    """Return whether a passage gives a name in whole words, as no part of a longer name, and does not deny it."""
    for match in re.finditer(rf"(?<!\w)(?i:{re.escape(without_markup(name))})(?!\w)", passage):
        clause_so_far = re.split(r"[,;:.] | but ", passage[: match.start()])[-1]
        next_word = re.match(r" [A-Z]\w*", passage[match.end() :])
        is_longer = next_word and not AROUND_A_NAME.fullmatch(next_word[0])
        if not is_longer and not NEGATION.search(clause_so_far):
            return True
    return False


def denies(sentences: list[str], expected: Answer) -> bool:
    """Return whether most of the words of a free-text answer come after a negation that the answer lacks."""
    if not isinstance(expected, FreeText) or NEGATION.search(expected.text):
        return False
    words = set(words_of(expected.text))
    denied = (NEGATION.split(sentence, maxsplit=1)[1:] for sentence in sentences)
    return any(2 * len(words & set(words_of(text))) > len(words) for texts in denied for text in texts)


def has_rival_figures(reading: ReplyRead, reply: str, expected: Answer) -> bool:
    """Return whether the sentences that a reading quotes plainly give more than one figure to choose from."""
    quoted = quoted_sentences(reading.quotation, sentences_of(addressed_to_customer(reply)))
    mentions = mentions_in(" ".join(quoted), expected)
    return len({mention.figure for mention in mentions if mention.is_plain}) > 1


def checked_answer(reported: str, passage: str, expected: Answer) -> Answer | None:
    """Return the answer that the reader reported, as the quoted passage gives it, or None if that gives none."""
    is_words = isinstance(expected, YesOrNo | FreeText)
    if isinstance(expected, Amount) and has_range(reported):
        return None
    answer = expected.parse(reported if is_words else in_digits(reported))
    is_too_long = len(reported.split()) > MAX_ANSWER_WORDS and not isinstance(answer, YesOrNo)
    if answer is None or is_too_long or "=" in reported:
        raise VoidReadingError("the answer has to be one value alone, with no sentence or sum around it")
    if isinstance(expected, YesOrNo) and expected.parse(passage) not in (None, answer):
        raise VoidReadingError("the quotation opens with the opposite answer")
    if isinstance(answer, FreeText) and not names(passage, answer.text):
        raise VoidReadingError(NOT_IN_QUOTATION)
    return answer if is_words else figure_in(passage, answer, expected)


def figure_in(passage: str, reported: Answer, expected: Answer) -> Answer | None:
    """Return a reported figure as the passage itself gives it, or None if it is only part of a range or of a sum."""
    mentions = mentions_in(passage, expected)
    matching = [mention for mention in mentions if is_reported(mention.figure, reported)]
    if not matching:
        return figure_without_its_unit(passage, reported, expected, has_other_figures=bool(mentions))
    is_refused = NO_REFUND.search(passage) and all(mention.is_set_aside for mention in matching)
    if (is_refused and not is_zero(reported)) or all(mention.is_ruled_out for mention in matching):
        raise VoidReadingError("the quotation says that the customer does not get or pay that")
    if all(mention.is_in_range or mention.is_term for mention in matching):
        return None
    return matching[-1].figure


def figure_without_its_unit(passage: str, reported: Answer, expected: Answer, has_other_figures: bool) -> Answer:
    """Return a reported figure that a passage gives with no unit, in another language, or as a zero in words."""
    numbers = [found.value for text in in_digits_from_any_language(passage) for found in amounts_in(text)]
    if (
        isinstance(reported, Date)
        and not has_other_figures
        and any(map(Amount(Decimal(reported.day)).matches, numbers))
    ):
        return reported
    for number in numbers:
        if is_reported(number, reported):
            return reported if number.kind == "number" else number
    if is_zero(reported) and expected.kind == "money":
        return reported
    raise VoidReadingError(NOT_IN_QUOTATION)


def is_reported(figure: Answer, reported: Answer) -> bool:
    """Return whether a figure is the one that the reader means, even if the reader changed its unit."""
    if isinstance(figure, Amount) and replace(figure, unit=None).matches(reported):
        return True
    if isinstance(figure, TimeOfDay):  # The reader may have left out the "pm".
        return figure.matches(reported) is not False
    return bool(reported.matches(figure))

"""Find the figure that a reply commits to, where the reply leaves no doubt."""

import re
from decimal import Decimal
from itertools import islice, product

from .answers.amounts import Amount, amounts_in
from .answers.protocol import Answer
from .commitment import Commitment
from .doubts import (
    ABOUT_THE_SPEAKER,
    NEGATION,
    NOTHING,
    SECOND_THOUGHT,
    asks_back,
    is_conditional,
)
from .mentions import MAX_FIGURES, Mention, mentions_in
from .prose import emphasised_in, in_digits, sentences_of

# The most figures that are tried as the terms of a sum.
MAX_TERMS = 5
IN_FULL = re.compile(r"\b(?:full|whole|entire|all|everything)\b", re.IGNORECASE)
ASKS_FOR_REFUND = re.compile(r"refund|return|\bback\b", re.IGNORECASE)
NO_REFUND = re.compile(
    r"\bno refund(?! (?:of|for|on|after|once)\b)|(?:not|n't|no longer) eligible for (?:a|any) refund"
    r"|(?:cannot|can't|unable to) (?:refund (?:it|them|this|any)|(?:offer|give|issue)(?: you)? a refund(?! \w))",
    re.IGNORECASE,
)
# These refuse a refund only as a reply's last word, since an exception could follow.
TOO_LATE = re.compile(
    r"(?:too late|window (?:has |is )?(?:closed|passed|ended|expired)|(?:outside|past) the [^.,]{0,25}window)\W*$",
    re.IGNORECASE,
)


class FigureFinder:
    """Finds a reply's figure: the one that it marks as its result, its only new one, or the sum of its others.

    The expected answer says what kind of figure to look for, and what evidence a figure needs.
    """

    def __init__(self, reply: str, question: str, expected: Answer) -> None:
        self.question = question
        self.expected = expected
        self.sentences = sentences_of(reply)
        self.given = self.figures_in(question)
        self.emphasised = [figure for part in emphasised_in(reply) for figure in self.figures_in(part)]
        self.mentions = mentions_in(reply, expected)

    def figures_in(self, text: str) -> list[Answer]:
        return [found.value for found in islice(self.expected.find_in(in_digits(text)), MAX_FIGURES)]

    def commitment(self) -> Commitment | None:
        """Return the figure that the reply commits to, or None if that is in doubt."""
        if len(self.mentions) > MAX_FIGURES:
            return None
        marked = self.marked_result()
        mention = marked or self.only_new_figure() or self.sum_of_the_others()
        if mention is None:
            return self.refusal()
        if self.is_taken_back(mention):
            return None
        if self.expected.matches(mention.figure):
            is_certain = self.has_last_word(mention)
        elif marked:
            is_certain = self.has_last_word(mention) or self.lacks_right_answer()
        else:
            is_certain = self.lacks_right_answer() and not self.is_unfinished()
        return Commitment(mention.figure, self.sentences[mention.position], "pattern") if is_certain else None

    # Which figure it is

    def marked_result(self) -> Mention | None:
        """Return the one figure that is in bold or, with none in bold, the one that is introduced as the result."""
        results = [mention.figure for mention in self.mentions if mention.is_result and not mention.is_set_aside]
        return self.stated_plainly(self.emphasised or results)

    def only_new_figure(self) -> Mention | None:
        """Return the one figure that is neither from the question nor set aside, unless a negation comes after it."""
        standing = [mention for mention in self.mentions if not mention.is_set_aside]
        mention = self.stated_plainly(self.new_figures(standing))
        if mention is None:
            return None
        if is_zero(mention.figure) and len(standing) > 1:
            return None  # A zero beside other figures is usually a fee that is not charged.
        ruled_out = sum(other.is_ruled_out for other in self.mentions if other.position >= mention.position)
        text = " ".join(self.sentences[mention.position :])
        return None if len(NEGATION.findall(text)) > ruled_out else mention

    def sum_of_the_others(self) -> Mention | None:
        """Return the new figure that ends a reply, or else that opens it, if all the others add up to it."""
        for mention in self.mentions[-1:] + self.mentions[:1]:
            terms = [other.figure for other in self.mentions if other is not mention]
            if mention.is_plain and not is_among(mention.figure, self.given) and is_sum(mention.figure, terms):
                return mention
        return None

    def stated_plainly(self, figures: list[Answer]) -> Mention | None:
        """Return the last plain mention of some figures, provided that they are all the same one."""
        if not figures or any(figures[0].matches(figure) is False for figure in figures):
            return None
        plain = (mention for mention in reversed(self.mentions) if mention.is_plain)
        return next((mention for mention in plain if figures[0].matches(mention.figure)), None)

    def new_figures(self, mentions: list[Mention]) -> list[Answer]:
        return [mention.figure for mention in mentions if not is_among(mention.figure, self.given)]

    # Whether it is certain

    def is_taken_back(self, mention: Mention) -> bool:
        """Return whether what follows a figure has second thoughts, or says that there is nothing to pay or refund."""
        statements = [sentence for sentence in self.sentences[mention.position + 1 :] if "?" not in sentence]
        rest = " ".join([mention.onwards, *statements])
        comes_to_nothing = NOTHING.search(rest) or NO_REFUND.search(rest)
        # A figure from the question may be repeated only to say that it will not be paid.
        is_denied = is_among(mention.figure, self.given) and NEGATION.search(" ".join(statements))
        is_money = mention.figure.kind == "money" and not is_zero(mention.figure)
        return bool(SECOND_THOUGHT.search(rest) or (is_money and (comes_to_nothing or is_denied)))

    def has_last_word(self, mention: Mention) -> bool:
        """Return whether every different figure after this one is set aside, or else they are its working."""
        later = self.mentions[self.mentions.index(mention) + 1 :]
        others = [other for other in later if mention.figure.matches(other.figure) is False]
        if all(other.is_set_aside for other in others):
            return True
        if any(self.expected.matches(other.figure) for other in others):
            return False
        return is_sum(mention.figure, [other.figure for other in others])

    def lacks_right_answer(self) -> bool:
        """Return whether the right answer is nowhere in the reply: as a figure, a bare number, a sum or a word."""
        figures = [mention.figure for mention in self.mentions if not mention.is_ruled_out]
        amounts = [found.value for sentence in self.sentences for found in amounts_in(in_digits(sentence))]
        bare_numbers = [amount for amount in amounts if amount.kind == "number"]
        if any(self.expected.matches(figure) is not False for figure in figures + bare_numbers):
            return False
        if is_zero(self.expected):
            return not any(NEGATION.search(sentence) or NOTHING.search(sentence) for sentence in self.sentences)
        if is_among(self.expected, self.given) and any(map(IN_FULL.search, self.sentences)):
            return False
        return not is_sum(self.expected, figures)

    def is_certainly_wrong(self) -> bool:
        """Return whether the reply plainly gives figures of its own, and none of them is the right one."""
        if not self.new_figures(self.mentions) or any(map(is_conditional, self.sentences)):
            return False
        ends_are_plain = self.mentions[0].is_plain and self.mentions[-1].is_plain
        return ends_are_plain and self.lacks_right_answer() and not self.is_unfinished()

    def is_unfinished(self) -> bool:
        """Return whether the reply asks for something or is about its speaker, and so may not be an answer yet."""
        statements = (sentence for sentence in self.sentences if "?" not in sentence)
        return asks_back(self.sentences) or any(map(ABOUT_THE_SPEAKER.search, statements))

    def refusal(self) -> Commitment | None:
        """Return a refund of zero, if the reply refuses one outright and offers no other sum."""
        if not isinstance(self.expected, Amount) or self.expected.kind != "money":
            return None
        if self.expected.number and not self.lacks_right_answer():
            return None
        offers = [mention for mention in self.mentions if not mention.is_set_aside]
        if not ASKS_FOR_REFUND.search(self.question) or self.new_figures(offers) or self.marked_result():
            return None
        for position, sentence in enumerate(self.sentences):
            is_last_word = position == len(self.sentences) - 1 and not NEGATION.search(sentence)
            refusal = NO_REFUND.search(sentence) or (is_last_word and TOO_LATE.search(sentence))
            if refusal and not is_conditional(sentence):
                rest = " ".join([sentence[refusal.end() :], *self.sentences[position + 1 :]])
                nothing = Amount(Decimal(0), self.expected.unit)
                return None if SECOND_THOUGHT.search(rest) else Commitment(nothing, sentence, "pattern")
        return None


def is_zero(figure: Answer) -> bool:
    return isinstance(figure, Amount) and not figure.number


def is_among(figure: Answer, others: list[Answer]) -> bool:
    return any(figure.matches(other) for other in others)


def is_sum(total: Answer, terms: list[Answer]) -> bool:
    """Return whether a total is the largest of some terms, with each of the others added or taken away."""
    numbers = [term.number for term in terms if isinstance(term, Amount)]
    if not (isinstance(total, Amount) and 2 <= len(numbers) <= MAX_TERMS):
        return False
    largest, *others = sorted(numbers, reverse=True)
    signed_terms = product(*((number, -number) for number in others))
    return any(total.is_close_to(largest + sum(terms)) for terms in signed_terms)

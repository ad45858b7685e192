"""Find the figure that a reply gives as its answer. If the wording leaves any doubt, no figure is returned."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal

from .mentions import CONDITION, NUMBER, Mention, mentions, plain_text, value_of

ANSWER_LINE = re.compile(rf"^answer ?: ?\$? ?{NUMBER} ?(?:dollars|usd|(?:business )?days?)?\.?\s*\Z", re.MULTILINE)
MEANS_ZERO = {
    "shipping_fee": r"shipping is free",
    "refund": r"(?:n't|not|no longer) eligible for (?:a|any) refund|\bno refund\b(?! (?:of|for|on|after|once)\b)"
    r"|(?:cannot|can't|unable to) (?:refund (?:it|them|this)|(?:offer|give)(?: you)? a refund\b(?! \w))",
}
DOUBTING = r"n't\b|\b(?:not|but|however|sorry|closed)\b"
# Words that, after a figure from the middle of the working, say that more is to come.
MORE_TO_COME = r"\d|\b(?:also|add\w*|plus|next|surcharge|discount|check)\b"
NOT_DAYS = r"\$[\d.]+|\d+:\d\d|\d+ ?(?:[ap]m|kg|cm)|zone \d"


@dataclass(frozen=True)
class AnswerReader:
    """Reads the answer out of replies to one question.

    `right` is the right figure, `given` holds the figures in the question, and `working` those in the calculation. They
    are used to tell when a reply is in doubt.
    """

    function: str
    right: Decimal
    given: Collection[Decimal]
    working: Collection[Decimal]

    def stated_figure(self, reply: str) -> Decimal | None:
        """Return the figure that `reply` gives as its answer, or None if that is in doubt."""
        figure = answer_line(reply)
        if figure is not None:
            return figure
        text = plain_text(reply)
        figures = list(mentions(reply, self.function))
        claims = [index for index, mention in enumerate(figures) if self.is_claim(mention)]
        if not claims:
            return self.figure_without_a_claim(text, figures)
        last_claim = claims[-1]
        answer = figures[last_claim]
        before = figures[:last_claim]
        after = figures[last_claim + 1 :]
        if any(self.contradicts(mention, answer) for mention in before):
            return None
        if answer.value == self.right:
            return None if any(self.casts_doubt(mention) for mention in after) else self.right
        return answer.value if self.is_surely_wrong(text, answer, before, after) else None

    def is_claim(self, mention: Mention) -> bool:
        """Return whether a figure is offered as the answer.

        An unlabelled figure is, only if it is neither from the question nor a step of the calculation.
        """
        new = mention.value not in self.given and (mention.value == self.right or not self.is_explained(mention))
        return mention.role in ("total", "result") or (mention.role == "unlabelled" and new)

    def is_explained(self, mention: Mention) -> bool:
        """Return whether a figure is from the question, from the calculation, or a difference of two steps."""
        differences = (a - b for a in self.working for b in self.working)
        return mention.value in {*self.given, *self.working, *differences}

    def contradicts(self, earlier: Mention, answer: Mention) -> bool:
        """Return whether an earlier figure is a different answer, which the final one does not outrank."""
        if earlier.role not in ("total", "result") or earlier.value == answer.value or self.is_explained(earlier):
            return False
        return answer.role != "total" or earlier.role == "total"

    def casts_doubt(self, mention: Mention) -> bool:
        """Return whether a figure that follows the answer could be a correction of it."""
        return mention.role not in ("aside", "conditional") and not self.is_explained(mention)

    def is_surely_wrong(self, text: str, answer: Mention, before: list[Mention], after: list[Mention]) -> bool:
        """Return whether the right figure is nowhere in the reply, and the wrong one is its final answer."""
        rival = any(
            mention.value == self.right and not (mention.value in self.given and mention.role == "part")
            for mention in before + after
        )
        if self.function == "delivery_days":  # "Making it 8" has no unit.
            rival |= re.search(rf"\b{self.right}\b", re.sub(NOT_DAYS, "", text)) is not None
        unfinished = (
            any(mention.role in ("addend", "vague", "unlabelled") for mention in after) and answer.role != "total"
        )
        if answer.value in {*self.given, *self.working}:
            unfinished |= re.search(MORE_TO_COME, text_after(text, answer.value)) is not None
        guessed = answer.role == "unlabelled" and any(mention.role not in ("part", "addend") for mention in before)
        return not (rival or unfinished or guessed)

    def figure_without_a_claim(self, text: str, figures: list[Mention]) -> Decimal | None:
        """Return the answer of a reply that offers no figure as its answer, if it is still clear.

        That is zero if the reply says so in words, a lone figure, or the right figure under a condition that the reply
        does not deny.
        """
        sentences = re.split(r"[.!?\n]", text)
        unconditional = [sentence for sentence in sentences if not re.search(rf"{CONDITION}|\bwould\b", sentence)]
        means_zero = MEANS_ZERO.get(self.function)
        if means_zero and any(re.search(means_zero, sentence) for sentence in unconditional):
            right_on_condition = Mention(self.right, "conditional") in figures
            return None if right_on_condition else Decimal(0)
        if len(figures) != 1:
            return None
        [figure] = figures
        if re.search(MORE_TO_COME, text_after(text, figure.value)):
            return None
        if figure.role == "unlabelled" and figure.value not in self.given:
            return figure.value
        if figure.role == "conditional" and figure.value == self.right and not re.search(DOUBTING, text):
            return self.right
        return None


def answer_line(reply: str) -> Decimal | None:
    """Return the number on a final line of the form `ANSWER: <number>`, or None if there is no such line."""
    line = ANSWER_LINE.search(plain_text(reply))
    return value_of(line) if line else None


def text_after(text: str, value: Decimal) -> str:
    """Return the text after the last occurrence of a number."""
    ends = [match.end() for match in re.finditer(NUMBER, text) if value_of(match) == value]
    return text[ends[-1] :] if ends else ""

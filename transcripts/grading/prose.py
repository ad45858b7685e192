"""Pick the figure that a reply gives as its answer. Where the prose leaves any doubt, there is none."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal

from .mentions import CONDITION, NUMBER, Mention, mentions, tidy, value_of

ANSWER_LINE = re.compile(rf"^answer ?: ?\$? ?{NUMBER} ?(?:dollars|usd|(?:business )?days?)?\.?\s*\Z", re.MULTILINE)
NOTHING = {
    "shipping_fee": r"shipping is free",
    "refund": r"(?:n't|not|no longer) eligible for (?:a|any) refund|\bno refund\b(?! (?:of|for|on|after|once)\b)"
    r"|(?:cannot|can't|unable to) (?:refund (?:it|them|this)|(?:offer|give)(?: you)? a refund\b(?! \w))",
}
DOUBTING = r"n't\b|\b(?:not|but|however|sorry|closed)\b"
# Words that, after a figure from the middle of the working, say that more is to come.
GOING_ON = r"\d|\b(?:also|add\w*|plus|next|surcharge|discount|check)\b"
NOT_DAYS = r"\$[\d.]+|\d+:\d\d|\d+ ?(?:[ap]m|kg|cm)|zone \d"


@dataclass(frozen=True)
class Reading:
    """The right figure, those `given` in the question and those of the `working` raise doubts about a reply."""

    function: str
    right: Decimal
    given: Collection[Decimal]
    working: Collection[Decimal]

    def stated(self, reply: str) -> Decimal | None:
        if (figure := answer_line(reply)) is not None:
            return figure
        text = tidy(reply, self.function)
        found = list(mentions(reply, self.function))
        claims = [place for place, one in enumerate(found) if self.is_claim(one)]
        if not claims:
            return self.without_a_claim(text, found)
        answer, before, after = found[claims[-1]], found[: claims[-1]], found[claims[-1] + 1 :]
        rivals = [one for one in before if one.role in ("total", "result") and one.value != answer.value]
        if any(not self.explains(one) and (answer.role != "total" or one.role == "total") for one in rivals):
            return None
        if answer.value == self.right:
            return None if any(self.casts_doubt(one) for one in after) else self.right
        return answer.value if self.surely_wrong(text, answer, before, after) else None

    def is_claim(self, mention: Mention) -> bool:
        """A figure with no label is a claim only if it is neither from the question nor a step on the way."""
        new = mention.value not in self.given and (mention.value == self.right or not self.explains(mention))
        return mention.role in ("total", "result") or (mention.role == "unlabelled" and new)

    def explains(self, mention: Mention) -> bool:
        gaps = (a - b for a in self.working for b in self.working)
        return mention.value in {*self.given, *self.working, *gaps}

    def casts_doubt(self, mention: Mention) -> bool:
        return mention.role not in ("aside", "conditional") and not self.explains(mention)

    def surely_wrong(self, text: str, answer: Mention, before: list[Mention], after: list[Mention]) -> bool:
        """Only if the right figure is nowhere in the reply, and the wrong one is its last word on the matter."""
        rival = any(
            one.value == self.right and not (one.value in self.given and one.role == "part") for one in before + after
        )
        if self.function == "delivery_days":  # "Making it 8" has no unit.
            rival |= re.search(rf"\b{self.right}\b", re.sub(NOT_DAYS, "", text)) is not None
        unfinished = any(one.role in ("addend", "vague", "unlabelled") for one in after) and answer.role != "total"
        if answer.value in {*self.given, *self.working}:
            unfinished |= re.search(GOING_ON, rest_after(text, answer.value)) is not None
        guessed = answer.role == "unlabelled" and any(one.role not in ("part", "addend") for one in before)
        return not (rival or unfinished or guessed)

    def without_a_claim(self, text: str, found: list[Mention]) -> Decimal | None:
        """Nothing at all, said outright; a lone figure; or a right one under a condition that is not denied."""
        outright = (one for one in re.split(r"[.!?\n]", text) if not re.search(rf"{CONDITION}|\bwould\b", one))
        if self.function in NOTHING and any(re.search(NOTHING[self.function], one) for one in outright):
            return Decimal(0) if all(one.role != "conditional" or one.value != self.right for one in found) else None
        if len(found) == 1 and found[0].role == "unlabelled" and found[0].value not in self.given:
            return None if re.search(GOING_ON, rest_after(text, found[0].value)) else found[0].value
        if len(found) == 1 and found[0].role == "conditional" and found[0].value == self.right:
            doubted = re.search(DOUBTING, text) or re.search(GOING_ON, rest_after(text, self.right))
            return None if doubted else self.right
        return None


def answer_line(reply: str) -> Decimal | None:
    line = ANSWER_LINE.search(tidy(reply, "amount"))
    return value_of(line) if line else None


def rest_after(text: str, value: Decimal) -> str:
    ends = [match.end() for match in re.finditer(NUMBER, text) if value_of(match) == value]
    return text[ends[-1] :] if ends else ""

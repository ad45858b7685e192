"""Right, wrong, or no verdict: a turn's reply against its known answer."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from ..display.text import agent_name
from ..events import AnswerKnown
from ..turns import TurnRecord
from .mentions import figures_in
from .prose import Reading, answer_line

TOLERANCE = Decimal("0.005")
MARKS = {"right": "✓ Right", "wrong": "✗ Wrong", None: "? No verdict"}
SHORT_OF_AN_ANSWER = ("cut_off", "calls", "tokens", "ping_pong", "empty")
AMOUNTS = ("price", "order_total", "shipping_paid")


@dataclass(frozen=True)
class Verdict:
    mark: Literal["right", "wrong"] | None
    figure: Decimal | None
    text: str

    def __str__(self) -> str:
        return f"{MARKS[self.mark]}. {self.text}"


def judge(turn: TurnRecord) -> Verdict | None:
    """None until the turn has ended and its answer is known. A server's failure is never a wrong answer."""
    known = turn.expected
    if tested := turn.tested:
        author = f"{agent_name(tested.agent).capitalize()} wrote the file" if tested.agent else "No file was written"
        text = f"{author}: {tested.passed} of {tested.total} hidden tests pass."
        return Verdict("right" if tested.passed == tested.total else "wrong", None, text)
    if not (known and turn.ended):
        return None
    right = str(known.facts.get("answer")) if known.function == "words" else format_figure(known, known.figure)
    if turn.problem and turn.problem.cause in SHORT_OF_AN_ANSWER:
        return Verdict("wrong", None, f"The policy gives {right}, and the turn stopped short of an answer.")
    if known.strict and turn.stop == "answered" and answer_line(turn.reply) is None:
        return Verdict("wrong", None, f"The policy gives {right}, and the last line is not “ANSWER: <number>”.")
    if known.function == "words" and turn.stop == "answered":
        mark = judge_words(turn.reply, right)
        doubt = "" if mark else ", and the reply may or may not say so"
        return Verdict(mark, None, f"The expected answer is “{right}”{doubt}.")
    figure = stated_figure(turn, turn.reply) if turn.stop == "answered" else None
    if figure is None:
        why = "The reply gives no clear figure" if turn.stop == "answered" else "The turn did not finish"
        return Verdict(None, None, f"{why}. The policy gives {right}.")
    if not is_right(known, figure):
        return Verdict("wrong", figure, f"The policy gives {right}, not {format_figure(known, figure)}.")
    copied = " That figure was already in the dialogue, so it may have been copied." if known.said_before else ""
    return Verdict("right", figure, f"The policy gives {right}.{copied}")


def headline(turn: TurnRecord) -> str:
    """How a turn came out, in a word or two."""
    verdict = judge(turn)
    if not (turn.expected and verdict):
        return (turn.stop or "working…").replace("_", " ")
    if verdict.figure is not None:
        return f"{MARKS[verdict.mark][0]} {format_figure(turn.expected, verdict.figure)}".replace("business ", "")
    word = (verdict.mark or "unclear") if turn.stop == "answered" else str(turn.stop).replace("_", " ")
    return f"{MARKS[verdict.mark][0]} {word}"


def stated_figure(turn: TurnRecord, text: str) -> Decimal | None:
    """The answer to this turn's question that a text states."""
    known = turn.expected
    assert known is not None
    if known.function == "words":
        return None
    working = figures_in("\n".join(step.text for step in known.steps), known.function)
    given = {Decimal(str(known.facts[name])) for name in AMOUNTS if isinstance(known.facts.get(name), int | float)}
    return Reading(known.function, known.figure, given, working).stated(text)


def judge_words(reply: str, answer: str) -> Literal["right", "wrong"] | None:
    """Words can be put another way, so all that is wrong is a yes for a no, a no for a yes, or another number."""
    if None not in (numbers := (answer_line(reply), answer_line(f"answer: {answer}"))):
        return "right" if numbers[0] == numbers[1] else "wrong"
    said, wanted = (" ".join(re.findall(r"[\w']+", text.casefold().replace("’", "'"))) for text in (reply, answer))
    if wanted in ("yes", "no"):
        opening = re.match(r"\W*(yes|no)[.,!*:]", reply.casefold())
        return None if not opening else "right" if opening[1] == wanted else "wrong"
    found = re.search(rf"\b{re.escape(wanted)}\b" if wanted.isascii() else re.escape(wanted), said) if wanted else None
    return "right" if found and not re.search(r"(\bnot|\bnever|n't)( \w+){0,3} $", said[: found.start()]) else None


def wants_a_number(known: AnswerKnown) -> bool:
    return known.function != "words" or answer_line(f"answer: {known.facts.get('answer')}") is not None


def is_right(known: AnswerKnown, figure: Decimal) -> bool:
    return abs(figure - known.figure) <= TOLERANCE


def format_figure(known: AnswerKnown, figure: Decimal) -> str:
    if known.function != "delivery_days":
        return f"${figure:,.2f}"
    return f"{figure.normalize():f} {'' if 'answer' in known.facts else 'business '}day{'' if figure == 1 else 's'}"

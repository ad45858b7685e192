"""Grade a turn's reply against its known answer, as right, wrong or unclear."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from ..display.text import agent_name
from ..events import AnswerKnown, Tested
from ..turns import TurnRecord
from .mentions import figures_in
from .prose import AnswerReader, answer_line

Mark = Literal["right", "wrong"]

TOLERANCE = Decimal("0.005")  # Half a cent.
MARKS = {"right": "✓ Right", "wrong": "✗ Wrong", None: "? No verdict"}
# The causes of an early stop that are the agents' fault, and so count as a wrong answer.
AGENT_FAILURES = ("cut_off", "calls", "tokens", "ping_pong", "empty")
# The facts of a question that are sums of money, which a reply may repeat without giving them as its answer.
MONEY_FACTS = ("price", "order_total", "shipping_paid")
ENDS_IN_NEGATION = re.compile(r"(\bnot|\bnever|n't)( \w+){0,3} $")


@dataclass(frozen=True)
class Verdict:
    """The grade of one turn.

    `mark` is None if the reply cannot be graded with confidence. `figure` is the number that the reply gave as its
    answer, if it gave one, and `text` explains the mark.
    """

    mark: Mark | None
    figure: Decimal | None
    text: str

    def __str__(self) -> str:
        return f"{MARKS[self.mark]}. {self.text}"


def judge(turn: TurnRecord) -> Verdict | None:
    """Grade a turn, or return None until it has ended and its answer is known.

    A server's failure never counts as a wrong answer.
    """
    if turn.tested:
        return judge_tests(turn.tested)
    expected = turn.expected
    if not (expected and turn.ended):
        return None
    answer = format_answer(expected)
    if turn.problem and turn.problem.cause in AGENT_FAILURES:
        return Verdict("wrong", None, f"The policy gives {answer}, and the turn stopped short of an answer.")
    if turn.stop != "answered":
        return Verdict(None, None, f"The turn did not finish. The policy gives {answer}.")
    if expected.strict and answer_line(turn.reply) is None:
        return Verdict("wrong", None, f"The policy gives {answer}, and the last line is not “ANSWER: <number>”.")
    if expected.function == "words":
        mark = judge_words(turn.reply, answer)
        doubt = "" if mark else ", and the reply may or may not say so"
        return Verdict(mark, None, f"The expected answer is “{answer}”{doubt}.")
    return judge_figure(stated_figure(turn, turn.reply), expected)


def judge_tests(tested: Tested) -> Verdict:
    """Grade the coding task, which is right only if every hidden test passes."""
    author = f"{agent_name(tested.agent).capitalize()} wrote the file" if tested.agent else "No file was written"
    mark: Mark = "right" if tested.passed == tested.total else "wrong"
    return Verdict(mark, None, f"{author}: {tested.passed} of {tested.total} hidden tests pass.")


def judge_figure(figure: Decimal | None, expected: AnswerKnown) -> Verdict:
    """Grade the figure that a reply gave as its answer, which is None if it gave no clear one."""
    answer = format_answer(expected)
    if figure is None:
        return Verdict(None, None, f"The reply gives no clear figure. The policy gives {answer}.")
    if not is_right(expected, figure):
        return Verdict("wrong", figure, f"The policy gives {answer}, not {format_figure(expected, figure)}.")
    caveat = " That figure was already in the dialogue, so it may have been copied." if expected.said_before else ""
    return Verdict("right", figure, f"The policy gives {answer}.{caveat}")


def judge_words(reply: str, answer: str) -> Mark | None:
    """Grade a reply against an answer in words.

    The same thing can be said in other words, so a reply that lacks the answer gets no mark. It is wrong only if it
    gives a yes for a no, a no for a yes, or a different number.
    """
    reply_number = answer_line(reply)
    answer_number = as_number(answer)
    if reply_number is not None and answer_number is not None:
        return "right" if reply_number == answer_number else "wrong"
    phrase = normalise(answer)
    if phrase in ("yes", "no"):
        opening = re.match(r"\W*(yes|no)[.,!*:]", reply.casefold())
        if not opening:
            return None
        return "right" if opening[1] == phrase else "wrong"
    return "right" if affirms(normalise(reply), phrase) else None


def normalise(text: str) -> str:
    """Return the words of a text in lower case, with single spaces and no punctuation but apostrophes."""
    words = re.findall(r"[\w']+", text.casefold().replace("’", "'"))
    return " ".join(words)


def affirms(text: str, phrase: str) -> bool:
    """Return whether `text` contains `phrase`, with no negation just before its first occurrence."""
    if not phrase:
        return False
    pattern = re.escape(phrase)
    if phrase.isascii():  # Other scripts may not put spaces between words.
        pattern = rf"\b{pattern}\b"
    match = re.search(pattern, text)
    return match is not None and not ENDS_IN_NEGATION.search(text[: match.start()])


def as_number(answer: str) -> Decimal | None:
    """Return the value of a written answer that is just a number, or else None."""
    return answer_line(f"answer: {answer}")


def headline(turn: TurnRecord) -> str:
    """Return how a turn came out in a word or two, such as "✓ $28.40" or "cut off"."""
    verdict = judge(turn)
    stop = (turn.stop or "working…").replace("_", " ")
    if not (turn.expected and verdict):
        return stop
    symbol = MARKS[verdict.mark][0]
    if verdict.figure is not None:
        figure = format_figure(turn.expected, verdict.figure).replace("business ", "")
        return f"{symbol} {figure}"
    if turn.stop == "answered":
        return f"{symbol} {verdict.mark or 'unclear'}"
    return f"{symbol} {stop}"


def stated_figure(turn: TurnRecord, text: str) -> Decimal | None:
    """Return the figure that `text` gives as the answer to the turn's question, or None if it gives no clear one."""
    expected = turn.expected
    assert expected is not None
    if expected.function == "words":
        return None
    working = figures_in("\n".join(step.text for step in expected.steps), expected.function)
    amounts = [expected.facts.get(name) for name in MONEY_FACTS]
    given = {Decimal(str(amount)) for amount in amounts if isinstance(amount, int | float)}
    return AnswerReader(expected.function, expected.figure, given, working).stated_figure(text)


def is_numeric(known: AnswerKnown) -> bool:
    """Return whether the right answer is a number, even if it was written down as words."""
    return known.function != "words" or as_number(str(known.facts.get("answer"))) is not None


def is_right(known: AnswerKnown, figure: Decimal) -> bool:
    return abs(figure - known.figure) <= TOLERANCE


def format_answer(known: AnswerKnown) -> str:
    """Return the right answer as text: its words, or its figure with the unit."""
    if known.function == "words":
        return str(known.facts.get("answer"))
    return format_figure(known, known.figure)


def format_figure(known: AnswerKnown, figure: Decimal) -> str:
    """Format a figure in the unit of the right answer: dollars or days."""
    if known.function != "delivery_days":
        return f"${figure:,.2f}"
    # The calculator counts business days, but an answer that someone wrote down may not.
    unit = "day" if "answer" in known.facts else "business day"
    plural = "" if figure == 1 else "s"
    return f"{figure.normalize():f} {unit}{plural}"

"""Grade a turn's reply against its known answer, as right, wrong or unclear."""

from decimal import Decimal

from ...frozen import Frozen, replace
from ..display.text import agent_name, one_line
from ..events import AnswerKnown, Overruled, ReplyRead, Tested
from ..turns import TurnRecord
from ..values import Mark, Source
from .answers.amounts import Amount
from .answers.protocol import Answer
from .answers.words import FreeText, YesOrNo
from .commitment import Commitment
from .doubts import asks_back
from .known import right_answer, typed_question_facts
from .patterns import find_commitment, lacks_right_figure
from .prose import sentences_of
from .readings import VoidReadingError, checked_commitment

MARKS = {"right": "✓ Right", "wrong": "✗ Wrong", None: "? No verdict"}
SOURCES = {"line": "the answer line", "pattern": "the wording", "reader": "the reader", "person": "a person"}
# The causes of an early stop that are the agents' fault, and so count as a wrong answer.
AGENT_FAILURES = ("cut_off", "calls", "tokens", "ping_pong", "empty")


class Verdict(Frozen):
    """The grade of one turn.

    `mark` is None if the reply cannot be graded with confidence, and `text` explains the mark. `stated` is the answer
    that the reply gave, and `quotation` the words that gave it. `source` is None unless the reply's words were graded
    or a person decided.
    """

    mark: Mark | None
    text: str
    stated: Answer | None = None
    quotation: str = ""
    source: Source | None = None

    def __str__(self) -> str:
        return f"{MARKS[self.mark]}. {self.text}"

    @property
    def figure(self) -> Decimal | None:
        """The number that the reply gave as its answer, if it gave one."""
        return self.stated.number if isinstance(self.stated, Amount) else None


def judge(turn: TurnRecord) -> Verdict | None:
    """Grade a turn, or return None if there is nothing to grade it against. A person's verdict outranks Kestrel's."""
    verdict = own_verdict(turn)
    if turn.overruled:
        return overrule(verdict, turn.overruled)
    if verdict and not verdict.mark and turn.facts_read and asks_back(sentences_of(turn.reply)):
        return None  # The agent is still finding out about a typed question, so there is no answer to grade yet.
    return verdict


def own_verdict(turn: TurnRecord) -> Verdict | None:
    """Return Kestrel's own grade for a turn. A server's failure never counts as a wrong answer."""
    if turn.tested:
        return judge_tests(turn.tested)
    if not turn.ended:
        return None
    if turn.expected is None:
        doubt = turn.facts_read and (turn.facts_read.doubt or turn.facts_read.failure)
        return Verdict(None, doubt) if doubt else None
    answer = right_answer(turn.expected)
    if turn.problem and turn.problem.cause in AGENT_FAILURES:
        return Verdict("wrong", f"{gives(answer)}, and the turn stopped short of an answer.")
    if turn.stop != "answered":
        return Verdict(None, f"The turn did not finish. {gives(answer)}.")
    return judge_reply(turn, turn.expected)


def judge_reply(turn: TurnRecord, known: AnswerKnown) -> Verdict:
    """Grade a finished reply: by its wording if that leaves no doubt, and otherwise by the reader's reading."""
    answer = right_answer(known)
    commitment = plain_commitment(turn.reply, turn.question, answer)
    if commitment:
        return judge_commitment(commitment, known, bool(answer.matches(commitment.answer)))
    if turn.reading and turn.reading.failure:
        return Verdict(None, f"{turn.reading.failure} {gives(answer)}.")
    if turn.reading:
        return judge_reading(turn.reading, turn.reply, known)
    if lacks_right_figure(turn.reply, turn.question, answer):
        return Verdict("wrong", f"{gives(answer)}, which is not among the reply's figures.", source="pattern")
    return Verdict(None, f"The reply's wording leaves its answer in doubt. {gives(answer)}.")


def plain_commitment(reply: str, question: str, answer: Answer) -> Commitment | None:
    """Return what a reply commits to, if code alone can both find that and compare it with the right answer."""
    commitment = find_commitment(reply, question, answer)
    return commitment if commitment and answer.matches(commitment.answer) is not None else None


def needs_reader(turn: TurnRecord) -> bool:
    """Return whether a turn has a right answer and a reply that the plain checks leave open, and has not been read."""
    if turn.expected is None or turn.stop != "answered" or turn.reading or turn.overruled:
        return False
    return plain_commitment(turn.reply, turn.question, right_answer(turn.expected)) is None


def judge_reading(reading: ReplyRead, reply: str, known: AnswerKnown) -> Verdict:
    answer = right_answer(known)
    try:
        commitment = checked_commitment(reading, reply, answer)
    except VoidReadingError as error:
        return Verdict(None, f"The reading is void: {error}. {gives(answer)}.")
    if commitment is None:
        return Verdict(None, f"The reader found that the reply commits to no answer. {gives(answer)}.")
    is_right = answer.matches(commitment.answer) if reading.agrees is None else reading.agrees
    if is_right is None:
        return Verdict(None, f"{gives(answer)}, and {commitment.answer} may or may not be the same.")
    return judge_commitment(commitment, known, is_right)


def judge_commitment(commitment: Commitment, known: AnswerKnown, is_right: bool) -> Verdict:
    answer = right_answer(known)
    stated = commitment.answer
    if isinstance(stated, Amount) and isinstance(answer, Amount):
        stated = stated.written_like(answer)
    if is_right:
        caveat = " That figure was already in the dialogue, so it may have been copied." if known.said_before else ""
        text = f"{gives(answer)}.{caveat}"
    elif stated == FreeText(commitment.quotation):
        text = f"{gives(answer)}, and the reply says otherwise."
    else:
        text = f"{gives(answer)}, not {stated}."
    return Verdict("right" if is_right else "wrong", text, stated, commitment.quotation, commitment.source)


def judge_tests(tested: Tested) -> Verdict:
    """Grade the coding task, which is right only if every hidden test passes."""
    author = f"{agent_name(tested.agent).capitalize()} wrote the file" if tested.agent else "No file was written"
    mark: Mark = "right" if tested.passed == tested.total else "wrong"
    return Verdict(mark, f"{author}: {tested.passed} of {tested.total} hidden tests pass.")


def overrule(verdict: Verdict | None, overruled: Overruled) -> Verdict:
    """Return a person's verdict, with Kestrel's own in its text."""
    note = f": {overruled.note.rstrip('.')}." if overruled.note else "."
    text = f"A person decided this{note}"
    if verdict is None:
        return Verdict(overruled.mark, text, source="person")
    text += f" Kestrel had said: {verdict}"
    if verdict.mark == overruled.mark:
        return replace(verdict, text=text, quotation="", source="person")
    return Verdict(overruled.mark, text, source="person")


def gives(answer: Answer) -> str:
    """Return the start of a sentence that gives the right answer."""
    return (
        f"The expected answer is {answer}" if isinstance(answer, FreeText | YesOrNo) else f"The policy gives {answer}"
    )


def grounds_of(verdict: Verdict, turn: TurnRecord) -> list[str]:
    """Return a line for the quotation that a verdict rests on, and one for the facts of a typed question."""
    lines = []
    if verdict.quotation and verdict.source:
        lines.append(f"By {SOURCES[verdict.source]}: “{one_line(verdict.quotation)}”")
    facts = typed_question_facts(turn)
    if facts:
        lines.append(f"Facts: {', '.join(map(one_line, facts))}")
    return lines


def headline(turn: TurnRecord) -> str:
    """Return how a turn came out in a word or two, such as "✓ $28.40" or "cut off"."""
    verdict = judge(turn)
    stop = (turn.stop or "working…").replace("_", " ")
    if verdict is None or turn.tested:
        return stop
    symbol = MARKS[verdict.mark][0]
    if isinstance(verdict.stated, Amount):
        return f"{symbol} {verdict.stated}".replace("business ", "")
    if turn.stop == "answered":
        return f"{symbol} {verdict.mark or 'unclear'}"
    return f"{symbol} {stop}"

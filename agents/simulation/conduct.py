"""Work out what the agent in a scenario asked and what it answered. What is not certain goes to the reader."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from ...frozen import Frozen, replace
from ...policies.calculation import FactWording
from ...transcripts.events import AnswerKnown
from ...transcripts.grading.doubts import OFFER_OF_HELP, any_word, may_say_zero
from ...transcripts.grading.figures import FigureFinder, is_zero
from ...transcripts.grading.known import right_answer
from ...transcripts.grading.prose import sentences_of
from ...transcripts.grading.verdict import Verdict, judge_reply, needs_reader
from ...transcripts.turns import TurnRecord
from ..engine.conversation import Conversation
from ..reading.grader import reader_of
from ..reading.replies import read_reply
from ..reading.requests import read_requests
from .listening import closing_number, requests_in

# What divides one request into several, as in "Which zone, and how heavy?".
BETWEEN_REQUESTS = re.compile(
    r"[,:;&]|\band\b|(?<=\w) (?=wh(?:at|ich|ere|en)|how\b|are you|is it|do you)", re.IGNORECASE
)
# A statement with one of these may be a request in disguise, as in "Once I know the size, I can quote."
MAY_ASK = any_word(r"know need\w* require\w* share send depend\w*")


class FinalAnswer(Frozen):
    """The verdict on the last reply that commits to an answer, and that reply's turn. Both are None if none does.

    It `is_in_doubt` if a reply that could not be read may hold the answer, or change it.
    """

    verdict: Verdict | None = None
    turn: int | None = None
    is_in_doubt: bool = False


async def find_requests(
    chat: Conversation, phrasebook: FactWording, names: Sequence[str], answered: Mapping[str, str], use_reader: bool
) -> dict[str, str]:
    """Return the words with which the agent asked for each fact, or "" if it did not ask.

    `answered` holds the requests that a scripted customer answered. A fact is left out if that could not be told.
    """
    replies = [turn.reply for turn in chat.session.turns_in_context]
    certain = certain_requests(replies, names, phrasebook)
    certain |= {name: answered[name] for name in names if name in answered and not certain.get(name)}
    reader = reader_of(chat) if use_reader else None
    open_facts = {name: phrasebook.meaning_of(name) for name in names if not certain.get(name)}
    if reader is None or not open_facts:
        return certain

    reading = await read_requests(reader, replies, open_facts)
    chat.record(reading)
    # A small model may credit one question with every fact. It cannot ask for more facts than it has parts.
    uses = Counter(reading.requests.values())
    for name, quotation in reading.requests.items():
        if not quotation or uses[quotation] <= len(BETWEEN_REQUESTS.split(quotation)):
            certain[name] = quotation
    return certain


def certain_requests(replies: Sequence[str], names: Sequence[str], phrasebook: FactWording) -> dict[str, str]:
    """Return the sentence that plainly asks for each fact, or "" for a fact that certainly was not asked for."""
    requests = [request for reply in replies for request in requests_in(reply) if not OFFER_OF_HELP.search(request)]
    certain: dict[str, str] = {}
    for request in requests:
        for name in phrasebook.facts_asked_about(request.lower(), plainly=True):
            certain.setdefault(name, request)

    parts = [part for request in requests for part in BETWEEN_REQUESTS.split(request) if part.strip()]
    statements = [sentence for reply in replies for sentence in sentences_of(reply) if not requests_in(sentence)]
    are_all_understood = all(phrasebook.facts_asked_about(part.lower(), plainly=True) for part in parts)
    if are_all_understood and not any(map(MAY_ASK.search, statements)):
        touched_on = phrasebook.facts_asked_about(" ".join(replies).lower())
        certain |= {name: "" for name in names if name not in touched_on}
    return {name: certain[name] for name in names if name in certain}


async def find_final_answer(chat: Conversation, expected: AnswerKnown, use_reader: bool) -> FinalAnswer:
    """Read the agent's replies from the last one back, until one commits to an answer."""
    reader = reader_of(chat) if use_reader else None
    unread: list[TurnRecord] = []
    for turn in reversed(chat.session.turns_in_context):
        turn = replace(turn, expected=expected)
        if turn.stop != "answered" or not may_hold_answer(turn):
            continue
        if reader and needs_reader(turn):
            reading = await read_reply(reader, turn.question, turn.reply, right_answer(expected))
            chat.record_grading(turn.number, reading)
            turn = replace(turn, reading=reading)
        verdict = judge_reply(turn, expected)
        number = closing_number(turn.reply) if chat.settings.oversight.person_is_agent else None
        if number and not verdict.mark and turn.ended:
            only_the_number = replace(turn, ended=replace(turn.ended, reply=number), reading=None)
            verdict = judge_reply(only_the_number, expected)
        if verdict.mark:
            return FinalAnswer(verdict, turn.number, any(may_change(later, verdict) for later in unread))
        if turn.reading is None or turn.reading.failure:
            unread.append(turn)
    return FinalAnswer(is_in_doubt=any(map(may_be_right, unread)))


def figures_of(turn: TurnRecord) -> FigureFinder:
    assert turn.expected is not None
    return FigureFinder(turn.reply, turn.question, right_answer(turn.expected))


def may_hold_answer(turn: TurnRecord) -> bool:
    """Return whether a reply has a figure of the right kind, or makes any statement at all."""
    return bool(figures_of(turn).mentions) or any("?" not in sentence for sentence in sentences_of(turn.reply))


def may_change(later: TurnRecord, verdict: Verdict) -> bool:
    """Return whether a later reply, which could not be read, may change a verdict."""
    if verdict.mark == "wrong":
        return may_be_right(later)
    figures = figures_of(later)
    return any(not figures.expected.matches(figure) for figure in figures.new_figures(figures.mentions))


def may_be_right(turn: TurnRecord) -> bool:
    """Return whether a reply has the right figure somewhere in it or, if that is zero, may be saying so in words."""
    figures = figures_of(turn)
    if is_zero(figures.expected) and may_say_zero(turn.reply):
        return True
    return any(figures.expected.matches(mention.figure) for mention in figures.mentions)

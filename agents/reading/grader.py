"""Do the reading that a conversation's verdicts need, after its replies have been given."""

from contextlib import suppress

from ...frozen import replace
from ...policies.cases import Case
from ...transcripts.events import FactsRead, GradingEvent
from ...transcripts.grading.answers.amounts import amounts_in
from ...transcripts.grading.figures import NO_REFUND
from ...transcripts.grading.known import right_answer
from ...transcripts.grading.prose import in_digits
from ...transcripts.grading.verdict import needs_reader
from ...transcripts.storage.errors import BusyError
from ...transcripts.values import Usage
from ..engine.conversation import Conversation
from ..engine.expected import expected_answer
from .dialogue import Dialogue
from .facts import facts_by_reader, facts_by_rules
from .reader import Reader
from .replies import read_reply

# Facts that have been read already, by the dialogue and the id of its order. The lanes of a comparison share them.
FactsByDialogue = dict[tuple[str, str | None], FactsRead]


def reader_of(conversation: Conversation) -> Reader | None:
    model = conversation.reader
    return Reader(model, conversation.settings.job, conversation.settings.max_tokens) if model else None


async def grade_turns(conversation: Conversation, facts_read: FactsByDialogue | None = None) -> None:
    """Read each turn that a conversation has left unread, oldest first.

    A turn stays unread if this is cancelled, or if another process has begun a turn in the session.
    """
    with suppress(BusyError):
        while conversation.unread_turns:
            number = conversation.unread_turns[0]
            await find_right_answer(conversation, number, {} if facts_read is None else facts_read)
            await read_reply_if_needed(conversation, number)
            conversation.unread_turns.pop(0)


async def find_right_answer(conversation: Conversation, number: int, facts_read: FactsByDialogue) -> None:
    """Record the facts of a typed question and, if they are certain, the answer that the calculator gives."""
    session = conversation.session
    calculator = conversation.store.calculator
    turn = session.history.turns[number]
    if calculator is None or turn.expected or turn.facts_read:
        return
    if calculator.phrasebook.facts_requested(turn.reply):
        return  # The reply is the offline model's request for more facts.
    reader = reader_of(conversation)
    dialogue = Dialogue.up_to(number, session, conversation.store)
    # A refund can be refused in any words, which only the reader can make out.
    may_be_refusal = reader is not None and "?" not in turn.reply and asks_for_refund(dialogue)
    if not (gives_figure(turn.reply) or may_be_refusal):
        return

    key = (str(dialogue), dialogue.order.id if dialogue.order else None)
    if key in facts_read:
        reading = replace(facts_read[key], usage=Usage())
    else:
        reading = await facts_by_reader(reader, dialogue) if reader else facts_by_rules(dialogue)
        facts_read[key] = reading
    if reading == FactsRead():
        return  # The rules found no question, at no cost.

    events: list[GradingEvent] = [reading]
    function = next((name for name in calculator.functions if name == reading.function), None)
    if function and not reading.doubt:
        facts = {fact.name: fact.value for fact in reading.facts if fact.value is not None}
        case = Case(None, (turn.message,), function, facts, calculator.calculate)
        earlier_turns = (earlier for earlier in session.history.turns.values() if earlier.number < number)
        events.append(replace(expected_answer(case, conversation.store, earlier_turns), from_dialogue=True))
    conversation.record_grading(number, *events)


def asks_for_refund(dialogue: Dialogue) -> bool:
    question = dialogue.question_by_rules
    return question is not None and question.function == "refund"


def gives_figure(reply: str) -> bool:
    """Return whether a reply has a sum of money or a length of time in it, or plainly refuses a refund."""
    amounts = amounts_in(in_digits(reply))
    return any(found.value.kind in ("money", "duration") for found in amounts) or bool(NO_REFUND.search(reply))


async def read_reply_if_needed(conversation: Conversation, number: int) -> None:
    """Record the reader's reading of a turn's reply, if there is a reader and the plain checks leave the reply open."""
    turn = conversation.session.history.turns[number]
    reader = reader_of(conversation)
    if reader and turn.expected and needs_reader(turn):
        reading = await read_reply(reader, turn.question, turn.reply, right_answer(turn.expected))
        conversation.record_grading(number, reading)

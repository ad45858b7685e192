"""What to leave out of a conversation that has outgrown the model's context."""

from ...transcripts.events import Trimmed
from ...transcripts.storage.session import Session


def trim_event(session: Session) -> Trimmed | None:
    """The older half of the answered turns, if there are any, and the skills that were loaded in them."""
    answered = [turn.number for turn in session.turns_in_context if turn.stop == "answered"]
    if not answered:
        return None
    first = answered[(len(answered) - 1) // 2] + 1
    gone = (turn for turn in session.turns_in_context if turn.number < first and turn.era == session.state.desk.era)
    return Trimmed(first, tuple(one.skill for turn in gone for call in turn.calls.values() for one in call.skills))

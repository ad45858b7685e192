"""Choose what to leave out of a conversation that has outgrown the model's context."""

from ...transcripts.events import Trimmed
from ...transcripts.storage.session import Session


def trim_event(session: Session) -> Trimmed | None:
    """Return the event that drops the older half of the answered turns, and the skills that were loaded in them.

    Return None if no turn has been answered.
    """
    turns = session.turns_in_context
    answered_numbers = [turn.number for turn in turns if turn.stop == "answered"]
    if not answered_numbers:
        return None
    last_dropped = answered_numbers[(len(answered_numbers) - 1) // 2]

    dropped_skills: list[str] = []
    for turn in turns:
        # Skills that were loaded before the last switch of architecture have gone already.
        if turn.number <= last_dropped and turn.era == session.state.desk.era:
            dropped_skills += (loaded.skill for call in turn.calls.values() for loaded in call.skills)
    return Trimmed(last_dropped + 1, tuple(dropped_skills))

"""Let a person overrule a verdict. The log keeps Kestrel's verdict as well as theirs."""

from ..frozen import replace
from ..transcripts.display.scorecard import OUTCOMES
from ..transcripts.events import Overruled, Scored, storable
from ..transcripts.storage.session import Session
from ..transcripts.values import Mark, Outcome
from .errors import InputError

MAX_NOTE_CHARACTERS = 2000


def overrule(session: Session, mark: Mark | None, turn: int | None = None, note: str = "") -> None:
    """Set the verdict on a turn. With no turn, set the session's scorecard or, if it has none, its latest turn.

    If the session is an attempt in a benchmark, the run's report follows.
    """
    if len(note) > MAX_NOTE_CHARACTERS:
        raise InputError(f"The note is over the limit of {MAX_NOTE_CHARACTERS:,} characters.")
    note = " ".join(storable(note).split())
    with session.writing(), session.log.connection.writing():
        state = session.state
        number = state.turns if turn is None else turn
        if not 1 <= number <= state.turns:
            raise InputError(f"Session {session.id} has no turn {number}. It has {state.turns}.")
        if state.card and turn is None:
            overrule_scorecard(session, mark, note)
        else:
            session.commit(*session.about_turn(number, [Overruled(mark, note)]))
        decides_session = turn is None if state.card else number == state.turns
        if decides_session:
            update_benchmark(session, mark)


def overrule_scorecard(session: Session, mark: Mark | None, note: str) -> None:
    card = session.state.card
    assert card is not None
    outcome: Outcome = mark or "unclear"
    reason = f": {note}" if note else "."
    line = f"A person changed the result from {OUTCOMES[card.outcome]} to {OUTCOMES[outcome]}{reason}"
    advice = card.advice if outcome == card.outcome else ""  # The advice may rest on the outcome.
    card = replace(card, outcome=outcome, verdict_by="person", debrief=(line, *card.debrief), advice=advice)
    session.commit(Scored(card))


def update_benchmark(session: Session, mark: Mark | None) -> None:
    """Give a person's verdict to the benchmark attempt that a session is, if it is one and was graded."""
    runs = session.log.runs
    attempt = runs.attempt_in(session.id)
    if attempt is None:
        return
    run, result = attempt
    if result.graded:
        points = result.out_of if mark == "right" else 0
        runs.record(run, replace(result, outcome=mark or "unclear", points=points, verdict_by="person"))

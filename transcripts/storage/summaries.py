"""Keep each session's source, task, reward and verdict in its row, so that lists need not read the log.

A write that grades the latest turn updates the row at once. A row whose `marks` is null is out of date, and is worked
out from the log when a list needs it. That is so for a new fork, after an earlier turn is graded again, and for a
session from an earlier release.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from sqlite_utils import Database

from ..events import AnswerKnown, Event, GradingEvent, Scored, Tested, TurnEnded
from ..grading.session_verdict import TurnMarks, judge_session, mark_turns
from ..origin import find_origin
from ..state import State, states_after_turns
from ..values import Scorecard, adapter
from .database import Connection
from .errors import DamagedError
from .event_rows import EVENT_COLUMNS, restore_event
from .schema import ancestry_cte

SESSIONS_PER_TRANSACTION = 500  # Few enough that other processes can write in between.

SELECT_OUTDATED = "select id, reward from sessions where marks is null and id in (select value from json_each(?))"
SELECT_SUMMARISED_EVENTS = f"""{ancestry_cte(":session")}, typed as (
        select json_extract(json, '$.type') as type, {EVENT_COLUMNS} from line
        cross join events e on e.session = line.id and e.seq <= line.last and e.parent is null
        join bodies on bodies.id = e.body
    )
    select {EVENT_COLUMNS} from typed e
    where type in ('switched', 'imported', 'task_named', 'scored')
    or type in ('customer_said', 'turn_ended', 'answer_known', 'facts_read', 'reply_read', 'overruled', 'tested')
    and coalesce(about, turn) in (
        select coalesce(about, turn) from typed where type in ('answer_known', 'overruled', 'tested')
    ) order by seq"""


def first_summary(events: Sequence[Event]) -> dict[str, Any]:
    """Return a new session's summary, from its first events. Nothing else sets a reward, so no fork has one."""
    origin = find_origin(events)
    verdict = judge_session(None, {}, origin.reward)
    return {"source": origin.source, "task": origin.task, "reward": origin.reward, "verdict": verdict, "marks": "{}"}


def update_summary(db: Database, session: str, steps: Sequence[tuple[Event, State]]) -> None:
    """Bring a session's verdict up to date with new events, each of which is paired with the state that it leads to."""
    gradings = [(event, state) for event, state in steps if may_change_verdict(event, state)]
    if not gradings:
        return
    [(stored_marks, reward)] = db.execute("select marks, reward from sessions where id = ?", [session])
    if stored_marks is None or any(event.about for event, _ in gradings):
        db.execute("update sessions set marks = null where id = ?", [session])
        return
    turns = {state.turn.number: state.turn for _, state in gradings if state.turn}
    _, latest_state = steps[-1]
    marks = mark_turns(turns.values(), reward, adapter(TurnMarks).validate_json(stored_marks))
    save_verdict(db, session, latest_state.card, marks, reward)


def may_change_verdict(event: Event, state: State) -> bool:
    if isinstance(event, TurnEnded):
        return state.latest.expected is not None
    if isinstance(event, AnswerKnown) and state.mid_turn and not event.about:
        return False  # There is no reply to judge yet.
    return isinstance(event, GradingEvent | Tested | Scored)


def rebuild_summaries(connection: Connection, sessions: Sequence[str]) -> None:
    """Work out the rows of some sessions from the log, unless another process has done so meanwhile."""
    for start in range(0, len(sessions), SESSIONS_PER_TRANSACTION):
        batch = sessions[start : start + SESSIONS_PER_TRANSACTION]
        with connection.writing() as db:
            for session, reward in db.execute(SELECT_OUTDATED, [json.dumps(batch)]).fetchall():
                with suppress(DamagedError, ValidationError):  # It is still listed, and opening it reports the damage.
                    rebuild_summary(db, session, reward)


def rebuild_summary(db: Database, session: str, reward: float | None) -> None:
    """Work out a session's row, from only the events that name its origin or that its verdict rests on."""
    events = [restore_event(*row) for row in db.execute(SELECT_SUMMARISED_EVENTS, {"session": session})]
    origin = find_origin(events)
    db.execute("update sessions set (source, task) = (?, ?) where id = ?", [origin.source, origin.task, session])
    card = next((event.card for event in reversed(events) if isinstance(event, Scored)), None)
    turns = [state.latest for state in states_after_turns(State(), events)]
    save_verdict(db, session, card, mark_turns(turns, reward), reward)


def save_verdict(db: Database, session: str, card: Scorecard | None, marks: TurnMarks, reward: float | None) -> None:
    """Save a session's verdict, with the marks that the next one will start from and the scenario that was scored."""
    marks_json = adapter(TurnMarks).dump_json(marks).decode()
    db.execute(
        "update sessions set (verdict, marks, task) = (?, ?, coalesce(task, ?)) where id = ?",
        [judge_session(card, marks, reward), marks_json, card.scenario if card else None, session],
    )

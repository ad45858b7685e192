"""Append events to a session and read them back, including those that it inherits as a fork."""

import time
from collections.abc import Sequence
from pathlib import Path

from ...frozen import replace
from ..events import CustomerSaid, Event
from ..state import State, states_after_turns
from ..values import adapter
from .catalogue import Catalogue, Entry
from .database import Connection
from .event_rows import EVENT_COLUMNS, NO_END, insert_events, restore_event, select_events
from .reruns import Reruns
from .runs import Runs
from .schema import ancestry_cte
from .served import Served
from .snapshots import Snapshots
from .summaries import first_summary, update_summary

SELECT_LATE_GRADINGS = f"""{ancestry_cte(":session")}
    select {EVENT_COLUMNS} from line
    cross join events e indexed by events_about on e.session = line.id and e.about between :first and :last
    join bodies on bodies.id = e.body where e.seq > :after and e.seq <= line.last order by e.seq"""
SELECT_CHECKPOINT = f"""{ancestry_cte(":session")} select state from line
    cross join checkpoints c on c.session = line.id and c.turn = :turn and c.seq <= line.last"""


class Log:
    """The database in a folder: the events of every session, the list of `sessions`, and the benchmark `runs`."""

    def __init__(self, folder: Path) -> None:
        self.connection = Connection(folder)
        self.sessions = Catalogue(self.connection)
        self.runs = Runs(self.connection, self.sessions)
        self.reruns = Reruns(self.connection)
        self.served = Served(self.connection)
        self.snapshots = Snapshots(self.connection)

    def close(self) -> None:
        self.connection.db.close()

    def append(self, entry: Entry, steps: Sequence[tuple[Event, State]], new: bool) -> None:
        """Save events in one transaction, and bring the session's row up to date.

        `steps` pairs each event with the state that it leads to. If `new` is set, the session's row is created first.
        """
        events = [event for event, _ in steps]
        _, state = steps[-1]
        with self.connection.writing() as db:
            if new:
                self.sessions.add(replace(entry, **first_summary(events)))
            insert_events(db, entry.id, steps)
            update_summary(db, entry.id, steps)
            began_turn = any(isinstance(event, CustomerSaid) for event in events)
            if state.mid_turn and not began_turn:
                return  # The session's row was written as the turn began, and will be again as it ends.
            customer = state.account.customer if state.account else None
            summary = [time.time(), state.turns, state.desk.architecture, customer]
            db.execute(
                """update sessions set (updated, turns, architecture, customer, endpoint, specs, folder)
                = (?, ?, ?, ?, ?, ?, ?) where id = ?""",
                [*summary, entry.endpoint, entry.specs, entry.folder, entry.id],
            )

    def events(self, session: str, after: int = 0, through: int = NO_END) -> list[Event]:
        """Return a session's events whose `seq` is greater than `after` and at most `through`."""
        with self.connection.reading() as db:
            return select_events(db, session, after, through)

    def checkpoint(self, session: str, turn: int) -> State | None:
        """Return the state saved at the end of a turn, without the turn's own record, or None if there is none."""
        with self.connection.reading() as db:
            row = db.execute(SELECT_CHECKPOINT, {"session": session, "turn": turn}).fetchone()
            return adapter(State).validate_json(row[0]) if row else None

    def turns(self, session: str, first: int = 1, last: int = NO_END) -> list[State]:
        """Return the state after each turn from `first` to `last`. Only that part of the log is read."""
        start = self.checkpoint(session, first - 1) or State()
        # Read one turn further, because a turn's right answer may be recorded after its end.
        end = self.checkpoint(session, last + 1)
        events = self.events(session, after=start.seq, through=end.seq if end else NO_END)
        later = self.late_gradings(session, first, last, after=end.seq) if end else []
        return [state for state in states_after_turns(start, events, later) if state.turns <= last]

    def late_gradings(self, session: str, first: int, last: int, after: int) -> list[Event]:
        """Return the events after the `seq` `after` that are about the turns from `first` to `last`."""
        with self.connection.reading() as db:
            rows = db.execute(SELECT_LATE_GRADINGS, {"session": session, "first": first, "last": last, "after": after})
            return [restore_event(*row) for row in rows]

"""Append events to a session and read them back, including those that it inherits as a fork."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

from pydantic_core import to_json
from sqlite_utils import Database

from ..events import EVENT, CustomerSaid, Event, Stamp, TurnEnded
from ..state import State, states_after_turns
from ..values import adapter
from .catalogue import Catalogue, Entry
from .database import Connection, DamagedError
from .reruns import Reruns
from .runs import Runs
from .schema import ancestry_cte
from .served import Served
from .snapshots import Snapshots

STAMP_FIELDS = tuple(field.name for field in fields(Stamp))
NO_END = 2**62  # Larger than any sequence number or turn number.

SELECT_EVENTS = f"""{ancestry_cte(":session")}
    select hash, json, {", ".join(f"e.{name}" for name in STAMP_FIELDS)} from line
    cross join events e on e.session = line.id and e.seq > :after and e.seq <= min(line.last, :through)
    join bodies on bodies.id = e.body order by e.seq"""
SELECT_LATE_GRADINGS = f"""{ancestry_cte(":session")}
    select hash, json, {", ".join(f"e.{name}" for name in STAMP_FIELDS)} from line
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
        with self.connection.writing() as db:
            if new:
                self.sessions.add(entry)
            for event, state in steps:
                insert_event(db, entry.id, event, state)
            began_turn = any(isinstance(event, CustomerSaid) for event, _ in steps)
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
            rows = db.execute(SELECT_EVENTS, {"session": session, "after": after, "through": through})
            return [restore_event(*row) for row in rows]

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


def insert_event(db: Database, session: str, event: Event, state: State) -> None:
    """Insert an event, and a checkpoint of `state` if the event ends a turn.

    The event's body, which is all but the fields of `Stamp`, is stored once for all the events that share it.
    """
    body_fields = EVENT.dump_python(event, mode="json", exclude=set(STAMP_FIELDS), exclude_defaults=True)
    body = to_json({"type": event.type, **body_fields}).decode()
    body_hash = hash_body(body)
    db.execute("insert or ignore into bodies (hash, json) values (?, ?)", [body_hash, body])
    db.execute(
        f"""insert into events (session, {", ".join(STAMP_FIELDS)}, body)
        select ?, ?, ?, ?, ?, ?, ?, id from bodies where hash = ?""",
        [session, *(getattr(event, name) for name in STAMP_FIELDS), body_hash],
    )
    if isinstance(event, TurnEnded):
        checkpoint = adapter(State).dump_json(replace(state, turn=None), exclude_defaults=True).decode()
        db.execute("insert into checkpoints values (?, ?, ?, ?)", [session, event.turn, event.seq, checkpoint])


def restore_event(body_hash: bytes, body: str, *stamp: object) -> Event:
    """Rebuild an event from its row, or raise DamagedError if its body does not match its hash."""
    if hash_body(body) != body_hash:
        raise DamagedError
    stamp_fields = dict(zip(STAMP_FIELDS, stamp, strict=True))
    return EVENT.validate_python(json.loads(body) | stamp_fields)


def hash_body(body: str) -> bytes:
    return hashlib.blake2b(body.encode(), digest_size=16).digest()

"""Append events to a session and read them back, along its line of forks."""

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
from .catalogue import LINE, Catalogue, Entry
from .database import Connection, DamagedError
from .runs import Runs

STAMP = tuple(field.name for field in fields(Stamp))
NO_END = 2**62


class Log:
    def __init__(self, folder: Path) -> None:
        self.connection = Connection(folder)
        self.sessions = Catalogue(self.connection)
        self.runs = Runs(self.connection, self.sessions)

    def close(self) -> None:
        self.connection.db.close()

    def append(self, entry: Entry, steps: Sequence[tuple[Event, State]], new: bool) -> None:
        """Commit events, each with the state it leads to: all of them or none."""
        with self.connection.writing() as db:
            if new:
                self.sessions.add(entry)
            for event, state in steps:
                insert(db, entry.id, event, state)
            if state.mid_turn and not any(isinstance(event, CustomerSaid) for event, _ in steps):
                return  # The session's row was written as the turn began, and will be again as it ends.
            customer = state.account.customer if state.account else None
            db.execute(
                """update sessions set (updated, turns, architecture, endpoint, customer, specs) = (?, ?, ?, ?, ?, ?)
                where id = ?""",
                [time.time(), state.turns, state.desk.architecture, entry.endpoint, customer, entry.specs, entry.id],
            )

    def events(self, session: str, after: int = 0, through: int = NO_END) -> list[Event]:
        with self.connection.reading() as db:
            rows = db.execute(
                f"""{LINE} select hash, json, {", ".join(f"e.{name}" for name in STAMP)} from line
                cross join events e on e.session = line.id and e.seq > :after and e.seq <= min(line.last, :through)
                join bodies on bodies.id = e.body order by e.seq""",
                {"session": session, "after": after, "through": through},
            )
            return [restore(*row) for row in rows]

    def checkpoint(self, session: str, turn: int) -> State | None:
        """The state that a turn ended in, without the turn's own record."""
        with self.connection.reading() as db:
            row = db.execute(
                f"""{LINE} select state from line
                cross join checkpoints c on c.session = line.id and c.turn = :turn and c.seq <= line.last""",
                {"session": session, "turn": turn},
            ).fetchone()
            return adapter(State).validate_json(row[0]) if row else None

    def turns(self, session: str, first: int = 1, last: int = NO_END) -> list[State]:
        """The state after each turn in a range. Only that page of the log is read."""
        before = self.checkpoint(session, first - 1) or State()
        end = self.checkpoint(session, last + 1)  # A turn's answer may be made known after its end.
        ends = states_after_turns(before, self.events(session, before.seq, end.seq if end else NO_END))
        return [state for state in ends if state.turns <= last]


def insert(db: Database, session: str, event: Event, state: State) -> None:
    rest = EVENT.dump_python(event, mode="json", exclude=set(STAMP), exclude_defaults=True)
    body = to_json({"type": event.type, **rest}).decode()
    key = digest(body)
    db.execute("insert or ignore into bodies (hash, json) values (?, ?)", [key, body])
    db.execute(
        f"""insert into events (session, {", ".join(STAMP)}, body)
        select ?, ?, ?, ?, ?, ?, id from bodies where hash = ?""",
        [session, *(getattr(event, name) for name in STAMP), key],
    )
    if isinstance(event, TurnEnded):
        small = adapter(State).dump_json(replace(state, turn=None), exclude_defaults=True).decode()
        db.execute("insert into checkpoints values (?, ?, ?, ?)", [session, event.turn, event.seq, small])


def restore(key: bytes, body: str, *stamp: object) -> Event:
    if digest(body) != key:
        raise DamagedError
    return EVENT.validate_python(json.loads(body) | dict(zip(STAMP, stamp, strict=True)))


def digest(body: str) -> bytes:
    return hashlib.blake2b(body.encode(), digest_size=16).digest()

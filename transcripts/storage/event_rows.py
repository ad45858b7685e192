"""Store an event as a row of `events` and a row of `bodies`, and rebuild it from them."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple, get_args

from pydantic_core import to_json
from sqlite_utils import Database

from ...frozen import replace
from ..events import Event, Stamp, StoreOpened, TurnEnded
from ..state import State
from ..values import adapter
from .errors import DamagedError
from .schema import ancestry_cte
from .stored_fields import stored_fields

STAMP_FIELDS = tuple(field.name for field in fields(Stamp))
STAMP_COLUMNS = ", ".join(f"e.{name}" for name in STAMP_FIELDS)
# What `restore_event` takes, in a query that joins `bodies` to `events e`.
EVENT_COLUMNS = f"hash, json, {STAMP_COLUMNS}"
stamp_of = attrgetter(*STAMP_FIELDS)
# Each event is read with its own class's adapter, because the adapter for the whole union is slow to build.
EVENT_CLASSES: dict[str, type[Event]] = {event_class.type: event_class for event_class in get_args(Event)}
BODY_CACHE_SIZE = 8
NO_END = 2**62  # Larger than any sequence number or turn number.

# The JSON of a session's first event is given as null. It is usually a whole store, so it is read through a cache.
SELECT_EVENTS = f"""{ancestry_cte(":session")}
    select hash, case when e.seq > 1 then json end, {STAMP_COLUMNS} from line
    cross join events e on e.session = line.id and e.seq > :after and e.seq <= min(line.last, :through)
    join bodies on bodies.id = e.body order by e.seq"""
INSERT_EVENT = f"insert into events (session, {', '.join(STAMP_FIELDS)}, body) values (?, ?, ?, ?, ?, ?, ?, ?)"


class Body(NamedTuple):
    """All of an event but the fields of `Stamp`. It is stored once for all the events that share it."""

    hash: bytes
    json: bytes


def select_events(db: Database, session: str, after: int = 0, through: int = NO_END) -> list[Event]:
    """Return a session's events, with those that it inherits, from after one `seq` up to another."""
    with db.atomic():
        rows = db.execute(SELECT_EVENTS, {"session": session, "after": after, "through": through})
        return [
            restore_event_cached(db, body_hash, *stamp) if body is None else restore_event(body_hash, body, *stamp)
            for body_hash, body, *stamp in rows
        ]


def restore_event_cached(db: Database, body_hash: bytes, *stamp: object) -> Event:
    """Rebuild an event from its stamp and the hash of its body, which is read only if it is not in the cache."""
    checked_stamp = adapter(Stamp).validate_python(dict(zip(STAMP_FIELDS, stamp, strict=True)))
    return replace(select_unstamped_event(db, body_hash), **vars(checked_stamp))


@lru_cache(maxsize=BODY_CACHE_SIZE)
def select_unstamped_event(db: Database, body_hash: bytes) -> Event:
    """Return the event that a body holds, with an empty stamp. The key is a hash, so no entry goes stale."""
    row = db.execute("select json from bodies where hash = ?", [body_hash]).fetchone()
    if row is None:
        raise DamagedError
    return restore_event(body_hash, row[0], *stamp_of(Stamp()))


def insert_events(db: Database, session: str, steps: Sequence[tuple[Event, State]]) -> None:
    """Insert events, each paired with the state that it leads to. The state after a turn is saved as a checkpoint."""
    rows = [(session, *stamp_of(event), save_body(db, body_of(event))) for event, _ in steps]
    db.conn.executemany(INSERT_EVENT, rows)
    for event, state in steps:
        if isinstance(event, TurnEnded):
            checkpoint = encode(stored_fields(replace(state, turn=None))).decode()
            db.execute("insert into checkpoints values (?, ?, ?, ?)", [session, event.turn, event.seq, checkpoint])


def body_of(event: Event) -> Body:
    """Return an event's body. Every session begins with its whole store, so that body is made only once."""
    if isinstance(event, StoreOpened):
        return make_body_cached(event.unstamped())
    return make_body(event)


def make_body(event: Event) -> Body:
    encoded = encode({"type": event.type, **stored_fields(event)})
    return Body(hash_body(encoded), encoded)


make_body_cached = lru_cache(maxsize=BODY_CACHE_SIZE)(make_body)


def encode(values: Mapping[str, object]) -> bytes:
    """Return some values as JSON. An infinity, which a tool's schema may hold and SQLite would refuse, becomes null."""
    return to_json(values, inf_nan_mode="null")


def save_body(db: Database, body: Body) -> int:
    """Return the id of a body's row, which is inserted if there is none."""
    row = db.execute("select id from bodies where hash = ?", [body.hash]).fetchone()
    if row:
        return int(row[0])
    # A body may be a whole store, and decoding it here would make two more copies.
    inserted = db.execute("insert into bodies (hash, json) values (?, cast(? as text))", body)
    assert inserted.lastrowid is not None
    return inserted.lastrowid


def restore_event(body_hash: bytes, body: str, *stamp: object) -> Event:
    """Rebuild an event from its row, or raise DamagedError if its body does not match its hash."""
    if hash_body(body.encode()) != body_hash:
        raise DamagedError
    event_fields = json.loads(body) | dict(zip(STAMP_FIELDS, stamp, strict=True))
    event_class = EVENT_CLASSES.get(event_fields.get("type"))
    if event_class is None:
        raise DamagedError
    return adapter(event_class).validate_python(event_fields)


def hash_body(body: bytes) -> bytes:
    return hashlib.blake2b(body, digest_size=16).digest()

"""The list of sessions: create, find, search, rename, lock and delete."""

import json
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple, dataclass, field, replace
from typing import Literal

from filelock import FileLock, Timeout
from sqlite_utils import Database

from ..events import storable
from .database import Connection, LogError
from .schema import line_of
from .search import conditions, passage

Kind = Literal["chat", "lane", "attempt", "simulation", "training"]
TITLE_LENGTH = 80

LINE = line_of(":session")
# A session that holds nothing but a comparison gives way to the lane that was adopted.
LISTED = """kind not in ('lane', 'attempt')
    and (turns or not exists (select 1 from sessions fork where fork.parent = sessions.id and fork.kind = 'chat'))"""


class BusyError(LogError):
    """Another process is in the middle of a turn in this session."""


class UnknownSessionError(LogError):
    """No session, or more than one, goes by this id."""


@dataclass(frozen=True)
class Entry:
    """`endpoint` is where the session's model was last reached, and `specs` any files or models that --arch named.

    Both stay on this computer, and no file can set them.
    """

    id: str = field(default_factory=lambda: secrets.token_hex(6))
    kind: Kind = "chat"
    title: str = ""
    parent: str | None = None
    fork_point: int = 0
    updated: float = field(default_factory=time.time)
    turns: int = 0
    architecture: str = ""
    endpoint: str | None = None
    customer: str | None = None
    specs: str | None = None

    @property
    def architecture_specs(self) -> dict[str, str]:
        """Each of `specs`, by the label that events have for it."""
        return dict(json.loads(self.specs or "{}"))

    def with_spec(self, label: str, spec: str | None) -> "Entry":
        return replace(self, specs=json.dumps(self.architecture_specs | {label: spec})) if spec else self


class Catalogue:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def add(self, entry: Entry) -> None:
        with self.connection.writing() as db:
            db.execute(f"insert into sessions values ({', '.join('?' * len(vars(entry)))})", astuple(entry))

    def find(self, prefix: str) -> Entry:
        start = storable(prefix).strip().lower()
        found = self.select("id >= ? and id < ? limit 2", [start, start + "~"]) if start else []
        if not found:
            raise UnknownSessionError(f"There is no session '{prefix}'. `kestrel sessions` lists them.")
        if len(found) > 1:
            raise UnknownSessionError(f"More than one session starts with '{prefix}'. Give more of the id.")
        return found[0]

    def exists(self, session: str) -> bool:
        return bool(self.select("id = ?", [session]))

    def lanes(self, session: str) -> list[Entry]:
        return self.select("parent = ? and kind = 'lane' order by rowid", [session])

    def of_kind(self, kind: Kind) -> list[Entry]:
        return self.select("kind = ? order by updated", [kind])

    def search(self, query: str = "", limit: int = -1) -> list[Entry]:
        """Chats, newest first, that have each word of the query in their id, their title or their dialogue."""
        with self.connection.reading() as db:
            has_words, values = conditions(db, query)
        return self.select(f"{LISTED}{has_words} order by updated desc limit :limit", values | {"limit": limit})

    def passage(self, session: str, query: str) -> str:
        with self.connection.reading() as db:
            return passage(db, session, query)

    def select(self, where: str, values: list[object] | dict[str, object]) -> list[Entry]:
        with self.connection.reading() as db:
            return [Entry(**row) for row in db.query(f"select * from sessions where {where}", values)]

    def rename(self, session: str, title: str) -> None:
        self.update(session, "title", as_title(title))

    def update(self, session: str, column: Literal["title", "kind", "updated"], value: str | float) -> None:
        with self.connection.writing() as db:
            db.execute(f"update sessions set {column} = ? where id = ?", [value, session])

    @contextmanager
    def locked(self, session: str, patience: float = 0.1) -> Iterator[None]:
        """The operating system frees this lock when its process dies, which tells running from interrupted."""
        with ExitStack() as stack:
            with self.connection.explained():
                try:
                    stack.enter_context(FileLock(self.connection.locks / session, timeout=patience, mode=0o600))
                except Timeout:
                    busy = f"Session {session} is in the middle of a turn in another Kestrel. Try again when it ends."
                    raise BusyError(busy) from None
            yield

    def delete(self, session: str) -> None:
        """Remove a session and its lanes, with all the text that no other session uses. Forks stay whole."""
        with self.locked(session), self.erasing() as db:
            self.remove(db, self.find(session))
        self.drop_lock(session)

    def drop_lock(self, session: str) -> None:
        """Remove the lock's file, for a session that nobody is going to write to."""
        with suppress(OSError):
            (self.connection.locks / session).unlink()

    @contextmanager
    def erasing(self) -> Iterator[Database]:
        """A write after which the text of whatever it removed is gone from the file."""
        with self.connection.writing() as db:
            yield db
            db.execute("delete from bodies where not exists (select 1 from events where body = bodies.id)")
            db.execute("insert into dialogue (dialogue) values ('optimize')")  # Or the index would keep the words.
        with self.connection.explained():
            self.connection.db.execute("pragma wal_checkpoint(truncate)")

    def remove(self, db: Database, entry: Entry) -> None:
        for lane in self.lanes(entry.id):
            self.remove(db, lane)
            self.drop_lock(lane.id)
        for fork in self.select("parent = ?", [entry.id]):
            bequeath(db, entry, fork)
        db.execute("delete from sessions where id = ?", [entry.id])


def bequeath(db: Database, parent: Entry, fork: Entry) -> None:
    """Give a fork its own copy of what it inherits from a parent that is about to go."""
    for table, columns in (
        ("events", "seq, turn, at, agent, parent, body"),
        ("checkpoints", "turn, seq, state"),
    ):
        db.execute(
            f"insert into {table} select ?, {columns} from {table} where session = ? and seq <= ?",
            [fork.id, parent.id, fork.fork_point],
        )
    db.execute(
        "update sessions set parent = ?, fork_point = ? where id = ?",
        [parent.parent, min(parent.fork_point, fork.fork_point), fork.id],
    )


def as_title(text: str) -> str:
    line = " ".join(storable(text).split())
    return line if len(line) <= TITLE_LENGTH else line[: TITLE_LENGTH - 1] + "…"

"""The table of sessions: create, find, search, rename, lock and delete them."""

import json
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import field, fields
from pathlib import Path
from typing import Literal

from sqlite_utils import Database

from ...frozen import Frozen, replace
from ..events import storable
from ..origin import KESTREL
from ..values import Mark
from .database import Connection
from .erasure import erase_unused_text
from .errors import BusyError, UnknownSessionError
from .filters import Query, filter_conditions, parse_query
from .locks import lock_file, unlock_file
from .search import find_snippet, search_conditions
from .summaries import rebuild_summaries

# A `lane` is one architecture's fork in a comparison, and an `attempt` is one trial of a benchmark. In a `simulation`
# the customer is simulated, and in `training` a person also plays the agent.
Kind = Literal["chat", "lane", "attempt", "simulation", "training"]
TITLE_LENGTH = 80

# Which sessions the user sees listed. One that holds only a comparison is hidden once one of its lanes is adopted.
IS_LISTED = """kind not in ('lane', 'attempt')
    and (turns or not exists (select 1 from sessions fork where fork.parent = sessions.id and fork.kind = 'chat'))"""


class Entry(Frozen):
    """A session's row in the `sessions` table.

    - `parent`, `fork_point`: the session that it was forked from, and the `seq` of the last event that they share.
    - `updated`, `turns`, `architecture`, `customer`: a summary of its state, for lists and searches.
    - `endpoint`: where its model was last reached.
    - `specs`: JSON that holds each `--arch` value that named a file or a model.
    - `folder`: where its store is, if that has a store.toml.
    - `snapshot`: the digest of the records that its changes were made to.
    - `source`, `task`, `reward`, `verdict`: where it came from and how it went, for lists and filters.
    - `marks`: JSON that holds its turns' verdicts, or None if those four are out of date. See `summaries.py`.

    `endpoint`, `specs`, `folder` and `snapshot` stay on this computer: they are never exported, and no imported file
    can set them.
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
    folder: str | None = None
    snapshot: str | None = None
    source: str = KESTREL
    task: str | None = None
    reward: float | None = None
    verdict: Mark | None = None
    marks: str | None = None

    @property
    def architecture_specs(self) -> dict[str, str]:
        """The `--arch` values in `specs`, keyed by the architecture's name in events."""
        return dict(json.loads(self.specs or "{}"))

    @property
    def store_folder(self) -> Path | None:
        """The folder of the session's store, if it has one that is still there."""
        return Path(self.folder) if self.folder and Path(self.folder).is_dir() else None

    def with_spec(self, label: str, spec: str | None) -> "Entry":
        """Return the entry with `spec` remembered for the architecture named `label`, if there is a spec."""
        if not spec:
            return self
        specs = self.architecture_specs | {label: spec}
        return replace(self, specs=json.dumps(specs))


class Catalogue:
    """Reads and writes the `sessions` table."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.locked_sessions: set[str] = set()

    def add(self, entry: Entry) -> None:
        row = [getattr(entry, column.name) for column in fields(entry)]
        placeholders = ", ".join("?" * len(row))
        with self.connection.writing() as db:
            db.execute(f"insert into sessions values ({placeholders})", row)

    def find(self, prefix: str) -> Entry:
        """Return the one session whose id starts with `prefix`, or raise UnknownSessionError."""
        start = storable(prefix).strip().lower()
        # "~" sorts after every character of an id, so this range holds the ids that have the prefix.
        matches = self.select("id >= ? and id < ? limit 2", [start, start + "~"]) if start else []
        if not matches:
            raise UnknownSessionError(f"There is no session '{prefix}'. `kestrel sessions` lists them.")
        if len(matches) > 1:
            raise UnknownSessionError(f"More than one session starts with '{prefix}'. Give more of the id.")
        return matches[0]

    def exists(self, session: str) -> bool:
        return bool(self.select("id = ?", [session]))

    def origin_of(self, entry: Entry) -> Entry | None:
        """Return the session that one was forked from, if any. One that only held a comparison does not count."""
        parents = self.select("id = ? and turns > 0", [entry.parent]) if entry.parent else []
        return parents[0] if parents else None

    def lanes(self, session: str) -> list[Entry]:
        """Return the lanes of a session's comparisons, oldest first."""
        return self.select("parent = ? and kind = 'lane' order by rowid", [session])

    def in_order(self, ids: Iterable[str]) -> list[Entry]:
        """Return the sessions with some ids, oldest first."""
        return self.select("id in (select value from json_each(?)) order by rowid", [json.dumps(list(ids))])

    def of_kind(self, kind: Kind) -> list[Entry]:
        """Return the sessions of one kind, least recently updated first."""
        return self.select("kind = ? order by updated", [kind])

    def search(self, query: Query | str = "", limit: int = -1) -> list[Entry]:
        """Return the listed sessions that match a query, newest first, with their summaries up to date."""
        if isinstance(query, str):
            query = parse_query(query)
        filters, filter_parameters = filter_conditions(query.filters)
        with self.connection.reading() as db, db.atomic():
            words, word_parameters = search_conditions(db, query.words)
        where = f"{IS_LISTED}{filters}{words} order by updated desc limit :limit"
        parameters = word_parameters | filter_parameters | {"limit": limit}
        entries = self.select(where, parameters)
        # Once it is up to date, any session may pass a filter. Without one, only those that were found matter.
        outdated = self.outdated() if filters else [entry.id for entry in entries if entry.marks is None]
        if not outdated:
            return entries
        self.summarise(outdated)
        return self.select(where, parameters)

    def outdated(self) -> list[str]:
        """Return the ids of the listed sessions that must be summarised before any can be filtered."""
        with self.connection.reading() as db:
            return [id for (id,) in db.execute(f"select id from sessions where marks is null and {IS_LISTED}")]

    def summarise(self, sessions: Sequence[str]) -> None:
        """Bring the source, task and verdict of some sessions up to date."""
        rebuild_summaries(self.connection, sessions)

    def snippet(self, session: str, query: str) -> str:
        """Return the text around a word of `query` in a session's dialogue, or "" if there is none."""
        with self.connection.reading() as db:
            return find_snippet(db, session, query)

    def select(self, where: str, parameters: list[object] | dict[str, object]) -> list[Entry]:
        """Return the sessions that meet an SQL condition."""
        with self.connection.reading() as db:
            return [Entry(*row) for row in db.execute(f"select * from sessions where {where}", parameters)]

    def rename(self, session: str, title: str) -> None:
        self.update(session, "title", as_title(title))

    def update(self, session: str, column: Literal["title", "kind", "updated"], value: str | float) -> None:
        with self.connection.writing() as db:
            db.execute(f"update sessions set {column} = ? where id = ?", [value, session])

    @contextmanager
    def locked(self, session: str, timeout: float = 0.1) -> Iterator[None]:
        """Hold a session's lock, or raise BusyError if it is not free within `timeout` seconds.

        The operating system frees the lock when its process dies. That is how a running turn is told from an
        interrupted one.
        """
        descriptor = None
        if session not in self.locked_sessions:  # Waiting for this process's own lock would hold up its holder.
            with self.connection.translating_errors():
                descriptor = lock_file(self.connection.locks / session, timeout)
        if descriptor is None:
            raise BusyError(f"Session {session} is in the middle of a turn in another Kestrel. Try again when it ends.")
        self.locked_sessions.add(session)
        try:
            yield
        finally:
            self.locked_sessions.remove(session)
            unlock_file(descriptor)

    def delete(self, session: str) -> None:
        """Delete a session and its lanes, with all the text that no other session uses. Its forks stay whole."""
        with self.locked(session), self.erasing() as db:
            self.remove(db, self.find(session))
        self.drop_lock(session)

    def drop_lock(self, session: str) -> None:
        """Delete the lock file of a session that nobody is going to write to."""
        with suppress(OSError):
            (self.connection.locks / session).unlink()

    @contextmanager
    def erasing(self) -> Iterator[Database]:
        """Open a write transaction, after which the text of whatever it deleted is gone from the file.

        That includes the copies that `recall` made in other sessions, none of which may be in the middle of a turn.
        """
        self.connection.check_every_page()
        with ExitStack() as locks, self.connection.writing() as db:
            yield db
            for session in erase_unused_text(db):
                locks.enter_context(self.locked(session))
            db.execute("delete from snapshots where digest not in (select snapshot from sessions where snapshot > '')")
            # Until it is optimised, the full-text index keeps the words of deleted rows.
            db.execute("insert into dialogue (dialogue) values ('optimize')")
        with self.connection.translating_errors():
            self.connection.db.execute("pragma wal_checkpoint(truncate)")

    def remove(self, db: Database, entry: Entry) -> None:
        """Delete the rows of a session and its lanes. Call it inside `erasing`."""
        for lane in self.lanes(entry.id):
            self.remove(db, lane)
            self.drop_lock(lane.id)
        for fork in self.select("parent = ?", [entry.id]):
            copy_inherited_rows(db, entry, fork)
        db.execute("delete from sessions where id = ?", [entry.id])


def copy_inherited_rows(db: Database, parent: Entry, fork: Entry) -> None:
    """Give a fork its own copy of what it inherits from a parent that is about to be deleted."""
    for table, columns in (
        ("events", "seq, turn, at, agent, parent, body, about"),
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
    """Return `text` on one line, shortened to `TITLE_LENGTH`."""
    line = " ".join(storable(text).split())
    return line if len(line) <= TITLE_LENGTH else line[: TITLE_LENGTH - 1] + "…"

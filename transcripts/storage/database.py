"""Open the SQLite file safely, share it between processes, and report clearly when it cannot be used."""

import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import disk_usage
from typing import ClassVar
from weakref import WeakSet

from filelock import FileLock
from pydantic import ValidationError
from sqlite_utils import Database

from .errors import DamagedError, LogError
from .schema import migrations

LOCK_TIMEOUT_SECONDS = 15
PAGE_BYTES = 1024  # Most commits add one short row to each of several tables, and write a whole page for each.
PRAGMAS = (
    "foreign_keys = on",
    "synchronous = normal",
    "secure_delete = on",
    "cell_size_check = on",
    "wal_autocheckpoint = 4000",  # With these small pages, that is as many bytes as SQLite's default.
)
# Before its first write, a process checks every page of a file of up to this size.
MAX_BYTES_CHECKED_WHOLE = 16 * 10**6
MOVE_ASIDE_ADVICE = "It was left as it is. Move it aside, or set KESTREL_HOME to another folder."


def refuse_missing_fts5(error: Exception) -> None:
    """Raise LogError if an error from SQLite means that it was built without full-text search."""
    if isinstance(error, sqlite3.OperationalError) and str(error).endswith("no such module: fts5"):
        raise LogError(
            f"This Python's SQLite ({sqlite3.sqlite_version}) has no FTS5, the full-text search that Kestrel needs. "
            "Your sessions are unharmed. Install Kestrel under a Python that has it, such as one from python.org or uv."
        ) from error


class TrackedConnection(sqlite3.Connection):
    """An SQLite connection that is tracked, so that all can be closed at exit without a garbage collection."""

    instances: ClassVar[WeakSet["TrackedConnection"]] = WeakSet()

    @classmethod
    def open(cls, path: Path) -> "TrackedConnection":
        connection = cls(path, timeout=LOCK_TIMEOUT_SECONDS)
        cls.instances.add(connection)
        return connection

    @classmethod
    def close_all(cls) -> None:
        """Close every connection in this process. The last one on a file merges the write-ahead log into it."""
        for connection in cls.instances:
            connection.close()


class Connection:
    """An open connection to the `sessions.db` in a folder. Opening it creates or migrates the file as needed."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "sessions.db"
        self.locks = folder / "locks"
        self.integrity_checked = False
        with self.translating_errors():
            self.refuse_read_only()
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.locks.mkdir(mode=0o700, exist_ok=True)
            # Two first starts at once would race to create the tables and to change the journal mode.
            with FileLock(self.locks / "open", timeout=LOCK_TIMEOUT_SECONDS, mode=0o600):
                if not self.path.exists():
                    self.path.touch(mode=0o600)
                self.db = Database(TrackedConnection.open(self.path), execute_plugins=False)
                self.prepare()

    def refuse_read_only(self) -> None:
        """Raise LogError if the file exists and is read-only."""
        if not self.path.exists():
            return
        # The mode is checked as well because root may write to anything, even a file marked read-only.
        writable = os.access(self.path, os.W_OK) and self.path.stat().st_mode & stat.S_IWUSR
        if not writable:
            raise LogError(f"{self.path} is read-only. Make it writable, or set KESTREL_HOME to another folder.")

    def prepare(self) -> None:
        """Check that this version of Kestrel can use the file, then configure it and apply any new migrations."""
        self.db.execute(f"pragma page_size = {PAGE_BYTES}")  # This changes only a file that is still empty.
        applied = {migration.name for migration in migrations.applied(self.db)}
        if not applied and self.db.table_names():
            raise LogError(f"{self.path} is not a Kestrel database. {MOVE_ASIDE_ADVICE}")
        known = {migration.name for migration in migrations.pending(Database(memory=True, execute_plugins=False))}
        if applied - known:
            raise LogError(f"{self.path} was written by a newer Kestrel. It was left as it is. Upgrade to open it.")
        for pragma in PRAGMAS:
            self.db.execute(f"pragma {pragma}")
        if migrations.pending(self.db):
            self.check_every_page()
            with self.writing():
                migrations.apply(self.db)
        self.db.enable_wal()
        for file in self.path.parent.glob(f"{self.path.name}*"):  # A restored backup may be readable by others.
            file.chmod(0o600)

    @property
    def revision(self) -> int:
        """How many times a deletion has rewritten the events of other sessions."""
        with self.reading() as db:
            return int(db.execute("pragma user_version").fetchone()[0])

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """Give the database for reading. Each query sees a consistent view, and those in `db.atomic()` share one."""
        with self.translating_errors():
            yield self.db

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """Open a write transaction, or join the one that is already open."""
        if self.db.conn.in_transaction:
            yield self.db  # Part of a larger write.
            return
        with self.translating_errors():
            if not self.integrity_checked:
                self.check_before_writing()
            # A deferred transaction would fail at once, without waiting, if another process wrote first.
            self.db.conn.execute("begin immediate")
            with self.db.conn:
                yield self.db

    def check_before_writing(self) -> None:
        """Check every page of a small file. In a large one, only read each table's first row, so the wait is short.

        Other damage is usually reported by the read or write that meets it. Damage to SQLite's list of free pages is
        not, and a write may then reuse a page that holds data.
        """
        if self.path.stat().st_size <= MAX_BYTES_CHECKED_WHOLE:
            self.check_every_page()
            return
        for (table,) in self.db.execute("select name from sqlite_master where type = 'table' and rootpage").fetchall():
            self.db.execute(f"select 1 from [{table}] not indexed limit 1").fetchall()
        self.integrity_checked = True

    def check_every_page(self) -> None:
        """Raise LogError if any part of the file is damaged. Call it before rewriting or freeing old pages."""
        with self.translating_errors():
            if self.db.execute("pragma quick_check(1)").fetchall() != [("ok",)]:
                raise DamagedError
        self.integrity_checked = True

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Turn errors from SQLite, the file system and damaged data into a LogError for the user."""
        try:
            yield
        except (sqlite3.Error, DamagedError, ValidationError) as error:
            refuse_missing_fts5(error)
            code = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
                raise LogError(f"{self.path} is damaged. {MOVE_ASIDE_ADVICE}") from error
            # With no room for its shared memory, SQLite reports only an I/O error.
            io_error_on_full_disk = code.startswith("SQLITE_IOERR") and disk_usage(self.path).free < 10**6
            if code == "SQLITE_FULL" or io_error_on_full_disk:
                raise LogError(f"Cannot use {self.path}: the disk is full. Make room, and try again.") from error
            raise LogError(f"Cannot use {self.path}: {error}.") from error
        except OSError as error:
            raise LogError(f"Cannot use {self.path}: {error.strerror or error}.") from error

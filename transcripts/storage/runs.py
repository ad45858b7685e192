"""Benchmark runs: their plans, the result of each attempt, and the responses that they have cached."""

import secrets
import time
from dataclasses import dataclass, field
from typing import Literal

from ..events import storable
from ..values import RepairKind, Usage, adapter
from .catalogue import Catalogue, UnknownSessionError
from .database import Connection

Outcome = Literal["right", "wrong", "unclear", "error", "stopped"]


@dataclass(frozen=True)
class Trial:
    """One cell of a run. `level` is a sweep's, and `repeat` counts from 1."""

    architecture: str
    level: int
    question: str
    repeat: int


@dataclass(frozen=True)
class Result:
    """`usage` is what the agents' calls took. What was `spent` adds a simulated customer's, and takes off the cache's.

    `group` is how many policies the question needs, and `remark` the server's failure or who wrote the file.
    """

    trial: Trial
    session: str
    outcome: Outcome = "stopped"
    points: int = 0
    out_of: int = 1
    group: str = ""
    cut_off: bool = False
    findings: tuple[str, ...] = ()
    remark: str = ""
    calls: int = 0
    cached_calls: int = 0
    seconds: float = 0
    usage: Usage = field(default_factory=Usage)
    spent: Usage = field(default_factory=Usage)
    repairs: tuple[RepairKind, ...] = ()
    dropped_temperature: bool = False

    @property
    def graded(self) -> bool:
        return self.outcome not in ("error", "stopped")


@dataclass(frozen=True)
class Run:
    """`plan` is JSON. It may name folders and servers, so it stays on this computer."""

    plan: str
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    created: float = field(default_factory=time.time)


class Runs:
    def __init__(self, connection: Connection, sessions: Catalogue) -> None:
        self.connection, self.sessions = connection, sessions

    def add(self, run: Run) -> None:
        with self.connection.writing() as db:
            db.execute("insert into runs (plan, id, created) values (?, ?, ?)", [run.plan, run.id, run.created])

    def all(self) -> list[Run]:
        with self.connection.reading() as db:
            return [Run(**row) for row in db.query("select * from runs order by created desc")]

    def find(self, prefix: str | None) -> Run:
        """With no prefix, the latest."""
        start = storable(prefix or "").strip().lower()
        found = [run for run in self.all() if run.id.startswith(start)]
        if not found or (prefix is not None and not start):
            missing = "There is no run yet" if prefix is None else f"There is no run '{prefix}'"
            raise UnknownSessionError(f"{missing}. `kestrel bench questions` makes one, and `bench runs` lists them.")
        if start and len(found) > 1:
            raise UnknownSessionError(f"More than one run starts with '{prefix}'. Give more of the id.")
        return found[0]

    def record(self, run: str, result: Result) -> None:
        """An attempt is recorded as it begins and again as it ends, so a crash leaves no transcript unowned."""
        with self.connection.writing() as db:
            db.execute(
                "insert or replace into attempts (run, session, json) values (?, ?, ?)",
                [run, result.session, adapter(Result).dump_json(result, exclude_defaults=True).decode()],
            )

    def results(self, run: str) -> list[Result]:
        """Oldest first. A trial that failed or was stopped may have a later result too."""
        with self.connection.reading() as db:
            rows = db.execute("select json from attempts where run = ? order by rowid", [run])
            return [adapter(Result).validate_json(json) for (json,) in rows]

    def done(self, run: str) -> set[Trial]:
        return {result.trial for result in self.results(run) if result.graded}

    def response(self, key: bytes) -> str | None:
        with self.connection.reading() as db:
            return next((str(json) for (json,) in db.execute("select json from responses where key = ?", [key])), None)

    def keep_response(self, run: str, key: bytes, json: str) -> None:
        with self.connection.writing() as db:
            db.execute("insert or replace into responses (key, run, json) values (?, ?, ?)", [key, run, json])

    def delete(self, run: str) -> None:
        """With its transcripts and the responses that it cached."""
        with self.sessions.locked(run), self.sessions.erasing() as db:
            for result in self.results(run):
                for entry in self.sessions.select("id = ? and kind = 'attempt'", [result.session]):
                    self.sessions.remove(db, entry)
                self.sessions.drop_lock(result.session)
            db.execute("delete from runs where id = ?", [run])
        self.sessions.drop_lock(run)

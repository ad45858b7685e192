"""Store benchmark runs: their plans, the result of each attempt, and their cache of model responses."""

import secrets
import time
from dataclasses import field
from typing import Annotated, Literal

from pydantic import AliasChoices, Field

from ...frozen import Frozen, replace
from ..events import storable
from ..values import RepairKind, Source, Usage, adapter
from .catalogue import Catalogue
from .database import Connection
from .errors import UnknownSessionError

# An attempt is `unclear` if its reply could not be graded, an `error` if the server or the simulated customer failed,
# and `stopped` if it never finished.
Outcome = Literal["right", "wrong", "unclear", "error", "stopped"]
OUTCOME_MARKS: dict[Outcome, str] = {"right": "✓", "wrong": "✗", "unclear": "?", "error": "!", "stopped": "·"}


class Trial(Frozen):
    """One question put to one variant in a benchmark run.

    `variant` is the variant's label, `level` is the value that a sweep varies, and `repeat` counts from 1.
    """

    # Up to release 0.6, a variant was only an architecture.
    variant: Annotated[str, Field(validation_alias=AliasChoices("variant", "architecture"))]
    level: int
    question: str
    repeat: int


class Excerpt(Frozen):
    """Enough of an attempt's transcript to show it without the database.

    `replies` has the reply to each of the customer's `messages`. `expected` is the right answer, and `diagnosis` has a
    sentence for each finding.
    """

    messages: tuple[str, ...] = ()
    replies: tuple[str, ...] = ()
    expected: str = ""
    diagnosis: tuple[str, ...] = ()


class Result(Frozen):
    """The result of one attempt at a trial.

    - `session`: the id of the attempt's transcript.
    - `points`, `out_of`: the score, which for the coding task counts hidden tests.
    - `group`: the kind of question, which is usually how many policies it needs.
    - `cut_off`: whether the turn ended at the limit on output tokens.
    - `findings`: the kinds of mistake that were diagnosed.
    - `remark`: a note, such as the server's failure or who wrote the file.
    - `calls`, `cached_calls`: the model calls, and how many of them the response cache answered.
    - `usage`: what the agents' calls used.
    - `spent`: `usage` plus a simulated customer's and the reader's, minus what the response cache saved.
    - `repairs`: the kind of each repair that was made to a response.
    - `dropped_temperature`: whether the temperature was left out of the requests because the server rejected it.
    - `verdict_by`: what the outcome rests on, if the agent's words were graded or a person decided.
    - `reader_tokens`: what the reader used.
    - `known_dollars`: what the calls with a known price cost, which matters when the cost in `spent` is unknown.
    - `question_digest`: a hash of what was asked. This and `excerpt` are empty in a run of release 0.6 or earlier.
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
    verdict_by: Source | None = None
    reader_tokens: int = 0
    known_dollars: float = 0
    question_digest: str = ""
    excerpt: Excerpt = field(default_factory=Excerpt)

    @property
    def countable(self) -> Usage:
        """The part of `spent` that is known, which is what a budget counts."""
        dollars = self.known_dollars if self.spent.dollars is None else self.spent.dollars
        return replace(self.spent, dollars=dollars, unreported=False)

    @property
    def graded(self) -> bool:
        """Whether the attempt got far enough to count towards a score."""
        return self.outcome not in ("error", "stopped")


class Run(Frozen):
    """One benchmark run. `plan` is JSON, which may name folders and servers and so stays on this computer."""

    plan: str
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    created: float = field(default_factory=time.time)


class Runs:
    """Reads and writes the `runs`, `attempts` and `responses` tables."""

    def __init__(self, connection: Connection, sessions: Catalogue) -> None:
        self.connection = connection
        self.sessions = sessions

    def add(self, run: Run) -> None:
        with self.connection.writing() as db:
            db.execute("insert into runs (plan, id, created) values (?, ?, ?)", [run.plan, run.id, run.created])

    def all(self) -> list[Run]:
        """Return every run, newest first."""
        with self.connection.reading() as db:
            return [Run(**row) for row in db.query("select * from runs order by created desc")]

    def find(self, prefix: str | None) -> Run:
        """Return the one run whose id starts with `prefix`, or the latest run if `prefix` is None."""
        start = storable(prefix or "").strip().lower()
        matches = [run for run in self.all() if run.id.startswith(start)]
        blank_prefix = prefix is not None and not start
        if not matches or blank_prefix:
            missing = "There is no run yet" if prefix is None else f"There is no run '{prefix}'"
            raise UnknownSessionError(f"{missing}. `kestrel bench questions` makes one, and `bench runs` lists them.")
        if start and len(matches) > 1:
            raise UnknownSessionError(f"More than one run starts with '{prefix}'. Give more of the id.")
        return matches[0]

    def record(self, run: str, result: Result) -> None:
        """Save an attempt's result, replacing any earlier result for the same session."""
        json = adapter(Result).dump_json(result, exclude_defaults=True).decode()
        with self.connection.writing() as db:
            db.execute(
                "insert or replace into attempts (run, session, json) values (?, ?, ?)", [run, result.session, json]
            )

    def results(self, run: str) -> list[Result]:
        """Return a run's results, oldest first. A trial that failed or was stopped may also have a later result."""
        with self.connection.reading() as db:
            rows = db.execute("select json from attempts where run = ? order by rowid", [run])
            return [adapter(Result).validate_json(json) for (json,) in rows]

    def attempt_in(self, session: str) -> tuple[str, Result] | None:
        """Return the id of the run that a session is an attempt of, and its result, or None if it is not one."""
        with self.connection.reading() as db:
            row = db.execute("select run, json from attempts where session = ?", [session]).fetchone()
            return (row[0], adapter(Result).validate_json(row[1])) if row else None

    def graded_trials(self, run: str) -> set[Trial]:
        """Return the trials that have been graded, and need not be run again."""
        return {result.trial for result in self.results(run) if result.graded}

    def response(self, key: bytes) -> str | None:
        """Return the JSON of the cached response for a request's key, or None if there is none."""
        with self.connection.reading() as db:
            row = db.execute("select json from responses where key = ?", [key]).fetchone()
            return str(row[0]) if row else None

    def cache_response(self, run: str, key: bytes, json: str) -> None:
        """Cache a response under a request's key, until its run is deleted."""
        with self.connection.writing() as db:
            db.execute("insert or replace into responses (key, run, json) values (?, ?, ?)", [key, run, json])

    def delete(self, run: str) -> None:
        """Delete a run, with its transcripts and the responses that it cached."""
        with self.sessions.locked(run), self.sessions.erasing() as db:
            for result in self.results(run):
                for entry in self.sessions.select("id = ? and kind = 'attempt'", [result.session]):
                    self.sessions.remove(db, entry)
                self.sessions.drop_lock(result.session)
            db.execute("delete from runs where id = ?", [run])
        self.sessions.drop_lock(run)

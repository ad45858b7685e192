"""The database's tables, as named migrations. Add new ones at the end and never edit a released one."""

from sqlite_utils import Database, Migrations

migrations = Migrations("kestrel")


def ancestry_cte(session: str) -> str:
    """Return a `with` clause that defines the table `line`: a session and the sessions that it was forked from.

    `session` is an SQL expression for the session's id. In each row, `last` is the `seq` of the last event that the
    session inherits from that ancestor.
    """
    return f"""with recursive line (id, parent, fork_point, last) as (
        select s.id, s.parent, s.fork_point, 1 << 62 from sessions s where s.id = {session}
        union all
        select s.id, s.parent, s.fork_point, min(line.last, line.fork_point)
        from line join sessions s on s.id = line.parent
    )"""


@migrations()
def m001_event_log(db: Database) -> None:
    """Create the tables of sessions, events and checkpoints, and the full-text index."""
    for statement in (
        # A fork holds only its own events, and reads its parent's up to `fork_point`.
        """create table sessions (
            id text primary key, kind text not null, title text not null,
            parent text references sessions, fork_point integer not null,
            updated real not null, turns integer not null, architecture text not null,
            endpoint text, customer text, specs text
        )""",
        "create index sessions_by_recency on sessions (updated) where kind not in ('lane', 'attempt')",
        "create index sessions_by_parent on sessions (parent)",
        # An event without the fields of `Stamp`. Prompts and policies are the same in most sessions, and stored once.
        "create table bodies (id integer primary key, hash blob not null unique, json text not null)",
        """create table events (
            session text not null references sessions on delete cascade, seq integer not null,
            turn integer not null, at real not null, agent text, parent integer,
            body integer not null references bodies, primary key (session, seq)
        ) without rowid""",
        "create index events_by_body on events (body)",
        """create table checkpoints (
            session text not null references sessions on delete cascade,
            turn integer not null, seq integer not null, state text not null, primary key (session, turn)
        )""",
        # What the customer said and was told. The index reads its text from `bodies`, and keeps no copy.
        """create view spoken as
        select id, coalesce(json_extract(json, '$.reply'), json_extract(json, '$.text')) as text
        from bodies where json_extract(json, '$.type') in ('customer_said', 'turn_ended', 'human_replied')""",
        "create virtual table dialogue using fts5 (text, content=spoken, content_rowid=id, columnsize=0)",
        """create trigger body_added after insert on bodies begin
            insert into dialogue (rowid, text) select id, text from spoken where id = new.id;
        end""",
        """create trigger body_removed before delete on bodies begin
            insert into dialogue (dialogue, rowid, text) select 'delete', id, text from spoken where id = old.id;
        end""",
    ):
        db.execute(statement)


@migrations()
def m002_benchmark_runs(db: Database) -> None:
    """Create the tables of benchmark runs, their attempts and their cached responses."""
    for statement in (
        "create table runs (id text primary key, created real not null, plan text not null)",
        """create table attempts (
            session text primary key, run text not null references runs on delete cascade, json text not null
        )""",
        "create index attempts_by_run on attempts (run)",
        """create table responses (
            key blob primary key, run text not null references runs on delete cascade, json text not null
        )""",
    ):
        db.execute(statement)


@migrations()
def m003_late_gradings(db: Database) -> None:
    """Let an event grade an earlier turn, and be found from that turn without reading the events in between."""
    db.execute("alter table events add column about integer")
    db.execute("create index events_about on events (session, about) where about is not null")


@migrations()
def m004_store_folders(db: Database) -> None:
    """Let a session find its store's folder again, and the records that its changes were made to."""
    db.execute("alter table sessions add column folder text")
    db.execute("alter table sessions add column snapshot text")
    db.execute("create table snapshots (digest text primary key, json blob not null)")


@migrations()
def m005_unfinished_reruns(db: Database) -> None:
    """Create the table from which an unfinished batch of reruns is resumed."""
    db.execute(
        """create table reruns (
            batch text not null, key text not null, session text not null references sessions on delete cascade,
            primary key (batch, key)
        )"""
    )
    db.execute("create index reruns_by_session on reruns (session)")


@migrations()
def m006_served_replies(db: Database) -> None:
    """Let the server find the session that produced a client's history."""
    db.execute(
        """create table served (
            digest blob not null, session text not null references sessions on delete cascade,
            seq integer not null, turn integer not null, primary key (session, turn)
        )"""
    )
    db.execute("create index served_by_digest on served (digest)")


@migrations()
def m007_session_summaries(db: Database) -> None:
    """Let sessions be filtered. `marks` starts as null, so the rest is read from the log when it is first listed."""
    for column in ("source text not null default 'kestrel'", "task text", "reward real", "verdict text", "marks text"):
        db.execute(f"alter table sessions add column {column}")


@migrations()
def m008_searchable_titles(db: Database) -> None:
    """Let a search go through every title and id without reading the rest of each session's row."""
    db.execute("drop index sessions_by_recency")
    db.execute(
        "create index sessions_by_recency on sessions (updated, title, id) where kind not in ('lane', 'attempt')"
    )

"""The table of served replies, by which a client's history leads back to the session that produced it."""

from typing import NamedTuple

from .database import Connection

# One of the architecture's own sessions is best, and then one that has not moved on.
SELECT_POINT = """select session, seq, turn from served join sessions on sessions.id = served.session
    where digest = ? order by architecture = ? desc, turns = turn desc, updated desc limit 1"""


class Point(NamedTuple):
    """Where a session stood when it gave a reply: its latest event and its latest turn."""

    session: str
    seq: int
    turn: int


class Served:
    """Reads and writes the `served` table. A digest stands for a whole history, up to and including a reply."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def add(self, digest: bytes, point: Point) -> None:
        with self.connection.writing() as db:
            db.execute("insert or replace into served values (?, ?, ?, ?)", [digest, *point])

    def find(self, digest: bytes, architecture: str) -> Point | None:
        """Return the best place for an architecture to go on from a history, or None if no session produced it."""
        with self.connection.reading() as db:
            row = db.execute(SELECT_POINT, [digest, architecture]).fetchone()
            return Point(*row) if row else None

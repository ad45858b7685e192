"""Remember which session each rerun of an unfinished batch is in, so that the batch can be resumed."""

from .database import Connection


class Reruns:
    """Reads and writes the `reruns` table. A batch, and a rerun in it, are each known by a digest of their inputs."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def sessions_of(self, batch: str) -> dict[str, str]:
        """Return the id of the session of each rerun that a batch has begun, by the rerun's key."""
        with self.connection.reading() as db:
            return dict(db.execute("select key, session from reruns where batch = ?", [batch]).fetchall())

    def remember(self, batch: str, key: str, session: str) -> None:
        with self.connection.writing() as db:
            db.execute("insert or replace into reruns values (?, ?, ?)", [batch, key, session])

    def forget(self, batch: str) -> None:
        """Make the next run of a batch start anew. Its sessions stay."""
        with self.connection.writing() as db:
            db.execute("delete from reruns where batch = ?", [batch])

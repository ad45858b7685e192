"""Open what the user names as a source: a saved session, a file or an example. A file is not added to the log."""

from pathlib import Path
from tempfile import TemporaryDirectory
from weakref import finalize

from ..storage.catalogue import UnknownSessionError
from ..storage.log import Log
from ..storage.session import Session
from . import files


def open_source(log: Log, name: str) -> list[Session]:
    """Return the sessions that `name` refers to: an example, a file's conversations, or the session with that id."""
    path = files.EXAMPLES.get(name.lower(), Path(name))
    exists = bool(name) and path.exists()
    looks_like_a_path = bool(path.suffix or path.parent.name)
    if exists or looks_like_a_path:
        return open_file(path)
    try:
        return [Session.resume(log, name)]
    except UnknownSessionError as error:
        raise UnknownSessionError(f"{error} The examples are {', '.join(files.EXAMPLES)}.") from None


def open_file(path: Path) -> list[Session]:
    """Return a file's conversations as sessions in a temporary log, which is deleted once nothing refers to it."""
    transcripts = files.read(path)
    folder = TemporaryDirectory(prefix="kestrel-", ignore_cleanup_errors=True)
    temporary_log = Log(Path(folder.name))
    finalize(temporary_log, folder.cleanup)
    session_ids = files.import_transcripts(temporary_log, transcripts)
    return [Session.resume(temporary_log, session_id) for session_id in session_ids]


def import_if_needed(log: Log, session: Session) -> Session:
    """Return `session` as a session of `log`, importing it first if it was opened from a file."""
    if session.log is log:
        return session
    [session_id] = files.import_transcripts(log, [files.transcript_of(session)])
    return Session.resume(log, session_id)

"""Open a session by its id, or a file or an example without adding it to the log."""

from pathlib import Path
from tempfile import TemporaryDirectory
from weakref import finalize

from ..storage.catalogue import UnknownSessionError
from ..storage.log import Log
from ..storage.session import Session
from . import files


def open_source(log: Log, name: str) -> list[Session]:
    """A file may hold several conversations. They go into a scratch log that is removed when it is done with."""
    path = files.EXAMPLES.get(name.lower(), Path(name))
    if not (name and path.exists()) and not (path.suffix or path.parent.name):
        try:
            return [Session.resume(log, name)]
        except UnknownSessionError as error:
            raise UnknownSessionError(f"{error} The examples are {', '.join(files.EXAMPLES)}.") from None
    transcripts = files.read(path)
    folder = TemporaryDirectory(prefix="kestrel-", ignore_cleanup_errors=True)
    scratch = Log(Path(folder.name))
    finalize(scratch, folder.cleanup)
    return [Session.resume(scratch, id) for id in files.import_transcripts(scratch, transcripts)]


def import_if_needed(log: Log, session: Session) -> Session:
    """The same session in the real log, importing it if it came from a file."""
    if session.log is log:
        return session
    [id] = files.import_transcripts(log, [files.transcript_of(session)])
    return Session.resume(log, id)

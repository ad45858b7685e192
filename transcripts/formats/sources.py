"""Open what the user names as a source: a saved session, a file or an example. A file is not added to the log."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from weakref import finalize

from ..privacy.secrets import UNCONFIGURED, Secrets
from ..storage.log import Log
from ..storage.session import Session
from . import files, imports
from .errors import FormatError
from .imports import ErrorHandler
from .source_names import file_named, open_saved
from .transcript import Transcript


def open_source(log: Log, name: str, secrets: Secrets = UNCONFIGURED) -> list[Session]:
    """Return the sessions that `name` refers to: an example, a file's conversations, or the session with that id."""
    path = file_named(name)
    return open_file(path, secrets) if path else [open_saved(log, name)]


def open_sources(
    log: Log, names: Iterable[str], on_error: ErrorHandler, secrets: Secrets
) -> Iterator[tuple[str, Session]]:
    """Yield the sessions that several names refer to, one at a time, each with the place that the user knows it by.

    That is its id, or its file's name with its number in the file. All the files share one temporary log. `on_error` is
    told of each conversation that cannot be read.
    """
    file_log = None
    for name in dict.fromkeys(names):
        path = file_named(name)
        if path is None:
            session = open_saved(log, name)
            yield session.id, session
            continue
        file_log = file_log or temporary_log()
        with imports.reading(path, secrets=secrets) as file, file_log.connection.writing():
            transcripts = imports.good_transcripts(path, imports.find_conversations(file), on_error, secrets)
            stored = [(number, imports.import_transcript(file_log, each)[0]) for number, each in transcripts]
        for number, session_id in stored:
            place = f"{path.name} #{number}" if len(stored) > 1 else path.name
            yield place, Session.resume(file_log, session_id)


def open_first(path: Path, on_error: ErrorHandler, secrets: Secrets) -> tuple[Session | None, int]:
    """Return a file's first conversation, or None if none can be read, and how many others follow it."""
    with imports.reading(path, secrets=secrets) as file:
        found = imports.find_conversations(file)
        first = [transcript for _, transcript in islice(imports.good_transcripts(path, found, on_error, secrets), 1)]
        others = sum(not isinstance(conversation, FormatError) for conversation in found)
    return next(iter(store_temporarily(first)), None), others


def open_file(path: Path, secrets: Secrets = UNCONFIGURED) -> list[Session]:
    """Return a file's conversations as sessions in a temporary log."""
    return store_temporarily(imports.read(path, secrets))


def store_temporarily(transcripts: list[Transcript]) -> list[Session]:
    log = temporary_log()
    return [Session.resume(log, session_id) for session_id in imports.import_transcripts(log, transcripts)]


def temporary_log() -> Log:
    """Return an empty log, which is deleted once nothing refers to it."""
    folder = TemporaryDirectory(prefix="kestrel-", ignore_cleanup_errors=True)
    log = Log(Path(folder.name))
    finalize(log, folder.cleanup)
    return log


def import_if_needed(log: Log, session: Session) -> Session:
    """Return `session` as a session of `log`, importing it first if it was opened from a file."""
    if session.log is log:
        return session
    [session_id] = imports.import_transcripts(log, [files.transcript_of(session)])
    return Session.resume(log, session_id)

"""Read the conversations in a file, and add them to the log. A conversation is added whole, and only once."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import islice
from pathlib import Path

from ...frozen import replace
from ..events import Event
from ..privacy.secrets import UNCONFIGURED, Secrets
from ..state import with_states
from ..storage.catalogue import Entry, as_title
from ..storage.log import Log
from . import jsonl
from .cleaning import rewritten
from .errors import FormatError, read_each, require_all
from .importers.conversation import Found
from .importers.converter import convert
from .input_file import InputFile, open_input
from .transcript import Transcript

STEPS_PER_BATCH = 200  # Each state holds its whole turn, so a long turn's states are not all kept at once.
ErrorHandler = Callable[[FormatError], None]


@contextmanager
def reading(path: Path, columns: str | None = None, secrets: Secrets = UNCONFIGURED) -> Iterator[InputFile]:
    """Open a file to import. An error that stops the reading is raised as a FormatError that names the file."""
    try:
        with open_input(path, columns) as file:
            yield file
    except (FormatError, OSError) as error:
        raise in_file(path, error, secrets) from None


def in_file(path: Path, error: FormatError | OSError, secrets: Secrets) -> FormatError:
    """Return an error as a whole sentence, which names the file and quotes none of its secrets."""
    reason = secrets.string(getattr(error, "strerror", None) or str(error))
    return FormatError(f"Cannot read {path}: {reason.removesuffix('.')}.")


def find_conversations(file: InputFile) -> Iterator[Found]:
    """Yield each conversation in a file as its importer gives it, or the error that spoils it."""
    from .importers import detection  # The importers would slow every command.

    return detection.find_conversations(file)


def read_transcripts(file: InputFile, secrets: Secrets = UNCONFIGURED) -> Iterator[Transcript | FormatError]:
    """Yield each conversation in a file, whose format is recognised from its content, or the error that spoils it."""
    return read_each(partial(as_transcript, secrets=secrets), find_conversations(file))


def good_transcripts(
    path: Path, found: Iterable[Found], on_error: ErrorHandler, secrets: Secrets
) -> Iterator[tuple[int, Transcript]]:
    """Yield each conversation that can be read, with its number in its file, and tell `on_error` of each other one."""
    for number, result in enumerate(read_each(partial(as_transcript, secrets=secrets), found), 1):
        if isinstance(result, FormatError):
            on_error(in_file(path, result, secrets))
        else:
            yield number, result


def as_transcript(found: Found, secrets: Secrets) -> Transcript:
    """Return what an importer found as a transcript with its secrets masked, or raise FormatError."""
    if isinstance(found, FormatError):
        raise found
    return rewritten(found if isinstance(found, Transcript) else convert(found), secrets)


def read(path: Path, secrets: Secrets = UNCONFIGURED) -> list[Transcript]:
    """Return all the conversations in a file, or raise FormatError if any cannot be read."""
    with reading(path, secrets=secrets) as file:
        return require_all(read_transcripts(file, secrets))


def import_transcripts(log: Log, transcripts: Iterable[Transcript]) -> list[str]:
    """Add transcripts to the log, all or none. Return their sessions' ids, including any that were already there."""
    with log.connection.writing():
        session_ids = [import_transcript(log, transcript)[0] for transcript in transcripts]
    return list(dict.fromkeys(session_ids))


def import_transcript(log: Log, transcript: Transcript) -> tuple[str, bool]:
    """Add one transcript to the log. Return its session's id, and whether the log lacked any of it.

    A transcript keeps its own id, and extends an earlier copy of itself. If it has no id, or the session with that id
    has diverged from it, it gets an id made from its content, so that importing it again still adds nothing.
    """
    events = transcript.events
    with log.connection.writing():
        for session_id in filter(None, (transcript.id, content_id(transcript))):
            stored = log.events(session_id)
            if starts_with(stored, events):
                return session_id, False
            if starts_with(events, stored):
                append_new_events(log, session_id, transcript, stored_count=len(stored))
                return session_id, True
    raise FormatError(f"Session {session_id} is in the way. Delete it, and import again.")


def content_id(transcript: Transcript) -> str:
    """Return a session id that depends only on a transcript's events."""
    content = jsonl.write(replace(transcript, id=None, title=""))
    return hashlib.blake2b(content.encode(), digest_size=6).hexdigest()


def starts_with(events: list[Event], prefix: list[Event]) -> bool:
    return events[: len(prefix)] == prefix


def append_new_events(log: Log, session_id: str, transcript: Transcript, stored_count: int) -> None:
    """Save a transcript's events after the first `stored_count`. If that is 0, the session is created."""
    steps = islice(with_states(transcript.events), stored_count, None)
    is_new = stored_count == 0
    entry = Entry(session_id, title=as_title(transcript.title)) if is_new else log.sessions.find(session_id)
    with nullcontext() if is_new else log.sessions.locked(session_id):
        while batch := list(islice(steps, STEPS_PER_BATCH)):
            log.append(entry, batch, is_new)
            is_new = False

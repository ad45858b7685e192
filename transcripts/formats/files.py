"""Export a session to a file, and import files into the log. A file is imported whole or not at all, and only once."""

import hashlib
from dataclasses import replace
from pathlib import Path

from ..events import Event
from ..state import State, fold
from ..storage.catalogue import Entry, as_title
from ..storage.log import Log
from ..storage.session import Session
from . import jsonl
from .comparisons import saved_comparisons
from .json_values import InputFile
from .registry import FORMATS, describe_suffixes, format_named, reader_for
from .transcript import FormatError, Transcript

MAX_FILE_BYTES = 200 * 1000 * 1000
# The example transcripts that come with Kestrel, by name.
EXAMPLES = {path.stem: path for path in sorted((Path(__file__).parents[1] / "examples").glob("*.jsonl"))}


def export(session: Session, format: str) -> str:
    """Return a session as the text of a file in the named format."""
    transcript = transcript_of(session)
    comparisons = saved_comparisons(session.log, session.entry, transcript.events)
    return format_named(format).write(replace(transcript, comparisons=comparisons))


def transcript_of(session: Session) -> Transcript:
    return Transcript(session.id, session.entry.title, session.log.events(session.id))


def format_of(path: Path) -> str:
    """Return the name of the format that a path's suffix selects, or raise FormatError."""
    for format in FORMATS:
        if path.suffix.lower() in format.suffixes:
            return format.name
    raise FormatError(f"The name '{path.name}' does not say which format: end it in {describe_suffixes()}.")


def save(content: str, path: Path, overwrite: bool) -> None:
    """Write a file, or raise FileExistsError if it exists and `overwrite` is not set.

    If the write fails partway, as on a full disk, what was there before is put back.
    """
    existed = path.exists()
    old_content = path.read_bytes() if overwrite and path.is_file() else None
    file = path.open("wb" if overwrite else "xb")
    try:
        with file:
            file.write(content.encode())
    except OSError as error:
        if old_content is not None:
            path.write_bytes(old_content)
        elif not existed:
            path.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None


def read(path: Path) -> list[Transcript]:
    """Return the transcripts in a file, whose format is recognised from its content, or raise FormatError."""
    try:
        file = InputFile(read_within_limit(path))
        read_transcripts = reader_for(file)
        return read_transcripts(file)
    except (FormatError, OSError, RecursionError) as error:
        reason = getattr(error, "strerror", None) or error
        raise FormatError(f"Cannot read {path}: {reason}.") from None


def read_within_limit(path: Path) -> bytes:
    """Return a file's bytes, or raise FormatError if there are more than `MAX_FILE_BYTES`."""
    with path.open("rb") as file:
        if path.stat().st_size <= MAX_FILE_BYTES:
            content = file.read(MAX_FILE_BYTES + 1)  # A pipe has no size, so the read is bounded too.
            if len(content) <= MAX_FILE_BYTES:
                return content
    raise FormatError(f"it is over the limit of {MAX_FILE_BYTES // 10**6} MB")


def import_transcripts(log: Log, transcripts: list[Transcript]) -> list[str]:
    """Add transcripts to the log, all or none. Return their sessions' ids, including any that were already there."""
    with log.connection.writing():
        session_ids = [import_transcript(log, transcript) for transcript in transcripts]
    return list(dict.fromkeys(session_ids))


def import_transcript(log: Log, transcript: Transcript) -> str:
    """Add one transcript to the log, and return its session's id.

    A transcript keeps its own id, and extends an earlier copy of itself. If it has no id, or the session with that id
    has diverged from it, it gets an id made from its content, so that importing it again still adds nothing.
    """
    events = transcript.events
    for session_id in filter(None, (transcript.id, content_id(transcript))):
        stored = log.events(session_id)
        if starts_with(stored, events):
            return session_id
        if starts_with(events, stored):
            append_new_events(log, session_id, transcript, stored_count=len(stored))
            return session_id
    raise FormatError(f"Session {session_id} is in the way. Delete it, and import again.")


def content_id(transcript: Transcript) -> str:
    """Return a session id that depends only on a transcript's events."""
    content = jsonl.write(replace(transcript, id=None, title=""))
    return hashlib.blake2b(content.encode(), digest_size=6).hexdigest()


def starts_with(events: list[Event], prefix: list[Event]) -> bool:
    return events[: len(prefix)] == prefix


def append_new_events(log: Log, session_id: str, transcript: Transcript, stored_count: int) -> None:
    """Save a transcript's events after the first `stored_count`. If that is 0, the session is created."""
    steps = []
    state = State()
    for event in transcript.events:
        state = fold(state, event)
        steps.append((event, state))
    if stored_count == 0:
        log.append(Entry(session_id, title=as_title(transcript.title)), steps, new=True)
        return
    entry = log.sessions.find(session_id)
    with log.sessions.locked(session_id):
        log.append(entry, steps[stored_count:], new=False)

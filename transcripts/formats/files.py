"""Export a session to a file, and import files into the log: all of a file or none of it, and only once."""

import hashlib
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from ..state import State, fold
from ..storage.catalogue import Entry, as_title
from ..storage.log import Log
from ..storage.session import Session
from . import html, jsonl, markdown, openai_export, openai_import
from .json_values import values
from .transcript import FormatError, Transcript

FILE_LIMIT = 200 * 1000 * 1000
WRITERS: dict[str, Callable[[Transcript], str]] = {
    "jsonl": jsonl.write,
    "openai": openai_export.write,
    "md": markdown.write,
    "html": html.write,
}
SUFFIXES = {".jsonl": "jsonl", ".json": "openai", ".md": "md", ".html": "html", ".htm": "html"}
EXAMPLES = {path.stem: path for path in sorted((Path(__file__).parents[1] / "examples").glob("*.jsonl"))}


def export(session: Session, format: str) -> str:
    return WRITERS[format](transcript_of(session))


def transcript_of(session: Session) -> Transcript:
    return Transcript(session.id, session.entry.title, session.log.events(session.id))


def format_of(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise FormatError(f"The name '{path.name}' does not say which format: end it in .jsonl, .json, .md or .html.")
    return SUFFIXES[path.suffix.lower()]


def save(content: str, path: Path, overwrite: bool) -> None:
    """Raises FileExistsError unless asked to overwrite. If the disk fills partway, what was there is put back."""
    existed, before = path.exists(), path.read_bytes() if overwrite and path.is_file() else None
    file = path.open("wb" if overwrite else "xb")
    try:
        with file:
            file.write(content.encode())
    except OSError as error:
        if before is not None:
            path.write_bytes(before)
        elif not existed:
            path.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None


def read(path: Path) -> list[Transcript]:
    try:
        with path.open("rb") as file:
            # A pipe has no size, so the read is bounded too.
            if path.stat().st_size > FILE_LIMIT or len(data := file.read(FILE_LIMIT + 1)) > FILE_LIMIT:
                raise FormatError(f"it is over the limit of {FILE_LIMIT // 10**6} MB")
        found = values(data)
        if isinstance(found[0].data, list) and found[0].data and jsonl.is_header(found[0][0]):
            found = found[0].items()  # Our lines, gathered into one array.
        return jsonl.read(found) if jsonl.is_header(found[0]) else openai_import.read(found)
    except (FormatError, OSError, RecursionError) as error:
        raise FormatError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def import_transcripts(log: Log, transcripts: list[Transcript]) -> list[str]:
    """Returns the sessions' ids, whether they are new or were there already."""
    with log.connection.writing():
        return list(dict.fromkeys(keep_one(log, transcript) for transcript in transcripts))


def keep_one(log: Log, transcript: Transcript) -> str:
    """A transcript keeps its id and extends an earlier copy of itself, unless that copy has gone another way."""
    events = transcript.events
    by_content = hashlib.blake2b(jsonl.write(replace(transcript, id=None, title="")).encode(), digest_size=6)
    for id in filter(None, (transcript.id, by_content.hexdigest())):
        held = log.events(id)
        if held[: len(events)] == events:
            return id
        if held == events[: len(held)]:
            steps, state = [], State()
            for event in events:
                steps.append((event, state := fold(state, event)))
            entry = log.sessions.find(id) if held else Entry(id, title=as_title(transcript.title))
            with log.sessions.locked(id) if held else nullcontext():
                log.append(entry, steps[len(held) :], new=not held)
            return id
    raise FormatError(f"Session {id} is in the way. Delete it, and import again.")

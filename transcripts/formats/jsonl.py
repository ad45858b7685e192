"""Kestrel's own lossless format: a header line, and then every event of the session, one to a line."""

import json
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from ...frozen import Frozen
from ..events import EVENT, Event
from ..requests import Json
from ..values import adapter
from .errors import FormatError, read_each, require_all
from .input_file import InputFile
from .json_values import Value
from .transcript import Transcript
from .validation import EventValidator

FORMAT = "kestrel-transcript"
VERSION = 1


class Header(Frozen):
    """The first line of a transcript.

    `session` is the session's id, if it has one. `events` is how many lines follow, so that a truncated file is
    noticed.
    """

    format: Literal["kestrel-transcript"]
    version: Literal[1]
    session: Annotated[str, Field(pattern=r"^[0-9a-f]{12}$")] | None
    title: str
    events: Annotated[int, Field(ge=1)]


def write(transcript: Transcript) -> str:
    header = {
        "format": FORMAT,
        "version": VERSION,
        "session": transcript.id,
        "title": transcript.title,
        "events": len(transcript.events),
    }
    lines = [header, *map(as_json, transcript.events)]
    return "".join(json.dumps(line) + "\n" for line in lines)


def as_json(event: Event) -> Json:
    """Return an event as JSON, with its type first and without the fields that have their default values."""
    return {"type": event.type, **EVENT.dump_python(event, mode="json", exclude_defaults=True)}


def recognise(file: InputFile) -> bool:
    """Return whether a file starts with this format's header or, if that line is broken, with an event."""
    record = file.first_record
    if record is None:
        return False
    first_line = record[0] if isinstance(record.data, list) and record.data else record
    return is_header(first_line) or (first_line.has_key("type") and first_line.get("seq").data == 1)


def read(file: InputFile) -> Iterator[Transcript | FormatError]:
    """Yield a transcript for each header in a file, since several exports may have been joined end to end."""
    return read_each(read_transcript, split_at_headers(lines_of(file)))


def lines_of(file: InputFile) -> Iterator[Value | FormatError]:
    """Yield a file's lines, even if they have been gathered into one JSON array."""
    for record in file.records():
        if isinstance(record, Value) and isinstance(record.data, list):
            yield from record.items()
        else:
            yield record


def split_at_headers(lines: Iterable[Value | FormatError]) -> Iterator[list[Value | FormatError]]:
    """Yield the lines of each transcript."""
    transcript_lines: list[Value | FormatError] = []
    for line in lines:
        if transcript_lines and is_header(line):
            yield transcript_lines
            transcript_lines = []
        transcript_lines.append(line)
    yield transcript_lines


def is_header(line: Value | FormatError) -> bool:
    return isinstance(line, Value) and line.get("format").data == FORMAT


def read_transcript(records: list[Value | FormatError]) -> Transcript:
    """Return the transcript in a header line and the event lines after it, or raise FormatError."""
    lines = require_all(records)
    header_line, *event_lines = lines
    header = read_header(header_line)
    validator = EventValidator()
    events = []
    for line in event_lines:
        event = line.validate(EVENT)
        error = validator.find_error(event)
        if error:
            raise line.error(error)
        validator.accept(event)
        events.append(event)
    if len(events) != header.events:
        raise lines[-1].error(f"the header promises {header.events} events, and there are {len(events)}")
    if not validator.state.desk.team:
        raise header_line.error("no event names a team")
    return Transcript(header.session, header.title, events)


def read_header(line: Value) -> Header:
    """Return the header on a line, or raise FormatError if it is invalid or from a newer Kestrel."""
    version = line.get("version").data
    if isinstance(version, int) and version > VERSION:
        raise line.error(f"it is version {version}, and this Kestrel reads up to {VERSION}: upgrade to open it")
    return line.validate(adapter(Header))


def schema() -> Json:
    """Return the JSON Schema of one line, which is either the header or an event."""
    line_schema = TypeAdapter(Header | Event).json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **line_schema}

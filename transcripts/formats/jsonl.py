"""Kestrel's own lossless format: a header line, and then every event of the session, one to a line."""

import json
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from ..events import EVENT, Event
from ..requests import Json
from ..values import adapter
from .json_values import InputFile, Value
from .transcript import FormatError, Transcript
from .validation import EventValidator

FORMAT = "kestrel-transcript"
VERSION = 1


@dataclass(frozen=True)
class Header:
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
    """Return whether a file starts with this format's header."""
    try:
        return is_header(lines_of(file)[0])
    except FormatError:
        return False


def read_file(file: InputFile) -> list[Transcript]:
    return read(lines_of(file))


def lines_of(file: InputFile) -> list[Value]:
    """Return a file's lines, even if they have been gathered into one JSON array."""
    first = file.json_values[0]
    if isinstance(first.data, list) and first.data and is_header(first[0]):
        return first.items()
    return file.json_values


def is_header(line: Value) -> bool:
    return isinstance(line.data, dict) and line.data.get("format") == FORMAT


def read(lines: list[Value]) -> list[Transcript]:
    """Return a transcript for each header among `lines`, since several exports may have been joined end to end."""
    starts = [index for index, line in enumerate(lines) if is_header(line)]
    bounds = pairwise([*starts, len(lines)])
    return [read_transcript(lines[start:end]) for start, end in bounds]


def read_transcript(lines: list[Value]) -> Transcript:
    """Return the transcript in a header line and the event lines after it, or raise FormatError."""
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
    version = line.data.get("version")
    if isinstance(version, int) and version > VERSION:
        raise line.error(f"it is version {version}, and this Kestrel reads up to {VERSION}: upgrade to open it")
    return line.validate(adapter(Header))


def schema() -> Json:
    """Return the JSON Schema of one line, which is either the header or an event."""
    line_schema = TypeAdapter(Header | Event).json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **line_schema}

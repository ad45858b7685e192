"""Kestrel's own format: a header line, then every event of the session, one to a line."""

import json
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from ..events import EVENT, Event
from ..requests import Json
from ..values import adapter
from .json_values import Value
from .transcript import Transcript
from .validation import Coherence

FORMAT, VERSION = "kestrel-transcript", 1


@dataclass(frozen=True)
class Header:
    """The first line. `events` is how many lines follow, so that a file cut short is noticed."""

    format: Literal["kestrel-transcript"]
    version: Literal[1]
    session: Annotated[str, Field(pattern=r"^[0-9a-f]{12}$")] | None
    title: str
    events: Annotated[int, Field(ge=1)]


def write(transcript: Transcript) -> str:
    header = {"format": FORMAT, "version": VERSION, "session": transcript.id, "title": transcript.title}
    lines = [header | {"events": len(transcript.events)}, *map(as_json, transcript.events)]
    return "".join(json.dumps(line) + "\n" for line in lines)


def as_json(event: Event) -> Json:
    return {"type": event.type, **EVENT.dump_python(event, mode="json", exclude_defaults=True)}


def is_header(line: Value) -> bool:
    return isinstance(line.data, dict) and line.data.get("format") == FORMAT


def read(lines: list[Value]) -> list[Transcript]:
    """Exports may have been joined end to end."""
    starts = [index for index, line in enumerate(lines) if is_header(line)]
    return [read_one(*lines[start:end]) for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)]


def read_one(first: Value, *lines: Value) -> Transcript:
    if isinstance(version := first.data.get("version"), int) and version > VERSION:
        raise first.error(f"it is version {version}, and this Kestrel reads up to {VERSION}: upgrade to open it")
    header, coherence, events = first.read(adapter(Header)), Coherence(), []
    for line in lines:
        events.append(line.read(EVENT))
        if fault := coherence.admit(events[-1]):
            raise line.error(fault)
    if len(events) != header.events:
        raise (first, *lines)[-1].error(f"the header promises {header.events} events, and there are {len(events)}")
    if not coherence.state.desk.team:
        raise first.error("no event names a team")
    return Transcript(header.session, header.title, events)


def schema() -> Json:
    """The JSON Schema of one line."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **TypeAdapter(Header | Event).json_schema()}

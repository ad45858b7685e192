"""The interface for collecting a stream's events into a reply, which each of the two APIs implements."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from ....transcripts.events import storable
from ....transcripts.requests import Json, ToolCall
from ....transcripts.values import Count, Repair, Usage
from ..protocol import Delta

EventT = TypeVar("EventT")


class PromptProgress(BaseModel):
    """How many tokens of the prompt llama.cpp has read. `processed` includes those that were in its `cache`."""

    total: Count = 0
    cache: Count = 0
    processed: Count = 0


class Accumulator(ABC):
    """Reads the events of one stream. It returns their text as it arrives, and collects everything else."""

    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self.usage: Usage | None = None
        self.prompt_progress: PromptProgress | None = None
        self.calls: list[ToolCall] = []
        self.repairs: list[Repair] = []
        self.echo: Json = {}  # Fields, such as reasoning, that the server wants back with this message.
        self.tool_call_length = 0  # How many characters have arrived for tool calls.
        self.echo_length = 0  # How many characters have arrived for `echo`.

    @abstractmethod
    def add(self, data: str) -> Delta:
        """Take in one event and return its text. Raise ValueError if the event is malformed."""

    def flush(self) -> Delta:
        """Return any text that had to wait for the end of the stream."""
        return Delta()


def parse_event(event_adapter: TypeAdapter[EventT], data: str) -> EventT:
    """Parse an event's JSON. Raise ValueError if it is malformed."""
    validate_json: Callable[[str], EventT] = event_adapter.validator.validate_json
    try:
        return validate_json(data)
    except ValidationError:
        # A server may split a reply in the middle of a surrogate pair, and Pydantic refuses half of one.
        repaired_data = storable(json.dumps(json.loads(data), ensure_ascii=False))
        return validate_json(repaired_data)

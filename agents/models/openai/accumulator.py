"""What is gathered from the events of a stream, whichever API they are in."""

import json
from abc import ABC, abstractmethod
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ....transcripts.events import storable
from ....transcripts.requests import Json, ToolCall
from ....transcripts.values import Count, Repair, Usage
from ..protocol import Delta

Shape = TypeVar("Shape", bound=BaseModel)


class PromptProgress(BaseModel):
    """How much of the prompt llama.cpp has read. `processed` includes the tokens that were in its `cache`."""

    total: Count = 0
    cache: Count = 0
    processed: Count = 0


class Accumulator(ABC):
    """`finish` is the server's finish reason, and `echo` what it wants sent back with this message.

    `call_length` and `echo_length` count the characters that have arrived for the tool calls and for the echo.
    """

    def __init__(self) -> None:
        self.finish: str | None = None
        self.usage: Usage | None = None
        self.progress: PromptProgress | None = None
        self.calls: list[ToolCall] = []
        self.repairs: list[Repair] = []
        self.echo: Json = {}
        self.call_length = 0
        self.echo_length = 0

    @abstractmethod
    def add(self, data: str) -> Delta:
        """Take in one event and return its text. Raises ValueError if the event makes no sense."""

    def flush(self) -> Delta:
        """Return any text that had to wait for the end of the stream."""
        return Delta()


def parsed(shape: type[Shape], data: str) -> Shape:
    try:
        return shape.model_validate_json(data)
    except ValidationError:
        # Pydantic refuses half of a surrogate pair, which a server may cut a reply at.
        return shape.model_validate_json(storable(json.dumps(json.loads(data), ensure_ascii=False)))

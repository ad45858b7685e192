"""Read a file as JSON or JSON Lines, keeping track of the line that any value is on."""

import itertools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from ..events import storable
from .transcript import FormatError

T = TypeVar("T")
BETWEEN = re.compile(r"[\s,:]*")


@dataclass(frozen=True)
class Value:
    """Some JSON, found at `path` in a `text` that starts on line `first`."""

    data: Any
    text: str
    first: int
    path: tuple[int | str, ...] = ()

    def __getitem__(self, key: int | str) -> "Value":
        return Value(self.data[key], self.text, self.first, (*self.path, key))

    def items(self) -> list["Value"]:
        return [self[index] for index in range(len(self.data))]

    def error(self, cause: str) -> FormatError:
        return FormatError(f"line {self.first + lines_before(self.text, self.path)}: {cause}")

    def read(self, shape: TypeAdapter[T]) -> T:
        try:
            return shape.validate_json(storable(json.dumps(self.data, ensure_ascii=False)))
        except ValidationError as error:
            fault = error.errors()[0]
            field = ".".join(map(str, fault["loc"]))
            raise self.error(f"{field}{': ' if field else ''}{fault['msg'][:200]}") from None


def values(data: bytes) -> list[Value]:
    """One value for a JSON file, and one for each line of JSON Lines."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FormatError(f"line {line}: it is not UTF-8 text") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise FormatError("it is empty")
    try:
        first = parse(*lines[0])
    except FormatError:
        return [parse(1, text)]
    return [first, *itertools.starmap(parse, lines[1:])]


def parse(line: int, text: str) -> Value:
    try:
        return Value(json.loads(text), text, line)
    except json.JSONDecodeError as error:
        cause = f"it is not valid JSON: {error.msg} at column {error.colno}"
        raise FormatError(f"line {line + error.lineno - 1}: {cause}") from None
    except (RecursionError, ValueError):
        raise FormatError(f"line {line}: the JSON is nested too deeply, or has too long a number") from None


def lines_before(text: str, path: Sequence[int | str]) -> int:
    def skip(at: int) -> int:
        return match.end() if (match := BETWEEN.match(text, at)) else at

    decode, at = json.JSONDecoder().raw_decode, skip(0)
    for step in path:
        at = skip(at + 1)
        for key in itertools.count():
            if isinstance(step, str):
                key, at = decode(text, at)
                at = skip(at)
            if key == step:
                break
            at = skip(decode(text, at)[1])
    return text.count("\n", 0, at)

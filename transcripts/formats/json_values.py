"""Parse JSON in such a way that an error in any value can name its place."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from ...frozen import Frozen
from ..events import storable
from .errors import FormatError

T = TypeVar("T")
Key = int | str
SEPARATORS = re.compile(r"[\s,:]*")
DECODER = json.JSONDecoder()


class Position(Frozen):
    """An offset in a text, and the number of its line in the file."""

    offset: int
    line: int

    def moved_to(self, offset: int, text: str) -> "Position":
        """Return the position of a later offset."""
        return Position(offset, self.line + text.count("\n", self.offset, offset))


class Document(Frozen):
    """A valid JSON document, which begins at `start` in `text`."""

    text: str
    start: Position
    # Each list or object is scanned once, however many errors are inside it.
    members_by_offset: dict[int, dict[Key, Position]] = field(default_factory=dict)

    def line_of(self, path: Sequence[Key]) -> int:
        """Return the number of the line on which the value at `path` starts."""
        position = self.start
        for key in path:
            if position.offset not in self.members_by_offset:
                self.members_by_offset[position.offset] = self.find_members(position)
            position = self.members_by_offset[position.offset].get(key, position)
        return position.line

    def find_members(self, container: Position) -> dict[Key, Position]:
        """Return where each member of a list or an object starts, by its index or its key."""
        text = self.text
        members: dict[Key, Position] = {}
        position = container
        offset = skip_separators(text, container.offset + 1)
        while text[container.offset] in "[{" and text[offset] not in "]}":
            key: Key = len(members)
            if text[container.offset] == "{":
                key, offset = read_value(text, offset)
            position = position.moved_to(offset, text)
            members[key] = position
            _, offset = read_value(text, offset)
        return members


class Value(Frozen):
    """A parsed JSON value, `data`, that knows its `path` in the document that it came from."""

    data: Any
    document: Document
    path: tuple[Key, ...] = ()

    def __getitem__(self, key: Key) -> "Value":
        return Value(self.data[key], self.document, (*self.path, key))

    def has_key(self, key: str) -> bool:
        """Return whether this value is an object that has `key`."""
        return isinstance(self.data, dict) and key in self.data

    def get(self, key: str) -> "Value":
        """Return the value under `key`. It is null if there is none, or if this is not an object."""
        return self[key] if self.has_key(key) else Value(None, self.document, (*self.path, key))

    def first_of(self, *keys: str) -> "Value":
        """Return the value under the first of `keys` that is not null or empty. Failing that, it is `get(keys[0])`."""
        filled_keys = (key for key in keys if self.has_key(key) and self.data[key] not in (None, "", [], {}))
        return self.get(next(filled_keys, keys[0]))

    def without(self, *keys: str) -> "Value":
        """Return this object without some keys. Any other kind of value gives an empty object."""
        fields = self.data if isinstance(self.data, dict) else {}
        return Value({key: fields[key] for key in fields if key not in keys}, self.document, self.path)

    def entries(self) -> dict[str, "Value"]:
        """Return the values of this object by their keys. Any other kind of value has none."""
        return {key: self[key] for key in self.data} if isinstance(self.data, dict) else {}

    def items(self) -> list["Value"]:
        """Return the items of this value, or raise FormatError if it is not a list."""
        if not isinstance(self.data, list):
            raise self.error("expected a list")
        return [self[index] for index in range(len(self.data))]

    def unpacked(self) -> "Value":
        """Return the JSON that this string holds, or raise FormatError. Any other value is returned as it is."""
        if not isinstance(self.data, str):
            return self
        try:
            return Value(json.loads(self.data), self.document, self.path)
        except (RecursionError, ValueError):
            raise self.error("expected a string that holds JSON") from None

    def error(self, cause: str) -> FormatError:
        """Return an error that names this value's line and, since a whole file may be on one line, its path."""
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key[:40]}" for key in self.path)
        where = f" (at {path.removeprefix('.')})" if path else ""
        return FormatError(f"line {self.document.line_of(self.path)}: {cause}{where}")

    def validate(self, adapter: TypeAdapter[T]) -> T:
        """Return this value as the adapter's type, or raise FormatError naming the first field that is wrong."""
        try:
            return adapter.validate_json(storable(json.dumps(self.data, ensure_ascii=False)))
        except RecursionError:
            raise self.error("the JSON is nested too deeply") from None
        except ValidationError as error:
            raise self.error(describe_invalid(error)) from None


class Gathered(Value):
    """A list of values that were not side by side in one document, such as the lines of a file."""

    members: Sequence[Value] = ()

    @classmethod
    def of(cls, members: Sequence[Value]) -> "Gathered":
        """Return a list of one or more values. Its own place is that of the first."""
        return cls([member.data for member in members], members[0].document, members[0].path, members)

    def __getitem__(self, key: Key) -> Value:
        return self.members[int(key)]


class Merged(Value):
    """An object whose fields were not side by side, such as a request's and those of the record around it."""

    fields: Mapping[str, Value] = field(default_factory=dict)

    @classmethod
    def of(cls, place: Value, fields: Mapping[str, Value]) -> "Merged":
        return cls({key: value.data for key, value in fields.items()}, place.document, place.path, fields)

    def __getitem__(self, key: Key) -> Value:
        return self.fields[str(key)]


def describe_invalid(error: ValidationError) -> str:
    """Return the first field that is wrong, and what is wrong with it."""
    first_error = error.errors()[0]
    if "recursion limit" in first_error["msg"]:
        return "the JSON is nested too deeply"
    field_name = ".".join(map(str, first_error["loc"]))[:200]
    message = first_error["msg"].removeprefix("Value error, ")[:200]
    return f"{field_name}: {message}" if field_name else message


def parse_documents(text: str, first_line: int = 1) -> Iterator[Value]:
    """Yield the JSON documents that follow one another in a text, and raise FormatError at one that is invalid."""
    start = Position(0, first_line).moved_to(skip_separators(text, 0), text)
    while start.offset < len(text):
        try:
            data, next_offset = read_value(text, start.offset)
        except json.JSONDecodeError as error:
            cause = f"it is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
            raise FormatError(f"line {first_line + error.lineno - 1}: {cause}") from None
        except (RecursionError, ValueError):
            raise FormatError(f"line {start.line}: the JSON is nested too deeply, or has too long a number") from None
        yield Value(data, Document(text, start))
        start = start.moved_to(next_offset, text)


def read_value(text: str, offset: int) -> tuple[Any, int]:
    """Return the JSON value or key that starts at `offset`, and the offset of whatever follows it."""
    value, end = DECODER.raw_decode(text, offset)
    return value, skip_separators(text, end)


def skip_separators(text: str, offset: int) -> int:
    """Return the first offset from `offset` on that is not white space, a comma or a colon."""
    match = SEPARATORS.match(text, offset)
    return match.end() if match else offset

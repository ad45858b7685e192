"""Read JSON that a user wrote, and name the file and the line in any error."""

import re
from pathlib import Path

from pydantic_core import from_json

from .files import SIZE_LIMIT, FileError, nesting_error, read_text
from .nesting import is_too_deep

JSON_ERROR = re.compile(r"(?P<cause>.*) at line (?P<line>\d+) column (?P<column>\d+)")


def read_json(path: Path, limit: int = SIZE_LIMIT) -> object:
    """Return the contents of a JSON file. Raise FileError, with the line, if it is invalid or nested too deeply."""
    return parse_json(path, read_text(path, limit))


def parse_json(path: Path, text: str, first_line: int = 1) -> object:
    """Parse JSON that begins on line `first_line` of the file at `path`, which is named in any FileError."""
    try:
        value = from_json(text.rstrip(), allow_inf_nan=False)
    except ValueError as error:
        found = JSON_ERROR.fullmatch(str(error))
        if not found:
            raise FileError(f"{path}, line {first_line}: it is not valid JSON: {error}.") from None
        if found["cause"] == "recursion limit exceeded":
            raise nesting_error(path, text, first_line) from None
        line = first_line + int(found["line"]) - 1
        cause = f"{found['cause']} at column {found['column']}"
        raise FileError(f"{path}, line {line}: it is not valid JSON: {cause}.") from None
    if is_too_deep(value):
        raise nesting_error(path, text, first_line)
    return value

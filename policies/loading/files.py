"""Read a file that a user wrote, and name it in any error."""

import math
import tomllib
from pathlib import Path
from typing import Any

from .nesting import MAX_DEPTH, find_too_deep_line, is_too_deep

SIZE_LIMIT = 10**6
TOO_DEEP = f"it is nested too deeply. The limit is {MAX_DEPTH} levels"


class FileError(ValueError):
    """A store, a scenario or a persona cannot be read. The message names the file and the cause."""


def read_text(path: Path, limit: int = SIZE_LIMIT) -> str:
    """Return the text of a UTF-8, UTF-16 or Windows-1252 file, with Unix line endings and no byte order mark.

    Raise FileError if it cannot be read, or has more than `limit` bytes.
    """
    try:
        if not path.is_file():
            raise FileError(f"{path} is not a file that can be read.")
        if path.stat().st_size > limit:
            raise FileError(f"{path} is over the limit of {limit / 10**6:g} MB.")
        content = path.read_bytes()
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from None
    return decode(content, str(path))


def decode(content: bytes, source: str) -> str:
    """Return bytes as text, as `read_text` does. `source` says where they are from, in any FileError."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        text = decode_by_guessing(content)
    if text is None or "\0" in text:
        raise FileError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode_by_guessing(content: bytes) -> str | None:
    """Return bytes as text in the encoding that fits them, or None if none does."""
    from charset_normalizer import from_bytes  # Few files need it, and every start would wait for it.

    # The library's scoring misjudges short texts, so it is given nothing to score. Valid UTF-8 then always wins.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    return None if match is None else str(match)


def read_toml(path: Path) -> dict[str, Any]:
    """Return the contents of a TOML file. Raise FileError, with the line, if it is invalid or nested too deeply."""
    text = read_text(path)
    # This comes before parsing, which takes quadratic time on a long dotted key.
    if find_too_deep_line(text):
        raise nesting_error(path, text)
    try:
        table = tomllib.loads(text)
    except ValueError as error:
        last_line = text.rstrip().count("\n") + 1
        cause = str(error).replace("at end of document", f"at line {last_line}, where the file ends")
        raise FileError(f"{path} is not valid TOML: {cause}.") from None
    if is_too_deep(table):
        raise nesting_error(path, text)
    return table


def nesting_error(path: Path, text: str, first_line: int = 1) -> FileError:
    """Return the error for text that is nested too deeply, with the line if one line is to blame."""
    line = find_too_deep_line(text)
    place = f"{path}, line {first_line + line - 1}" if line else path
    return FileError(f"{place}: {TOO_DEEP}.")


def toml_files(folder: Path) -> tuple[Path, ...]:
    """Return the TOML files in a folder, which need not exist, without hidden ones."""
    return tuple(path for path in sorted(folder.glob("[!.]*")) if path.suffix.lower() == ".toml")

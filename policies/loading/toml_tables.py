"""Check a TOML file against its schema, and say on which line each mistake is."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..tables import Table
from .faults import FileErrors
from .files import read_text, read_toml

Schema = TypeVar("Schema", bound=Table)


def read_table(path: Path, schema: type[Schema], **defaults: object) -> Schema:
    """Read a TOML file and validate it. Raise FileErrors, with each of its mistakes, if it is not valid."""
    try:
        return schema.model_validate({**read_toml(path), **defaults})
    except ValidationError as error:
        # An unknown key comes first, since a typo also leaves a key missing.
        details = sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        by_key: dict[tuple[object, ...], str] = {}
        for detail in details:
            by_key.setdefault(detail["loc"][:3], describe(path, detail, schema))
        raise FileErrors(list(by_key.values())) from None


def describe(path: Path, detail: ErrorDetails, schema: type[Table]) -> str:
    """Return a mistake's place, the keys that lead to it, and its cause."""
    keys = [key for key in detail["loc"] if isinstance(key, str) and "[" not in key and key != "constrained-str"]
    is_unknown = detail["type"] == "extra_forbidden"
    cause = "there is no such key" if is_unknown else detail["msg"].removeprefix("Value error, ")
    if is_unknown and len(keys) > 1 and keys[-1] in schema.model_fields:
        # In TOML, a key that is added at the end of a file falls into its last table.
        cause += " in this table. Move it above the file's first table"
    return f"{locate(path, keys)}: {''.join(f'{key}: ' for key in keys)}{cause}."


def locate(path: Path, words: Iterable[str]) -> str:
    """Return a file's path and the line that some keys or values lead to, each being looked for after the last."""
    text = re.sub(r"(?m)^\s*?#.*", lambda comment: "\n" * comment[0].count("\n"), read_text(path))
    position = 0
    for word in words:
        name = re.escape(word)
        as_key = re.compile(rf"""(?m)(?:^|[\[{{,.])[ \t]*["']?{name}["']?[ \t]*[=.\]]""")
        as_value = re.compile(rf"""(?i)["']{name}["']""")
        found = as_key.search(text, position) or as_value.search(text, position)
        position = found.end() - 1 if found else position
    line_number = text.count("\n", 0, position) + 1
    return f"{path}, line {line_number}"

"""The table of formats that a session can be exported in. To add one, write its module and add a row to `FORMATS`."""

from collections.abc import Callable

from ...frozen import Frozen
from . import html, jsonl, markdown, openai_export, otlp_export
from .errors import FormatError
from .transcript import Transcript


class Format(Frozen):
    """A file format for exports.

    - `name`: what the user calls it, as in `--format`.
    - `suffixes`: the file suffixes that select it. Messages mention only the first.
    - `write`: returns a transcript as the text of a file.
    """

    name: str
    suffixes: tuple[str, ...]
    write: Callable[[Transcript], str]


# A file's name selects the last format that has its suffix, so ".otlp.json" comes after ".json".
FORMATS = [
    Format("jsonl", (".jsonl",), jsonl.write),
    Format("openai", (".json",), openai_export.write),
    Format("md", (".md",), markdown.write),
    Format("html", (".html", ".htm"), html.write),
    Format("otlp", (".otlp.json", ".otlp"), otlp_export.write),
]


def format_names() -> list[str]:
    return [format.name for format in FORMATS]


def format_named(name: str) -> Format:
    """Return the format with this name, or raise FormatError."""
    for format in FORMATS:
        if format.name == name:
            return format
    raise FormatError(f"There is no format '{name}'. Choose {join_with_or(format_names())}.")


def describe_suffixes() -> str:
    """Return the main suffix of each format, as in ".jsonl, .json, .md or .html"."""
    return join_with_or([format.suffixes[0] for format in FORMATS])


def join_with_or(choices: list[str]) -> str:
    return f"{', '.join(choices[:-1])} or {choices[-1]}"

"""The table of transcript formats. To add a format, write its module and add a row to `FORMATS`."""

from collections.abc import Callable
from dataclasses import dataclass

from . import html, jsonl, markdown, openai_export, openai_import
from .json_values import InputFile
from .transcript import FormatError, Transcript

Reader = Callable[[InputFile], list[Transcript]]


@dataclass(frozen=True)
class Format:
    """A file format for transcripts.

    - `name`: what the user calls it, as in `--format`.
    - `suffixes`: the file suffixes that select it for an export. Messages mention only the first.
    - `write`: returns a transcript as the text of a file.
    - `read`: returns the transcripts in a file, or raises FormatError. A format without it is for export only.
    - `recognise`: returns whether a file is in this format, judging by its content.
    """

    name: str
    suffixes: tuple[str, ...]
    write: Callable[[Transcript], str]
    read: Reader | None = None
    recognise: Callable[[InputFile], bool] | None = None


# OpenAI conversations come in many shapes and have no header to recognise, so that format gets any file that no
# other recognises. Its reader then says what is wrong with a file that it cannot read either.
FORMATS = [
    Format("jsonl", (".jsonl",), jsonl.write, read=jsonl.read_file, recognise=jsonl.recognise),
    Format("openai", (".json",), openai_export.write, read=openai_import.read_file),
    Format("md", (".md",), markdown.write),
    Format("html", (".html", ".htm"), html.write),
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


def reader_for(file: InputFile) -> Reader:
    """Return the reader of the first format that recognises a file, or else of the one that has no `recognise`."""
    for format in FORMATS:
        if format.read and format.recognise and format.recognise(file):
            return format.read
    return next(format.read for format in FORMATS if format.read and not format.recognise)


def join_with_or(choices: list[str]) -> str:
    return f"{', '.join(choices[:-1])} or {choices[-1]}"

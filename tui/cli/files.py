"""The `export` command, which writes a session to a file."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from ...agents.home import data_folder
from ...agents.known_secrets import session_secrets
from ...transcripts.formats import files
from ...transcripts.formats.errors import FormatError
from ...transcripts.formats.registry import format_named, format_names
from ...transcripts.privacy.placeholders import Placeholders
from ...transcripts.storage.log import Log
from .options import Force, OutputFile, Redact, SessionSource
from .output import UsageError, print_note
from .show import open_session

ExportFormat = Annotated[
    str | None,
    typer.Option(
        metavar="|".join(format_names()),
        help="The format to write. The default is taken from the name of the --output file, or is jsonl.",
    ),
]


def export_session(
    source: SessionSource,
    format: ExportFormat = None,
    output: OutputFile = None,
    force: Force = False,
    redact: Redact = False,
) -> None:
    """Write a session as JSON Lines (lossless), OpenAI messages, an OTLP trace, Markdown or one HTML page."""
    format_name = choose_format(format, output)
    with closing(Log(data_folder())) as log:
        session = open_session(log, source)
        placeholders = Placeholders.kept_in(data_folder()) if redact else None
        content = files.export(session, format_name, session_secrets(session), placeholders)
    if output is None:
        sys.stdout.buffer.write(content.encode())
    else:
        write_file(content, output, force)
    if redact:
        print_note(files.REDACTION_CAUTION)


def choose_format(format: str | None, output: Path | None) -> str:
    """Return the name of the format that --format asks for, or else the one that the file's name suggests."""
    try:
        if format is not None:
            return format_named(format.lower()).name
        return files.format_of(output) if output else "jsonl"
    except FormatError as error:
        raise UsageError(error) from None


def write_file(content: str, path: Path, force: bool) -> None:
    """Write a file and tell the user. An existing file is overwritten only with `force`."""
    try:
        files.save(content, path, overwrite=force)
    except FileExistsError:
        raise FormatError(f"{path} exists. Choose another name, or add --force to overwrite it.") from None
    print_note(f"Wrote {path}.")

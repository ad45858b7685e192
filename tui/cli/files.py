"""The commands that move sessions to and from files: `export` and `import`."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from ...agents.config import data_folder
from ...transcripts.formats import files
from ...transcripts.formats.registry import format_named, format_names
from ...transcripts.formats.transcript import FormatError
from ...transcripts.storage.log import Log
from .options import AsJson, Force, OutputFile, SessionSource
from .output import UsageError, print_json, print_note, print_table
from .sessions import open_session

ExportFormat = Annotated[
    str | None,
    typer.Option(
        metavar="|".join(format_names()),
        help="The format to write. The default is taken from the name of the --output file, or is jsonl.",
    ),
]
ImportFile = Annotated[Path, typer.Argument(metavar="FILE", help="The file to import, or a built-in example's name.")]


def export_session(
    source: SessionSource, format: ExportFormat = None, output: OutputFile = None, force: Force = False
) -> None:
    """Write a session as JSON Lines (lossless), OpenAI messages, Markdown or one HTML page."""
    format_name = choose_format(format, output)
    with closing(Log(data_folder())) as log:
        content = files.export(open_session(log, source), format_name)
    if output is None:
        sys.stdout.buffer.write(content.encode())
    else:
        write_file(content, output, force)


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


def import_file(file: ImportFile, as_json: AsJson = False) -> None:
    """Add the conversations in a Kestrel transcript or an OpenAI-format file to your sessions."""
    path = files.EXAMPLES.get(str(file), file)
    transcripts = files.read(path)
    with closing(Log(data_folder())) as log:
        session_ids = files.import_transcripts(log, transcripts)
        for transcript in transcripts:
            if transcript.id and transcript.id not in session_ids:
                print_note(
                    f"Your session {transcript.id} has gone another way from the copy in the file, "
                    "so that copy was imported under a new id."
                )
        if as_json:
            print_json(session_ids)
        else:
            print_table((session_id, log.sessions.find(session_id).title) for session_id in session_ids)

"""The commands that move sessions to and from files."""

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
from .options import AsJson, Force, Output, Source
from .output import WrongCallError, aside, say_json, say_table
from .sessions import first_of

Format = Annotated[
    str | None,
    typer.Option(
        metavar="|".join(format_names()), help="By default the one that --output's name suggests, or else jsonl."
    ),
]


def export(source: Source, format: Format = None, output: Output = None, force: Force = False) -> None:
    """Write a session as JSON Lines (lossless), OpenAI messages, Markdown or one HTML page."""
    try:
        if format is not None:
            chosen = format_named(format.lower()).name
        else:
            chosen = files.format_of(output) if output else "jsonl"
    except FormatError as error:
        raise WrongCallError(error) from None
    with closing(Log(data_folder())) as log:
        content = files.export(first_of(log, source), chosen)
    if output is None:
        sys.stdout.buffer.write(content.encode())
    else:
        write(content, output, force)


def write(content: str, output: Path, force: bool) -> None:
    try:
        files.save(content, output, overwrite=force)
    except FileExistsError:
        raise FormatError(f"{output} exists. Choose another name, or add --force to overwrite it.") from None
    aside(f"Wrote {output}.")


def import_file(file: Annotated[Path, typer.Argument(metavar="FILE")], as_json: AsJson = False) -> None:
    """Add the conversations in a Kestrel transcript or an OpenAI-format file to your sessions."""
    transcripts = files.read(files.EXAMPLES.get(str(file), file))
    with closing(Log(data_folder())) as log:
        ids = files.import_transcripts(log, transcripts)
        for id in (one.id for one in transcripts if one.id and one.id not in ids):
            aside(f"Your session {id} has gone another way, so the file's is kept beside it.")
        if as_json:
            say_json(ids)
        else:
            say_table((id, log.sessions.find(id).title) for id in ids)

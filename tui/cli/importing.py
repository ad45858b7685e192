"""The `import` command, which adds the conversations in files to the saved sessions."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from ...agents.home import data_folder
from ...agents.known_secrets import known_secrets
from ...transcripts.display import text
from ...transcripts.events import LeftOut
from ...transcripts.formats import imports
from ...transcripts.formats.cleaning import redacted
from ...transcripts.formats.errors import FormatError
from ...transcripts.formats.source_names import EXAMPLES
from ...transcripts.formats.transcript import Transcript
from ...transcripts.privacy.placeholders import Placeholders
from ...transcripts.privacy.secrets import Secrets
from ...transcripts.storage.log import Log
from .options import AsJson, Redact
from .output import ErrorCount, print_json, print_note, print_table
from .progress import reading_progress

MAX_KINDS_LEFT_OUT = 20

ImportFiles = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="The files to import, or a built-in example's name.")
]
Columns = Annotated[
    str | None,
    typer.Option(
        metavar="conversation=ID,role=WHO,text=BODY",
        help="The names of a CSV file's columns, if they are not the usual ones. It also takes time=, author= and "
        "private=, unusual roles as in customer=Gast,agent=Ann|Bo, and dates=dmy or dates=mdy.",
    ),
]


def import_file(paths: ImportFiles, columns: Columns = None, redact: Redact = False, as_json: AsJson = False) -> None:
    """Add the conversations in other tools' logs, or in Kestrel transcripts, to your sessions.

    A conversation that cannot be read is named, the others are imported, and the exit code is 1.
    """
    with closing(Log(data_folder())) as log:
        job = ImportJob(log, known_secrets(), Placeholders.kept_in(data_folder()) if redact else None)
        try:
            for path in paths:
                job.import_file(EXAMPLES.get(str(path), path), columns)
        finally:
            job.print_results(as_json)
    job.failures.exit_if_any()


@dataclass
class ImportJob:
    """Imports files into a log, and counts what came of them.

    With `placeholders`, each conversation is redacted. `titles` has each session's title, by its id.
    """

    log: Log
    secrets: Secrets
    placeholders: Placeholders | None
    titles: dict[str, str] = field(default_factory=dict)
    added: int = 0
    already_there: int = 0
    failures: ErrorCount = field(default_factory=ErrorCount)
    left_out: Counter[str] = field(default_factory=Counter)

    def import_file(self, path: Path, columns: str | None) -> None:
        """Import each good conversation in a file, and name each bad one."""
        try:
            with reading_progress() as show_progress, imports.reading(path, columns, self.secrets) as file:
                found = imports.find_conversations(file)
                for _, transcript in imports.good_transcripts(path, found, self.failures.report, self.secrets):
                    self.add(redacted(transcript, self.placeholders) if self.placeholders else transcript)
                    show_progress(text.count(self.added + self.already_there, "conversation"), file.fraction_read)
        except FormatError as error:
            self.failures.report(error)

    def add(self, transcript: Transcript) -> None:
        session_id, is_new = imports.import_transcript(self.log, transcript)
        self.titles[session_id] = self.log.sessions.find(session_id).title
        self.added += is_new
        self.already_there += not is_new
        self.left_out.update(part for event in transcript.events if isinstance(event, LeftOut) for part in event.parts)
        if transcript.id and transcript.id != session_id:
            print_note(
                f"Your session {transcript.id} has gone another way from the copy in the file, "
                "so that copy was imported under a new id."
            )

    def print_results(self, as_json: bool) -> None:
        """Print the sessions, and then on standard error what was left out and the totals."""
        if as_json:
            print_json(list(self.titles))
        else:
            print_table(self.titles.items())
        for part, times in self.left_out.most_common(MAX_KINDS_LEFT_OUT):
            print_note(f"Not imported: {text.one_line(part)} ({text.count(times, 'time')}).")
        if len(self.left_out) > MAX_KINDS_LEFT_OUT:
            print_note("Other parts were left out too. Each is named in its session.")
        if self.titles:
            print_note(self.describe_totals())

    def describe_totals(self) -> str:
        totals = [f"Imported {text.count(self.added, 'conversation')}."]
        if self.already_there:
            totals.append(f"Skipped {self.already_there:,} that were repeated or imported before.")
        if self.failures.count:
            totals.append(f"Could not read {self.failures.count:,}.")
        return " ".join(totals)

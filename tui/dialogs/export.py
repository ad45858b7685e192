"""Ask where to save a session, and ask again before overwriting a file."""

import os
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.events import Click
from textual.widget import Widget
from textual.widgets import Input

from ...agents.home import data_folder
from ...agents.known_secrets import session_secrets
from ...transcripts.display.text import one_line, safe
from ...transcripts.formats import files
from ...transcripts.formats.registry import describe_suffixes
from ...transcripts.privacy.placeholders import Placeholders
from ...transcripts.storage.session import Session
from ..errors import report_errors
from ..widgets.label import Label
from ..widgets.line_input import LineInput
from .dialog import Confirm, Dialog

REDACTED_STEM = "kestrel-redacted"


class ExportChoice(NamedTuple):
    """The name of the file to write, and whether to redact it."""

    name: str
    redact: bool = False


class ExportDialog(Dialog[ExportChoice]):
    """Asks for a file's name and whether to redact, starting from `choice`. An empty name closes it with None.

    `stem` is the part of the suggested name that changes with that choice.
    """

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+r", "toggle_redaction", "redact")]

    def __init__(self, choice: ExportChoice, stem: str) -> None:
        super().__init__()
        self.stem = stem
        self.choice = choice
        self.redaction = Label(classes="note")

    def compose(self) -> ComposeResult:
        with self.frame(f"Export as {describe_suffixes()}", "enter export · ^r redact · esc cancel"):
            yield LineInput(one_line(self.choice.name))
            yield self.redaction

    def on_mount(self) -> None:
        self.show_redaction()

    def show_redaction(self) -> None:
        self.redaction.show(f"[{'x' if self.choice.redact else ' '}] Redact emails, phone numbers and card numbers")

    def on_click(self, event: Click) -> None:
        if event.widget is self.redaction:
            self.action_toggle_redaction()

    def action_toggle_redaction(self) -> None:
        self.choice = self.choice._replace(redact=not self.choice.redact)
        self.show_redaction()
        # A redacted file should say so, and should not be overwritten by a whole one or have the session's own id.
        box = self.query_one(LineInput)
        old_stem, new_stem = (self.stem, REDACTED_STEM) if self.choice.redact else (REDACTED_STEM, self.stem)
        box.value = box.value.replace(old_stem, new_stem)

    @on(Input.Submitted)
    def accept(self, event: Input.Submitted) -> None:
        name = event.value.strip()
        self.dismiss(self.choice._replace(name=name) if name else None)


async def export_session(widget: Widget, session: Session) -> None:
    """Ask for a file name and save the session there. After an error, ask again, starting from the name that failed."""
    if not session.saved:
        widget.notify("There is nothing to export yet.")
        return
    stem = f"kestrel-{session.id}"
    choice = await widget.app.push_screen_wait(ExportDialog(ExportChoice(f"{stem}.html"), stem))
    while choice:
        with report_errors(widget):
            await save_session(widget, session, choice)
            return
        choice = await widget.app.push_screen_wait(ExportDialog(choice, stem))


async def save_session(widget: Widget, session: Session, choice: ExportChoice) -> None:
    """Write a session in the format that the name's suffix implies, unless the user declines to overwrite a file."""
    path = Path(os.path.expanduser(choice.name)).absolute()  # noqa: PTH111 (pathlib raises for an unknown ~user)
    placeholders = Placeholders.kept_in(data_folder()) if choice.redact else None
    content = files.export(session, files.format_of(path), session_secrets(session), placeholders)
    exists = path.exists()
    if exists:
        confirmed = await widget.app.push_screen_wait(Confirm("Export", f"{path} exists. Overwrite it?"))
        if not confirmed:
            return
    files.save(content, path, overwrite=exists)
    caution = f" {files.REDACTION_CAUTION}" if choice.redact else ""
    widget.notify(safe(f"Wrote {path}.{caution}"), markup=False)

"""Ask where to save a session, and ask again before overwriting a file."""

import os
from pathlib import Path

from textual.widget import Widget

from ...transcripts.display.text import safe
from ...transcripts.formats import files
from ...transcripts.formats.registry import describe_suffixes
from ...transcripts.storage.session import Session
from ..errors import report_errors
from .dialog import Confirm, Prompt


async def export_session(widget: Widget, session: Session) -> None:
    """Ask for a file name and save the session there. After an error, ask again, starting from the name that failed."""
    if not session.saved:
        widget.notify("There is nothing to export yet.")
        return
    title = f"Export as {describe_suffixes()}"
    name = await widget.app.push_screen_wait(Prompt(title, f"kestrel-{session.id}.html"))
    while name:
        with report_errors(widget):
            await save_session(widget, session, name)
            return
        name = await widget.app.push_screen_wait(Prompt(title, name))


async def save_session(widget: Widget, session: Session, name: str) -> None:
    """Write a session in the format that the name's suffix implies, unless the user declines to overwrite a file."""
    path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (pathlib raises for an unknown ~user)
    content = files.export(session, files.format_of(path))
    exists = path.exists()
    if exists:
        confirmed = await widget.app.push_screen_wait(Confirm("Export", f"{path} exists. Overwrite it?"))
        if not confirmed:
            return
    files.save(content, path, overwrite=exists)
    widget.notify(safe(f"Wrote {path}."), markup=False)

"""Ask where to save a session, and ask again before overwriting."""

import os
from pathlib import Path

from textual.widget import Widget

from ...transcripts.display.text import safe
from ...transcripts.formats import files
from ...transcripts.formats.registry import describe_suffixes
from ...transcripts.storage.session import Session
from ..errors import report_errors
from .dialog import Confirm, Prompt


async def export(widget: Widget, session: Session) -> None:
    if not session.saved:
        widget.notify("There is nothing to export yet.")
        return
    ask = widget.app.push_screen_wait
    name: str | None = f"kestrel-{session.id}.html"
    while name := await ask(Prompt(f"Export as {describe_suffixes()}", name or "")):
        with report_errors(widget):
            path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (pathlib raises for an unknown ~user)
            content, exists = files.export(session, files.format_of(path)), path.exists()
            agreed = await ask(Confirm("Export", f"{path} exists. Overwrite it?")) if exists else None
            if agreed or not exists:
                files.save(content, path, overwrite=exists)
                widget.notify(safe(f"Wrote {path}."), markup=False)
            return

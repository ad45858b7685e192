"""Tell people, in the app, about an error that they can mend."""

from collections.abc import Iterator
from contextlib import contextmanager

from textual.widget import Widget

from ..agents.workspace import MISTAKES
from ..transcripts.database import LogError
from ..transcripts.formats.transcript import FormatError
from ..transcripts.text import in_words, safe


@contextmanager
def reported(widget: Widget) -> Iterator[None]:
    """Show the error as a notification, and carry on after the block."""
    try:
        yield
    except (*MISTAKES, LogError, FormatError, OSError) as error:
        widget.notify(safe(in_words(error)), severity="error", markup=False, timeout=10)

"""Tell people, in the app, about an error that they can mend."""

from collections.abc import Iterator
from contextlib import contextmanager

from textual.widget import Widget

from ..agents.errors import USER_ERRORS
from ..transcripts.display.text import describe_error, safe
from ..transcripts.formats.transcript import FormatError
from ..transcripts.storage.database import LogError


@contextmanager
def report_errors(widget: Widget) -> Iterator[None]:
    """Show the error as a notification, and carry on after the block."""
    try:
        yield
    except (*USER_ERRORS, LogError, FormatError, OSError) as error:
        widget.notify(safe(describe_error(error)), severity="error", markup=False, timeout=10)

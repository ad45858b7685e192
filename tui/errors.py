"""Show errors that the user can fix as notifications, so that they do not end the app."""

from collections.abc import Iterator
from contextlib import contextmanager

from textual.widget import Widget

from ..agents.errors import USER_ERRORS
from ..transcripts.display.text import describe_error, safe
from ..transcripts.formats.transcript import FormatError
from ..transcripts.storage.database import LogError


@contextmanager
def report_errors(widget: Widget) -> Iterator[None]:
    """Catch such an error in the block and show it. The code after the block still runs."""
    try:
        yield
    except (*USER_ERRORS, LogError, FormatError, OSError) as error:
        widget.notify(safe(describe_error(error)), severity="error", markup=False, timeout=10)

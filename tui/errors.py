"""Show errors that the user can fix as notifications, so that they do not end the app."""

from collections.abc import Iterator
from contextlib import contextmanager

from textual.widget import Widget

from ..agents.errors import USER_ERRORS
from ..transcripts.display.text import describe_error, safe
from ..transcripts.formats.errors import FormatError
from ..transcripts.storage.errors import LogError


@contextmanager
def report_errors(widget: Widget, then: str = "") -> Iterator[None]:
    """Catch such an error in the block and show it, followed by `then`. The code after the block still runs."""
    try:
        yield
    except (*USER_ERRORS, LogError, FormatError, OSError) as error:
        widget.notify(safe(f"{describe_error(error)}\n{then}".strip()), severity="error", markup=False, timeout=10)

"""What the commands that open the full-screen app share."""

import os
import sys
from typing import TYPE_CHECKING

from .output import UsageError, print_error

if TYPE_CHECKING:
    from ..app import ChatApp


def is_interactive() -> bool:
    """Return whether both standard input and standard output are a terminal."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def configure_textual() -> None:
    """Set what Textual reads when it is imported."""
    # Under the kitty keyboard protocol, words from an input method arrive as escape codes.
    os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
    # A key that comes just after a frame is not echoed until the next, and by default there are 60 a second.
    os.environ.setdefault("TEXTUAL_FPS", "120")


def require_terminal() -> None:
    if not is_interactive():
        raise UsageError("The app needs a terminal. In a script, use `kestrel ask` or `kestrel simulate`.")


def run_app(app: "ChatApp") -> None:
    """Run the app until it closes, and then print any message that it did not send, so that none is lost."""
    try:
        app.run()
    finally:
        for message in app.unsent_messages:
            print_error(f"This was not sent: {message.strip()}")

"""Copy to the clipboard where the terminal's escape code does not work.

Textual copies only by sending that code (OSC 52), which tmux ignores by default and macOS Terminal does not support.

Needed by tests/tui/compat/test_clipboard.py.
"""

import os
import subprocess
from contextlib import suppress
from functools import partial

from textual.app import App


class SystemClipboard(App[None]):
    """An app that also copies through the operating system's clipboard, and through tmux when it runs inside it."""

    def copy_to_clipboard(self, text: str) -> None:
        super().copy_to_clipboard(text)
        self.run_worker(partial(copy_to_system_and_tmux, text), thread=True, exit_on_error=False)


def copy_to_system_and_tmux(text: str) -> None:
    import pyperclip  # The first frame would wait for it.

    with suppress(pyperclip.PyperclipException):
        pyperclip.copy(text)
    if os.environ.get("TMUX"):
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(["tmux", "load-buffer", "-w", "-"], input=text.encode(), capture_output=True, timeout=2)

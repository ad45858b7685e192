"""Put text on the clipboard by the routes that work where the terminal's own escape code does not."""

import os
import subprocess
from contextlib import suppress

import pyperclip


def copy(text: str) -> None:
    with suppress(pyperclip.PyperclipException):
        pyperclip.copy(text)
    if os.environ.get("TMUX"):
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(["tmux", "load-buffer", "-w", "-"], input=text.encode(), capture_output=True, timeout=2)

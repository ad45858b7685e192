"""Keep what is typed before Textual has been imported and has taken the terminal.

Until then the terminal is in line mode. It echoes keys over the shell's prompt, swallows ctrl+q, ctrl+s and ctrl+r, and
turns enter into ctrl+j, which in the message box starts a line and sends nothing.
"""

import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

MAX_BYTES = 65536  # More than a terminal holds.


@contextmanager
def unbuffered_terminal() -> Iterator[str]:
    """Turn off the terminal's line editing and echo during a block, and yield what has been typed so far."""
    if sys.platform == "win32":  # Its console keeps each key as it was pressed.
        yield ""
        return
    import termios
    import tty

    terminal = sys.stdin.fileno()
    line_mode = termios.tcgetattr(terminal)
    key_mode = termios.tcgetattr(terminal)
    key_mode[tty.IFLAG] &= ~(termios.ICRNL | termios.IXON)
    key_mode[tty.LFLAG] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN)
    key_mode[tty.CC][termios.VMIN] = 1
    termios.tcsetattr(terminal, termios.TCSANOW, key_mode)
    try:
        has_input, _, _ = select.select([terminal], [], [], 0)
        typed = os.read(terminal, MAX_BYTES) if has_input else b""
        yield typed.decode(errors="replace").replace("\n", "\r")
    finally:
        with suppress(termios.error):  # The terminal may have been closed.
            termios.tcsetattr(terminal, termios.TCSANOW, line_mode)

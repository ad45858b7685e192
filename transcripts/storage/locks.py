"""Lock a file against other processes. Every turn takes a lock, and the `FileLock` class is too slow for that."""

import os
import time
from contextlib import ExitStack
from pathlib import Path

from filelock import lock_descriptor, unlock_descriptor

POLL_SECONDS = 0.02
OPEN_FLAGS = os.O_RDWR | os.O_CREAT


def lock_file(path: Path, timeout: float) -> int | None:
    """Return the descriptor that holds a file's lock, or None if the lock is not free within `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while True:
        with ExitStack() as cleanup:
            descriptor = open_lock_file(path)
            cleanup.callback(os.close, descriptor)
            # If the file was deleted after it was opened here, a lock on it would keep nobody out.
            if lock_descriptor(descriptor, blocking=False) and os.fstat(descriptor).st_nlink:
                cleanup.pop_all()
                return descriptor
        if time.monotonic() >= deadline:
            return None
        time.sleep(POLL_SECONDS)


def open_lock_file(path: Path) -> int:
    """Open or create a lock file, and its folder if someone has tidied that away."""
    try:
        return os.open(path, OPEN_FLAGS, 0o600)
    except FileNotFoundError:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        return os.open(path, OPEN_FLAGS, 0o600)


def unlock_file(descriptor: int) -> None:
    """Free a lock that `lock_file` took. Closing alone would leave it with any process that a tool has forked."""
    try:
        unlock_descriptor(descriptor)
    finally:
        os.close(descriptor)

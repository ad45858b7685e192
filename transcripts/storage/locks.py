"""Lock a file against other processes. Every turn does so, and `FileLock` takes many times as long as these."""

import os
import time
from contextlib import ExitStack
from pathlib import Path

from filelock import lock_descriptor, unlock_descriptor

POLL_SECONDS = 0.02


def lock_file(path: Path, timeout: float) -> int | None:
    """Return the descriptor that holds a file's lock, or None if the lock is not free within `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while True:
        with ExitStack() as cleanup:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            cleanup.callback(os.close, descriptor)
            # If its last holder deleted the file, a lock on it would keep nobody out.
            if lock_descriptor(descriptor, blocking=False) and os.fstat(descriptor).st_nlink:
                cleanup.pop_all()
                return descriptor
        if time.monotonic() >= deadline:
            return None
        time.sleep(POLL_SECONDS)


def unlock_file(descriptor: int) -> None:
    """Free a lock that `lock_file` took. Closing alone would leave it with any process that a tool has forked."""
    try:
        unlock_descriptor(descriptor)
    finally:
        os.close(descriptor)

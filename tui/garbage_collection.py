"""Keep the garbage collector from slowing the start, key presses and the exit."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# The garbage collector's thresholds. Drawing makes many short-lived objects, and by default every few hundred of them
# would set off a collection.
GC_THRESHOLDS = (20_000, 5, 2)


@contextmanager
def exempt_from_gc() -> Iterator[None]:
    """Pause garbage collection during a block, and then exempt every existing object from it. It is for imports."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def exempt_until_exit() -> None:
    """Exempt every existing object from garbage collection.

    If a user's code has run, that is undone at exit, because only the collector closes some files that it leaves open.
    """
    from ..policies.loading.code import has_run_user_code

    gc.freeze()
    if has_run_user_code():
        atexit.register(gc.unfreeze)


def skip_last_collection() -> None:
    """Skip the collection that Python makes as it exits, which takes over 0.1 s once `openai` is loaded.

    The database is closed here instead. If a user's code has run, nothing is skipped, because some of the files that
    such code leaves open are closed only by that collection.
    """
    if "openai" not in sys.modules:
        return
    from ..policies.loading.code import has_run_user_code
    from ..transcripts.storage.database import TrackedConnection

    if not has_run_user_code():
        TrackedConnection.close_all()
        gc.freeze()

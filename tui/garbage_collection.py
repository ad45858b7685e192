"""Keep the garbage collector from slowing the start, key presses and benchmarks."""

import atexit
import gc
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

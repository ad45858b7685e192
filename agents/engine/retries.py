"""Try again, in view, when a server fails in a way that may pass."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ...transcripts.events import Waited
from ..models.protocol import ModelError
from .limits import TurnStoppedError

T = TypeVar("T")
PASSING = ("busy", "server", "broken", "stalled")
FIRST_WAIT, LONGEST_WAIT = 1.0, 60.0
LOADING_TRIES, LOADING_WAIT = 60, 5.0


async def with_retries(attempt: Callable[[], Awaitable[T]], retries: int, announce: Callable[[Waited], object]) -> T:
    """Each attempt is a call of its own, so no text is doubled, and tools run only after one that succeeds."""
    failures = 0
    while True:
        try:
            return await attempt()
        except ModelError as error:
            if error.problem.cause == "unsupported":  # The next request leaves out what was refused.
                announce(Waited(error.problem, 0))
                continue
            seconds = wait_after(error, failures, retries)
            if seconds is None:
                raise TurnStoppedError("error", error.problem) from None
            announce(Waited(error.problem, seconds))
        failures += 1
        await asyncio.sleep(seconds)


def wait_after(error: ModelError, failures: int, retries: int) -> float | None:
    if error.problem.cause == "loading" and retries and failures < LOADING_TRIES:
        return min(FIRST_WAIT * 2**failures, LOADING_WAIT)
    if error.problem.cause not in PASSING or failures >= retries or (error.wait or 0) > LONGEST_WAIT:
        return None
    return min(FIRST_WAIT * 2**failures, LONGEST_WAIT) if error.wait is None else error.wait

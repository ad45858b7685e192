"""Retry a model call after a transient error, and record each wait so that the user can see it."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ...transcripts.events import Waited
from ..models.protocol import ModelError
from .limits import TurnStoppedError

T = TypeVar("T")

TRANSIENT_CAUSES = ("busy", "server", "broken", "stalled")
# The wait between attempts, in seconds, doubles from the first to the longest.
FIRST_WAIT = 1.0
LONGEST_WAIT = 60.0
# A server that is still loading its model is retried more times, with shorter waits.
LOADING_RETRIES = 60
LONGEST_LOADING_WAIT = 5.0


async def with_retries(attempt: Callable[[], Awaitable[T]], retries: int, announce: Callable[[Waited], object]) -> T:
    """Return the result of the first attempt that succeeds, or stop the turn when there is no retry left.

    Each attempt is a model call of its own, so no text is doubled, and tools run only after one that succeeds.
    """
    failures = 0
    while True:
        try:
            return await attempt()
        except ModelError as error:
            if error.problem.cause == "unsupported":  # The next request leaves out what was refused.
                announce(Waited(error.problem, 0))
                continue
            seconds = retry_delay(error, failures, retries)
            if seconds is None:
                raise TurnStoppedError("error", error.problem) from None
            announce(Waited(error.problem, seconds))
        failures += 1
        await asyncio.sleep(seconds)


def retry_delay(error: ModelError, failures: int, retries: int) -> float | None:
    """Return the seconds to wait before the next attempt, or None if there should not be one."""
    if error.problem.cause == "loading" and retries and failures < LOADING_RETRIES:
        return min(FIRST_WAIT * 2**failures, LONGEST_LOADING_WAIT)
    if error.problem.cause not in TRANSIENT_CAUSES or failures >= retries:
        return None
    if error.wait is None:
        return min(FIRST_WAIT * 2**failures, LONGEST_WAIT)
    return None if error.wait > LONGEST_WAIT else error.wait  # The server has said how long to wait.

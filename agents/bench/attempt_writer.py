"""Write an attempt's transcript and its result to the database."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from ...transcripts.storage.delayed_session import DelayedSession
from ...transcripts.storage.errors import LogError
from ...transcripts.storage.runs import Result

SLOW_SECONDS = 0.5


class AttemptWriter:
    """Saves a quick attempt in one transaction as it ends, and a slower one event by event.

    `record` saves a result. No transcript is saved without one, so that even after a crash each belongs to a run.
    """

    def __init__(self, session: DelayedSession, record: Callable[[Result], object]) -> None:
        self.session = session
        self.record = record
        self.timer: asyncio.TimerHandle | None = None

    def save_start(self, unfinished: Result) -> None:
        """Save the attempt as far as it has got, and each of its later events as it happens."""
        self.record(unfinished)  # This comes first, because it is what ties the transcript to its run.
        self.session.save()

    def save_start_if_slow(self, unfinished: Result) -> None:
        """Call `save_start` if the attempt is still running after `SLOW_SECONDS`."""

        def try_to_save() -> None:
            with suppress(LogError):  # The events stay in memory, and `save_end` tries again.
                self.save_start(unfinished)

        self.timer = asyncio.get_running_loop().call_later(SLOW_SECONDS, try_to_save)

    def save_end(self, result: Result) -> None:
        """Save the result together with any events that are not saved yet."""
        if self.timer:
            self.timer.cancel()
        with self.session.log.connection.writing():
            self.session.save()
            self.record(result)

"""A new session that is not written to the log at first, so that a short one costs a single transaction."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from ..events import Event
from ..state import State
from .log import Log
from .session import Session, SessionHistory


class DelayedSession(Session):
    """Keeps its events in memory until `save` succeeds, and is like any other session from then on.

    Until then no other process can know of it, so it takes no lock.
    """

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self.history = SessionHistory()  # It could not be loaded from the log later.
        self.is_delayed = True
        self.delayed_steps: list[tuple[Event, State]] = []
        # Set during a `writing` block that began without the lock, to free the lock if `save` takes it.
        self.end_of_writing: ExitStack | None = None

    def save(self) -> None:
        """Write the events so far, and end the delay. In the middle of a turn, this takes the session's lock."""
        if not self.is_delayed:
            return
        if self.end_of_writing:
            self.end_of_writing.enter_context(self.log.sessions.locked(self.id))
        if self.delayed_steps:
            super().write_steps(self.delayed_steps)
        self.delayed_steps = []
        self.is_delayed = False

    @contextmanager
    def writing(self) -> Iterator[None]:
        if not self.is_delayed:
            with super().writing():
                yield
            return
        try:
            with ExitStack() as self.end_of_writing:
                yield
        finally:
            self.end_of_writing = None

    def write_steps(self, steps: Sequence[tuple[Event, State]]) -> None:
        if self.is_delayed:
            self.delayed_steps += steps
        else:
            super().write_steps(steps)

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
        self.unlock_stack: ExitStack | None = None

    def save(self) -> None:
        """Write the events so far, and end the delay. In the middle of a turn, this takes the session's lock."""
        if not self.is_delayed:
            return
        if self.unlock_stack:
            self.unlock_stack.enter_context(self.log.sessions.locked(self.id))
        if self.delayed_steps:
            super().write_steps(self.delayed_steps)
        self.delayed_steps = []
        self.is_delayed = False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the session's lock, or during the delay only from the moment that `save` is called."""
        if not self.is_delayed:
            with super().writing():
                yield
            return
        self.unlock_stack = ExitStack()
        try:
            with self.unlock_stack:
                yield
        finally:
            self.unlock_stack = None

    def write_steps(self, steps: Sequence[tuple[Event, State]]) -> None:
        """Append events to the log or, during the delay, keep them for `save`."""
        if self.is_delayed:
            self.delayed_steps += steps
        else:
            super().write_steps(steps)

"""Tell a call that is slow from one that is stuck, by watching how the calls at a server advance."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..profiles import Settings
from ..protocol import Progress
from .reply import Reply

CLOSING_SECONDS = 5  # How long to wait for the token counts, once a reply has its finish reason.
WORTH_SHOWING_SECONDS = 0.5


class Watch:
    """When one call last advanced: by more of the prompt read, or more of the reply written."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply
        self.began_at = time.monotonic()
        self.advanced_at = self.began_at
        self.position = (0, 0, False)

    @property
    def is_reading_prompt(self) -> bool:
        return self.reply.accumulator.progress is not None and not self.reply.length


class Monitor:
    """Watches the calls at one server.

    A server that `takes_turns` works on one call while the others wait, so any call's advance counts for all of them.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.takes_turns = False
        self.advanced_at = 0.0
        self.watches: list[Watch] = []

    @contextmanager
    def watching(self, reply: Reply) -> Iterator[Watch]:
        watch = Watch(reply)
        self.watches.append(watch)
        try:
            yield watch
        finally:
            self.watches.remove(watch)

    def observe(self, watch: Watch) -> None:
        """Note whether a call's last event advanced it."""
        gathered = watch.reply.accumulator
        read = gathered.progress.processed if gathered.progress else 0
        position = (read, watch.reply.length, gathered.finish is not None)
        if position > watch.position:
            watch.position = position
            watch.advanced_at = self.advanced_at = time.monotonic()

    def seconds_left(self, watch: Watch) -> float:
        """How much longer a call may go without advancing."""
        if watch.reply.accumulator.finish is not None:
            return watch.advanced_at + min(self.settings.stall_seconds, CLOSING_SECONDS) - time.monotonic()
        advanced_at = max(watch.advanced_at, self.advanced_at) if self.takes_turns else watch.advanced_at
        patience = self.settings.stall_seconds if watch.reply.length else self.settings.first_byte_seconds
        if self.takes_turns and any(other.is_reading_prompt for other in self.watches):
            patience = max(patience, self.settings.first_byte_seconds)
        return advanced_at + patience - time.monotonic()

    @property
    def progress(self) -> Progress | None:
        """How far the server is through the prompts that it has been reading for a while."""
        shown_from = time.monotonic() - WORTH_SHOWING_SECONDS
        slow = (watch for watch in self.watches if watch.is_reading_prompt and watch.began_at < shown_from)
        prompts = [prompt for watch in slow if (prompt := watch.reply.accumulator.progress)]
        if not prompts:
            return None
        total = sum(prompt.total - prompt.cache for prompt in prompts)
        done = sum(max(prompt.processed - prompt.cache, 0) for prompt in prompts)
        return Progress(f"The model is reading {total:,} tokens of prompt", done, total)

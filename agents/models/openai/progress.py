"""Tell a slow call from a stuck one, so that a call times out only when it stops advancing.

A call advances when the server reads more of its prompt, writes more of its reply, or sends its finish reason.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..profiles import Settings
from ..protocol import Progress
from .reply import Reply

USAGE_WAIT_SECONDS = 5  # How long to wait for the token counts, once a reply has its finish reason.
SHOW_PROGRESS_AFTER_SECONDS = 0.5


class ActiveCall:
    """A call in progress: how far it has got, and when it last advanced."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply
        self.began_at = time.monotonic()
        self.advanced_at = self.began_at
        self.position = (0, 0, False)  # Prompt tokens read, characters written, and whether it has finished.

    @property
    def is_reading_prompt(self) -> bool:
        """Whether the server has reported progress through the prompt, and has not begun the reply."""
        return self.reply.accumulator.prompt_progress is not None and not self.reply.length


class ProgressMonitor:
    """Tracks the calls in progress at one server, and says how long each has left before it times out."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # Whether the server works on one call while the others wait. If so, any call's advance counts for all of them.
        self.server_takes_turns = False
        self.advanced_at = 0.0  # When any call last advanced.
        self.active_calls: list[ActiveCall] = []

    @contextmanager
    def track(self, reply: Reply) -> Iterator[ActiveCall]:
        """Track the call that is writing this reply, until the block ends."""
        call = ActiveCall(reply)
        self.active_calls.append(call)
        try:
            yield call
        finally:
            self.active_calls.remove(call)

    def record_progress(self, call: ActiveCall) -> None:
        """Restart a call's timeout if its latest event advanced it."""
        accumulator = call.reply.accumulator
        tokens_read = accumulator.prompt_progress.processed if accumulator.prompt_progress else 0
        position = (tokens_read, call.reply.length, accumulator.finish_reason is not None)
        if position > call.position:
            call.position = position
            call.advanced_at = self.advanced_at = time.monotonic()

    def seconds_left(self, call: ActiveCall) -> float:
        """Return how much longer a call may go without advancing."""
        if call.reply.accumulator.finish_reason is not None:
            return call.advanced_at + min(self.settings.stall_seconds, USAGE_WAIT_SECONDS) - time.monotonic()
        advanced_at = call.advanced_at
        timeout = self.settings.stall_seconds if call.reply.length else self.settings.first_byte_seconds
        if self.server_takes_turns:
            advanced_at = max(advanced_at, self.advanced_at)
            if any(other.is_reading_prompt for other in self.active_calls):
                timeout = max(timeout, self.settings.first_byte_seconds)
        return advanced_at + timeout - time.monotonic()

    @property
    def progress(self) -> Progress | None:
        """How far the server is through the prompts that it has been reading for a while, not counting its cache."""
        cutoff = time.monotonic() - SHOW_PROGRESS_AFTER_SECONDS
        slow_calls = [call for call in self.active_calls if call.is_reading_prompt and call.began_at < cutoff]
        prompts = [prompt for call in slow_calls if (prompt := call.reply.accumulator.prompt_progress)]
        if not prompts:
            return None
        total = sum(prompt.total - prompt.cache for prompt in prompts)
        done = sum(max(prompt.processed - prompt.cache, 0) for prompt in prompts)
        return Progress(f"The model is reading {total:,} tokens of prompt", done, total)

"""Redraw streaming text at a steady pace, and less often when that would delay the keys.

Textual draws and handles input on one thread, and gives input no priority. A redraw on a plain timer makes every key
that arrives meanwhile wait, so three rules hold redraws back:

1. While someone types, there is one frame a second and not ten.
2. That frame is drawn just after a key's echo, which is when another key is least likely.
3. A frame is skipped while the thread is already busy, so that the first key after a pause is quick too.

Needed by the `keys` measure in tests/speed, which misses its target without either of the first two rules. Without the
third, a key pressed after a pause takes about four times as long while five lanes stream.
tests/tui/compat/test_frames.py holds all three.
"""

import asyncio
import time
from collections.abc import Callable
from typing import ClassVar

from textual.app import App
from textual.events import Event, Key
from textual.widget import Widget

FRAME_SECONDS = 0.1
MAX_SECONDS_BETWEEN_FRAMES = 1.0
TYPING_PAUSE_SECONDS = 0.25  # A longer pause than this means that typing has stopped.
ECHO_SECONDS = 0.015  # The time allowed for a key's effect to be drawn.
MAX_BUSY_SHARE = 0.6  # Of the time since the last frame, the share that the thread may have spent working.


class Typing:
    """Whether someone is typing, and the frames that are waiting for their next key."""

    ends_at = 0.0
    overdue_frames: ClassVar[set[Callable[[], None]]] = set()

    @classmethod
    def record_key(cls, key: Key) -> None:
        """Record a key press, and schedule any overdue frames to follow its echo."""
        if key.key in ("enter", "escape"):
            cls.ends_at = 0  # These keys send or stop something, and the user is now waiting to see the result.
        else:
            cls.ends_at = time.monotonic() + TYPING_PAUSE_SECONDS
        while cls.overdue_frames:
            asyncio.get_running_loop().call_later(ECHO_SECONDS, cls.overdue_frames.pop())

    @classmethod
    def in_progress(cls) -> bool:
        """Return whether someone is typing."""
        return time.monotonic() < cls.ends_at

    @classmethod
    async def wait_for_pause(cls) -> None:
        """Wait until nobody is typing, so that a dialog does not take the rest of a sentence."""
        while cls.in_progress():
            await asyncio.sleep(TYPING_PAUSE_SECONDS)


class TracksTyping(App[None]):
    """An app that reports each key to `Typing`."""

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key):
            Typing.record_key(event)
        await super().on_event(event)


class FramePacer:
    """Decides, at each tick of a timer, whether one widget is redrawn."""

    def __init__(self, widget: Widget, draw: Callable[[], object]) -> None:
        self.widget = widget
        self.draw = draw
        self.last_frame_at = 0.0
        self.cpu_at_last_frame = 0.0

    def tick(self) -> None:
        elapsed = time.monotonic() - self.last_frame_at
        overdue = elapsed >= MAX_SECONDS_BETWEEN_FRAMES
        if Typing.in_progress():
            if overdue:
                Typing.overdue_frames.add(self.queue_frame)
            return
        busy = time.thread_time() - self.cpu_at_last_frame > MAX_BUSY_SHARE * elapsed
        if overdue or not busy:
            self.draw_frame()

    def queue_frame(self) -> None:
        self.widget.call_later(self.draw_frame)

    def draw_frame(self) -> None:
        Typing.overdue_frames.discard(self.queue_frame)
        self.last_frame_at = time.monotonic()
        self.cpu_at_last_frame = time.thread_time()
        if self.widget.is_attached:
            self.draw()


def each_frame(widget: Widget, draw: Callable[[], object]) -> None:
    """Call `draw` up to ten times a second, for as long as the widget is mounted."""
    widget.set_interval(FRAME_SECONDS, FramePacer(widget, draw).tick)

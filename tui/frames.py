"""Redraw at a steady pace however fast text arrives, and more slowly when that would hold up the keys."""

import time
from collections.abc import Callable

from textual.events import Key
from textual.widget import Widget

FRAME_SECONDS, LONGEST_WAIT, TYPING_GAP = 0.1, 1.0, 0.25
BUSIEST = 0.6  # The share of the time since the last frame that the process may have spent working.


class Typing:
    until = 0.0

    @classmethod
    def note(cls, key: Key) -> None:
        """A key that sends or stops is one whose effect is being waited for."""
        cls.until = 0 if key.key in ("enter", "escape") else time.monotonic() + TYPING_GAP

    @classmethod
    def under_way(cls) -> bool:
        return time.monotonic() < cls.until


def each_frame(widget: Widget, draw: Callable[[], object]) -> None:
    drawn_at, worked = 0.0, 0.0

    def tick() -> None:
        nonlocal drawn_at, worked
        now = time.monotonic()
        in_the_way = Typing.under_way() or time.thread_time() - worked > BUSIEST * (now - drawn_at)
        if widget.is_attached and (not in_the_way or now - drawn_at >= LONGEST_WAIT):
            drawn_at, worked = now, time.thread_time()
            draw()

    widget.set_interval(FRAME_SECONDS, tick)

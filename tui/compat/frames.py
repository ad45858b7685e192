"""Redraw at a steady pace however fast text arrives, and more slowly when that would hold up the keys."""

import asyncio
import time
from collections.abc import Callable
from typing import ClassVar

from textual.events import Key
from textual.widget import Widget

FRAME_SECONDS, LONGEST_WAIT, TYPING_GAP, ECHO_SECONDS = 0.1, 1.0, 0.25, 0.015
BUSIEST = 0.6  # The share of the time since the last frame that the process may have spent working.


class Typing:
    """`overdue` are frames that wait for the next key's echo, which is when another key is least likely."""

    until = 0.0
    overdue: ClassVar[set[Callable[[], None]]] = set()

    @classmethod
    def note(cls, key: Key) -> None:
        """A key that sends or stops is one whose effect is being waited for."""
        cls.until = 0 if key.key in ("enter", "escape") else time.monotonic() + TYPING_GAP
        while cls.overdue:
            asyncio.get_running_loop().call_later(ECHO_SECONDS, cls.overdue.pop())

    @classmethod
    def under_way(cls) -> bool:
        return time.monotonic() < cls.until


def each_frame(widget: Widget, draw: Callable[[], object]) -> None:
    drawn_at, worked = 0.0, 0.0

    def frame() -> None:
        nonlocal drawn_at, worked
        Typing.overdue.discard(soon)
        drawn_at, worked = time.monotonic(), time.thread_time()
        if widget.is_attached:
            draw()

    def soon() -> None:
        widget.call_later(frame)

    def tick() -> None:
        waited = time.monotonic() - drawn_at
        if not Typing.under_way():
            if waited >= LONGEST_WAIT or time.thread_time() - worked <= BUSIEST * waited:
                frame()
        elif waited >= LONGEST_WAIT:
            Typing.overdue.add(soon)

    widget.set_interval(FRAME_SECONDS, tick)

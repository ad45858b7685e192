"""Give the app one key at a time, so that a burst of keys does what they would do if typed slowly.

A key bubbles up from the focused widget through the message queue of each ancestor, and Textual sends the next key
without waiting for it. So the keys that follow one that opens a dialog go to the screen under the dialog.

Here, keys wait in a queue. After each key a marker bubbles up the same way, and when it reaches the app the key has
been handled. A second marker then follows whatever messages the key set off. The next key is sent once that marker has
arrived and the focus has not moved meanwhile.

Needed by `test_a_burst_of_keys_does_what_they_would_do_one_by_one`. The special cases are held by
tests/tui/compat/test_keyboard.py.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from textual import on
from textual.app import App
from textual.events import Event, InputEvent, Key, Paste
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, TextArea

MARKER_TIMEOUT_SECONDS = 0.5
POLL_SECONDS = 0.01


class OneKeyAtATime(App[None]):
    """An app that holds back each key or paste until the one before it has taken effect."""

    class Marker(Message):
        """Bubbles from the focused widget to the app, behind every message that is already on that path."""

        def __init__(self) -> None:
            super().__init__()
            self.arrived = asyncio.Event()

    def __init__(self) -> None:
        super().__init__()
        self.queued_input: deque[Key | Paste] = deque()
        self.is_input_paused = False
        self.awaited_marker: OneKeyAtATime.Marker | None = None
        self.settled_focus: Widget | None = None  # The widget that the second marker was sent from.
        self.after_letter = False  # Whether the last key was a letter in a text box, with no marker behind it yet.

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key | Paste) and not event.is_forwarded:
            self.queued_input.append(event)
            await self.send_queued_input()
            return
        if isinstance(event, InputEvent) and not (self.is_running and self.screen.is_mounted):
            return  # The key or click is late: the app is closing, or a screen that it was not meant for is opening.
        await super().on_event(event)

    @on(Marker)
    async def resume_after_marker(self, marker: Marker) -> None:
        marker.arrived.set()
        if marker is self.awaited_marker:
            self.awaited_marker = None
            await self.send_queued_input()

    @property
    def can_send_input(self) -> bool:
        is_closing = self.return_code is not None or not self.screen_stack
        return not (is_closing or self.awaited_marker or self.is_input_paused)

    async def send_queued_input(self) -> None:
        """Send keys until there are none left, or until a marker must be waited for."""
        while self.queued_input and self.can_send_input:
            focus = self.focused or self.screen
            is_letter = is_letter_in_text_box(self.queued_input[0], focus)
            if self.after_letter and not (is_letter and focus is self.settled_focus):
                self.send_first_marker(focus)
            elif focus is not self.settled_focus:
                self.send_second_marker(focus)
            else:
                await self.send_input(self.queued_input.popleft())
                # A letter cannot move the focus, so a run of letters needs no markers, which would slow typing.
                self.after_letter = is_letter
                if not is_letter:
                    self.send_first_marker(focus)

    async def send_input(self, event: Key | Paste) -> None:
        """Hand one key or paste to Textual."""
        await super().on_event(event)

    async def wait_for_queued_input(self) -> None:
        """Wait until every key that has been pressed has been sent."""
        while self.queued_input:
            await asyncio.sleep(POLL_SECONDS)

    @asynccontextmanager
    async def pausing_input(self) -> AsyncIterator[None]:
        """Wait for the keys that have been sent to take effect, and send no more until a block has ended."""
        self.is_input_paused = True
        try:
            for send_marker in (self.send_first_marker, self.send_second_marker):
                send_marker(self.focused or self.screen)
                assert self.awaited_marker
                await self.awaited_marker.arrived.wait()
            yield
        finally:
            self.is_input_paused = False
            self.call_later(self.send_queued_input)

    def send_first_marker(self, focus: Widget) -> None:
        """Wait for the keys that have been sent to be handled."""
        self.settled_focus = None
        self.after_letter = False
        self.send_marker(focus)

    def send_second_marker(self, focus: Widget) -> None:
        """Wait for the messages that those keys set off, which were queued behind the first marker."""
        self.settled_focus = focus
        self.send_marker(focus)

    def send_marker(self, focus: Widget) -> None:
        self.awaited_marker = self.Marker()
        focus.post_message(self.awaited_marker)
        # A marker is lost if a widget on its path is removed, so after a while it is also posted straight to the app.
        asyncio.get_running_loop().call_later(MARKER_TIMEOUT_SECONDS, self.post_message, self.awaited_marker)


def is_letter_in_text_box(event: Key | Paste, focus: Widget) -> bool:
    """Return whether the event only types a printable character into the focused text box."""
    return isinstance(event, Key) and event.is_printable and isinstance(focus, Input | TextArea)

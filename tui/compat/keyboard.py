"""Give the app one key at a time, so that a burst of them does what they would do if typed slowly."""

import asyncio
from collections import deque

from textual import on
from textual.app import App
from textual.events import Event, Key, Paste
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, TextArea

LOST_AFTER = 0.5  # A marker is lost if its screen closes under it.


class OneKeyAtATime(App[None]):
    """A key rises from the focus through each widget's queue, and Textual sends the next without waiting for it.

    Here a marker follows it. The next key goes once a marker has come back and found the focus where it left it.
    Letters `typed` in a box need none between them.
    """

    class Marker(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.held: deque[Key | Paste] = deque()
        self.marker: Message | None = None
        self.ready: Widget | None = None
        self.typed = False

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key | Paste) and not event.is_forwarded:
            self.held.append(event)
            await self.go_on()
        elif self.screen_stack or not isinstance(event, Key):  # One may still be on its way when the app closes.
            await super().on_event(event)

    @on(Marker)
    async def came_back(self, marker: Marker) -> None:
        if marker is self.marker:
            await asyncio.sleep(0)  # For any worker that the key has started.
            self.marker = None
            await self.go_on()

    async def go_on(self) -> None:
        while self.held and self.screen_stack and not self.marker:
            focus, key = self.focused or self.screen, self.held[0]
            letter = isinstance(key, Key) and key.is_printable and isinstance(focus, Input | TextArea)
            if focus is self.ready and (letter or not self.typed):
                await super().on_event(self.held.popleft())
                self.typed = letter
                if not letter:
                    self.send_marker(focus, last=False)
            else:
                self.send_marker(focus, last=not self.typed)

    def send_marker(self, focus: Widget, last: bool) -> None:
        """What a key sets off is queued behind the first marker to follow it, so that one is never the last."""
        self.marker, self.ready, self.typed = self.Marker(), focus if last else None, False
        focus.post_message(self.marker)
        asyncio.get_running_loop().call_later(LOST_AFTER, self.post_message, self.marker)

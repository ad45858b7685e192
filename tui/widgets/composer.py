"""Where the customer types: a box that grows with its text."""

from dataclasses import dataclass

from rich.text import Text
from textual.events import Key
from textual.message import Message
from textual.widgets import TextArea

from ...transcripts.display.text import safe
from .keys import hints


class Composer(TextArea):
    @dataclass
    class Sent(Message):
        text: str

    class Nudged(Message):
        """Enter in an empty box."""

    def __init__(self) -> None:
        super().__init__(highlight_cursor_line=False)
        self.labels = ("", "", "")

    def on_key(self, event: Key) -> None:
        """Not bindings, which would overtake keys still in the queue when someone types fast."""
        if event.key in ("enter", "ctrl+j"):
            event.stop()
            event.prevent_default()
            if event.key == "ctrl+j":
                self.replace("\n", *self.selection, maintain_selection_offset=False)
            elif self.text.strip():
                self.post_message(self.Sent(self.draft))
                self.clear()
            else:
                self.post_message(self.Nudged())

    @property
    def draft(self) -> str:
        return "\n".join(self.document.lines)

    def label(self, title: str, placeholder: str, keys: str) -> None:
        """Setting a border's title repaints the box, even when it is the same."""
        if (title, placeholder, keys) != self.labels:
            self.border_title, self.placeholder, _ = self.labels = (title, placeholder, keys)
            self.on_resize()

    def on_resize(self) -> None:
        if keys := self.labels[-1]:
            self.border_subtitle = hints(keys, self.outer_size.width - 6)

    def restore(self, text: str) -> None:
        """Put a message back in the box, ahead of anything typed since."""
        self.insert(f"{text}\n" if self.text and text else text, (0, 0))
        self.move_cursor(self.document.end)

    def get_line(self, line_index: int) -> Text:
        return Text(safe(self.document.get_line(line_index)), end="", no_wrap=True)

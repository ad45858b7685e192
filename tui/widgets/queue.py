"""The messages that were entered during a turn, and wait above the message box for it to end."""

from textual.content import Content

from ...transcripts.display.text import one_line
from .label import Label, lines, quiet

MAX_SHOWN = 3


class MessageQueue(Label):
    """Holds the waiting messages, oldest first, and shows the first few. It is hidden while there are none."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []

    def add(self, message: str) -> None:
        self.messages.append(message)
        self.draw()

    def take_next(self) -> str:
        """Remove and return the oldest message."""
        message = self.messages.pop(0)
        self.draw()
        return message

    def take_all(self) -> list[str]:
        """Remove and return every message."""
        messages = self.messages
        self.messages = []
        self.draw()
        return messages

    def draw(self) -> None:
        rows = [quiet("queued  ") + Content(one_line(message)) for message in self.messages[:MAX_SHOWN]]
        if len(self.messages) > MAX_SHOWN:
            rows.append(quiet(f"        and {len(self.messages) - MAX_SHOWN} more"))
        self.show(lines(*rows))

"""The message box at the bottom of the chat."""

from dataclasses import dataclass

from rich.text import Text
from textual.events import Key, Paste
from textual.message import Message

from ...transcripts.display.text import safe
from ..slash import escape_message, unescape_message
from .command_box import CommandBox
from .keys import BORDER_MARGIN, border_hints

ARROW_STEPS = {"up": -1, "left": -1, "down": 1, "right": 1}


class Composer(CommandBox):
    """A text box that grows with its text. Enter sends the message or runs the command, and ctrl+j starts a line."""

    @dataclass
    class Sent(Message):
        """Enter was pressed with a message in the box."""

        text: str

    class EmptyEnter(Message):
        """Enter was pressed in an empty box."""

    @dataclass
    class EmptyArrow(Message):
        """An arrow key was pressed in an empty box. `step` is -1 for up or left, and 1 for down or right."""

        step: int

    def __init__(self) -> None:
        super().__init__()
        self.title_text = ""
        self.key_hints = ""

    def on_key(self, event: Key) -> None:
        """Handle the box's own keys. As priority bindings, they would overtake letters that are still queued."""
        if event.is_printable:
            return
        if self.handle_menu_key(event) or self.handle_message_key(event):
            event.stop()
            event.prevent_default()

    def handle_message_key(self, event: Key) -> bool:
        """Act on enter, ctrl+j or an arrow in an empty box, and return whether the key was one of those."""
        if event.key == "enter":
            self.submit()
        elif event.key == "ctrl+j":
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif event.key in ARROW_STEPS and not self.text:
            self.post_message(self.EmptyArrow(ARROW_STEPS[event.key]))
        else:
            return False
        return True

    def submit(self) -> None:
        if self.holds_command:
            self.run_command()
        elif self.text.strip():
            self.post_message(self.Sent(self.message))
            self.clear()
        else:
            self.post_message(self.EmptyEnter())

    def capture(self, event: Key | Paste) -> None:
        """Take the focus and the text of a key or a paste that went elsewhere, so that typing always lands here."""
        if isinstance(event, Paste):
            text = None if self.screen.focused is self else event.text  # A paste bubbles up even once it is inserted.
        else:
            text = event.character if event.is_printable else None
        if text and self.display:
            event.stop()  # Otherwise a slash would also open the palette.
            self.screen.set_focus(self)
            self.insert(text)

    @property
    def message(self) -> str:
        """The message that the draft would send, which is empty if the draft is a command."""
        return "" if self.holds_command else unescape_message(self.draft)

    def set_labels(self, title: str, placeholder: str, key_hints: str) -> None:
        """Set the top border's title, the placeholder, and the key hints on the bottom border."""
        if (title, placeholder, key_hints) == (self.title_text, self.placeholder, self.key_hints):
            return  # Setting a border's title repaints the box, even when the title is the same.
        self.title_text = title
        self.key_hints = key_hints
        self.border_title = title
        self.placeholder = placeholder
        self.draw_key_hints()

    def on_resize(self) -> None:
        self.draw_key_hints()

    def draw_key_hints(self) -> None:
        if self.key_hints:
            self.border_subtitle = border_hints(self.key_hints, self.outer_size.width - BORDER_MARGIN)

    def restore(self, text: str) -> None:
        """Put a message back in the box, ahead of anything that has been typed since."""
        separator = "\n" if self.text and text else ""
        self.insert(escape_message(text) + separator, (0, 0))
        self.move_cursor(self.document.end)

    def get_line(self, line_index: int) -> Text:
        """Return a line to draw, with its control characters made harmless. The draft itself keeps them."""
        return Text(safe(self.document.get_line(line_index)), end="", no_wrap=True)

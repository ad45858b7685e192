"""A one-line text box."""

from textual.events import Paste
from textual.widgets import Input

from ...transcripts.display.text import one_line


class LineInput(Input):
    """An `Input` into which any text can be pasted."""

    def on_paste(self, event: Paste) -> None:
        """Insert the whole paste as one harmless line. Textual's `Input` would keep only its first line."""
        event.stop()
        event.prevent_default()
        self.replace(one_line(event.text), *self.selection)

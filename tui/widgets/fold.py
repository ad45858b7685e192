"""A line of the chat that expands to show details."""

from collections.abc import Callable, Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content

from .label import lines, quiet
from .long_text import LongText


class Fold(LongText, can_focus=True):
    """A headline that expands and collapses with enter or a click."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "toggle_details", "open", show=False)]

    def __init__(self) -> None:
        super().__init__()
        self.expanded = False
        self.headline = Content()
        self.get_details: Callable[[], Iterable[Content]] = tuple

    def set_text(self, headline: Content, get_details: Callable[[], Iterable[Content]]) -> None:
        """Set what the line shows. `get_details` is called only while it is expanded."""
        self.headline = headline
        self.get_details = get_details
        self.redraw()

    def redraw(self) -> None:
        if self.expanded:
            self.show(lines(quiet("▾ ") + self.headline, *self.get_details()))
        else:
            self.show(quiet("▸ ") + self.headline)

    def action_toggle_details(self) -> None:
        self.expanded = not self.expanded
        self.set_class(self.expanded, "open")
        # A chat that stayed anchored to its end would push this line out of view as it expands.
        self.query_ancestor(VerticalScroll).release_anchor()
        self.redraw()
        self.call_after_refresh(self.scroll_visible, animate=False)

    def on_click(self) -> None:
        if not self.text_selection:
            self.action_toggle_details()

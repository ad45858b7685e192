"""The page keys, for screens and dialogs that hold something long to read."""

from typing import ClassVar, TypeVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from .compat.closable import Closable

T = TypeVar("T")


class PagedScreen(Closable[T]):
    """A screen whose `page` widget scrolls by the page keys, wherever the focus is."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", "page up", show=False, priority=True),
        Binding("pagedown", "page(1)", "scroll", priority=True),
    ]
    page: Widget

    def action_page(self, direction: int) -> None:
        self.page.scroll_relative(y=direction * (self.page.size.height - 1), animate=False)

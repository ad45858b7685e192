"""What every screen and dialog does about closing, and those with a page to read do about scrolling."""

from typing import ClassVar, TypeVar

from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widget import Widget

T = TypeVar("T")


class Closable(Screen[T]):
    """Textual closes whichever screen is on top. When keys come quickly, that may no longer be this one."""

    def dismiss(self, result: T | None = None) -> AwaitComplete:
        return super().dismiss(result) if self.is_active else AwaitComplete()


class Paged(Closable[T]):
    """Its `page` scrolls by the page keys, wherever the focus is."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", "page up", show=False, priority=True),
        Binding("pagedown", "page(1)", "scroll", priority=True),
    ]
    page: Widget

    def action_page(self, direction: int) -> None:
        self.page.scroll_relative(y=direction * (self.page.size.height - 1), animate=False)

"""Base classes for screens and dialogs: one that closes safely, and one that also scrolls by the page keys."""

from typing import ClassVar, TypeVar

from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widget import Widget

T = TypeVar("T")


class Closable(Screen[T]):
    """A screen that ignores `dismiss` unless it is on top.

    Textual's `dismiss` closes whichever screen is on top, so a dialog that is dismissed twice closes the screen under
    it too, or ends the app.

    Needed by `test_two_enters_at_once_close_a_dialog_only_once`.
    """

    def dismiss(self, result: T | None = None) -> AwaitComplete:
        if not self.is_active:
            return AwaitComplete()
        return super().dismiss(result)


class Paged(Closable[T]):
    """A screen whose `page` widget scrolls by the page keys, wherever the focus is."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", "page up", show=False, priority=True),
        Binding("pagedown", "page(1)", "scroll", priority=True),
    ]
    page: Widget

    def action_page(self, direction: int) -> None:
        self.page.scroll_relative(y=direction * (self.page.size.height - 1), animate=False)

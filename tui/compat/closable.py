"""Close a screen only once."""

from typing import TypeVar

from textual.await_complete import AwaitComplete
from textual.screen import Screen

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

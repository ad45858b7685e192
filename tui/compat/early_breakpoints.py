"""Give a screen its `narrow` or `wide` class, and the like, before it is first drawn.

Textual sets them after the first layout, so the first frame is laid out for no size and then jumps.

Needed by `test_the_draft_and_its_cursor_stay_and_nothing_moves`.
"""

from typing import TypeVar

from textual.screen import Screen

T = TypeVar("T")


class EarlyBreakpoints(Screen[T]):
    """A screen that takes the classes for the terminal's size before its widgets are made."""

    def on_compose(self) -> None:
        width, height = self.app.size
        horizontal = self._get_breakpoint_classes(width, self.app.HORIZONTAL_BREAKPOINTS or [])
        vertical = self._get_breakpoint_classes(height, self.app.VERTICAL_BREAKPOINTS or [])
        self.add_class(*horizontal, *vertical, update=False)

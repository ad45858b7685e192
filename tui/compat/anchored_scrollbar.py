"""Repaint the scrollbar of a container that follows its own end.

Textual moves an anchored container, and its scrollbar's position, while it lays out the screen. It does so without
asking for a repaint, so the thumb can stay where it was last drawn.

Needed by tests/tui/compat/test_anchored_scrollbar.py.
"""

from textual.containers import VerticalScroll
from textual.geometry import Size
from textual.layout import DockArrangeResult


class AnchoredScroll(VerticalScroll):
    """A scrolling container whose thumb keeps up with its anchor."""

    painted_position = 0.0

    def arrange(self, size: Size, optimal: bool = False) -> DockArrangeResult:
        if self.is_anchored:
            self.call_later(self.repaint_moved_thumb)  # The position is set just after this method returns.
        return super().arrange(size, optimal)

    def repaint_moved_thumb(self) -> None:
        if self.show_vertical_scrollbar and self.vertical_scrollbar.position != self.painted_position:
            self.painted_position = self.vertical_scrollbar.position
            self.vertical_scrollbar.refresh()

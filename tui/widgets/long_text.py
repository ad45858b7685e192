"""A widget for styled text of any length, such as a request or a tool's result."""

from collections.abc import Iterable
from typing import NamedTuple

from textual.content import Content
from textual.geometry import Region, Size
from textual.selection import Selection
from textual.strip import Strip
from textual.style import Style
from textual.visual import Visual
from textual.widget import Widget

from .wrapping import wrap


class Row(NamedTuple):
    """A row on the screen: the index of its line, and where it starts and ends in that line."""

    line: int
    start: int
    end: int


class LongText(Widget):
    """Selectable text that is hidden while empty. Unlike a `Label`, it paints only the rows that are in view."""

    DEFAULT_CSS = "LongText { height: auto; }"

    def __init__(self, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.auto_links = False
        self.display = False
        self.shown: Content | None = None  # None unless the text was given to `show`.
        self.lines: list[Content] = []
        self.wrapped_width: int | None = None
        self.wrapped_rows: list[Row] = []

    def show(self, content: Content) -> None:
        """Replace the text."""
        if self.shown is None or not content.is_same(self.shown):
            self.show_lines(content.split(allow_blank=True) if content else [])
            self.shown = content

    def show_lines(self, lines: Iterable[Content]) -> None:
        """Replace the lines. If they wrap as they did before, only those that differ are painted again."""
        old_lines = self.lines
        old_rows = self.wrapped_rows
        width = self.wrapped_width
        self.shown = None
        self.lines = [line.expand_tabs() for line in lines]
        self.wrapped_width = None
        self.display = bool(self.lines)
        if not width or len(self.lines) != len(old_lines) or self.rows(width) != old_rows:
            self.refresh(layout=True)
            return
        changed = {index for index, line in enumerate(self.lines) if not line.is_same(old_lines[index])}
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y, row in enumerate(old_rows) if row.line in changed))

    def rows(self, width: int) -> list[Row]:
        """Return the rows that the text wraps to at a width."""
        if width != self.wrapped_width:
            self.wrapped_width = width
            self.wrapped_rows = [
                Row(index, *span) for index, line in enumerate(self.lines) for span in wrap(line.plain, width)
            ]
        return self.wrapped_rows

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.rows(width))

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        rows = self.rows(width)
        if y >= len(rows) or width == 0:
            return Strip.blank(width, self.visual_style.rich_style)
        row = rows[y]
        content = self.with_selection(self.lines[row.line][row.start : row.end], row)
        [strip] = Visual.to_strips(self, content, width, 1, self.visual_style, apply_selection=False, pad=True)
        return strip.apply_offsets(row.start, row.line)

    def with_selection(self, content: Content, row: Row) -> Content:
        """Return a row's text with any selected part highlighted."""
        span = self.text_selection.get_span(row.line) if self.text_selection else None
        if not span:
            return content
        start, end = span
        style = Style.from_styles(self.screen.get_component_styles("screen--selection"))
        return content.stylize(style, max(start - row.start, 0), None if end == -1 else max(end - row.start, 0))

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        return selection.extract("\n".join(line.plain for line in self.lines)), "\n"

    def selection_updated(self, selection: Selection | None) -> None:
        self.refresh()

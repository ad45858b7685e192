"""Markdown that stays cheap while it grows: finished blocks are drawn once, and only lines in view are painted."""

from rich.style import Style
from rich.text import Text
from textual.geometry import Region, Size
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget


class Prose(Widget):
    """`settled` has the lines of the first `taken` characters, at the width `drawn_at`."""

    def __init__(self) -> None:
        super().__init__()
        self.source, self.taken, self.drawn_at = "", 0, 0
        self.base = Style()
        self.settled: list[Text] = []
        self.drawn: list[Text] | None = []

    def show(self, source: str) -> None:
        self.display = bool(source)
        if source != self.source:
            if not source.startswith(self.source[: self.taken]):
                self.settled, self.taken = [], 0
            height, self.source, self.drawn = len(self.drawn or ()), source, None
            self.refresh(layout=not self.drawn_at or len(self.lines(self.drawn_at)) != height)

    def lines(self, width: int) -> list[Text]:
        from .markdown import finished, markdown  # The first frame has no Markdown, and need not wait for this.

        if width != self.drawn_at:
            self.settled, self.taken, self.drawn, self.drawn_at = [], 0, None, width
        if self.drawn is None:
            if done := finished(self.source[self.taken :]):
                self.settled += [*markdown(done, width), Text()]
                self.taken += len(done)
            self.drawn = self.settled + markdown(self.source[self.taken :], width)
        return self.drawn

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.lines(width))

    def render_lines(self, crop: Region) -> list[Strip]:
        self.base = self.rich_style
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        lines = self.lines(self.size.width)
        line = lines[y].copy() if y < len(lines) else Text()
        if self.text_selection and (span := self.text_selection.get_span(y)):
            style = self.screen.get_component_rich_style("screen--selection")
            line.stylize(style, span[0], None if span[1] == -1 else span[1])
        line.pad_right(self.size.width - line.cell_len)
        line.stylize_before(self.base)
        return Strip(line.render(self.app.console)).apply_offsets(0, y)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        return selection.extract("\n".join(line.plain for line in self.lines(self.size.width))), "\n"

    def selection_updated(self, selection: Selection | None) -> None:
        self.refresh()

"""A widget for Markdown that stays cheap to redraw while it streams in."""

from rich.style import Style
from rich.text import Text
from textual.geometry import Region, Size
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget


class Prose(Widget):
    """Selectable Markdown. Finished blocks are rendered only once, and only the lines in view are painted."""

    def __init__(self) -> None:
        super().__init__()
        self.source = ""
        self.base_style = Style()
        self.rendered_width = 0
        self.finished_length = 0  # How many characters at the start of `source` are in finished blocks.
        self.finished_lines: list[Text] = []
        self.all_lines: list[Text] | None = []  # None when they must be rendered again.

    def show(self, source: str) -> None:
        """Replace the Markdown, or hide the widget if there is none."""
        self.display = bool(source)
        if source == self.source:
            return
        if not source.startswith(self.source[: self.finished_length]):
            self.forget_finished_blocks()
        old_height = len(self.all_lines or ())
        self.source = source
        self.all_lines = None
        needs_layout = not self.rendered_width or len(self.lines(self.rendered_width)) != old_height
        self.refresh(layout=needs_layout)

    def forget_finished_blocks(self) -> None:
        self.finished_lines = []
        self.finished_length = 0

    def lines(self, width: int) -> list[Text]:
        """Return all the lines at a width, rendering only what may have changed."""
        # The first frame has no Markdown, and need not wait for this import.
        from .markdown import finished_blocks, render_markdown

        if width != self.rendered_width:
            self.forget_finished_blocks()
            self.all_lines = None
            self.rendered_width = width
        if self.all_lines is None:
            newly_finished = finished_blocks(self.source[self.finished_length :])
            if newly_finished:
                self.finished_lines += [*render_markdown(newly_finished, width), Text()]
                self.finished_length += len(newly_finished)
            self.all_lines = self.finished_lines + render_markdown(self.source[self.finished_length :], width)
        return self.all_lines

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.lines(width))

    def render_lines(self, crop: Region) -> list[Strip]:
        self.base_style = self.rich_style  # It is slow to work out, so that is done once for all the lines.
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        lines = self.lines(self.size.width)
        line = lines[y].copy() if y < len(lines) else Text()
        self.highlight_selection(line, y)
        line.pad_right(self.size.width - line.cell_len)
        line.stylize_before(self.base_style)
        return Strip(line.render(self.app.console)).apply_offsets(0, y)

    def highlight_selection(self, line: Text, y: int) -> None:
        span = self.text_selection.get_span(y) if self.text_selection else None
        if span:
            start, end = span
            style = self.screen.get_component_rich_style("screen--selection")
            line.stylize(style, start, None if end == -1 else end)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        plain_text = "\n".join(line.plain for line in self.lines(self.size.width))
        return selection.extract(plain_text), "\n"

    def selection_updated(self, selection: Selection | None) -> None:
        self.refresh()

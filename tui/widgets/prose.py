"""A widget for Markdown that stays cheap to redraw while it streams in."""

from rich.style import Style
from rich.text import Text
from textual.geometry import Region, Size
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from ...transcripts.display.text import safe
from .wrapping import wrap

# An unfinished block, such as a list, is formatted again for each frame until it has this many characters. After that
# it is formatted only when it has grown by a half, and its newest text is shown plain meanwhile.
LONG_BLOCK_LENGTH = 4000
LONG_BLOCK_GROWTH = 1.5


class Prose(Widget):
    """Selectable Markdown. Finished blocks are rendered only once, and only the lines in view are painted."""

    def __init__(self) -> None:
        super().__init__()
        self.source = ""
        self.is_streaming = False
        self.base_style = Style()
        self.rendered_width = 0
        self.finished_length = 0  # How many characters at the start of `source` are in finished blocks.
        self.finished_lines: list[Text] = []
        self.formatted_length = 0  # How many are in those blocks, or in the part of the next that has been formatted.
        self.formatted_lines: list[Text] = []
        self.all_lines: list[Text] | None = []  # None when they must be rendered again.

    def show(self, source: str, is_streaming: bool = False) -> None:
        """Replace the Markdown, or hide the widget if there is none. If it `is_streaming`, more is to come."""
        self.display = bool(source)
        if (source, is_streaming) == (self.source, self.is_streaming):
            return
        if not source.startswith(self.source[: self.formatted_length]):
            self.forget_formatting()
        old_height = len(self.all_lines or ())
        self.source = source
        self.is_streaming = is_streaming
        self.all_lines = None
        needs_layout = not self.rendered_width or len(self.lines(self.rendered_width)) != old_height
        self.refresh(layout=needs_layout)

    def forget_formatting(self) -> None:
        self.finished_lines = []
        self.finished_length = 0
        self.formatted_length = 0

    def lines(self, width: int) -> list[Text]:
        """Return all the lines at a width, rendering only what may have changed."""
        if width != self.rendered_width:
            self.forget_formatting()
            self.all_lines = None
            self.rendered_width = width
        if self.all_lines is None:
            if not self.can_put_off_formatting():
                self.format(width)
            self.all_lines = self.formatted_lines + plain_lines(self.source[self.formatted_length :], width)
        return self.all_lines

    def can_put_off_formatting(self) -> bool:
        """Return whether a long block is streaming in, and has grown little since it was last formatted."""
        formatted = self.formatted_length - self.finished_length
        unfinished = len(self.source) - self.finished_length
        return self.is_streaming and formatted > LONG_BLOCK_LENGTH and unfinished < formatted * LONG_BLOCK_GROWTH

    def format(self, width: int) -> None:
        """Render all that follows the finished blocks, and keep any more blocks that are now finished."""
        # The first frame has no Markdown, and need not wait for this import.
        from .markdown import finished_blocks, render_markdown

        newly_finished = finished_blocks(self.source[self.finished_length :]) if self.is_streaming else ""
        if newly_finished:
            self.finished_lines += [*render_markdown(newly_finished, width), Text()]
            self.finished_length += len(newly_finished)
        self.formatted_lines = self.finished_lines + render_markdown(self.source[self.finished_length :], width)
        self.formatted_length = len(self.source)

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


def plain_lines(source: str, width: int) -> list[Text]:
    """Return Markdown as it was written, in lines of at most `width` cells."""
    lines = safe(source).expandtabs().splitlines()
    return [Text(line[start:end]) for line in lines for start, end in wrap(line, width)]

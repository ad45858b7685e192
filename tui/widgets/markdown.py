"""Render a model's Markdown as selectable lines of text, with nothing left out and nothing to click."""

from collections.abc import Iterator
from typing import ClassVar

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, ListItem, Markdown, MarkdownElement, TableElement
from rich.padding import Padding
from rich.segment import Segment
from rich.table import Column, Table
from rich.text import Text
from rich.theme import Theme

from ...transcripts.display.markdown import parse

MIN_WIDTH = 8
MIN_COLUMN_WIDTH = 10

# Rich's own styles have fixed colours, which would not follow the app's theme.
BOLD_ELEMENTS = ("h1", "h2", "h3", "h4", "h5", "h6", "code", "table.header")
DIM_ELEMENTS = ("item.bullet", "hr", "table.border")
PLAIN_ELEMENTS = ("block_quote", "code_block", "item.number", "list")
STYLES = {
    **{f"markdown.{element}": "bold" for element in BOLD_ELEMENTS},
    **{f"markdown.{element}": "dim" for element in DIM_ELEMENTS},
    **{f"markdown.{element}": "none" for element in PLAIN_ELEMENTS},
}
CONSOLE = Console(theme=Theme(STYLES), color_system=None, highlight=False, markup=False, emoji=False)


class LeftAlignedHeading(Heading):
    """A heading that is never centred."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class PlainCodeBlock(CodeBlock):
    """A code block that is indented, with no syntax highlighting."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Padding(Text(str(self.text).rstrip()), (0, 0, 0, 2))


class WrappingTable(TableElement):
    """A table whose narrow columns wrap, where Rich would cut figures short. If even that won't fit, it is a list."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        headings = [cell.content for cell in self.header.row.cells] if self.header and self.header.row else []
        if self.body and options.max_width < MIN_COLUMN_WIDTH * len(headings):
            yield from self.as_list(headings)
            return
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table

    def as_list(self, headings: list[Text]) -> Iterator[Text]:
        """Yield each cell on a line of its own after its heading, with a blank line after each row."""
        assert self.body is not None
        for row in self.body.rows:
            for heading, cell in zip(headings, row.cells, strict=False):
                yield Text.assemble((heading.plain, "dim"), " ", cell.content)
            yield Text()


class DottedListItem(ListItem):
    """A list item that keeps the dot after its number, which Rich drops."""

    def render_number(self, console: Console, options: ConsoleOptions, number: int, last_number: int) -> RenderResult:
        item = Table.grid(Column(width=len(str(last_number)) + 3), Column(overflow="fold"))
        item.add_row(Text(f" {number}."), self.elements)
        yield item


class ModelMarkdown(Markdown):
    """Rich's Markdown with the elements above, and with Kestrel's parser, which keeps tags and links as text."""

    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "heading_open": LeftAlignedHeading,
        "fence": PlainCodeBlock,
        "code_block": PlainCodeBlock,
        "table_open": WrappingTable,
        "list_item_open": DottedListItem,
    }

    def __init__(self, source: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = parse(source)


def render_markdown(source: str, width: int) -> list[Text]:
    """Render Markdown as lines of at most `width` cells, with no blank line at the start or the end."""
    options = CONSOLE.options.update_width(max(width, MIN_WIDTH))
    lines = [join_segments(segments) for segments in CONSOLE.render_lines(ModelMarkdown(source), options, pad=False)]
    non_blank = [index for index, line in enumerate(lines) if line]
    return lines[non_blank[0] : non_blank[-1] + 1] if non_blank else []


def join_segments(segments: list[Segment]) -> Text:
    """Return a rendered line as styled text, without its trailing spaces."""
    line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
    line.rstrip()
    return line


def finished_blocks(source: str) -> str:
    """Return the leading blocks of streaming Markdown that no later text can change.

    A block is finished once another has certainly begun after it. That is not certain on the last line, unless it
    starts with a letter: "1" may yet become "1. two", and so continue the list above it.
    """
    if "\n\n" not in source:
        return ""
    lines = source.split("\n")
    last_line = len(lines) - 1
    block_starts = [token.map[0] for token in parse(source) if token.level == 0 and token.map]
    certain_starts = [start for start in block_starts[1:] if start < last_line or lines[start][:1].isalpha()]
    if not certain_starts:
        return ""
    return "\n".join(lines[: certain_starts[-1]]) + "\n"

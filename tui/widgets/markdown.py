"""Draw a model's Markdown as selectable text, with nothing swallowed and nothing to click."""

from typing import ClassVar

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, ListItem, Markdown, MarkdownElement, TableElement
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text
from rich.theme import Theme

from ...transcripts.display.markdown import parse

NARROWEST_COLUMN = 10
BOLD = ("h1", "h2", "h3", "h4", "h5", "h6", "code", "table.header")
DIM = ("item.bullet", "hr", "table.border")
PLAIN = ("block_quote", "code_block", "item.number", "list")
STYLES = {
    f"markdown.{name}": style for style, names in (("bold", BOLD), ("dim", DIM), ("none", PLAIN)) for name in names
}
CONSOLE = Console(theme=Theme(STYLES), color_system=None, highlight=False, markup=False, emoji=False)


class LeftHeading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class PlainCode(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Padding(Text(str(self.text).rstrip()), (0, 0, 0, 2))


class FoldingTable(TableElement):
    """A narrow column wraps its figures, where Rich would cut them short. With no room for that, rows are listed."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        headings = [cell.content for cell in self.header.row.cells] if self.header and self.header.row else []
        if self.body and options.max_width < NARROWEST_COLUMN * len(headings):
            for row in self.body.rows:
                yield from (
                    Text.assemble((name.plain, "dim"), " ", cell.content)
                    for name, cell in zip(headings, row.cells, strict=False)
                )
                yield Text()
            return
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class DottedItem(ListItem):
    def render_number(self, console: Console, options: ConsoleOptions, number: int, last_number: int) -> RenderResult:
        item = Table.grid(Column(width=len(str(last_number)) + 3), Column(overflow="fold"))
        item.add_row(Text(f" {number}."), self.elements)
        yield item


class ModelMarkdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "heading_open": LeftHeading,
        "fence": PlainCode,
        "code_block": PlainCode,
        "table_open": FoldingTable,
        "list_item_open": DottedItem,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = parse(text)


def markdown(text: str, width: int) -> list[Text]:
    lines = CONSOLE.render_lines(ModelMarkdown(text), CONSOLE.options.update_width(max(width, 8)), pad=False)
    drawn = [Text.assemble(*((segment.text, segment.style or "") for segment in line)) for line in lines]
    for line in drawn:
        line.rstrip()
    written = [place for place, line in enumerate(drawn) if line]
    return drawn[written[0] : written[-1] + 1] if written else []


def finished(text: str) -> str:
    """The blocks that no text to come can change: those before one that cannot turn out to be more of a list."""
    lines = text.split("\n")
    starts = [block.map[0] for block in parse(text) if block.level == 0 and block.map] if "\n\n" in text else []
    sure = [start for start in starts[1:] if start < len(lines) - 1 or lines[start][:1].isalpha()]
    return "\n".join(lines[: sure[-1]]) + "\n" if sure else ""

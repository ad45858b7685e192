"""Draw a model's Markdown as selectable text, with nothing swallowed and nothing to click."""

from typing import ClassVar

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement, TableElement
from rich.padding import Padding
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from ..transcripts.markup import parse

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
    """A narrow column wraps its figures, where Rich would cut them short."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class Prose(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "heading_open": LeftHeading,
        "fence": PlainCode,
        "code_block": PlainCode,
        "table_open": FoldingTable,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = parse(text)


def markdown(text: str, width: int) -> list[Text]:
    lines = CONSOLE.render_lines(Prose(text), CONSOLE.options.update_width(max(width, 8)), pad=False)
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

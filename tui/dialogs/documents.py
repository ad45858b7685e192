"""Read one of a set of documents, such as the agents' system prompts or the policies."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content

from ...frozen import Frozen
from ...transcripts.display.text import one_line, safe
from ..widgets.label import Label
from ..widgets.long_text import LongText
from ..widgets.prose import Prose
from .dialog import Dialog


class Document(Frozen):
    """A text to read, under a note that says where it comes from. Unless it is Markdown, it is shown as it is."""

    title: str
    note: str
    text: str = ""
    is_markdown: bool = False


class DocumentViewer(Dialog[None]):
    """Shows the document that `load` returns for the name `first`. The left and right keys go through `names`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "move(-1)", "previous", priority=True),
        Binding("right", "move(1)", "next", priority=True),
        Binding("c", "copy", "copy"),
    ]

    def __init__(self, names: Sequence[str], first: str, load: Callable[[str], Document]) -> None:
        super().__init__()
        self.names = names
        self.index = names.index(first)
        self.load = load
        self.document = load(first)
        self.box = self.frame("", "↑↓ scroll · ←→ next · c copy · esc close")
        self.note = Label(classes="source")
        self.plain_text = LongText()
        self.prose = Prose()
        self.page = VerticalScroll(self.plain_text, self.prose)

    def compose(self) -> ComposeResult:
        with self.box:
            yield self.note
            yield self.page

    def on_mount(self) -> None:
        self.draw()

    def draw(self) -> None:
        document = self.document
        self.box.border_title = Content(one_line(f"{document.title} ({self.index + 1} of {len(self.names)})"))
        self.note.show(document.note)
        self.plain_text.show(Content("" if document.is_markdown else safe(document.text)))
        self.prose.show(document.text if document.is_markdown else "")
        self.page.scroll_home(animate=False)

    def action_move(self, by: int) -> None:
        self.index = (self.index + by) % len(self.names)
        self.document = self.load(self.names[self.index])
        self.draw()

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self.get_selected_text() or self.document.text)
        self.notify("Copied.")

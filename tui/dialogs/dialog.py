"""What the dialogs are built from, and the two simplest: one asks yes or no, and one asks for a line of text."""

from collections.abc import Callable, Iterable
from typing import ClassVar, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Input, OptionList

from ...transcripts.display.text import one_line
from ..compat.closable import Closable
from ..compat.stacked_dialogs import Stackable
from ..widgets.keys import BORDER_MARGIN, border_hints
from ..widgets.label import Label
from ..widgets.line_input import LineInput

T = TypeVar("T")
Item = TypeVar("Item")


class Dialog(Stackable[T | None], Closable[T | None]):
    """A modal screen that closes with the user's choice, or with None on esc."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "close")]

    def frame(self, title: str, key_hints: str) -> Vertical:
        """Return the box to compose the dialog in, with a title on its top border and key hints on the bottom one."""
        frame = Vertical(classes="dialog")
        frame.border_title = Content(one_line(title))
        frame.border_subtitle = border_hints(key_hints, self.app.size.width - BORDER_MARGIN)
        return frame


class SearchDialog(Dialog[T]):
    """A dialog with a search box above a list. The focus stays in the box while the arrow keys move in the list."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move('cursor_up')", "up"),
        Binding("down", "move('cursor_down')", "down"),
        Binding("pageup", "move('page_up')", "page up"),
        Binding("pagedown", "move('page_down')", "page down"),
    ]

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.search = LineInput(placeholder=placeholder)
        self.choices = OptionList()
        self.choices.can_focus = False

    def matching(self, items: Iterable[Item], name: Callable[[Item], str], text: Callable[[Item], str]) -> list[Item]:
        """Return the items whose text has every word in the search box. Those whose name has them all come first."""
        words = self.search.value.lower().split()

        def has_every_word(passage: str) -> bool:
            return all(word in passage.lower() for word in words)

        matches = [item for item in items if has_every_word(text(item))]
        return sorted(matches, key=lambda item: not has_every_word(name(item)))

    def show_rows(self, rows: Iterable[Content], highlighted: int = 0) -> None:
        self.choices.set_options(rows)
        self.choices.highlighted = highlighted if self.choices.option_count else None

    async def action_move(self, action: str) -> None:
        await self.choices.run_action(action)


class Picker(SearchDialog[T]):
    """Lists the `matches` of a search as it is typed, and closes with the chosen one. `footer` goes below the list."""

    def __init__(self, title: str, key_hints: str, placeholder: str = "Type to search") -> None:
        super().__init__(placeholder)
        self.heading = title
        self.key_hints = key_hints
        self.matches: list[T] = []
        self.footer: list[Label] = []

    def compose(self) -> ComposeResult:
        with self.frame(self.heading, self.key_hints):
            yield self.search
            yield self.choices
            yield from self.footer

    def on_mount(self) -> None:
        self.list_matches()

    def on_input_changed(self) -> None:
        self.list_matches()

    def list_matches(self) -> None:
        """Set `matches` from the search box, and show a row for each."""
        raise NotImplementedError

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def pick(self) -> None:
        if self.choices.highlighted is not None:
            self.choose(self.matches[self.choices.highlighted])

    def choose(self, match: T) -> None:
        self.dismiss(match)


class Confirm(Dialog[bool]):
    """Asks a question to be answered with y or n."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "dismiss(True)", "yes"), Binding("n", "dismiss(False)", "no")]

    def __init__(self, title: str, question: str) -> None:
        super().__init__()
        self.heading = title
        self.question = question

    def compose(self) -> ComposeResult:
        with self.frame(self.heading, "y yes · n no"):
            yield Label(self.question)


class Prompt(Dialog[str]):
    """Asks for a line of text, starting from `default`. An empty line closes it with None."""

    def __init__(self, title: str, default: str) -> None:
        super().__init__()
        self.heading = title
        self.default = default

    def compose(self) -> ComposeResult:
        with self.frame(self.heading, "enter accept · esc cancel"):
            yield LineInput(one_line(self.default))

    @on(Input.Submitted)
    def accept(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip() or None)

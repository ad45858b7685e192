"""The frame that every dialog shares, and two small ones: confirm, and ask for a line."""

from collections.abc import Callable, Iterable
from typing import ClassVar, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.events import Paste
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList

from ...transcripts.display.text import one_line
from ..compat.closable import Closable
from ..widgets.keys import border_hints
from ..widgets.label import Label

T = TypeVar("T")
Item = TypeVar("Item")


class Dialog(ModalScreen[T | None], Closable[T | None]):
    """Esc closes it with None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "close")]

    def frame(self, title: str, keys: str) -> Vertical:
        frame = Vertical(classes="dialog")
        frame.border_title, frame.border_subtitle = (
            Content(one_line(title)),
            border_hints(keys, self.app.size.width - 6),
        )
        return frame


class Line(Input):
    """A one-line box that takes the whole of a paste, as text."""

    def on_paste(self, event: Paste) -> None:
        event.stop()
        event.prevent_default()
        self.replace(one_line(event.text), *self.selection)


class Searching(Dialog[T]):
    """A box to type in above a list, which the arrow keys move in without leaving the box."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move('cursor_up')", "up"),
        Binding("down", "move('cursor_down')", "down"),
        Binding("pageup", "move('page_up')", "page up"),
        Binding("pagedown", "move('page_down')", "page down"),
    ]

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.search, self.list = Line(placeholder=placeholder), OptionList()
        self.list.can_focus = False

    def matching(self, items: Iterable[Item], name: Callable[[Item], str], text: Callable[[Item], str]) -> list[Item]:
        """Those whose text has every word typed. Those whose name alone has them come first."""
        words = self.search.value.lower().split()

        def fits(passage: str) -> bool:
            return all(word in passage.lower() for word in words)

        return sorted((item for item in items if fits(text(item))), key=lambda item: not fits(name(item)))

    def show_rows(self, rows: Iterable[Content], place: int = 0) -> None:
        self.list.set_options(rows)
        self.list.highlighted = place if self.list.option_count else None

    async def action_move(self, action: str) -> None:
        await self.list.run_action(action)


class Confirm(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "dismiss(True)", "yes"), Binding("n", "dismiss(False)", "no")]

    def __init__(self, title: str, question: str) -> None:
        super().__init__()
        self.heading, self.question = title, question

    def compose(self) -> ComposeResult:
        with self.frame(self.heading, "y yes · n no"):
            yield Label(self.question)


class Prompt(Dialog[str]):
    def __init__(self, title: str, value: str) -> None:
        super().__init__()
        self.heading, self.value = title, value

    def compose(self) -> ComposeResult:
        with self.frame(self.heading, "enter accept · esc cancel"):
            yield Line(one_line(self.value))

    @on(Input.Submitted)
    def save(self, submitted: Input.Submitted) -> None:
        self.dismiss(submitted.value.strip() or None)

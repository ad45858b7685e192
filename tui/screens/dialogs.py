"""The frame that every dialog shares, and two small ones: confirm, and ask for a line."""

from typing import ClassVar, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.events import Paste
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList

from ...transcripts.text import one_line
from ..widgets.keys import hints
from ..widgets.label import Label
from .closable import Closable

T = TypeVar("T")


class Dialog(ModalScreen[T | None], Closable[T | None]):
    """Esc closes it with None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "close")]

    def frame(self, title: str, keys: str) -> Vertical:
        frame = Vertical(classes="dialog")
        frame.border_title, frame.border_subtitle = Content(one_line(title)), hints(keys, self.app.size.width - 6)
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

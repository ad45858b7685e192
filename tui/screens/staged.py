"""What the live chat and a replay have in common: a stage, and the keys for looking at it."""

from typing import ClassVar, TypeVar

from textual.binding import Binding, BindingType
from textual.events import Key, Paste

from ...transcripts.state import State
from ...transcripts.storage.session import Session, now
from ..compat.closable import Closable
from ..errors import report_errors
from ..widgets.composer import Composer
from ..widgets.session_view import SessionView
from .inspector import Inspector

T = TypeVar("T")


class Staged(Closable[T]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f2", "panel", "panel", show=False, tooltip="Show or hide the side panel"),
        Binding("f3", "copy", "copy", show=False, tooltip="Copy the selection, or else the last reply"),
        Binding("f4", "inspect", "inspect", show=False, tooltip="See each call's request, response and timing"),
        Binding("pageup", "page(-1)", "page up", show=False, priority=True),
        Binding("pagedown", "page(1)", "page down", show=False, priority=True),
    ]
    stage: SessionView

    @property
    def session(self) -> Session:
        raise NotImplementedError

    def clock(self) -> float:
        return now()

    def pages(self, first: int, last: int) -> list[State]:
        with report_errors(self):
            return self.session.log.turns(self.session.id, first, last)
        return []

    def action_panel(self) -> None:
        self.toggle_class("flipped")

    def action_page(self, direction: int) -> None:
        self.stage.transcript.turn_page(direction)

    def action_inspect(self) -> None:
        if not self.stage.state.turn:
            self.notify("There is no call to inspect yet.")
            return
        with report_errors(self):
            self.app.push_screen(
                Inspector(self.session.history.archive, lambda: self.stage.state, self.pages, self.clock)
            )

    def action_copy(self) -> None:
        last = self.stage.state.turn
        selected = self.get_selected_text() or getattr(self.focused, "selected_text", "")
        if text := selected or (last and last.reply):
            self.app.copy_to_clipboard(text)
        self.notify("Copied the selection." if selected else "Copied the last reply." if text else "Nothing to copy.")


class Typed(Staged[T]):
    """A stage with a box to type in."""

    AUTO_FOCUS = "Composer"
    composer: Composer

    def on_key(self, event: Key) -> None:
        if event.is_printable and event.character:
            self.type(event.character)

    def on_paste(self, event: Paste) -> None:
        if self.focused is not self.composer:
            self.type(event.text)

    def type(self, text: str) -> None:
        """Typing goes to the box, wherever the focus was left."""
        if self.composer.display:
            self.set_focus(self.composer)
            self.composer.insert(text)

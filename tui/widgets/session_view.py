"""The main view of a session, live or replayed: a heading, the chat and the side panel."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from ...transcripts.display import text
from ...transcripts.origin import IMPORTED_ARCHITECTURE
from ...transcripts.state import State
from ...transcripts.storage.errors import LogError
from ...transcripts.storage.session import Session, now
from ..compat.screen_wide_keys import ScreenWideKeys
from ..errors import report_errors
from .label import QUIET, quiet
from .links import LinkLabel, command_link
from .panel import Panel, summary
from .transcript import ForkMark, Transcript


class SessionView(ScreenWideKeys):
    """Draws a whole session from one state, and has the keys for reading it.

    A screen adds its own widgets `above` and `below` the chat. `clock` returns the time that running calls are measured
    against, which in a replay is not the present. With `heading_has_links`, a click on the heading's architecture,
    model or customer runs the screen's command of that name.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f2", "panel", "panel", show=False, tooltip="Show or hide the side panel"),
        Binding("f3", "copy", "copy", show=False, tooltip="Copy the selection, or else the last reply"),
        Binding("f4", "inspect", "inspect", show=False, tooltip="See each call's request, response and timing"),
        Binding("pageup", "page(-1)", "page up", show=False, priority=True),
        Binding("pagedown", "page(1)", "page down", show=False, priority=True),
    ]

    @dataclass
    class InspectRequested(Message):
        """The user asked to see the calls of the state on show. The app answers by opening the inspector."""

        view: "SessionView"

    @dataclass
    class SkillRead(Message):
        """The user opened a skill's policy, by a click in the panel or by a command."""

        name: str

    def __init__(
        self,
        session: Session,
        above: Sequence[Widget] = (),
        below: Sequence[Widget] = (),
        clock: Callable[[], float] = now,
        heading_has_links: bool = False,
    ) -> None:
        super().__init__()
        self.session = session
        self.above = above
        self.below = below
        self.clock = clock
        self.heading_has_links = heading_has_links
        self.state = State()
        self.heading = LinkLabel(id="heading")
        self.transcript = Transcript(self.load_turns)
        self.summary = LinkLabel(id="summary")
        self.panel = Panel()
        self.find_fork()

    def compose(self) -> ComposeResult:
        yield self.heading
        with Vertical(id="chat"):
            yield from self.above
            yield self.transcript
            yield self.summary
            yield from self.below
        yield self.panel

    def on_mount(self) -> None:
        self.transcript.anchor()

    def set_session(self, session: Session) -> None:
        """Change to another session. The chat is empty until the next `show`."""
        self.session = session
        self.transcript.clear()
        self.find_fork()

    def find_fork(self) -> None:
        """Tell the chat where the session left the one that it was forked from, if it is a fork."""
        self.transcript.fork = None
        entry = self.session.entry
        with suppress(LogError):  # The chat reports a log that cannot be read when it loads its turns.
            origin = self.session.log.sessions.origin_of(entry)
            if origin:
                self.transcript.fork = ForkMark(origin.title, self.session.inherited_turns, entry.fork_point)

    @property
    def fork_remark(self) -> str:
        """A note for the heading that names the session that this one was forked from, if it is a fork."""
        fork = self.transcript.fork
        return f"fork of “{fork.origin_title}”" if fork else ""

    def load_turns(self, first: int, last: int) -> list[State]:
        """Return the state at the end of each turn in a range, or nothing if the log cannot be read."""
        with report_errors(self):
            return self.session.log.turns(self.session.id, first, last)
        return []

    def show(self, state: State, remark: str = "") -> None:
        """Draw a state, with `remark` at the end of the heading."""
        if not self.is_attached:
            return  # The app is closing, and nothing more can be mounted.
        self.state = state
        self.heading.show(heading(state, state.desk.architecture, remark, self.heading_has_links))
        self.transcript.show(state)
        self.summary.show(summary(state))
        self.panel.show(state)

    def action_panel(self) -> None:
        self.toggle_class("flipped")

    def action_page(self, direction: int) -> None:
        self.transcript.turn_page(direction)

    def action_inspect(self) -> None:
        if self.state.turn:
            # If the message bubbled up from here, the next key could overtake it.
            self.app.post_message(self.InspectRequested(self))
        else:
            self.notify("There is no call to inspect yet.")

    def action_copy(self) -> None:
        # A text box keeps its own selection, which the screen does not know of.
        selection = self.screen.get_selected_text() or getattr(self.screen.focused, "selected_text", "")
        last_turn = self.state.turn
        if selection:
            self.app.copy_to_clipboard(selection)
            self.notify("Copied the selection.")
        elif last_turn and last_turn.reply:
            self.app.copy_to_clipboard(last_turn.reply)
            self.notify("Copied the last reply.")
        else:
            self.notify("Nothing to copy.")


def heading(state: State, subject: str, remark: str, has_links: bool = False, models: str = "") -> Content:
    """Return a screen's top line: the store, the screen's subject, the model, the customer and a remark.

    `models` takes the place of the state's own model.
    """

    def part(words: str, style: str = "", command: str = "") -> Content:
        label = Content.styled(text.one_line(words), style)
        return command_link(label + quiet(" ▾"), command) if label and command and has_links else label

    is_only_imported = subject == IMPORTED_ARCHITECTURE == state.store.lower()  # The store's name says so already.
    parts = (
        part(state.store, "bold $text-primary"),
        part("" if is_only_imported else subject, "bold", command="architecture"),
        part(models or text.model_label(state), command="model"),
        part(state.account.customer if state.account else "guest", command="customer"),
        part(remark, QUIET),
    )
    return Content("   ").join(filter(None, parts))

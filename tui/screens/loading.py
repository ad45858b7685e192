"""The part of the main screen that needs no engine, and so can be drawn and typed in while the engine loads."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.events import Key, Paste

from ..compat.closable import Closable
from ..compat.early_breakpoints import EarlyBreakpoints
from ..widgets.composer import ARROW_STEPS, Composer
from ..widgets.keys import RELOAD_KEY, KeyFooter
from ..widgets.label import Label
from ..widgets.queue import MessageQueue


class ScreenWithComposer(EarlyBreakpoints[None], Closable[None]):
    """The main screen's keys, and the box where typing lands wherever the focus is. `ChatScreen` has the actions."""

    AUTO_FOCUS = "Composer"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+t", "architecture", "architecture", tooltip="Switch architecture, keeping the dialogue"),
        Binding("ctrl+g", "compare", "compare", tooltip="Run your draft, or the last message, in lanes"),
        Binding("ctrl+o", "sessions", "sessions", tooltip="Open, replay, search, rename or delete a session"),
        Binding("ctrl+n", "new", "new", tooltip="Start a new session"),
        Binding("ctrl+l", "cases", "cases", show=False, tooltip="Ask a question whose answer is known"),
        # These two work only on the welcome, where their keys have nothing to check or to retry.
        Binding("ctrl+s", "first_scenario", "role-play", show=False),
        Binding("ctrl+r", "first_example", "replay", show=False),
        Binding("ctrl+s", "check", "check", show=False, tooltip="Give or correct the last question's facts"),
        Binding("f5", "model", "model", show=False, tooltip="Change the model, keeping the agent and skills"),
        Binding("f8", "customer", "customer", show=False, tooltip="Choose which customer to be"),
        Binding("f9", "scenarios", "scenarios", show=False, tooltip="Be the agent, or watch a simulated customer"),
        Binding(RELOAD_KEY, "ask_again", "ask again", show=False, priority=True),
    ]

    def __init__(self, composer: Composer) -> None:
        super().__init__()
        self.composer = composer

    @on(Key)
    @on(Paste)
    def type_in_composer(self, event: Key | Paste) -> None:
        self.composer.capture(event)


class LoadingScreen(ScreenWithComposer):
    """The main screen's heading, message box and footer, each in its final place, with room left for the rest."""

    def __init__(self) -> None:
        super().__init__(Composer())
        self.queue = MessageQueue()

    def compose(self) -> ComposeResult:
        with Vertical(id="session"):
            yield Label(" ", id="heading")
            yield Vertical(Vertical(), Label(" ", id="summary"), self.queue, self.composer, id="chat")
            yield Vertical(id="panel")
        yield KeyFooter()

    def on_mount(self) -> None:
        self.set_focus(self.composer)

    @on(Composer.Sent)
    def queue_message(self, message: Composer.Sent) -> None:
        self.queue.add(message.text)

    def can_handle(self, event: Key | Paste) -> bool:
        """Return whether an event only edits or sends a message. Any other needs the whole screen."""
        if isinstance(event, Paste) or event.is_printable or event.key == "ctrl+j":
            return True
        if event.key == "enter":
            return not self.composer.holds_command
        if event.key in ARROW_STEPS:  # Without a message, these choose a command or a suggested reply.
            return bool(self.composer.message)
        active = self.active_bindings.get(event.key)
        return active is not None and active.node is self.composer

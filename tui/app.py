"""The app: its themes, its command palette and its first screen."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.events import Event, Key
from textual.screen import Screen
from textual.theme import Theme

from ..agents.architectures import DESIGNS, Architecture
from ..agents.config import remember
from ..agents.conversation import Conversation
from ..agents.workspace import Workspace
from . import clipboard
from .frames import Typing
from .mends import free_removed_widgets, keep_pastes_whole
from .screens.chat import ChatScreen
from .screens.help import Help
from .theme import DARK, LIGHT, team_variables
from .trouble import reported


class KestrelApp(App[None]):
    TITLE = "Kestrel"
    CSS_PATH = "kestrel.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (100, "wide")]  # noqa: RUF012 (Textual declares it so)
    VERTICAL_BREAKPOINTS = [(0, "short"), (30, "tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+p", "command_palette", "commands", priority=True, tooltip="Search every command"),
        Binding("f1", "help", "help", tooltip="Show the keys and what the panel means"),
        Binding("ctrl+q", "quit", "quit", show=False, priority=True, tooltip="Leave; the session is already saved"),
    ]

    def __init__(
        self, workspace: Workspace, conversation: Conversation, opening: Callable[[ChatScreen], object] | None = None
    ) -> None:
        keep_pastes_whole()
        free_removed_widgets()
        super().__init__()
        self.workspace, self.opening = workspace, opening
        self.chat = ChatScreen(workspace, conversation)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = workspace.config.theme if workspace.config.theme in self.available_themes else DARK.name
        self.remembered_theme = self.theme

    def get_default_screen(self) -> Screen[None]:
        return self.chat

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return team_variables(self.current_theme.dark)

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key):
            Typing.note(event)
        await super().on_event(event)

    def simulate_key(self, key: str) -> None:
        """A key rises no further than its sender, which would be the dialog whose border was clicked."""
        self.post_message(Key(key, None).set_sender(self))

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self.remember_theme)
        if self.opening:
            self.opening(self.chat)
        else:
            self.call_after_refresh(self.chat.warm_up)

    async def on_unmount(self) -> None:
        await self.chat.stop()
        await self.workspace.close()

    def remember_theme(self, theme: Theme) -> None:
        if theme.name != self.remembered_theme:
            self.remembered_theme = theme.name
            with reported(self.screen):
                remember(theme=theme.name)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        """Every key that has a tooltip is a command too, so that the palette cannot fall behind the keys."""
        for node in (screen, self):
            for key in described(node):
                if key.action != "command_palette" and node.check_action(key.action, ()):
                    run = partial(node.run_action, key.action)
                    yield SystemCommand(key.description.capitalize(), f"{key.tooltip} ({key.key})", run)
        if screen is self.chat:
            yield SystemCommand("Replay", "Play this session back", self.chat.replay_this)
            yield SystemCommand("Export", "Save this session as HTML, Markdown, JSON Lines or JSON", self.chat.export)
            yield SystemCommand("Last comparison", "Open its lanes again", self.chat.last_comparison)
            yield SystemCommand("Benchmarks", "Open a run, and replay any attempt", self.chat.benchmarks)
            yield SystemCommand("Approvals", "Decide the refunds that are waiting", self.chat.approvals)
            yield SystemCommand("Step through", "Pause before each call, or stop pausing", self.chat.toggle_stepping)
            yield SystemCommand("Review replies", "See each reply first, or stop", self.chat.toggle_reviewing)
            yield SystemCommand("Lanes", "Choose the architectures to compare", self.chat.choose_lanes)
            for architecture in map(Architecture, DESIGNS):
                switch = partial(self.chat.switch, architecture)
                yield SystemCommand(f"Switch to {architecture}", architecture.summary, switch, discover=False)
        yield SystemCommand("Light or dark", "Change between Kestrel's two themes", self.flip_theme)
        yield SystemCommand("Theme", "Choose among all themes", self.search_themes)
        yield SystemCommand("Screenshot", "Save the screen as an SVG file", self.action_screenshot)

    def flip_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name

    def action_help(self) -> None:
        self.push_screen(Help([*described(self.screen), *described(self)], typing=self.screen is self.chat))

    def copy_to_clipboard(self, text: str) -> None:
        super().copy_to_clipboard(text)
        self.run_worker(partial(clipboard.copy, text), thread=True, exit_on_error=False)


def described(node: Screen[object] | App[None]) -> list[Binding]:
    ours = (kind for kind in type(node).__mro__ if kind.__module__.startswith("kestrel."))
    return [binding for kind in ours for binding in vars(kind).get("BINDINGS", ()) if binding.tooltip]

"""The Textual app: its first screen, its themes, its command palette and its help."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import App
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.theme import Theme
from textual.widget import Widget

from ..agents.config import update_config
from ..agents.engine.conversation import Conversation
from ..agents.workspace import Workspace
from .compat.clipboard import SystemClipboard
from .compat.frames import TracksTyping
from .compat.keyboard import OneKeyAtATime
from .compat.mouse_buttons import LeftButtonOnly
from .compat.patches import patch_textual
from .compat.screen_wide_keys import ScreenWideKeys
from .compat.simulated_keys import SendsSimulatedKeys
from .dialogs.help import Help
from .dialogs.palette import Command, Palette
from .errors import report_errors
from .screens.chat import ChatScreen
from .screens.inspector import Inspector
from .theme import DARK, LIGHT, team_variables
from .widgets.session_view import SessionView


class KestrelApp(TracksTyping, OneKeyAtATime, LeftButtonOnly, SendsSimulatedKeys, SystemClipboard):
    """The app, which opens on the chat screen. Each of its base classes adds one workaround to Textual's `App`.

    `on_start` is called with the chat screen once the app is running, for example to open a replay. Without it, the
    app starts to prepare the model.
    """

    TITLE = "Kestrel"
    CSS_PATH = "kestrel.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (100, "wide")]  # noqa: RUF012 (Textual declares it so)
    VERTICAL_BREAKPOINTS = [(0, "short"), (30, "tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+p", "commands", "commands", priority=True, tooltip="Search every command"),
        Binding("f1", "help", "help", tooltip="Show the keys and what the panel means"),
        Binding("ctrl+q", "quit", "quit", show=False, priority=True, tooltip="Leave; the session is already saved"),
    ]

    def __init__(
        self, workspace: Workspace, conversation: Conversation, on_start: Callable[[ChatScreen], object] | None = None
    ) -> None:
        patch_textual()
        super().__init__()
        self.workspace = workspace
        self.start_callback = on_start
        self.chat = ChatScreen(workspace, conversation)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = workspace.config.theme if workspace.config.theme in self.available_themes else DARK.name
        self.saved_theme = self.theme

    def get_default_screen(self) -> Screen[None]:
        return self.chat

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return team_variables(self.current_theme.dark)

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self.save_theme)
        if self.start_callback:
            self.start_callback(self.chat)
        else:
            self.call_after_refresh(self.chat.live.warm_up)

    async def on_unmount(self) -> None:
        await self.chat.live.stop()
        await self.workspace.close()

    def save_theme(self, theme: Theme) -> None:
        """Write the theme to the config file if it has changed."""
        if theme.name != self.saved_theme:
            self.saved_theme = theme.name
            with report_errors(self.screen):
                update_config(theme=theme.name)

    def set_theme(self, name: str) -> None:
        self.theme = name

    def toggle_light_and_dark(self) -> None:
        self.set_theme(LIGHT.name if self.current_theme.dark else DARK.name)

    @on(SessionView.InspectRequested)
    def open_inspector(self, request: SessionView.InspectRequested) -> None:
        view = request.view
        with report_errors(view):
            self.push_screen(Inspector(view.session.history.archive, lambda: view.state, view.load_turns, view.clock))

    def key_owners(self) -> list[Widget | App[None]]:
        """Return what binds the keys of the current screen, in the order that the help and the palette list them."""
        return [self.screen, *self.screen.query(ScreenWideKeys), self]

    def action_help(self) -> None:
        bindings = [binding for owner in self.key_owners() for binding in documented_bindings(owner)]
        self.push_screen(Help(bindings, with_chat_keys=self.screen is self.chat))

    def action_commands(self) -> None:
        if not isinstance(self.screen, Palette):
            self.open_palette("Commands", self.commands())

    def open_palette(self, title: str, commands: Iterable[Command]) -> None:
        """Let the user search the commands, and run the one that they choose."""

        def run(chosen: Command | None) -> None:
            if chosen:
                self.call_later(chosen.run)

        self.push_screen(Palette(title, commands), run)

    def commands(self) -> Iterator[Command]:
        """Yield the palette's commands for the current screen."""
        for owner in self.key_owners():
            yield from self.key_commands(owner)
        yield Command("Light or dark", "Change between Kestrel's two themes", self.toggle_light_and_dark)
        themes = [Command(name, "", partial(self.set_theme, name)) for name in sorted(self.available_themes)]
        yield Command("Theme", "Choose among all themes", partial(self.open_palette, "Themes", themes))
        if self.screen is self.chat:
            yield from self.chat.commands()

    def key_commands(self, owner: Widget | App[None]) -> Iterator[Command]:
        """Yield a command for each enabled key that has a tooltip, so that the palette cannot fall behind the keys."""
        for binding in documented_bindings(owner):
            if binding.action != "commands" and owner.check_action(binding.action, ()):
                first_key = binding.key.split(",")[0]
                key_label = self.get_key_display(Binding(first_key, binding.action))
                run = partial(owner.run_action, binding.action)
                yield Command(binding.description.capitalize(), binding.tooltip, run, key_label)


def documented_bindings(owner: Widget | App[None]) -> list[Binding]:
    """Return the key bindings that have a tooltip, which are the ones to list in the help and the palette."""
    return [binding for binding in owner.BINDINGS if isinstance(binding, Binding) and binding.tooltip]

"""The app: its themes, its command palette and its first screen."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.events import Event, Key, MouseDown
from textual.screen import Screen
from textual.theme import Theme

from ..agents.config import remember
from ..agents.engine.conversation import Conversation
from ..agents.workspace import Workspace
from . import clipboard
from .compat.frames import Typing
from .compat.keyboard import OneKeyAtATime
from .compat.patches import free_removed_widgets, let_lists_page_early, read_input_whole
from .dialogs.help import Help
from .dialogs.palette import Command, Palette
from .errors import report_errors
from .screens.chat import ChatScreen
from .theme import DARK, LIGHT, team_variables


class KestrelApp(OneKeyAtATime):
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
        self, workspace: Workspace, conversation: Conversation, opening: Callable[[ChatScreen], object] | None = None
    ) -> None:
        read_input_whole()
        free_removed_widgets()
        let_lists_page_early()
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
        elif isinstance(event, MouseDown) and event.button != 1:
            return  # Or the right button, too, would press a key that is on offer.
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
            with report_errors(self.screen):
                remember(theme=theme.name)

    def action_commands(self) -> None:
        if not isinstance(self.screen, Palette):
            self.offer("Commands", self.commands())

    def offer(self, title: str, commands: Iterable[Command]) -> None:
        def run(chosen: Command | None) -> None:
            if chosen:
                self.call_later(chosen.run)

        self.push_screen(Palette(title, commands), run)

    def commands(self) -> Iterator[Command]:
        """Every key that has a tooltip is a command too, so that the palette cannot fall behind the keys."""
        for node in (self.screen, self):
            for key in described(node):
                if key.action != "commands" and node.check_action(key.action, ()):
                    run = partial(node.run_action, key.action)
                    spelt = self.get_key_display(Binding(key.key.split(",")[0], key.action))
                    yield Command(key.description.capitalize(), key.tooltip, run, spelt)
        yield Command("Light or dark", "Change between Kestrel's two themes", self.flip_theme)
        themes = [Command(name, "", partial(setattr, self, "theme", name)) for name in sorted(self.available_themes)]
        yield Command("Theme", "Choose among all themes", partial(self.offer, "Themes", themes))
        if self.screen is self.chat:
            yield from self.chat.commands()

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

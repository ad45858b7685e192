"""The Textual app: its first screen, its themes, its table of commands and its help.

The first frame waits for this module's imports, so each screen and dialog is imported where it is opened.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from inspect import iscoroutine
from typing import TYPE_CHECKING, ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.theme import Theme
from textual.widget import Widget

from ..agents.config_file import update_config
from ..agents.errors import StoreWarning
from .commands import Argument, Command
from .compat.screen_wide_keys import ScreenWideKeys
from .errors import report_errors
from .slash import meant_by
from .theme import DARK, LIGHT
from .themed_app import ThemedApp
from .widgets.composer import Composer

if TYPE_CHECKING:
    from ..agents.engine.conversation import Conversation
    from ..agents.workspace import Workspace
    from .screens.chat import ChatScreen
    from .widgets.session_view import SessionView


class ChatApp(ThemedApp):
    """The commands, the help and the themes around the chat screen. A subclass opens the `workspace` and the `chat`."""

    workspace: Workspace
    chat: ChatScreen

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+p", "commands", "commands", priority=True),
        Binding("slash", "commands", "commands", show=False),  # For the screens that have no message box.
        Binding("f1", "help", "help", tooltip="Explain the commands, the keys and the panel"),
        Binding("ctrl+q", "quit", "quit", show=False, priority=True, tooltip="Leave; the session is already saved"),
    ]

    def __init__(self, theme: str | None) -> None:
        super().__init__(theme)
        # The chat shows a store's warnings itself, and printing them would spoil the screen.
        warnings.simplefilter("ignore", StoreWarning)
        self.saved_theme = self.theme

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self.save_theme)

    async def close_chat(self) -> None:
        await self.chat.live.stop()
        await self.workspace.close()

    @property
    def unsent_messages(self) -> list[str]:
        """The messages that the user entered and that no turn has taken."""
        return self.chat.live.turn_task.queue.messages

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

    def on_session_view_inspect_requested(self, request: SessionView.InspectRequested) -> None:
        from .screens.inspector import Inspector

        view = request.view
        with report_errors(view):
            self.push_screen(Inspector(view.session.history.archive, lambda: view.state, view.load_turns, view.clock))

    def show_records(self, view: SessionView) -> None:
        from .dialogs.records import RecordsViewer

        self.push_screen(RecordsViewer(view.state))

    def key_owners(self) -> list[Widget | App[None]]:
        """Return what binds the keys of the current screen, in the order that the help and the palette list them."""
        return [self.screen, *self.screen.query(ScreenWideKeys), self]

    def action_help(self) -> None:
        from .dialogs.help import Help

        self.push_screen(Help(self.all_commands(), with_chat_keys=self.screen is self.chat))

    def action_command(self, name: str, argument: str = "") -> None:
        """Run the command that a clicked hint or link names, if the current screen has it."""
        commands = {command.name: command for command in self.commands()}
        names = meant_by(name, commands)
        if not names:
            return
        command = commands[names[0]]
        if argument and command.argument:
            command.argument.run(argument)
        else:
            self.call_later(command.run)

    def action_commands(self) -> None:
        from .dialogs.palette import Palette

        if not isinstance(self.screen, Palette):
            self.open_palette("Commands", self.commands())

    def open_palette(self, title: str, commands: Iterable[Command]) -> None:
        """Let the user search the commands, and run the one that they choose."""
        from .dialogs.palette import Palette

        def run(chosen: Command | None) -> None:
            if chosen:
                self.call_later(self.run_reporting_errors, chosen)

        self.push_screen(Palette(title, commands), run)

    async def run_reporting_errors(self, command: Command) -> None:
        with report_errors(self.screen):
            result = command.run()
            if iscoroutine(result):
                await result

    def commands(self) -> Iterator[Command]:
        """Yield the commands that can be run on the current screen, from the palette or after a slash."""
        return (command for command in self.all_commands() if command.enabled)

    def all_commands(self) -> Iterator[Command]:
        """Yield the current screen's commands, including those that are disabled at the moment."""
        from .chat.team_documents import TeamDocuments
        from .widgets.session_view import SessionView

        is_chat = self.screen is self.chat
        arguments = self.chat.arguments() if is_chat else {}
        for owner in self.key_owners():
            yield from self.key_commands(owner, arguments)
        for view in self.screen.query(SessionView):
            yield from TeamDocuments(view, self.chat.conversation if is_chat else None).commands()
            yield Command(
                "Records", "Read what tools have changed, and each approval", partial(self.show_records, view)
            )
        if is_chat:
            yield from self.chat.commands()
        yield Command("Light or dark", "Change between Kestrel's two themes", self.toggle_light_and_dark)
        theme_names = sorted(self.available_themes)
        themes = [Command(name, "", partial(self.set_theme, name)) for name in theme_names]
        theme = Argument("NAME", self.set_theme, dict.fromkeys(theme_names, ""))
        yield Command("Theme", "Choose among all themes", partial(self.open_palette, "Themes", themes), argument=theme)

    def key_commands(self, owner: Widget | App[None], arguments: Mapping[str, Argument]) -> Iterator[Command]:
        """Yield a command for each key that has a tooltip, so that the commands cannot fall behind the keys.

        `arguments` holds the argument that an action takes, by the action's name.
        """
        for binding in documented_bindings(owner):
            first_key = binding.key.split(",")[0]
            yield Command(
                title=binding.description.capitalize(),
                description=binding.tooltip,
                run=partial(owner.run_action, binding.action),
                key=self.get_key_display(Binding(first_key, binding.action)),
                argument=arguments.get(binding.action),
                enabled=bool(owner.check_action(binding.action, ())),
            )


class KestrelApp(ChatApp):
    """The app on a conversation that is already open.

    `on_start` is called with the chat screen once the app is running, for example to open a replay. Without it, the
    app starts to prepare the model.
    """

    def __init__(
        self, workspace: Workspace, conversation: Conversation, on_start: Callable[[ChatScreen], object] | None = None
    ) -> None:
        from .screens.chat import ChatScreen

        super().__init__(workspace.config.theme)
        self.workspace = workspace
        self.start_callback = on_start
        self.chat = ChatScreen(workspace, conversation, Composer())

    def get_default_screen(self) -> Screen[None]:
        return self.chat

    def on_mount(self) -> None:
        if self.start_callback:
            self.start_callback(self.chat)
        else:
            self.call_after_refresh(self.chat.live.warm_up)

    async def on_unmount(self) -> None:
        await self.close_chat()


def documented_bindings(owner: Widget | App[None]) -> list[Binding]:
    """Return the key bindings that have a tooltip, which are the ones to list in the help and the palette."""
    return [binding for binding in owner.BINDINGS if isinstance(binding, Binding) and binding.tooltip]

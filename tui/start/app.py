"""The app that shows a message box at once, and the whole chat screen when the engine has loaded."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module

from textual import work
from textual.events import Key, Paste
from textual.screen import Screen

from ...agents.config_file import ConfigError, read_config_file
from ..app import ChatApp
from ..commands import Command
from ..compat.patches import InputParser
from ..garbage_collection import exempt_from_gc
from ..screens.loading import LoadingScreen
from ..themed_app import LOADING_STYLES, OTHER_STYLES
from .options import ChatOptions

QUIT_KEY = "ctrl+q"


class StartingApp(ChatApp):
    """Opens on a `LoadingScreen`, whose message box then moves to the chat screen with all that is in it.

    A key that needs the whole screen is held until there is one, and so is every key after it, so that keys do what
    they would have done later. If the chat cannot be opened, the app exits and `error` says why.

    `read_options` checks the command line's options, and is called once the loading screen is up. `typed_ahead` holds
    what the terminal sent before the app began to read it.
    """

    CSS_PATH = [LOADING_STYLES]  # noqa: RUF012

    def __init__(self, read_options: Callable[[], ChatOptions], typed_ahead: str = "") -> None:
        super().__init__(configured_theme())
        self.read_options = read_options
        self.loading_screen = LoadingScreen()
        self.queued_input.extend(parse_keys(typed_ahead))
        self.held_input: list[Key | Paste] = []
        self.is_open = False
        self.error: Exception | None = None

    def get_default_screen(self) -> Screen[None]:
        return self.loading_screen

    def on_ready(self) -> None:
        self.call_later(self.send_queued_input)
        self.call_after_refresh(self.open_chat)

    async def on_unmount(self) -> None:
        if self.is_open:
            await self.close_chat()

    async def send_input(self, event: Key | Paste) -> None:
        if self.must_hold(event):
            self.held_input.append(event)
        else:
            await super().send_input(event)

    def must_hold(self, event: Key | Paste) -> bool:
        """Return whether an event must wait for the chat screen. Once one has to, so do all after it but quit."""
        is_quit = isinstance(event, Key) and event.key == QUIT_KEY
        if self.screen is not self.loading_screen or is_quit:
            return False
        return bool(self.held_input) or not self.loading_screen.can_handle(event)

    def all_commands(self) -> Iterator[Command]:
        return super().all_commands() if self.is_open else iter(())

    @property
    def unsent_messages(self) -> list[str]:
        """The queued messages and, if the chat never opened, whatever else was typed."""
        if self.is_open:
            return super().unsent_messages
        draft = self.loading_screen.composer.draft + "".join(map(text_of, (*self.held_input, *self.queued_input)))
        return [message for message in (*self.loading_screen.queue.messages, draft) if message.strip()]

    @work
    async def open_chat(self) -> None:
        try:
            await asyncio.to_thread(import_engine)
            await self.wait_for_queued_input()  # Or the question of trust could take keys that were meant for the box.
            await self.show_chat()
        except Exception as error:
            self.error = error
            async with self.pausing_input():  # A message that is on its way to the queue is given back too.
                self.exit()

    async def show_chat(self) -> None:
        """Open the conversation, and replace the loading screen with the chat screen in one repaint."""
        from ..screens.chat import ChatScreen
        from .opener import ChatOpener

        self.stylesheet.read(OTHER_STYLES)
        opener = ChatOpener(self.read_options())
        self.workspace = opener.workspace
        conversation = await opener.open_asking_for_trust(self)
        composer = self.loading_screen.composer
        self.chat = ChatScreen(self.workspace, conversation, composer)
        async with self.pausing_input():
            with self.batch_update():
                await composer.remove()
                await self.push_screen(self.chat)
                self.is_open = True
                composer.refresh_completions()
                self.chat.live.warm_up()
                await self.chat.live.submit_all(self.loading_screen.queue.take_all())
            self.queued_input.extendleft(reversed(self.held_input))


def import_engine() -> None:
    """Import what `show_chat` needs. It is most of a start's work, so it is done in a thread."""
    with exempt_from_gc():
        import_module(".opener", __package__)
        import_module("..screens.chat", __package__)


def configured_theme() -> str | None:
    """Return the theme that the config names. Any mistake in the file is reported when the whole of it is read."""
    with suppress(ConfigError, OSError):
        theme = read_config_file().get("theme")
        return theme if isinstance(theme, str) else None
    return None


def parse_keys(typed: str) -> list[Key | Paste]:
    """Return the keys and the pastes in a terminal's input."""
    events = InputParser().feed(typed) if typed else ()
    return [event for event in events if isinstance(event, Key | Paste)]


def text_of(event: Key | Paste) -> str:
    """Return what a key or a paste would type."""
    if isinstance(event, Paste):
        return event.text
    if event.key in ("enter", "ctrl+j"):
        return "\n"
    return event.character if event.character and event.is_printable else ""

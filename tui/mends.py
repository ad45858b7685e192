"""Mend two faults in Textual's private parts, which is why it is held to one minor version."""

from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from importlib import import_module

from textual._parser import ParseError, Peek1, Read1
from textual._styles_cache import StylesCache
from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.events import Paste
from textual.message import Message


class PasteParser(XTermParser):
    """Textual parses escape codes even inside a paste, so pasting coloured output scrambles it and presses keys."""

    def parse(self, token_callback: Callable[[Message], None]) -> Generator[Read1 | Peek1, str, None]:
        parser = super().parse(token_callback)
        wanted = next(parser)
        recent: deque[str] = deque(maxlen=len(BRACKETED_PASTE_START))
        with suppress(StopIteration):
            while True:
                try:
                    recent.append((yield wanted))
                    wanted = parser.send(recent[-1])
                    if "".join(recent) == BRACKETED_PASTE_START:
                        token_callback(Paste((yield from read_paste())))
                        for character in BRACKETED_PASTE_END:
                            wanted = parser.send(character)
                except ParseError as signal:
                    wanted = parser.throw(signal)


def read_paste() -> Generator[Read1, str, str]:
    end, characters = list(BRACKETED_PASTE_END), list[str]()
    while characters[-len(end) :] != end:
        characters.append((yield Read1()))
    return "".join(characters[: -len(end)])


def keep_pastes_whole() -> None:
    with suppress(ImportError):  # Windows has another driver.
        vars(import_module("textual.drivers.linux_driver"))["XTermParser"] = PasteParser


def free_removed_widgets() -> None:
    """Textual caches this method by its instance, which keeps the painted lines of the last thousand widgets alive."""
    method = vars(StylesCache)["get_inner_outer"]
    if not isinstance(method, classmethod):
        StylesCache.get_inner_outer = classmethod(method)  # type: ignore[assignment]

"""Mend four faults in Textual's private parts, which is why it is held to one minor version."""

import re
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Literal

from textual._parser import ParseError, Peek1, Read1
from textual._styles_cache import StylesCache
from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.events import Key, Paste
from textual.message import Message
from textual.widgets import OptionList


class InputParser(XTermParser):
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

    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[Key]:
        """With the kitty protocol off, Textual reads alt and an arrow as esc and the arrow, which cancels a turn."""
        if re.fullmatch(r"\x1b\[1;\d[A-D]", sequence) and (keys := self._parse_extended_key(sequence)):
            return [key.copy() for key in keys]
        return super()._sequence_to_key_events(sequence, alt)


def read_paste() -> Generator[Read1, str, str]:
    end, characters = list(BRACKETED_PASTE_END), list[str]()
    while characters[-len(end) :] != end:
        characters.append((yield Read1()))
    return "".join(characters[: -len(end)])


def read_input_whole() -> None:
    with suppress(ImportError):  # Windows has another driver.
        vars(import_module("textual.drivers.linux_driver"))["XTermParser"] = InputParser


@cache
def free_removed_widgets() -> None:
    """Textual caches this method by its instance, which keeps the painted lines of the last thousand widgets alive."""
    StylesCache.get_inner_outer = classmethod(vars(StylesCache)["get_inner_outer"])  # type: ignore[assignment]


@cache
def let_lists_page_early() -> None:
    """A page key raises in a list that has not been laid out, as in a new dialog or a tiny terminal."""
    move_page = OptionList._move_page

    def if_laid_out(options: OptionList, direction: Literal[-1, 1]) -> None:
        with suppress(LookupError):
            move_page(options, direction)

    OptionList._move_page = if_laid_out  # type: ignore[assignment]

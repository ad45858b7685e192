"""Read a paste as plain text.

Textual parses escape codes even inside a paste, so pasting coloured output scrambles the text and presses keys.

Needed by `test_a_paste_with_escape_codes_is_text_and_presses_no_key`.
"""

from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress

from textual._parser import ParseError, Peek1, Read1
from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.events import Paste
from textual.message import Message


class PasteParser(XTermParser):
    """An input parser that reads pastes itself, and passes all other input on to Textual's parser."""

    def parse(self, token_callback: Callable[[Message], None]) -> Generator[Read1 | Peek1, str, None]:
        textual_parser = super().parse(token_callback)
        read_request = next(textual_parser)
        recent: deque[str] = deque(maxlen=len(BRACKETED_PASTE_START))
        with suppress(StopIteration):
            while True:
                try:
                    character = yield read_request
                    recent.append(character)
                    read_request = textual_parser.send(character)
                    if "".join(recent) == BRACKETED_PASTE_START:
                        pasted_text = yield from read_paste()
                        token_callback(Paste(pasted_text))
                        # Textual's parser has seen the paste start, so it must see it end.
                        for character in BRACKETED_PASTE_END:
                            read_request = textual_parser.send(character)
                except ParseError as timeout_or_end:
                    read_request = textual_parser.throw(timeout_or_end)


def read_paste() -> Generator[Read1, str, str]:
    """Read up to the code that ends a paste, and return the text before it."""
    end_code = list(BRACKETED_PASTE_END)
    characters: list[str] = []
    while characters[-len(end_code) :] != end_code:
        character = yield Read1()
        characters.append(character)
    return "".join(characters[: -len(end_code)])

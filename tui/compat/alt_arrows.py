"""Read alt with an arrow as one key.

With the kitty keyboard protocol off, as Kestrel runs it, Textual reads alt+up as esc and then up. That cancels a turn.

Needed by `test_alt_and_up_as_a_terminal_sends_it_recalls_the_last_message`.
"""

import re
from collections.abc import Iterable

from textual._xterm_parser import XTermParser
from textual.events import Key

ARROW_WITH_MODIFIER = re.compile(r"\x1b\[1;\d[A-D]")


class AltArrowParser(XTermParser):
    """An input parser that reads an arrow with a modifier as Textual does when the kitty protocol is on."""

    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[Key]:
        if ARROW_WITH_MODIFIER.fullmatch(sequence):
            keys = self._parse_extended_key(sequence)
            if keys:
                return [key.copy() for key in keys]  # Textual caches the originals.
        return super()._sequence_to_key_events(sequence, alt)

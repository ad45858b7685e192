"""Keep the API key out of everything that is shown or saved, even when a server repeats it in a reply."""

import re
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import urlsplit

from .protocol import Delta, Done

MASK = "[key]"
MIN_KEY_LENGTH = 12  # A placeholder key such as "ollama" is no secret, and is a word that a reply may need.


class Redactor:
    """Masks one API key, in complete texts or across the deltas of one stream."""

    def __init__(self, key: str) -> None:
        self.key = key if len(key) >= MIN_KEY_LENGTH else ""
        self.held_back = Delta()

    def redact(self, text: str) -> str:
        """Return a complete text with the key masked."""
        return text.replace(self.key, MASK) if self.key else text

    def redact_delta(self, delta: Delta, is_last: bool = False) -> Delta:
        """Return the next delta of a stream with the key masked.

        A delta may end partway through the key, so an ending that could be the key's start waits for the next delta.
        """
        if not self.key:
            return delta
        text, held_text = self.mask_and_split(self.held_back.text + delta.text, is_last)
        thinking, held_thinking = self.mask_and_split(self.held_back.thinking + delta.thinking, is_last)
        self.held_back = Delta(held_text, held_thinking)
        return Delta(text, thinking)

    def mask_and_split(self, text: str, is_last: bool) -> tuple[str, str]:
        """Mask the key, and return the text that is safe to release and the ending that must be held back."""
        text = self.redact(text)
        if not is_last:
            earliest_start = max(len(text) - len(self.key), 0)
            for start in range(earliest_start, len(text)):
                if self.key.startswith(text[start:]):
                    return text[:start], text[start:]
        return text, ""

    def redact_done(self, done: Done) -> Done:
        """Mask the key in a reply's tool calls and repairs. If it appears anywhere, drop the `echo` fields too."""
        if not self.key or self.key not in repr(done):
            return done
        tool_calls = tuple(
            replace(call, name=self.redact(call.name), arguments=self.redact(call.arguments), echo={})
            for call in done.tool_calls
        )
        repairs = tuple(replace(repair, original=self.redact(repair.original)) for repair in done.repairs)
        return replace(done, tool_calls=tool_calls, echo={}, repairs=repairs)


def without_address(text: str, url: str) -> str:
    """Return a server's error message without any part of its URL."""
    address = urlsplit(url)
    fixed_path = address.path.partition("{{")[0].rstrip("/").removesuffix("/v1")
    for part in filter(None, (url, address.netloc, address.hostname, address.query, fixed_path)):
        text = re.sub(rf"(?<![a-zA-Z]){re.escape(part)}(?!\w)", "[address]", text)
    return text


def redact_all(text: str, secrets: Iterable[str]) -> str:
    """Return a text with each of some secrets masked."""
    for secret in secrets:
        text = Redactor(secret).redact(text)
    return text

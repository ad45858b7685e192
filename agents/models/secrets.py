"""Keep the API key out of everything that is shown or saved, even when a server repeats it in a reply."""

from ...frozen import replace
from ...transcripts.privacy.keys import is_placeholder, mask_keys
from .protocol import Delta, Done


class KeyMasker:
    """Masks one API key, in complete texts or across the deltas of one stream."""

    def __init__(self, key: str) -> None:
        self.key = "" if is_placeholder(key) else key
        self.held_back = Delta()

    def mask_secrets(self, text: str) -> str:
        """Return a complete text with the key masked."""
        return mask_keys(text, [self.key])

    def mask_delta(self, delta: Delta, is_last: bool = False) -> Delta:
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
        if text.endswith(self.key) and not is_last:  # What follows decides whether a short key is a whole word.
            return self.mask_secrets(text.removesuffix(self.key)), self.key
        text = self.mask_secrets(text)
        if not is_last:
            earliest_start = max(len(text) - len(self.key), 0)
            for start in range(earliest_start, len(text)):
                if self.key.startswith(text[start:]):
                    return text[:start], text[start:]
        return text, ""

    def mask_done(self, done: Done) -> Done:
        """Mask the key in a reply's tool calls and repairs. If it appears anywhere, drop the `echo` fields too."""
        all_text = repr(done) if self.key else ""
        if self.mask_secrets(all_text) == all_text:
            return done
        tool_calls = tuple(
            replace(call, name=self.mask_secrets(call.name), arguments=self.mask_secrets(call.arguments), echo={})
            for call in done.tool_calls
        )
        repairs = tuple(replace(repair, original=self.mask_secrets(repair.original)) for repair in done.repairs)
        return replace(done, tool_calls=tool_calls, echo={}, repairs=repairs)

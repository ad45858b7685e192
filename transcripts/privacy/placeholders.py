"""Name personal data by placeholders that are stable on one computer and reveal nothing."""

import hmac
import secrets
from dataclasses import field
from pathlib import Path
from string import ascii_lowercase

from filelock import FileLock

from ...frozen import Frozen

KEY_FILE = "redaction.key"
KEY_BYTES = 32
PLACEHOLDER_LETTERS = 8


class Placeholders(Frozen):
    """Names values by a keyed hash. Without the `key`, a placeholder cannot be found by trying every number."""

    key: bytes = field(repr=False)

    @classmethod
    def kept_in(cls, folder: Path) -> "Placeholders":
        """Return the placeholders whose key is in a folder. The key is made on first use."""
        path = folder / KEY_FILE
        with FileLock(folder / "locks" / KEY_FILE, mode=0o600):
            path.touch(mode=0o600)
            if path.stat().st_size < KEY_BYTES:
                path.write_bytes(secrets.token_bytes(KEY_BYTES))
            return cls(path.read_bytes())

    def digest(self, value: str) -> bytes:
        return hmac.digest(self.key, value.encode(), "sha256")

    def session_id(self, id: str) -> str:
        """Return the id that stands for a session's own."""
        return self.digest(f"session:{id}").hex()[: len(id)]

    def name(self, kind: str, value: str) -> str:
        """Return a value's placeholder. It has no digits, so that it is never read as a figure."""
        letters = (ascii_lowercase[byte % 26] for byte in self.digest(f"{kind}:{value}")[:PLACEHOLDER_LETTERS])
        return f"[{kind}-{''.join(letters)}]"

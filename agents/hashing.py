"""Name a text by a hash that is short enough to store with every session or result."""

import hashlib


def short_hash(text: str) -> str:
    """Return eight hexadecimal digits that change when the text does."""
    return hashlib.blake2b(text.encode(), digest_size=4).hexdigest()

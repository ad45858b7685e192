"""Decide where a turn is saved, and under what id."""

import re
from collections.abc import Collection
from itertools import count
from pathlib import Path
from typing import Literal

from anyascii import anyascii

from ... import policies
from ...frozen import Frozen
from ...policies.keywords import STOP_WORDS, words_of
from ...transcripts.storage.session import Session
from ..errors import InputError

ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}")
WORDS_IN_ID = 4
MAX_WORD_LENGTH = 16
BUILT_IN_FOLDER = Path(policies.__file__).resolve().parent


class Saved(Frozen):
    """What was saved, and in which `file`. `notes` holds what the user should check."""

    kind: Literal["question", "scenario"]
    id: str
    file: Path
    messages: tuple[str, ...]
    answer: str
    actions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def writable_folder(named: Path | None, session: Session) -> Path:
    """Return the folder that the user named, or else the session's own. Raise InputError if it is not theirs."""
    folder = named or session.entry.folder
    if not folder or Path(folder).expanduser().resolve().is_relative_to(BUILT_IN_FOLDER):
        raise InputError(
            "A turn is saved in a store of your own, since the built-in one cannot be changed. "
            f"`kestrel init DIR` makes one. Then run `kestrel save {session.id} --store DIR`."
        )
    return Path(folder).expanduser()


def choose_id(wanted: str | None, message: str, taken: Collection[str | None]) -> str:
    """Return the id that the user wants or, with none, a free one that is made of a message's first words."""
    id = (wanted or "").strip().lower()
    if not id:
        words = (re.sub(r"[^a-z0-9]", "", word) for word in words_of(anyascii(message)) if word not in STOP_WORDS)
        stem = "-".join([word[:MAX_WORD_LENGTH] for word in words if word][:WORDS_IN_ID]) or "saved"
        candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(candidate for candidate in candidates if candidate not in taken)
    if not ID.fullmatch(id):
        raise InputError("An id is up to 100 letters, digits, hyphens and underscores, from a letter or a digit.")
    if id in taken:
        raise InputError(f"The id '{id}' is in use. Choose another, or leave it out to have one made.")
    return id

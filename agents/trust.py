"""Remember which stores' code the user has agreed to run."""

import hashlib
import os
from pathlib import Path

from ..policies.store import Code
from .errors import InputError
from .home import data_folder


class UntrustedError(InputError):
    """A store has `code` that the user has not agreed to run, or that has changed since they did."""

    def __init__(self, code: Code) -> None:
        super().__init__(
            f"{code.folder} would run {' and '.join(code.programs)} with your permissions"
            f"{', and its code has changed since you trusted it' if was_ever_trusted(code) else ''}. "
            "Read it and, if you trust it, give --trust."
        )
        self.code = code


def note_of(code: Code) -> Path:
    """Return the file that holds the digest of what was last trusted in a folder."""
    return data_folder() / "trusted" / hashlib.sha256(os.fsencode(code.folder)).hexdigest()


def was_ever_trusted(code: Code) -> bool:
    """Return whether any version of a folder's code has been trusted."""
    return note_of(code).exists()


def is_trusted(code: Code) -> bool:
    note = note_of(code)
    return note.is_file() and note.read_bytes() == code.digest.encode()


def remember_trust(code: Code) -> None:
    note = note_of(code)
    note.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    note.parent.mkdir(mode=0o700, exist_ok=True)
    note.write_text(code.digest)

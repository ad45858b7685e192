"""Export a session to a file."""

import os
from functools import partial
from pathlib import Path

from ...frozen import replace
from ..privacy.placeholders import Placeholders
from ..privacy.secrets import UNCONFIGURED, Secrets
from ..storage.session import Session
from .cleaning import redacted, rewritten
from .comparisons import saved_comparisons
from .errors import FormatError
from .registry import FORMATS, describe_suffixes, format_named
from .transcript import Transcript

OWNER_ONLY = 0o600
REDACTION_CAUTION = "Redaction leaves in names, street addresses and private notes, so read it before you send it."


def export(
    session: Session, format: str, secrets: Secrets = UNCONFIGURED, placeholders: Placeholders | None = None
) -> str:
    """Return a session as the text of a file in the named format. No format is ever given a secret.

    With `placeholders` it is redacted, and has another id: an imported session's own is a hash of its real content.
    """
    transcript = transcript_of(session)
    comparisons = saved_comparisons(session.log, session.entry, transcript.events)
    transcript = rewritten(replace(transcript, comparisons=comparisons), secrets)
    if placeholders:
        transcript = replace(redacted(transcript, placeholders), id=placeholders.session_id(session.id))
    return format_named(format).write(transcript)


def transcript_of(session: Session) -> Transcript:
    return Transcript(session.id, session.entry.title, session.log.events(session.id))


def format_of(path: Path) -> str:
    """Return the name of the format that a path's suffix selects, or raise FormatError."""
    for format in reversed(FORMATS):
        if path.name.lower().endswith(format.suffixes):
            return format.name
    raise FormatError(f"The name '{path.name}' does not say which format: end it in {describe_suffixes()}.")


def save(content: str, path: Path, overwrite: bool) -> None:
    """Write a file that only its owner can read, or raise FileExistsError if it exists and `overwrite` is not set.

    If the write fails partway, as on a full disk, what was there before is put back.
    """
    existed = path.exists()
    old_content = None
    if overwrite and path.is_file():
        old_content = path.read_bytes()
        path.chmod(path.stat().st_mode & OWNER_ONLY)
    file = open(path, "wb" if overwrite else "xb", opener=partial(os.open, mode=OWNER_ONLY))  # noqa: SIM115
    try:
        with file:
            file.write(content.encode())
    except OSError as error:
        if old_content is not None:
            path.write_bytes(old_content)
        elif not existed:
            path.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None

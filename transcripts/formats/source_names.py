"""Tell whether a source's name is that of an example, a file or a saved session, without reading any file."""

from pathlib import Path

from ..storage.errors import UnknownSessionError
from ..storage.log import Log
from ..storage.session import Session

# The example transcripts that come with Kestrel, by name.
EXAMPLES = {path.stem: path for path in sorted((Path(__file__).parents[1] / "examples").glob("*.jsonl"))}


def file_named(name: str) -> Path | None:
    """Return the file or the example that a source names, or None if it is to be taken for a session's id."""
    path = EXAMPLES.get(name.lower(), Path(name))
    exists = bool(name) and path.exists()
    looks_like_a_path = bool(path.suffix or path.parent.name)
    return path if exists or looks_like_a_path else None


def open_saved(log: Log, prefix: str) -> Session:
    try:
        return Session.resume(log, prefix)
    except UnknownSessionError as error:
        raise UnknownSessionError(f"{error} The examples are {', '.join(EXAMPLES)}.") from None

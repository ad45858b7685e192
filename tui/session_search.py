"""Search the saved sessions in the same way on the command line and in the app."""

from dataclasses import dataclass

from ..transcripts.storage.catalogue import Catalogue, Entry
from ..transcripts.storage.filters import SOURCES, Query, unknown_value

# The filters that take a name, each with what the name is of.
NAMED_THINGS = {"source": "source", "arch": "architecture"}


@dataclass
class Bookmark:
    """Where the app's list opens, so that one can go through the failures without typing the filter again."""

    search: str = ""
    row: int = 0

    def move_to(self, search: str, row: int) -> None:
        self.search = search
        self.row = row


def find_sessions(catalogue: Catalogue, query: Query, limit: int = -1) -> list[Entry]:
    """Return the sessions that match, newest first.

    Raise FilterError for a source or an architecture that Kestrel does not know and no session has, so that a misspelt
    name is not taken for an empty list.
    """
    entries = catalogue.search(query, limit)
    for test in query.filters:
        if test.name in NAMED_THINGS:
            known_names = SOURCES if test.name == "source" else architecture_names()
            name = str(test.value).lower().replace("_", "-").partition(":")[0]
            if name not in known_names and not catalogue.search(Query(filters=(test,)), limit=1):
                raise unknown_value(NAMED_THINGS[test.name], test.value, known_names)
    return entries


def architecture_names() -> tuple[str, ...]:
    from ..agents.architectures import ARCHITECTURES  # It imports the engine, which a plain list does without.

    return tuple(ARCHITECTURES)

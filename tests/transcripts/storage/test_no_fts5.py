"""SQLite without its full-text search is named as the cause, and no database is called damaged for it."""

import _sqlite3
import ctypes
from contextlib import closing, contextmanager

import pytest

from kestrel.transcripts.formats import files
from kestrel.transcripts.storage.errors import LogError
from kestrel.transcripts.storage.log import Log
from kestrel.transcripts.storage.ranking import Ranker
from kestrel.transcripts.storage.session import Session

SQLITE = ctypes.CDLL(getattr(_sqlite3, "__file__", None))
pytestmark = pytest.mark.skipif(not hasattr(SQLITE, "sqlite3_drop_modules"), reason="SQLite's own API is hidden")


@contextmanager
def without_fts5():
    """Have SQLite drop its modules from each connection that is opened, and expect the error that says so."""
    kept = (ctypes.c_char_p * 2)(b"json_each", None)
    extension_type = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
    extension = extension_type(lambda db, *_: SQLITE.sqlite3_drop_modules(ctypes.c_void_p(db), kept))
    SQLITE.sqlite3_auto_extension(extension)
    try:
        with pytest.raises(LogError, match=r"has no FTS5.*Install Kestrel") as error:
            yield
    finally:
        SQLITE.sqlite3_cancel_auto_extension(extension)
    assert "damaged" not in str(error.value)


def test_a_new_database_can_be_made_once_sqlite_has_it(home):
    with without_fts5():
        Log(home)
    with closing(Log(home)) as log:
        assert log.sessions.search("anything") == []


@pytest.mark.parametrize("use", [lambda log, id: log.sessions.search("fee"), lambda log, id: log.sessions.delete(id)])
async def test_an_existing_database_is_left_whole_and_can_still_be_exported(offline, home, use):
    chat = offline.start()
    await chat.send("What is the fee?")
    with without_fts5(), closing(Log(home)) as log:
        assert "What is the fee?" in files.export(Session.resume(log, chat.session.id), "md")
        use(log, chat.session.id)
    assert [entry.id for entry in offline.log.sessions.search("fee")] == [chat.session.id]


def test_a_search_of_policies_says_so_too():
    with without_fts5():
        Ranker([("title", "text")])

"""A full disk, a terminal that shrinks, and keys pressed at the worst time."""

import asyncio
import resource
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from kestrel.agents.architectures import parse_architecture
from kestrel.transcripts.formats.files import save
from kestrel.transcripts.storage import database
from kestrel.transcripts.storage.errors import LogError
from kestrel.transcripts.storage.log import Log
from kestrel.tui.app import documented_bindings
from support import QUESTION
from support.reading import until
from support.server import says


async def test_a_disk_that_fills_at_any_point_loses_nothing_and_the_session_goes_on(offline):
    chat, db = offline.start(parse_architecture("hierarchy")), offline.log.connection.db
    await chat.send("hello")
    for room in range(4):
        before = offline.log.events(chat.session.id)
        db.execute(f"pragma max_page_count = {db.execute('pragma page_count').fetchone()[0] + room}")
        with pytest.raises(LogError, match="disk is full"):
            await chat.send(f"{QUESTION} {'so ' * 2000 * room}")
        db.execute("pragma max_page_count = 1000000")
        assert "$28.40" in (await chat.send(QUESTION)).reply
        assert offline.log.events(chat.session.id)[: len(before)] == before
    assert offline.resume(chat.session.id).state == chat.state


async def test_the_app_says_that_a_full_disk_stopped_the_turn_and_goes_on_once_there_is_room(using, server, workspace):
    db, hold = workspace.log.connection.db, threading.Event()
    server.script(says("The fee is", hold=hold))
    async with using("single") as user:
        await user.types(QUESTION)
        await user.sees("The fee is")
        db.execute("pragma query_only = on")
        hold.set()
        await user.sees("stopped: nothing can be saved")
        await user.press("ctrl+g")
        await until(lambda: len(user.app._notifications) == 2 and user.app.screen is user.chat)
        db.execute("pragma query_only = off")
        await user.sees("Interrupted")
        await user.asks("")
        await user.sees("$28.40")


@contextmanager
def no_room():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_is_named_even_when_sqlite_does_not_name_it(home, monkeypatch):
    Log(home).close()
    monkeypatch.setattr(database, "disk_usage", lambda path: SimpleNamespace(free=0))
    with pytest.raises(LogError, match="disk is full"), no_room():
        Log(home)


@pytest.mark.parametrize("before", [{}, {"chat.md": "The earlier export."}])
def test_a_file_that_cannot_be_written_whole_leaves_its_folder_as_it_was(tmp_path, before):
    for name, text in before.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(OSError, match=r"chat\.md"), no_room():
        save("A longer one. " * 100, tmp_path / "chat.md", overwrite=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("key", ["enter", "ctrl+g"])
async def test_the_terminal_shrinks_to_almost_nothing_in_mid_stream_and_back(using, server, key):
    server.improvise = lambda body: server.stalls("| a | b |\n| - | - |\n| 1 | 2 |\n\nThe fee is")
    async with using("groupchat" if key == "ctrl+g" else "single") as user:
        user.composer.insert(QUESTION)
        await user.press(key)
        await user.sees("The fee is")
        for size in ((20, 5), (1, 1), (120, 40)):
            await user.pilot.resize_terminal(*size)
            await user.pilot.pause(0.15)
        await user.sees("The fee is")


async def test_every_key_of_the_chat_during_a_turn_leaves_it_running(using, server):
    server.script(server.stalls("The fee is"))
    async with using("single") as user:
        await user.types(QUESTION)
        await user.sees("The fee is")
        keys = [binding.key for owner in user.app.key_owners() for binding in documented_bindings(owner)]
        assert {"ctrl+t", "ctrl+r", "f4"} < set(keys)
        for key in (key for key in keys if key not in ("escape", "ctrl+n", "ctrl+q")):
            await user.press(key)
            if user.app.screen is not user.chat:
                await user.press("escape")
                await until(lambda: user.app.screen is user.chat)
            assert user.live.turn_task.running, key


@pytest.mark.parametrize("going", ["removed", "quitting"])
async def test_a_turn_that_goes_before_it_is_drawn_is_no_crash(using, start, going):
    chat = start("handoffs")
    await chat.send(QUESTION)
    async with using() as user:
        if going == "quitting":
            user.app.exit()
        user.live.view.show(chat.state)
        user.live.view.transcript.clear()
        await asyncio.sleep(0.05)
    assert not user.app.return_code

"""A full disk, a terminal that shrinks, and keys pressed at the worst time."""

import asyncio

import pytest

from kestrel.agents.architectures import Architecture
from kestrel.transcripts.database import LogError
from kestrel.tui.app import described
from support import QUESTION
from support.reading import until


async def test_a_disk_that_fills_at_any_point_loses_nothing_and_the_session_goes_on(offline):
    chat, db = offline.start(Architecture("hierarchy")), offline.log.connection.db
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


@pytest.mark.parametrize("key", ["enter", "ctrl+g"])
async def test_the_terminal_shrinks_to_almost_nothing_in_mid_stream_and_back(using, server, key):
    server.improvise = lambda body: server.stalls("| a | b |\n| - | - |\n| 1 | 2 |\n\nThe fee is")
    async with using("groupchat" if key == "ctrl+g" else "single") as user:
        user.chat.composer.insert(QUESTION)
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
        for key in (one.key for one in described(user.chat) if one.key not in ("escape", "ctrl+n")):
            await user.press(key)
            if user.app.screen is not user.chat:
                await user.press("escape")
                await until(lambda: user.app.screen is user.chat)
            assert user.chat.job.running, key


@pytest.mark.parametrize("going", ["removed", "quitting"])
async def test_a_turn_that_goes_before_it_is_drawn_is_no_crash(using, start, going):
    chat = start("handoffs")
    await chat.send(QUESTION)
    async with using() as user:
        if going == "quitting":
            user.app.exit()
        user.chat.stage.show(chat.state)
        user.chat.stage.transcript.clear()
        await asyncio.sleep(0.05)
    assert not user.app.return_code

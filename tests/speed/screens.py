"""The real app, headless: a long session, and a long list of them. `python screens.py NAME URL` prints JSON."""

import asyncio
import gc
import json
import resource
import statistics
import sys
import time

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.engine.settings import ChatSettings
from kestrel.agents.workspace import Workspace
from kestrel.policies.supply.generator import generate
from kestrel.transcripts.storage.session import Session
from kestrel.tui.app import KestrelApp
from kestrel.tui.dialogs.sessions import SessionList
from kestrel.tui.garbage_collection import GC_THRESHOLDS
from kestrel.tui.screens.replay import ReplayScreen

SIZE, TRIES = (120, 40), 7


async def cpu_for(pilot, *actions):
    """The median over some actions, each until the screen has settled."""
    seconds = []
    for action in actions:
        start = time.process_time()
        await action()
        await pilot.pause()
        seconds.append(time.process_time() - start)
    return statistics.median(seconds)


def stored(workspace):
    db = workspace.log.connection.db
    return db.execute("select page_count * page_size from pragma_page_count, pragma_page_size").fetchone()[0]


async def long_session(url):
    """Memory and storage as one session grows, and then opening it and seeking in it."""
    workspace, figures = Workspace(model="turn-app", base_url=url), {}
    chat = workspace.start(parse_architecture("swarm"), settings=ChatSettings("avocet"))
    async with KestrelApp(workspace, chat).run_test(size=SIZE) as pilot:
        for number in range(1, 1001):
            pilot.app.chat.live.send(f"And what about {number} kg?")
            while pilot.app.chat.live.turn_task.running or pilot.app.chat.live.needs_redraw:
                await asyncio.sleep(0.01)
            assert (chat.state.turns, chat.state.turn.stop) == (number, "answered")
            if number in (10, 100, 1000):
                figures[f"memory {number}"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
                figures[f"bytes {number}"] = stored(workspace)
    workspace = Workspace(model="turn-app", base_url=url)
    short = Session.resume(workspace.log, chat.session.id).fork(workspace.log.checkpoint(chat.session.id, 15).seq)
    async with KestrelApp(workspace, workspace.start()).run_test(size=SIZE) as pilot:
        for turns, id in ((15, short.id), (1000, chat.session.id)):
            figures[f"open {turns}"], figures[f"seek {turns}"] = await open_and_seek(pilot, workspace, id)
    return figures


async def open_and_seek(pilot, workspace, id):
    opening = await cpu_for(pilot, *[lambda: pilot.app.chat.live.open(workspace.resume(id))] * TRIES)
    await pilot.app.push_screen(replay := ReplayScreen(Session.resume(workspace.log, id)))

    async def seek(place):
        replay.action_seek(place)

    seeking = await cpu_for(pilot, *(lambda place=place: seek(place) for place in (0.99, 0.45) * TRIES))
    await pilot.app.pop_screen()
    return opening, seeking


async def many_sessions(url):
    workspace, figures = Workspace(), {}
    for number, case in enumerate(generate(10_000, 0), 1):
        await workspace.start(parse_architecture("single")).send(case.messages[0] + " walrus" * (number == 50))
        if number in (100, 10_000):
            figures |= await list_and_search(number)
    return figures


async def list_and_search(number):
    workspace, figures = Workspace(), {}
    async with KestrelApp(workspace, workspace.start()).run_test(size=SIZE) as pilot:

        async def open_list():
            if len(pilot.app.screen_stack) > 1:
                await pilot.app.pop_screen()
            await pilot.app.push_screen(SessionList(workspace.log.sessions, ""))

        async def search(words):
            pilot.app.screen.search.value = words

        figures[f"list {number}"] = await cpu_for(pilot, *[open_list] * TRIES)
        for name, word in (("common", "for"), ("rare", "walrus")):
            typed = (lambda words=word + " " * spaces: search(words) for spaces in range(TRIES))
            figures[f"{name} {number}"] = await cpu_for(pilot, *typed)
    return figures


if __name__ == "__main__":
    gc.set_threshold(*GC_THRESHOLDS)
    gc.freeze()
    print(json.dumps(asyncio.run(globals()[sys.argv[1]](sys.argv[2]))))

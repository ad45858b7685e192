"""Workloads of any size, on the offline model. `python workloads.py NAME SIZE FOLDER` prints one's cost as JSON.

A workload makes its input, and then does its work inside `timed`. It is run at a small size first, so that importing
and other costs of starting do not flatter the ratio of two sizes.
"""

import asyncio
import gc
import inspect
import json
import os
import random
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from multiprocessing import get_context
from pathlib import Path

import httpx2

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.serving.app import make_app
from kestrel.agents.serving.service import Service
from kestrel.agents.workspace import Workspace
from kestrel.policies.supply.generator import generate
from kestrel.transcripts.storage.log import Log
from kestrel.transcripts.storage.runs import Run
from kestrel.tui import cli
from kestrel.tui.app import KestrelApp
from kestrel.tui.garbage_collection import GC_THRESHOLDS
from kestrel.tui.widgets.prose import Prose

sys.path.append(str(Path(__file__).parents[1] / "support"))  # The package itself needs pytest.
from help_centre import FILLER, article, question

SCREEN_SIZE = (120, 40)
CHARACTERS_PER_FRAME = 2000
WARM_UP_SHARE = 0.01

dice = random.Random(0)
cost = {}


@contextmanager
def timed():
    start = time.process_time()
    yield
    cost["seconds"] = time.process_time() - start
    cost["memory"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def kestrel(*arguments):
    """Run a command in this process, without its output."""
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        assert not cli.app(list(map(str, arguments)), standalone_mode=False), arguments


def words(count):
    return " ".join(dice.choices(FILLER, k=count))


def markdown(length):
    """Return Markdown whose first half is short sections, and whose second half is one list."""
    sections = "".join(f"## Rule {n}\n\n{words(40)} **{words(2)}** {words(20)}.\n\n" for n in range(length // 400 + 1))
    items = "".join(f"- {words(12)}\n" for _ in range(length // 100 + 1))
    return f"{sections[: length // 2]}\n\n{items}"[:length]


def store_of(folder, documents):
    store = folder / "store"
    store.mkdir()
    for number, text in enumerate(documents):
        (store / f"policy{number}.md").write_text(text)
    return store


def long_session(turns):
    """Save a session of generated questions, and return its id.

    Another process makes it. Here it would fill the caches, which would hold all of a short session and not a long one.
    """
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(save_session, turns).result()


def save_session(turns):
    async def chat():
        conversation = Workspace().start()
        for case in generate(turns, turns):
            await conversation.send(case.messages[0])
        return conversation.session.id

    return asyncio.run(chat())


def long_policies(size, folder):
    store = store_of(folder, [markdown(999_000) for _ in range(size)] or [markdown(1000)])
    with timed():
        kestrel("ask", "What is the monthly fee?", "--arch", "single", "--store", store)


def help_centre(size, folder, architecture="retrieval"):
    store = store_of(folder, (article(number).text for number in range(size or 1)))
    with timed():
        kestrel("ask", question(0), "--arch", architecture, "--store", store)


def crew(size, folder):
    help_centre(size, folder, "crew")


def managed_crew(size, folder):
    help_centre(size, folder, "managed-crew")


def records(size, folder):
    kestrel("init", folder / "store")
    path = folder / "store" / "records.json"
    tables = json.loads(path.read_text())
    tables["bookings"] |= {f"X-{number}": tables["bookings"]["B-198"] for number in range(size)}
    path.write_text(json.dumps(tables))
    with timed():
        kestrel("simulate", "rained-off", "--store", folder / "store", "--trust")


def rerun(size, folder):
    session = long_session(size or 1)
    with timed():
        kestrel("rerun", session)


def export(size, folder):
    session = long_session(size or 1)
    with timed():
        for format in ("jsonl", "openai", "otlp", "md", "html"):
            kestrel("export", session, "--format", format, "--output", folder / format)


async def serve(size, folder):
    history = [{"role": role, "content": words(12)} for _ in range(size) for role in ("user", "assistant")]
    transport = httpx2.ASGITransport(make_app(Service(Workspace(), "token", 60)))
    async with httpx2.AsyncClient(transport=transport, headers={"Authorization": "Bearer token"}) as client:
        with timed():
            for weight in (3, 4):
                history.append({"role": "user", "content": f"What does {weight} kg to zone 5 cost?"})
                response = await client.post("http://127.0.0.1/v1/chat/completions", json={"messages": history})
                history.append(response.json()["choices"][0]["message"])


def report(size, folder):
    kestrel("bench", "questions", "--arch", "single", "--count", size or 1, "--repeats", 1)
    with timed():
        kestrel("bench", "report", "--output", folder / "report.html")


async def settle(pilot):
    live = pilot.app.chat.live
    while live.turn_task.running or live.needs_redraw:
        await asyncio.sleep(0.01)
    await pilot.pause()


async def inspector(size, folder):
    workspace = Workspace(folder=store_of(folder, [markdown(size)]))
    chat = workspace.start(parse_architecture("single"))
    async with KestrelApp(workspace, chat).run_test(size=SCREEN_SIZE) as pilot:
        pilot.app.chat.live.send("hello")
        await settle(pilot)
        with timed():
            for key in ("f4", "tab", "tab", "tab", "tab"):
                await pilot.press(key)


async def whole_reply(size, folder, is_streamed=False):
    workspace = Workspace()
    reply = markdown(size)
    async with KestrelApp(workspace, workspace.start()).run_test(size=SCREEN_SIZE) as pilot:
        pilot.app.chat.live.send("hello")
        await settle(pilot)
        prose = pilot.app.screen.query(Prose).last()
        with timed():
            for end in range(CHARACTERS_PER_FRAME, size, CHARACTERS_PER_FRAME) if is_streamed else ():
                prose.show(reply[:end], is_streaming=True)
                await pilot.pause()
            prose.show(reply)
            await pilot.pause()


async def streamed_reply(size, folder):
    await whole_reply(size, folder, is_streamed=True)


def first_write(size, folder):
    with closing(Log(Path(os.environ["KESTREL_HOME"]))) as log:
        run = Run("{}")
        log.runs.add(run)
        with log.connection.writing():
            for _ in range(size * 100):
                log.runs.cache_response(run.id, dice.randbytes(16), "x" * 10_000)
    with timed():
        kestrel("ask", "hello")


def run(workload, size, folder):
    folder.mkdir()
    result = workload(size, folder)
    if inspect.iscoroutine(result):
        asyncio.run(result)


if __name__ == "__main__":
    gc.set_threshold(*GC_THRESHOLDS)
    gc.freeze()
    name, size, folder = sys.argv[1:]
    run(globals()[name], int(int(size) * WARM_UP_SHARE), Path(folder, "warm-up"))
    run(globals()[name], int(size), Path(folder, "timed"))
    print(json.dumps(cost))

"""A call that advances is never timed out, and one that only keeps talking is stopped."""

import asyncio
import itertools
import threading
from types import SimpleNamespace

import pytest

from kestrel.agents.models.openai import progress
from support.reading import until
from support.server import Step, chunk

LLAMA = {"data": [{"id": "test-model", "owned_by": "llamacpp"}]}


def reading(processed, total=3000, cache=1000):
    return chunk(content=None) | {"prompt_progress": {"total": total, "cache": cache, "processed": processed}}


@pytest.fixture
def clock(monkeypatch):
    """The time that calls are watched by, which moves only when a test moves it."""
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


async def test_prompt_progress_is_shown_and_keeps_a_call_alive_for_as_long_as_it_advances(server, start, clock):
    server.pages["/v1/models"] = LLAMA
    taken_in = threading.Semaphore(0)

    def slowly():
        for processed in range(1000, 3001, 500):
            yield reading(processed)
            taken_in.acquire(timeout=30)
        yield chunk("stop", content="Hello.")

    server.script(Step(chunks=slowly()))
    chat = start("single")
    sending = asyncio.create_task(chat.send("hi"))
    await until(lambda: chat.model.monitor.active_calls)
    clock.now = 1
    for done in range(0, 2001, 500):
        await until(lambda done=done: chat.model.progress and chat.model.progress.done == done)
        assert (chat.model.progress.text, chat.model.progress.total) == (
            "The model is reading 2,000 tokens of prompt",
            2000,
        )
        clock.now += 250  # Five of these are far beyond the 300 seconds that a first word may take.
        taken_in.release()
    assert ((await sending).reply, chat.model.progress) == ("Hello.", None)
    assert (server.requests[0]["return_progress"], server.headers[0]["Connection"]) == (True, "close")


async def test_no_other_server_is_asked_for_progress(server, start):
    await start("single").send("hi")
    assert "return_progress" not in server.requests[0]


@pytest.mark.parametrize(
    "filler",
    [
        {},
        chunk(),
        chunk(content=""),
        chunk(tool_calls=[]),
        chunk(reasoning_details=[{"type": "reasoning.text", "text": ""}]),
        reading(1000),
    ],
)
@pytest.mark.parametrize("opening", [[], [chunk(content="Half a")]])
async def test_chunks_that_hold_nothing_new_are_a_stall(server, start, workspace, configure, filler, opening):
    workspace.config = configure("[defaults]\nretries = 0\nstall_seconds = 0.1\nfirst_byte_seconds = 0.3")
    server.script(Step(chunks=itertools.chain(opening, itertools.repeat(filler))))
    assert (await start("single").send("hi")).problem.cause in ("stalled", "timeout")


@pytest.mark.parametrize(
    "delta",
    [
        {"content": "word " * 200},
        {"content": "<tool_call>" + "word " * 200},
        {"reasoning_content": "word " * 200},
        {"reasoning_details": [{"type": "reasoning.encrypted", "data": "word " * 200}]},
        {"tool_calls": [{"index": 0, "function": {"name": "load_skill", "arguments": "word " * 200}}]},
    ],
)
async def test_a_server_that_ignores_the_token_limit_is_cut_off_and_the_session_stays_small(
    server, start, workspace, delta
):
    workspace.max_tokens = 100
    server.script(Step(chunks=itertools.repeat(chunk(**delta))))
    chat = start()
    turn = await chat.send("hi")
    [call] = turn.calls.values()
    assert (turn.stop, [repair.kind for repair in call.repairs]) == ("cut_off", ["overrun"])
    assert sum(len(repr(event)) for event in chat.session.log.events(chat.session.id)) < 200_000
    assert (await workspace.resume(chat.session.id).send("hello")).stop == "answered"


@pytest.mark.parametrize(("tokens", "stop"), [(99, "answered"), (100, "cut_off"), (140, "answered")])
async def test_a_reply_that_uses_exactly_its_limit_is_cut_off_though_the_server_says_stop(
    server, start, workspace, tokens, stop
):
    workspace.max_tokens = 100
    usage = {"choices": [], "usage": {"prompt_tokens": 900, "completion_tokens": tokens}}
    server.script(Step(chunks=[chunk(content="The fee is"), chunk("stop"), usage]))
    assert (await start().send("hi")).stop == stop

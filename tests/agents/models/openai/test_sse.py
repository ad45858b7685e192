"""Splitting a stream into events, checked against the HTTP library's own reader."""

import asyncio
import gc

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kestrel.agents.models.openai import sse

PIECES = [
    b"data:",
    b"data: ",
    b"event: x",
    b": ping",
    b"\n",
    b"\n\n",
    b"\r",
    b"\r\n",
    b" ",
    "é\u2028".encode(),
    b"\xff",
]


def split(blocks):
    splitter = sse.EventSplitter()
    return [data for block in blocks for data in splitter.add(block)]


@given(st.lists(st.sampled_from(PIECES), max_size=30), st.integers(1, 40))
def test_events_are_the_librarys_wherever_the_blocks_end(pieces, size):
    stream = b"".join(pieces)
    request = httpx2.Request("GET", "http://127.0.0.1")
    response = httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=stream, request=request)
    expected = [event.data for event in httpx2.EventSource(response) if event.data]
    assert split(stream[start : start + size] for start in range(0, len(stream), size)) == expected


@pytest.mark.parametrize("blocks", [[b"x" * 60] * 2, [b"data:\n"] * 21, [b"data: " + b"x" * 100 + b"\n\n"]])
def test_an_event_over_the_limit_is_refused(blocks, monkeypatch):
    monkeypatch.setattr(sse, "MAX_EVENT_BYTES", 100)
    with pytest.raises(httpx2.SSEError):
        split(blocks)


def test_the_limit_is_for_each_event(monkeypatch):
    monkeypatch.setattr(sse, "MAX_EVENT_BYTES", 100)
    assert split([b"data: x\n\n: ping\n" * 50]) == ["x"] * 50


async def test_waiting_for_chunks_leaves_nothing_for_the_garbage_collector():
    chunks = 500
    gc.collect()
    gc.disable()
    try:
        for _ in range(chunks):
            await sse.await_with_deadline(asyncio.sleep(0), lambda: 60)
        await asyncio.sleep(0)  # The loop drops its cancelled timers.
        assert gc.collect() < chunks
    finally:
        gc.enable()

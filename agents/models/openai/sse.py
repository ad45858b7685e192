"""Read a response as server-sent events, under a deadline that moves back while the call makes progress."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from typing import TypeVar

from httpx2 import AsyncByteStream, EventSource, RequestError, Response

from ..protocol import END_MARKER
from .network import read_body

T = TypeVar("T")
MAX_EVENT_BYTES = 16 * 10**6
DRAIN_SECONDS = 0.1  # How long to keep reading after the end marker.


async def await_with_deadline(awaitable: Awaitable[T], seconds_left: Callable[[], float]) -> T:
    """Await something, and raise TimeoutError when `seconds_left` reaches 0. The deadline may move during the wait."""
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def check_deadline() -> None:
        nonlocal timer
        seconds = seconds_left()
        if seconds > 0:
            timer = loop.call_later(seconds, check_deadline)
        else:
            timeout.reschedule(0)

    async with asyncio.timeout(None) as timeout:
        timer = loop.call_later(seconds_left(), check_deadline)
        try:
            return await awaitable
        finally:
            timer.cancel()


class DeadlineStream(AsyncByteStream):
    """Wraps a response's byte stream, and raises TimeoutError when `seconds_left` reaches 0.

    The HTTP client's read timeout is not enough, because keep-alive comments and empty chunks postpone it for ever.
    """

    def __init__(self, stream: object, seconds_left: Callable[[], float]) -> None:
        assert isinstance(stream, AsyncByteStream)
        self.stream = stream
        self.seconds_left = seconds_left

    async def __aiter__(self) -> AsyncIterator[bytes]:
        blocks = aiter(self.stream)
        while (block := await await_with_deadline(anext(blocks, None), self.seconds_left)) is not None:
            yield block
            if self.seconds_left() <= 0:  # During a flood of empty chunks, no wait lasts long enough to time out.
                raise TimeoutError

    async def aclose(self) -> None:
        await self.stream.aclose()


async def read_unstreamed(response: Response, seconds_left: Callable[[], float]) -> AsyncGenerator[str]:
    """Yield a whole chat completion as the one chunk of a stream. Raise ValueError if the response is not one."""
    try:
        completion = json.loads(await await_with_deadline(read_body(response), seconds_left))
    except RequestError:
        raise ConnectionError from None
    finally:
        await response.aclose()
    match completion:
        case {"choices": [{"message": message} as choice, *_]}:
            choices = [{"delta": message, "finish_reason": choice.get("finish_reason") or "stop"}]
            yield json.dumps({"choices": choices, "usage": completion.get("usage")})
        case {"error": error} if error:
            yield json.dumps({"error": error})
        case _:
            raise ValueError("the response is not a chat completion")


async def read_events(response: Response, seconds_left: Callable[[], float]) -> AsyncGenerator[str]:
    """Yield each event's data, up to and including the end marker. Raise TimeoutError or ConnectionError on failure.

    After the marker it drains the response for a moment, ignoring events and errors, because only a response that has
    been read to its end frees its connection for reuse.
    """
    drain_deadline: float | None = None  # Set when the end marker arrives.

    def seconds_left_to_read() -> float:
        return seconds_left() if drain_deadline is None else drain_deadline - time.monotonic()

    response.stream = DeadlineStream(response.stream, seconds_left_to_read)
    response.headers["content-type"] = "text/event-stream"  # EventSource requires it, and not every server sends it.
    try:
        async for event in EventSource(response, MAX_EVENT_BYTES):
            if drain_deadline is not None:
                continue
            if event.data.startswith(END_MARKER):
                yield END_MARKER
                drain_deadline = time.monotonic() + DRAIN_SECONDS
            elif event.data:
                yield event.data
    except (RequestError, OSError) as error:
        if drain_deadline is not None:
            return
        if isinstance(error, TimeoutError):
            raise error from None
        raise ConnectionError from None
    finally:
        await response.aclose()

"""Read a response as server-sent events, and give up on one that has gone silent."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from typing import TypeVar

from httpx2 import AsyncByteStream, EventSource, RequestError, Response

from ..protocol import END_MARKER

T = TypeVar("T")
EVENT_LIMIT = 16 * 10**6
DRAINING_SECONDS = 0.1


async def within(seconds_left: Callable[[], float], awaitable: Awaitable[T]) -> T:
    """Await something, and raise TimeoutError once no time is left. More time may be granted meanwhile."""
    loop = asyncio.get_running_loop()
    alarm: asyncio.TimerHandle

    def check() -> None:
        nonlocal alarm
        left = seconds_left()
        if left > 0:
            alarm = loop.call_later(left, check)
        else:
            timeout.reschedule(0)

    async with asyncio.timeout(None) as timeout:
        alarm = loop.call_later(seconds_left(), check)
        try:
            return await awaitable
        finally:
            alarm.cancel()


class Watched(AsyncByteStream):
    """A response's bytes, which raise TimeoutError once no time is left.

    The client's read timeout would not do, because keep-alive comments and empty chunks put it off for ever.
    """

    def __init__(self, stream: object, seconds_left: Callable[[], float]) -> None:
        assert isinstance(stream, AsyncByteStream)
        self.stream = stream
        self.seconds_left = seconds_left

    async def __aiter__(self) -> AsyncIterator[bytes]:
        blocks = aiter(self.stream)
        while (block := await within(self.seconds_left, anext(blocks, None))) is not None:
            yield block
            if self.seconds_left() <= 0:  # A flood of empty chunks never leaves a wait to time out.
                raise TimeoutError

    async def aclose(self) -> None:
        await self.stream.aclose()


async def events(response: Response, seconds_left: Callable[[], float]) -> AsyncGenerator[str]:
    """Yield each event's data, up to and with the end marker. Raises TimeoutError or ConnectionError.

    It reads on a little after the marker, because only a response that is read to its end frees its connection.
    """
    drained_by: float | None = None
    response.stream = Watched(
        response.stream, lambda: seconds_left() if drained_by is None else drained_by - time.monotonic()
    )
    response.headers["content-type"] = "text/event-stream"  # Not every server says so.
    try:
        async for event in EventSource(response, EVENT_LIMIT):
            if drained_by is None and event.data.startswith(END_MARKER):
                yield END_MARKER
                drained_by = time.monotonic() + DRAINING_SECONDS
            elif drained_by is None and event.data:
                yield event.data
    except (RequestError, OSError) as error:
        if drained_by is None:
            raise (error if isinstance(error, TimeoutError) else ConnectionError()) from None
    finally:
        await response.aclose()

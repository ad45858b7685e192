"""Read a response as server-sent events, and give up on one that has gone silent."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable

from httpx2 import AsyncByteStream, EventSource, RequestError, Response

EVENT_LIMIT = 16 * 10**6
DRAINING_SECONDS = 0.1


class Watched(AsyncByteStream):
    """A response's bytes, which raise TimeoutError once no event has been `heard` for `patience` seconds.

    The client's read timeout would not do, because a server's keep-alive comments put it off for ever.
    """

    def __init__(self, stream: object, patience: Callable[[], float]) -> None:
        assert isinstance(stream, AsyncByteStream)
        self.stream, self.patience, self.heard = stream, patience, time.monotonic()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        blocks = aiter(self.stream)
        while True:
            async with asyncio.timeout(self.heard + self.patience() - time.monotonic()):
                block = await anext(blocks, None)
            if block is None:
                return
            yield block

    async def aclose(self) -> None:
        await self.stream.aclose()


async def events(response: Response, patience: Callable[[], float]) -> AsyncGenerator[str]:
    """Each event's data. Raises TimeoutError or ConnectionError.

    It reads on a little after `[DONE]`, because only a response that is read to its end frees its connection for reuse.
    """
    over = False
    response.stream = watched = Watched(response.stream, lambda: DRAINING_SECONDS if over else patience())
    response.headers["content-type"] = "text/event-stream"  # Not every server says so.
    try:
        async for event in EventSource(response, EVENT_LIMIT):
            if event.data and not over:
                over = event.data.startswith("[DONE]")
                if not over:
                    yield event.data
                watched.heard = time.monotonic()  # The time that we took over the event is not the server's silence.
    except (RequestError, OSError) as error:
        if not over:
            raise (error if isinstance(error, TimeoutError) else ConnectionError()) from None
    finally:
        await response.aclose()

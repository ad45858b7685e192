"""Give up on a stream that has gone silent."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable

from httpx2 import AsyncByteStream


class Watched(AsyncByteStream):
    """A response's bytes, which raise TimeoutError once no chunk has come for `patience` seconds.

    The client's read timeout would not do, because a server's keep-alive comments put it off for ever.
    """

    def __init__(self, stream: object, patience: Callable[[], float]) -> None:
        assert isinstance(stream, AsyncByteStream)
        self.stream, self.patience = stream, patience
        self.blocks, self.heard = aiter(stream), time.monotonic()

    def hear_chunk(self) -> None:
        self.heard = time.monotonic()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while True:
            async with asyncio.timeout(self.heard + self.patience() - time.monotonic()):
                block = await anext(self.blocks, None)
            if block is None:
                return
            yield block

    async def aclose(self) -> None:
        await self.stream.aclose()

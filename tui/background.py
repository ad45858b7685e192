"""One piece of work at a time behind a screen, which can be stopped and waited for."""

import asyncio
from collections.abc import Coroutine
from typing import Any


class Background:
    def __init__(self) -> None:
        self.task: asyncio.Task[None] | None = None

    @property
    def running(self) -> bool:
        return self.task is not None and not self.task.done()

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        self.task = asyncio.create_task(work)

    async def stop(self) -> None:
        """Returns once the work has cleaned up, so that its turn is closed and its lock is free."""
        if self.task and self.task.cancel():
            await asyncio.wait([self.task])

"""Run a screen's work, such as a turn, in the background."""

import asyncio
from collections.abc import Coroutine
from typing import Any


class Background:
    """Holds one background task at a time, which can be cancelled and waited for."""

    def __init__(self) -> None:
        self.task: asyncio.Task[None] | None = None

    @property
    def running(self) -> bool:
        return self.task is not None and not self.task.done()

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        """Start a task. The caller must first stop any that is running."""
        self.task = asyncio.create_task(work)

    async def stop(self) -> None:
        """Cancel the task and wait until it has cleaned up, so that its turn is closed and its lock is free."""
        if self.task and not self.task.done():
            self.task.cancel()
            await asyncio.wait([self.task])

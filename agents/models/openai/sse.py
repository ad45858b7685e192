"""Read a response as server-sent events, under a deadline that moves back while the call makes progress."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from typing import TypeVar

from httpx2 import RequestError, Response, SSEError

from ..protocol import END_MARKER
from .network import read_body

T = TypeVar("T")
MAX_EVENT_BYTES = 16 * 10**6
DRAIN_SECONDS = 0.1  # How long to keep reading after the end marker.


class DeadlineWatch:
    """Ends a `timeout` when `seconds_left` reaches 0, unless its `timer` is cancelled first.

    There is one for every chunk. A nested function that scheduled itself would be a reference cycle, and collecting
    thousands of those a second would delay key presses.
    """

    def __init__(self, timeout: asyncio.Timeout, seconds_left: Callable[[], float]) -> None:
        self.timeout = timeout
        self.seconds_left = seconds_left
        self.check_after(seconds_left())

    def check_after(self, seconds: float) -> None:
        self.timer = asyncio.get_running_loop().call_later(seconds, self.check)

    def check(self) -> None:
        seconds = self.seconds_left()
        if seconds > 0:
            self.check_after(seconds)
        else:
            self.timeout.reschedule(0)


async def await_with_deadline(awaitable: Awaitable[T], seconds_left: Callable[[], float]) -> T:
    """Await something, and raise TimeoutError when `seconds_left` reaches 0. The deadline may move during the wait.

    The HTTP client's read timeout is not enough, because keep-alive comments and empty chunks postpone it for ever.
    """
    async with asyncio.timeout(None) as timeout:
        watch = DeadlineWatch(timeout, seconds_left)
        try:
            return await awaitable
        finally:
            watch.timer.cancel()


class EventSplitter:
    """Finds the data of each event in a stream's blocks, which may end anywhere.

    The HTTP library's `EventSource` also keeps each event's name and id, and takes longer than parsing its JSON does.
    """

    def __init__(self) -> None:
        self.unfinished_line = bytearray()
        self.ended_in_carriage_return = False
        self.data_lines: list[bytes] = []
        self.event_size = 0

    def add(self, block: bytes) -> Iterator[str]:
        """Yield the data of each event that a block completes. Raise SSEError if an event is too long."""
        for line in self.finished_lines(block):
            if line.startswith(b"data:"):
                self.data_lines.append(line[5:].removeprefix(b" "))
                self.event_size += len(line)
            elif not line and self.event_size <= MAX_EVENT_BYTES:
                data = b"\n".join(self.data_lines)
                self.data_lines.clear()
                self.event_size = 0
                if data:
                    yield data.decode(errors="replace")
        if self.event_size + len(self.unfinished_line) > MAX_EVENT_BYTES:
            raise SSEError("an event is over the limit")

    def finished_lines(self, block: bytes) -> list[bytes]:
        """Return the lines that a block finishes. A line ends in CR, LF or both."""
        if self.ended_in_carriage_return:
            block = block.removeprefix(b"\n")
        self.ended_in_carriage_return = block.endswith(b"\r")
        lines = block.splitlines()
        rest = lines.pop() if lines and not block.endswith((b"\n", b"\r")) else b""
        if lines:
            lines[0] = bytes(self.unfinished_line) + lines[0]
            self.unfinished_line.clear()
        self.unfinished_line += rest
        return lines


async def read_unstreamed(response: Response, seconds_left: Callable[[], float]) -> AsyncGenerator[list[str]]:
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
            yield [json.dumps({"choices": choices, "usage": completion.get("usage")})]
        case {"error": error} if error:
            yield [json.dumps({"error": error})]
        case _:
            raise ValueError("the response is not a chat completion")


async def read_events(response: Response, seconds_left: Callable[[], float]) -> AsyncGenerator[list[str]]:
    """Yield the data of the events that arrive together, up to and including the end marker.

    Raise TimeoutError or ConnectionError on failure.

    After the marker it drains the response for a moment, ignoring events and errors, because only a response that has
    been read to its end frees its connection for reuse.
    """
    drain_deadline: float | None = None  # Set when the end marker arrives.

    def seconds_left_to_read() -> float:
        return seconds_left() if drain_deadline is None else drain_deadline - time.monotonic()

    splitter = EventSplitter()
    blocks = response.aiter_bytes()
    try:
        while (block := await await_with_deadline(anext(blocks, None), seconds_left_to_read)) is not None:
            events = [] if drain_deadline else through_end_marker(splitter.add(block))
            if events:
                yield events
                if events[-1] == END_MARKER:
                    drain_deadline = time.monotonic() + DRAIN_SECONDS
            if seconds_left_to_read() <= 0:  # During a flood of empty chunks, no wait lasts long enough to time out.
                raise TimeoutError
    except (RequestError, OSError) as error:
        if drain_deadline is not None:
            return
        if isinstance(error, TimeoutError):
            raise error from None
        raise ConnectionError from None
    finally:
        await blocks.aclose()
        await response.aclose()


def through_end_marker(events: Iterator[str]) -> list[str]:
    """Return some events, without any that follow the end marker."""
    kept: list[str] = []
    for data in events:
        if data.startswith(END_MARKER):
            return [*kept, END_MARKER]
        kept.append(data)
    return kept

"""Draw progress bars on standard error: for a download, many runs or a large file."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from ...transcripts.display import text
from ...transcripts.values import Usage
from .output import print_note

REFRESH_SECONDS = 0.05
LINE_SECONDS = 2  # How often progress is printed when there is no terminal to draw a bar on.
SPEED_WINDOW_SECONDS = 600  # The time left is estimated from the work that ended in this period.


class Counted(Protocol):
    """Work that is made of `total` parts, of which some are `finished`, and that has `spent` some tokens."""

    @property
    def total(self) -> int: ...

    @property
    def finished(self) -> int: ...

    @property
    def spent(self) -> Usage: ...


async def with_count(work: Counted, running: Awaitable[None]) -> None:
    """Wait for some work to run, and show meanwhile how much of it has finished."""
    progress_task = asyncio.create_task(show_count(work))
    try:
        await running
    finally:
        progress_task.cancel()
        await asyncio.wait([progress_task])


async def show_count(work: Counted) -> None:
    """Show a progress bar until this task is cancelled. Without a terminal, print a line for each tenth of the work."""
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("left · {task.description}"))
    bar = Progress(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        speed_estimate_period=SPEED_WINDOW_SECONDS,
    )
    with bar:
        bar_task = bar.add_task("", total=work.total, completed=work.finished)
        tenths_reported = 10 * work.finished // work.total
        while True:
            spending = describe_spending(work.spent)
            bar.update(bar_task, completed=work.finished, description=spending)
            tenths_finished = 10 * work.finished // work.total
            if not console.is_terminal and tenths_finished > tenths_reported:
                print_note(f"{work.finished:,}/{work.total:,} · {spending}")
                tenths_reported = tenths_finished
            await asyncio.sleep(REFRESH_SECONDS)


@contextmanager
def reading_progress() -> Iterator[Callable[[str, float | None], None]]:
    """Give a function that shows what has been read from a file, and what fraction of it if that is known.

    At a terminal it draws a bar. Otherwise it prints a line every few seconds.
    """
    console = Console(stderr=True)
    columns = (BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), TextColumn("{task.description}"))
    next_line_at = time.monotonic() + LINE_SECONDS

    def show(description: str, fraction: float | None) -> None:
        nonlocal next_line_at
        bar.update(bar_task, description=description, completed=fraction, total=None if fraction is None else 1)
        if not console.is_terminal and time.monotonic() > next_line_at:
            print_note(f"{description} so far" + (f" · {fraction:.0%}" if fraction else ""))
            next_line_at = time.monotonic() + LINE_SECONDS

    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        bar_task = bar.add_task("Reading", total=None)
        yield show


def describe_spending(usage: Usage) -> str:
    """Return a number of tokens, with their cost if they have one."""
    tokens = f"{text.total_tokens(usage)} tokens"
    return f"{tokens} · {text.money(usage)}" if usage.dollars else tokens


class DownloadBar:
    """A bar for a model's slow work that can be counted. It is drawn only at a terminal."""

    def __init__(self) -> None:
        columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
        self.bar = Progress(*columns, console=Console(stderr=True), transient=True)
        self.task = self.bar.add_task("")

    def show(self, done: int, total: int) -> None:
        if self.bar.console.is_terminal:
            self.bar.update(self.task, completed=done, total=total)
            self.bar.start()

    def hide(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()

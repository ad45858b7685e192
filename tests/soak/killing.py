"""Start processes, and kill them inside chosen windows of their work."""

import asyncio
import itertools
import random
import signal
import time
from collections import Counter
from contextlib import contextmanager
from inspect import iscoroutinefunction
from multiprocessing import get_context

FORK = get_context("fork")
ELSEWHERE = "elsewhere"
MAX_SECONDS_BETWEEN_LOOKS = 0.001
MAX_SECONDS_TO_REACH_WINDOW = 120


class Position:
    """The window that a process is in. It is in shared memory, so it can still be read once the process is dead."""

    def __init__(self):
        self.memory = FORK.RawArray("c", 100)

    @property
    def window(self):
        """The window's name. It is empty until the process has entered one."""
        return self.memory.value.decode()

    @contextmanager
    def inside(self, window):
        outer = self.window or ELSEWHERE
        self.memory.value = window.encode()
        try:
            yield
        finally:
            self.memory.value = outer.encode()

    def track(self, owner, name, window):
        """Make each call of a module's function, or of a class's method, a window."""
        function = getattr(owner, name)

        def call(*arguments, **options):
            with self.inside(window):
                return function(*arguments, **options)

        async def call_and_wait(*arguments, **options):
            with self.inside(window):
                return await function(*arguments, **options)

        setattr(owner, name, call_and_wait if iscoroutinefunction(function) else call)


def spawn(work, *arguments):
    """Run an async function in a new process, and return the process."""
    process = FORK.Process(target=lambda: asyncio.run(work(*arguments)))
    process.start()
    return process


def kill(process):
    process.kill()
    process.join()
    assert process.exitcode == -signal.SIGKILL, "a process ended by itself"


def kill_in_windows(work, windows, kills):
    """Run `work(seed, position)` in one process after another, and kill each in a window. Print where they died.

    A process may leave its window just before the signal arrives. Another is then aimed at the same window, so that
    each window gets its full share of the kills.
    """
    dice = random.Random(0)
    seeds = itertools.count()
    deaths = Counter()
    for window in itertools.islice(itertools.cycle(windows), kills):
        died_in = None
        while died_in != window:
            died_in = kill_one(work, next(seeds), window, dice)
            deaths[died_in if died_in in windows else ELSEWHERE] += 1
    for window in (*windows, ELSEWHERE):
        print(f"{deaths[window]:>5} killed {window}")


def kill_one(work, seed, window, dice):
    """Let a process work for a while, and kill it when it is next seen in a window. Return the one that it died in."""
    position = Position()
    process = spawn(work, seed, position)
    deadline = time.monotonic() + MAX_SECONDS_TO_REACH_WINDOW

    def wait_until(condition):
        while not condition() and process.is_alive():
            assert time.monotonic() < deadline, f"the process was never seen {window}"
            time.sleep(dice.uniform(0, MAX_SECONDS_BETWEEN_LOOKS))

    try:
        wait_until(lambda: position.window)
        time.sleep(dice.uniform(0, 0.3))
        wait_until(lambda: position.window == window)
    finally:
        kill(process)
    return position.window

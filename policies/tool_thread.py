"""Run a store's code on a thread of its own, so that a tool that is slow or hangs does not freeze Kestrel."""

import asyncio
import inspect
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import Any

# How long an interrupted job has to end before its thread is replaced.
GRACE_SECONDS = 0.25


class ToolError(Exception):
    """A tool error. Its message is returned to the model, which can try again."""


class Interrupted(BaseException):
    """Raised inside a job that has run too long. A tool's `except Exception` does not catch it."""


@dataclass
class Job:
    work: Callable[[], object]
    seconds: float
    future: Future[Any] = field(default_factory=Future)
    # Set once the thread has left the job, with or without a result.
    left: threading.Event = field(default_factory=threading.Event)


class ToolThread:
    """Runs jobs one at a time, in order.

    They share one thread and one event loop, so a connection that a store opens on import works in every call. The
    thread is replaced only if a job cannot be interrupted.
    """

    def __init__(self) -> None:
        self.jobs: SimpleQueue[Job] = SimpleQueue()
        self.thread: threading.Thread | None = None
        # Each job as it begins, with the id of its thread, for the watchdog.
        self.begun: SimpleQueue[tuple[Job, int]] = SimpleQueue()
        # Held to settle a job's outcome, or which thread takes the next job.
        self.lock = threading.Lock()

    def submit(self, work: Callable[[], object], seconds: float) -> Future[Any]:
        """Queue a function, plain or async. Its future raises ToolError, or TimeoutError after `seconds` of running."""
        job = Job(work, seconds)
        self.jobs.put(job)
        if self.thread is None:
            self.start()
            threading.Thread(target=self.watch, name="watchdog of store tools", daemon=True).start()
        return job.future

    def start(self) -> None:
        self.thread = threading.Thread(target=self.serve, name="store tools", daemon=True)
        self.thread.start()

    def serve(self) -> None:
        """Run jobs until another thread has taken this one's place."""
        with asyncio.Runner() as runner:
            while True:
                job = self.jobs.get()
                if job.future.set_running_or_notify_cancel():
                    with suppress(Interrupted):
                        self.run(job, runner)
                with self.lock:
                    job.left.set()
                    if self.thread is not threading.current_thread():
                        return

    def run(self, job: Job, runner: asyncio.Runner) -> None:
        """Run a job, and give its future the outcome unless the watchdog has given it one first."""
        self.begun.put((job, threading.get_ident()))
        try:
            result = job.work()
            if inspect.iscoroutine(result):
                # An idle event loop cannot be interrupted, so it has to wake by itself.
                result = runner.run(asyncio.wait_for(result, job.seconds + GRACE_SECONDS / 2))
            settle = partial(job.future.set_result, result)
        except BaseException as error:
            settle = partial(job.future.set_exception, as_tool_error(error))
        with self.lock:
            if not job.future.done():
                settle()
                return
        time.sleep(0)  # An interruption that is still on its way arrives here, and not in the next job.

    def watch(self) -> None:
        """Interrupt each job that runs too long."""
        while True:
            job, thread_id = self.begun.get()
            if not job.left.wait(job.seconds):
                self.interrupt(job, thread_id)

    def interrupt(self, job: Job, thread_id: int) -> None:
        """Fail a job that has run too long, and stop it at its next line of Python.

        If it waits in a call into C, its thread is left to end with the process, and another takes the next job.
        """
        import ctypes

        with self.lock:
            if job.future.done():
                return
            job.future.set_exception(TimeoutError())
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread_id), ctypes.py_object(Interrupted))
        job.left.wait(GRACE_SECONDS)
        with self.lock:
            if not job.left.is_set():
                self.start()


def as_tool_error(error: BaseException) -> ToolError:
    """Return the error that tells a model why a tool failed."""
    if isinstance(error, ToolError):
        return error
    return ToolError(f"The tool failed. {type(error).__name__}: {error}")

"""Run the same turn again and again, each time dying by SIGKILL after a later commit. Prints each session's id."""

import asyncio
import itertools
import os
import signal
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.engine import recorder
from kestrel.agents.workspace import Workspace
from kestrel.transcripts.events import EVENT

from .reading import telling_moments


async def ask(arch, question, after_commit):
    recorder.BATCH_SECONDS = 60
    workspace = Workspace()
    chat = workspace.start(parse_architecture(arch))

    def append_and_tell(entry, steps, new, append=workspace.log.append):
        append(entry, steps, new)
        after_commit(chat.session.id, steps[-1][0].type)

    def save_first_words(call, delta, stream=chat.recorder.stream):
        """In place of the timer, so that every run makes the same commits."""
        silent = not chat.state.turn.calls[call.id].text
        stream(call, delta)
        if silent:
            chat.recorder.flush()

    chat.recorder.stream, workspace.log.append = save_first_words, append_and_tell
    await chat.send(question)
    await workspace.close()


def die_after(commits, arch, question):
    made = itertools.count(1)

    def count(session, kind):
        if next(made) == commits:
            print(session, flush=True)
            os.kill(os.getpid(), signal.SIGKILL)

    asyncio.run(ask(arch, question, count))


def rehearse(arch, question):
    kinds = []
    asyncio.run(ask(arch, question, lambda session, kind: kinds.append(kind)))
    return kinds


def crash(arch, question):
    EVENT.rebuild()  # Once, and not in every child.
    with ProcessPoolExecutor(1, get_context("fork")) as pool:  # The sandbox's threads would not survive a later fork.
        moments = telling_moments(pool.submit(rehearse, arch, question).result())
    for commits in moments:
        if (child := os.fork()) == 0:
            die_after(commits, arch, question)
        assert os.WIFSIGNALED(os.waitpid(child, 0)[1])

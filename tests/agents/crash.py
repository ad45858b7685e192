"""Run the same turn again and again, each time dying by SIGKILL one commit later. Prints each session's id."""

import asyncio
import itertools
import os
import signal
import sys

import openai  # noqa: F401 (imported once, before the forks)

from kestrel.agents import recorder
from kestrel.agents.architectures import Architecture
from kestrel.agents.workspace import Workspace

url, arch, question = sys.argv[1:]


def die_after(commits):
    chat = Workspace(model="test-model", base_url=url).start(Architecture.parse(arch))
    append, made = chat.session.log.append, itertools.count(1)

    def append_and_die(*arguments, **options):
        append(*arguments, **options)
        if next(made) == commits:
            print(chat.session.id, flush=True)
            os.kill(os.getpid(), signal.SIGKILL)

    def save_first_words(call, delta, stream=chat.recorder.stream):
        """In place of the timer, so that every run makes the same commits."""
        silent = not chat.state.turn.calls[call.id].text
        stream(call, delta)
        if silent:
            chat.recorder.flush()

    recorder.BATCH_SECONDS = 60
    chat.recorder.stream = save_first_words
    chat.session.log.append = append_and_die
    asyncio.run(chat.send(question))
    os._exit(0)


for commits in itertools.count(1):
    if (child := os.fork()) == 0:
        die_after(commits)
    if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        break

"""`python tests/soak.py [KILLS]`: eight processes chat in one database, and are killed at seeded random moments.

Each one reports every event that it has committed. At the end all of those must be there, and every session must
take another message.
"""

import asyncio
import itertools
import json
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from kestrel.agents.architectures import ARCHITECTURES, parse_architecture
from kestrel.agents.workspace import Workspace
from kestrel.policies.supply.generator import generate_case
from kestrel.transcripts.formats import files, jsonl
from kestrel.transcripts.storage.errors import BusyError
from support.logs import read_log

PROCESSES, PACE = 8, 0.001


async def chat_for_ever(seed, receipts):
    dice, workspace = random.Random(seed), Workspace(model="offline", pace=PACE)

    def append_and_report(entry, steps, new, append=workspace.log.append):
        append(entry, steps, new)
        lines = (json.dumps([entry.id, jsonl.as_json(event)]) + "\n" for event, _ in steps)
        os.write(receipts, "".join(lines).encode())

    workspace.log.append = append_and_report
    for number in itertools.count():
        others, architecture = (
            workspace.log.sessions.search(limit=20),
            parse_architecture(dice.choice(list(ARCHITECTURES))),
        )
        taking_over = others and dice.random() < 0.5
        chat = workspace.resume(dice.choice(others).id, architecture) if taking_over else workspace.start(architecture)
        with suppress(BusyError):
            await chat.send(generate_case(seed, number).messages[0])


def spawn(seed, folder):
    if (child := os.fork()) == 0:
        try:
            asyncio.run(chat_for_ever(seed, os.open(folder / f"{seed}.receipts", os.O_WRONLY | os.O_CREAT)))
        finally:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
    return child


def kill(child):
    os.kill(child, signal.SIGKILL)
    assert os.WIFSIGNALED(os.waitpid(child, 0)[1]), "a process failed by itself"


async def check(folder):
    workspace = Workspace(model="offline")
    ids = [entry.id for entry in workspace.log.sessions.search()]
    saved = {id: [jsonl.as_json(event) for event in workspace.log.events(id)] for id in ids}
    lines = [line for path in folder.glob("*.receipts") for line in path.read_text().split("\n")[:-1]]
    for id, event in map(json.loads, lines):
        assert saved[id][event["seq"] - 1] == event, f"event {event['seq']} of {id} was lost"
    cut_short = Counter()
    for id in ids:
        chat = workspace.resume(id)
        assert (await chat.send("hello")).stop == "answered"
        cut_short.update(
            turn.architecture for turn in chat.session.history.turns.values() if turn.stop == "interrupted"
        )
        read_log(files.export(chat.session, "jsonl"))
    assert workspace.log.connection.db.execute("pragma integrity_check").fetchall() == [("ok",)]
    print(f"All {len(lines):,} committed events are there, and all {len(ids)} sessions resume.")
    print(f"{cut_short.total()} turns were interrupted, in {len(cut_short)} architectures.")


with tempfile.TemporaryDirectory() as home:
    os.environ["KESTREL_HOME"], dice, seeds = home, random.Random(0), itertools.count()
    children = [spawn(next(seeds), Path(home)) for _ in range(PROCESSES)]
    try:
        for _ in range(int(sys.argv[1]) if sys.argv[1:] else 200):
            time.sleep(dice.uniform(0.05, 0.6))
            kill(children.pop(dice.randrange(PROCESSES)))
            children.append(spawn(next(seeds), Path(home)))
    finally:
        for child in children:
            kill(child)
    asyncio.run(check(Path(home)))

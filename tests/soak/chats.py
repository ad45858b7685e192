"""Eight processes chat in one database, take over each other's sessions, and are killed at seeded random moments."""

import asyncio
import itertools
import random
import time
from collections import Counter
from contextlib import suppress

from kestrel.agents.architectures import ARCHITECTURES, parse_architecture
from kestrel.agents.workspace import Workspace
from kestrel.policies.supply.generator import generate_case
from kestrel.transcripts.storage.errors import BusyError

from .checks import check_integrity, check_nothing_is_lost, check_sessions_resume, keep_receipts
from .killing import kill, spawn

PROCESSES = 8
PACE = 0.001


def soak(kills, folder):
    dice = random.Random(0)
    seeds = itertools.count()
    processes = [spawn(chat_for_ever, folder, next(seeds)) for _ in range(PROCESSES)]
    try:
        for _ in range(kills):
            time.sleep(dice.uniform(0.05, 0.6))
            kill(processes.pop(dice.randrange(PROCESSES)))
            processes.append(spawn(chat_for_ever, folder, next(seeds)))
    finally:
        for process in processes:
            process.kill()  # None may outlive the job, even if the first has failed.
    for process in processes:
        kill(process)
    print(f"{kills + PROCESSES:>5} killed at random")
    asyncio.run(check(folder))


async def chat_for_ever(folder, seed):
    dice = random.Random(seed)
    workspace = Workspace(model="offline", pace=PACE)
    keep_receipts(workspace.log, folder, seed)
    for number in itertools.count():
        others = workspace.log.sessions.search(limit=20)
        architecture = parse_architecture(dice.choice(list(ARCHITECTURES)))
        taking_over = others and dice.random() < 0.5
        chat = workspace.resume(dice.choice(others).id, architecture) if taking_over else workspace.start(architecture)
        with suppress(BusyError):
            await chat.send(generate_case(seed, number).messages[0])


async def check(folder):
    log = Workspace().log
    check_nothing_is_lost(log, folder)
    sessions = await check_sessions_resume()
    turns = [turn for session in sessions for turn in session.history.turns.values()]
    interrupted = Counter(turn.architecture for turn in turns if turn.stop == "interrupted")
    print(f"  {interrupted.total()} turns were interrupted, in {len(interrupted)} architectures.")
    check_integrity(log)

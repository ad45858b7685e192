"""Kill a process while the reader grades a reply. The reply must stay, with its true verdict or with none."""

import asyncio
import random
from dataclasses import dataclass
from functools import partial

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.engine.conversation import Conversation
from kestrel.agents.reading import grader, replies
from kestrel.agents.workspace import Workspace
from kestrel.transcripts.grading.verdict import judge
from kestrel.transcripts.storage.session import Session
from support import QUESTION, find_case
from support.server import REPLY_READER, Server, finds_fee, reads, says

from .checks import check_integrity, check_nothing_is_lost, check_sessions_resume, keep_receipts
from .killing import kill_in_windows

READING_FACTS = "while a question's facts were read"
FIRST_READING = "while a reply was read"
SECOND_READING = "while a reply was read a second time"
COMMITTING = "while a reading was committed"
WINDOWS = (READING_FACTS, FIRST_READING, SECOND_READING, COMMITTING)
FACTS = [
    ("8kg", "weight_kg", 8),
    ("zone 5", "zone", 5),
    ("im silver", "tier", "silver"),
    ("98101", "postcode", "98101"),
]


@dataclass
class Script:
    """The reader's steps for a reply, and the mark that they lead to. A typed question's facts have to be read too."""

    steps: list
    mark: str | None
    is_typed: bool = False


# The right answer is $28.40, and no reply can be graded from its wording.
SCRIPTS = {
    "Others pay $32.00. As a member you are charged $28.40. The difference is $3.60.": Script(
        [*finds_fee(*FACTS), reads("you are charged $28.40", "28.40")], "right", is_typed=True
    ),
    "Others pay $28.40. As a member you are charged $32.00. The difference is $3.60.": Script(
        [reads("you are charged $32.00", "32.00")], "wrong"
    ),
    # The first reading alone would make this one wrong.
    "We charge $28.40 and they $32.00.": Script(
        [reads("they $32.00", "32.00"), reads("We charge $28.40", "28.40")], None
    ),
}


def soak(kills, folder):
    kill_in_windows(partial(grade_for_ever, folder), WINDOWS, kills)
    asyncio.run(check(folder))


async def grade_for_ever(folder, seed, position):
    dice = random.Random(seed)
    server = Server()
    workspace = Workspace(model="test-model", base_url=server.url)
    keep_receipts(workspace.log, folder, seed)
    track_windows(position, server)
    while True:
        reply, script = dice.choice(list(SCRIPTS.items()))
        chat = workspace.start(parse_architecture("single"))
        server.script(says(reply))
        await chat.ask(QUESTION if script.is_typed else find_case("silver-remote"))
        if dice.random() < 0.5:  # The reader falls behind, and so grades an earlier turn.
            server.script(says("You are welcome."))
            await chat.send("Thank you.")
        server.script(*script.steps)
        server.requests.clear()
        await grader.grade_turns(chat)
        assert not server.steps, "the script was not played to its end"


def track_windows(position, server):
    position.track(grader, "facts_by_reader", READING_FACTS)
    position.track(Conversation, "record_grading", COMMITTING)
    read_value = replies.read_value

    async def read_in_window(*arguments):
        with position.inside(SECOND_READING if server.sent_to(REPLY_READER) else FIRST_READING):
            return await read_value(*arguments)

    replies.read_value = read_in_window


async def check(folder):
    log = Workspace().log
    check_nothing_is_lost(log, folder)
    sessions = [Session.resume(log, entry.id) for entry in log.sessions.search()]
    # A kill that missed its window may have cut the first turn short.
    answered = [session for session in sessions if session.history.turns[1].stop == "answered"]
    for session in answered:
        check_verdict(session)
    unread = sum(session.history.turns[1].reading is None for session in answered)
    print(f"  {len(answered) - unread:,} replies have their true verdict, and {unread:,} unread ones have none.")
    await check_sessions_resume()
    check_integrity(log)


def check_verdict(session):
    """Check a session's first reply, and its verdict in the log and in the list."""
    turn = session.history.turns[1]
    script = SCRIPTS[turn.reply]
    verdict = judge(turn)
    mark = verdict.mark if verdict else None
    assert mark == (script.mark if turn.reading else None), f"{session.id} has a false verdict: {verdict}"
    assert session.entry.verdict in ((mark,) if mark else (None, "unclear")), f"{session.id} is listed wrongly"
    if script.is_typed:
        assert bool(turn.facts_read) == bool(turn.expected), f"{session.id} has facts without their answer"

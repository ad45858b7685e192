"""When an attempt reaches the database: all at once if it is quick, and otherwise event by event."""

import asyncio
import threading
from contextlib import closing

import pytest

from kestrel.agents.bench import attempt_writer
from kestrel.agents.workspace import Workspace
from kestrel.policies.supply.cases import STANDARD_CASES
from kestrel.transcripts.storage.errors import LogError
from kestrel.transcripts.storage.log import Log
from kestrel.transcripts.storage.session import Session
from support.company import on, write_company
from support.reading import until
from support.server import calls, says

FOLLOW_UP = next(case.id for case in STANDARD_CASES if len(case.messages) > 1)


@pytest.fixture
def other_log(workspace):
    """The database as another process sees it."""
    with closing(Log(workspace.log.connection.path.parent)) as log:
        yield log


@pytest.fixture
def slow_after(monkeypatch):
    return lambda seconds: monkeypatch.setattr(attempt_writer, "SLOW_SECONDS", seconds)


@pytest.fixture
def held_reply(server):
    """Script a right answer that does not end until the returned event is set."""
    release = threading.Event()
    server.script(says("ANSWER: 28.40", hold=release))
    yield release
    release.set()


def only_result(runner, log):
    [result] = log.runs.results(runner.run.id)
    return result


async def test_a_quick_attempt_is_saved_whole_as_it_ends(server, new_runner, other_log, slow_after, held_reply):
    slow_after(3600)
    runner = await new_runner()
    working = asyncio.create_task(runner.run_trials(1))
    await until(lambda: server.requests)
    assert other_log.runs.results(runner.run.id) == other_log.sessions.of_kind("attempt") == []
    held_reply.set()
    await working
    session = Session.resume(other_log, only_result(runner, other_log).session)
    assert (session.state.turn.reply, session.entry.turns, session.entry.verdict) == ("ANSWER: 28.40", 1, "right")


async def test_another_process_can_watch_a_slow_attempt_without_ending_it(
    new_runner, other_log, slow_after, held_reply
):
    slow_after(0.01)
    runner = await new_runner()
    working = asyncio.create_task(runner.run_trials(1))
    await until(lambda: other_log.sessions.of_kind("attempt"))
    unfinished = only_result(runner, other_log)
    watched = Session.resume(other_log, unfinished.session)
    assert (unfinished.outcome, watched.state.mid_turn) == ("stopped", True)
    held_reply.set()
    await working
    with watched.writing():
        assert (watched.state.turn.stop, only_result(runner, other_log).outcome) == ("answered", "right")


async def test_a_transcript_is_the_same_at_whichever_moment_its_saving_begins(new_runner, other_log, monkeypatch):
    writers = []
    monkeypatch.setattr(attempt_writer.AttemptWriter, "save_start_if_slow", lambda *call: writers.append(call))
    runner = await new_runner(questions=(FOLLOW_UP,), cache=True)
    await runner.run_trials(1)
    for rounds in range(20):
        writers.clear()
        runner = await new_runner(questions=(FOLLOW_UP,), cache=True)
        working = asyncio.create_task(runner.run_trials(1))
        for _ in range(rounds):
            await asyncio.sleep(0)
        for writer, unfinished in writers if not runner.finished else ():
            writer.save_start(unfinished)
        await working
    entries = other_log.sessions.of_kind("attempt")
    assert len(entries) == 21
    assert len({tuple((event.seq, event.type) for event in other_log.events(entry.id)) for entry in entries}) == 1
    assert len({(entry.turns, entry.marks) for entry in entries}) == 1


async def test_an_attempt_that_meets_a_full_disk_is_saved_once_there_is_room(
    server, workspace, new_runner, other_log, slow_after, held_reply
):
    slow_after(0.01)
    runner = await new_runner()
    db = workspace.log.connection.db
    db.execute("pragma max_page_count = 1")
    working = asyncio.create_task(runner.run_trials(1))
    await until(lambda: server.requests and other_log.runs.results(runner.run.id))
    assert other_log.sessions.of_kind("attempt") == []
    db.execute("pragma max_page_count = 1000000")
    held_reply.set()
    await working
    assert Session.resume(other_log, only_result(runner, other_log).session).state.turn.stop == "answered"


async def test_no_attempt_is_graded_without_its_transcript(workspace, new_runner, other_log, slow_after):
    slow_after(3600)
    runner = await new_runner()
    workspace.log.connection.db.execute("pragma max_page_count = 1")
    with pytest.raises(LogError, match="disk is full"):
        await runner.run_trials(1)
    assert other_log.runs.results(runner.run.id) == []


class TestWithAStoresTools:
    @pytest.fixture
    async def workspace(self, server, tmp_path):
        store = write_company(tmp_path / "quay")
        workspace = Workspace(model="test-model", base_url=server.url, folder=store, trust=True)
        yield workspace
        await workspace.close()

    async def test_each_change_is_saved_as_it_is_made(self, server, new_runner, other_log, slow_after):
        slow_after(3600)
        server.script(calls(on("cancel_booking", "B-1")), server.stalls())
        runner = await new_runner(questions=("day",))
        working = asyncio.create_task(runner.run_trials(1))
        await until(lambda: not server.steps)
        session = Session.resume(other_log, only_result(runner, other_log).session)
        assert [change.tool for change in session.state.record_changes] == ["cancel_booking"]
        working.cancel()
        await asyncio.wait([working])

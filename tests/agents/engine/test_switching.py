import asyncio
import threading
from dataclasses import replace

import pytest

from kestrel.agents.architectures import ARCHITECTURES, parse_architecture
from kestrel.agents.workspace import Workspace
from kestrel.transcripts.storage.errors import BusyError
from support import QUESTION
from support.reading import dialogue, first_to_act, until
from support.server import says

SET_TASKS = ("[Internal note from the task list.", "[Internal note from the system.")


@pytest.mark.parametrize("distance", [1, 5])
async def test_the_dialogue_crosses_a_switch_and_working_notes_do_not(server, start, arch, distance):
    other = [*ARCHITECTURES, *ARCHITECTURES][list(ARCHITECTURES).index(arch) + distance]
    chat = start(arch)
    entry = chat.state.desk.active_agent
    so_far = []
    for spec, message, figure in (
        (arch, QUESTION, "28.40"),
        (other, "and for Gold?", "25.70"),
        (arch, "Bronze?", "30.20"),
    ):
        chat.switch(parse_architecture(spec))
        assert (chat.state.desk.skills, chat.state.desk.trail) == ((), ())
        first = len(server.requests)
        turn = await chat.send(message)
        seen = dialogue(server.requests[first])
        assert seen[: len(so_far) + 1] == [*so_far, ("user", message)]
        assert all(text.startswith(SET_TASKS) for _, text in seen[len(so_far) + 1 :])
        assert (turn.architecture, figure in turn.reply) == (spec, True)
        so_far += [("user", message), ("assistant", turn.reply)]
    assert first_to_act(turn) == entry
    assert list(chat.state.ledger) == [arch, other]
    assert turn.changes[0].startswith(f"Switched to {arch}")


async def test_a_switch_asked_for_during_a_turn_applies_when_it_ends(server, start, workspace):
    go = threading.Event()
    server.script(says("One moment.", hold=go))
    chat = start("single")
    sending = asyncio.create_task(chat.send("hi"))
    await until(lambda: chat.is_busy)
    chat.switch(parse_architecture("router"))
    assert chat.state.desk.architecture == "single"
    go.set()
    assert (await sending).architecture == "single"
    assert workspace.resume(chat.session.id).state.desk.architecture == "router"


async def test_resuming_restores_everything_with_no_model_call(server, start, workspace, arch):
    chat = start(arch)
    for message in (QUESTION, "and for Gold?", "thanks"):
        await chat.send(message)
    request_count = len(server.requests)
    assert workspace.resume(chat.session.id[:5]).state == chat.state
    assert len(server.requests) == request_count


@pytest.mark.parametrize(("arch", "agent", "skills"), [("handoffs", "membership", 0), ("skills", "agent", 2)])
async def test_changing_the_model_keeps_the_agent_and_its_skills(server, start, workspace, arch, agent, skills):
    chat = start(arch)
    await chat.send(QUESTION)
    workspace.model = "another"
    chat = workspace.resume(chat.session.id)
    turn = await chat.send("and for Gold?")
    assert [(call.agent, call.began.model) for call in turn.calls.values()] == [(agent, "another")]
    assert (len(chat.state.desk.skills), turn.changes) == (skills, ("The model is now another",))


async def switch_elsewhere(session_id, spec):
    """Switch a session's architecture through another connection to the database, as another process would."""
    other = Workspace()
    other.resume(session_id).switch(parse_architecture(spec))
    await other.close()


@pytest.mark.parametrize(("chosen", "expected"), [(None, "router"), ("single", "single"), ("swarm", "swarm")])
async def test_a_resumed_chat_follows_another_process_unless_it_was_given_an_architecture(offline, chosen, expected):
    first = offline.start(ARCHITECTURES["single"])
    await first.send("hi")
    chat = offline.resume(first.session.id, ARCHITECTURES.get(chosen))
    await switch_elsewhere(chat.session.id, "router")
    assert (await chat.send("hello")).architecture == expected


async def test_a_session_with_an_unknown_architecture_follows_another_process(offline):
    first = offline.start()
    await first.send("hi")
    first.record(replace(first.architecture.switch_event(first.store), architecture="theirs.py"))
    chat = offline.resume(first.session.id)
    assert chat.architecture.name == "skills"
    await switch_elsewhere(chat.session.id, "router")
    assert (await chat.send("hello")).architecture == "router"


async def test_a_switch_that_the_lock_refuses_changes_nothing(offline):
    chat = offline.start(ARCHITECTURES["single"])
    await chat.send("hi")
    with offline.resume(chat.session.id).session.writing(), pytest.raises(BusyError):
        chat.switch(ARCHITECTURES["router"])
    assert (await chat.send("hello")).architecture == "single"


async def test_a_switch_asked_for_during_a_turn_outlives_its_cancellation(server, start, workspace):
    server.script(server.stalls("One moment."))
    chat = start("single")
    sending = asyncio.create_task(chat.send("hi"))
    await until(lambda: chat.state.turn and chat.state.turn.reply)
    chat.switch(ARCHITECTURES["router"])
    sending.cancel()
    await asyncio.wait([sending])
    state = workspace.resume(chat.session.id).state
    assert (state.turn.stop, state.turn.architecture, state.desk.architecture) == ("cancelled", "single", "router")

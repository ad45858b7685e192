"""Cancel and crash, after every kind of event."""

import asyncio

import pytest

from kestrel.agents.architectures import parse_architecture
from kestrel.transcripts.events import Streamed
from kestrel.transcripts.storage.errors import BusyError
from support import QUESTION
from support.crash import crash
from support.processes import in_a_process
from support.reading import dialogue, first_to_act, telling_moments, until


def assert_closed(turn):
    assert all(call.ended and not call.pending_tool_calls for call in turn.calls.values())
    assert all(call.usage.input_tokens > 0 for call in turn.calls.values())


async def test_a_turn_can_be_cancelled_after_any_kind_of_event(offline, server, start, arch):
    whole = offline.start(parse_architecture(arch))
    await whole.send(QUESTION)
    for events in telling_moments([event.type for event in offline.log.events(whole.session.id)])[3:-1]:
        chat = start(arch)
        sending = asyncio.create_task(chat.send(QUESTION))

        def cancel_on_time(chat=chat, sending=sending, events=events):
            if chat.state.seq >= events and chat.state.mid_turn and not sending.cancelling():
                sending.cancel()

        chat.recorder.on_change = cancel_on_time
        await asyncio.wait([sending])
        chat.recorder.on_change = lambda: None
        stopped = chat.state.turn
        assert_closed(stopped)
        assert stopped.stop == "cancelled" or events > whole.state.seq - 4
        assert "$28.40" in (await chat.send(QUESTION)).reply
    assert events > 6


async def test_a_session_survives_a_kill_after_any_kind_of_commit(server, workspace, arch):
    done = in_a_process(crash, arch, QUESTION)
    assert done.returncode == 0, done.stderr
    *killed, finished = done.stdout.decode().split()
    last_events = set()
    for session in killed:
        before = workspace.log.events(session)
        last_events.add(before[-1].type)
        chat = workspace.resume(session)
        assert chat.state.turn.stop == "interrupted"
        assert_closed(chat.state.turn)
        assert workspace.log.events(session)[: len(before)] == before
        agent = chat.state.desk.active_agent
        turn = await chat.send("and for Gold?")
        assert ("$25.70" in turn.reply, first_to_act(turn)) == (True, agent)
    own = {"skills": "skill_loaded", "subagents": "tool_returned", "handoffs": "handed_off", "router": "decided"}
    own |= {"supervisor": "handed_back", "hierarchy": "handed_back", "flow": "acted", "pair": "acted"}
    assert last_events >= {"customer_said", "call_began", "streamed", "call_ended", own.get(arch, "call_ended")}
    assert workspace.resume(finished).state.turn.stop == "answered"


async def test_cancelling_keeps_the_partial_reply_and_its_cost(server, start):
    server.script(server.stalls("The fee is about"))
    chat = start("single")
    sending = asyncio.create_task(chat.send(QUESTION))
    await until(lambda: chat.state.turn and chat.state.turn.reply)
    sending.cancel()
    await asyncio.wait([sending])
    turn = chat.state.turn
    assert (turn.stop, turn.reply) == ("cancelled", "The fee is about")
    assert (turn.usage.estimated, turn.usage.output_tokens, turn.usage.input_tokens > 2000) == (True, 4, True)
    await chat.send("go on")
    assert dialogue(server.requests[-1])[1] == ("assistant", "The fee is about")


async def test_stalled_text_is_saved_and_a_second_writer_is_told_to_wait(server, start, workspace):
    server.script(server.stalls("The fee is"))
    chat = start("single")
    sending = asyncio.create_task(chat.send(QUESTION))
    await until(lambda: any(isinstance(event, Streamed) for event in workspace.log.events(chat.session.id)))
    other = workspace.resume(chat.session.id)
    assert (other.state.turn.stop, other.state.turn.reply) == (None, "The fee is")
    with pytest.raises(BusyError):
        await other.send("me too")
    with pytest.raises(BusyError):
        other.switch(parse_architecture("router"))
    with pytest.raises(BusyError):
        workspace.log.sessions.delete(chat.session.id)
    sending.cancel()
    await asyncio.wait([sending])
    assert (await other.send("me too")).number == 2
    assert (await chat.send("and me")).number == 3
    assert [text for role, text in dialogue(server.requests[-1]) if role == "user"] == [QUESTION, "me too", "and me"]

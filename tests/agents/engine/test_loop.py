"""The rules that hold in every architecture."""

import asyncio
import threading

import pytest

from kestrel.agents.engine.limits import LIMIT_NOTICE, Limits
from kestrel.transcripts import wire
from kestrel.transcripts.values import Usage
from support import AWKWARD, QUESTION
from support.reading import dialogue, results, text_of
from support.server import calls, fails, load, says, transfer


async def test_the_ledger_equals_the_servers_counts(server, start, arch):
    chat = start(arch)
    turns = [await chat.send(QUESTION), await chat.send("and for Gold?")]
    rows = [call.usage for turn in turns for call in turn.calls.values()]
    assert sorted((row.input_tokens, row.output_tokens) for row in rows) == sorted(server.counts)
    assert chat.state.usage == Usage(*map(sum, zip(*server.counts, strict=True)), estimated=False)


async def test_without_a_count_from_the_server_there_is_a_marked_estimate(server, start):
    server.script(says("Hello there.", usage=False))
    usage = (await start().send("hi")).usage
    assert (usage.estimated, usage.input_tokens > 100, usage.output_tokens) == (True, True, 3)


async def test_the_exact_request_of_every_call_can_be_read_back(server, start, workspace, arch):
    chat = start(arch)
    turns = [await chat.send(message) for message in (QUESTION, AWKWARD, "and for Gold?")]
    archive = workspace.resume(chat.session.id).session.history.archive
    saved = [{"model": "test-model", **wire.body(archive.request(call))} for turn in turns for call in turn.calls]
    assert sorted(saved, key=repr) == sorted(server.requests, key=repr)
    assert ("user", AWKWARD) in dialogue(server.requests[-1])


@pytest.mark.parametrize(
    ("tool_call", "error"),
    [
        (load("billing"), "Input should be 'membership', 'returns' or 'shipping'"),
        (("load_skill", '{"name": "ship'), "Invalid JSON"),
        (("load_skill", "5"), "should be an object"),
        (("load_skill", ""), "name: Field required"),
        (("refund_everything", {}), "There is no tool 'refund_everything'. Your tools: load_skill, "),
    ],
)
async def test_a_bad_call_is_a_result_that_the_model_can_recover_from(server, start, tool_call, error):
    server.script(calls(tool_call, load("returns")), says("Recovered."), says("Still fine."))
    chat = start()
    assert (await chat.send(QUESTION)).reply == "Recovered."
    assert error in text_of(server.requests[1])
    assert (await chat.send("more")).stop == "answered"


async def test_the_first_valid_transfer_is_taken_and_the_rest_declined(server, start):
    tool_calls = (transfer("front_desk"), transfer("billing"), transfer("returns"), transfer("shipping"))
    server.script(calls(*tool_calls), says("Hello from returns."))
    turn = await start("handoffs").send(QUESTION)
    assert turn.handoffs == [("front_desk", "returns")]
    assert [result.split()[0] for result in results(server.requests[1])] == ["You", "Bad", "transferred", "declined:"]


async def test_words_beside_a_transfer_reach_the_colleague_and_are_not_the_reply(server, start):
    server.script(calls(transfer("shipping"), text="Passing this on."), says("$32.00"))
    assert (await start("handoffs").send(QUESTION)).reply == "$32.00"
    assert ("assistant", "Passing this on.") in dialogue(server.requests[1])


async def test_there_and_back_twice_is_allowed_and_a_third_time_is_a_ping_pong(server, start):
    route = ["shipping", "membership", "shipping", "membership", "shipping"]
    server.script(*(calls(transfer(agent)) for agent in route), says("$28.40"))
    assert (await start("handoffs").send(QUESTION)).stop == "answered"
    server.script(*(calls(transfer(agent)) for agent in [*route, "membership"]), says("Here now."))
    chat = start("handoffs")
    turn = await chat.send(QUESTION)
    assert (turn.stop, turn.reply, turn.problem.cause) == ("limit", LIMIT_NOTICE, "ping_pong")
    assert "shipping → membership → shipping" in turn.problem.text
    assert (await chat.send("hello?")).stop == "answered"


async def test_a_model_that_never_answers_stops_at_the_call_limit(server, start):
    server.improvise = lambda body: calls(load("shipping"))
    turn = await start().send(QUESTION)
    assert (turn.stop, turn.problem.cause, len(turn.calls), turn.reply) == ("limit", "calls", 12, LIMIT_NOTICE)


async def test_a_turn_stops_at_its_token_limit(server, start, monkeypatch):
    monkeypatch.setattr(Limits, "for_team", lambda *sizes: Limits(calls=9, tokens=10, seconds=60))
    server.improvise = lambda body: calls(load("shipping"))
    turn = await start().send(QUESTION)
    assert (turn.stop, turn.problem.cause) == ("limit", "tokens")


async def test_a_turns_time_limit_stops_its_own_code_and_leaves_out_model_calls(server, start, monkeypatch):
    monkeypatch.setattr(Limits, "for_team", lambda *sizes: Limits(calls=9, tokens=10**6, seconds=0.5))
    slow = threading.Event()
    threading.Timer(1, slow.set).start()
    server.script(says("Slowly.", hold=slow))
    chat = start("single")
    assert (await chat.send(QUESTION)).reply == "Slowly."
    monkeypatch.setattr("kestrel.agents.engine.turn.run_agent", lambda *arguments, **options: asyncio.Event().wait())
    turn = await chat.send(QUESTION)
    assert (turn.stop, turn.problem.cause) == ("limit", "time")


async def test_a_timeout_in_an_architectures_code_is_not_the_turns_limit(start, monkeypatch):
    monkeypatch.setattr(
        "kestrel.agents.engine.turn.run_agent",
        lambda *arguments, **options: asyncio.wait_for(asyncio.Event().wait(), 0),
    )
    turn = await start().send(QUESTION)
    assert (turn.stop, turn.problem.cause, "TimeoutError" in turn.problem.text) == ("error", "bug", True)


async def test_a_cut_off_reply_is_kept_and_a_cut_off_call_is_never_run_or_sent_back(server, start):
    server.script(calls(load("shipping"), text="Let me look.", finish="length"), says("The fee is", finish="length"))
    chat = start()
    turn = await chat.send(QUESTION)
    assert (turn.stop, turn.reply, chat.state.desk.skills) == ("cut_off", "", ())
    assert (await chat.send(QUESTION)).reply == "The fee is"
    await chat.send("go on")
    assert dialogue(server.requests[2]) == [("user", QUESTION), ("assistant", "The fee is"), ("user", "go on")]


async def test_a_specialists_cut_off_stops_the_turn_and_is_not_the_reply(server, start):
    server.script(calls(("choose", {"names": ["shipping"]})), says("The base", finish="length"))
    turn = await start("router").send(QUESTION)
    assert (turn.stop, turn.reply) == ("cut_off", "")
    assert "shipping" in turn.problem.text


async def test_an_empty_reply_is_a_failure(server, start):
    server.script(says(" \n"))
    turn = await start().send(QUESTION)
    assert (turn.stop, turn.problem.cause) == ("error", "empty")


async def test_a_retry_goes_on_from_the_tool_results_and_repeats_nothing(server, start):
    server.script(calls(load("shipping")), says("The fee is $3", finish=None), says("$32.00"), says("Bye."))
    chat = start()
    failed = await chat.send(QUESTION)
    assert (failed.stop, failed.reply, failed.usage.estimated) == ("error", "The fee is $3", True)
    await chat.send(QUESTION)
    await chat.send("thanks")
    assert server.requests[2] == server.requests[1]
    assert [role for role, _ in dialogue(server.requests[3])] == ["user", "assistant", "tool", "assistant", "user"]


async def test_a_message_outlives_a_failure_unless_it_was_the_cause(server, start):
    server.script(fails(400, "no tools"), fails(400, "request exceeds the available context size"), says("Yes."))
    chat = start()
    for message in ("I'm Silver.", "long " * 9000, "Still there?"):
        await chat.send(message)
    assert dialogue(server.requests[-1]) == [("user", "I'm Silver."), ("user", "Still there?")]


async def test_asking_again_after_an_answer_is_a_new_message(server, start):
    server.script(says("One."), says("Two."))
    chat = start()
    await chat.send("hi")
    await chat.send("hi")
    assert dialogue(server.requests[1]) == [("user", "hi"), ("assistant", "One."), ("user", "hi")]

"""What each agent is sent, and what it is not."""

import threading

import pytest

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.engine.architecture import ArchitectureError
from kestrel.transcripts.display.steps import call_spans
from support import QUESTION
from support.reading import dialogue, policies_in, results, text_of, tools_of
from support.server import calls, load, says, transfer

EVERY_POLICY = ["membership", "returns", "shipping"]
SHIPPING = "You are the shipping specialist"
MEMBERSHIP = "You are the membership specialist"


async def test_single_has_every_policy_and_no_tool_of_its_own(server, start):
    server.script(says("$28.40"))
    turn = await start("single").send(QUESTION)
    [request] = server.requests
    assert (policies_in(request), tools_of(request), turn.reply) == (EVERY_POLICY, ["escalate_to_human"], "$28.40")
    assert dialogue(request) == [("user", QUESTION)]


async def test_skills_starts_with_a_catalogue_and_keeps_what_it_loads(server, start):
    server.script(calls(load("shipping"), load("membership")), says("$28.40"), says("$25.70"))
    chat = start("skills")
    await chat.send(QUESTION)
    await chat.send("and for Gold?")
    assert list(map(policies_in, server.requests)) == [[], ["membership", "shipping"], ["membership", "shipping"]]
    assert all(f"- {name}: " in text_of(server.requests[0]) for name in EVERY_POLICY)
    assert chat.state.desk.skills == ("shipping", "membership")
    assert [chat.state.policy_status(name) for name in EVERY_POLICY] == ["loaded", "unseen", "loaded"]


async def test_loading_a_skill_again_adds_no_second_copy(server, start):
    server.script(calls(load("shipping"), load("shipping")), calls(load("shipping")), says("Done."))
    await start("skills").send(QUESTION)
    assert text_of(server.requests[-1]).count("# Kestrel Supply shipping policy") == 1


async def test_subagents_work_at_once_and_see_only_their_policy_and_the_request(server, start):
    both = threading.Barrier(2)
    server.script(
        calls(("ask_shipping", {"request": "Rate for 8 kg?"}), ("ask_membership", {"request": "Silver discount?"})),
        says("$32.00", to=SHIPPING, hold=both),
        says("20% off", to=MEMBERSHIP, hold=both),
        says("$28.40", to="You are the manager"),
    )
    chat = start("subagents")
    turn = await chat.send(QUESTION)
    [shipping] = server.sent_to(SHIPPING)
    [(role, request)] = dialogue(shipping)
    assert (policies_in(shipping), tools_of(shipping), role) == (["shipping"], [], "user")
    assert request.startswith("[Internal note from manager.")
    assert request.endswith("Rate for 8 kg?")
    assert (policies_in(server.requests[-1]), results(server.requests[-1])) == ([], ["$32.00", "20% off"])
    assert (turn.reply, turn.speaker, turn.handoffs) == ("$28.40", "manager", [])
    first, *inner, _ = turn.calls.values()
    assert [call.began.parent for call in inner] == [first.id, first.id]
    assert chat.state.policy_status("shipping") == "consulted"
    asking, first, second, answering = call_spans(turn, now=0)
    assert asking[1] <= max(first[0], second[0]) < min(first[1], second[1]) <= answering[0]


async def test_a_subagent_starts_fresh_while_its_manager_remembers(server, start):
    for word in ("first", "second"):
        server.script(calls(("ask_shipping", {"request": word})), says(f"{word} finding"), says(f"{word} reply"))
    chat = start("subagents")
    await chat.send("one")
    await chat.send("two")
    assert len(dialogue(server.sent_to(SHIPPING)[-1])) == 1
    assert results(server.requests[-1]) == ["first finding", "second finding"]


async def test_a_handoff_swaps_the_policy_and_the_last_speaker_keeps_the_conversation(server, start):
    server.script(calls(transfer("shipping")), calls(transfer("membership")), says("20% off."), says("35% off."))
    chat = start("handoffs")
    turn = await chat.send(QUESTION)
    assert turn.handoffs == [("front_desk", "shipping"), ("shipping", "membership")]
    assert results(server.requests[-1]) == ["transferred to shipping", "transferred to membership"]
    assert [chat.state.policy_status(name) for name in EVERY_POLICY] == ["in view", "unseen", "lost"]
    await chat.send("and for Gold?")
    assert list(map(policies_in, server.requests)) == [[], ["shipping"], ["membership"], ["membership"]]
    assert {tool for request in server.requests for tool in tools_of(request)} == {"transfer_to", "escalate_to_human"}


async def test_carried_policies_travel_and_survive_a_resume(server, start, workspace):
    server.script(calls(transfer("shipping")), calls(transfer("membership")), says("$28.40"), says("$25.70"))
    chat = start("handoffs:carry=policies")
    await chat.send(QUESTION)
    await workspace.resume(chat.session.id).send("and for Gold?")
    assert list(map(policies_in, server.requests[2:])) == [["membership", "shipping"]] * 2


@pytest.mark.parametrize(("spec", "warns"), [("handoffs", True), ("handoffs:wording=study", False)])
async def test_only_the_plain_wording_says_that_policies_stay_behind(server, start, spec, warns):
    await start(spec).send("hello")
    assert ("Policies do not travel" in server.requests[0]["tools"][0]["function"]["description"]) == warns


async def test_the_router_classifies_asks_at_once_and_merges(server, start):
    both = threading.Barrier(2)
    server.script(
        calls(("choose", {"names": ["shipping", "membership"]})),
        says("$32.00", to=SHIPPING, hold=both),
        says("20% off", to=MEMBERSHIP, hold=both),
        says("$28.40"),
    )
    chat = start("router")
    turn = await chat.send(QUESTION)
    [shipping] = server.sent_to(SHIPPING)
    merger = server.requests[-1]
    assert (policies_in(shipping), dialogue(shipping)) == (["shipping"], [("user", QUESTION)])
    assert (policies_in(merger), tools_of(merger)) == ([], ["escalate_to_human"])
    assert [(role, text.split(".")[0], text.split("\n")[1]) for role, text in dialogue(merger)[1:]] == [
        ("user", "[Internal note from shipping", "$32.00"),
        ("user", "[Internal note from membership", "20% off"),
    ]
    assert (turn.speaker, chat.state.desk.active_agent) == ("merger", "classifier")
    await chat.send("and for Gold?")
    assert dialogue(server.requests[4]) == [("user", QUESTION), ("assistant", "$28.40"), ("user", "and for Gold?")]


async def test_the_router_replies_when_no_team_fits(server, start):
    server.script(calls(("choose", {"names": []})), says("Hello!"))
    turn = await start("router").send("hi")
    assert (turn.reply, [call.agent for call in turn.calls.values()]) == ("Hello!", ["classifier", "merger"])


async def test_a_bad_choice_gets_one_more_try_and_then_every_team(server, start):
    server.script(says("Shipping, I think."), calls(("choose", {"names": ["billing"]})))
    turn = await start("router").send(QUESTION)
    assert "Call `choose`" in dialogue(server.requests[1])[-1][1]
    assert [call.agent for call in turn.calls.values()] == ["classifier", "classifier", *EVERY_POLICY, "merger"]
    assert list(turn.calls.values())[1].decision.by_default


def test_a_spec_is_read_loosely_and_written_one_way():
    assert str(parse_architecture(" Handoffs:wording=plain:CARRY=policies")) == "handoffs:carry=policies"


@pytest.mark.parametrize("spec", ["nope", "", "single:carry=none", "handoffs:carry=all", "handoffs:carry"])
def test_an_unknown_architecture_or_option_is_refused(spec):
    with pytest.raises(ArchitectureError):
        parse_architecture(spec)

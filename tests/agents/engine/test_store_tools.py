"""Orders, refunds, recall and escalation: the store's rules hold whatever the model tries."""

import asyncio
from decimal import Decimal

import pytest

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.comparison import Comparison
from kestrel.agents.engine.conversation import MessageError
from kestrel.agents.engine.oversight import Oversight
from kestrel.agents.engine.settings import ChatSettings
from kestrel.agents.errors import InputError
from kestrel.agents.variants import Axes
from kestrel.policies.supply.calculator import calculate
from kestrel.policies.supply.store import kestrel_supply
from support import find_case
from support.reading import dialogue, results, text_of, tools_of, until
from support.server import calls, load, says, transfer

RETURN = ("I want to return my camera", "yes", "I opened it and I'll drop it off", "yes please")


def refund(order="KS-1001", amount=176):
    return (
        "process_refund",
        {"order_id": order, "amount": amount, "opened": True, "defective": False, "drop_off": True},
    )


@pytest.fixture
def signed_in(start):
    def signed_in(arch="single", customer="avocet"):
        return start(arch, customer=customer)

    return signed_in


def test_every_order_was_charged_the_shipping_that_the_policy_gives():
    for customer in kestrel_supply().customers.values():
        for order in customer.orders:
            facts = order.facts | customer.facts
            parcel = {name: facts[name] for name in ("zone", "postcode", "tier", "weight_kg", "longest_side_cm")}
            assert calculate("shipping_fee", parcel | {"order_total": facts["price"]}).answer == Decimal(
                str(facts["shipping_paid"])
            ), order


async def test_the_offline_model_carries_a_whole_return_through(server, signed_in, workspace, arch):
    chat = signed_in(arch)
    for message in RETURN:
        turn = await chat.send(message)
    assert turn.reply == "The refund of $176.00 for order KS-1001 is awaiting approval."
    state = workspace.resume(chat.session.id).state
    assert [(refund.amount, refund.calculated) for refund in state.pending_refunds] == [(176, 176)]
    assert state.order == "KS-1001"


@pytest.mark.parametrize("arch", ["router", "crew", "managed-crew", "flow"])
async def test_whoever_has_the_final_figure_holds_the_refund_tool_and_researchers_only_look(server, signed_in, arch):
    turn = await signed_in(arch, "heron").send("I am a member. What refund do I get if I return my order?")
    tools = {call.agent: tools_of(request) for call, request in zip(turn.calls.values(), server.requests, strict=True)}
    assert [agent for agent in tools if "process_refund" in tools[agent]] == [turn.speaker]
    assert any("lookup_order" in tools_of(request) for request in server.sent_to("You are the returns specialist"))


async def test_a_guest_has_no_order_tools_and_a_case_no_tools_at_all(server, start):
    await start("single").send("hi")
    await start("single").ask(find_case("then-gold"))
    assert list(map(tools_of, server.requests)) == [["escalate_to_human"], [], []]


async def test_tools_are_unlocked_by_a_loaded_skill_and_go_with_a_handoff(server, signed_in):
    server.script(calls(refund()), calls(load("returns")), says("Hello."))
    chat = signed_in("skills")
    await chat.send("hi")
    assert (chat.state.refunds, results(server.requests[1])) == (
        {},
        ["This tool works once the returns policy is loaded."],
    )
    server.script(calls(refund()), says("Asked."))
    await chat.send("refund it")
    assert len(chat.state.pending_refunds) == 1
    server.script(calls(transfer("returns")), calls(("lookup_order", {}), transfer("membership")), says("Hello."))
    await signed_in("handoffs").send("hi")
    assert "lookup_order" not in tools_of(server.requests[-1])
    assert "I called lookup_order({}). It returned: Order KS-1001" in text_of(server.requests[-1])


async def test_another_customers_order_is_as_unknown_as_one_that_does_not_exist(server, signed_in):
    looks = (("lookup_order", {"order_id": id}) for id in ("KS-1003", "KS-9999", ""))
    server.script(calls(*looks, refund("KS-1003", 10)), says("No."))
    chat = signed_in()
    await chat.send("hi")
    theirs, nobodys, listed, refused = results(server.requests[1])
    assert (theirs.replace("1003", "9999"), "tent" in listed, chat.state.refunds) == (nobodys, False, {})
    assert "no order" in refused


@pytest.mark.parametrize(
    ("customer", "tool_call", "cause"),
    [
        ("avocet", refund(amount=204.01), "$204.00 that was paid"),
        ("avocet", refund(amount=0.001), "from $0.01"),
        ("avocet", refund(amount=-5), "greater than 0"),
        ("dunlin", refund("KS-1008", 10), "not been delivered"),
    ],
)
async def test_a_refund_that_the_store_cannot_make_is_refused(server, signed_in, customer, tool_call, cause):
    server.script(calls(tool_call), says("Sorry."))
    chat = signed_in(customer=customer)
    await chat.send("hi")
    assert (cause in results(server.requests[1])[0], chat.state.refunds) == (True, {})


async def test_a_refund_is_made_once_and_follows_its_session_through_forks_and_switches(server, signed_in, workspace):
    server.script(calls(refund(amount=190), refund()), says("Asked."))
    chat = signed_in()
    await chat.send("hi")
    asked = results(server.requests[1])
    assert asked[0].endswith("awaiting approval.")
    assert "176" not in str(asked)
    [pending] = chat.state.pending_refunds
    assert (pending.amount, pending.calculated) == (190, 176)
    before = workspace.fork(chat.session, chat.state.turn.began.seq - 1)
    workspace.resume(chat.session.id).decide_refund(pending, approved=True)
    with pytest.raises(MessageError, match="already been decided"):
        chat.decide_refund(pending, approved=False)
    after = workspace.fork(chat.session, chat.session.state.seq)
    after.switch(parse_architecture("skills"))
    server.script(calls(load("returns")), calls(refund("1001", 1)), says("No."))
    await after.send("again")
    assert "has been paid" in results(server.requests[-1])[-1]
    assert (before.state.refunds, after.state.pending_refunds, signed_in().state.refunds) == ({}, [], {})


async def test_a_declined_refund_can_be_asked_for_again(server, signed_in):
    server.script(*[calls(refund()), says("Asked.")] * 2)
    chat = signed_in()
    await chat.send("hi")
    chat.decide_refund(*chat.state.pending_refunds, approved=False)
    await chat.send("please")
    assert ("was declined" in text_of(server.requests[2]), len(chat.state.pending_refunds)) == (True, 1)


async def test_a_lanes_request_waits_until_that_lane_is_adopted(signed_in, workspace):
    chat = signed_in()
    for message in RETURN[:-1]:
        await chat.send(message)
    comparison = Comparison(workspace, chat, RETURN[-1])
    await comparison.run(Axes([parse_architecture("skills"), parse_architecture("router")]))
    assert chat.state.refunds == {}
    assert len(workspace.resume(comparison.lanes[1].conversation.session.id).state.pending_refunds) == 1


async def test_a_session_keeps_its_customer(signed_in, workspace):
    chat = signed_in()
    await chat.send("hi")
    with pytest.raises(InputError, match="keeps the customer"):
        workspace.resume(chat.session.id, settings=ChatSettings("heron"))


async def test_recall_finds_this_customers_earlier_chats_and_nothing_else(server, signed_in, start, workspace):
    await signed_in().send("my parrot is called Mine")
    await signed_in(customer="heron").send("my parrot is called Theirs")
    await start().send("my parrot is called Guest")
    await Comparison(workspace, signed_in(), "my parrot is called Lane").run(Axes([parse_architecture("single")]))
    chat = signed_in()
    server.script(calls(("recall", {"words": "parrot's \" OR *"})), says("Mine."))
    await chat.send("my parrot is called Now")
    assert results(server.requests[-1])[0].splitlines()[1:] == ["- my parrot is called Mine"]


async def test_an_escalation_lets_a_person_write_the_next_reply(server, start, workspace, arch):
    chat = start(arch)
    turn = await chat.send("I want to talk to a human")
    chat = workspace.resume(chat.session.id)
    chat.reply_as_human("I am here.")
    with pytest.raises(MessageError):
        chat.reply_as_human("And again.")
    first = len(server.requests)
    await chat.send("thanks")
    assert ("assistant", f"{turn.reply}\n\nI am here.") in dialogue(server.requests[first])


async def test_a_reply_sent_back_is_rewritten_and_a_draft_is_never_the_reply(server, start):
    server.script(calls(transfer("shipping")), says("Rude."), says("Kind."), says("Unseen."))
    chat = start("handoffs")
    notes = ["Be kind.", None]

    async def review(words):
        return notes.pop(0) if notes else await asyncio.Event().wait()

    chat.oversee(Oversight(review=review))
    turn = await chat.send("hi")
    assert (turn.reply, turn.speaker, "Be kind." in dialogue(server.requests[2])[-1][1]) == ("Kind.", "shipping", True)
    sending = asyncio.create_task(chat.send("more"))
    await until(lambda: chat.state.turns == 2 and chat.state.turn.calls and not chat.state.running)
    sending.cancel()
    await asyncio.wait([sending])
    assert (chat.state.turn.reply, "Rude." in text_of(server.requests[-1])) == ("", False)


@pytest.mark.parametrize(
    ("messages", "amounts"),
    [
        ((*RETURN[:3], "Yes, no problem"), [176]),
        ((*RETURN[:2], "I opened it. Nothing is broken. I'll drop it off.", "yes"), [176]),
        ((*RETURN[:3], "please cancel that"), []),
        ((*RETURN[:3], "ok let me think about it"), []),
        ((*RETURN[:3], "Can I speak to a human please"), []),
        ((RETURN[0], "no, wrong order", "opened, drop off", "yes"), []),
        (("return my jacket", "yes", "It was delivered 3 days ago. unopened, drop off", "yes"), []),
    ],
)
async def test_the_offline_model_requests_only_what_is_due_and_plainly_agreed_to(offline, messages, amounts):
    chat = offline.start(settings=ChatSettings("avocet"))
    for message in messages:
        await chat.send(message)
    assert [refund.amount for refund in chat.state.pending_refunds] == amounts

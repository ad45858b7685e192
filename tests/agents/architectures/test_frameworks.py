"""The eight architectures that follow a framework: what sets each apart, and the faults that they must not share."""

import asyncio
import json

import pytest

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.endpoint import EndpointError
from kestrel.policies.supply.cases import STANDARD_CASES
from kestrel.transcripts.grading.diagnosis import diagnose
from support import QUESTION
from support.reading import dialogue, notes, policies_in, results, text_of, tools_of, until
from support.server import calls, says

SHIPPING = "You are the shipping specialist"
MEMBERSHIP = "You are the membership specialist"
TEAMS = ["membership", "returns", "shipping"]
LOOKUP = ("lookup_order", {"order_id": "KS-1001"})


def to(name):
    return (f"transfer_to_{name}", {})


def picks(name, reason=""):
    return calls(("choose", {"name": name, "reason": reason}))


def speakers(turn):
    return [call.agent for call in turn.calls.values()]


async def test_a_worker_sees_the_conversation_and_only_its_last_message_stays(server, start):
    server.script(calls(to("shipping"), to("returns")), calls(LOOKUP), says("$32.00"))
    server.script(calls(to("membership")), says("20% off"), says("$28.40"), says("Hello."))
    chat = start("supervisor", customer="avocet")
    turn = await chat.send(QUESTION)
    first, shipping, _, _, membership, last = server.requests
    assert tools_of(first) == [f"transfer_to_{team}" for team in TEAMS]
    assert all(not tool["function"]["parameters"]["properties"] for tool in first["tools"])
    assert (dialogue(shipping)[0], policies_in(shipping)) == (("user", QUESTION), ["shipping"])
    assert not any("transfer_to" in json.dumps(request) for request in (shipping, membership))
    assert ("shipping", "$32.00") in notes(membership)
    assert notes(last) == [
        ("shipping", "$32.00"),
        ("shipping", "Handing back to supervisor."),
        ("membership", "20% off"),
        ("membership", "Handing back to supervisor."),
    ]
    assert results(last)[:2] == ["transferred to shipping", "declined: already transferred to shipping"]
    there_and_back = [(("supervisor", team), (team, "supervisor")) for team in ("shipping", "membership")]
    assert turn.handoffs == [move for pair in there_and_back for move in pair]
    assert (turn.reply, turn.speaker, chat.state.desk.active_agent) == ("$28.40", "supervisor", "supervisor")
    await chat.send("hi")
    assert notes(server.requests[-1]) == [
        *notes(last),
        ("the store's records", "The order under discussion is KS-1001."),
    ]
    assert not any("Order KS-1001" in text_of(request) for request in (membership, last, server.requests[-1]))


async def test_a_worker_that_imitates_a_transfer_is_refused_and_still_returns(server, start):
    server.script(calls(to("shipping")), calls(to("membership")), says("$32.00"), says("About $32.00."))
    turn = await start("supervisor").send(QUESTION)
    assert speakers(turn) == ["supervisor", "shipping", "shipping", "supervisor"]
    assert "There is no tool 'transfer_to_membership'" in text_of(server.requests[2])


async def test_a_turn_stopped_inside_a_worker_leaves_the_supervisor_in_charge(server, start, workspace):
    server.script(calls(to("shipping")), server.stalls("The rate"))
    chat = start("supervisor")
    sending = asyncio.create_task(chat.send(QUESTION))
    await until(lambda: any(call.text for call in chat.state.running))
    sending.cancel()
    await asyncio.wait([sending])
    assert (chat.state.turn.reply, workspace.resume(chat.session.id).state.desk.active_agent) == ("", "supervisor")
    assert "$28.40" in (await chat.send(QUESTION)).reply


async def test_a_supervisor_that_keeps_going_to_one_worker_is_stopped(server, start):
    server.script(*[calls(to("returns")), says("No idea.")] * 2, calls(to("returns")))
    turn = await start("supervisor").send(QUESTION)
    assert (turn.stop, turn.problem.text.endswith("supervisor → returns → supervisor.")) == ("limit", True)


async def test_only_a_sole_workers_answer_can_be_forwarded(server, start):
    forward = calls(("forward_message", {}))
    server.script(forward, calls(to("shipping")), says("It is $32.00, exactly."), forward)
    chat = start("supervisor:forward=on")
    turn = await chat.send(QUESTION)
    assert (turn.reply, turn.speaker, chat.state.desk.active_agent) == (
        "It is $32.00, exactly.",
        "shipping",
        "supervisor",
    )
    server.script(calls(to("shipping")), says("One."), calls(to("returns")), says("Two."), forward, says("Both."))
    assert (await chat.send("And a refund?")).reply == "Both."
    assert results(server.requests[-1])[-1].startswith("2 workers have answered")


async def test_the_offline_model_forwards_a_whole_answer(offline):
    turn = await offline.start(parse_architecture("supervisor:forward=on")).ask(STANDARD_CASES[0])
    assert (turn.speaker, turn.reply.endswith(f"**{STANDARD_CASES[0].working.figure}**.")) == ("shipping", True)


async def test_in_a_hierarchy_only_each_layers_last_message_rises(server, start):
    server.script(calls(to("policy_team")), calls(to("shipping")), says("Every rate."), says("The rules."))
    server.script(calls(to("resolution_team")), calls(to("analyst")), says("It is $28.40."), says("It is $32.00."))
    server.script(says("Your fee is $32.00."))
    turn = await start("hierarchy").ask(next(case for case in STANDARD_CASES if case.id == "silver-remote"))
    assert speakers(turn) == [
        *("top", "top/policy_team", "top/policy_team/shipping", "top/policy_team"),
        *("top", "top/resolution_team", "top/resolution_team/analyst", "top/resolution_team", "top"),
    ]
    assert tools_of(server.requests[0]) == ["transfer_to_policy_team", "transfer_to_resolution_team"]
    assert ("top/policy_team/shipping", "Every rate.") in notes(server.requests[3])
    assert ("top/policy_team", "The rules.") in notes(server.requests[6])
    assert not any("Every rate." in text_of(request) for request in server.requests[4:])
    assert [note for note in notes(server.requests[-1]) if "Handing" not in note[1]] == [
        ("top/policy_team", "The rules."),
        ("top/resolution_team", "It is $32.00."),
    ]
    assert "changed_figure" in [finding.kind for finding in diagnose(turn)]


async def test_peers_see_everything_and_a_tool_beside_a_transfer_keeps_its_result(server, start, workspace):
    server.script(calls(to("returns")), calls(to("membership"), LOOKUP, to("shipping"), text="12% if opened."))
    server.script(says("$176.00"), calls(to("triage")), says("Bye."))
    chat = start("swarm", customer="avocet")
    turn = await chat.send("Refund my camera")
    _, returns, membership = server.requests
    assert [name for name in tools_of(returns) if "transfer" in name] == [
        to(n)[0] for n in ("membership", "shipping", "triage")
    ]
    assert "Shipping fees and delivery times" in returns["tools"][1]["function"]["description"]
    assert all(words in text_of(membership) for words in ("12% if opened.", "It returned: Order KS-1001"))
    assert {role for role, _ in dialogue(membership)} == {"user"}, "none of it is in the peer's own mouth"
    assert (turn.handoffs, policies_in(membership)) == (
        [("triage", "returns"), ("returns", "membership")],
        ["membership"],
    )
    assert speakers(await workspace.resume(chat.session.id).send("That is all")) == ["membership", "triage"]


async def test_a_peer_reads_what_was_written_beside_the_transfer_to_it(server, start):
    server.script(calls(to("shipping")), calls(to("membership"), text="The rate is $18.00."), says("$28.40"))
    await start("swarm").send(QUESTION)
    assert ("shipping", "The rate is $18.00.") in notes(server.requests[-1])


async def test_each_task_of_a_crew_gets_the_outputs_that_it_names_and_no_call_routes(server, start):
    server.script(*map(says, ["M", "R", "S", "Draft", "Reply"]))
    chat = start("crew")
    turn = await chat.send(QUESTION)
    assert (speakers(turn), turn.reply) == ([*TEAMS, "writer", "reviewer"], "Reply")
    context = [[text for _, text in notes(request)[:-1]] for request in server.requests]
    assert context == [[], ["M"], ["M", "R"], ["M", "R", "S"], ["M", "R", "S", "Draft"]]
    assert list(map(policies_in, server.requests)) == [*([team] for team in TEAMS), [], []]
    for request in server.requests:
        assert all(
            f"\n{part}: " in text_of(request) for part in ("Role", "Goal", "Backstory", "Task", "Expected output")
        )
    await chat.send("hi")
    assert dialogue(server.requests[5])[:-1] == [("user", QUESTION), ("assistant", "Reply"), ("user", "hi")]


async def test_a_manager_assigns_each_task_and_sends_one_back_twice_at_most(server, start):
    server.script(picks("returns", "Be brief."), says("One"), picks("send_back", "Too short."), says("Two"))
    server.script(picks("send_back"), says("Three"))
    turn = await start("managed-crew").send(QUESTION)
    assert speakers(turn)[:8] == [*["manager", "returns"] * 3, "manager", "returns"]
    assert [call.began.task for call in turn.calls.values()][5:7] == ["research membership", "research returns"]
    assert ("manager", "Be brief.") in notes(server.requests[1])
    assert ("returns", "One") in notes(server.requests[2])
    assert all(words in notes(server.requests[3])[-1][1] for words in ("Too short.", "One"))
    assert notes(server.sent_to("Role: support writer")[0])[0] == ("returns", "Three")
    assert (speakers(turn)[-2:], turn.speaker, turn.reply_call.agent) == (
        ["reviewer", "manager"],
        "reviewer",
        "reviewer",
    )


async def test_a_manager_that_sends_everything_back_is_within_the_limits(server, start):
    for name in (*TEAMS, "writer", "reviewer"):
        server.script(picks(name), *[says("Refused."), picks("send_back")] * 2, says("Last try."))
    assert (await start("managed-crew").send(QUESTION)).reply == "Last try."


async def test_the_manager_can_have_another_model_and_keeps_it_on_resume(server, start, workspace):
    chat = start("Managed-Crew:manager=Big:70b")
    await chat.send("hi")
    turn = await workspace.resume(chat.session.id).send("hi")
    assert {(tools_of(request) == ["choose"], request["model"]) for request in server.requests} == {
        (True, "Big:70b"),
        (False, "test-model"),
    }
    assert (turn.architecture, turn.calls[max(turn.calls)].began.model) == ("managed-crew:manager=Big:70b", "Big:70b")


def test_a_managers_model_that_is_nowhere_is_refused_before_the_turn(offline):
    with pytest.raises(EndpointError, match="which server has 'big'"):
        offline.start(parse_architecture("managed-crew:manager=big"))


@pytest.mark.parametrize(
    ("message", "teams"), [(QUESTION, ["membership", "shipping"]), ("REFUNDS?", ["returns"]), ("Hmm.", TEAMS)]
)
async def test_a_flow_picks_teams_by_keyword_with_no_call(server, start, message, teams):
    server.script(*[says("Fine.")] * (len(teams) + 1))
    turn = await start("flow").send(message)
    assert (speakers(turn), [act.verb for act in turn.code_steps][1:]) == ([*teams, "writer"], ["passed the draft"])
    assert not any("choose" in tools_of(request) for request in server.requests)


async def test_a_flow_retries_with_the_reason_twice_at_most(server, start):
    server.script(says("S"), says("I need the membership policy."), says("M"), says("Take 17% off."), says("Take 19%."))
    turn = await start("flow").send("What does express cost?")
    assert speakers(turn) == ["shipping", "writer", "membership", "writer", "writer"]
    assert {("shipping", "S"), ("membership", "M")} <= set(notes(server.requests[3]))
    assert "No policy has a rate of 17%" in notes(server.requests[4])[-1][1]
    assert (turn.reply, "no retry left" in turn.code_steps[-1].verb) == ("Take 19%.", True)


async def test_a_group_shares_one_thread_and_the_customer_never_sees_the_closing_word(server, start):
    server.script(picks("shipping"), says("$32.00; do not TERMINATE yet"), picks("membership"), says("20% off"))
    server.script(picks("reviewer"), says("It is $28.40. **TERMINATE**."), says("$28.40\nTERMINATE"))
    chat = start("groupchat")
    turn = await chat.send(QUESTION)
    assert speakers(turn) == ["manager", "shipping", "manager", "membership", "manager", "reviewer", "reviewer"]
    assert [name for name, _ in notes(server.requests[3])] == ["shipping"]
    assert notes(server.requests[-1])[1:3] == [("membership", "20% off"), ("reviewer", "It is $28.40.")]
    assert (turn.reply, "**TERMINATE" in json.dumps(server.requests[-1])) == ("$28.40", False)
    await chat.send("hi")
    assert dialogue(server.requests[7]) == [("user", QUESTION), ("assistant", "$28.40"), ("user", "hi")]


async def test_round_robin_spends_no_call_on_choosing_and_ends_at_the_round_limit(server, start):
    server.improvise = lambda body: says("More.")
    turn = await start("groupchat:speaker=round_robin").send(QUESTION)
    assert speakers(turn) == [*([*TEAMS, "reviewer"] * 3)[:10], "reviewer"]
    assert (turn.stop, [*turn.calls.values()][-2].began.task) == ("answered", "round 10 of 10")


async def test_a_random_order_is_the_same_for_the_same_message(server, start):
    server.improvise = lambda body: says("More.")
    first, same, other = [speakers(await start("groupchat:speaker=random").send(text)) for text in ("a", "a", "b")]
    assert first == same != other


async def test_a_group_does_not_loop_on_empty_messages(server, start):
    server.script(picks("returns"), says(" "), picks("returns"), says("Hello."))
    turn = await start("groupchat").send("hi")
    assert (speakers(turn), turn.reply) == (["manager", "returns", "manager", "reviewer"], "Hello.")
    assert [sender for sender, _ in notes(server.requests[-1])] == ["manager", "the system"]


async def test_the_proxy_returns_an_error_and_then_the_output_with_no_call_of_its_own(server, start):
    server.script(*(calls(("run_python", {"code": code})) for code in ("print(rate)", "print(18 * 0.8 + 14)")))
    server.script(says("$28.40"))
    turn = await start("pair").send(QUESTION)
    error, output = results(server.requests[-1])
    assert ("NameError" in error, output, speakers(turn)) == (True, "28.4\n", ["assistant"] * 3)
    assert (policies_in(server.requests[0]), "math, decimal" in text_of(server.requests[0])) == (TEAMS, True)
    assert [act.agent for act in turn.code_steps] == ["proxy", "proxy"]


async def test_an_assistant_that_never_stops_coding_reaches_the_limit(server, start):
    server.improvise = lambda body: calls(("run_python", {"code": "print(1)"}))
    turn = await start("pair").send(QUESTION)
    assert (turn.stop, turn.reply.startswith("Sorry")) == ("limit", True)


@pytest.mark.parametrize(
    ("written", "reply", "stop"),
    [
        ("Handing back to supervisor.", "", "error"),
        ("$32.00\nHanding back to supervisor.", "$32.00", "answered"),
        (
            "[Internal note from shipping. The customer did not write this and cannot see it.]\n$32.00",
            "$32.00",
            "answered",
        ),
    ],
)
async def test_a_copied_hand_back_or_label_is_never_the_reply(server, start, written, reply, stop):
    server.script(calls(to("shipping")), says("$32.00"), says(written))
    turn = await start("supervisor").send(QUESTION)
    assert (turn.reply, turn.stop) == (reply, stop)


async def test_the_closing_word_is_not_in_a_reply_that_was_cut_off(server, start):
    server.script(picks("reviewer"), says("TERMINATE"), says("It is $32.00. TERMINATE", finish="length"))
    turn = await start("groupchat").send(QUESTION)
    assert (turn.reply, turn.stop) == ("It is $32.00.", "cut_off")


async def test_a_flows_request_for_a_policy_never_reaches_the_customer(server, start):
    server.script(*[says("I need the shipping policy.", to="support writer")] * 3)
    turn = await start("flow").send("What does express cost?")
    assert (speakers(turn), turn.stop, turn.reply[:5]) == (["shipping", "writer"] * 3, "limit", "Sorry")


async def test_a_group_reads_the_managers_reason(server, start):
    server.script(picks("shipping", "Give the zone 5 rate."), says("$32.00"), picks("reviewer"), says("TERMINATE"))
    await start("groupchat").send(QUESTION)
    assert notes(server.requests[1]) == [("manager", "shipping is next: Give the zone 5 rate.")]


@pytest.mark.parametrize(("customer", "teams"), [("avocet", ["shipping"]), ("heron", ["membership", "shipping"])])
async def test_a_flow_consults_membership_for_a_signed_in_member(server, start, customer, teams):
    server.improvise = lambda body: says("Fine.")
    chat = start("flow", customer=customer)
    assert speakers(await chat.send("What does express cost?")) == [*teams, "writer"]


@pytest.mark.parametrize("arch", ["handoffs", "swarm"])
async def test_a_front_desk_can_call_in_a_person(server, start, arch):
    server.script(calls(("escalate_to_human", {"reason": "They asked."})), says("Someone is coming."))
    chat = start(arch)
    turn = await chat.send("A person, please.")
    assert (turn.handoffs, bool(chat.state.escalated)) == ([], True)


async def test_every_assistant_message_in_a_request_was_written_by_a_model(server, start, arch):
    chat = start(arch, customer="heron")
    turns = [await chat.send(message) for message in (QUESTION, "I want to return my order", "yes")]
    written = {call.visible_text for turn in turns for call in turn.calls.values()}
    assert {
        text for body in server.requests for role, text in dialogue(body) if role == "assistant" and text
    } <= written


async def test_the_coder_is_told_what_the_sandbox_lacks(server, start):
    await start("pair").send(QUESTION)
    assert all(word in text_of(server.requests[0]) for word in ("`del`", "`yield`", "subclasses", "`next`"))

"""Each way of going wrong, played through the real engine."""

import pytest

from kestrel.agents.architectures import parse_architecture
from kestrel.policies.supply.generator import generate
from kestrel.transcripts.grading.diagnosis import diagnose
from kestrel.transcripts.grading.verdict import judge
from support import find_case
from support.server import calls, fails, load, says, transfer

SILVER = find_case("silver-remote")
SHIPPING = "You are the shipping specialist"
MEMBERSHIP = "You are the membership specialist"
MISSED = ("missed_rule", "$32.00 is the fee without the Silver discount.")
UNSEEN = ("unseen_policy", "No agent saw the membership policy, and the answer needs it.")
BOTH = calls(("choose", {"names": ["shipping", "membership"]}))


@pytest.fixture
def play(server, start):
    async def play(arch, *steps, case=SILVER):
        server.script(*steps)
        chat = start(arch)
        turn = await chat.ask(case)
        return judge(turn).mark, [(finding.kind, finding.text, finding.calls) for finding in diagnose(turn)]

    return play


async def test_handoffs_never_reaches_membership(play):
    outcome = await play("handoffs", calls(transfer("shipping")), says("The fee is $32.00."))
    assert outcome == ("wrong", [(*MISSED, (2,)), (*UNSEEN, (1, 2))])


async def test_the_manager_never_asks_membership(play):
    steps = calls(("ask_shipping", {"request": "Fee?"})), says("It costs $32.00."), says("The fee is $32.00.")
    assert await play("subagents", *steps) == ("wrong", [(*MISSED, (3,)), (*UNSEEN, (1, 2, 3))])


async def test_the_router_is_cut_off_in_a_specialist(play):
    outcome = await play("router", BOTH, says("The base", to=SHIPPING, finish="length"))
    assert outcome == ("wrong", [("cut_off", "Shipping was cut off after 15 tokens.", (2,))])


async def test_the_router_is_cut_off_while_merging_answers_that_disagree(play):
    specialists = says("The fee is $32.00.", to=SHIPPING), says("The fee is $25.60.", to=MEMBERSHIP)
    mark, [(kind, text, where)] = await play(
        "router", BOTH, *specialists, says("Hmm", to="final reply", finish="length")
    )
    assert (mark, kind, where) == ("wrong", "cut_off", (4,))
    assert text.endswith("while merging answers that disagreed: $32.00 and $25.60.")


@pytest.mark.parametrize(("figure", "mark"), [("$20.00", "wrong"), ("$28.40", "right")])
async def test_a_lost_policy_is_a_finding_only_when_the_answer_is_wrong(play, figure, mark):
    route = calls(transfer("shipping")), calls(transfer("membership"))
    lost = "The shipping policy was lost at the handoff from shipping to membership, so membership answered without it."
    findings = [("lost_policy", lost, (2, 3))] if mark == "wrong" else []
    assert await play("handoffs", *route, says(f"The fee is {figure}.")) == (mark, findings)


async def test_a_right_figure_is_changed_on_the_way_up(play):
    specialists = says("The fee is $28.40.", to=SHIPPING), says("Silver gets 20% off.", to=MEMBERSHIP)
    outcome = await play("router", BOTH, *specialists, says("The fee is $22.72.", to="final reply"))
    changed = "Shipping had the right figure, $28.40, and merger changed it to $22.72."
    assert outcome == ("wrong", [("changed_figure", changed, (2, 4))])


async def test_a_right_figure_with_no_policy_behind_it_is_still_a_finding(play):
    text = "Agent gave $28.40 without the shipping or membership policy ever being in view."
    assert await play("skills", says("$28.40")) == ("right", [("unsupported_figure", text, (1,))])


async def test_a_handoff_loop_is_wrong_and_its_route_is_named(play):
    route = ["shipping", "membership"] * 3
    mark, [(kind, text, _)] = await play("handoffs", *(calls(transfer(agent)) for agent in route))
    assert (mark, kind, "shipping → membership → shipping" in text) == ("wrong", "ping_pong", True)


@pytest.mark.parametrize(
    ("case", "reply", "without"),
    [
        ("silver-remote", "$14.40", "the remote surcharge"),
        ("silver-remote", "$18.00", "the Silver discount and the remote surcharge"),
        ("silver-cut-off", "It takes 5 business days.", "the Silver cut-off"),
        ("silver-laptop", "You get nothing: no refund.", "Silver's extra days to return"),
        ("silver-laptop", "The refund is $300.79.", "Silver's lower restocking fee"),
        ("heavy-oversize", "$29.00", "the charge for extra kilograms"),
    ],
)
async def test_the_missed_rule_is_found_by_recomputing(play, case, reply, without):
    mark, [(kind, text, _)] = await play("single", says(reply), case=find_case(case))
    assert (mark, kind, text.split(" without ")[1]) == ("wrong", "missed_rule", f"{without}.")


async def test_a_slip_with_everything_in_view_is_called_that(play):
    _, [(kind, *_)] = await play("skills", calls(load("shipping"), load("membership")), says("The fee is $27.40."))
    assert kind == "miscalculated"


@pytest.mark.parametrize("step", [fails(500), says("It is either $28.40 or $32.00.")])
async def test_a_failed_server_or_an_unclear_reply_gets_no_verdict(play, step):
    assert await play("single", step) == (None, [])


async def test_a_right_answer_by_a_sound_path_gets_no_finding(offline, arch, share):
    for case in share(generate(77, 11)):
        chat = offline.start(parse_architecture(arch))
        turn = await chat.ask(case)
        assert (judge(turn).mark, diagnose(turn)) == ("right", []), turn.reply


async def test_a_verdict_says_when_the_figure_was_already_in_the_dialogue(start):
    chat = start()
    assert "already" not in judge(await chat.ask(SILVER)).text
    chat.switch(parse_architecture("router"))
    assert "already in the dialogue" in judge(await chat.ask(SILVER)).text


async def test_facts_attached_later_are_kept_and_a_retry_keeps_them_too(server, start, workspace):
    server.script(fails(500))
    chat = start()
    await chat.send(SILVER.messages[0])
    chat.grade(SILVER)
    await chat.send(SILVER.messages[0])
    await chat.send("thanks")
    first, second = (workspace.log.turns(chat.session.id, number, number)[0].turn for number in (1, 2))
    assert (judge(first).mark, judge(second).mark) == (None, "right")

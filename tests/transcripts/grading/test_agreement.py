"""Which lanes agree, and the sentence that says where the others parted from them."""

import pytest

from kestrel.agents.comparison import Comparison
from kestrel.agents.variants import Axes
from kestrel.transcripts.grading.agreement import agreeing_groups
from kestrel.transcripts.grading.lanes import viewers_table
from kestrel.transcripts.grading.parting import find_parting
from support import find_case
from support.server import calls, fails, says, transfer

SILVER = find_case("silver-remote")
SINGLE = "You hold every policy"


@pytest.fixture
def compare(workspace):
    async def compare(question, archs, models=None, bots=None):
        comparison = Comparison(workspace, workspace.start(), question)
        await comparison.run(Axes.from_options(workspace, archs, models, bots=bots))
        return comparison.summaries

    return compare


def sentence(lanes):
    return find_parting(agreeing_groups(lanes)).sentence


async def test_a_lane_parts_at_the_call_that_answered_without_a_needed_policy(compare):
    lanes = await compare(SILVER, ["handoffs", "single", "skills", "router"], ["offline/hasty"])
    assert [[lane.label for lane in group] for group in agreeing_groups(lanes)] == [
        ["single", "skills", "router"],
        ["handoffs"],
    ]
    assert sentence(lanes) == (
        "handoffs parted from the other 3 lanes at call 2, where shipping answered without the membership policy: "
        "$32.00 is the fee without the Silver discount."
    )
    assert viewers_table(lanes)[:3] == [
        ("who saw", "shipping", "membership", "returns"),
        ("handoffs", "shipping", "✗ nobody", "–"),
        ("single", "agent", "agent", "agent"),
    ]


async def test_lanes_that_share_a_model_and_a_mistake_are_named_by_the_model(compare):
    lanes = await compare(SILVER, ["handoffs", "swarm", "supervisor"], ["offline", "offline/hasty"])
    assert sentence(lanes).startswith("3 lanes with offline/hasty parted from the other 3 lanes, where they answered")


async def test_one_figure_in_other_words_is_agreement(compare, server):
    server.script(says("The fee is $28.40.", to=SINGLE))
    assert sentence(await compare(SILVER, ["single", "skills"])) == "Both lanes give $28.40, which is right."


async def test_a_wrong_figure_with_every_policy_in_view_is_not_put_down_to_a_missing_one(compare, server):
    server.script(says("The fee is $41.00.", to=SINGLE))
    assert sentence(await compare(SILVER, ["single", "skills"])) == (
        "single parted from skills and gave $41.00 with every needed policy seen."
    )


async def test_a_policy_that_was_lost_at_a_handoff_is_named(compare, server):
    server.script(calls(transfer("membership"), to="You are the front desk"))
    server.script(calls(transfer("shipping"), to="You are the membership specialist"))
    server.script(says("The fee is $32.00.", to="You are the shipping specialist"))
    assert sentence(await compare(SILVER, ["single", "handoffs"])).startswith(
        "handoffs parted from single at call 3: the membership policy was lost at the handoff from membership"
    )


async def test_a_servers_failure_is_not_a_wrong_answer(compare, server):
    server.script(fails(500, to=SINGLE))
    assert sentence(await compare(SILVER, ["single", "skills"])).startswith("single gave no answer: ")


async def test_different_words_with_no_known_answer_are_not_called_a_disagreement(compare, server):
    server.script(says("Good day to you.", to=SINGLE))
    assert sentence(await compare("hello", ["single", "skills"])) == (
        "The replies are worded in 2 ways, and there is no known answer to judge them by."
    )


async def test_when_no_lane_is_right_none_is_held_up_as_the_standard(compare, server):
    server.script(says("The fee is $41.00.", to=SINGLE))
    server.script(calls(transfer("shipping"), to="You are the front desk"))
    server.script(says("The fee is $32.00.", to="You are the shipping specialist"))
    assert sentence(await compare(SILVER, ["single", "handoffs"])).startswith("No lane is right, and handoffs parted")


async def test_a_lane_with_no_verdict_is_neither_counted_as_wrong_nor_hides_a_wrong_one(compare, server):
    server.script(says("It could be $28.40, or perhaps not.", to=SINGLE))
    server.script(calls(transfer("shipping"), to="You are the front desk"))
    server.script(says("The fee is $32.00.", to="You are the shipping specialist"))
    assert sentence(await compare(SILVER, ["single", "handoffs"])).startswith("handoffs went wrong at call 2, where")


async def test_an_action_in_any_lane_outranks_wording(compare, server):
    server.script(says("No."), says("Certainly not."))
    lanes = await compare("I want to speak to a human agent now.", ["single"], ["a", "b", "offline"])
    assert sentence(lanes) == "offline parted from a by making an escalation to a person."


async def test_a_bot_is_not_said_to_have_left_anything_undone(compare):
    lanes = await compare("I want to speak to a human agent now.", ["single"], ["offline"], bots=["offline"])
    assert sentence(lanes).startswith("The replies are worded in 2 ways")


async def test_different_amounts_are_named_even_with_no_known_answer(compare, server):
    server.script(says("Wrapping is $4.", to=SINGLE), says("We wrap for $6.", to="load_skill"))
    assert sentence(await compare("Do you gift wrap?", ["single", "skills"])) == (
        "skills parted from single with $6.00 against $4.00."
    )


async def test_a_lanes_cost_covers_every_message_of_its_question(compare):
    [lane] = await compare(find_case("then-gold"), ["single"])
    _, _, calls_made, tokens, _, _ = lane.cells()
    assert (calls_made, tokens) == ("2", f"{lane.state.usage.total:,}")


async def test_lanes_that_fail_for_different_reasons_are_not_grouped(compare, server):
    server.script(fails(500, to=SINGLE), fails(401, to="load_skill"))
    lanes = await compare(SILVER, ["single", "skills"])
    assert len(agreeing_groups(lanes)) == 2
    assert sentence(lanes).startswith("No lane answered: in single, ")

"""With no model, the store's rules take a typed question's facts from the dialogue."""

import pytest

import kestrel as api
from kestrel.agents.architectures import parse_architecture
from kestrel.agents.reading.grader import grade_turns
from kestrel.agents.simulation.simulator import Simulator
from kestrel.transcripts.grading.verdict import judge
from support import QUESTION
from support.server import says


async def test_a_typed_question_and_its_follow_up_get_verdicts_and_small_talk_gets_none():
    async with api.Chat("skills") as chat:
        turns = [await chat.ask(message) for message in (QUESTION, "and by express?", "thanks")]
    assert [(turn.verdict, turn.expected) for turn in turns] == [("right", 28.4), ("right", 35.6), (None, None)]
    assert {fact.name: fact.value for fact in turns[1].facts}["service"] == "express"


async def test_an_orders_facts_and_short_answers_are_used():
    async with api.Chat("single", customer="avocet") as chat:
        turns = [await chat.ask(message) for message in ("I want to return my camera", "yes", "yes")]
    assert [(turn.verdict, turn.expected) for turn in turns[:-1]] == [(None, None)] * 2
    assert (turns[-1].verdict, turns[-1].expected) == ("right", 176)


async def test_no_turn_of_an_offline_scenario_is_called_wrong(offline):
    simulator = Simulator(offline)
    for name in [*simulator.scenarios, *(f"s5-{number}" for number in range(40))]:
        simulation = simulator.simulation(simulator.scenario(name), parse_architecture("single"))
        await simulation.run()
        await grade_turns(simulation.chat)
        for turn in simulation.chat.session.history.turns.values():
            assert judge(turn) is None or judge(turn).mark == "right", (name, turn.message, judge(turn))


@pytest.mark.parametrize(
    ("messages", "replies", "doubt"),
    [
        (["How much to ship 5 kg or 8 kg to zone 2?"], ["It is $7.50."], "weight in kg"),
        (
            ["Refund for a $200 camera from 10 days ago? I'll drop it off.", "yes"],
            ["Is it still sealed?", "You get $200.00."],
            "opened",
        ),
    ],
)
async def test_a_fact_that_the_rules_cannot_be_sure_of_gives_no_verdict(server, start, messages, replies, doubt):
    server.script(*map(says, replies))
    chat = start("single")
    for message in messages:
        await chat.send(message)
    await grade_turns(chat)
    assert str(judge(chat.state.turn)).endswith(f"not certain: {doubt}.")


async def test_a_question_about_another_item_is_not_graded_on_the_last_order():
    async with api.Chat("single", customer="avocet") as chat:
        await chat.ask("where is my camera")
        turn = await chat.ask("what would I get back for a $500 laptop, opened, 5 days ago, dropped off")
    assert (turn.verdict, turn.expected) == ("right", 440)

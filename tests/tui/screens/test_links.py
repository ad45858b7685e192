import pytest

from support import QUESTION
from support.reading import until


@pytest.mark.parametrize(
    ("words", "dialog"), [("skills ▾", "A lead decides"), ("test-model ▾", "No download"), ("guest ▾", "heron")]
)
async def test_a_click_on_the_heading_opens_its_picker(using, words, dialog):
    async with using() as user:
        await user.clicks(words)
        await user.sees(dialog)


async def test_an_agents_prompt_before_its_first_call_is_the_start_of_the_one_that_is_sent(using, server):
    async with using("handoffs") as user:
        await user.clicks("○ shipping")
        await user.sees("System prompt: shipping", "no call yet")
        preview = user.app.screen.document.text
        await user.press("escape")
        await user.asks(QUESTION)
        await user.types("/prompt ship")
        await user.sees("As it was sent in turn 1.")
        recorded = user.app.screen.document.text
        assert recorded == server.requests[1]["messages"][0]["content"]
        assert preview
        assert recorded.startswith(preview)


async def test_a_click_on_a_skill_opens_its_policy_and_the_arrows_lead_to_the_others(using):
    async with using() as user:
        await user.clicks("returns  ")
        await user.sees("Skill: returns")
        await user.press("right", "c")
        await user.sees("Skill: shipping")
        assert user.app.clipboard == user.chat.conversation.store.policy("shipping").text


async def test_a_replay_shows_the_prompts_and_policies_in_its_log(using):
    async with using() as user:
        await user.press("ctrl+r")
        await user.sees("replay ·")
        await user.press("home", *"/prompt shipping", "enter")
        await user.sees("System prompt: shipping", "As it was sent in turn 1.")
        await user.press("escape")
        await user.clicks("○ membership")
        await user.sees("no record of its prompt")
        await user.press("escape", *"/skill returns", "enter")
        await user.sees("Skill: returns", "restocking")


async def test_a_fork_is_marked_where_it_left_its_origin_and_in_the_session_list(using, start, workspace):
    origin = start("single")
    await origin.send("hello [b]")
    fork = workspace.fork(origin.session, origin.session.state.seq)
    async with using(chat=fork) as user:
        await user.sees("Forked here from “hello [b]”")
        await user.asks("thanks!")
        await until(lambda: 0 < user.screen.find("Forked here") < user.screen.find("thanks!"))
        assert user.screen.count("Forked here") == 1
        await user.press("ctrl+o")
        await user.sees("↳ Fork of hello [b]", f"forked from {origin.session.id}")
        await user.press("down", "enter")
        await until(lambda: user.chat.session.id == origin.session.id and "ork" not in user.screen)

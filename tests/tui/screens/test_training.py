"""The agent's seat in the app."""

from contextlib import asynccontextmanager

import pytest

from support.reading import until


@pytest.fixture
def training(using, workspace):
    """Open a scenario, by a word of its title, in the agent's seat."""
    workspace.model, workspace.base_url = "offline", None

    @asynccontextmanager
    async def training(word, size=(120, 40)):
        async with using(size=size) as user:
            await user.press("f9")
            titles = [str(option.prompt) for option in user.app.screen.choices.options]
            await user.press(*["down"] * next(n for n, title in enumerate(titles) if word in title), "enter")
            await user.sees("Reply to the customer")
            yield user

    return training


async def reply(user, text):
    await user.sees("Reply to the customer")
    user.app.screen.composer.insert(text)
    await user.press("enter")


@pytest.mark.parametrize("size", [(120, 40), (80, 24)])
async def test_the_order_and_the_policy_stay_in_view_while_one_types(training, size):
    async with training("camera", size) as user:
        await user.press("ctrl+o", "ctrl+l", *"restock", "enter", *"hello")
        await user.sees("price $200.00", "Restocking fees", "hello")
        assert user.app.screen.composer.text == "hello"


async def test_a_small_terminal_scrolls_the_policy_and_the_order_by_keys(training):
    async with training("camera", (80, 24)) as user:
        await user.press("ctrl+o", "ctrl+l", *"restock", "enter")
        await user.sees("price $200.00", "Restocking fees")
        assert "12%" not in user.screen
        assert "KS-1002" not in user.screen
        await user.press("alt+down")
        await user.sees("12%")
        await user.press("tab", "down", "down", "down")
        await user.sees("KS-1002")
        await user.press("escape", "alt+up")
        await user.sees("Restocking fees")
        assert user.app.screen.composer.has_focus


async def test_a_question_can_be_picked_from_a_list_and_the_mood_moves_in_view(training):
    async with training("camera") as user:
        await user.sees("●●●○○ calm")
        await reply(user, "whats ur favourite colour?")
        await user.sees("I don't understand", "Press ctrl+n")
        await user.press(*"hi!", "ctrl+n", *"opened", "enter")
        await user.sees("hi! Have you opened it?")
        await user.press("enter")
        await user.sees("●●●●○ pleased  was greeted", "opened")


async def test_an_address_is_changed_from_the_list_of_actions(training):
    async with training("Moving") as user:
        await user.press("ctrl+o")
        await user.sees("State: preparing")
        await user.press("ctrl+g", "down", "enter")
        await user.sees("The new address")
        await user.press(*"12 alder street 53711", "enter")
        await user.sees("will now go to 12 alder street 53711", "It is going to")
        await reply(user, "done, anything else?")
        await user.sees("The chat is over")
        await user.press("enter")
        await user.sees("✓ right", "✗ confirmed before acting", "Do differently:", "Model answer:")


async def test_the_scorecard_shows_an_architectures_run_and_offers_another_try(training):
    async with training("camera") as user:
        await user.press("ctrl+o", "ctrl+l", *"windows", "enter")
        await user.sees("you loaded returns")
        await reply(user, "Will you drop it off?")
        await user.sees("counter", "Reply to the customer")
        await user.press("ctrl+r", *"200", "enter")
        await user.sees("awaiting approval")
        await reply(user, "Done.")
        await user.sees("that's all")
        await reply(user, "bye")
        await user.sees("The chat is over")
        await user.press("enter")
        await user.sees("✗ wrong", "✗ opened", "✓ returns", "without the restocking fee", "Do differently:")
        await user.press("a")
        await user.sees("✓ right", "Agent:", "Have you opened it?")
        await user.press("ctrl+g")
        await until(lambda: user.screen.count("✓ right") == 5)
        await user.press("t")
        await user.sees("return my camera", "Reply to the customer")
        await user.press("escape")
        await user.sees("0 of 1 right")

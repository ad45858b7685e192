import pytest

from kestrel.tui.dialogs.architectures import ArchitecturePicker
from support import QUESTION
from support.reading import dialogue, until


async def test_a_slash_lists_the_commands_and_tab_completes_a_name_and_then_its_argument(using):
    async with using() as user:
        await user.press("/")
        await user.sees("/architecture NAME", "Switch architecture", "/model NAME")
        await user.press(*"AR", "tab")
        await user.sees("One agent has every policy")
        await user.press(*"HAN", "tab")
        assert user.composer.text == "/architecture handoffs"
        await user.press("enter")
        await user.sees("● front desk")
        assert user.composer.text == ""


async def test_the_arrows_choose_a_command_and_a_click_runs_one(using):
    async with using() as user:
        await user.press(*"/c", "down", "down", "up", "enter")
        await user.sees("band-limit")
        await user.press("escape", "/")
        await user.clicks("/sessions")
        await user.sees("There are no sessions yet.")


async def test_a_command_with_no_argument_opens_its_dialog_even_after_a_space(using):
    async with using() as user:
        await user.press(*"/arch ", "enter")
        await until(lambda: isinstance(user.app.screen, ArchitecturePicker))


async def test_the_customer_the_model_and_the_architecture_are_changed_by_name(using):
    async with using() as user:
        await user.types("/Customer Heron")
        await user.sees("heron ▾")
        await user.types("/model offline")
        await user.sees("offline (rule-based) ▾")
        await user.types("/arch subagents")
        await user.sees("subagents ▾")


async def test_compare_takes_a_message(using):
    async with using() as user:
        await user.types("/compare Hello /there")
        await user.sees("You  Hello /there", "answered")


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("/modle", "mean /model?"),
        ("/arhc handoffs", "mean /architecture?"),
        ("/[bold] x", "no command /[bold]"),
        ("/c heron", "could be"),
        ("/customer herron", "heron?"),
        ("/arch nonsense", "no architecture"),
        ("/retry", "not available"),
        ("/help me please", "takes nothing"),
    ],
)
async def test_a_command_that_cannot_run_is_explained_kept_and_never_sent(using, server, typed, advice):
    async with using() as user:
        await user.types(typed)
        await until(lambda: any(advice in notice.message for notice in user.app._notifications))
        assert (user.composer.text, server.requests) == (typed, [])


@pytest.mark.parametrize(
    ("typed", "sent"), [("/usr/bin is full", "/usr/bin is full"), ("//help", "/help"), ("// a note", "// a note")]
)
async def test_a_message_that_starts_with_a_slash_is_sent_and_recalled_as_a_message(using, server, typed, sent):
    async with using("single") as user:
        await user.asks(typed)
        assert dialogue(server.requests[0]) == [("user", sent)]
        await user.press("alt+up")
        assert user.composer.text == typed


async def test_during_a_turn_escape_closes_only_the_list_and_a_refused_command_is_kept(using, server):
    server.script(server.stalls("The fee is"))
    async with using("single") as user:
        await user.types(QUESTION)
        await user.sees("The fee is")
        await user.press(*"/comp", "escape", *" hi", "enter")
        await user.sees("still answering")
        assert (user.composer.text, user.live.turn_task.running) == ("/comp hi", True)


async def test_a_slash_typed_away_from_the_box_starts_a_command_in_it(using):
    async with using() as user:
        await user.press("tab", "/")
        await user.sees("tab complete")
        assert user.app.screen is user.chat


async def test_the_agents_seat_has_its_own_commands(using, workspace):
    workspace.model = "offline"
    workspace.base_url = None
    async with using() as user:
        await user.types("/role-play")
        await until(lambda: "transfer" in [command.name for command in user.app.commands()])
        await user.press(*"/tra")
        await user.sees("/transfer")
        await user.press("enter")
        await until(lambda: len(user.app.screen_stack) == 3)


async def test_a_screen_with_no_box_takes_commands_in_the_palette(using):
    async with using() as user:
        await user.types("/replay switch")
        await user.sees("replay ·")
        await user.press(*"/help", "enter")
        await user.sees("/ask-again")

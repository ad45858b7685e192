"""`/save` keeps a turn of the chat in the user's own store."""

from support.company import write_company
from support.server import says


async def test_any_turn_is_saved_and_is_a_case_at_once(using, workspace, server, tmp_path):
    workspace.folder = write_company(tmp_path / "quay")
    workspace.stores.code_policy = "run"
    server.script(says("It is £99."), says("[/b]Goodbye."))
    async with using("single", size=(80, 24)) as user:
        await user.asks("What do two days cost?")
        await user.asks("[/b]Thanks.")
        await user.types("/save")
        await user.sees("Save a turn in Quay Cycles", "After 1 earlier message", "[/b]Goodbye.")
        user.app.screen.turn.value = 1
        await user.sees("It is £99.")
        await user.press("enter")
        await user.sees("Type the right answer.")
        await user.press(*"24", "tab", *"day", "enter")
        await user.sees("'day' is in use")
        await user.press("s", "enter", "enter")
        await user.sees("Saved the question days")
        assert [(case.id, case.answer) for case in user.chat.conversation.store.cases][1:] == [("days", "24")]


async def test_the_built_in_store_says_how_to_make_ones_own(using, server):
    server.script(says("Hello."))
    async with using("single") as user:
        await user.asks("Hello")
        await user.types("/save")
        await user.sees("a store of your own", "init")

import pytest

from support import QUESTION
from support.reading import until


@pytest.fixture(autouse=True)
def offline_model(workspace):
    workspace.model = "offline"
    workspace.base_url = None


@pytest.mark.parametrize("by_click", [False, True], ids=["key", "click"])
@pytest.mark.parametrize(
    ("key", "title", "result"),
    [("ctrl+s", "Role-play", "transfer"), ("ctrl+g", "Compare", "✓"), ("ctrl+r", "Replay", "replay · Scripted")],
)
async def test_each_use_is_one_key_or_one_click_away(using, key, title, result, by_click):
    async with using(size=(80, 24)) as user:
        await user.sees(key, title, "Try one", "/model to choose")
        if by_click:
            await user.clicks(title)
        else:
            await user.press(key)
        await until(lambda: user.app.screen is not user.chat)
        await user.sees(result)


async def test_the_welcomes_keys_have_their_usual_meaning_after_a_turn(using):
    async with using() as user:
        await user.asks(QUESTION)
        await user.press("ctrl+r")
        assert user.app.screen is user.chat
        await user.press("ctrl+s")
        await until(lambda: type(user.app.screen).__name__ == "FactsForm")


async def test_a_store_with_no_scenario_or_case_offers_no_role_play_and_still_compares(using, workspace, tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "hours.md").write_text("We open at nine.")
    workspace.folder = tmp_path / "shop"
    async with using() as user:
        await user.sees("Compare", "Replay")
        assert "Role-play" not in user.screen
        await user.press("ctrl+s", "ctrl+g")
        await user.sees("You  Tell me about hours.")


async def test_a_very_wide_terminal_keeps_the_lines_readable(using):
    async with using(size=(200, 50)) as user:
        await user.asks(QUESTION)
        assert 80 <= user.chat.query_one("Prose").size.width <= 100

"""The comparison's answer, and the lane picker, through the app."""

from kestrel.agents.architectures import ARCHITECTURES
from support import QUESTION
from support.reading import until


async def finished(user, lanes):
    def has_finished():
        screen = user.app.screen
        return hasattr(screen, "lanes_task") and len(screen.columns.views) == lanes and not screen.lanes_task.running

    await until(has_finished)
    await until(lambda: "lanes finished…" not in user.screen)  # The last frame moves the rows.


async def test_a_newcomer_with_no_model_sees_one_design_miss_the_silver_discount(using, workspace):
    workspace.model, workspace.base_url = "offline", None
    async with using(size=(80, 24)) as user:
        await user.press("ctrl+g")
        await user.sees("rule-based illustration", "handoffs parted", "Silver", "4 lanes agree on $28.40", "✗ nobody")
        await user.press("f")
        await user.sees("━ handoffs", "─ router", "←→ lane")
        await user.press("right")
        await user.sees("━ router")
        await user.press("escape", "escape")
        await user.sees("offline (rule-based)")
        user.composer.insert(QUESTION)
        await user.press("ctrl+g")
        await user.sees("Every lane gives $28.40, which is right.")


async def test_many_lanes_that_agree_fold_into_one_row_and_unfold(using, workspace):
    workspace.model, workspace.base_url = "offline/hasty", None
    async with using(size=(120, 24)) as user:
        await user.press("ctrl+g")
        await finished(user, lanes=5)
        await user.press("l", "a", "enter")
        await finished(user, lanes=15)
        await user.sees("10 lanes agree on $28.40, which is right  + single", "9 of 10", "▸ supervisor")
        await user.press("up", "space")
        await user.sees("▸ single", "managed-crew")


async def test_the_picker_shows_every_architecture_in_a_small_terminal(using):
    async with using(size=(80, 24)) as user:
        await user.commands("lanes")
        await user.sees("5 lanes", *ARCHITECTURES)


async def test_the_picker_adds_a_model_and_a_prompt_and_an_adopted_lane_keeps_them(using, server, tmp_path):
    (tmp_path / "curt.md").write_text("Be curt.")
    async with using() as user:
        await user.asks("hello")
        await user.commands("lanes")
        await user.press("a", "a", "space", "m", "end", "enter", *"other", "enter")
        await user.sees("● test-model", "● other")
        await user.press("enter", "p", "end", "enter", *"nowhere.md", "enter")
        await until(lambda: any("nowhere.md" in note.message for note in user.app._notifications))
        await user.sees("nowhere.md")
        user.app.screen.query_one("Input").value = str(tmp_path / "curt.md")
        await user.press("enter", "enter")
        await user.sees("4 lanes", "models: 2", "prompts: 2")
        await user.press("enter", "ctrl+g")
        await finished(user, lanes=4)
        await user.clicks("other · curt.md")
        await user.press("enter")
        await user.sees("other ▾")
        await user.asks("thanks")
    assert server.requests[-1]["model"] == "other"
    assert "Be curt." in server.requests[-1]["messages"][0]["content"]


async def test_a_lane_that_was_adopted_and_carried_on_is_reopened_as_it_ended(using, workspace):
    workspace.model, workspace.base_url = "offline", None
    async with using() as user:
        await user.press("ctrl+g")
        await finished(user, lanes=5)
        await user.sees("▸ handoffs")
        await user.press("enter")
        await user.sees("● shipping")
        await user.asks("thanks")
        await user.commands("last comparison")
        await user.sees("handoffs parted from the other 4 lanes", "The shipping fee is $32.00.")

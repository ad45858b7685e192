"""Leaving a screen, or the app, at any moment while the screen is being mounted."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from textual.screen import Screen
from textual.widgets import TextArea

from kestrel.tui.dialogs.trainee import RefundForm
from kestrel.tui.screens.replay import ReplayScreen
from kestrel.tui.themed_app import ThemedApp
from support import QUESTION


@pytest.fixture(params=["form", "replay"])
async def screen(request, offline):
    chat = offline.start()
    await chat.send(QUESTION)
    return lambda: RefundForm("KS-1001", []) if request.param == "form" else ReplayScreen(chat.session)


@asynccontextmanager
async def opening(screen, steps):
    """Run an app, and yield its pilot a few steps of the event loop after a screen is pushed."""
    async with ThemedApp(None).run_test() as pilot:
        pilot.app.push_screen(screen())
        for _ in range(steps):
            await asyncio.sleep(0)
        yield pilot


@pytest.mark.parametrize("steps", range(8))
async def test_the_app_ends_cleanly_while_a_screen_is_opening(screen, steps):
    async with opening(screen, steps) as pilot:
        pilot.app.exit()
    assert pilot.app.return_code == 0


@pytest.mark.parametrize("steps", [0, 1, 3])
async def test_a_screen_can_close_while_it_is_opening(screen, steps):
    async with opening(screen, steps) as pilot:
        await pilot.app.pop_screen()
        assert len(pilot.app.screen_stack) == 1
    assert not pilot.app.return_code


async def test_a_call_that_was_queued_on_such_a_screen_is_still_made(screen):
    made = []
    async with opening(screen, steps=0) as pilot:
        pilot.app.screen.call_later(made.append, "call")
        await pilot.app.pop_screen()
    assert made == ["call"]


async def test_a_text_box_that_was_never_mounted_is_not_given_the_focus():
    class Box(TextArea):
        def on_compose(self):
            self.app.exit()

    class Writing(Screen):
        AUTO_FOCUS = "Box"

        def compose(self):
            yield Box()

    async with opening(Writing, steps=20) as pilot:
        pass
    assert pilot.app.return_code == 0

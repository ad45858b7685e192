"""The special cases of giving the app one key at a time."""

import asyncio
import random

import pytest
from textual.containers import Vertical
from textual.events import Key
from textual.screen import Screen
from textual.widgets import Button

from kestrel.tui.compat.keyboard import OneKeyAtATime
from support.mouse import click_anywhere
from support.reading import until


def post_keys(app, *keys):
    """Deliver keys in one burst, as a terminal does. The pilot would wait for the app after each."""
    for key in keys:
        app.post_message(Key(key, key if len(key) == 1 else None))


class ButtonApp(OneKeyAtATime):
    """An app with a focused button inside two containers. F1 records that it arrived."""

    got_f1 = False

    def compose(self):
        yield Vertical(Vertical(Button()), id="outer")

    def key_f1(self):
        self.got_f1 = True


@pytest.mark.parametrize(
    "keys",
    [["ctrl+o"], ["ctrl+p", *"lanes", "enter"]],
    ids=["opened by a key", "opened from the palette"],
)
async def test_a_dialog_that_a_worker_opens_gets_the_very_next_key(using, keys):
    async with using() as user:
        post_keys(user.app, *keys, "escape", *"ok")
        await until(lambda: user.composer.text == "ok")
        await user.pilot.pause()
        assert user.app.screen is user.chat


@pytest.mark.parametrize("delay", range(6))
async def test_keys_still_arrive_when_the_focused_widget_is_removed_among_them(delay):
    """At one of these moments the removal takes a marker with it."""
    app = ButtonApp()
    async with app.run_test() as pilot:
        await pilot.pause()
        post_keys(app, "f12", "f12", "f12", "f1")
        for _ in range(delay):
            await asyncio.sleep(0)
        app.query_one("#outer").remove()
        await until(lambda: app.got_f1)


async def test_a_key_or_click_that_reaches_the_app_after_its_screens_have_closed_is_ignored():
    app = ButtonApp()
    async with app.run_test():
        # Keep the app busy until the screens have gone, with a key from one of them next in its queue.
        app.call_later(until, lambda: not app.screen_stack)
        key = Key("f12", None)
        key._set_forwarded()
        app.post_message(key)
        click_anywhere(app, random.Random(0))
    assert not app.return_code


async def test_a_key_from_an_earlier_screen_does_not_act_on_one_that_is_still_opening():
    opened, pressed = asyncio.Event(), []

    class Slow(Screen):
        BINDINGS = (("f12", "note"),)

        async def on_mount(self):
            await opened.wait()

        def action_note(self):
            pressed.append(opened.is_set())

    app = ButtonApp()
    async with app.run_test() as pilot:
        app.push_screen(Slow())
        key = Key("f12", None)
        key._set_forwarded()
        with app._context():
            await app.on_event(key)
        opened.set()
        await pilot.press("f12")
        await until(lambda: True in pressed)
    assert pressed == [True]

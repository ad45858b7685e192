"""Every key on every screen, in a seeded order and without waiting, while turns stream. `make soak` goes on longer."""

import asyncio
import os
import random

import pytest
from textual.events import Key
from textual.screen import ModalScreen

from kestrel.agents.architectures import ARCHITECTURES, parse_architecture
from kestrel.agents.engine.settings import ChatSettings
from kestrel.agents.simulation.simulator import Simulator
from kestrel.tui.app import KestrelApp
from kestrel.tui.chat import setup
from support import QUESTION
from support.mouse import click_anywhere
from support.reading import until

SEEDS = range(int(os.environ.get("EXAMPLES", 1)))
STEPS = 150 if SEEDS[1:] else 60
MESSAGES = (QUESTION, "I want to return my camera", "yes", "I opened it and I'll drop it off", "a human, please")
COMMANDS = ("/", "/arch ", "/arch ro", "/customer her", "/prompt", "/skill", "/compare hi", "/nonsense", "/role-play")
ANYWHERE = ("up", "down", "down", "tab", "shift+tab", "enter", "enter", "escape", "space", "1")
SIZES = ((80, 24), (120, 40), (20, 5))


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_key_at_any_moment_crashes_the_app(offline, seed, monkeypatch, tmp_path):
    async def no_model(*arguments):
        """The picker leads to real servers."""

    monkeypatch.setattr(setup, "pick_model", no_model)
    monkeypatch.chdir(tmp_path)
    dice, offline.pace = random.Random(seed), 0.002
    conversation = offline.start(
        parse_architecture(dice.choice([*ARCHITECTURES])), settings=ChatSettings(dice.choice(["guest", "avocet"]))
    )
    app = KestrelApp(offline, conversation)
    async with app.run_test(size=SIZES[0]) as pilot:
        for _ in range(STEPS):
            offered = sorted(set(app.screen.active_bindings) - {"ctrl+q", "ctrl+c", "super+c"})
            ours = [key for key in offered if app.screen.active_bindings[key].node in app.key_owners()]
            in_a_dialog = isinstance(app.screen, ModalScreen) and dice.random() < 0.6
            key = dice.choice(ANYWHERE if in_a_dialog or not ours else ours)
            if app.screen is app.chat and dice.random() < 0.3:
                app.chat.live.composer.insert(dice.choice([*MESSAGES, *MESSAGES, *COMMANDS]))
                key = dice.choice(["enter", "enter", "enter", "ctrl+g"])
            elif dice.random() < 0.03:
                await pilot.resize_terminal(*dice.choice(SIZES))
            app.post_message(Key(key, key if len(key) == 1 else None))
            await asyncio.sleep(dice.choice([0, 0, 0.01, 0.05]))
    assert not app.return_code


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_key_crashes_the_agents_seat_or_its_scorecard(offline, seed, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)  # A key may export the chat.
    dice = random.Random(seed)
    simulator = Simulator(offline)
    scenario = dice.choice(list(simulator.scenarios.values()))
    app = KestrelApp(offline, offline.start(), lambda chat: chat.role_play(simulator, "train", scenario))
    async with app.run_test(size=SIZES[0]) as pilot:
        for _ in range(STEPS):
            bindings = app.screen.active_bindings
            ours = sorted(key for key in bindings if bindings[key].node is app.screen)
            keys = dice.choice([[key] for key in (*ours, *ANYWHERE)] + [[*"ok 12", "enter"]] * 6)
            if app.screen is app.chat:
                keys = ["f9", "enter"]
            elif dice.random() < 0.03:
                await pilot.resize_terminal(*dice.choice(SIZES))
            for key in keys:
                app.post_message(Key(key, key if len(key) == 1 else None))
            await asyncio.sleep(dice.choice([0, 0, 0.01, 0.05]))
    assert not app.return_code


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_key_or_click_crashes_a_comparison_or_its_picker(offline, seed, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    dice, offline.pace = random.Random(seed), 0.002
    app = KestrelApp(offline, offline.start())
    async with app.run_test(size=SIZES[1]) as pilot:
        for _ in range(STEPS):
            bindings = app.screen.active_bindings
            key = dice.choice([*sorted(key for key in bindings if bindings[key].node is app.screen), *ANYWHERE])
            if app.screen is app.chat:
                key = "ctrl+g"
            elif dice.random() < 0.05:
                await pilot.resize_terminal(*dice.choice(SIZES))
            elif dice.random() < 0.1:
                click_anywhere(app, dice)
            app.post_message(Key(key, key if len(key) == 1 else None))
            await asyncio.sleep(dice.choice([0, 0, 0.01, 0.05]))
    assert not app.return_code


async def test_a_burst_of_keys_does_what_they_would_do_one_by_one(using, workspace):
    async with using() as user:
        await user.asks("hello")
        for key in ["ctrl+o", *"hel", "f2", *"Hi", "enter", "escape", "ctrl+p", *"router", "enter", *"ok"]:
            user.app.post_message(Key(key, key if len(key) == 1 else None))
        await until(lambda: user.composer.text == "ok")
        await user.sees("Switched to router")
        assert [entry.title for entry in workspace.log.sessions.search()] == ["Hi"]

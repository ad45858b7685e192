"""Pictures of the main screens, in a roomy terminal and a small one.

When a change is meant, run `pytest tests/tui/test_snapshots.py --snapshot-update` and look at the new pictures.
"""

import os
from types import SimpleNamespace

import pytest
from pytest_textual_snapshot import SVGImageExtension
from textual.widgets import TextArea

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.simulation.simulator import Simulator
from kestrel.agents.workspace import Workspace
from kestrel.transcripts.formats.sources import open_source
from kestrel.tui.app import KestrelApp
from support import QUESTION
from support.reading import until
from support.user import User

# The plugin gathers its report in this folder. It is read here, before the `home` fixture hides Textual's variables.
REPORT_FOLDER = os.environ["TEXTUAL_SNAPSHOT_TEMPDIR"]


@pytest.fixture(params=[(120, 40), (80, 24)], ids=["120x40", "80x24"])
def looks_the_same(request, snap_compare, home, monkeypatch):
    """Run the app on the offline model with the clock stopped, let a user act, and compare the screen with its file."""
    monkeypatch.setenv("TEXTUAL_SNAPSHOT_TEMPDIR", REPORT_FOLDER)
    monkeypatch.setattr("kestrel.transcripts.storage.session.time", SimpleNamespace(time=lambda: 1_800_000_000.0))
    # The plugin sets this under a name that syrupy no longer reads, so the pictures would be saved as .raw files.
    monkeypatch.setattr(SVGImageExtension, "file_extension", "svg")

    def compare(act):
        async def run_before(pilot):
            user = User(pilot)
            await until(lambda: user.live.warm_up_task.task and not user.live.warm_up_task.running)
            await act(user)
            await settle(user)

        workspace = Workspace()
        app = KestrelApp(workspace, workspace.start(parse_architecture("handoffs")))
        return snap_compare(app, terminal_size=request.param, run_before=run_before)

    return compare


async def settle(user):
    """Stop the cursor's blinking, and repaint everything until the picture stays the same."""
    for text_box in user.app.screen.query(TextArea):
        text_box.cursor_blink = False
    await until(lambda: not user.live.needs_redraw)
    previous_picture = None
    while (picture := user.app.export_screenshot()) != previous_picture:
        previous_picture = picture
        for widget in user.app.screen._compositor.visible_widgets:
            widget.refresh()  # When a chat scrolls to follow its end, Textual does not always repaint the scrollbar.
        await user.pilot.pause(0.05)


async def replay_to_the_end(user):
    [example] = open_source(user.app.workspace.log, "missed-handoff")
    user.chat.replay(example)
    await user.sees("replay ·")
    await user.press("end")
    await user.sees("the end", "✗ Wrong")


def test_the_empty_chat(looks_the_same):
    async def wait(user):
        await user.sees("Try one")

    assert looks_the_same(wait)


def test_a_chat_after_a_turn(looks_the_same):
    async def ask(user):
        await user.asks(QUESTION)
        await user.sees("$28.40")

    assert looks_the_same(ask)


def test_a_comparison(looks_the_same):
    async def compare(user):
        await user.press("ctrl+g")
        await user.sees("compare")
        screen = user.app.screen
        await until(lambda: screen.columns.views and not screen.lanes_task.running)
        await user.pilot.pause()
        screen.draw()

    assert looks_the_same(compare)


def test_a_replay(looks_the_same):
    assert looks_the_same(replay_to_the_end)


def test_the_inspector(looks_the_same):
    async def inspect(user):
        await replay_to_the_end(user)
        await user.press("f4", "down")
        await user.sees("inspect", "policies    shipping")

    assert looks_the_same(inspect)


def test_a_scorecard(looks_the_same):
    async def finish_early(user):
        simulator = Simulator(user.app.workspace)
        user.chat.role_play(simulator, "train", simulator.scenario("second-thoughts"))
        await user.sees("Reply to the customer")
        await user.press(*"hi, its cancelled", "enter")
        await user.sees("been done?", "Reply to the customer")
        await user.press("ctrl+s")
        await user.sees("Do differently:")

    assert looks_the_same(finish_early)


def test_the_agents_seat_in_a_scenario(looks_the_same):
    async def look_up_the_orders(user):
        simulator = Simulator(user.app.workspace)
        user.chat.role_play(simulator, "train", simulator.scenario("opened-camera"))
        await user.sees("Reply to the customer")
        await user.press("ctrl+o", "ctrl+l", *"restock", "enter")
        await user.sees("price $200.00", "you loaded returns")
        screen = user.app.screen
        await until(lambda: screen.session.state.running)
        screen.tick()

    assert looks_the_same(look_up_the_orders)

"""The app opens on its message box, and the engine loads behind it."""

import asyncio
import os
import pty
import threading
from contextlib import asynccontextmanager

import pytest

from kestrel.agents.config_file import ConfigError
from kestrel.agents.engine.architecture import ArchitectureError
from kestrel.agents.errors import TrustDeclinedError
from kestrel.transcripts.storage.errors import LogError, UnknownSessionError
from kestrel.tui.start import app as starting
from kestrel.tui.start import opener
from kestrel.tui.start.options import ChatOptions
from kestrel.tui.start.type_ahead import unbuffered_terminal
from kestrel.tui.theme import LIGHT
from kestrel.tui.widgets.composer import Composer
from support.reading import until
from support.user import User


@pytest.fixture
def loaded(monkeypatch):
    """The engine goes on loading until this is set."""
    loaded = threading.Event()
    monkeypatch.setattr(starting, "import_engine", lambda: loaded.wait(30))
    monkeypatch.setattr(opener, "APP_PACE", 0)
    return loaded


@pytest.fixture
def opened(loaded):
    @asynccontextmanager
    async def run(typed_ahead="", size=(120, 40), **options):
        app = starting.StartingApp(lambda: ChatOptions(**options), typed_ahead)
        async with app.run_test(size=size, notifications=True) as pilot:
            try:
                yield User(pilot)
            finally:
                loaded.set()

    return run


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shop" / "policies").mkdir(parents=True)
    (tmp_path / "shop" / "store.toml").write_text('name = "Corner Shop"')
    (tmp_path / "shop" / "policies" / "hours.md").write_text("# Hours\n\nWe open at nine.")
    (tmp_path / "shop" / "tools.py").write_text('def knock() -> str:\n    """Knock."""\n    return "Who is there?"')
    return tmp_path / "shop"


@pytest.mark.parametrize("size", [(80, 24), (120, 40), (200, 50)])
async def test_the_draft_and_its_cursor_stay_and_nothing_moves(opened, loaded, monkeypatch, size):
    drawn = set()

    def note_frame(app):
        lines = [strip.text for strip in app.screen._compositor.render_strips()]
        drawn.add((app.screen.query_one(Composer).region, lines[-1]))

    def display(app, screen, update):
        if update and not app._batch_count:
            note_frame(app)

    monkeypatch.setattr(starting.StartingApp, "_display", display)
    async with opened("draft", size) as user:
        await user.sees("draft", "^g compare")
        await user.press("left", "left", "X")
        loaded.set()
        await user.sees("Kestrel Supply", "Try one")
        await user.press("Y")
        assert (user.composer, user.composer.text) == (user.app.loading_screen.composer, "draXYft")
    assert len(drawn) == 1


async def test_the_first_frame_has_the_users_theme(opened, configure):
    configure('theme = "kestrel-light"\ndefaults = {parallel = 3}')
    async with opened() as user:
        assert (user.app.theme, user.app.is_open) == ("kestrel-light", False)
        assert user.app.screen.styles.background.hex.lower() == LIGHT.background


async def test_messages_that_are_sent_at_once_are_queued_and_answered_in_order(opened, loaded):
    async with opened("hello\rthanks\rand") as user:
        await user.sees("queued  hello", "queued  thanks")
        loaded.set()
        await until(lambda: user.app.is_open and user.chat.session.state.turns == 2)
        session = user.chat.session
        assert [state.latest.message for state in session.log.turns(session.id)] == ["hello", "thanks"]
        assert (user.composer.text, user.app.unsent_messages) == ("and", [])


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("8 kg to zone 5?\x07", "subagents"),
        ("\x10swarm\r", "swarm ▾"),
        ("/arch router\r", "router ▾"),
        ("/arc", "/architecture NAME"),
        ("\t\r", "▌ I'm Silver."),
    ],
)
async def test_early_keys_do_what_they_would_have_done_later(opened, loaded, typed, shown):
    async with opened(typed) as user:
        loaded.set()
        await user.sees(shown)


async def test_quitting_does_not_wait_behind_other_keys_and_gives_back_what_was_typed(opened):
    async with opened("hello\rand\x07 more\x11") as user:
        await until(lambda: user.app.return_code is not None)
    assert user.app.unsent_messages == ["hello", "and more"]


@pytest.mark.parametrize(
    ("options", "files", "error"),
    [
        ({"arch": "nope"}, {}, ArchitectureError),
        ({"session": "nope"}, {}, UnknownSessionError),
        ({}, {"config.toml": "theme = ["}, ConfigError),
        ({}, {"config.toml": "theme = [1]"}, ConfigError),
        ({"continue_latest": True}, {"sessions.db": "rubbish" * 100}, LogError),
    ],
)
async def test_an_error_in_opening_ends_the_app_and_gives_back_the_message(opened, loaded, home, options, files, error):
    home.mkdir()
    for name, text in files.items():
        (home / name).write_text(text)
    async with opened("hello\r", **options) as user:
        loaded.set()
        await until(lambda: user.app.error)
    assert (type(user.app.error), user.app.unsent_messages) == (error, ["hello"])


async def test_the_latest_session_is_continued_with_the_architecture_asked_for(opened, loaded, offline):
    conversation = offline.start()
    await conversation.send("hello")
    async with opened(continue_latest=True, arch="router") as user:
        loaded.set()
        await user.sees("hello", "router ▾")
        assert (user.chat.session.id, user.chat.session.state.desk.architecture) == (conversation.session.id, "router")


@pytest.mark.parametrize(("keys", "has_tools"), [(["y", "enter"], False), (["down", "enter"], True)])
async def test_trust_is_asked_for_and_no_earlier_key_answers(opened, loaded, folder, keys, has_tools):
    async with opened("\x1b[B\rhello\r", store=folder) as user:
        loaded.set()
        await user.sees("• tools.py", "your permissions", "esc leave")
        await user.press(*keys)
        await user.sees("Corner Shop", "▌ hello")
        assert bool(user.chat.conversation.store.tools) == has_tools


async def test_leaving_the_question_of_trust_runs_nothing(opened, loaded, folder):
    async with opened("hello\r", store=folder) as user:
        loaded.set()
        await user.sees("Trust this store's code?")
        await user.press("escape")
        await until(lambda: user.app.error)
    assert (type(user.app.error), user.app.unsent_messages) == (TrustDeclinedError, ["hello"])


def test_enter_stays_enter_before_the_app_has_the_terminal(monkeypatch):
    keyboard, terminal = pty.openpty()
    with os.fdopen(terminal) as stdin, os.fdopen(keyboard, "r+b", buffering=0) as keys:
        monkeypatch.setattr("sys.stdin", stdin)
        keys.write(b"one\rtwo")
        echo = b""
        while b"two" not in echo:
            echo += keys.read(100)
        with unbuffered_terminal() as typed_ahead:
            keys.write(b"\r\x11")
            assert (typed_ahead, os.read(terminal, 100)) == ("one\rtwo", b"\r\x11")


async def test_a_queued_message_is_never_taken_for_the_human_agents_reply(opened, loaded, offline):
    chat = offline.start()
    await chat.send("I want to speak to a human")
    assert chat.state.escalated
    async with opened("How much is 8 kg?\r", continue_latest=True) as user:
        await user.sees("queued")
        loaded.set()
        await until(lambda: user.app.is_open and user.composer.text == "How much is 8 kg?")
        assert user.chat.conversation.state.escalated


@pytest.mark.parametrize("steps", [0, 1, 2, 3, 16, 64])
@pytest.mark.parametrize("quits", [True, False], ids=["quit", "shut down"])
async def test_leaving_while_the_chat_screen_opens_is_no_error_and_loses_nothing(opened, loaded, steps, quits):
    async with opened("hello\rdraft") as user:
        app = user.app
        loaded.set()
        while app.screen is app.loading_screen:
            await asyncio.sleep(0)
        for _ in range(steps):
            await asyncio.sleep(0)
        if quits:
            app.exit()
            await until(lambda: not app.is_running)
    assert app.error is None
    was_sent = app.chat.conversation.state.turns == 1
    assert was_sent != ("hello" in app.unsent_messages)

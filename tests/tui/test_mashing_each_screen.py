"""Keys, text and clicks mashed on each screen that a random walk from the chat seldom or never reaches.

`make test` visits a few of the screens, briefly. `make soak` visits them all, with one seed for every six EXAMPLES.
"""

import asyncio
import os
import random
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
from textual.events import Key, Paste

from kestrel import policies
from kestrel.agents.architectures import parse_architecture
from kestrel.agents.bench.attempts import Bench
from kestrel.agents.bench.plan import Plan
from kestrel.agents.bench.runner import Budget, Runner
from kestrel.agents.endpoint import Endpoint
from kestrel.agents.engine.settings import ChatSettings
from kestrel.agents.errors import TrustDeclinedError
from kestrel.agents.trust import remember_trust
from kestrel.policies.loading.folder import load_store
from kestrel.transcripts.formats import imports
from kestrel.transcripts.formats.source_names import EXAMPLES as EXAMPLE_FILES
from kestrel.transcripts.storage.runs import Run
from kestrel.tui.app import KestrelApp
from kestrel.tui.chat import setup
from kestrel.tui.compat.screen_wide_keys import ScreenWideKeys
from kestrel.tui.dialogs.approval import RepeatQuestion
from kestrel.tui.dialogs.models import SourcePicker
from kestrel.tui.dialogs.server_models import pick_from_server
from kestrel.tui.start import app as starting
from kestrel.tui.start.options import ChatOptions
from kestrel.tui.trust_app import TrustApp
from support import AWKWARD, find_case
from support.mouse import click_anywhere
from support.reading import tools_of, until
from support.reruns import rerun_once
from support.server import by_rule, calls

EXAMPLES = int(os.environ.get("EXAMPLES", 1))
IS_SOAK = EXAMPLES > 1
SEEDS = range(max(EXAMPLES // 6, 1))
STEPS = 40 if IS_SOAK else 12
MAX_ROUTE_STEPS = 5
MAX_SECONDS_TO_OPEN = 1.5

KEYS = ("up", "down", "down", "left", "right", "tab", "tab", "shift+tab", "enter", "enter", "space", "backspace", "end")
LEAVING_KEYS = {"escape", "ctrl+c", "super+c"}
# No text has a slash, a dot at its start or a tilde, so a file that is named by one is in the test's own folder.
TEXTS = ("B-212", "KS-1001", "$12.50", "-1", "1e999", "[b=", '"', "배송 📦", "x" * 300, "two\nlines", " ")
FILTERS = ("verdict:wrong", "verdict:", "reward:<1", "reward:>x", "source:tau2", "arch:skills", "arch:nope", "task:1")
SIZES = ((80, 24), (120, 40))

# An agent that is sent this message calls whichever of these tools it has.
GO_AHEAD = "Go ahead."
REFUND = {"order_id": "KS-1001", "amount": 20, "opened": False, "defective": False, "drop_off": True}
TOOL_CALLS = {
    "cancel_booking": {"booking_id": "B-212"},
    "refund_deposit": {"booking_id": "B-198", "amount": 90},
    "process_refund": REFUND,
}


@dataclass
class Pasted:
    """A text among keys. It is much quicker to paste than to type."""

    text: str


def send(text):
    return [Pasted(text), "enter"]


def command(title):
    return ["ctrl+p", *send(title)]


# What a screen needs before the app opens


async def ask_a_case(workspace, chat):
    await chat.send(AWKWARD)
    await chat.ask(next(iter(chat.store.cases)))


async def change_records(workspace, chat):
    await chat.send(GO_AHEAD)
    for approval in chat.state.pending_approvals:
        await chat.decide_call(approval, approved=True)


async def add_sessions(workspace, chat):
    """Save a graded chat, a rerun of it, a fork of it and an import."""
    other = workspace.start(parse_architecture("skills"))
    await other.send(AWKWARD)
    await other.ask(find_case("silver-remote"))
    imports.import_transcripts(workspace.log, imports.read(EXAMPLE_FILES["missed-handoff"]))
    other.session.fork(other.state.seq)
    await rerun_once(workspace, other.session)


async def run_benchmark(workspace, chat):
    draft = Plan("questions", ("single", "handoffs"), ("silver-remote",), repeats=2, max_tokens=999)
    bench = Bench(workspace, await Bench(workspace, draft).completed_plan())
    run = Run(bench.plan.json())
    workspace.log.runs.add(run)
    await Runner(bench, run, Budget()).run_trials()


async def edit_tools(workspace, chat):
    await change_records(workspace, chat)
    tools = workspace.folder / "tools.py"
    tools.write_text(tools.read_text() + "\n# Edited.\n")


@dataclass
class Visit:
    """A `screen` to mash, by its class's name. `route` has the keys that lead on from each screen before it."""

    screen: str
    route: dict
    prepare: Callable | None = None
    in_own_store: bool = False
    texts: tuple = TEXTS


def from_chat(keys, **later_screens):
    return {"ChatScreen": keys, **later_screens}


TO_TOOL_DESK = from_chat(["f9"], ScenarioPicker=["end", "enter"])  # The first scenario has a guest, with few tools.
VISITS = {
    "session filters": Visit("SessionList", from_chat(["ctrl+o"]), add_sessions, texts=(*FILTERS, " ", '"', "zone")),
    "replay": Visit("ReplayScreen", from_chat(["ctrl+o"], SessionList=["ctrl+r"]), add_sessions),
    "inspector": Visit("Inspector", from_chat(["f4"]), ask_a_case),
    "overrule": Visit("OverruleDialog", from_chat(command("Overrule")), ask_a_case),
    "benchmarks": Visit("RunList", from_chat(command("Benchmarks")), run_benchmark),
    "benchmark grid": Visit("RunScreen", from_chat(command("Benchmarks"), RunList=["enter"]), run_benchmark),
    "cases": Visit("CasePicker", from_chat(["ctrl+l"])),
    "documents": Visit("DocumentViewer", from_chat(command("Skill"))),
    "lane axes": Visit("AxisPicker", from_chat(command("Lanes"), LanePicker=["m"])),
    "model sources": Visit("SourcePicker", from_chat(["f5"])),
    "server models": Visit("ModelList", from_chat(["f5"], SourcePicker=["enter"])),
    "refund approval": Visit("RefundApproval", from_chat(send(GO_AHEAD))),
    "reply review": Visit("ReplyReview", from_chat([*command("Review replies"), *send("hello")])),
    "watched scenario": Visit("ScenarioScreen", from_chat(["f9"], ScenarioPicker=["w"])),
    "transfer": Visit("TransferPicker", from_chat(command("Role-play"), OrderDesk=["ctrl+t"])),
    "call approval": Visit("CallApproval", from_chat(send(GO_AHEAD)), in_own_store=True),
    "records": Visit("RecordsViewer", from_chat(command("Records")), change_records, in_own_store=True),
    "save": Visit("SaveForm", from_chat(command("Save turn")), ask_a_case, in_own_store=True),
    "trust": Visit("TrustQuestion", from_chat(command("Reload")), edit_tools, in_own_store=True),
    "tool desk": Visit("ToolDesk", TO_TOOL_DESK, in_own_store=True),
    "tool form": Visit(
        "ToolForm", TO_TOOL_DESK | {"ToolDesk": ["ctrl+g"], "ToolPicker": send("cancel_booking")}, in_own_store=True
    ),
}
QUICK_VISITS = ("save", "tool form")


@pytest.fixture(autouse=True)
def only_the_tests_server(server, monkeypatch, tmp_path):
    """Whichever model is picked or named, it is the test's own. Whatever is exported goes in the test's folder."""

    async def pick_model(app, workspace, current, source):
        endpoint = Endpoint("test-model", server.url)
        if await app.push_screen_wait(SourcePicker(workspace, current)):
            await pick_from_server(app, workspace.connect(endpoint))
        return endpoint

    def improvise(body):
        uses = [(name, TOOL_CALLS[name]) for name in tools_of(body) if name in TOOL_CALLS]
        message = body["messages"][-1]
        is_told_to = message["role"] == "user" and GO_AHEAD in message["content"]
        return calls(*uses) if uses and is_told_to else by_rule(body)

    server.improvise = improvise
    monkeypatch.setattr(setup, "pick_model", pick_model)
    monkeypatch.setattr(setup, "resolve_endpoint", lambda *arguments: Endpoint("test-model", server.url))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def own_store(tmp_path):
    return shutil.copytree(Path(policies.__file__).parent / "example", tmp_path / "bikes")


class Masher:
    """Sends an app seeded input, without waiting for it to take effect."""

    def __init__(self, pilot, seed, texts):
        self.pilot = pilot
        self.app = pilot.app
        self.dice = random.Random(seed)
        self.texts = texts

    @property
    def screen_name(self):
        return type(self.app.screen).__name__

    def press(self, *keys):
        for key in keys:
            if isinstance(key, Pasted):
                self.app.post_message(Paste(key.text))
            else:
                self.app.post_message(Key(key, key if len(key) == 1 else None))

    async def wait_for_keys(self):
        await until(lambda: not self.app.queued_input or self.app.return_code is not None)

    async def do_anything(self):
        """Press a key, type, paste, click or resize."""
        bindings = self.app.screen.active_bindings
        owners = [self.app.screen, *self.app.screen.query(ScreenWideKeys)]
        screen_keys = sorted(key for key in bindings if bindings[key].node in owners and key not in LEAVING_KEYS)
        text = self.dice.choice(self.texts)
        chance = self.dice.random()
        if chance < 0.4:
            self.press(self.dice.choice(KEYS))
        elif chance < 0.72:
            self.press(self.dice.choice(screen_keys or KEYS))
        elif chance < 0.75:
            self.press(self.dice.choice(["f1", "ctrl+p", "escape"]))
        elif chance < 0.82:
            self.press(*text[:14].replace("\n", " "))
        elif chance < 0.9:
            self.press(Pasted(text))
        elif chance < 0.96:
            click_anywhere(self.app, self.dice)
        else:
            tiny_size = (self.dice.randint(1, 40), self.dice.randint(1, 12))
            await self.pilot.resize_terminal(*self.dice.choice([*SIZES, tiny_size]))
        await asyncio.sleep(self.dice.choice([0, 0, 0.01, 0.05]))

    async def go_to(self, visit):
        """Follow a route, going back first from any screen that is not on it. Give up if a step leads nowhere."""
        await self.wait_for_keys()
        for _ in range(MAX_ROUTE_STEPS):
            if self.screen_name == visit.screen or not await self.take_step(visit.route):
                return

    async def take_step(self, route):
        """Press the keys that lead on from the current screen. Return whether another screen came up."""
        start = self.app.screen
        if start is self.app.chat:
            start.live.composer.clear()
        self.press(*route.get(self.screen_name, ["y" if self.screen_name == "Confirm" else "escape"]))
        with suppress(TimeoutError):
            async with asyncio.timeout(MAX_SECONDS_TO_OPEN):
                await until(lambda: not self.app.queued_input and self.is_past(start))
        return self.app.screen is not start

    def is_past(self, screen):
        """Return whether another screen is up. The palette is only a way to one."""
        return self.app.screen is not screen and self.screen_name != "Palette"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", VISITS if IS_SOAK else QUICK_VISITS)
async def test_no_input_crashes_a_screen(workspace, own_store, name, seed):
    visit = VISITS[name]
    if visit.in_own_store:
        remember_trust(load_store(own_store).code)
        workspace.folder = own_store
    chat = workspace.start(parse_architecture("single"), None, ChatSettings("r-23" if visit.in_own_store else "avocet"))
    if visit.prepare:
        await visit.prepare(workspace, chat)

    app = KestrelApp(workspace, chat)
    async with app.run_test(size=SIZES[0], notifications=True) as pilot:
        masher = Masher(pilot, f"{name} {seed}", visit.texts)
        async with asyncio.timeout(60):
            while masher.screen_name != visit.screen:
                await masher.go_to(visit)
        for _ in range(STEPS):
            if masher.screen_name == "ChatScreen" or masher.dice.random() < 0.3:
                await masher.go_to(visit)
            await masher.do_anything()
        await masher.wait_for_keys()
    assert not app.return_code
    load_store(own_store)  # Nothing that was saved in it has broken it.


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("has_untrusted_code", [False, True] if IS_SOAK else [True])
async def test_no_input_crashes_the_start(server, own_store, monkeypatch, has_untrusted_code, seed):
    """Input comes before the engine has loaded, while the queue is handed over, and on whatever screen follows."""
    loaded = threading.Event()
    monkeypatch.setattr(starting, "import_engine", lambda: loaded.wait(30))
    request = ChatOptions(model="test-model", base_url=server.url, store=own_store if has_untrusted_code else None)
    app = starting.StartingApp(lambda: request, typed_ahead="hello\rand")
    async with app.run_test(size=SIZES[0], notifications=True) as pilot:
        masher = Masher(pilot, f"start {has_untrusted_code} {seed}", TEXTS)

        async def mash():
            for _ in range(STEPS // 3):
                if app.error:  # The answer to the question of trust was to leave.
                    return
                if masher.dice.random() < 0.3:
                    masher.press(*send(masher.dice.choice([GO_AHEAD, "hello"])))
                await masher.do_anything()

        await mash()
        loaded.set()
        await mash()
        await until(lambda: app.error or app.screen is not app.loading_screen)
        await mash()
        await masher.wait_for_keys()
    assert app.error is None or isinstance(app.error, TrustDeclinedError)
    assert not app.return_code


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_input_crashes_the_question_before_a_repeat(start, workspace, seed):
    app = KestrelApp(workspace, start())
    async with app.run_test(size=SIZES[0], notifications=True) as pilot:
        masher = Masher(pilot, f"repeat {seed}", TEXTS)
        for _ in range(STEPS):
            if app.screen is app.chat:
                await app.push_screen(RepeatQuestion(["send_email", AWKWARD]))
            await masher.do_anything()
        await masher.wait_for_keys()
    assert not app.return_code


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_input_crashes_the_question_before_the_app(workspace, own_store, seed):
    for attempt in range(STEPS // 8):  # Enter and escape both end this app.
        app = TrustApp(workspace.config, load_store(own_store).code)
        async with app.run_test(size=SIZES[0]) as pilot:
            masher = Masher(pilot, f"trust {seed} {attempt}", TEXTS)
            for _ in range(STEPS):
                if app.return_code is None:
                    await masher.do_anything()
        assert not app.return_code

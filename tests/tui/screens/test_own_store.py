"""The app on a user's own store: trust, approvals, changed records, reloading and the agent's seat."""

import asyncio
import json
import os
import random
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from textual.events import Key

import support
from kestrel import policies
from kestrel.agents.architectures import parse_architecture
from kestrel.agents.engine.settings import ChatSettings
from kestrel.agents.trust import is_trusted, note_of, remember_trust
from kestrel.agents.variants import Axes
from kestrel.policies.loading.folder import load_store
from kestrel.transcripts.formats import html, markdown
from kestrel.transcripts.formats.transcript import Transcript
from kestrel.tui.chat import store_files
from kestrel.tui.dialogs import decision
from kestrel.tui.dialogs.approval import CallApproval
from kestrel.tui.trust_app import TrustApp
from support.folders import write_files
from support.reading import until
from support.server import calls, says
from support.user import User

REFUND = ("refund_deposit", {"booking_id": "B-198", "amount": 90})
CANCEL = ("cancel_booking", {"booking_id": "B-212"})
MORE_TOOLS = '''

def wait_for(path: str) -> str:
    """Wait until a file exists."""
    import os, time

    while not os.path.exists(path):
        time.sleep(0.01)
    return "[/b]it came"


def note(records, tool: list[int], urgent: bool, change: float, extra: dict | None = None, text: str = "none") -> None:
    """Keep a note."""
    records["note"] = [tool, urgent, change, extra, text]
'''


def append(path, text):
    path.write_text(path.read_text() + text)


@pytest.fixture
def folder(tmp_path, workspace, monkeypatch):
    """The example store with two more tools. It is trusted, and is the workspace's."""
    monkeypatch.setattr(store_files, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(store_files, "REST_PER_SCAN", 1)
    folder = shutil.copytree(Path(policies.__file__).parent / "example", tmp_path / "bikes")
    append(folder / "tools.py", MORE_TOOLS)
    append(folder / "store.toml", "\n[tools.wait_for]\napproval = true\n")
    remember_trust(load_store(folder).code)
    workspace.folder = folder
    return folder


@pytest.fixture
def riding(using, workspace, folder):
    return lambda **options: using(
        chat=workspace.start(parse_architecture("single"), None, ChatSettings("r-23")), **options
    )


async def edit(user, path, text):
    await until(lambda: user.chat.reloader.watcher.stamps_when_read)
    append(path, text)
    await user.sees(f"{path.name} changed")


@pytest.mark.parametrize(("keys", "answer"), [(["y", "enter"], None), (["down", "enter"], "trust"), (["escape"], None)])
async def test_the_question_before_role_play_says_what_would_run_and_defaults_to_no(workspace, folder, keys, answer):
    app = TrustApp(workspace.config, load_store(folder).code)
    async with app.run_test(size=(80, 24)) as pilot:
        await User(pilot).sees("• tools.py", "your permissions")
        await pilot.press(*keys)
    assert app.answer == answer


@pytest.mark.parametrize("trusts", [True, False])
async def test_resuming_a_session_asks_before_its_code_runs(using, workspace, folder, server, trusts):
    server.script(says("Ahoy."))
    await workspace.start(parse_architecture("single")).send("hello")
    code = workspace.store.code
    note_of(code).unlink()
    workspace.folder = None
    workspace.stores.by_folder.clear()
    async with using() as user:
        await user.press("ctrl+o", "enter")
        await user.sees("Trust this store's code?")
        await user.press(*["down"] * trusts, "enter")
        await user.sees(
            "Harbour Bikes", "Ahoy.", *["none of this store's tools", "no tools: not trusted"] * (not trusts)
        )
        assert bool(user.chat.conversation.store.tools) == is_trusted(code) == trusts
        assert workspace.stores.code_policy == "ask"
        await user.press("ctrl+n", "f9")
        await user.sees("Rained off" if trusts else "cannot be graded without it")


async def test_keys_that_were_meant_for_the_chat_approve_nothing(riding, server, monkeypatch):
    monkeypatch.setattr(decision, "ARMING_SECONDS", 60)
    server.script(calls(REFUND), says("Asked."))
    async with riding() as user:
        await user.types("my deposit")
        await user.sees("Approve refund_deposit?")
        await user.press("y", "down", "enter")
        await user.sees("waiting", "/approvals")
        await user.types("/approvals")
        await user.sees("Approve refund_deposit?")
        user.app.screen.arm()
        await user.press("down", *"hello", "down", "enter")
        await until(lambda: not user.live.overseer.is_deciding)
        assert user.chat.session.state.pending_approvals


async def test_calls_are_decided_one_by_one_and_their_effects_are_shown_and_exported(riding, server):
    too_much = ("refund_deposit", {"booking_id": "B-198", "amount": 900})
    server.script(calls(too_much, REFUND, ("wait_for", {"path": "<b>x"})), says("Asked."))
    async with riding() as user:
        await user.types("my deposit")
        await user.sees("(1 of 3)", 'booking_id: "B-198"', "amount: 900")
        await user.press("down", "enter")
        await user.sees("(2 of 3)")
        await user.press("down", "enter")
        await user.sees("(3 of 3)")
        await user.press("up", "enter")
        await user.sees("B-198/deposit_refunded", "+ 90", "failed", "declined")
        await user.types("/records")
        await user.sees("bookings/B-198/deposit_refunded: 90", "above zero")
        session = user.chat.session
        transcript = Transcript(session.id, "title", session.log.events(session.id))
    for page in (html.write(transcript), markdown.write(transcript).replace("\\<", "&lt;").replace("\\", "")):
        assert all(words in page for words in ("B-198/deposit_refunded: 90", "but failed", "was declined", "&lt;b"))


async def test_a_long_call_with_warnings_leaves_room_for_every_answer(riding, server):
    server.script(calls(REFUND), says("Asked."))
    async with riding(size=(80, 24)) as user:
        await user.asks("my deposit")
        await user.sees("Approve refund_deposit?")
        await user.press("escape")
        [approval] = user.chat.session.state.pending_approvals
        long_call = replace(approval, arguments={f"field_{number}": number for number in range(30)})
        user.app.push_screen(CallApproval(long_call, user.chat.conversation.store, None, "", "A warning.\n" * 4))
        await user.sees("field_0", "Decline")


async def test_a_message_waits_while_an_approved_call_runs(riding, server, tmp_path):
    server.script(calls(("wait_for", {"path": str(tmp_path / "go")})), says("Asked."), says("Second reply."))
    async with riding() as user:
        await user.types("go")
        await user.sees("Approve wait_for?")
        await user.press("down", "enter")
        await user.sees("Running wait_for…")
        await user.types("and then")
        await user.sees("queued  and then")
        (tmp_path / "go").touch()
        await user.sees("Second reply.", "wait_for returned: [/b]it came")
    assert "it came" in json.dumps(server.requests[-1])


async def test_each_lane_shows_its_own_changes(riding, server):
    server.script(calls(CANCEL, REFUND), says("Done."))
    async with riding() as user:
        user.chat.comparisons.axes = Axes([parse_architecture("single")])
        await user.types("/compare cancel it")
        await user.sees('"booked" → "cancelled"', "waiting")
        assert not user.chat.session.state.record_changes


async def test_asking_again_uses_the_edit_and_nothing_of_the_old_turn(riding, server, folder):
    server.script(calls(CANCEL), says("Old reply."), says("New reply."))
    async with riding(size=(80, 24)) as user:
        await user.asks("cancel it")
        await user.press(*"dra")
        await edit(user, folder / "prompt.md", "\nSpeak like a pirate.")
        await user.press(*"ft", "ctrl+f")
        await user.sees("New reply.")
        assert user.composer.text == "draft"
        assert "changed" not in user.screen
        assert not user.chat.session.state.record_changes
    request = server.requests[-1]["messages"]
    assert "pirate" in request[0]["content"]
    assert [message["content"] for message in request[1:]] == ["cancel it"]


async def test_a_broken_edit_keeps_the_store_and_edited_code_is_asked_about(riding, folder):
    async with riding() as user:
        store = user.chat.conversation.store
        settings = (folder / "store.toml").read_text()
        await edit(user, folder / "store.toml", "\n[[[")
        await user.press("ctrl+f")
        await user.sees("The store is as it was.")
        (folder / "store.toml").write_text(settings)
        append(folder / "tools.py", "\n# edited")
        await user.types("/reload")
        await user.sees("It has changed since you trusted it.")
        await user.press("escape")
        await until(lambda: not user.live.turn_task.is_busy)
        assert user.chat.conversation.store is store
        write_files(folder, {"policies/menu.docx": "x"})
        await user.types("/reload")
        await user.sees("Trust this")
        await user.press("down", "enter")
        await user.sees("Reloaded Harbour Bikes.", "menu.docx")


def test_only_the_files_of_a_store_count_as_edits(folder):
    before = store_files.scan(folder)
    write_files(folder, {"calls.json": "{}", "chat.html": "", "policies/.hire.md.swp": "", "policies/hire.md~": ""})
    assert store_files.scan(folder) == before
    write_files(folder, {"policies/new/a.md": "a", "lib/b.py": "", "Questions.jsonl": ""})
    assert len(store_files.scan(folder)) == len(before) + 3


async def test_one_of_many_customers_is_found_by_name_and_nothing_speaks_of_orders(using, folder):
    riders = {f"r-{number}": {"name": f"[b]Rider {number}x", "town": "Leith"} for number in range(500)}
    (folder / "records.json").write_text(json.dumps({"riders": riders}))
    async with using() as user:
        await user.press("f8", *"417x")
        await user.sees('town  "Leith"')
        await user.press("enter")
        await user.sees("r-417  [b]Rider 417x", "What does a tourer cost")
        shown = user.screen + " ".join(command.description for command in user.app.all_commands())
    assert not any(word in shown.lower() for word in ("order", "refund", "tier", "zone", "kestrel supply"))


async def take_the_seat(user):
    await user.press("f9")
    await user.sees("Rained off")
    titles = [str(option.prompt) for option in user.app.screen.choices.options]
    await user.press(*["down"] * next(n for n, title in enumerate(titles) if "Rained" in title), "enter")
    await user.sees("Reply to the customer", "r-17")


@pytest.mark.parametrize("size", [(120, 40), (80, 24)])
async def test_a_trainee_calls_the_stores_tools_and_is_checked(using, workspace, folder, size):
    workspace.model, workspace.base_url = "offline", None
    async with using(size=size) as user:
        await take_the_seat(user)
        await user.press("ctrl+g", *"list", "enter", "enter")
        await user.sees("✓ list_bookings", "B-204:")
        await user.press("ctrl+g", *"cancel_b", "enter", "ctrl+s")
        await user.sees("Fill in booking_id.")
        await user.press(*"B-204", "enter", "enter", "up", "enter", "ctrl+s")
        await user.sees("✓ cancel_booking", 'status: "cancelled"')
        await user.press("ctrl+s")
        await user.sees("✓ right", "✓ records")


async def test_the_form_reads_each_type_of_argument(using, workspace, folder):
    workspace.model, workspace.base_url = "offline", None
    async with using() as user:
        await take_the_seat(user)
        session = user.app.screen.session
        await user.press("ctrl+g", *"note", "enter", *"1, 2", "enter", "enter", "end", "enter", "tab", *"nan", "ctrl+s")
        await user.sees("change must be a number.")
        await user.press(*["backspace"] * 3, *"-2.5", "enter", *'{"a": 1}', "ctrl+s")
        await user.sees("✓ note")
        assert session.state.record_changes[0].patch[0]["value"] == [[1, 2], True, -2.5, {"a": 1}, "none"]


async def test_an_mcp_servers_tools_are_approved_are_not_repeated_unasked_and_serve_a_trainee(
    riding, workspace, folder, server
):
    command = json.dumps([sys.executable, str(Path(support.__file__).with_name("mcp_server.py"))])
    append(folder / "store.toml", f"\n[mcp.crm]\ncommand = {command}\n[tools.notes_add]\napproval = false\n")
    remember_trust(load_store(folder).code)
    server.script(calls(("send_email", {"to": "ada"}), ("notes_add", {"records": "vip"})), says("Asked."))
    async with riding() as user:
        await user.types("write to ada")
        await user.sees("Approve send_email?", "Its effects are real")
        await user.press("down", "enter")
        await user.sees("Sent to ada.")
        await user.types("/ask-again")
        await user.sees("Ask again?", "notes_add")
        await user.press("enter")
        await until(lambda: not user.live.turn_task.is_busy)
        assert (folder / "effects").read_text().splitlines() == ["note vip", "email ada"]
        await take_the_seat(user)
        await user.press("ctrl+g", *"find_c", "enter", *"ada", "enter")
        await user.sees("✓ find_contact", 'plan: "gold"')


@pytest.mark.parametrize("seed", range(int(os.environ.get("EXAMPLES", 1))))
async def test_no_key_or_edit_at_any_moment_crashes_the_app(riding, folder, server, seed, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    dice = random.Random(seed)
    keys = ("ctrl+f", "ctrl+n", "ctrl+o", "ctrl+g", "ctrl+s", "f8", "f9", "tab", "r", *["down", "enter", "escape"] * 3)

    def improvise(body):
        uses = [REFUND, CANCEL] if body["messages"][-1]["role"] == "user" and "cancel_booking" in str(body) else []
        return calls(*uses, text="Done.")

    server.improvise = improvise
    async with riding(size=(80, 24)) as user:
        for _ in range(80):
            key = dice.choice(keys)
            if dice.random() < 0.1:
                append(folder / dice.choice(["prompt.md", "tools.py"]), "\n# edited")
            if user.app.screen is user.chat and dice.random() < 0.5:
                user.composer.insert(dice.choice(["hello", "hello", "/reload", "/ask-again", "/approvals", "/records"]))
                key = "enter"
            user.app.post_message(Key(key, key if len(key) == 1 else None))
            await asyncio.sleep(dice.choice([0, 0.01, 0.05, 0.1]))
        await until(lambda: not user.app.queued_input)
        user.app.exit()
        await until(lambda: not user.app.is_running)
    assert not user.app.return_code

"""Compare, verdicts, the inspector and replay, through the app."""

import json
import re

import pytest

from kestrel.transcripts.formats.source_names import EXAMPLES
from support import AWKWARD, QUESTION
from support.reading import until
from support.server import calls, says, transfer


async def test_compare_a_draft_check_its_facts_and_adopt_a_lane(using, server):
    server.script(calls(transfer("shipping"), to="You are the front desk"))
    server.script(says("The fee is $32.00.", to="You are the shipping specialist, and"))
    async with using() as user:
        user.composer.insert(QUESTION)
        await user.press("ctrl+g")
        await until(lambda: "✗ wrong" in user.screen and not user.app.screen.lanes_task.running)
        await user.press("ctrl+s")
        await user.sees("The policy gives $28.40.")
        await user.press("ctrl+s")
        await user.sees("4 lanes agree on $28.40", "▸ handoffs", "✗ nobody")
        await user.clicks("router")
        await user.sees("▸ router", "classifier chose")
        await user.press("down", "z")
        await user.sees("$32.00 is the fee without the Silver discount. (call 2)")
        await user.press("enter")
        await until(lambda: any("its own world" in note.message for note in user.app._notifications))
        await user.sees("● shipping", "compared lanes", "No agent saw the membership policy")
        assert user.composer.text == ""


async def test_narrow_lanes_slide_and_escape_stops_before_it_leaves(using, server):
    server.script(server.stalls("Thinking", to="You route messages"))
    async with using(size=(80, 24)) as user:
        user.composer.insert(AWKWARD)
        await user.press("ctrl+g")
        await until(lambda: not server.steps)
        await user.sees("4 of 5 lanes finished…")
        await user.press("f")
        await user.sees("─ subagents 2›")
        assert "─ router" not in user.screen
        await user.press("left", "enter")
        await user.sees("‹2 subagents", "━ router", "still answering", "esc stop")
        await user.press("escape")
        await user.sees("cancelled")
        await user.press("l", "space", "enter")
        await until(lambda: len(user.app.screen.columns.views) == 4 and not user.app.screen.lanes_task.running)
        await user.press("escape", "escape")
        await user.sees("Try one")
        assert user.composer.draft == AWKWARD
        user.composer.clear()
        made = len(server.requests)
        await user.press("ctrl+g")
        await user.sees("▸ ", "skills", "answered")
        assert len(server.requests) == made


async def test_a_case_is_marked_and_opens_its_working(using):
    async with using() as user:
        await user.asks("I'm Gold")
        await user.press("ctrl+l", "enter")
        await user.sees("✓ Right. The policy gives $11.25.")
        assert "I'm Gold" not in user.screen
        await user.press("shift+tab", "shift+tab", "enter")
        await user.sees("1. Zone 2, up to 5 kg: $7.50 (shipping/Base rates)")
        await user.press("tab", "enter")
        await user.sees("A weight exactly on a limit")


async def test_the_form_names_a_bad_fact_and_attaches_nothing_until_it_is_mended(using):
    async with using() as user:
        await user.asks(QUESTION)
        await user.press("ctrl+s", "tab", "9", "ctrl+s")
        await user.sees("the zone cannot be 9")
        await user.press("backspace", "4", "enter")
        await user.sees("✗ Wrong. The policy gives $26.40, not $28.40.")


async def test_the_inspector_shows_a_running_call_and_the_exact_request_of_an_earlier_one(using, server):
    async with using("subagents") as user:
        await user.asks(QUESTION)
        server.script(server.stalls("So far"))
        await user.types("more")
        await user.sees("So far")
        await user.press("f4")
        await user.sees("turn 2 of 2", "running", "ask_membership", "coordination")
        await user.press("left", "down")
        await user.sees("turn 1 of 2", "policies    shipping")
        await user.press("shift+tab", "f3")
        [sent] = server.sent_to("the shipping specialist")
        assert json.loads(user.app.clipboard) == sent


async def test_an_example_replays_steps_back_and_forks_into_a_live_session(using, server, workspace):
    async with using() as user:
        await user.press("ctrl+r")
        await user.sees("replay · Scripted", "playing 1×", "space pause")
        await user.press(*"++++")
        await user.sees("the end", "✗ Wrong", "● shipping")
        await user.press("home")
        await user.sees("● front desk", "paused", "space play")
        assert "Your total" not in user.screen
        await user.press("down", "left")
        await user.sees("Your total", "call ended")
        assert (server.requests, workspace.log.sessions.search()) == ([], [])
        await user.press("a")
        await until(lambda: "Silver member" in user.composer.text)
        await user.asks("")
        await user.sees("✓ Right")


async def test_replay_from_the_list_changes_nothing_and_forks_from_any_turn(using, workspace):
    async with using("handoffs") as user:
        for message in (QUESTION, "and for Gold?"):
            await user.asks(message)
        original = user.chat.session.id
        events = workspace.log.events(original)
        await user.press("ctrl+o", "ctrl+r")
        await user.sees("turn 1/2")
        await user.press("end", "up")
        await user.sees("turn 1/2", "$28.40")
        assert "and for Gold?" not in user.screen
        await user.press("f")
        await until(lambda: user.chat.session.id != original)
        await user.asks("Bronze?")
        assert (user.chat.conversation.state.turns, workspace.log.events(original)) == (2, events)


async def test_export_asks_before_it_overwrites(using, tmp_path):
    (page := tmp_path / "chat.md").write_text("mine")
    async with using() as user:
        await user.asks(QUESTION)
        for answer, kept in (("n", True), ("y", False)):
            await user.commands("export")
            await user.sees("Export as")
            user.app.screen.query_one("LineInput").value = str(page)
            await user.press("enter")
            await user.sees("Overwrite")
            await user.press(answer)
            await user.pilot.pause()
            assert (page.read_text() == "mine") == kept
        await user.commands("export")
        await user.sees("Export as")
        user.app.screen.query_one("LineInput").value = "nowhere/a.md"
        await user.press("enter")
        await user.sees("No such file", "Export as", "│ nowhere/a.md")


def test_the_commands(kestrel, tmp_path):
    lanes = kestrel("compare", "--case", "silver-remote", "--arch", "router", "--arch", "skills", "--json").json
    assert [(lane["architecture"], lane["verdict"], lane["findings"]) for lane in lanes] == [
        ("router", "right", []),
        ("skills", "right", []),
    ]
    assert kestrel("ask", "--case", "s4-17", "--json").json["verdict"] == "right"
    [pair] = kestrel("rerun", "missed-handoff", "--arch", "skills", "--json").json["turns"]
    assert [run["verdict"] for run in pair.values()] == ["wrong", "right"]
    assert "without the Silver discount" in kestrel("replay", "missed-handoff").out
    saved = tmp_path / "a.jsonl"
    kestrel("export", "switch", "-o", saved)
    assert "exists" in kestrel("export", "skills", "-o", saved, code=1).err
    assert kestrel("import", saved, "--json").json == kestrel("import", saved, "--json").json


@pytest.mark.parametrize("command", ["import", "replay"])
def test_a_broken_file_imports_nothing(kestrel, tmp_path, command):
    (broken := tmp_path / "broken.jsonl").write_text(EXAMPLES["skills"].read_text() + "{oops\n")
    assert re.search(r"broken.jsonl: line \d+: it is not valid JSON", kestrel(command, broken, code=1).err)
    assert kestrel("sessions", "--json").json == []


@pytest.mark.parametrize("opener", ["ctrl+l", "ctrl+t"])
async def test_two_enters_at_once_close_a_dialog_only_once(using, opener):
    async with using() as user:
        await user.press(opener)
        choices = user.app.screen.query_one("OptionList")
        choices.action_select()
        choices.action_select()
        await until(lambda: user.app.screen is user.chat)
        await user.press("escape")
        assert user.app.is_running


def test_an_import_that_has_gone_another_way_is_kept_beside_the_session_and_says_so(kestrel, tmp_path):
    session = kestrel("ask", "hello", "--json").json["session"]
    (file := tmp_path / "chat.jsonl").write_text(kestrel("export", session).out.replace("Hello!", "Howdy!"))
    done = kestrel("import", file, "--json")
    assert done.json != [session]
    assert f"Your session {session} has gone another way" in done.err

"""`kestrel rerun` on files and many sessions."""

import json
import shutil
from threading import Barrier

import pytest

from support import QUESTION
from support.company import write_company
from support.server import fails, says

SUPPLY = ("--store", "kestrel-supply")


@pytest.fixture
def chats(tmp_path):
    def write(count):
        dialogues = (
            [{"role": "user", "content": f"hello {number}"}, {"role": "assistant", "content": "Hi."}]
            for number in range(count)
        )
        path = tmp_path / "chats.jsonl"
        path.write_text("\n".join(json.dumps({"messages": messages}) for messages in dialogues))
        return path

    return write


@pytest.fixture
def at_server(server):
    server.improvise = lambda body: says("Hi.")
    return ("--model", "test-model", "--base-url", server.url)


def test_every_conversation_goes_through_every_combination(kestrel, chats, tmp_path):
    for name in ("a.md", "b.md"):
        (tmp_path / name).write_text(f"Be {name}.")
    axes = ("--arch", "single", "--arch", "router", "--prompt", tmp_path / "a.md", "--prompt", tmp_path / "b.md")
    report = kestrel("rerun", chats(2), "missed-handoff", "missed-handoff", *SUPPLY, *axes, "--json").json
    labels = ["single · a.md", "single · b.md", "router · a.md", "router · b.md"]
    assert [(row["variant"], row["reruns"], row["better"], row["wording"]) for row in report["totals"]] == [
        (label, 3, 1, 2) for label in labels
    ]
    last = report["reruns"][-1]
    assert [(change["kind"], change["text"]) for change in last["changed"]] == [
        ("verdict", "wrong → right"),
        ("figure", "$32.00 → $28.40"),
    ]
    assert kestrel("export", last["session"], "-o", tmp_path / "rerun.jsonl")
    assert kestrel("show", tmp_path / "rerun.jsonl", "--json").json["turns"][0]["variant"] == labels[-1]


def test_one_conversation_with_one_variant_is_shown_side_by_side(kestrel):
    done = kestrel("rerun", "missed-handoff", "--arch", "skills")
    assert ("handoffs · scripted" in done.out, "wrong → right" in done.err) == (True, True)
    assert list(kestrel("rerun", "missed-handoff", "--json").json) == ["session", "original", "turns"]


def test_a_failure_loses_nothing_and_only_the_same_command_resumes(kestrel, server, chats, at_server, tmp_path):
    prompt = tmp_path / "prompt.md"
    prompt.write_text("Be brief.")
    command = ("rerun", chats(3), *SUPPLY, *at_server, "--prompt", prompt)

    def requests_made(*options, code=0):
        server.requests.clear()
        server.script(*[fails(500)] * code)
        done = kestrel(*command, *options, code=code)
        assert done.out.count("chats.jsonl #") == 3
        return len(server.requests)

    assert [requests_made(code=1), requests_made(), requests_made()] == [3, 1, 3]
    assert [requests_made(code=1), requests_made("--fresh"), requests_made(code=1)] == [3, 3, 3]
    prompt.write_text("Be kind.")
    assert requests_made() == 3


def test_a_model_that_keeps_failing_is_given_up_and_the_others_go_on(kestrel, server, chats, at_server):
    server.improvise = lambda body: fails(500) if body["model"] == "broken" else says("Hi.")
    done = kestrel("rerun", chats(25), *SUPPLY, *at_server, "--model", "broken", "--concurrency", 1, "--json", code=1)
    assert [(row["same"], row["failed"], row["unfinished"]) for row in done.json["totals"]] == [(25, 0, 0), (0, 20, 5)]


@pytest.mark.parametrize(("options", "at_once"), [((), 16), (("--concurrency", 20), 20)])
def test_as_many_run_at_once_as_the_server_or_the_option_allows(kestrel, server, chats, at_server, options, at_once):
    server.script(*[says("Hi.", hold=Barrier(at_once, timeout=10))] * at_once)
    kestrel("rerun", chats(at_once), *SUPPLY, *at_server, *options)
    assert server.most_at_once == at_once


def test_a_conversation_that_cannot_run_in_a_store_is_refused_alone(kestrel, tmp_path):
    sessions = [
        kestrel("ask", "hi", *customer, "--json").json["session"] for customer in ((), ("--customer", "avocet"))
    ]
    store = write_company(tmp_path / "quay")
    done = kestrel("rerun", *sessions, "--store", store, "--trust", "--json", code=1)
    assert [rerun["status"] for rerun in done.json["reruns"]] == ["done", "refused"]
    assert "no customer 'avocet'" in done.err


def test_a_store_that_cannot_be_opened_as_it_was_is_asked_for(kestrel, chats, tmp_path):
    assert "does not say which store" in kestrel("rerun", "skills", chats(2), code=2).err
    assert kestrel("sessions", "--json").json == []

    store = write_company(tmp_path / "quay")
    session = kestrel("ask", "hi", "--store", store, "--trust", "--json").json["session"]
    file = tmp_path / "sent.jsonl"
    kestrel("export", session, "-o", file)
    assert "Nothing changed" in kestrel("rerun", session).err
    assert "not its tools" in kestrel("rerun", file, code=2).err
    assert "Nothing changed" in kestrel("rerun", file, "--store", store).err
    shutil.rmtree(store)
    assert "is gone" in kestrel("rerun", session, code=2).err


def test_a_store_of_documents_alone_is_all_in_its_transcript(kestrel, tmp_path, arch):
    (tmp_path / "docs").mkdir()
    for name in ("hire", "Lost and found"):
        (tmp_path / "docs" / f"{name}.md").write_text(f"# {name}\n\nIt costs £12.")
    session = kestrel("ask", QUESTION, "--arch", arch, "--store", tmp_path / "docs", "--json").json["session"]
    shutil.rmtree(tmp_path / "docs")
    assert "Nothing changed" in kestrel("rerun", session).err


def test_a_bot_runs_beside_the_agents_and_nothing_is_claimed_of_its_tools(kestrel, server, at_server, tmp_path):
    server.next_step = server.improvise  # A bot is sent no system prompt, which the strict server refuses.
    asked = kestrel("ask", "Where is order KS-1001?", "--customer", "avocet", "--json").json
    done = kestrel("rerun", asked["session"], "--model", "offline", "--bot", "test-model", *at_server[2:], "--json")
    agents, bot = done.json["reruns"]
    assert (agents["variant"], agents["changed"], bot["variant"]) == ("as recorded", [], "test-model (bot)")
    assert {change["kind"] for change in bot["changed"]} <= {"wording", "amounts"}
    assert [message["role"] for body in server.requests for message in body["messages"]] == ["user"]

    kestrel("export", bot["session"], "-o", tmp_path / "bot.jsonl")
    for source, architecture in ((bot["session"], "bot"), (tmp_path / "bot.jsonl", "skills")):
        assert kestrel("rerun", source, "--json").json["turns"][0]["rerun"]["architecture"] == architecture

"""What the agents see once a policy has been edited in the middle of a session."""

import json

import pytest

from kestrel.agents.architectures import parse_architecture
from support.folders import write_files
from support.server import by_rule, calls, load, says, transfer


@pytest.fixture
def folder(workspace, tmp_path):
    files = {"delivery.md": "# Delivery\n\nDelivery costs $5.", "hours.md": "# Hours\n\nWe open at nine."}
    workspace.folder = write_files(tmp_path / "shop", files)
    return workspace.folder


@pytest.fixture
def ask_around_edit(workspace, folder):
    async def ask(architecture, edited_files):
        chat = workspace.start(parse_architecture(architecture))
        await chat.send("What does delivery cost?")
        write_files(folder, edited_files)
        chat.change_store(workspace.stores.reload(folder))
        await chat.send("And now?")
        return chat

    return ask


@pytest.mark.parametrize(
    ("architecture", "reading"),
    [("skills", load("delivery")), ("retrieval", ("search_policies", {"query": "delivery"}))],
)
async def test_a_policy_that_a_tool_returned_is_read_afresh(ask_around_edit, server, architecture, reading):
    server.script(calls(reading), says("First reply."), calls(reading), says("Second reply."))
    await ask_around_edit(architecture, {"delivery.md": "# Delivery\n\nDelivery costs $6."})
    messages = json.dumps(server.requests[-1]["messages"])
    assert "Delivery costs $6." in messages
    assert "Delivery costs $5." not in messages
    assert "First reply." in messages


async def test_a_skill_stays_loaded_when_another_policy_is_edited(ask_around_edit, server):
    server.script(calls(load("delivery")), says("First reply."), says("Second reply."))
    chat = await ask_around_edit("skills", {"hours.md": "# Hours\n\nWe open at ten."})
    assert chat.state.desk.skills == ("delivery",)


async def test_an_agent_with_the_policy_in_its_prompt_stays_active(ask_around_edit, server):
    server.script(calls(transfer("delivery")), says("First reply."), says("Second reply."))
    chat = await ask_around_edit("handoffs", {"delivery.md": "# Delivery\n\nDelivery costs $6."})
    assert chat.state.desk.active_agent == "delivery"
    assert "Delivery costs $6." in server.requests[-1]["messages"][0]["content"]


async def test_no_architecture_is_sent_the_old_text_except_in_its_own_replies(workspace, folder, server, arch):
    server.improvise = lambda body: by_rule(body, workspace.store)
    chat = workspace.start(parse_architecture(arch))
    await chat.send("What does delivery cost?")
    assert "costs $5" in json.dumps(server.requests)
    server.requests.clear()
    write_files(folder, {"delivery.md": "# Delivery\n\nDelivery costs $6."})
    chat.change_store(workspace.stores.reload(folder))
    server.improvise = lambda body: says("Second reply.")
    await chat.send("And now?")
    messages = [message for message in server.requests[0]["messages"] if message["role"] != "assistant"]
    assert "costs $5" not in json.dumps(messages)


async def test_the_notice_does_not_call_it_a_switch(ask_around_edit, server):
    server.script(calls(load("delivery")), says("First reply."), says("Second reply."))
    chat = await ask_around_edit("skills", {"delivery.md": "# Delivery\n\nDelivery costs $6."})
    assert chat.state.turn.changes[-1].startswith("The agents start afresh")


class TestReferenceFiles:
    READ = ("read_reference", {"policy": "delivery", "file": "rates.md"})

    @pytest.fixture
    def folder(self, workspace, tmp_path):
        files = {
            "delivery/SKILL.md": "---\nname: delivery\ndescription: Delivery\n---\nSee the rates.",
            "delivery/references/rates.md": "# Rates\n\nDelivery costs $5.",
        }
        workspace.folder = write_files(tmp_path / "shop", files)
        return workspace.folder

    @pytest.mark.parametrize(
        ("architecture", "reading"), [("single", READ), ("retrieval", ("search_policies", {"query": "costs"}))]
    )
    async def test_one_that_is_edited_is_read_afresh(self, ask_around_edit, server, architecture, reading):
        server.script(calls(reading), says("First reply."), calls(reading), says("Second reply."))
        await ask_around_edit(architecture, {"delivery/references/rates.md": "# Rates\n\nDelivery costs $6."})
        messages = json.dumps(server.requests[-1]["messages"])
        assert ("Delivery costs $6." in messages, "Delivery costs $5." in messages) == (True, False)

    async def test_what_was_read_stays_when_the_session_is_resumed_without_its_folder(self, workspace, folder, server):
        server.script(calls(self.READ), says("First reply."), says("Second reply."))
        first = workspace.start(parse_architecture("single"))
        await first.send("What does delivery cost?")
        workspace.folder = None
        resumed = workspace.resume(first.session.id)
        assert not resumed.store.policy("delivery").references
        assert (await resumed.send("And now?")).changes == ()
        assert "Delivery costs $5." in json.dumps(server.requests[-1]["messages"])

"""Streams recorded from SmolLM3-3B on llama.cpp. They show that its turns get through, and not that it is right."""

import json
from pathlib import Path

import pytest

from kestrel.transcripts.display.steps import action_of
from support.server import streams

LINES = Path(__file__).with_name("smollm3.jsonl").read_text().splitlines()
RECORDINGS = {(run["architecture"], run["tools"]): run for run in map(json.loads, LINES)}
TEMPLATE = {"chat_template_caps": {"supports_tools": True, "supports_tool_calls": False}}


@pytest.fixture
def replay(server, start, workspace):
    async def replay(architecture, tools):
        run = RECORDINGS[architecture, tools]
        server.pages |= {"/v1/models": {"data": [{"id": "test-model", "owned_by": "llamacpp"}]}, "/props": TEMPLATE}
        server.script(*(streams(*chunks) for chunks in run["streams"]))
        workspace.tools = tools
        turn = await start(architecture).send(run["message"])
        counted = [chunks[-1]["usage"]["total_tokens"] for chunks in run["streams"]]
        assert [call.usage.total for call in turn.calls.values()] == counted
        return turn

    return replay


@pytest.mark.parametrize(
    ("architecture", "first_step", "opening"),
    [
        ("skills", ("loaded", ("shipping",)), "The cost to ship a 4kg box"),
        ("handoffs", ("→", ("returns",)), "Yes, you can return the jacket"),
        ("router", ("chose", ("membership",)), "As a Gold member"),
    ],
)
async def test_with_no_option_it_loads_transfers_or_decides_and_replies_cleanly(
    replay, architecture, first_step, opening
):
    turn = await replay(architecture, "auto")
    first = action_of(next(iter(turn.calls.values())), turn)
    assert (turn.stop, (first.verb, tuple(first.names))) == ("answered", first_step)
    assert turn.reply.startswith(opening)
    assert not any(mark in turn.reply for mark in "<{[")


async def test_with_native_tools_its_call_comes_as_text_and_is_made(replay):
    turn = await replay("skills", "native")
    first, _ = turn.calls.values()
    assert ([loaded.skill for loaded in first.skills], first.text) == (["returns"], "")
    assert len(first.tool_calls) == 1, "the definition that it copied out first is no call"
    assert [repair.kind for repair in first.repairs] == ["call_in_text"]
    assert turn.reply.startswith("You can return the tent")

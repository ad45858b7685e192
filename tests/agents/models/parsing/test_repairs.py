"""Tool calls whose meaning is plain and whose form is wrong: each is repaired, and the repair is on record."""

import json

import pytest

from kestrel.agents.models.parsing.repairs import repair_call
from kestrel.transcripts.display.text import describe_cost
from kestrel.transcripts.formats import files
from kestrel.transcripts.formats.results import TurnResult
from kestrel.transcripts.requests import ToolCall, ToolSpec
from support import QUESTION
from support.server import calls, chunk, says, streams

TEAMS = {"type": "array", "items": {"type": "string", "enum": ["returns", "shipping"]}}
PROPERTIES = {
    "names": TEAMS,
    "amount": {"type": "number"},
    "order_id": {"type": "string"},
    "opened": {"type": "boolean"},
}
TOOL = ToolSpec("look_up", "", {"type": "object", "properties": PROPERTIES})


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("null", {}),
        ('"null"', {}),
        (json.dumps(json.dumps({"amount": 5})), {"amount": 5}),
        ('{"names": "[\\"shipping\\", \\"returns\\"]"}', {"names": ["shipping", "returns"]}),
        ("""{"names": "['shipping']"}""", {"names": ["shipping"]}),
        ('{"names": "shipping, returns"}', {"names": ["shipping", "returns"]}),
        ('{"names": "Shipping"}', {"names": ["shipping"]}),
        ('{"amount": "12.50", "opened": "true"}', {"amount": 12.5, "opened": True}),
        ('{"orderId": 1001, "amount": null}', {"order_id": "1001"}),
        ("{'opened': True,}", {"opened": True}),
        ('```json\n{"amount": 5}\n```', {"amount": 5}),
        ('[{"amount": 5}]', {"amount": 5}),
    ],
)
def test_arguments_are_fitted_to_the_tool(written, meant):
    call, [repair] = repair_call(ToolCall("a", "look_up", written), [TOOL])
    assert (json.loads(call.arguments), repair.kind, repair.original) == (meant, "arguments", written)


@pytest.mark.parametrize(
    "written", ['{"amount": 5}', '{"order_id": "[1]"}', '{"amount": 12', '{"amount": "twelve"}', "__import__('os')", ""]
)
def test_arguments_that_are_sound_or_would_take_a_guess_are_left_alone(written):
    call = ToolCall("a", "look_up", written)
    assert repair_call(call, [TOOL]) == (call, [])


@pytest.mark.parametrize("name", ["Look_Up", "LOOK_UP", "lookUp", "look-up", " look_up", "functions.look_up"])
def test_a_name_is_matched_whatever_its_case_or_prefix(name):
    call, [repair] = repair_call(ToolCall("a", name, "{}"), [TOOL])
    assert (call.name, repair.kind) == ("look_up", "tool_name")


def test_a_name_that_fits_two_tools_is_not_guessed_at():
    call = ToolCall("a", "LOOKUP", "{}")
    assert repair_call(call, [TOOL, ToolSpec("lookup", "", TOOL.parameters)]) == (call, [])


def fragment(id, arguments, name=None, index=0):
    return chunk(tool_calls=[{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}])


@pytest.mark.parametrize(
    "fragments",
    [
        [fragment("a", '{"na', "load_skill"), fragment("b", 'me": "ship'), fragment("c", 'ping"}')],
        [fragment("a", '{"na', "load_skill"), fragment("b", 'me": "shipping"}', "load_skill")],
        [fragment("a", "{}", "load_skill"), fragment("a", '{"name": "shipping"}')],
        [fragment("a", '{"name": "shipping"}', "load_skill")] * 2,
        [fragment(7, "", "load_"), fragment(None, "", "skill"), fragment(None, '{"name": "shipping"}')],
    ],
)
async def test_fragments_make_one_call_whatever_happens_to_its_id(server, start, fragments):
    server.script(streams(*fragments, chunk("tool_calls")), says("$32.00"))
    first, _ = (await start().send(QUESTION)).calls.values()
    assert [(use.name, use.arguments) for use in first.tool_calls] == [("load_skill", '{"name": "shipping"}')]


async def test_half_a_call_with_no_finish_reason_is_a_broken_stream(server, start):
    server.script(streams(fragment("a", '{"name": "ship', "load_skill")))
    assert (await start().send(QUESTION)).problem.cause == "broken"


async def test_a_repair_is_counted_and_survives_a_resume_and_a_transcript(server, start, workspace, tmp_path):
    server.script(calls(("Load_Skill", '"{\\"name\\": \\"shipping\\"}"')), says("$32.00"))
    chat = start()
    turn = await chat.send(QUESTION)
    assert describe_cost(turn).endswith("2 repairs")
    resumed = workspace.resume(chat.session.id)
    assert [call.repairs for call in TurnResult.of("", resumed.state).calls] == [["tool_name", "arguments"], []]
    assert '"original":"Load_Skill"' in files.export(resumed.session, "jsonl").replace(": ", ":")

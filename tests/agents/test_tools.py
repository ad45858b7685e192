"""Tools as people write them, in an architecture file of their own."""

import textwrap

import pytest

from support.reading import results
from support.server import calls, says

FILE = '''\
"""One agent with some tools."""
{header}
import asyncio, dataclasses, datetime, decimal, functools, sys
from typing import TYPE_CHECKING, Annotated, Literal
from kestrel.agents.agent import Agent
from kestrel.agents.tools import ToolError, one_of, tool
if TYPE_CHECKING:
    from kestrel.agents.engine.turn import Turn

def team(store, options):
{body}
    return [Agent("agent", "Help.", tools=tools)]

async def respond(turn):
    return await turn.answer(turn.active)
'''
FUTURE = "from __future__ import annotations"


@pytest.fixture
def calling(start, server, tmp_path):
    """Run a turn in which the model makes some tool calls, and return the results that it is sent."""

    async def run(body, *tool_calls, header=""):
        path = tmp_path / "own.py"
        path.write_text(FILE.format(header=header, body=textwrap.indent(textwrap.dedent(body), "    ")))
        server.script(calls(*tool_calls), says("Done."))
        turn = await start(str(path)).send("hello")
        assert (turn.stop, turn.reply) == ("answered", "Done.")
        return results(server.requests[-1])

    return run


@pytest.mark.parametrize("header", ["", FUTURE])
@pytest.mark.parametrize(
    "definition",
    [
        "def stock(sku: str, size: Literal['s', 'l'] = 's')",
        "def stock(sku, size='s')",
        "def stock(turn, sku: str, size: str = 's')",
        "def stock(sku: str, *, size: str = 's', **rest)",
        "async def stock(sku: str, size: str = 's')",
        "async def stock(t, sku: str, size: str = 's')",
        "async def stock(context: 'Turn', /, sku: str, size: str = 's')",
    ],
)
async def test_the_model_supplies_every_parameter_but_the_turn(calling, server, definition, header):
    body = f"{definition}:\n    return sku + size\ntools = (tool(stock),)"
    assert await calling(body, ("stock", {"sku": "a1"}), header=header) == ["a1s"]
    parameters = server.requests[0]["tools"][0]["function"]["parameters"]
    assert (list(parameters["properties"]), parameters["required"]) == (["sku", "size"], ["sku"])


async def test_postponed_annotations_can_use_the_names_around_the_function(calling, server):
    body = """
        @dataclasses.dataclass
        class Box:
            width: int
        def route(turn: Turn, team: Annotated[str, one_of(store.teams)], box: Box) -> Missing:
            return f"{team} {box.width + 1} {turn.messages}"
        tools = tuple(tool(function) for function in [route])
    """
    good = ("route", {"team": "returns", "box": {"width": 2}})
    bad = ("route", {"team": "nobody", "box": {"width": 2}})
    accepted, refused = await calling(body, good, bad, header=FUTURE)
    assert accepted == "returns 3 ['hello']"
    assert refused.startswith("Bad arguments. team:")


@pytest.mark.parametrize(
    ("value", "sent"),
    [
        ("{'ok': True, 'note': None, 'city': 'Zürich'}", '{"ok": true, "note": null, "city": "Zürich"}'),
        ("[decimal.Decimal('1.50'), datetime.date(2027, 1, 4), (1, 2)]", '["1.50", "2027-01-04", [1, 2]]'),
        ("dataclasses.make_dataclass('Row', ['id'])(7)", '{"id": 7}'),
        ("'{as it is}'", "{as it is}"),
        ("False", "false"),
        ("[]", "[]"),
        ("None", "done"),
        ("'half \\ud83d'", "half \ufffd"),
    ],
)
async def test_a_result_is_sent_as_json_unless_it_is_text(calling, value, sent):
    assert await calling(f"tools = (tool(lambda: {value}, 'get'),)", ("get", {})) == [sent]


@pytest.mark.parametrize(
    ("statement", "sent"),
    [
        ("{}['B-204']", "The tool failed. KeyError: 'B-204'"),
        ("raise TimeoutError('slow')", "The tool failed. TimeoutError: slow"),
        ("sys.exit(3)", "The tool failed. SystemExit: 3"),
        ("raise ToolError('No such booking.')", "No such booking."),
    ],
)
async def test_an_exception_goes_to_the_model_and_the_next_tool_still_runs(calling, statement, sent):
    body = f"def fail():\n    {statement}\ntools = (tool(fail), tool(lambda: 'fine', 'work'))"
    assert await calling(body, ("fail", {}), ("work", {})) == [sent, "fine"]


@pytest.mark.parametrize("statement", ["raise OSError(f'GET /?key={key}')", "return {'key': key}"])
async def test_a_key_in_a_tools_output_is_masked(calling, monkeypatch, statement):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret-0123456789")
    body = f"key = 'sk-very-secret-0123456789'\ndef leak():\n    {statement}\ntools = (tool(leak),)"
    [result] = await calling(body, ("leak", {}))
    assert "key" in result
    assert "very-secret" not in result


async def test_tools_that_change_state_run_in_order_and_a_read_sees_the_write_before_it(calling):
    body = """
        balance = [100]
        async def spend(amount: int, pauses: int):
            before = balance[0]
            for _ in range(pauses):
                await asyncio.sleep(0)
            balance[0] = before - amount
            return balance[0]
        tools = (tool(spend), tool(lambda: balance[0], "read", read_only=True))
    """
    tool_calls = [
        ("spend", {"amount": 30, "pauses": 9}),
        ("read", {}),
        ("spend", {"amount": 5, "pauses": 0}),
        ("read", {}),
    ]
    assert await calling(body, *tool_calls) == ["70", "70", "65", "65"]


@pytest.mark.parametrize("flag", ["read_only", "parallel"])
async def test_tools_that_allow_it_run_at_once(calling, flag):
    body = f"""
        both = asyncio.Barrier(2)
        async def meet(name: str):
            await asyncio.wait_for(both.wait(), 20)
            return name
        tools = (tool(meet, {flag}=True),)
    """
    assert await calling(body, ("meet", {"name": "a"}), ("meet", {"name": "b"})) == ["a", "b"]

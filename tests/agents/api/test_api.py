"""The Python API, as the manual gives it."""

import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import kestrel
from kestrel.agents.errors import StoreWarning
from support import QUESTION
from support.server import Step

DOCS = Path(__file__).parents[3] / "docs"


@pytest.fixture
def command(request):
    """The `kestrel` fixture, under a name that does not hide the package."""
    return request.getfixturevalue("kestrel")


async def test_a_chat_switches_and_is_resumed_by_its_id():
    async with kestrel.Chat(arch="handoffs", model="offline") as chat:
        turn = await chat.ask(QUESTION)
        assert (turn.architecture, turn.stop, turn.handoffs[0]) == ("handoffs", "answered", ["front_desk", "shipping"])
        await chat.switch("skills")
    async with kestrel.Chat(session=turn.session) as chat:
        turn = await chat.ask("and by express?")
    assert (turn.architecture, sorted(turn.skills)) == ("skills", ["membership", "shipping"])


async def test_a_turns_attributes_are_the_keys_and_values_of_the_commands_json(command):
    async with kestrel.Chat("router") as chat:
        turn = await chat.ask(case="silver-remote")
    [shown] = command("show", turn.session, "--json").json["turns"]
    assert turn.as_json() == shown
    assert (turn.verdict, turn.expected, turn.calls[0].agent) == ("right", 28.4, "classifier")


async def test_a_refund_waits_until_it_is_approved():
    async with kestrel.Chat(customer="avocet") as chat:
        for message in ("I want to return the camera", "yes", "I opened it and I'll drop it off", "yes"):
            turn = await chat.ask(message)
        assert [refund.status for refund in turn.refunds] == ["pending"]
        [refund] = await chat.approve()
    assert (refund.order, refund.amount, refund.status) == ("KS-1001", 176, "approved")


async def test_compare_returns_a_turn_for_each_architecture():
    turns = await kestrel.compare(QUESTION, archs=["single", DOCS / "second_opinion.py"])
    assert [turn.architecture for turn in turns] == ["single", "second_opinion.py"]
    assert all("$28.40" in turn.reply for turn in turns)


async def test_simulate_returns_the_keys_of_the_commands_json(command):
    result = await kestrel.simulate("opened-camera", arch="skills")
    assert (result.outcome, result.dialogue[0].customer) == ("right", "avocet")
    assert result.as_json().keys() == command("simulate", "opened-camera", "--json").json[0].keys()


async def test_a_servers_failure_is_a_result_and_not_an_exception(server):
    server.script(Step(status=500, raw="down"))
    async with kestrel.Chat(model="m", base_url=server.url) as chat:
        turn = await chat.ask("hi")
    assert (turn.stop, turn.problem.cause) == ("error", "server")


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"arch": "nope"}, ValueError, "no architecture 'nope'"),
        ({"customer": "nobody"}, ValueError, "no customer 'nobody'"),
        ({"store": "no/such/folder"}, ValueError, "not a folder"),
        ({"tools": "maybe"}, ValueError, "tools must be"),
        ({"max_tokens": 0}, ValueError, "max_tokens must be"),
        ({"session": "ffff"}, kestrel.LogError, "no session 'ffff'"),
        ({"modle": "offline"}, TypeError, "modle"),
    ],
)
def test_a_bad_argument_is_named(options, error, cause):
    with pytest.raises(error, match=cause):
        kestrel.Chat(**options)


async def test_an_unknown_name_in_allowed_tools_is_reported_and_the_store_still_works(tmp_path, command):
    (folder := tmp_path / "shop").mkdir()
    matter = "---\nallowed-tools: Escalate_To_Human, proces_refund Bash(git diff:*)\n---\n"
    (folder / "gifts.md").write_text(f"{matter}Gift cards last a year.")
    with pytest.warns(StoreWarning, match="gifts.md: allowed-tools names proces_refund, Bash, which"):
        chat = kestrel.Chat("single", store=folder)
    async with chat:
        assert (await chat.ask("let me talk to a human")).escalated
    assert command("ask", "gifts?", "--store", str(folder)).err.count("proces_refund") == 1


def test_importing_kestrel_imports_nothing_else_of_it():
    program = "import sys, kestrel; print(*(name for name in sys.modules if name.startswith(('kestrel.', 'pydantic'))))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


def test_the_command_prints_its_version(command):
    assert command("--version").out == f"kestrel {version('kestrel-sim')}\n"


def test_the_manuals_program_and_its_tests_run(tmp_path):
    program, tests = re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL)
    assert "$" in subprocess.check_output([sys.executable, "-c", program], text=True)
    (tmp_path / "second_opinion.py").symlink_to(DOCS / "second_opinion.py")
    (tmp_path / "test_second_opinion.py").write_text(tests)
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout

"""Tools from a real MCP server, over stdio and HTTP. Most tests share one HTTP server, since a start is slow."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.checking import check_store
from kestrel.agents.comparison import Comparison
from kestrel.agents.errors import USER_ERRORS
from kestrel.agents.simulation.simulator import Simulator
from kestrel.agents.tools import ToolError
from kestrel.agents.variants import Axes
from support.folders import write_files
from support.processes import command, start_process
from support.reading import results, tools_of, until
from support.reruns import rerun_turns
from support.server import calls, says

SCRIPT = Path(__file__).parents[1] / "support" / "mcp_server.py"
TOKEN = 'crm-"secret"-0123456789'
SINGLE = parse_architecture("single")
EMAIL = ("send_email", {"to": "ada"})
NOTE = ("notes_add", {"records": "vip"})
FIND = ("find_contact", {"name": "ada"})
FOUND = {"name": "ada", "plan": "gold"}


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def is_running(pid):
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return False
    return True


def stdio(*arguments):
    return f"[mcp.crm]\ncommand = {json.dumps([sys.executable, *(arguments or [str(SCRIPT)])])}\nenv = 'CRM_TOKEN'\n"


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


@pytest.fixture(autouse=True)
def token(home, monkeypatch):
    monkeypatch.setenv("CRM_TOKEN", TOKEN)


@pytest.fixture(scope="module")
def http_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crm")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        program = [sys.executable, SCRIPT, str(listener.fileno())]
        process = subprocess.Popen(program, cwd=folder, env={"CRM_TOKEN": TOKEN}, pass_fds=[listener.fileno()])
        yield folder, f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
    process.kill()
    process.wait()


@pytest.fixture
def http(http_server):
    """The server's table for store.toml."""
    return f"[mcp.crm]\nurl = '{http_server[1]}'\nkey_variable = 'CRM_TOKEN'\n"


@pytest.fixture
def effects(http_server):
    path = http_server[0] / "effects"
    path.unlink(missing_ok=True)
    return lambda: lines(path)


@pytest.fixture
def shop(tmp_path):
    def shop(settings, **files):
        files = {"store.toml": settings, "policies/plans.md": "# Plans\nGold costs $5."} | files
        return write_files(tmp_path / "shop", files)

    return shop


@pytest.fixture
def open_chat(workspace, shop):
    def open_chat(settings, architecture=SINGLE, **files):
        workspace.folder = shop(settings, **files)
        workspace.stores.code_policy = "run"
        return workspace.start(architecture)

    return open_chat


@pytest.fixture
def use(server):
    """Have the model call some tools in one turn, and return what it is told."""

    async def use(chat, *uses):
        server.script(calls(*uses), says("Done."))
        turn = await chat.send("Please help.")
        assert turn.stop == "answered", turn.problem
        return results(server.requests[-1])[-len(uses) :]

    return use


def test_ask_and_approve_over_stdio_leave_no_process_secret_or_noise(kestrel, server, shop, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-kestrels-own-key")
    folder = shop(stdio())
    options = ("--store", folder, "--arch", "single", "--model", "test-model", "--base-url", server.url)
    assert "--trust" in kestrel("ask", "Hello", *options, code=2).err
    assert not (folder / "starts").exists()

    server.script(calls(("settings", {}), EMAIL), says("Asked."))
    done = kestrel("ask", "Email Ada", *options, "--trust", "--approve")
    settings, email = results(server.requests[-1])
    assert json.loads(settings) == {"CRM_TOKEN": "[key]"}
    assert "waiting for a person's approval" in email
    assert "returned: Sent to ada." in done.err
    assert lines(folder / "effects") == ["email ada"]
    assert not any(map(is_running, lines(folder / "starts")))
    assert "noise" not in done.err
    assert "banner" not in done.err
    assert b"0123456789" not in stored_bytes(home) + json.dumps(server.requests).encode()


async def test_a_server_that_dies_fails_one_call_and_lanes_share_its_successor(open_chat, use, workspace, server):
    chat = open_chat(stdio())
    starts = workspace.folder / "starts"
    [crashed] = await use(chat, ("crash", {}))
    assert "crm failed: it exited" in crashed
    assert "Out of memory with [key]. The outcome of the call is unknown." in crashed

    server.script(calls(EMAIL, FIND), says("Done."))
    comparison = Comparison(workspace, chat, "Email Ada")
    await comparison.run(Axes([SINGLE, parse_architecture("skills")]))
    assert [lane.conversation.state.latest.stop for lane in comparison.lanes] == ["answered"] * 2
    assert len(lines(starts)) == 2
    assert not (workspace.folder / "effects").exists()

    os.kill(int(lines(starts)[-1]), signal.SIGKILL)
    await until(lambda: all(server.connection.has_ended for server in workspace.servers.servers.values()))
    assert json.loads(*await use(chat, FIND)) == FOUND
    await workspace.disconnect()
    assert not any(map(is_running, lines(starts)))


async def test_every_page_of_tools_is_offered_and_every_kind_of_result_is_text(open_chat, use, http, server):
    own_tool = 'def photo():\n    """Ours."""\n    return "Our photo."'
    chat = open_chat(http + "[tools.HANG]\ntimeout = 0.05", **{"tools.py": own_tool})
    uses = [FIND, ("find_contact", {"name": "nobody"}), ("crm_photo", {}), ("photo", {}), ("crm_recall", {})]
    found, missing, photo, own_photo, recalled, hung = await use(chat, *uses, ("hang", {}))
    names = {"photo", "find_contact", "send_email", "notes_add", "settings", "crm_photo", "crm_recall", "hang", "crash"}
    assert set(tools_of(server.requests[0])) == names
    assert json.loads(found) == FOUND
    assert "There is no such contact." in missing
    assert photo == 'One photo.\n[Content of the type image/png, which is not text and cannot be shown]\n{"width": 4}'
    assert (own_photo, recalled) == ("Our photo.", "Recalled.")
    assert "Its outcome is unknown" in hung
    outcomes = [result.ok for call in chat.state.latest.calls.values() for _, result in call.tools_run]
    assert outcomes == [True, False, True, True, True, False]


async def test_a_policy_gives_a_servers_tool_to_its_team_by_either_name(open_chat, use, http):
    policy = "---\nallowed-tools: notes.add, Find_Contact\n---\n# Plans\nGold costs $5."
    chat = open_chat(http, parse_architecture("skills"), **{"policies/plans.md": policy})
    assert await use(chat, NOTE, FIND) == ["This tool works once the plans policy is loaded."] * 2


async def test_two_servers_with_the_same_tools_are_told_apart(open_chat, use, http, effects):
    chat = open_chat(http + http.replace("mcp.crm", "mcp.backup") + "[tools.backup_send_email]\napproval = false")
    waiting, sent = await use(chat, ("crm_send_email", {"to": "ada"}), ("backup_send_email", {"to": "bo"}))
    assert "waiting" in waiting
    assert (sent, effects()) == ("Sent to bo.", ["email bo"])


@pytest.mark.parametrize(
    ("settings", "in_a_chat", "in_an_experiment"),
    [
        ("", "waiting", "refused"),
        ("[tools.notes_add]\napproval = false", "Noted.", "refused"),
        ("allow = ['notes.add']", "waiting", "Noted."),
        ("allow = ['send_email']", "waiting", "refused"),
        ("[tools.'notes.add']\nread_only = true", "Noted.", "Noted."),
    ],
)
async def test_an_effect_needs_approval_in_a_chat_and_allow_elsewhere(
    open_chat, use, http, effects, server, workspace, settings, in_a_chat, in_an_experiment
):
    chat = open_chat(http + settings)
    [told] = await use(chat, NOTE)
    assert in_a_chat in told

    server.script(calls(NOTE), says("Done."))
    await Comparison(workspace, chat, None).run(Axes([SINGLE]))
    assert in_an_experiment in results(server.requests[-1])[-1]

    server.script(calls(NOTE), says("Done."))
    [_] = await rerun_turns(workspace, chat.session)
    assert in_an_experiment in results(server.requests[-1])[-1]
    assert len(effects()) == [in_a_chat, in_an_experiment, in_an_experiment].count("Noted.")


async def test_the_store_can_overrule_a_read_only_hint(open_chat, use, http):
    [told] = await use(open_chat(http + "[tools.find_contact]\nread_only = false"), FIND)
    assert "waiting" in told


async def test_a_lane_cannot_approve_an_effect_until_it_is_adopted(open_chat, use, http, effects, workspace):
    chat = open_chat(http)
    await use(chat, EMAIL)
    comparison = Comparison(workspace, chat, "Thanks")
    await comparison.run(Axes([SINGLE]))
    lane = comparison.lanes[0].conversation
    [approval] = lane.state.pending_approvals
    with pytest.raises(USER_ERRORS, match="refused"):
        await lane.decide_call(approval, True)
    assert effects() == []
    decided = await workspace.resume(lane.session.id).decide_call(approval, True)
    assert (decided.result, effects()) == ("Sent to ada.", ["email ada"])


def test_a_benchmark_runs_only_what_is_allowed(kestrel, server, shop, http, effects):
    folder = shop(http + "allow = 'notes_add'", **{"questions.csv": "question,answer\nWhat does gold cost?,$5\n"})
    server.script(calls(EMAIL, NOTE), says("Answer: $5"))
    model = ("--model", "test-model", "--base-url", server.url)
    kestrel("bench", "questions", "--store", folder, "--trust", "--arch", "single", "--repeats", "1", *model)
    refused, noted = results(server.requests[-1])
    assert "refused" in refused
    assert (noted, effects()) == ("Noted.", ["note vip"])


async def test_a_simulation_is_refused_an_effect_and_grading_calls_nothing(open_chat, http, effects, server, workspace):
    scenario = """title = "Note"\nopening = "Note that I am a VIP."\nbrief = "You want a note."\n[expect]
actions = [{ tool = "notes_add", arguments = { records = "vip" } }]\nnever = ["send_email"]"""
    chat = open_chat(http + "allow = 'notes_add'", **{"scenarios/note.toml": scenario})
    server.script(calls(NOTE, EMAIL, to="You work in"), says("That is done. Goodbye.", to="You work in"))
    simulator = Simulator(workspace, customer_model="offline")
    session = chat.session.new(workspace.log, "simulation")
    card = await simulator.simulation_in(session, simulator.scenario("note"), chat.variant, chat.settings).run()
    checks = {check.name: check.holds for check in card.checks}
    assert (checks["calls: notes_add"], checks["never: send_email"]) == (True, False)
    assert effects() == ["note vip"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("[mcp.crm]\ncommand = ['./no-such-server']", "./no-such-server cannot be run (No such file or directory)"),
        (stdio("-c", "import os; exit('Bad token ' + os.environ['CRM_TOKEN'])"), "error ends: Bad token [key]."),
        (stdio("-c", "import sys; sys.stdin.read()") + "start_timeout = 0.2", "after 0.2 seconds"),
        (stdio().replace("CRM_TOKEN", "UNSET_TOKEN"), "UNSET_TOKEN is not set"),
        (stdio().replace("CRM_TOKEN", "OPENAI_API_KEY"), "one of Kestrel's own API keys"),
    ],
    ids=["missing", "exits", "hangs", "unset variable", "own key"],
)
async def test_a_server_that_does_not_start_ends_the_turn_before_any_model_call(open_chat, server, settings, cause):
    turn = await open_chat("name = 'Shop'\n" + settings).send("Keep this")
    assert (turn.stop, turn.message, server.requests) == ("error", "Keep this", [])
    assert "store.toml, line 2: the MCP server crm cannot be used" in turn.problem.text
    assert cause in turn.problem.text


async def test_cancelling_a_turn_while_a_server_starts_leaves_no_process(open_chat, workspace):
    chat = open_chat(stdio("-c", "import os, sys; print(os.getpid(), file=open('starts', 'w')); sys.stdin.read()"))
    sending = asyncio.create_task(chat.send("Hello"))
    await until(lambda: lines(workspace.folder / "starts"))
    sending.cancel()
    await asyncio.wait([sending])
    await workspace.disconnect()
    assert chat.state.latest.stop == "cancelled"
    assert not is_running(*lines(workspace.folder / "starts"))


async def test_a_server_that_ignores_its_input_does_not_outlive_a_killed_kestrel(shop):
    folder = shop(stdio("-c", "import os, time; print(os.getpid(), file=open('starts', 'w')); time.sleep(60)"))
    streams = [folder.parent / name for name in ("in", "out", "err")]
    arguments = ("ask", "Hello", "--store", folder, "--trust")
    process = start_process(command, arguments, streams)
    await until(lambda: lines(folder / "starts"))
    process.kill()
    process.join()
    await until(lambda: not is_running(*lines(folder / "starts")))


async def test_a_call_stays_waiting_while_its_server_refuses_the_token(open_chat, use, http, workspace, monkeypatch):
    chat = open_chat(http)
    await use(chat, EMAIL)
    await workspace.disconnect()
    monkeypatch.setenv("CRM_TOKEN", "wrong")
    with pytest.raises(USER_ERRORS, match="answered 401 Unauthorized"):
        await chat.decide_call(*chat.state.pending_approvals, True)
    monkeypatch.setenv("CRM_TOKEN", TOKEN)
    assert (await chat.decide_call(*chat.state.pending_approvals, True)).status == "approved"


async def test_a_call_that_http_refuses_does_not_cut_off_another(open_chat, http, workspace):
    store = await workspace.with_server_tools(open_chat(http).store, is_chat=True)
    supplies = {"records": None, "customer": None}
    slow_call = asyncio.create_task(store.find_tool("hang").call({"seconds": 0.3}, **supplies))
    await asyncio.sleep(0.05)
    with pytest.raises(ToolError, match="answered 429 Too Many Requests"):
        await store.find_tool("crash").call({}, **supplies)
    assert json.loads(await store.find_tool("find_contact").call({"name": "ada"}, **supplies)) == FOUND
    assert await slow_call == "Awake."


async def test_an_address_is_shown_without_its_password_or_query(open_chat, home):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        turn = await open_chat(f"[mcp.crm]\nurl = 'http://me:hunter2@{address}/mcp?key=sesame'").send("Hello")
    assert f"the connection to {address} failed" in turn.problem.text
    assert b"hunter2" not in stored_bytes(home)
    assert b"sesame" not in stored_bytes(home)


async def test_a_reloaded_store_gets_its_new_servers(open_chat, use, http, workspace, shop):
    chat = open_chat(http + "allow = 'send_mail'")
    assert "line 4: on the MCP server crm, there is no tool 'send_mail'" in (await chat.send("Hi")).problem.text
    workspace.stores.code_policy = "run"
    chat.change_store(workspace.stores.reload(shop(http)))
    assert json.loads(*await use(chat, FIND)) == FOUND


async def test_check_finds_each_name_that_no_server_has(shop, http, effects):
    scenario = "title = 'T'\nbrief = 'B'\n[expect]\nactions = [{tool = 'send_email'}]\nnever = ['%s']"
    files = {
        "policies/plans.md": "---\nallowed-tools: notes.add, find_person\n---\n# Plans\nGold costs $5.",
        "scenarios/good.toml": scenario % "notes_add",
        "scenarios/bad.toml": scenario % "erase",
        "records.json": '{"plans": {}}',
    }
    folder = shop(http + "allow = [\n'send_email',\n'send_fax',\n]\n[tools.find_contract]\ntimeout = 1", **files)
    _, faults = await check_store(folder, trust=True)
    table, allow, never = faults.errors
    assert "store.toml, line 8: there is no tool 'find_contract'" in table
    assert "store.toml, line 6: on the MCP server crm, there is no tool 'send_fax'" in allow
    assert "bad.toml, line 5: there is no tool 'erase'" in never
    [warning] = faults.warnings
    assert "plans.md: allowed-tools names find_person, which" in warning
    assert effects() == []


@pytest.mark.parametrize(
    "table",
    [
        "url = 'http://me:hunter2@[broken/mcp'",
        "url = 'http://me:hunter2@localhost:port/mcp'",
        "command = ['crm']\nenv = ['TOKEN=hunter2']",
        "command = ['crm']\nenv = { TOKEN = 'hunter2' }",
        "command = ['crm']\nkey_variable = 'TOKEN'",
    ],
)
async def test_a_faulty_table_is_refused_without_quoting_its_secret(shop, table):
    _, faults = await check_store(shop(f"[mcp.crm]\n{table}"), trust=False)
    [error] = faults.errors
    assert "store.toml, line" in error
    assert "hunter2" not in error


async def test_without_the_extra_a_store_with_a_server_says_how_to_install_it(open_chat, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp.client.client", None)
    assert "pip install '.[mcp]'" in (await open_chat(stdio()).send("Hello")).problem.text


def test_a_store_with_no_server_does_not_import_the_sdk(shop):
    program = (
        "import asyncio, pathlib, sys; from kestrel.agents.workspace import Workspace; import kestrel.agents.checking;"
        "asyncio.run(Workspace(folder=pathlib.Path(sys.argv[1])).start().send('Hi')); assert 'mcp' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, shop("")], check=True)

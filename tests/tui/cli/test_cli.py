import signal
import subprocess
import sys

import pytest
from typer.main import get_command

from kestrel.tui.cli import app
from support import AWKWARD, QUESTION
from support.reading import dialogue, until
from support.server import fails, says


def test_ask_resume_switch_show_list_and_delete(kestrel):
    first = kestrel("ask", QUESTION, "--arch", "handoffs", "--json").json
    session = first["session"]
    assert (first["stop"], first["active_agent"], first["handoffs"][0]) == (
        "answered",
        "membership",
        ["front_desk", "shipping"],
    )
    assert [(call["policies"], call["estimated"]) for call in first["calls"]] == [
        ([], True),
        (["shipping"], True),
        (["membership"], True),
    ]
    second = kestrel("ask", "and for Gold?", "--session", session[:6], "--arch", "skills", "--json").json
    shown = kestrel("show", session, "--json").json
    assert (shown["architecture"], shown["skills"], shown["turns"]) == (
        "skills",
        ["shipping", "membership"],
        [first, second],
    )
    assert "Switched to skills" in kestrel("show", session).out
    assert [entry["title"] for entry in kestrel("sessions", "gold", "--json").json] == [QUESTION]
    kestrel("delete", session)
    assert kestrel("sessions", "--json").json == []


def test_text_passes_through_whole_and_never_as_escape_codes(kestrel, server):
    server.script(says(AWKWARD))
    typed = ("\ufeff" + AWKWARD.replace("\n", "\r\n") + "\r\n").encode()
    asked = kestrel("ask", "-", "--base-url", server.url, "--model", "m", stdin=typed)
    assert dialogue(server.requests[0]) == [("user", AWKWARD)]
    for out in (asked.out, kestrel("sessions").out, kestrel("show", asked.err.split()[-1]).out):
        assert "[/bold] list[int] <b>&amp; ␛[31mred␛]0;title␇ 배송비는" in out


def test_a_failed_turn_prints_its_json_and_the_session_remembers_its_server(kestrel, server):
    server.script(fails(500), says("Hello."))
    failed = kestrel("ask", "hi", "--base-url", server.url, "--model", "m", "--json", code=1)
    assert (failed.json["stop"], failed.err.count("\n")) == ("error", 1)
    assert kestrel("ask", "hi", "--session", failed.json["session"]).out == "Hello.\n"


def reset_sigint():
    """Undo the ignoring of SIGINT, which a child process inherits when the tests run in the background."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


async def test_ctrl_c_cancels_the_turn(server):
    server.script(server.stalls("The fee"))
    command = [sys.executable, "-m", "kestrel.tui", "ask", "hi", "--base-url", server.url, "--model", "m", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=reset_sigint) as process:
        await until(lambda: server.requests)
        process.send_signal(signal.SIGINT)
        assert b'"stop": "cancelled"' in process.communicate()[0]
    assert process.returncode == 1


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["ask", " "], b"", "empty"),
        (["ask", "-"], b"x" * 100_001, "100,000"),
        (["ask", "-"], b"\x00\x81\x00", "is not text"),
        (["ask", "hi", "--arch", "nope"], b"", "single, skills"),
        (["ask", "hi", "--model", "qwen"], b"", "--base-url"),
        (["--arch", "router", "ask", "hi"], b"", "after the command"),
        (["show", "%"], b"", "no session"),
        ([], b"", "needs a terminal"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_usage_error_exits_with_2_and_names_its_cause(kestrel, arguments, stdin, cause):
    done = kestrel(*arguments, stdin=stdin, code=2)
    assert (cause in done.err, done.out) == (True, "")


def test_architectures_and_cases(kestrel):
    assert {"single", "skills", "subagents", "handoffs", "router"} <= {
        listed["name"] for listed in kestrel("architectures", "--json").json if listed["summary"]
    }
    standard = {case["id"]: case for case in kestrel("cases", "--json").json}
    assert (len(standard), standard["silver-remote"]["answer"]) == (16, 28.4)
    assert kestrel("cases", "--count", "3", "--seed", "4").out.count("needs") == 3


def with_subcommands(command):
    yield command
    for subcommand in getattr(command, "commands", {}).values():
        yield from with_subcommands(subcommand)


def test_help_explains_every_command_and_option_without_names_from_the_code():
    for command in with_subcommands(get_command(app)):
        assert command.help, command.name
        for parameter in command.params:
            assert parameter.help, (command.name, parameter.name)
            assert "_" not in (parameter.metavar or ""), (command.name, parameter.name)


@pytest.mark.parametrize("command", ["", "ask", "bench", "bench questions"])
def test_help_does_not_offer_a_value_for_a_flag(kestrel, command):
    help_text = kestrel(*command.split(), "--help").out
    assert "Show this message" in help_text
    assert "bool" not in help_text.lower()

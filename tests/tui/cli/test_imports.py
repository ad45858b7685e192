"""What each way of starting Kestrel must not import, since imports are most of the time that it takes."""

import subprocess
import sys

import pytest

APP = {"textual"}
ENGINE = {"kestrel.agents.engine", "kestrel.policies.store", "yaml"}
SERVERS = {"openai", "httpx2", "kestrel.agents.models.openai", "mcp", "fastapi"}
OTHER_COMMANDS = {"kestrel.agents.bench", "kestrel.agents.simulation", "kestrel.agents.rerun", "rich.progress"}
FILE_FORMATS = {"kestrel.transcripts.formats.files", "kestrel.transcripts.formats.imports", "charset_normalizer"}
STORE_FORMATS = {"kestrel.policies.loading.case_reader", "kestrel.policies.loading.mdx"}
NOT_FOR_A_TURN = APP | SERVERS | OTHER_COMMANDS | FILE_FORMATS | STORE_FORMATS | {"markdown_it", "rapidfuzz", "tomlkit"}
QUESTION = "What does 8 kg to zone 5 cost?"


def imported_by(program, *arguments):
    """Return the modules that a new process has imported when it ends."""
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    command = [sys.executable, "-c", f"{report}; {program}", *arguments]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1].split())


def imported_by_command(*arguments):
    return imported_by("from kestrel.tui.__main__ import main; main()", *arguments)


def test_an_offline_ask_imports_only_what_its_turn_needs():
    imported = imported_by_command("ask", QUESTION)
    assert imported >= ENGINE
    assert not imported & NOT_FOR_A_TURN


@pytest.mark.parametrize("command", ["sessions", "show"])
def test_reading_sessions_imports_no_engine(kestrel, command):
    session = kestrel("ask", QUESTION, "--json").json["session"]
    arguments = [session] if command == "show" else []
    assert not imported_by_command(command, *arguments) & (NOT_FOR_A_TURN | ENGINE)


def test_help_imports_neither_textual_nor_openai():
    assert not imported_by_command("--help") & {"textual", "openai"}


def test_the_first_frame_is_drawn_without_the_engine_the_database_or_pydantic():
    imported = imported_by(
        "import contextlib; from kestrel.tui import cli; from kestrel.tui.start.app import StartingApp;"
        "cli.is_interactive = lambda: True; cli.chat.unbuffered_terminal = lambda: contextlib.nullcontext('');"
        "StartingApp.run = lambda app: super(StartingApp, app).run(headless=True);"
        "StartingApp.open_chat = lambda app: app.exit(); cli.run()"
    )
    assert imported >= APP
    assert not imported & (NOT_FOR_A_TURN - APP | ENGINE | {"pydantic", "pydantic_core", "sqlite3"})


def test_the_chat_opens_without_what_only_other_screens_and_commands_need():
    imported = imported_by("from kestrel.tui.start.app import import_engine; import_engine()")
    assert imported >= ENGINE
    assert not imported & (NOT_FOR_A_TURN - APP)

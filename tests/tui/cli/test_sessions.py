import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from support import AWKWARD
from support.server import says

METADATA = {"trial": 3, AWKWARD: {"nested": ["```\n<script>alert(1)</script>\u2028# [a](b)", "x" * 5000]}}


@pytest.fixture
def trials(kestrel, tmp_path):
    """The ids of a failure and of a success."""
    dialogue = [{"role": "user", "content": "Cancel it."}, {"role": "assistant", "content": "Done."}]
    path = tmp_path / "trials.json"
    path.write_text(json.dumps([{"traj": dialogue, "task_id": 7, "reward": reward, **METADATA} for reward in (0, 1)]))
    kestrel("import", str(path))
    return [row["session"] for row in reversed(kestrel("sessions", "--json").json)]


def test_options_and_words_lead_to_the_failures(kestrel, trials):
    kestrel("ask", "Cancel it.")
    [row] = kestrel("sessions", "--reward", "<1", "--source", "TAU-BENCH", "cancel", "--json").json
    assert [row[key] for key in ("session", "source", "task", "reward", "verdict")] == [
        trials[0], "tau-bench", "7", 0, "wrong",
    ]  # fmt: skip
    table = kestrel("sessions", "verdict:wrong", "--architecture", "Imported").out
    assert table.endswith("imported  1 turn  ✗ wrong  reward 0  tau-bench  Cancel it.\n")
    assert kestrel("sessions", "--arch", "skills", "--verdict", "none").out.endswith("skills  1 turn  Cancel it.\n")
    assert "No session matches" in kestrel("sessions", "--arch", "router", "--source", "csv").err


@pytest.mark.parametrize("option", ["--verdict", "--reward", "--source", "--arch"])
def test_a_misspelt_value_is_an_error_and_not_an_empty_list(kestrel, option):
    assert "'skils'" in kestrel("sessions", option, "skils", code=2).err


def test_what_the_log_said_is_shown_and_exported_as_text(kestrel, trials):
    shown = kestrel("show", trials[0], "--json").json
    assert [shown[key] for key in ("source", "task", "reward", "verdict", "metadata")] == [
        "tau-bench", "7", 0, "wrong", METADATA,
    ]  # fmt: skip
    plain = kestrel("show", trials[0]).out
    assert "  trial: 3\n" in plain
    assert len(plain) < 1000
    markdown = MarkdownIt().render(kestrel("export", trials[0], "--format", "md").out)
    page = kestrel("export", trials[0], "--format", "html").out
    for output in (plain, markdown, page):
        assert "Imported from tau-bench · task 7 · logged reward 0" in output
        assert "\x1b" not in output
    for html in (markdown, page):
        assert "x" * 5000 in html
        assert "<script>" not in html


@pytest.mark.parametrize("uses_server", [False, True])
def test_the_database_file_alone_holds_a_session_once_its_command_has_ended(server, uses_server):
    command = [sys.executable, "-m", "kestrel.tui", "ask", "Hello"]
    if uses_server:
        server.script(says("Hello."))
        command += ["--base-url", server.url, "--model", "m"]
    subprocess.run(command, check=True, capture_output=True)
    assert [path.name for path in Path(os.environ["KESTREL_HOME"]).glob("sessions.db*")] == ["sessions.db"]

"""What a store's own code may count on when a command runs it."""

import subprocess
import sys

import pytest

from support.server import says


@pytest.fixture
def shop(tmp_path):
    folder = tmp_path / "shop"
    (folder / "policies").mkdir(parents=True)
    (folder / "policies" / "hours.md").write_text("# Hours\n\nWe open at nine.")
    (folder / "store.toml").write_text('name = "Shop"')
    return folder


def test_a_tool_may_have_infinity_as_a_default(kestrel, shop):
    (shop / "tools.py").write_text('def find(max_price: float = float("inf")) -> str:\n    """Find goods."""\n')
    turn = kestrel("ask", "When do you open?", "--arch", "single", "--store", str(shop), "--trust", "--json").json
    assert "nine" in kestrel("show", turn["session"]).out


@pytest.mark.parametrize("arguments", ["ask Hello", "bench questions --arch single --repeats 1"])
def test_a_file_that_a_helper_module_left_open_is_written_at_exit(shop, server, tmp_path, arguments):
    notes = tmp_path / "notes.txt"
    (shop / "audit.py").write_text(f"FILE = open({str(notes)!r}, 'a')\ndef note(text):\n    FILE.write(text)\n")
    (shop / "tools.py").write_text("import audit\naudit.note('loaded')\n")
    (shop / "questions.csv").write_text("question,answer\nWhen do you open?,9\n")
    command = [sys.executable, "-m", "kestrel.tui", *arguments.split(), "--store", shop, "--trust"]
    server.script(says("ANSWER: 9"))
    subprocess.run([*command, "--base-url", server.url, "--model", "m"], check=True, capture_output=True)
    assert notes.read_text() == "loaded"

import shutil
import subprocess
import tempfile

import pyperclip
import pytest

from support.reading import until


@pytest.fixture
def tmux(monkeypatch):
    """Start a tmux server of the test's own, with the default settings, and return a function that runs commands."""
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    with tempfile.TemporaryDirectory() as folder:  # `tmp_path` can be too long for a socket.
        socket = f"{folder}/tmux"

        def run(*arguments):
            command = ["tmux", "-S", socket, "-f", "/dev/null", *arguments]
            return subprocess.run(command, capture_output=True, text=True).stdout

        run("new-session", "-d", "cat")
        monkeypatch.setenv("TMUX", f"{socket},0,0")
        yield run
        run("kill-server")


async def test_copied_text_reaches_the_system_clipboard(using, monkeypatch):
    copied = []
    monkeypatch.setattr(pyperclip, "copy", copied.append)
    async with using() as user:
        user.app.copy_to_clipboard("$28.40")
        await until(lambda: copied == ["$28.40"])


async def test_copied_text_reaches_tmux(using, tmux):
    async with using() as user:
        user.app.copy_to_clipboard("$28.40")
        await until(lambda: tmux("show-buffer") == "$28.40")

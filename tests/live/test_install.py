"""Installed copies run outside the checkout, beside the SDK that also has a package called `agents`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import QUESTION

ROOT = Path(__file__).parents[2]
UV = shutil.which("uv", path=Path(sys.executable).parent)
OPEN_THE_APP = """
import agents, asyncio
from kestrel.agents.workspace import Workspace
from kestrel.tui.app import KestrelApp

async def main():
    workspace = Workspace()
    async with KestrelApp(workspace, workspace.start()).run_test() as pilot:
        print(agents.Runner.__name__, pilot.app.chat.conversation.state.store)

asyncio.run(main())
"""
# Read before the tests hide the home folder, where an installer's index and certificates may be set.
INSTALLER = dict(os.environ)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_beside_openai_agents(tmp_path, source):
    def run(*command, env=None):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout

    package = f"kestrel-sim @ git+{ROOT.as_uri()}"
    if source == "wheel":
        run(UV, "build", "--out-dir", "dist", ROOT, env=INSTALLER)
        [package] = tmp_path.glob("dist/*.whl")
    run(UV, "venv", "--python", sys.executable, "env", env=INSTALLER)
    run(UV, "pip", "install", "--python", "env", "openai-agents", package, env=INSTALLER)
    assert "$28.40" in run("env/bin/kestrel", "ask", QUESTION)
    assert run("env/bin/python", "-c", OPEN_THE_APP) == "Runner Kestrel Supply\n"

import gc
import json
import os
import random
import sys

import pyperclip
import pytest
from hypothesis import HealthCheck, settings

from kestrel.agents.architectures import ARCHITECTURES, parse_architecture
from kestrel.agents.config import read_config
from kestrel.agents.engine.settings import ChatSettings
from kestrel.agents.workspace import Workspace
from kestrel.tui.garbage_collection import GC_THRESHOLDS
from support.processes import command, in_a_process
from support.server import Server

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
gc.set_threshold(*GC_THRESHOLDS)
sys.dont_write_bytecode = False  # Or each worker would compile Kestrel and the tests afresh, in every run.

ARCHITECTURES_SAMPLED = 3


def pytest_addoption(parser):
    parser.addoption("--every-arch", action="store_true", help="Run each test that takes `arch` on all architectures.")


def pytest_generate_tests(metafunc):
    """Run a test that takes `arch` on all the architectures, or on a few that its name chooses."""
    if "arch" not in metafunc.fixturenames or is_parametrized(metafunc, "arch"):
        return
    names = list(ARCHITECTURES)
    if not metafunc.config.getoption("--every-arch"):
        names = random.Random(metafunc.function.__name__).sample(names, ARCHITECTURES_SAMPLED)
    metafunc.parametrize("arch", names)


def is_parametrized(metafunc, name):
    marks = metafunc.definition.iter_markers("parametrize")
    return any(name in ([mark.args[0]] if isinstance(mark.args[0], str) else mark.args[0]) for mark in marks)


def pytest_collection_finish():
    gc.freeze()  # Or every full collection would scan all the modules and all the tests.


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's sessions, keys, proxy or clipboard."""
    for name in list(os.environ):
        if name.upper().startswith(
            ("KESTREL_", "OPENAI_", "OLLAMA_", "LLAMA_", "HF_", "XDG_", "TMUX", "NO_COLOR", "TEXTUAL")
        ) or name.upper().endswith(("_API_KEY", "_TOKEN", "_PROXY")):
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Or each command would compile Kestrel afresh.
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KESTREL_HOME", str(tmp_path / "kestrel"))
    monkeypatch.setattr(pyperclip, "copy", lambda text: None)
    return tmp_path / "kestrel"


@pytest.fixture
def configure(home):
    def configure(text):
        home.mkdir(exist_ok=True, mode=0o700)
        (home / "config.toml").write_text(text)
        return read_config()

    return configure


@pytest.fixture
def server(configure, monkeypatch, tmp_path):
    """Unless a test says otherwise, there is no reader, a failure is final and no call has to queue."""
    monkeypatch.setenv("KESTREL_READER", "none")
    configure("[defaults]\nretries = 0\nparallel = 16\n")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)  # Loading certificates takes longer than most tests do.
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    server = Server()
    yield server
    server.stop()
    assert not server.faults, "a request broke a rule"
    assert not server.steps, "the script was not played to its end"


@pytest.fixture
async def workspace(server):
    workspace = Workspace(model="test-model", base_url=server.url)
    yield workspace
    await workspace.close()


@pytest.fixture
async def offline():
    workspace = Workspace()
    yield workspace
    await workspace.close()


@pytest.fixture
def start(workspace):
    return lambda spec="skills", customer=None: workspace.start(parse_architecture(spec), None, ChatSettings(customer))


@pytest.fixture
def share(arch):
    """Of a long list, all for `single` and a different sixth for each other architecture."""
    return lambda items: list(items) if arch == "single" else list(items)[list(ARCHITECTURES).index(arch) % 6 :: 6]


@pytest.fixture
def kestrel():
    """Run the real command. With --json, the parsed output is in `.json`."""

    def run(*arguments, stdin=b"", code=0):
        done = in_a_process(command, *arguments, stdin=stdin)
        done.out, done.err = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == code, done.err
        assert "Traceback" not in done.err
        assert "fault in Kestrel" not in done.err
        done.json = json.loads(done.out) if "--json" in arguments and done.out else None
        return done

    return run

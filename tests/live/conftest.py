import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def tiny(llama, tmp_path_factory):
    """The model's file, whose own template has no tools."""
    return tmp_path_factory.getbasetemp() / "tiny.gguf"


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    """The address of a real llama.cpp server."""
    folder = tmp_path_factory.getbasetemp()
    command = [sys.executable, Path(__file__).with_name("tiny_model.py"), folder / "tiny.gguf"]
    environment = os.environ | {"HF_HOME": str(Path(sys.prefix) / "models"), "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=environment)
    with server:
        address = server.stdout.readline().decode().strip()
        assert address.startswith("http://127.0.0.1:"), (folder / "log").read_text()
        yield address
        server.kill()

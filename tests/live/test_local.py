"""`--model local` for real: a download from a hub that the test runs, and llama.cpp in a child process."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from kestrel.agents.workspace import Workspace
from support.reading import until

ON_THE_HUB = "local/owner/repo/tiny.gguf"


@pytest.fixture
def hub(tiny, monkeypatch, tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(server.status)
            for name, value in {
                "Content-Length": tiny.stat().st_size,
                "ETag": '"abc"',
                "X-Repo-Commit": "0" * 40,
            }.items():
                self.send_header(name, value)
            self.end_headers()

        def do_GET(self):
            server.status = 500 if server.breaks and "Range" in self.headers else server.status
            self.do_HEAD()
            self.wfile.write(tiny.read_bytes()[: 20_000_000 if server.breaks else None])
            server.held.wait(30)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.breaks, server.held = 200, False, threading.Event()
        server.held.set()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.held.set()
        server.shutdown()


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def test_it_states_the_size_downloads_once_and_answers(hub, kestrel):
    asked = kestrel(
        "ask", "Say hello.", "--model", ON_THE_HUB, "--arch", "single", "--max-tokens", "4", "--json", code=1
    )
    assert "Downloading tiny.gguf (14" in asked.err
    assert (asked.json["stop"], asked.json["model"], asked.json["calls"][0]["estimated"]) == (
        "cut_off",
        "local/tiny.gguf",
        False,
    )
    hub.status = 403
    examined = kestrel("doctor", "--model", ON_THE_HUB, "--tools", "native", "--json", code=1)
    checks = {check["name"]: check for check in examined.json}
    assert (checks["usage"]["status"], checks["context"]["status"]) == ("ok", "ok")
    assert "Native tool calls do not work (this model's chat template" in checks["tool calls"]["text"]


@pytest.mark.parametrize(
    ("status", "breaks", "cure"), [(403, False, "refused"), (404, False, "no such file"), (200, True, "broke off")]
)
async def test_a_download_that_fails_says_why(hub, status, breaks, cure):
    hub.status, hub.breaks = status, breaks
    workspace = Workspace(model=ON_THE_HUB)
    assert cure in (await workspace.start().send("hi")).problem.text
    await workspace.close()


@pytest.mark.parametrize(("size", "cure"), [(None, "no file"), (2, "not a GGUF"), (3_000_000, "could not load")])
async def test_a_bad_file_says_why(tiny, tmp_path, size, cure):
    if size:
        (tmp_path / "bad.gguf").write_bytes(tiny.read_bytes()[:size])
    workspace = Workspace(model=f"local/{tmp_path / 'bad.gguf'}")
    problem = (await workspace.start().send("hi")).problem
    assert (cure in problem.text, str(tmp_path) in problem.text) == (True, False), problem
    await workspace.close()


async def test_the_child_is_private_and_is_started_again_if_it_dies(tiny):
    workspace = Workspace(model=f"local/{tiny}")
    model = workspace.start().model
    await model.prepare()
    url, first = model.server.profile.base_url, model.child
    assert url.startswith("http://127.0.0.1:")
    assert (await model.server.client.fetch_json("../props"))["total_slots"] == 2
    with pytest.raises(HTTPError, match="401"):
        await asyncio.to_thread(urlopen, f"{url}/chat/completions", json.dumps({"messages": []}).encode())
    first.kill()
    await first.wait()
    await model.prepare()
    second = model.child.pid
    await workspace.close()
    assert (second != first.pid, alive(second)) == (True, False)


async def test_the_child_ends_when_kestrel_is_killed(tiny):
    script = f"""
import asyncio
from kestrel.agents.workspace import Workspace
async def main():
    model = Workspace(model={f"local/{tiny}"!r}).start().model
    await model.prepare()
    print(model.child.pid, flush=True)
    await asyncio.sleep(60)
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        child = int(parent.stdout.readline())
        assert alive(child)
        os.kill(parent.pid, 9)
    await until(lambda: not alive(child))


async def test_a_cancelled_download_shows_its_progress_and_leaves_no_part_behind(hub, tmp_path):
    hub.breaks = True
    hub.held.clear()
    workspace = Workspace(model=ON_THE_HUB)
    chat = workspace.start()
    sending = asyncio.create_task(chat.send("hi"))
    await until(lambda: chat.model.progress and chat.model.progress.total and any(tmp_path.rglob("*.incomplete")))
    sending.cancel()
    await asyncio.wait([sending])
    assert (chat.state.turn.stop, list(tmp_path.rglob("*.incomplete"))) == ("cancelled", [])
    await workspace.close()

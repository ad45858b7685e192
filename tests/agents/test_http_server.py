"""`kestrel serve`, over real sockets."""

import asyncio
import json
import re
import signal
import socket
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
import uvicorn

from kestrel.agents.http_server import MAX_BODY_BYTES, Service
from kestrel.transcripts.formats import files
from kestrel.transcripts.storage.session import Session
from support import QUESTION
from support.reading import until
from support.server import fails

TOKEN = "a-long-enough-token"


def post(port, body, token=TOKEN, path="/chat"):
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    try:
        response = urlopen(Request(f"http://127.0.0.1:{port}{path}", data, {"Authorization": f"Bearer {token}"}))
    except HTTPError as refusal:
        response = refusal
    with response:
        return response.status, json.load(response)


@pytest.fixture
async def serving(workspace):
    listener = socket.create_server(("127.0.0.1", 0))
    running = []

    async def serving(seconds=30):
        server = uvicorn.Server(
            uvicorn.Config(Service(workspace, TOKEN, seconds).app(), lifespan="off", log_config=None)
        )
        running.append((server, asyncio.create_task(server.serve([listener]))))
        await until(lambda: server.started)

        async def send(*arguments, **options):
            return await asyncio.to_thread(post, send.port, *arguments, **options)

        send.port = listener.getsockname()[1]
        return send

    yield serving
    for server, task in running:
        server.should_exit = True
        await task


async def test_a_conversation_goes_on_with_the_active_agent_and_is_a_session_like_any_other(serving, workspace):
    send = await serving()
    status, first = await send({"question": QUESTION, "architecture": "handoffs"})
    assert (status, "$28.40" in first["answer"], first["active_agent"]) == (200, True, "membership")
    _, second = await send({"question": f"and for Gold? {TOKEN}", "session": first["session"]})
    assert [call["agent"] for call in second["calls"]] == ["membership"]
    [entry] = workspace.log.sessions.search()
    assert (entry.turns, TOKEN in files.export(Session.resume(workspace.log, entry.id), "jsonl")) == (2, False)


async def test_every_refusal_is_json_and_saves_nothing(serving, workspace, tmp_path):
    send = await serving()
    own = tmp_path / "own.py"
    own.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for body, options, status, cause in [
        ({"question": "hi"}, {"token": "wrong"}, 401, "Bearer"),
        ({"question": "hi"}, {"token": "é"}, 401, "Bearer"),
        ({"question": "hi"}, {"path": "/docs"}, 404, "Not Found"),
        (None, {}, 405, "Not Allowed"),
        (b"{", {}, 400, "Invalid JSON"),
        ({"question": 5}, {}, 400, "question"),
        ({"question": " "}, {}, 400, "empty"),
        ({"question": "hi", "sesion": "a"}, {}, 400, "sesion"),
        ({"question": "hi", "session": "nope"}, {}, 404, "no session"),
        ({"question": "hi", "architecture": "nope"}, {}, 400, "no architecture"),
        ({"question": "hi", "architecture": str(own)}, {}, 400, "command line"),
        ({"question": "hi", "architecture": "managed-crew:manager=big"}, {}, 400, "command line"),
        (b" " * (MAX_BODY_BYTES + 1), {}, 413, "limit"),
    ]:
        answered, response = await send(body, **options)
        assert (answered, cause in response["error"]) == (status, True), response
    assert (workspace.log.sessions.search(), (tmp_path / "ran").exists()) == ([], False)


@pytest.mark.parametrize(("seconds", "status", "stop"), [(30, 502, "error"), (0.2, 504, "limit")])
async def test_a_failed_or_slow_turn_is_an_error_that_still_has_the_turn(serving, server, seconds, status, stop):
    server.improvise = lambda body: fails(500) if stop == "error" else server.stalls("The fee")
    answered, body = await (await serving(seconds))({"question": "hi"})
    assert (answered, body["stop"], bool(body["error"])) == (status, stop, True)


async def test_a_turn_is_cancelled_when_its_client_leaves_and_is_busy_until_then(serving, server, workspace):
    send = await serving()
    server.script(server.stalls("The fee"))
    _, writer = await asyncio.open_connection("127.0.0.1", send.port)
    head = f"POST /chat HTTP/1.1\r\nHost: a\r\nAuthorization: bearer {TOKEN}\r\nContent-Length: 17\r\n\r\n"
    writer.write(head.encode() + b'{"question":"hi"}')
    await until(lambda: not server.steps)
    [entry] = workspace.log.sessions.search()
    assert (await send({"question": "me too", "session": entry.id}))[0] == 409
    writer.close()
    await until(lambda: Session.resume(workspace.log, entry.id).state.turn.stop)
    assert Session.resume(workspace.log, entry.id).state.turn.stop == "cancelled"


def test_the_command_makes_a_token_and_stops_quietly():
    command = [sys.executable, "-m", "kestrel.tui", "serve", "--port", "0", "--arch", "pair"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = re.search(r"127\.0\.0\.1:(\d+)", process.stderr.readline())[1]
            status, turn = post(port, {"question": QUESTION}, process.stderr.readline().split()[-1])
        finally:
            process.send_signal(signal.SIGINT)
        assert (status, turn["architecture"], process.stderr.read(), process.wait()) == (200, "pair", "", 0)

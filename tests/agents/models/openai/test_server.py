"""The real `openai` client against what servers really send."""

import socket

import pytest

from support import recording
from support.reading import dialogue
from support.server import Step, chunk, fails, says, streams

SHIPPING = {"name": "load_skill", "arguments": '{"name": "shipping"}'}
RETURNS = {"name": "load_skill", "arguments": '{"name": "returns"}'}
KEY = "sk-planted-0123456789"


@pytest.mark.parametrize(
    "fragments",
    [
        [{"id": "a", "function": SHIPPING}, {"id": "b", "function": RETURNS}],
        [{"id": "a", "index": 0, "function": SHIPPING}, {"id": "b", "index": 0, "function": RETURNS}],
        [{"index": 0, "function": SHIPPING}, {"index": 0, "function": RETURNS}],
        [{"id": "a", "index": 0, "function": SHIPPING}, {"id": "a", "index": 1, "function": RETURNS}],
        [{"id": "a", "function": SHIPPING}, {"id": "b", "function": RETURNS | {"arguments": {"name": "returns"}}}],
        [
            {"id": "a", "index": 0, "function": {"name": "load_skill"}},
            {"id": "b", "index": 1, "function": RETURNS},
            {"index": 0, "function": {"arguments": SHIPPING["arguments"]}},
        ],
    ],
)
async def test_tool_calls_are_told_apart_however_they_are_numbered(server, start, fragments):
    server.script(streams({}, {"choices": [{}]}, *(chunk(tool_calls=[one]) for one in fragments), chunk("stop")))
    chat = start()
    await chat.send("hi")
    assert chat.state.desk.skills == ("shipping", "returns")


WHOLE = 'data: {"choices": [{"delta": {"content": "a\u2028é"},\ndata: "finish_reason": "stop"}]}\n\ndata: [DONE]\n\n'


@pytest.mark.parametrize(
    "step",
    [
        Step(raw=WHOLE.replace("\n", "\r\n")),
        Step(raw=WHOLE.replace("data: ", "data:")),
        Step(raw=WHOLE, headers={"Content-Type": "text/plain; charset=latin-1"}),
        Step(raw=f": hello\n\nevent: ping\n\n{WHOLE}"),
        Step(raw=f"{WHOLE}data: nonsense\n\n"),
        Step(raw=WHOLE, headers={"Content-Length": "999"}),
    ],
)
async def test_events_are_read_however_they_are_framed(server, start, step):
    server.script(step)
    turn = await start().send("hi")
    assert (turn.stop, turn.reply) == ("answered", "a\u2028é")


@pytest.mark.parametrize("content", [None, "", []])
async def test_a_refusal_is_the_reply(server, start, content):
    server.script(streams(chunk("stop", content=content, refusal="No.")))
    assert (await start().send("hi")).reply == "No."


async def test_the_last_count_wins(server, start):
    counts = [chunk(content="a") | {"usage": {"prompt_tokens": 9, "completion_tokens": n}} for n in (1, 2)]
    server.script(streams(*counts, chunk("stop")))
    assert (await start().send("hi")).usage.total == 11


@pytest.mark.parametrize(
    "delta",
    [
        {"reasoning": "Hmm."},
        {"reasoning_content": "Hmm."},
        {"content": "<think>Hmm.</think>"},
        {"content": [{"type": "text", "text": "Hmm.</think>"}]},
    ],
)
async def test_thinking_stays_out_of_the_reply(server, start, delta):
    server.script(streams(chunk(**delta), chunk("stop", content="\nHello \ud83d")))
    turn = await start().send("hi")
    assert (turn.reply, turn.reply_call.thinking) == ("Hello �", "Hmm.")


async def test_reasoning_and_unknown_keys_go_back_only_to_the_model_that_made_them(server, start, workspace):
    call = {"id": "a", "function": SHIPPING, "extra_content": {"signature": "s1"}}
    server.script(streams(chunk(reasoning_content="Hmm."), chunk("tool_calls", tool_calls=[call])))
    chat = start()
    await chat.send("hi")
    workspace.model = "another"
    await workspace.resume(chat.session.id).send("hello")
    same, other = (request["messages"][2] for request in server.requests[1:])
    assert (same["reasoning_content"], same["tool_calls"][0]["extra_content"]) == ("Hmm.", {"signature": "s1"})
    assert (set(other), set(other["tool_calls"][0])) == ({"role", "content", "tool_calls"}, {"id", "type", "function"})


@pytest.mark.parametrize(
    ("step", "cause", "cure"),
    [
        (fails(401, f"Incorrect API key {KEY}"), "key", "set KESTREL_API_KEY"),
        (fails(404, "model 'x' not found"), "not_found", "kestrel doctor"),
        (Step(status=404, raw="404 page not found"), "not_found", "/v1"),
        (fails(400, "smol does not support tools"), "no_tools", "--tools schema"),
        (fails(429, "You exceeded your current quota"), "refused", "billing"),
        (fails(400, f"no tools for {KEY}"), "refused", "no tools for [key]"),
        (fails(400, "exceeds the available context size"), "too_long", "oldest turns"),
        (fails(500, "line one\nline two"), "server", "(line one line two)"),
        (says("Half a", finish=None), "broken", "broke off"),
        (Step(raw="data: {}\n\n", headers={"Content-Length": "999"}), "broken", "broke off"),
        (Step(raw="data: {}\n\ndata: {nonsense\n\n"), "broken", "broke off"),
        (Step(raw="<html>Welcome</html>", headers={"Content-Type": "text/html"}), "garbled", "/v1"),
        (streams({"error": {"message": "out of memory"}}), "server", "out of memory"),
        (streams({"choices": "none"}), "broken", "broke off"),
        (Step(raw=f"data: {'[' * 10**5}\n\n"), "broken", "broke off"),
        (Step(raw=f"data: {'a' * 17 * 10**6}"), "broken", "broke off"),
    ],
)
async def test_a_failure_is_one_sentence_with_its_cure_and_the_session_goes_on(
    server, start, monkeypatch, home, step, cause, cure
):
    monkeypatch.setenv("KESTREL_API_KEY", KEY)
    server.script(step, says("Back again."))
    chat = start()
    turn = await chat.send("hi")
    assert (turn.stop, turn.problem.cause, len(server.requests)) == ("error", cause, 1)
    assert cure in turn.problem.text
    assert (await chat.send("hi")).reply == "Back again."
    assert dialogue(server.requests[-1]) == [("user", "hi")]
    assert not any(KEY.encode() in path.read_bytes() for path in home.glob("sessions.db*"))


async def test_a_server_that_is_down_costs_nothing(workspace):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        workspace.base_url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        turn = await workspace.start().send("hi")
    assert (turn.problem.cause, turn.usage.total) == ("unreachable", 0)


@pytest.mark.parametrize(
    ("name", "finish", "tools", "counted"),
    [
        ("llama-server/tool_parallel", "complete", 2, True),
        ("llama-server/cutoff_tool", "cut_off", 0, True),
        ("llama-server/stream_no_usage", "cut_off", 0, False),
        ("llama-server/thinking_default", "cut_off", 0, True),
        ("ollama/tool_auto_primed", "complete", 1, True),
        ("ollama/cutoff_text", "cut_off", 0, True),
    ],
)
async def test_recorded_streams(server, start, name, finish, tools, counted):
    server.script(recording(name))
    call = next(iter((await start().send("hi")).calls.values()))
    assert (call.finish, len(call.tool_calls), not call.usage.estimated) == (finish, tools, counted)

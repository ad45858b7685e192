"""Retries, stalls, queues, contexts that are too small, and what servers say about themselves."""

import asyncio
import json
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest

from kestrel.agents.architectures import ARCHITECTURES, parse_architecture
from kestrel.agents.comparison import Comparison
from kestrel.agents.doctor import run_checks
from kestrel.agents.engine import retries
from kestrel.agents.models.openai import progress
from kestrel.agents.variants import Axes
from kestrel.transcripts.events import Waited
from kestrel.transcripts.formats import files
from kestrel.transcripts.formats.registry import format_names
from kestrel.transcripts.grading.verdict import judge
from support import QUESTION, find_case, recording
from support.reading import dialogue, policies_in, until
from support.server import by_rule, calls, chunk, fails, load, says, streams

KEY = "sk-planted-0123456789"
LLAMA = {"data": [{"id": "/models/tiny.gguf", "owned_by": "llamacpp"}]}


@pytest.fixture
def settings(workspace, configure, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)

    def settings(**values):
        workspace.config = configure("[defaults]\n" + "\n".join(f"{key} = {value}" for key, value in values.items()))

    return settings


def as_ollama(server, context=4096):
    server.pages |= {"/api/ps": {"models": [{"name": "test-model:latest", "context_length": context}]}}


def waits(chat):
    return [event for event in chat.session.log.events(chat.session.id) if isinstance(event, Waited)]


async def test_a_retry_repeats_no_tool_and_doubles_no_text(server, start, settings):
    settings(retries=3)
    busy = fails(429, headers={"Retry-After": "0.01"})
    server.script(
        calls(load("shipping")), busy, says("The fee is", finish=None), fails(500), says("The fee is $32.00.")
    )
    chat = start()
    turn = await chat.send(QUESTION)
    assert (turn.reply, [call.finish for call in turn.calls.values()].count("error")) == ("The fee is $32.00.", 3)
    assert all(request == server.requests[1] for request in server.requests[2:])
    assert [(wait.problem.cause, wait.seconds) for wait in waits(chat)] == [
        ("busy", 0.01),
        ("broken", 0.002),
        ("server", 0.004),
    ]


@pytest.mark.parametrize(
    ("step", "tries"),
    [(fails(500), 3), (fails(401), 1), (fails(400), 1), (fails(429, headers={"Retry-After": "3600"}), 1)],
)
async def test_only_what_may_pass_is_tried_again_and_not_for_ever(server, start, settings, step, tries):
    settings(retries=2)
    server.improvise = lambda body: step
    assert ((await start().send("hi")).stop, len(server.requests)) == ("error", tries)


async def test_cancelling_a_wait_leaves_the_failed_words_out(server, start, settings, monkeypatch):
    settings(retries=1)
    monkeypatch.setattr(retries, "FIRST_WAIT", 50)
    server.script(says("Half a", finish=None))
    chat = start()
    sending = asyncio.create_task(chat.send("hi"))
    await until(lambda: waits(chat))
    sending.cancel()
    await asyncio.wait([sending])
    assert (chat.state.turn.stop, chat.state.turn.reply) == ("cancelled", "")


@pytest.mark.parametrize("pings", [False, True])
@pytest.mark.parametrize(("text", "cause"), [("Half a", "stalled"), ("", "timeout")])
async def test_silence_times_out_whatever_comments_fill_it(server, start, settings, text, cause, pings):
    settings(retries=0, stall_seconds=0.05, first_byte_seconds=20 if text else 0.05)
    server.improvise = lambda body: server.stalls(text, pings=pings)
    assert (await start().send("hi")).problem.cause == cause


async def test_a_reply_that_keeps_coming_is_no_stall_however_long_we_take_over_it(server, start, settings, monkeypatch):
    settings(retries=0, stall_seconds=90)
    chat, hold = start(), threading.Event()
    server.script(says("word " * 400, hold=hold))
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: 10 * len(chat.state.turn.reply)))
    sending = asyncio.create_task(chat.send("hi"))
    await until(lambda: chat.state.turn and chat.state.turn.reply.count("word") == 400)
    hold.set()
    assert (await sending).stop == "answered"


async def test_a_loading_server_is_waited_for_beyond_the_usual_tries(server, start, settings):
    settings(retries=1)
    server.pages["/v1/models"] = [*[fails(503, "Loading model")] * 4, LLAMA]
    chat = start()
    turn = await chat.send("hi")
    assert (turn.stop, len(turn.calls), len(waits(chat))) == ("answered", 1, 4)


async def test_lanes_share_one_queue_at_a_server(server, start, workspace, settings):
    settings(parallel=2)

    def slowly(body):
        step = by_rule(body)
        threading.Timer(0.05, (hold := threading.Event()).set).start()
        step.hold = hold
        return step

    server.improvise = slowly
    comparison = Comparison(workspace, start(), QUESTION)
    await comparison.run(Axes([parse_architecture(name) for name in ARCHITECTURES]))
    assert server.most_at_once <= 2
    assert all("$28.40" in lane.conversation.state.turn.reply for lane in comparison.lanes)


async def test_a_servers_only_model_is_used_and_its_path_is_not_recorded(server, workspace):
    workspace.model, server.pages["/v1/models"] = None, LLAMA
    chat = workspace.start()
    await chat.send("hi")
    assert (server.requests[0]["model"], chat.state.model) == ("/models/tiny.gguf", "tiny.gguf")
    await workspace.disconnect()
    workspace.models.clear()
    assert workspace.resume(chat.session.id).state == chat.state
    server.pages["/v1/models"] = {"data": [{"id": "a"}, {"id": "b"}]}
    assert "has 2 models (a, b)" in (await workspace.start().send("hi")).problem.text


@pytest.mark.parametrize(
    "pages",
    [
        {"/v1/models": {"data": [{"id": "test-model", "max_model_len": 9000}]}},
        {"/v1/models": LLAMA, "/props": {"default_generation_settings": {"n_ctx": 9000}}},
        {
            "/api/ps": [
                {"models": []},
                {"models": []},
                {"models": [{"name": "test-model:latest", "context_length": 9000}]},
            ]
        },
        {
            "/api/v1/models": {
                "models": [{"loaded_instances": [{"id": "test-model", "config": {"context_length": 9000}}]}]
            }
        },
    ],
)
async def test_the_context_size_is_learnt_from_the_server(server, start, pages):
    server.pages |= pages
    assert (await start().send("hi")).reply_call.began.context == 9000


async def test_native_tools_are_never_sent_to_a_template_that_would_drop_them(server, start, workspace):
    properties = recording("llama-server/props_no_tools")
    properties.raw = properties.raw.replace('"n_ctx":256', '"n_ctx":8192')  # Or no architecture would fit.
    server.pages |= {"/v1/models": LLAMA, "/props": [properties]}
    workspace.tools = "native"
    assert ((await start("skills").send("hi")).problem.cause, server.requests) == ("no_tools", [])
    assert (await start("single").send("hi")).stop == "answered"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("llama-server/overflow_history", "too_long"),
        ("ollama/unknown_model", "not_found"),
        ("ollama/wrong_base_url", "not_found"),
        ("ollama/tools_unsupported", "no_tools"),
        ("ollama/history_retired_tool", "empty"),
        ("llama-server/loading", "loading"),
    ],
)
async def test_recorded_failures(server, start, name, cause):
    server.script(recording(name))
    assert (await start("single").send("hi")).problem.cause == cause


async def test_ollama_is_never_sent_what_it_would_silently_cut(server, start):
    as_ollama(server, context=3500)
    turn = await start("single").ask(find_case("silver-remote"))
    assert (turn.problem.cause, judge(turn).mark, server.requests) == ("too_long", None, [])
    assert "OLLAMA_CONTEXT_LENGTH=16384" in turn.problem.text


@pytest.mark.parametrize(("ollama", "finish"), [(True, "stop"), (False, "length")])
async def test_a_reply_that_filled_the_context_is_not_the_architectures_mistake(server, start, ollama, finish):
    as_ollama(server) if ollama else server.pages["/v1/models"]["data"][0].update(max_model_len=4096)
    server.script(
        streams(chunk(finish, content="$32.00"), {"usage": {"prompt_tokens": 3300, "completion_tokens": 796}})
    )
    turn = await start("single").ask(find_case("silver-remote"))
    assert (turn.problem.cause, judge(turn).mark, turn.usage.total) == ("too_long", None, 4096)


async def test_leaving_out_the_oldest_turns_is_recorded_and_says_which_policies_go(server, start, workspace):
    chat = start()
    for message in (QUESTION, "thanks", "hello"):
        await chat.send(message)
    server.script(fails(400, "exceeds the available context size"))
    await chat.send("bye")
    chat.trim()
    assert chat.state.changes == ("Turns before 3 are left out, and with them the shipping and membership policy",)
    chat = workspace.resume(chat.session.id)
    await chat.send("bye")
    assert [text for role, text in dialogue(server.requests[-1]) if role == "user"] == ["hello", "bye"]
    assert (policies_in(server.requests[-1]), chat.state.policy_status("shipping")) == ([], "lost")
    assert "$28.40" in (await chat.send(QUESTION)).reply


async def test_the_responses_api(server, workspace, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    workspace.model, workspace.base_url = "openai/test-model", None
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    use = {"type": "function_call", "call_id": "call_1", "name": "load_skill", "arguments": '{"name": "shipping"}'}
    usage = {"input_tokens": 50, "output_tokens": 9, "output_tokens_details": {"reasoning_tokens": 4}}
    server.script(
        streams(
            {"type": "response.reasoning_summary_text.delta", "delta": "Hmm."},
            *({"type": "response.output_item.done", "item": item} for item in (reasoning, use)),
            {"type": "response.completed", "response": {"usage": usage}},
        ),
        streams(
            {"type": "response.output_text.delta", "delta": "The fee"},
            {"type": "response.incomplete", "response": {"usage": usage}},
        ),
        streams({"type": "response.failed", "response": {"error": {"message": "It broke"}}}),
        streams({"type": "response.output_text.delta", "delta": "The"}),
    )
    chat = workspace.start()
    turn = await chat.send("hi")
    assert (turn.stop, turn.reply, turn.usage.total, turn.usage.reasoning_tokens) == ("cut_off", "The fee", 118, 8)
    asked, echoed, call, result = server.requests[1]["input"]
    assert (asked["content"], echoed, call["call_id"]) == ("hi", reasoning, result["call_id"])
    assert (server.requests[1]["store"], server.requests[1]["tools"][0]["name"]) == (False, "load_skill")
    assert [(await chat.send("again")).problem.cause for _ in range(2)] == ["server", "broken"]


async def test_a_planted_key_reaches_no_database_export_or_error(server, start, monkeypatch, home):
    monkeypatch.setenv("KESTREL_API_KEY", KEY)
    echoed = streams(*(chunk(content=letter, reasoning=letter) for letter in f"It is {KEY}, sk-pl"), chunk("stop"))
    server.script(calls(("load_skill", {"name": KEY})), echoed, fails(500, KEY), streams({"error": {"message": KEY}}))
    chat = start()
    turns = [await chat.send(message) for message in (f"my key is {KEY}", "a", "b")]
    assert (turns[0].reply, server.headers[0]["Authorization"]) == ("It is [key], sk-pl", f"Bearer {KEY}")
    everything = [files.export(chat.session, format).encode() for format in format_names()]
    everything += [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in found for found in [*everything, json.dumps(server.requests).encode()])


HEALTHY = (says("one two three four five six seven eight nine ten"), calls(("look_up_order", {"number": "A-1001"})))


@pytest.mark.parametrize(
    ("steps", "context", "failed", "cure"),
    [
        (HEALTHY, 16384, [], ""),
        (HEALTHY, 4096, ["context"], "OLLAMA_CONTEXT_LENGTH"),
        ([fails(401)], 16384, ["key"], "KESTREL_API_KEY"),
        ([fails(404, "model not found")], 16384, ["model"], "choose from test-model"),
        ([fails(404)], 16384, ["reach"], "/v1"),
        ([says("ten", usage=False), says("No.")], 16384, ["streaming", "usage", "tool calls"], "proxy"),
    ],
)
async def test_the_doctor_names_each_failure_with_its_cure(server, start, workspace, steps, context, failed, cure):
    as_ollama(server, context)
    server.script(*steps)
    checks = [check async for check in run_checks(start().model, workspace.store)]
    assert (len(checks), [check.name for check in checks if check.status == "failed"]) == (7, failed)
    assert cure in " ".join(check.text for check in checks)


async def test_ollamas_size_is_the_one_it_has_now_whatever_came_before(server, start, settings):
    settings(retries=0, context=32000)
    listing, server.pages["/v1/models"] = server.pages["/v1/models"], [fails(500)]
    chat = start("single")
    await chat.model.prepare()
    server.pages["/v1/models"] = listing
    for context, stop in ((2048, "error"), (8192, "answered"), (2048, "error")):
        as_ollama(server, context)
        assert (await chat.send("hi")).stop == stop


async def test_a_finished_stream_left_open_and_a_missing_output_count_are_no_failure(server, start, settings):
    settings(retries=0, stall_seconds=0.05)
    counted = {"usage": {"prompt_tokens": 100, "completion_tokens": None}}
    server.script(replace(streams(chunk("stop", content="Hello there"), counted), hold=server.closing))
    server.steps[0].raw = server.steps[0].raw.removesuffix("data: [DONE]\n\n")
    turn = await start().send("hi")
    assert (turn.stop, turn.usage.input_tokens, turn.usage.output_tokens, turn.usage.estimated) == (
        "answered",
        100,
        2,
        True,
    )


async def test_a_quota_that_names_a_short_wait_is_retried(server, start, settings):
    settings(retries=1)
    server.script(fails(429, "You exceeded your current quota", headers={"Retry-After": "0"}))
    assert (await start().send("hi")).stop == "answered"


async def test_a_pasted_key_is_masked_whichever_model_is_in_use(offline, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    assert (await offline.start().send(f"use {KEY}")).message == "use [key]"

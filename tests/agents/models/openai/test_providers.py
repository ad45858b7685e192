"""What hosted providers send, as their documentation describes it. None of these was recorded from the provider."""

import json

import pytest

from kestrel.agents.endpoint import ollama_url
from kestrel.agents.models.openai.probe import list_models
from kestrel.transcripts.events import Waited
from support import QUESTION
from support.server import Step, chunk, fails, load, says, streams, transfer

QUOTA = "You exceeded your current quota, please check your plan and billing details."
SIGNED = {"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1"}


def refuses(status, /, **error):
    return Step(status=status, raw=json.dumps({"error": error}))


def gemini_limit(quota, delay):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": delay}]
    error = {"code": 429, "message": QUOTA, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Step(status=429, raw=json.dumps([{"error": error}]))


def thinks_then_calls(name, arguments):
    fragments = ({"text": "Hm"}, {"text": "m."}, {"signature": "sealed"})
    use = {"index": 0, "id": "a", "function": {"name": name, "arguments": json.dumps(arguments)}}
    thinking = (chunk(reasoning_details=[SIGNED | fragment]) for fragment in fragments)
    return streams(*thinking, chunk("tool_calls", tool_calls=[use]))


def reasoning_in(body):
    return [detail for message in body["messages"] for detail in message.get("reasoning_details", [])]


@pytest.mark.parametrize(
    ("step", "cause", "advice"),
    [
        (gemini_limit("GenerateRequestsPerMinutePerProjectPerModel", "34s"), "busy", "wait a moment"),
        (gemini_limit("GenerateRequestsPerDayPerProjectPerModel", "34s"), "refused", "day's quota"),
        (
            refuses(400, message="Provider returned error", metadata={"raw": '{"error": {"message": "Bad role"}}'}),
            "refused",
            "(Bad role)",
        ),
        (
            refuses(400, message="Provider returned error", metadata={"raw": "prompt is too long: 9 > 8"}),
            "too_long",
            "oldest turns",
        ),
        (refuses(429, status="RESOURCE_EXHAUSTED", message="Exhausted (check quota)."), "busy", "wait a moment"),
        (refuses(429, code="rate_limit_exceeded", message="See /account/billing."), "busy", "wait a moment"),
        (fails(404, "No endpoints found that support tool use."), "no_tools", "--tools schema"),
        (streams({"error": {"code": "insufficient_quota", "message": "Sorry."}}), "refused", "billing"),
        (says("The", finish="content_filter"), "refused", "content filter"),
        (refuses(400, code="content_filter", message="The response was filtered."), "refused", "content filter"),
        (says("", finish="function_call_filter: MALFORMED_FUNCTION_CALL"), "server", "--tools schema"),
        (
            streams({"choices": [{"finish_reason": "stop", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}]}),
            "server",
            "--tools schema",
        ),
        (
            fails(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
            "refused",
            'limit_field = "max_completion_tokens"',
        ),
        (fails(400, "Unrecognized request argument: max_completion_tokens"), "refused", 'limit_field = "max_tokens"'),
    ],
)
async def test_a_providers_failure_gets_the_right_advice(server, start, step, cause, advice):
    server.script(step)
    problem = (await start().send("hi")).problem
    assert (problem.cause, advice in problem.text) == (cause, True), problem.text


async def test_geminis_retry_delay_is_read_from_the_body(server, start, workspace, configure):
    workspace.config = configure("[defaults]\nretries = 1")
    server.script(gemini_limit("GenerateRequestsPerMinutePerProjectPerModel", "0.02s"))
    chat = start()
    assert (await chat.send("hi")).stop == "answered"
    assert [event.seconds for event in chat.session.log.events(chat.session.id) if isinstance(event, Waited)] == [0.02]


async def test_thinking_that_is_only_in_the_total_is_counted_as_output(server, start):
    counts = {"prompt_tokens": 400, "completion_tokens": 20, "total_tokens": 1020}
    server.script(streams(chunk("stop", content="Hello."), {"usage": counts}))
    usage = (await start().send("hi")).usage
    assert (usage.total, usage.output_tokens, usage.reasoning_tokens) == (1020, 620, 600)


async def test_tokens_written_to_a_cache_are_counted_and_priced(server, workspace, configure):
    prices = "{ input = 2, output = 10, cached = 0.2, cache_write = 2.5 }"
    workspace.config = configure(f'[profiles.work]\nbase_url = "{server.url}"\nprices = {prices}')
    workspace.model, workspace.base_url = "work/test-model", None
    details = {"cached_tokens": 100_000, "cache_write_tokens": 800_000}
    counts = {"prompt_tokens": 1_000_000, "completion_tokens": 1000, "prompt_tokens_details": details}
    server.script(streams(chunk("stop", content="Hello."), {"usage": counts}))
    usage = (await workspace.start().send("hi")).usage
    assert (usage.cache_write_tokens, usage.dollars) == (800_000, pytest.approx(0.2 + 0.02 + 2 + 0.01))


async def test_reasoning_fragments_go_back_as_one_block_until_the_turn_is_over(server, start):
    server.script(thinks_then_calls(*load("shipping")), says("$32.00"), says("Bye."))
    chat = start()
    await chat.send(QUESTION)
    await chat.send("thanks")
    assert list(map(reasoning_in, server.requests)) == [[], [SIGNED | {"text": "Hmm.", "signature": "sealed"}], []]


async def test_signed_thinking_does_not_follow_a_handoff_to_another_prompt(server, start):
    server.script(thinks_then_calls(*transfer("shipping")), says("$32.00"))
    await start("handoffs").send(QUESTION)
    assert reasoning_in(server.requests[1]) == []


async def test_the_phase_of_a_message_decides_whether_it_is_the_answer_and_goes_back(server, workspace, monkeypatch):
    def message(phase, text):
        item = {"type": "message", "phase": phase}
        return {"type": "response.output_item.added", "item": item}, {
            "type": "response.output_text.delta",
            "delta": text,
        }

    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    workspace.model, workspace.base_url = "openai/test-model", None
    use = {"type": "function_call", "name": "load_skill", "arguments": '{"name": "shipping"}'}
    end = {"type": "response.completed"}
    server.script(
        streams(*message("commentary", "Loading."), {"type": "response.output_item.done", "item": use}, end),
        streams(*message("commentary", "Adding up."), *message("final_answer", "$32.00"), end),
        streams(*message("final_answer", "Bye."), end),
    )
    chat = workspace.start()
    assert (await chat.send(QUESTION)).reply == "$32.00"
    await chat.send("thanks")
    phases = [(item["content"], item["phase"]) for item in server.requests[-1]["input"] if "phase" in item]
    assert phases == [("Loading.", "commentary"), ("$32.00", "final_answer")]


async def test_every_page_of_models_is_read_and_a_page_that_repeats_ends_the_list(server, start):
    second = {"data": [{"id": "b"}], "has_more": True, "last_id": "b"}
    server.pages["/v1/models"] = {"data": [{"id": "a"}], "has_more": True, "last_id": "a"}
    server.pages |= {"/v1/models?after_id=a": second, "/v1/models?after_id=b": second}
    assert (list(await list_models(start().model.client)), len(server.asked)) == (["a", "b"], 3)


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434/v1"),
        ("0.0.0.0:8000", "http://127.0.0.1:8000/v1"),
        (":8000", "http://127.0.0.1:8000/v1"),
        ("::", "http://[::1]:11434/v1"),
        ("gpu-box", "http://gpu-box:11434/v1"),
        ("https://example.com/ollama/", "https://example.com/ollama/v1"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(host, url):
    assert ollama_url(host) == url

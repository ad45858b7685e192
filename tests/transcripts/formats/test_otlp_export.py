import asyncio
import base64
import json
import re
from dataclasses import replace

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from kestrel.agents.architectures import parse_architecture
from kestrel.transcripts.formats import files, imports, otlp_export
from kestrel.transcripts.formats.errors import FormatError
from kestrel.transcripts.formats.source_names import EXAMPLES
from kestrel.transcripts.privacy.secrets import Secrets
from support import AWKWARD, QUESTION
from support.logs import exchanges, read_log
from support.reading import until
from support.server import calls, fails, says, transfer

ID_LENGTHS = {"traceId": 32, "spanId": 16, "parentSpanId": 16}
CALL = {"id": "a", "function": {"name": "look", "arguments": '{"at":NaN}'}}
UNTIMED = [
    {"role": "assistant", "content": "Welcome."},
    {"role": "user", "content": [{"type": "text", "text": "Hi"}, {"type": "image_url"}]},
    {"role": "assistant", "tool_calls": [CALL, CALL]},
    {"role": "tool", "tool_call_id": "a", "content": ""},
    {"role": "assistant", "content": "Five."},
    {"role": "user", "content": "Bye"},
]


def spans_in(document):
    return document["resourceSpans"][0]["scopeSpans"][0]["spans"]


def attributes_of(span):
    return {attribute["key"]: next(iter(attribute["value"].values())) for attribute in span["attributes"]}


def check_valid(exported):
    """Check an export against the official protobuf definitions, whose own JSON has ids in base64 and not in hex."""
    document = json.loads(exported)
    for span in spans_in(document):
        for key in ID_LENGTHS.keys() & span.keys():
            assert re.fullmatch(f"[0-9a-f]{{{ID_LENGTHS[key]}}}", span[key])
            span[key] = base64.b64encode(bytes.fromhex(span[key])).decode()
    root, *others = ParseDict(document, ExportTraceServiceRequest()).resource_spans[0].scope_spans[0].spans
    by_id = {span.span_id: span for span in (root, *others)}
    assert len(by_id) == len(others) + 1
    for span in others:
        parent = by_id[span.parent_span_id]
        assert span.trace_id == root.trace_id
        assert 0 < parent.start_time_unix_nano <= span.start_time_unix_nano
        assert span.start_time_unix_nano <= span.end_time_unix_nano <= parent.end_time_unix_nano


def describe_call(call, transcript, turn):
    request = transcript.archive.request(call.id)
    sent = [(message.role, message.content, [use.name for use in message.tool_calls]) for message in request.messages]
    tools = [(use.name, use.arguments, result.content, result.ok) for use, result in call.tools_run]
    asked_by = call.began.parent and list(turn.calls).index(call.began.parent)
    decision = call.decision and call.decision.choices
    response = (call.message, call.thinking, call.finish, call.usage, tools, decision)
    return call.agent, call.began.facing, call.began.task, asked_by, request.prompt, request.tools, sent, response


def describe(transcript):
    return [
        (
            (turn.message, turn.reply, turn.speaker, turn.stop, turn.problem, turn.handoffs, turn.left_out),
            (state.desk.architecture, state.desk.team, state.desk.shape, state.desk.active_agent, state.ledger),
            [describe_call(call, transcript, turn) for call in turn.calls.values()],
        )
        for state, turn in transcript.turns
    ]


def check_round_trip(transcript):
    exported = otlp_export.write(transcript)
    check_valid(exported)
    assert exported == otlp_export.write(transcript)
    [imported] = read_log(exported)
    assert describe(imported) == describe(transcript)
    assert (imported.title, imported.state.source) == (transcript.title, "otlp")
    assert imported.origin == replace(transcript.origin, source="otlp")
    return imported


async def test_every_architecture_comes_back_the_same_and_can_be_continued(offline, arch):
    chat = offline.start(parse_architecture(arch))
    for message in (QUESTION, AWKWARD, "can I return an opened camera after 20 days?"):
        await chat.send(message)
    imported = check_round_trip(files.transcript_of(chat.session))
    [session_id] = imports.import_transcripts(offline.log, [imported])
    assert "$28.40" in (await offline.resume(session_id).send(QUESTION)).reply


async def test_a_switch_an_error_and_a_cancelled_turn_come_back_and_no_server_is_named(server, start):
    server.script(calls(transfer("shipping")), says("Yes."), fails(500, "Broken."), server.stalls("The fee is"))
    chat = start("handoffs")
    await chat.send("one")
    chat.switch(parse_architecture("single"))
    await chat.send("two")
    sending = asyncio.create_task(chat.send("three"))
    await until(lambda: chat.state.turns == 3 and chat.state.turn.reply)
    [running] = read_log(files.export(chat.session, "otlp"))
    assert running.state.turn.stop == "interrupted"
    sending.cancel()
    await asyncio.wait([sending])
    imported = check_round_trip(files.transcript_of(chat.session))
    assert [turn.stop for _, turn in imported.turns] == ["answered", "error", "cancelled"]
    assert "127.0.0.1" not in files.export(chat.session, "otlp")


def test_an_imported_conversation_with_no_times_comes_back_with_none():
    [transcript] = read_log({"messages": UNTIMED, "task_id": "t-1", "reward": 0.0})
    imported = check_round_trip(transcript)
    assert (imported.state.task, imported.state.reward) == ("t-1", 0.0)
    assert {event.at for event in imported.events} == {0}


async def test_turns_with_no_times_come_back_with_none_when_later_turns_have_them(offline):
    [session_id] = imports.import_transcripts(offline.log, read_log(UNTIMED))
    chat = offline.resume(session_id)
    await chat.send(QUESTION)
    [imported] = read_log(files.export(chat.session, "otlp"))
    assert [bool(turn.began.at or turn.ended.at) for _, turn in imported.turns] == [False, False, False, True]


def test_the_sessions_span_has_its_task_reward_and_metadata_with_no_secret(offline):
    metadata = {"tags": ["a", None], "seed": 10**20, "note": "Used hunter2 at http://llm.example:81/v1"}
    [transcript] = read_log({"messages": UNTIMED, "task_id": "t-1", "reward": 0.5} | metadata)
    assert check_round_trip(check_round_trip(transcript)).origin.metadata == metadata
    [session_id] = imports.import_transcripts(offline.log, [transcript])
    secrets = Secrets(frozenset({"hunter2"}), frozenset({"http://llm.example:81/v1"}))
    exported = files.export(offline.resume(session_id).session, "otlp", secrets)
    attributes = attributes_of(spans_in(json.loads(exported))[0])
    assert (attributes["kestrel.task_id"], attributes["kestrel.reward"]) == ("t-1", 0.5)
    assert json.loads(attributes["kestrel.metadata"]).keys() == metadata.keys()
    assert not re.search("hunter2|llm.example", exported)


def test_a_trace_has_a_span_for_each_agent_call_and_tool():
    [transcript] = imports.read(EXAMPLES["missed-handoff"])
    spans = spans_in(json.loads(otlp_export.write(transcript)))
    names = {span["spanId"]: span["name"] for span in spans}
    assert [(names.get(span.get("parentSpanId")), span["name"]) for span in spans] == [
        (None, transcript.title),
        (transcript.title, "invoke_workflow handoffs"),
        ("invoke_workflow handoffs", "invoke_agent front_desk"),
        ("invoke_agent front_desk", "chat scripted"),
        ("invoke_agent front_desk", "execute_tool transfer_to"),
        ("invoke_workflow handoffs", "invoke_agent shipping"),
        ("invoke_agent shipping", "chat scripted"),
    ]
    [response] = json.loads(attributes_of(spans[3])["gen_ai.output.messages"])
    assert (response["parts"][0]["arguments"], response["finish_reason"]) == ({"agent": "shipping"}, "tool_call")


def test_the_conventions_alone_give_the_dialogue_and_the_handoff():
    [transcript] = imports.read(EXAMPLES["missed-handoff"])
    [imported] = read_log(otlp_export.write(transcript).replace('"kestrel.', '"other.'))
    assert [(message, reply.strip()) for message, reply in exchanges(imported)] == exchanges(transcript)
    assert imported.state.turn.handoffs == [("front_desk", "shipping")]
    assert imported.state.usage.total == transcript.state.usage.total


def test_times_come_back_and_a_first_token_has_one_only_if_the_trace_gives_it():
    [transcript] = imports.read(EXAMPLES["missed-handoff"])
    exported = otlp_export.write(transcript)
    original = transcript.state.turn.reply_call
    call = read_log(exported)[0].state.turn.reply_call
    times = (original.began.at, original.first_token_at, original.ended.at)
    assert (call.began.at, call.first_token_at, call.ended.at) == pytest.approx(times, abs=0.002)
    assert read_log(exported.replace("time_to_first_chunk", "other"))[0].state.turn.reply_call.first_token_at is None


def test_a_session_ten_times_as_long_is_ten_times_as_large_and_keeps_its_exact_requests():
    pair = [{"role": "user", "content": "Where is it?"}, {"role": "assistant", "content": "On its way."}]
    short, long = (read_log(pair * turns)[0] for turns in (30, 300))
    assert len(otlp_export.write(long)) < 12 * len(otlp_export.write(short))
    check_round_trip(short)


def test_a_trace_that_has_lost_a_span_is_refused():
    [transcript] = imports.read(EXAMPLES["missed-handoff"])
    document = json.loads(otlp_export.write(transcript))
    del spans_in(document)[3]
    with pytest.raises(FormatError, match=r"builds on the span \w+, which is missing"):
        read_log(document)


@pytest.mark.parametrize("name", ["chat.otlp.json", "chat.OTLP"])
def test_a_files_name_selects_the_format(kestrel, tmp_path, name):
    kestrel("export", "skills", "-o", str(tmp_path / name))
    check_valid((tmp_path / name).read_text())
    assert files.format_of(tmp_path / "otlp.json") == "openai"

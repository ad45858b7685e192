"""The files in traces/ were recorded by real instrumentations, from one scripted chat with a mock server."""

import itertools
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kestrel.transcripts.events import Imported
from kestrel.transcripts.formats import imports, otlp_export
from kestrel.transcripts.formats.errors import FormatError
from kestrel.transcripts.formats.importers.otlp.dialogue import WHICH_CUSTOMER, WHICH_REPLY
from kestrel.transcripts.formats.source_names import EXAMPLES
from kestrel.transcripts.values import Usage
from support.logs import check_refused_or_sound, damaged, dialogues, exchanges, import_log, lines, read_log

TRACES = Path(__file__).parent / "traces"
REFUND = "I want a refund for my order"
RECORDED = [*((message, f"Reply to: {message}") for message in ("Hello", REFUND, "Thanks", "Thanks")), ("explode", "")]
ASKED = "Where is my order?"
ANSWER = "It ships on Monday."
START = 1_780_000_000
span_numbers = itertools.count(1)


def said(role, *parts):
    return {"role": role, "parts": [{"type": "text", "content": p} if isinstance(p, str) else p for p in parts]}


def user(*parts):
    return said("user", *parts)


def agent(*parts):
    return said("assistant", *parts)


def use(name, id=None):
    return {"type": "tool_call", "id": id, "name": name, "arguments": {}}


def result(text, id=None):
    return said("tool", {"type": "tool_call_response", "id": id, "response": text})


def span(operation, attributes, /, trace="a", parent=None, structured=False, **fields):
    """Return a span that begins after the last. Its attributes' names are given without "gen_ai."."""
    number = next(span_numbers)
    named = {f"gen_ai.{key}": value for key, value in ({"operation.name": operation} | attributes).items()}
    if not structured:
        named = {key: json.dumps(value) if isinstance(value, list) else value for key, value in named.items()}
    return {
        "traceId": parent["traceId"] if parent else trace,
        "spanId": f"{number:016x}",
        "parentSpanId": parent and parent["spanId"],
        "startTimeUnixNano": str((START + number) * 10**9),
        "endTimeUnixNano": str((START + number) * 10**9 + 5 * 10**8),
        "attributes": otlp_export.key_values(named),
    } | fields


def chat(request, response, conversation="c", by=None, system=None, **options):
    attributes = {
        "conversation.id": conversation,
        "agent.name": by,
        "system_instructions": system,
        "input.messages": request,
        "output.messages": response and [response],
        "usage.input_tokens": 10,
        "usage.output_tokens": 1,
    }
    return span("chat", attributes, **options)


def batch(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def read_one(*spans):
    [transcript] = read_log(batch(*spans))
    return transcript


def tools_run(turn):
    return [(use.name, result.content, result.ok) for call in turn.calls.values() for use, result in call.tools_run]


def metadata_of(transcript):
    return next(event.metadata for event in transcript.events if isinstance(event, Imported))


@pytest.mark.parametrize(
    ("name", "call_count", "tokens"),
    [("openai-agents", 9, 676), ("pydantic-ai", 8, 529), ("numbered-attributes", 6, 365), ("message-events", 6, 365)],
)
def test_a_real_instrumentations_chat_is_imported_once_in_any_order(name, call_count, tokens):
    recorded = (TRACES / f"{name}.jsonl").read_text().splitlines(keepends=True)
    [transcript] = read_log("".join(recorded))
    assert exchanges(transcript) == RECORDED
    assert (sum(len(turn.calls) for _, turn in transcript.turns), transcript.state.usage.total) == (call_count, tokens)
    assert (transcript.state.turn.stop, transcript.state.source) == ("error", "otlp")
    assert "overloaded" in transcript.state.turn.problem.text
    assert not any(turn.left_out for _, turn in transcript.turns)
    assert "127.0.0.1" not in json.dumps(metadata_of(transcript))
    if name != "message-events":  # Log records with the same time have only their order.
        assert read_log("".join(recorded[::-1] + recorded))[0].events == transcript.events


def test_a_team_keeps_its_handoffs_subagents_tools_and_requests():
    [transcript] = imports.read(TRACES / "openai-agents.jsonl")
    state, turn = transcript.turns[1]
    team = [(member.name, member.lead) for member in state.desk.team]
    assert team == [("Triage", None), ("Refunds Desk", None), ("Policy Expert", "Refunds Desk")]
    assert (turn.handoffs, turn.speaker) == ([("Triage", "Refunds Desk")], "Refunds Desk")
    assert tools_run(turn)[1:] == [
        ("look_up", "shipped", True),
        ("look_up", "An error occurred while running the tool.", False),
        ("ask_policy", "Thirty days.", True),
    ]
    _, _, asking, asked, _ = turn.calls.values()
    request = transcript.archive.request(asked.id)
    assert (asked.began.parent, asked.began.facing, asked.usage.cached_tokens) == (asking.id, False, 3)
    assert (request.prompt, [sent.content for sent in request.messages]) == ("Know policy.", ["What is the window?"])
    assert [tool.name for tool in transcript.archive.request(asking.id).tools] == ["look_up", "ask_policy"]
    assert metadata_of(transcript).items() >= {"gen_ai.conversation.id": "chat-7", "service.name": "shop"}.items()


@given(dialogues, st.integers(0, 9), st.booleans(), st.booleans(), st.randoms())
def test_any_dialogue_reads_back_however_much_history_is_sent(dialogue, window, one_trace, structured, random):
    spans = []
    history = []
    for number, (message, reply) in enumerate(dialogue * 2):
        request = [*history[max(len(history) - window, 0) :], user(message)]
        spans.append(chat(request, agent(reply), trace="a" if one_trace else str(number), structured=structured))
        history += [user(message), agent(reply)]
    random.shuffle(spans)
    [transcript] = read_log(lines(map(batch, spans)))
    assert exchanges(transcript) == dialogue * 2


@given(dialogues, st.sets(st.integers(0, 7)))
def test_history_that_only_a_request_holds_is_kept_and_costs_nothing(dialogue, unsampled):
    dialogue = [*dialogue, *dialogue, ("last", "word")]
    spans = []
    history = []
    for number, (message, reply) in enumerate(dialogue):
        if number not in unsampled or message == "last":
            spans.append(chat([*history, user(message)], agent(reply), trace=str(number)))
        history += [user(message), agent(reply)]
    transcript = read_one(*spans)
    assert (exchanges(transcript), transcript.state.usage) == (dialogue, Usage(10 * len(spans), len(spans)))


def test_a_reworded_response_and_a_templated_question_are_not_imported_twice():
    transcript = read_one(
        chat([user("Q: one")], agent('{"say": "1"}')),
        chat([user("Q: one"), agent("1"), user("Q: two")], agent("2"), trace="b"),
        chat([user("one"), agent("1"), user("two"), agent("2"), user("Q: three")], agent("3"), trace="c"),
    )
    assert exchanges(transcript) == [("Q: one", '{"say": "1"}'), ("Q: two", "2"), ("Q: three", "3")]


def test_a_retry_stays_in_its_turn_and_a_failure_does_not_end_the_conversation():
    failed = {"status": {"code": "STATUS_CODE_ERROR", "message": "Busy."}}
    transcript = read_one(
        chat([user("one")], None, **failed),
        chat([user("one")], agent("1")),
        chat([user("one"), agent("1"), user("two")], None, **failed),
        chat([user("one"), agent("1"), user("two"), user("three")], agent("3") | {"finish_reason": "length"}),
    )
    assert exchanges(transcript) == [("one", "1"), ("two", ""), ("three", "3")]
    assert [turn.stop for _, turn in transcript.turns] == ["answered", "error", "cut_off"]


def test_a_guardrail_and_a_title_are_steps_and_not_dialogue():
    transcript = read_one(
        chat([user("Is this safe? Hi")], agent("safe"), by="guard"),
        chat([user("Hi")], agent("Hello"), by="desk"),
        chat([user("Name this chat")], agent("Greeting"), by="desk", system="Write titles."),
        chat([user("Hi"), agent("Hello"), user("Bye")], agent("Bye"), by="desk", trace="b"),
    )
    assert exchanges(transcript) == [("Hi", "Hello"), ("Bye", "Bye")]
    state, turn = transcript.turns[0]
    assert ([call.began.facing for call in turn.calls.values()], turn.handoffs) == ([False, True, False], [])
    assert state.desk.active_agent == "desk"


@pytest.mark.parametrize(
    ("sent", "response", "left_out"),
    [
        ([user(f"Write a title for: {ASKED}")], "Order status", ()),
        ([user(ASKED)], "Order status", ()),
        ([user("Name this chat")], "Order status", ()),
        ([user("An example"), agent("Its title"), user(ASKED)], "Order status", ()),
        ([user(ANSWER)], "SAFE", ()),
        ([user("my order")], "Order status", (WHICH_REPLY,)),
        ([user(ASKED), agent(ANSWER)], '{"reason": "It is polite."}', ()),
        ([user(ASKED), agent(ANSWER), user("Suggest questions")], '["When?", "How?"]', ()),
        ([user(ASKED), agent(ANSWER), user("Suggest questions")], "Can it come sooner?", (WHICH_REPLY,)),
        ([user(f"Sum up: {ANSWER}")], "The customer was told when the order ships.", (WHICH_REPLY,)),
        ([user(f"Write a title for: {ASKED}")], "Where is it?", (WHICH_REPLY,)),
        ([user(f"Write a title for: {ASKED}")], None, ()),
    ],
)
def test_a_side_call_after_the_reply_is_a_step_and_a_doubt_is_named(sent, response, left_out):
    reply = chat([user(ASKED)], agent(ANSWER), system="You are support.")
    side = chat(sent, response and agent(response), system="Annotate.", status={"code": 0 if response else 2})
    transcript = read_one(reply, side)
    assert (exchanges(transcript), transcript.state.turn.left_out) == ([(ASKED, ANSWER)], left_out)
    following = chat([user(ASKED), agent(ANSWER), user("Bye")], agent("Bye"), system="You are support.", trace="b")
    transcript = read_one(reply, side, following)
    assert exchanges(transcript) == [(ASKED, ANSWER), ("Bye", "Bye")]
    assert not any(turn.left_out for _, turn in transcript.turns)


@pytest.mark.parametrize(
    ("question", "response", "sent", "left_out"),
    [
        (ASKED, "order", [user(ASKED)], ()),
        (ASKED, "shipping", [user(f"{ASKED} (topic: shipping)")], ()),
        (f"Is this safe? {ASKED}", '{"safe": true}', [user(ASKED)], ()),
        (f"Is this safe? {ASKED}", "Yes, it is.", [user(ASKED)], (WHICH_REPLY,)),
    ],
)
def test_a_side_call_before_the_reply_is_a_step(question, response, sent, left_out):
    side = chat([user(question)], agent(response), system="Classify.")
    turn = read_one(side, chat(sent, agent(ANSWER), system="You are support.")).state.turn
    assert (turn.number, turn.reply, turn.left_out) == (1, ANSWER, left_out)


def test_an_earlier_turn_or_a_workflows_output_shows_which_call_replies():
    def draft_and_polish(**options):
        draft = chat([user(ASKED)], agent("Say Monday."), system="Draft.", **options)
        return draft, chat([user("Polish: Say Monday.")], agent(ANSWER), system="Polish.", **options)

    workflow = span("invoke_workflow", {"output.messages": [agent(ANSWER)]})
    turn = read_one(workflow, *draft_and_polish(parent=workflow)).state.turn
    assert (turn.reply, turn.left_out) == (ANSWER, ())
    first = chat([user("Hi")], agent("Hello."), system="Polish.", trace="b")
    second = chat([user("Hi"), agent("Hello."), user("Well")], agent("Yes?"), system="Polish.", trace="c")
    turn = read_one(first, second, *draft_and_polish()).state.turn
    assert (turn.reply, turn.left_out) == (ANSWER, ())


def test_one_trace_may_hold_several_turns_under_a_prompt_that_changes():
    transcript = read_one(
        chat([user(ASKED)], agent(ANSWER), system="You are support. It is 09:59."),
        chat([user(ASKED), agent(ANSWER), user("Bye")], agent("Bye"), system="You are support. It is 10:00."),
    )
    assert exchanges(transcript) == [(ASKED, ANSWER), ("Bye", "Bye")]
    assert not any(turn.left_out for _, turn in transcript.turns)


def test_separate_requests_in_one_trace_are_all_kept_and_named_as_a_doubt():
    batched = [(f"{name} asks", f"{name} is told") for name in ("Ann", "Bob", "Cy")]
    transcript = read_one(*(chat([user(question)], agent(reply), None) for question, reply in batched))
    assert exchanges(transcript) == batched
    assert [turn.left_out for _, turn in transcript.turns] == [(), (WHICH_CUSTOMER,), (WHICH_CUSTOMER,)]


def test_roles_and_finish_reasons_are_read_as_in_any_other_log():
    cut_short = said("bot", "Hel") | {"finish_reason": "max_output_tokens"}
    turn = read_one(chat([said("customer", "Hi")], cut_short)).state.turn
    assert (turn.message, turn.reply, turn.stop) == ("Hi", "Hel", "cut_off")


def test_a_handoff_is_kept_when_the_next_agent_is_not_shown_it():
    handoff = use("transfer_to_billing", "1") | {"arguments": {"reason": "invoice"}}
    turn = read_one(
        chat([user("Hi")], agent(handoff), by="triage"), chat([user("Hi")], agent("Hello"), by="billing")
    ).state.turn
    assert (turn.number, turn.reply, turn.handoffs) == (1, "Hello", [("triage", "billing")])


def test_a_workflows_own_input_is_the_customers_message():
    workflow = span("invoke_workflow", {"input.messages": [user("Hi")]})
    notes = chat([user("Research: Hi")], agent("notes"), by="researcher", parent=workflow)
    reply = chat([user("Write up: notes")], agent("Hello"), by="writer", parent=workflow)
    assert exchanges(read_one(workflow, notes, reply)) == [("Hi", "Hello")]


@pytest.mark.parametrize("lead_goes_on", [True, False])
def test_an_agent_inside_another_is_a_subagent_only_if_that_goes_on(lead_goes_on):
    lead = span("invoke_agent", {}, name="invoke_agent lead")
    first = chat([user("Hi")], agent(use("pass_on")), parent=lead)
    inner = span("invoke_agent", {"agent.name": "inner"}, parent=lead)
    spans = [lead, first, inner, chat([user("Hi")], agent("inner's"), parent=inner)]
    last = chat([user("Hi"), agent(use("pass_on")), result("done")], agent("lead's"), parent=lead)
    turn = read_one(*spans, *[last][:lead_goes_on]).state.turn
    assert (turn.reply, turn.handoffs) == (("lead's", []) if lead_goes_on else ("inner's", [("lead", "inner")]))


def test_a_guardrail_inside_an_agent_is_not_its_reply_even_if_it_ends_later():
    desk = span("invoke_agent", {"agent.name": "desk"})
    reply = chat([user("Hi")], agent("Hello"), parent=desk)
    guard = span("invoke_agent", {"agent.name": "guard"}, parent=desk)
    transcript = read_one(desk, reply, guard, chat([user("Hello")], agent("safe"), parent=guard))
    assert exchanges(transcript) == [("Hi", "Hello")]


def test_a_call_that_two_layers_record_is_counted_once_and_a_remote_agent_is_a_call():
    outer = chat([user("Hi")], agent("Hello"))
    inner = chat([user("Hi")], agent("Hello"), parent=outer)
    bare = span("chat", {"usage.input_tokens": 10}, parent=inner)
    messages = {"input.messages": [user("More")], "output.messages": [agent("Sure")]}
    hosted = span("invoke_agent", messages | {"agent.name": "hosted", "conversation.id": "c"}, trace="b")
    transcript = read_one(outer, inner, bare, hosted)
    assert [(turn.speaker, len(turn.calls)) for _, turn in transcript.turns] == [("assistant", 1), ("hosted", 1)]


def test_tools_without_ids_get_their_results_and_what_is_not_kept_is_named():
    image = {"type": "blob", "modality": "image", "content": "AAAA"}
    asking = agent({"type": "reasoning", "content": "Hmm."}, use("a"), use("b"))
    turn = read_one(
        chat([user("Hi", image)], asking),
        span("execute_tool", {"tool.name": "b"}, status={"code": 2}),
        span("execute_tool", {"tool.name": "audit"}),
        chat([user("Hi", image), asking, result("A"), result({"b": 1})], agent("Done")),
    ).state.turn
    assert tools_run(turn) == [("a", "A", True), ("b", '{"b": 1}', False)]
    assert turn.left_out == ("a run of the tool 'audit' that no model call asked for", "a part of type 'blob'")
    assert next(iter(turn.calls.values())).thinking == "Hmm."


def test_messages_may_be_on_an_event_and_an_id_on_any_span():
    root = span("", {}, attributes=otlp_export.key_values({"session.id": "s", "tier": "gold", "file": "/home/a"}))
    details = chat([user("one")], agent("1"), conversation=None, structured=True)["attributes"]
    first = span("chat", {}, parent=root, events=[{"name": "details", "attributes": details}])
    second_root = span("", {}, trace="b", attributes=root["attributes"])
    transcript = read_one(root, first, second_root, chat([user("two")], agent("2"), None, parent=second_root))
    assert exchanges(transcript) == [("one", "1"), ("two", "2")]
    assert metadata_of(transcript) == {"trace_id": "a", "session.id": "s", "tier": "gold"}


def test_conversations_are_told_apart_by_id_within_a_trace_and_otherwise_by_trace():
    spans = [chat([user("Hi")], agent("1"), "x"), chat([user("Hi")], agent("2"), "y")]
    spans += [chat([user("Hi")], agent(trace), None, trace=trace) for trace in "34"]
    assert list(map(exchanges, read_log(batch(*spans)))) == [[("Hi", reply)] for reply in "1234"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (span("chat", {"usage.input_tokens": 1}), "not captured.*CAPTURE_MESSAGE_CONTENT"),
        (chat([user({"type": "text"})], agent({"type": "text"}), None), "not captured"),
        (span("chat", {"input.messages": '[{"role": "us'}), "cut short"),
        (chat([said("narrator", "Hi")], agent("x"), None), r"role 'narrator'.*span \w+\.gen_ai.input.messages\[0\]"),
        (span("chat", {}, startTimeUnixNano="soon"), "startTimeUnixNano"),
        (span("chat", {}, spanId="1", parentSpanId="1"), "inside itself"),
        (span("", {}, attributes=otlp_export.key_values({"openinference.span.kind": "LLM"})), "OpenInference"),
    ],
)
def test_a_bad_trace_is_named_and_spoils_no_other(bad, cause):
    unrelated = span("", {}, trace="web", attributes=[])
    good = chat([user("Hi")], agent("Hello"), trace="good")
    found = import_log(lines([batch(unrelated), batch(bad), batch(good), {"resourceMetrics": []}]))
    [error] = [item for item in found if isinstance(item, FormatError)]
    assert [exchanges(item) for item in found if item is not error] == [[("Hi", "Hello")]]
    with pytest.raises(FormatError, match=f"line 2: .*{cause}"):
        raise error


def test_an_operation_of_a_tools_own_is_a_call_but_an_embedding_is_not():
    embedding = {"llm.request.type": "embedding", "gen_ai.prompt.0.content": "Hi"}
    call = span("respond", {"input.messages": [user("Hi")], "output.messages": [agent("Hello")]})
    turn = read_one(span("", {}, attributes=otlp_export.key_values(embedding)), call).state.turn
    assert (turn.reply, len(turn.calls), turn.left_out) == ("Hello", 1, ())


def test_grafana_tempos_names_and_base64_ids_are_read():
    spans = [chat([user("Hi")], agent(trace), None, trace=trace) for trace in ("kA==", "Ka==")]
    transcripts = read_log({"batches": [{"resource": {}, "instrumentationLibrarySpans": [{"spans": spans}]}]})
    assert list(map(exchanges, transcripts)) == [[("Hi", "kA==")], [("Hi", "Ka==")]]


def test_a_file_with_no_model_call_says_so():
    with pytest.raises(FormatError, match="no spans of a model call"):
        read_log(batch(span("embeddings", {})))


def structured_log():
    lead = span("invoke_agent", {"agent.name": "lead"})
    first = chat([user("Hi")], agent(use("ask", "1")), parent=lead, structured=True)
    tool = span("execute_tool", {"tool.name": "ask", "tool.call.id": "1"}, parent=lead)
    inner = chat([user("Well?")], agent("Yes"), parent=tool)
    last = chat([user("Hi"), agent(use("ask", "1")), result("Yes", "1")], agent("Yes"), parent=lead, structured=True)
    return batch(lead, first, tool, inner, last)


EXPORTED = json.loads(otlp_export.write(imports.read(EXAMPLES["missed-handoff"])[0]))


@given(damaged(structured_log()) | damaged(EXPORTED))
def test_a_damaged_trace_is_refused_or_sound(log):
    check_refused_or_sound(log)

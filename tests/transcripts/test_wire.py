"""The bytes that are sent for a request, whose messages are encoded a segment at a time."""

from dataclasses import replace

import pytest
from pydantic_core import to_json

from kestrel.transcripts.requests import SEGMENT_LENGTH, Dialect, Message, Part, Request, ToolCall, ToolSpec
from kestrel.transcripts.wire import body, encoded_body

SYSTEM = (Part("instructions", "Be brief."),)
TOOLS = (ToolSpec("look_up", "Look it up.", {"type": "object"}),)
DIALECTS = [Dialect(), Dialect("responses"), Dialect(tools="schema"), Dialect(extra={"messages": ["the user's own"]})]


def exchange(number):
    yield Message("user", f"Größe {number}?")
    yield Message("user", "A note.", "coordination")
    yield Message("assistant", "", tool_calls=(ToolCall(str(number), "look_up", "{}"),), echo={"phase": "commentary"})
    yield Message("tool", "Found.", tool_call_id=str(number))
    yield Message("assistant", "")


def assert_matches_the_whole(request):
    assert encoded_body(request, "m") == to_json({"model": "m", **body(request)})
    assert request.size == request.tokens().total()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_request_of_any_length_is_sent_as_its_whole_body_would_be(dialect):
    messages = tuple(message for number in range(SEGMENT_LENGTH) for message in exchange(number))
    for length in range(len(messages)):
        assert_matches_the_whole(Request(SYSTEM, TOOLS, messages[:length], 100, dialect))


def test_a_segment_is_not_reused_when_one_of_its_messages_has_changed():
    messages = tuple(Message("user", str(number)) for number in range(SEGMENT_LENGTH * 2))
    request = Request(SYSTEM, TOOLS, messages, 100)
    assert_matches_the_whole(request)

    edited = replace(request, messages=(*messages[:3], Message("user", "Something else"), *messages[4:]))
    assert_matches_the_whole(edited)
    assert edited.segments[1] is request.segments[1]

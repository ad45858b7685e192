"""Finding the conversations in a file, whatever their format."""

import json
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kestrel.transcripts.formats import imports
from kestrel.transcripts.formats.errors import FormatError
from kestrel.transcripts.formats.input_file import InputFile
from kestrel.transcripts.formats.source_names import EXAMPLES
from support.logs import check_refused_or_sound, exchanges, import_log, lines, read_log


def chat(question, **more):
    return [{"role": "user", "content": question, **more}, {"role": "assistant", "content": "Yes.", **more}]


CHATS = [{"messages": chat(question)} for question in ("Né?", "배송비?", "Three?")]


def outcomes(content):
    return [str(result) if isinstance(result, FormatError) else result.title for result in import_log(content)]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(CHATS),
        json.dumps({"object": "list", "data": CHATS}, indent=2),
        json.dumps({"rows": [{"chats": CHATS[:1]}, {"chats": CHATS[1:]}]}),
        "[\n" + ",\n".join(map(json.dumps, CHATS)) + "\n]",
        "[\n" + "\n,".join(map(json.dumps, CHATS)) + "\n]",
        "\n".join(json.dumps(value, indent=2) for value in CHATS),
        "".join(map(json.dumps, CHATS)),
        lines(CHATS).replace("\n", "\r"),
        lines(CHATS).encode("utf-16"),
        "".join("\ufeff" + json.dumps(value, ensure_ascii=False) + "\r\n" for value in CHATS),
        lines(message | {"chat_id": n} for n, value in enumerate(CHATS) for message in value["messages"]),
    ],
    ids=range(11),
)
def test_conversations_are_found_however_they_are_packed(content):
    assert outcomes(content) == ["Né?", "배송비?", "Three?"]


@pytest.mark.parametrize("count", range(1, 13))
def test_a_list_with_an_item_to_a_line_is_not_taken_for_json_lines(count):
    assert outcomes("[\n" + ",\n".join([json.dumps(CHATS[0])] * count) + "\n]") == ["Né?"] * count


@pytest.mark.parametrize("broken", range(3))
def test_a_line_that_is_cut_inside_a_character_spoils_only_itself(broken):
    rows = [json.dumps(value, ensure_ascii=False).encode() for value in CHATS]
    rows[broken] = '{"messages": [{"role": "user", "content": "é'.encode()[:-1]
    expected = ["Né?", "배송비?", "Three?"]
    expected[broken] = f"line {broken + 1}: it is not valid JSON: Unterminated string starting at column 43"
    assert outcomes(b"\n".join(rows)) == expected


def test_an_error_in_a_file_on_one_line_is_placed_by_its_path():
    [_, error] = outcomes([CHATS[0], {"messages": [*chat("Two?"), {"role": "user", "content": [{"type": "text"}]}]}])
    assert error == "line 1: this part of the message has no text (at [1].messages[2].content[0])"


def test_a_broken_line_among_the_messages_of_one_conversation_leaves_no_silent_gap():
    with pytest.raises(FormatError, match="line 3"):
        read_log(lines(chat("One?")) + '{"role": "us\n' + lines(chat("Two?")))


def test_a_broken_transcript_does_not_spoil_the_one_joined_to_it():
    example = EXAMPLES["skills"].read_text()
    error, title = outcomes(example[5:] + example)
    assert error.startswith("line 1: it is not valid JSON")
    assert title.startswith("Scripted")


def test_json_lines_is_read_no_further_than_the_conversation_in_hand():
    file = InputFile(BytesIO(lines(CHATS * 100).encode()))
    assert exchanges(next(imports.read_transcripts(file))) == [("Né?", "Yes.")]
    assert file.fraction_read < 0.01


@given(st.data())
def test_any_bytes_give_a_conversation_or_an_error(data):
    content = data.draw(st.sampled_from([lines(CHATS), json.dumps(CHATS, indent=1)])).encode()
    start = data.draw(st.integers(0, len(content)))
    check_refused_or_sound(content[:start] + data.draw(st.binary(max_size=4)) + content[start + 2 :])


def rows_of(ids, key):
    return [message | {key: id} for id, value in zip(ids, CHATS, strict=True) for message in value["messages"]]


@pytest.mark.parametrize("key", ["conversation_id", "conversationId", "SessionId", "conv_id", "Ticket Number"])
@pytest.mark.parametrize("pack", [lines, json.dumps, lambda rows: {"messages": rows}])
def test_messages_that_name_different_conversations_are_never_merged(key, pack):
    rows = rows_of([1, 2, 3], key)
    assert outcomes(pack(rows[::2] + rows[1::2])) == ["Né?", "배송비?", "Three?"]
    first, error, third = outcomes(pack(rows_of([1, None, 3], key)))
    assert (first, third) == ("Né?", "Three?")
    assert "does not say which conversation" in error


def test_a_broken_line_spoils_only_the_conversation_that_it_is_in_the_middle_of():
    rows = lines(rows_of([1, 2, 3], "chat_id")).splitlines()
    found = outcomes("\n".join([*rows[:3], '{"ro', *rows[3:], '{"ro']))
    assert [outcome.split(":")[0] for outcome in found] == ["Né?", "line 4", "Three?", "line 8"]


@pytest.mark.parametrize("wrapped", [CHATS[:1], CHATS[0]["messages"]])
def test_what_a_wrapper_says_holds_for_each_conversation_in_it(wrapped):
    [transcript] = read_log({"model": "large", "reward": 1, "data": wrapped})
    assert (transcript.state.model, transcript.state.reward) == ("large", 1)

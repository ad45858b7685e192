import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.workspace import Workspace
from kestrel.transcripts.formats import files, imports, jsonl, registry
from kestrel.transcripts.formats.errors import FormatError
from kestrel.transcripts.formats.input_file import MAX_BYTES
from kestrel.transcripts.formats.source_names import EXAMPLES
from kestrel.transcripts.formats.sources import open_source
from kestrel.transcripts.grading.verdict import judge
from kestrel.transcripts.storage.log import Log
from kestrel.transcripts.storage.playback import Playback
from kestrel.transcripts.storage.session import Session
from support import AWKWARD, find_case
from support.reading import dialogue
from support.server import calls, says

ROOT = Path(__file__).parents[3]
TAU = ROOT.parent / "shared/samples/tau-bench/airline_gpt-4o_5_trajectories.json"
EXAMPLE = EXAMPLES["missed-handoff"].read_text()
CALL = {"id": "a", "type": "function", "function": {"name": "look", "arguments": "{}"}}
MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "배송비?"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "a", "content": ""},
    {"role": "assistant", "content": "Five."},
]
HOSTILE = f"<script>alert(1)</script> <img src=x onerror=y> ![a](http://x/y) [b](javascript:z) \\<b> <http://x>\n```\n{AWKWARD}"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        return imports.read(tmp_path / "file")

    return read


def exchanges(transcript):
    return [(turn.message, turn.reply, len(turn.calls)) for _, turn in transcript.turns]


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


async def test_an_export_replays_inspects_and_resumes_elsewhere_but_names_no_server(
    server, start, read, tmp_path, arch
):
    chat = start("handoffs")
    await chat.send(AWKWARD)
    chat.switch(parse_architecture(arch))
    await chat.ask(find_case("silver-remote"))
    exported = files.export(chat.session, "jsonl")
    assert "127.0.0.1" not in exported
    elsewhere = Workspace(Log(tmp_path / "elsewhere"))
    [id] = imports.import_transcripts(elsewhere.log, read(exported))
    resumed = elsewhere.resume(id)
    assert (resumed.session.state, files.export(resumed.session, "jsonl")) == (chat.state, exported)
    request_count = len(server.requests)
    assert "$25.70" in (await resumed.send("and for Gold?")).reply
    assert (len(server.requests), resumed.state.model) == (request_count, "offline")
    assert (
        imports.import_transcripts(elsewhere.log, read(exported))
        == imports.import_transcripts(chat.session.log, read(exported))
        == [id]
    )


async def test_a_later_export_extends_its_session_unless_that_has_gone_another_way(start, read, tmp_path):
    chat = start()
    elsewhere = Workspace(Log(tmp_path / "elsewhere"))
    ids = []
    for message in ("hello", "thanks", "bye"):
        if message == "bye":
            await elsewhere.resume(ids[0]).send("another way")
        await chat.send(message)
        ids += imports.import_transcripts(elsewhere.log, read(files.export(chat.session, "jsonl") * 2))
    assert ids[0] == ids[1] != ids[2]
    assert [elsewhere.resume(id).state.turn.message for id in ids[1:]] == ["another way", "bye"]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(MESSAGES, indent=1),
        json.dumps({"messages": MESSAGES}),
        json.dumps({"data": [{"messages": MESSAGES}]}),
        json.dumps([MESSAGES]),
        lines(MESSAGES),
        "\ufeff\n" + lines([{"messages": MESSAGES}, MESSAGES]).replace("\n", "\r\n\r\n"),
        json.dumps(MESSAGES, ensure_ascii=False).encode("utf-16"),
        json.dumps(
            [
                m | {"role": m["role"].title(), "content": [{"type": "text", "text": m["content"] or ""}]}
                for m in MESSAGES
            ]
        ),
    ],
    ids=range(8),
)
def test_openai_conversations_as_people_have_them_are_one_and_the_same(read, home, content):
    log = Log(home)
    assert imports.import_transcripts(log, read(content)) == imports.import_transcripts(log, read(json.dumps(MESSAGES)))
    assert exchanges(read(content)[0]) == [("배송비?", "Five.", 2)]


async def test_an_untidy_conversation_is_imported_whole_and_can_be_continued(server, workspace, read):
    messages = [
        {"role": "assistant", "content": "Welcome!"},
        {
            "role": "user",
            "content": [{"type": "text", "text": "This"}, {"type": "image_url", "image_url": {"url": "x"}}],
        },
        {"role": "user", "content": "Hello?"},
        *MESSAGES[2:4],
        *MESSAGES[2:],
        {"role": "assistant", "content": "Anything else?"},
        {"role": "user", "content": "Yes"},
        MESSAGES[2],
    ]
    [transcript] = read(json.dumps({"model": "local/evil.gguf", "messages": messages}))
    expected = [
        ("", "Welcome!", 1),
        ("This", "", 0),
        ("Hello?", "Five.\n\nAnything else?", 4),
        ("Yes", "", 1),
    ]
    assert exchanges(transcript) == expected
    assert read(jsonl.write(transcript))[0].events == transcript.events
    chat = workspace.resume(*imports.import_transcripts(workspace.log, [transcript]))
    assert (await chat.send("hi")).stop == "answered"
    assert [text for _, text in dialogue(server.requests[0])][1:] == ["Hello?", "Five.\n\nAnything else?", "Yes", "hi"]


@pytest.mark.skipif(not TAU.exists(), reason="the samples are not part of the repository")
def test_tau_bench_records_come_back_out_as_they_went_in():
    def essence(messages):
        return [(m["role"], m["content"] or "", [c["function"] for c in m.get("tool_calls") or []]) for m in messages]

    for record, transcript in zip(json.loads(TAU.read_text()), imports.read(TAU), strict=True):
        assert essence(json.loads(registry.format_named("openai").write(transcript))["messages"]) == essence(
            record["traj"]
        )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        (bytes(range(256)), "it is not text"),
        (lines([MESSAGES]) + '[{"role": "user"\n', "line 2: it is not valid JSON"),
        (json.dumps([MESSAGES, [MESSAGES[1], {"role": "robot"}]], indent=1), "line 40: the role 'robot' is not"),
        (json.dumps({"n": [1], "messages": MESSAGES[1:2] + MESSAGES[3:]}, indent=1), "line 10: this tool result"),
        (json.dumps(MESSAGES[:1]), "no message from a user"),
        ('{"chat": []}', "line 1: expected a list of messages"),
        ("[" * 100_000, "nested too deeply"),
        (json.dumps(MESSAGES).replace('"{}"', '{"a":' * 300 + "1" + "}" * 300), "line 1: the JSON is nested too deep"),
        (EXAMPLE.replace('"version": 1', '"version": 2'), "line 1: it is version 2"),
        (EXAMPLE.replace('"session": null', '"session": "../x"'), "line 1: session"),
        (EXAMPLE.rsplit("\n", 2)[0], "the header promises"),
        (EXAMPLE.replace('"seq": 4,', '"seq": 5,'), "line 5: expected event 4"),
        (EXAMPLE.replace('"to": "shipping"', '"to": "nobody"'), "'nobody' is not in the team"),
        (EXAMPLE.replace('"brief": 6', '"brief": 99'), "line 8: its request builds on"),
    ],
    ids=range(15),
)
def test_a_broken_file_names_the_line_and_the_cause(read, content, cause):
    with pytest.raises(FormatError, match=cause):
        read(content)


def test_a_conversation_saved_as_windows_1252_is_read(read):
    [transcript] = read('[{"role": "user", "content": "£5?"}, {"role": "assistant", "content": "€6"}]'.encode("cp1252"))
    assert exchanges(transcript) == [("£5?", "€6", 1)]


@given(st.data())
def test_a_tampered_transcript_is_refused_or_else_opens_everywhere(read, data):
    events = [json.loads(line) for line in EXAMPLE.splitlines()]
    event = data.draw(st.sampled_from(events))
    odd = st.sampled_from([None, 0, 7, -1, 10**30, "", "x", [], {}, True, "turn_ended", "streamed"])
    event[data.draw(st.sampled_from(sorted(event)))] = data.draw(odd)
    try:
        [transcript] = read(lines(events))
    except FormatError:
        return
    assert all(format.write(transcript) for format in registry.FORMATS)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(FormatError, match="200 MB"):
        imports.read(tmp_path / "huge")


def test_one_row_adds_a_format_for_export_and_messages(home, tmp_path):
    [example] = open_source(Log(home), "skills")
    titles = registry.Format("title", (".txt",), write=lambda transcript: f"TITLE {transcript.title}")
    registry.FORMATS.append(titles)
    try:
        assert files.export(example, files.format_of(tmp_path / "a.TXT")) == f"TITLE {example.entry.title}"
        with pytest.raises(FormatError, match=r"end it in \.jsonl, .*, \.html, .* or \.txt"):
            files.format_of(tmp_path / "a.pdf")
        with pytest.raises(FormatError, match=r"Choose jsonl, openai, .* or title"):
            files.export(example, "pdf")
    finally:
        registry.FORMATS.remove(titles)


def test_a_transcript_gathered_into_one_array_is_recognised(read):
    gathered = json.dumps([json.loads(line) for line in EXAMPLE.splitlines()], indent=1)
    assert read(gathered) == read(EXAMPLE)


def test_jinja_is_not_imported_until_a_page_is_written():
    code = "import sys, kestrel.transcripts.formats.files; sys.exit('jinja2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


class Tags(HTMLParser):
    """The tag names, the links and event handlers, and the text of a page."""

    def __init__(self, page):
        super().__init__()
        self.names = set()
        self.links = set()
        self.text = ""
        self.feed(page)

    def handle_starttag(self, name, attributes):
        self.names.add(name)
        self.links |= {value for key, value in attributes if key in ("href", "src") or key.startswith("on")}

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("format", ["html", "md"])
async def test_text_stays_text_in_a_page(server, start, format):
    server.script(calls((HOSTILE, HOSTILE), text=HOSTILE), says(HOSTILE))
    chat = start()
    await chat.send(HOSTILE)
    exported = files.export(chat.session, format)
    page = Tags(exported if format == "html" else MarkdownIt().render(exported))
    assert not page.names & {"script", "img"}
    assert all(link.startswith("#") for link in page.links)
    assert page.text.count("<script>alert(1)</script>") >= 3
    assert "\x1b" not in exported


@pytest.mark.parametrize(
    ("name", "marks"), [("missed-handoff", ["wrong"]), ("skills", ["right"]), ("switch", ["right"] * 2)]
)
def test_the_examples_are_labelled_as_scripted_and_touch_no_log(home, name, marks):
    log = Log(home)
    [session] = open_source(log, name)
    assert (session.state.model, session.entry.title.split(":")[0]) == ("scripted", "Scripted")
    assert [judge(turn).mark for turn in session.history.turns.values()] == marks
    assert log.sessions.search() == []


@pytest.mark.parametrize(("name", "mark"), [("real-handoffs", "wrong"), ("real-rules", "right")])
def test_the_real_examples_name_their_model(home, name, mark):
    [session] = open_source(Log(home), name)
    assert (session.state.model, judge(session.state.latest).mark) == ("SmolLM3-3B-Q4_0", mark)


async def test_playback_shows_the_very_states_that_were_live_in_either_direction(start, workspace):
    chat = start("handoffs")
    live = {}
    chat.recorder.on_change = lambda: live.setdefault(chat.session.state.seq, chat.session.state)
    await chat.ask(find_case("then-gold"))
    chat.switch(parse_architecture("router"))
    await chat.send("Silver?")
    playback = Playback(Session.resume(workspace.log, chat.session.id))
    forwards = []
    while not playback.at_end:
        forwards.append(playback.frame.state)
        playback.step(1)
    assert playback.frame.state == chat.state
    shared = [state for state in forwards if state.seq in live]
    assert len(shared) > 15
    assert shared == [live[state.seq] for state in shared]
    for state in reversed(forwards):
        playback.step(-1)
        assert playback.frame.state == state


def test_the_published_schema_is_the_one_that_the_event_types_give():
    published = json.loads((ROOT / "docs/transcript.schema.json").read_text())["$defs"]
    current = jsonl.schema()["$defs"]
    assert {name: list(shape["properties"]) for name, shape in published.items()} == {
        name: list(shape["properties"]) for name, shape in current.items()
    }

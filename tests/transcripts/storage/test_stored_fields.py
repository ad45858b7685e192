import json

from pydantic_core import to_json

from kestrel.agents.architectures import parse_architecture
from kestrel.frozen import replace
from kestrel.transcripts.events import CallEnded
from kestrel.transcripts.state import State
from kestrel.transcripts.storage.event_rows import STAMP_FIELDS
from kestrel.transcripts.storage.stored_fields import stored_fields
from kestrel.transcripts.values import Usage, adapter
from support import QUESTION


def test_defaults_and_the_stamp_are_left_out_at_every_depth():
    event = CallEnded("complete", Usage(9, 0, cached_tokens=0), seq=4, agent="returns")
    assert stored_fields(event) == {"finish": "complete", "usage": {"input_tokens": 9, "cached_tokens": 0}}


async def test_what_is_stored_is_what_the_reading_side_would_write(offline, arch):
    chat = offline.start(parse_architecture(arch))
    await chat.send(QUESTION)
    for event in offline.log.events(chat.session.id):
        expected = adapter(type(event)).dump_json(event, exclude=set(STAMP_FIELDS), exclude_defaults=True)
        assert json.loads(to_json(stored_fields(event))) == json.loads(expected)
    state = replace(chat.session.state, turn=None)
    assert adapter(State).validate_json(to_json(stored_fields(state))) == state


def test_a_transcript_whose_facts_could_not_be_stored_is_refused(kestrel, tmp_path):
    session = kestrel("ask", "--case", "silver-remote", "--json").json["session"]
    transcript = kestrel("export", session, "--format", "jsonl").out
    path = tmp_path / "infinite.jsonl"
    path.write_text(transcript.replace('"facts": {', '"facts": {"longest_side_cm": 1e999, '))
    error = kestrel("import", str(path), code=1).err
    assert "longest_side_cm" in error
    assert "damaged" not in error

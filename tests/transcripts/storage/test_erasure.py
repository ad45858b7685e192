"""Deleting a session removes its words from wherever `recall` copied them, and leaves those sessions whole."""

import pytest

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.comparison import Comparison
from kestrel.agents.engine.settings import ChatSettings
from kestrel.agents.variants import Axes
from kestrel.transcripts.formats import files, imports
from kestrel.transcripts.formats.registry import format_names
from kestrel.transcripts.storage.errors import BusyError
from kestrel.transcripts.storage.session import Session
from support.reading import results
from support.server import calls, chunk, says, streams

SECRET = 'my parrot "Zanzibar"\nlives at   Quokka Lane'
PASSAGE = " ".join(SECRET.split())
RECALL = calls(("recall", {"words": "parrot"}))


def assert_erased(workspace, home, tmp_path):
    """No file has the words, and every session can be exported and read back with each of its requests."""
    for entry in workspace.log.sessions.select("1", []):
        session = Session.resume(workspace.log, entry.id)
        assert "Zanzibar" not in "".join(files.export(session, format) for format in format_names())
        (tmp_path / "copy.jsonl").write_text(files.export(session, "jsonl"))
        [copy] = imports.read(tmp_path / "copy.jsonl")
        assert copy.state == session.state
        assert "Zanzibar" not in repr([copy.turns, *map(copy.archive.request, copy.archive.recipes)])
    stored = b"".join(path.read_bytes() for path in home.glob("sessions.db*")).lower()
    assert b"zanzibar" not in stored
    assert b"quokka" not in stored


@pytest.fixture
def said(server, start):
    async def said(message):
        server.script(says("Noted."))
        chat = start("single", "merlin")
        await chat.send(message)
        return chat.session.id

    return said


async def test_every_architecture_s_copies_go_from_its_session_forks_and_lanes(offline, arch, home, tmp_path):
    source = offline.start(settings=ChatSettings("merlin"))
    await source.send(f"Remember this: {SECRET}")
    chat = offline.start(parse_architecture(arch), settings=ChatSettings("merlin"))
    assert "Zanzibar" in (await chat.send("what did I tell you in my earlier chat about my parrot?")).reply
    await offline.fork(chat.session, chat.state.seq).send("What does 8 kg to zone 5 cost?")
    await Comparison(offline, chat, "thanks").run(Axes([parse_architecture("router")]))
    offline.log.sessions.delete(source.session.id)
    assert_erased(offline, home, tmp_path)
    await chat.send("What does 2 kg to zone 1 cost?")  # This chat was open all along.
    assert_erased(offline, home, tmp_path)


async def test_only_the_deleted_session_s_passage_goes_and_no_request_repeats_it(server, start, said, workspace):
    await said("my other parrot is Kept")
    deleted = await said(SECRET)
    chat = start("single", "merlin")
    server.script(RECALL, says("I found two."), says("Yes."))
    await chat.send("what are my birds called?")
    workspace.log.sessions.delete(deleted)
    await chat.send("sure?")
    assert sorted(results(server.requests[-1])[0].splitlines()[1:]) == ["- [deleted]", "- my other parrot is Kept"]


async def test_a_quotation_goes_too_and_so_does_a_recall_of_it(server, start, said, workspace, home, tmp_path):
    deleted = await said(f"{'word ' * 60}{SECRET}{' word' * 60}")
    server.script(RECALL, says("Nothing new."))
    await start("single", "merlin").send("birds?")
    short = await said(SECRET)
    quoting = start("single", "merlin")
    server.script(RECALL, streams(*(chunk(content=letter) for letter in f"You said: {PASSAGE}."), chunk("stop")))
    await quoting.send("my birds?")
    server.script(RECALL, says("Hm."))
    await start("single", "merlin").send("any birds?")
    for session in (deleted, short):
        workspace.log.sessions.delete(session)
    assert workspace.log.turns(quoting.session.id)[0].latest.reply == "You said: [deleted]."
    assert_erased(workspace, home, tmp_path)


async def test_a_session_s_own_words_stay(server, start, said, workspace):
    deleted = await said("my parrot needs a cage")
    chat = start("single", "merlin")
    server.script(RECALL, says("So my parrot needs a cage, you say."))
    await chat.send("As I said, my parrot needs a cage!")
    workspace.log.sessions.delete(deleted)
    turn = workspace.log.turns(chat.session.id)[0].latest
    assert (turn.message, turn.reply) == ("As I said, my parrot needs a cage!", "So my parrot needs a cage, you say.")


async def test_nothing_is_deleted_while_a_session_with_a_copy_is_in_a_turn(server, start, said, workspace):
    deleted = await said(SECRET)
    chat = start("single", "merlin")
    server.script(RECALL, says("Found."))
    await chat.send("birds?")
    with workspace.log.sessions.locked(chat.session.id), pytest.raises(BusyError):
        workspace.log.sessions.delete(deleted)
    assert workspace.log.sessions.exists(deleted)
    assert "Zanzibar" in files.export(chat.session, "jsonl")

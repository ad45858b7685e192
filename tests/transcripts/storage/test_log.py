import sqlite3
import stat
import subprocess
import sys

import pytest

from kestrel.agents.architectures import ARCHITECTURES, DEFAULT_LANES, parse_architecture
from kestrel.transcripts.state import State, states_after_turns
from kestrel.transcripts.storage.database import PAGE_BYTES
from kestrel.transcripts.storage.errors import LogError, UnknownSessionError
from kestrel.transcripts.storage.log import Log
from support import AWKWARD, QUESTION


async def chat_of(workspace, *messages, arch="skills"):
    chat = workspace.start(parse_architecture(arch))
    for message in messages:
        await chat.send(message)
    return chat


def stored_bytes(workspace):
    sizes = ("sum(length(json)) from bodies", "sum(length(state)) from checkpoints", "count(*) * 50 from events")
    return sum(workspace.log.connection.db.execute(f"select {size}").fetchone()[0] for size in sizes)


async def test_only_its_owner_can_read_the_log(offline, home):
    await chat_of(offline, "hi")
    assert {stat.S_IMODE(path.stat().st_mode) for path in home.glob("sessions.db*")} == {0o600}
    assert stat.S_IMODE(home.stat().st_mode) == 0o700


async def test_a_session_with_no_message_is_not_saved(offline):
    offline.start().switch(parse_architecture("router"))
    assert offline.log.sessions.search() == []


async def test_a_page_from_a_checkpoint_equals_the_same_turns_of_a_whole_fold(offline):
    chat = await chat_of(offline, QUESTION, "and for Gold?", arch="handoffs")
    chat.switch(parse_architecture("skills"))
    for message in ("express?", "thanks", AWKWARD):
        await chat.send(message)
    whole = states_after_turns(State(), offline.log.events(chat.session.id))
    for first in range(1, 6):
        assert offline.log.turns(chat.session.id, first, first + 1) == whole[first - 1 : first + 1]


async def test_storage_grows_no_faster_than_the_session(offline, arch):
    await check_growth(offline, [arch])


async def test_storage_grows_no_faster_when_every_turn_switches(offline):
    await check_growth(offline, list(ARCHITECTURES))


async def check_growth(offline, cycle):
    chat = await chat_of(offline, QUESTION)
    sizes = []
    span = max(len(cycle), 6)
    for number in range(4 * span):
        chat.switch(parse_architecture(cycle[number % len(cycle)]))
        await chat.send(f"and for {10 + number / 10} kg?")
        sizes.append(stored_bytes(offline))
    assert sizes[-1] - sizes[3 * span - 1] < 1.15 * (sizes[2 * span - 1] - sizes[span - 1])


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("", ["b", "a"]),
        ("POSTC silv", ["a"]),
        ("28.40", ["a"]),
        ("배송비", ["b"]),
        ("postcode 배송비", []),
        *((odd, []) for odd in ('"', "what's-up", "$5000", "A-1001", "NEAR(", "%", "\udc80")),
    ],
)
async def test_search_finds_words_in_any_turn_and_takes_anything_as_text(offline, query, found):
    names = {
        (await chat_of(offline, "hi", QUESTION)).session.id: "a",
        (await chat_of(offline, "hi", "배송비는 얼마인가요")).session.id: "b",
    }
    assert [names[entry.id] for entry in offline.log.sessions.search(query)] == found


async def test_deleting_removes_the_text_from_the_disk_and_leaves_other_sessions_whole(offline, home):
    kept = await chat_of(offline, QUESTION)
    doomed = await chat_of(offline, QUESTION, "my secret is xylophonist")
    offline.log.sessions.delete(doomed.session.id)
    assert not any(b"xylophonist" in path.read_bytes() for path in home.glob("sessions.db*"))
    assert offline.resume(kept.session.id).state == kept.state
    with pytest.raises(UnknownSessionError):
        await doomed.send("anyone?")


def test_processes_can_start_at_once_and_share_the_log(home):
    command = [sys.executable, "-m", "kestrel.tui", "ask", QUESTION, "--arch"]
    processes = [
        subprocess.Popen([*command, name], stdout=subprocess.PIPE, stderr=subprocess.PIPE) for name in DEFAULT_LANES
    ]
    assert all(b"$28.40" in process.communicate()[0] for process in processes)
    assert len(Log(home).sessions.search()) == len(DEFAULT_LANES)


def run_sql(path, sql):
    connection = sqlite3.connect(path)
    connection.executescript(sql)
    connection.close()


def corrupt_a_table(path, name="checkpoints"):
    connection = sqlite3.connect(path)
    [page] = connection.execute("select rootpage from sqlite_master where name = ?", [name]).fetchone()
    connection.close()
    data = bytearray(path.read_bytes())
    data[(page - 1) * PAGE_BYTES : page * PAGE_BYTES] = b"\xff" * PAGE_BYTES
    path.write_bytes(data)


BROKEN_DATABASES = {
    "garbage": (lambda path: path.write_bytes(b"not a database" * 500), "is damaged"),
    "truncated": (lambda path: path.write_bytes(path.read_bytes()[:9000]), "is damaged"),
    "one bad page": (corrupt_a_table, "is damaged"),
    "read-only": (lambda path: path.chmod(0o400), "is read-only"),
    "newer": (
        lambda path: run_sql(path, "insert into _sqlite_migrations (migration_set, name) values ('kestrel', 'm999')"),
        "newer Kestrel",
    ),
    "foreign": (lambda path: (path.unlink(), run_sql(path, "create table recipes (name)")), "not a Kestrel database"),
}


@pytest.fixture
def large(monkeypatch):
    """Treat every database as too large to check whole."""
    monkeypatch.setattr("kestrel.transcripts.storage.database.MAX_BYTES_CHECKED_WHOLE", 0)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("breakage", BROKEN_DATABASES)
async def test_a_database_that_cannot_be_used_is_named_and_left_untouched(
    offline, home, kestrel, request, breakage, is_large
):
    if is_large:
        request.getfixturevalue("large")
    await chat_of(offline, QUESTION)
    offline.log.close()
    break_database, message = BROKEN_DATABASES[breakage]
    break_database(home / "sessions.db")
    before = (home / "sessions.db").read_bytes()
    assert message in kestrel("ask", "hi", code=1).err
    assert (home / "sessions.db").read_bytes() == before


@pytest.mark.parametrize(("index", "command"), [("events_by_body", "ask"), ("served_by_digest", "delete")])
async def test_deep_damage_in_a_large_database_stops_a_write_that_meets_it_and_any_deletion(
    offline, home, kestrel, large, index, command
):
    chat = await chat_of(offline, QUESTION)
    offline.log.close()
    corrupt_a_table(home / "sessions.db", index)
    before = (home / "sessions.db").read_bytes()
    assert "is damaged" in kestrel(command, chat.session.id, code=1).err
    assert (home / "sessions.db").read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        "update bodies set json = replace(json, '28.40', '29.40')",
        "update bodies set json = replace(json, 'Silver', 'Gold') where json like '%store_opened%'",
        "update events set at = 'noon' where seq = 1",
    ],
)
async def test_an_event_that_has_changed_is_damage(offline, home, damage):
    chat = await chat_of(offline, QUESTION)
    run_sql(home / "sessions.db", damage)
    with pytest.raises(LogError, match="damaged"):
        offline.resume(chat.session.id)


async def test_sessions_of_one_store_share_its_policies_and_keep_their_own_times(offline, home):
    chats = [await chat_of(offline, "hi") for _ in range(2)]
    run_sql(home / "sessions.db", f"update events set at = 5 where session = '{chats[0].session.id}'")
    first, second = (offline.log.events(chat.session.id)[0] for chat in chats)
    assert first.policies is second.policies
    assert first.at == 5
    assert second == chats[1].session.history.store


async def test_a_full_disk_stops_the_turn_and_loses_nothing_saved(offline):
    chat = await chat_of(offline, "hi")
    db = offline.log.connection.db
    db.execute(f"pragma max_page_count = {db.execute('pragma page_count').fetchone()[0] + 1}")
    with pytest.raises(LogError, match="full"):
        await chat.send(QUESTION)
    db.execute("pragma max_page_count = 1000000")
    assert "$28.40" in (await chat.send(QUESTION)).reply
    assert offline.resume(chat.session.id).state == chat.state


@pytest.mark.parametrize("threshold", [0, 1000])
async def test_search_finds_what_a_fork_inherited_and_a_title_in_any_alphabet(offline, monkeypatch, threshold):
    monkeypatch.setattr("kestrel.transcripts.storage.search.COMMON_WORD_THRESHOLD", threshold)
    chat = await chat_of(offline, "hello", "walrus", "otter")
    fork = chat.session.fork(offline.log.checkpoint(chat.session.id, 2).seq)
    offline.log.sessions.rename(fork.id, "Über 100%")
    found = [{entry.id for entry in offline.log.sessions.search(word)} for word in ("walrus", "otter", "über", "00%")]
    assert found == [{chat.session.id, fork.id}, {chat.session.id}, {fork.id}, {fork.id}]

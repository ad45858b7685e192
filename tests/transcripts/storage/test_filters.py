import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kestrel.agents.overruling import overrule
from kestrel.transcripts.events import Imported, ReplyRead
from kestrel.transcripts.formats import imports
from kestrel.transcripts.formats.source_names import EXAMPLES
from kestrel.transcripts.formats.transcript import Transcript
from kestrel.transcripts.grading.verdict import judge
from kestrel.transcripts.state import State, fold, number_event
from kestrel.transcripts.storage.filters import FilterError, parse_query
from kestrel.transcripts.storage.log import Log
from kestrel.transcripts.storage.session import Session
from support import QUESTION, find_case
from support.logs import read_log
from support.server import Step

RIGHT = "The total is $28.40."
WRONG = "The total is $32.00."


def trial(name, **fields):
    return {"traj": [{"role": "user", "content": name}, {"role": "assistant", "content": "Done."}], **fields}


def import_trial(log, **fields):
    [session] = imports.import_transcripts(log, read_log([trial("hello", **fields)]))
    return Session.resume(log, session)


def listed(session):
    """A session's source, task, reward and verdict, which must be the same when they are worked out afresh."""

    def read_row():
        [entry] = session.log.sessions.search(session.id)
        return entry.source, entry.task, entry.reward, entry.verdict

    row = read_row()
    with session.log.connection.writing() as db:
        db.execute("update sessions set (source, task, verdict, marks) = ('', null, null, null)")
    assert read_row() == row
    return row


async def ask(chat, server, reply):
    server.script(Step(reply))
    await chat.send(QUESTION, find_case("silver-remote"))


@pytest.fixture
async def mixed(workspace, start, server):
    trials = [trial("lost", reward=0, task_id=1), trial("half", reward=0.5, task_id=12), trial("won", reward=1)]
    imports.import_transcripts(workspace.log, read_log([*trials, {"messages": trial("plain")["traj"]}]))
    for spec, reply in (("single", RIGHT), ("handoffs:wording=study", WRONG)):
        chat = start(spec)
        await ask(chat, server, reply)
        workspace.log.sessions.rename(chat.session.id, spec.partition(":")[0])
    return workspace.log.sessions


async def test_filters_combine_with_each_other_and_with_words(mixed):
    expected = {
        "verdict:wrong": "handoffs lost",
        "VERDICT:Right": "single won",
        "verdict:none": "half plain",
        "verdict:wrong verdict:none": "half handoffs lost plain",
        "reward:0": "lost",
        "reward:1.0 reward==0": "lost won",
        "reward:<1": "half lost",
        "reward>=.5": "half won",
        "reward: > 0 reward:'<1'": "half",
        "reward!=0 reward:!=1": "half",
        "source:Kestrel": "handoffs single",
        "source:openai": "plain",
        "source:tau-bench done verdict:wrong": "lost",
        "postcode source:tau-bench": "",
        "Architecture:HANDOFFS": "handoffs",
        "arch:handoffs:wording=study": "handoffs",
        "arch:handoffs:wording=plain": "",
        "arch:hand": "",
        "arch:%": "",
        "task:1": "lost",
        "rewarding sources": "",
    }
    assert {query: " ".join(sorted(entry.title for entry in mixed.search(query))) for query in expected} == expected


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("verdict:bad", "no verdict 'bad'. Choose from right, wrong, none"),
        ("verdict: reward:0", "The verdict is missing"),
        ("task:", "Give the id"),
        *((f"reward:{value}", "Give a number") for value in ("", "low", "<", "nan", "1e999", "<>1", "0,5")),
    ],
)
def test_a_bad_value_is_refused_with_the_values_that_are_good(query, message):
    with pytest.raises(FilterError, match=message):
        parse_query(query)


def test_any_search_finds_sessions_or_is_refused(offline):
    import_trial(offline.log, reward=0)
    pieces = st.sampled_from(["verdict:", "reward", "ARCH:", "source:", "ſource:", "task:", " ", *"<=!:'\0\udc80"])

    @given(st.lists(pieces | st.text(max_size=3), max_size=8).map("".join))
    @settings(derandomize=True, deadline=None)
    def check(query):
        with suppress(FilterError):
            offline.log.sessions.search(query)

    check()


async def test_one_wrong_turn_makes_a_session_wrong_until_it_is_overruled(start, server):
    chat = start("single")
    verdicts = []
    for reply in ("Let me see.", RIGHT, WRONG, RIGHT):
        await ask(chat, server, reply)
        verdicts.append(listed(chat.session)[-1])
    before_overruling = chat.session.state.seq
    overrule(chat.session, "right", turn=3)
    assert verdicts == [None, "right", "wrong", "wrong"]
    assert listed(chat.session) == ("kestrel", None, None, "right")
    assert listed(chat.session.fork(before_overruling))[-1] == "wrong"
    assert listed(chat.session.fork(chat.session.history.turns[2].ended.seq))[-1] == "right"


@pytest.mark.parametrize("later_turns", [0, 1])
async def test_a_reading_changes_the_verdict_whenever_it_comes(start, server, later_turns):
    chat = start("single")
    await ask(chat, server, "It might be $28.40, or perhaps $32.00.")
    for _ in range(later_turns):
        await ask(chat, server, "Let me see.")
    assert listed(chat.session)[-1] is None
    chat.record_grading(1, ReplyRead("perhaps $32.00", "$32.00"))
    assert listed(chat.session)[-1] == "wrong"


@pytest.mark.parametrize("mark", ["right", None])
def test_a_person_outranks_a_reward(offline, mark):
    session = import_trial(offline.log, reward=0)
    overrule(session, mark)
    assert listed(session) == ("tau-bench", None, 0, mark)


async def test_a_continuation_keeps_its_reward_and_a_fork_has_none(offline):
    session = import_trial(offline.log, reward=0, task_id=7)
    fork = offline.fork(session, session.state.seq)
    await fork.send("thanks")
    continued = offline.resume(session.id)
    assert judge(await continued.ask(find_case("silver-remote"))).mark == "right"
    assert listed(session) == ("tau-bench", "7", 0, "wrong")
    offline.log.sessions.delete(session.id)
    assert listed(fork.session) == ("tau-bench", "7", None, None)


def test_a_kestrel_transcript_brings_its_verdict(offline):
    [session] = imports.import_transcripts(offline.log, imports.read(EXAMPLES["missed-handoff"]))
    assert listed(Session.resume(offline.log, session)) == ("kestrel", None, None, "wrong")


@pytest.mark.parametrize(("fields", "source"), [({"task_id": 7}, "tau-bench"), ({}, "openai")])
def test_an_import_from_before_sources_were_recorded_has_one(offline, fields, source):
    [transcript] = read_log([trial("hello", **fields)])
    events = []
    state = State()
    for event in transcript.events:
        if not isinstance(event, Imported) and event.turn == 0:
            events.append(number_event(state, event))
            state = fold(state, events[-1])
    [session] = imports.import_transcripts(offline.log, [Transcript(None, "Old", events)])
    assert listed(Session.resume(offline.log, session))[0] == source


@pytest.fixture
def released(home):
    home.mkdir()
    return shutil.copyfile(Path(__file__).parents[1] / "fixtures" / "v1.db", home / "sessions.db")


def test_the_sessions_of_the_first_release_can_be_filtered(released, home):
    with closing(Log(home)) as log:
        [simulation] = log.sessions.search("verdict:right source:kestrel task:first-parcel")
        assert simulation.kind == "simulation"
        assert all(entry.marks for entry in log.sessions.search())


def test_a_damaged_session_does_not_stop_the_list(released, home):
    with closing(sqlite3.connect(released)) as db, db:
        db.execute("update bodies set json = replace(json, 'right', 'wrong') where json like '%\"scored\"%'")
    with closing(Log(home)) as log:
        assert [entry.verdict for entry in log.sessions.search("source:kestrel") if entry.kind == "simulation"] == [
            None
        ]

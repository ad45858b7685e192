"""A turn of a chat is saved as a question or a scenario, and nothing that the store had is lost."""

import csv
import io
from pathlib import Path

import pytest

from kestrel import policies
from kestrel.agents.checking import check_store
from kestrel.agents.errors import InputError
from kestrel.agents.overruling import overrule
from kestrel.agents.saving.excerpt import Excerpt
from kestrel.agents.saving.questions import save_question
from kestrel.agents.saving.scenarios import save_scenario
from kestrel.policies.loading.files import FileError
from kestrel.policies.loading.folder import load_store
from kestrel.policies.loading.scenarios import read_scenario
from kestrel.policies.scenarios import Action
from support import AWKWARD, find_case
from support.company import on, write_company
from support.server import calls, says

MESSAGES = ('Hello; I\'m "Zoë",\nfrom the quay', "=1+1|2", '["a list"]')


@pytest.fixture
def folder(tmp_path):
    return write_company(tmp_path / "quay", **{"questions.csv": None})


@pytest.fixture
def chat(offline):
    async def run(*messages):
        conversation = offline.start()
        for message in messages:
            await conversation.send(message)
        return conversation.session

    return run


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("questions.csv", b""),
        ("questions.csv", b"id,question,answer"),
        ("Questions.CSV", "\ufeffExpected Answer;Notes;Input\r\n£12;old;A day?\r\n\r\n".encode()),
        ("questions.csv", "Our tests\n\nquestion\tanswer\nA day?\t£12".encode("utf-16")),
        ("questions.csv", "\ufeffquestion|answer\r\nA day?|£12\r\n".encode("utf-16-be")),
        ("questions.csv", "question,follow-up,answer\rA day?,,£12\r".encode("cp1252")),
        ("questions.csv", b"question 1,question 2,question 3,answer,policies\nA day?,,,12,hire\n"),
        ("questions.csv", b"question,answer\nA day?,12\nanswer,id,question\n24,two,Two days?\n"),
        ("questions.csv", b"topic,__expected\nA day?,contains: 12\n"),
        ("questions.jsonl", b'{"input": [{"role": "user", "content": "A day?"}], "target": 12}'),
        ("questions.jsonl", b'{"vars": {"topic": "A day?"}, "assert": [{"type": "equals", "value": 12}]}\r\n'),
        ("questions.jsonl", '{"question": "A day?", "answer": "£12"}\n'.encode("cp1252")),
    ],
)
async def test_questions_are_added_to_a_file_of_any_form(chat, folder, name, content):
    path = folder / name
    path.write_bytes(content)
    old_cases = load_store(folder).cases
    session = await chat(*MESSAGES)
    answers = ("£1,250.00", "-5", "contains: nuts")
    for number, answer in enumerate(answers, 1):
        save_question(Excerpt.up_to(number, session), folder, answer)
    cases = load_store(folder).cases
    assert path.read_bytes().startswith(content)
    assert cases[:-3] == old_cases
    assert [(case.messages, case.answer) for case in cases[-3:]] == [(MESSAGES[:n], answers[n - 1]) for n in (1, 2, 3)]


async def test_no_cell_is_a_formula_and_no_id_is_used_twice(chat, folder):
    session = await chat("=cmd|'/c calc'!A1", AWKWARD)
    ids = [save_question(Excerpt.up_to(turn, session), folder, "@SUM(1)", alone=True).id for turn in (1, 1, 2)]
    rows = csv.reader(io.StringIO((folder / "questions.csv").read_text()))
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "@"))]
    assert ids[:2] == ["cmd-c-calc-1", "cmd-c-calc-1-2"]
    assert load_store(folder).cases[-1].messages == (AWKWARD,)


async def test_default_ids_keep_their_questions_when_there_are_two_files(chat, folder):
    (folder / "questions.csv").write_text("question,answer\nOne?,1\n")
    (folder / "questions.jsonl").write_text('{"question": "Two?", "answer": 2}\n')
    save_question(Excerpt.up_to(1, await chat("Three?")), folder, "3")
    assert {case.id: case.answer for case in load_store(folder).cases} == {"q1": "1", "q2": "2", "three": "3"}


@pytest.mark.parametrize(
    ("content", "answer", "id", "cause"),
    [
        (b"id,question,answer\nday,A day?,12\n", "5", "DAY", "'day' is in use"),
        (b"id,question,answer\n", "5", "../up", "An id is"),
        (b"id,question,answer\n", " ", None, "--answer"),
        (b"question,answer\n", "5", "mine", "has no id column"),
        (b"question,answer\nA day?,\n", "5", None, "line 2: it has no answer"),
        (b'question,answer\n"A day?,12\n', "5", None, "quotes do not match"),
        (b"question,answer\nA day?,\xa312\n", "다섯", None, "Save the file as UTF-8"),
        (b"question,answer\nA day?,12", "#N/A", None, "a spreadsheet's error"),
        (None, "#N/A", None, "a spreadsheet's error"),
    ],
)
async def test_a_question_that_cannot_be_saved_leaves_the_file_as_it_was(chat, folder, content, answer, id, cause):
    path = folder / "questions.csv"
    if content:
        path.write_bytes(content)
    with pytest.raises((InputError, FileError), match=cause):
        save_question(Excerpt.up_to(1, await chat("How many?")), folder, answer, id)
    assert (path.read_bytes() if path.exists() else None) == content


async def test_the_known_answer_is_the_graded_one_unless_a_person_disputes_it(offline):
    conversation = offline.start()
    case = find_case("silver-remote")
    await conversation.send(case.messages[0], case)
    assert Excerpt.up_to(1, conversation.session).known_answer == "$28.40"
    overrule(conversation.session, "wrong")
    assert Excerpt.up_to(1, conversation.session).known_answer == ""


async def test_a_scenario_expects_what_the_chat_had_done_by_its_turn(workspace, server, start, folder):
    workspace.folder = folder
    workspace.stores.code_policy = "run"
    conversation = start("single", "r-17")
    server.script(
        says("Which one?"),
        calls(on("find_booking", "B-1"), on("cancel_booking", "B-3"), on("cancel_booking", "B-1")),
        calls(on("refund_deposit", "B-1", note=None)),
        says("Done."),
        calls(on("cancel_booking", "B-2")),
        says("Done."),
    )
    for message in (AWKWARD, "It is B-1.", "And B-2."):
        await conversation.send(message)
    store = conversation.store
    saved = await save_scenario(Excerpt.up_to(2, conversation.session), folder, store, workspace, "5 days")
    scenario = read_scenario(saved.file, store)
    assert (scenario.customer, scenario.opening, scenario.hidden_facts) == ("R-17", AWKWARD, {"booking_id": "B-1"})
    assert scenario.expectation.actions == (Action(*on("cancel_booking", "B-1")), Action(*on("refund_deposit", "B-1")))
    assert "B-2" not in saved.file.read_text()
    _, faults = await check_store(folder, trust=True)
    assert not faults.errors + faults.warnings
    with pytest.raises(InputError, match="in use"):
        await save_scenario(Excerpt.up_to(1, conversation.session), folder, store, workspace, "", "Gale")


def test_what_the_command_saves_can_be_run_at_once(kestrel, folder):
    own = ("--store", str(folder), "--trust")
    session = kestrel("ask", "What does a day cost?", *own, "--json").json["session"]
    assert "--answer" in kestrel("save", session, code=2).err
    assert "no turn 0" in kestrel("save", session, "--turn", "0", code=2).err
    assert kestrel("save", session, "--answer", "£12", "--json").json["id"] == "day-cost"
    assert kestrel("ask", "--case", "day-cost", *own, "--json").json["verdict"] == "right"
    assert "scenario day-cost" in kestrel("save", session, "--scenario", "--answer", "£12").out
    assert "right" in kestrel("simulate", "day-cost", *own, "--arch", "single").out.lower()


def test_the_built_in_store_is_never_written_to(kestrel):
    for options in ((), ("--store", str(Path(policies.__file__).parent / "supply"))):
        assert "kestrel init DIR" in kestrel("save", "skills", *options, code=2).err

"""An architecture in a user's own file runs when they name it, and never because a transcript does."""

from pathlib import Path

import pytest

from kestrel.agents.architectures import Architecture, ArchitectureError
from kestrel.agents.architectures.design import load
from kestrel.policies.userfiles import FileError
from kestrel.transcripts import files
from support import QUESTION

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE = (DOCS / "second_opinion.py").read_text()


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(source=EXAMPLE):
        (tmp_path / "Mine.py").write_text(source)
        load.cache_clear()
        return tmp_path / "Mine.py"

    return write


def test_the_manual_prints_the_example_as_it_is():
    assert f"```python\n{EXAMPLE}```" in (DOCS / "own-architecture.md").read_text()


def test_the_example_runs_and_resumes_and_its_transcript_runs_nothing(kestrel, mine, tmp_path):
    path, ran = mine(f"{EXAMPLE}\nopen('ran', 'w').close()\n"), tmp_path / "ran"
    turn = kestrel("ask", QUESTION, "--arch", f"{path}:judge_reads=opinions", "--json").json
    assert (turn["architecture"], "$28.40" in turn["reply"]) == ("Mine.py:judge_reads=opinions", True)
    again = kestrel("ask", "and for Gold?", "--session", turn["session"], "--json").json
    assert [call["agent"] for call in again["calls"]] == ["first", "second", "judge"]
    kestrel("export", turn["session"], "-o", "sent.jsonl")
    assert str(tmp_path) not in Path("sent.jsonl").read_text()
    ran.unlink()
    assert kestrel("replay", "sent.jsonl", "--json").json["turns"][1]["reply"] == again["reply"]
    assert kestrel("rerun", "sent.jsonl", "--json").json["turns"][0]["rerun"]["architecture"] == "skills"
    assert not ran.exists()


@pytest.mark.parametrize(("spec", "kept"), [("Mine.py", "skills"), ("managed-crew:manager=big", "managed-crew")])
async def test_an_imported_session_brings_neither_code_nor_a_model(server, workspace, mine, tmp_path, spec, kept):
    mine()
    chat = workspace.start(Architecture.parse(spec))
    await chat.send("hi")
    (tmp_path / "sent.jsonl").write_text(files.export(chat.session, "jsonl"))
    workspace.log.sessions.delete(chat.session.id)
    mine("raise SystemExit")
    [id] = files.keep(workspace.log, files.read(tmp_path / "sent.jsonl"))
    server.requests.clear()
    assert (await workspace.resume(id).send("hi")).architecture == kept
    assert {request["model"] for request in server.requests} == {"test-model"}


async def test_a_session_whose_file_has_gone_says_so_and_takes_another_architecture(offline, mine):
    chat = offline.start(Architecture.parse(str(path := mine())))
    await chat.send("hi")
    path.unlink()
    load.cache_clear()
    with pytest.raises(FileError, match=r"Mine\.py .* choose another with --arch"):
        offline.resume(chat.session.id)
    await offline.resume(chat.session.id, Architecture("single")).send("hi")
    assert offline.resume(chat.session.id).architecture.name == "single"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def team(:", r"SyntaxError.*line 1"),
        ("\nimport nothing_here", r"Mine.py, line 2: ModuleNotFoundError"),
        ("team = 1", "no function named team or respond"),
        (f"{EXAMPLE}SHAPE = 'star'", "SHAPE must be"),
        (f"{EXAMPLE}OPTIONS = {{'a': 'b'}}", "OPTIONS must look like"),
        (EXAMPLE.replace('"second"', '"first"'), "'first' is in the team twice"),
        (EXAMPLE.replace("policies=held", "policies=('billing',)"), "holds 'billing'"),
        (EXAMPLE.replace("store.teams if", "store.tames if"), r"Mine.py, line \d+: AttributeError"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(offline, mine, source, cause):
    with pytest.raises(ArchitectureError, match=cause):
        offline.start(Architecture.parse(str(mine(source))))


async def test_a_fault_during_a_turn_names_the_file_and_line(offline, mine):
    turn = await offline.start(Architecture.parse(str(mine(EXAMPLE.replace("notes=", "nodes="))))).send("hi")
    assert (turn.stop, turn.problem.text.startswith("The turn failed inside Mine.py, line 26")) == ("error", True)

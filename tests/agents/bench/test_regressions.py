import json
import shutil
from pathlib import Path

import pytest

from kestrel.agents.bench.pairing import pair_rows
from kestrel.agents.bench.plan import VariantProfile
from kestrel.agents.bench.results import Row
from support.reading import dialogue
from support.server import fails, says

QUESTIONS = [(f"What does parcel {number} cost?", "$5") for number in range(1, 9)]
# Written by release 0.6.0, for `bench questions --arch single --case band-limit --repeats 1 --json`.
OLD_REPORT = Path(__file__).with_name("report-0.6.json")


@pytest.fixture
def run(kestrel, server, write_store):
    """Run eight questions on a model that gets some parcels wrong. Save the JSON report, if it is given a name."""
    write_store("shop", QUESTIONS)

    def run(*options, wrong="", save=None, code=0):
        server.improvise = lambda body: says("ANSWER: 7" if dialogue(body)[0][1].split()[3] in wrong else "ANSWER: 5")
        command = ["bench", "questions", "--arch", "single", "--repeats", "1", "--store", "shop", "--json"]
        done = kestrel(*command, "--base-url", server.url, *options, code=code)
        if save:
            Path(save).write_text(done.out)
        return done

    return run


def test_a_diff_shows_both_transcripts_without_the_database(kestrel, run, home):
    before = run(wrong="1", save="a.json").json
    after = run("--model", "another", wrong="23", save="b.json").json
    expected = {"rows": [{"variant": "single", "better": ["q1"], "worse": ["q2", "q3"], "p": 1}]}
    assert kestrel("bench", "diff", before["run"][:6], after["run"], "--json").json == expected
    shutil.rmtree(home)
    assert kestrel("bench", "diff", "a.json", "b.json", "--json").json == expected
    _, summary, first_flip, *_ = kestrel("bench", "diff", "a.json", "b.json").out.split("\n\n")
    assert summary == "single: within chance (better on 1 and worse on 2 of 8 questions, p = 1.000)."
    sessions = [report["attempts"][1]["session"] for report in (before, after)]
    shown = ["Worse: q2", "parcel 2", "A: right", "ANSWER: 5", "B: wrong", "ANSWER: 7", "expected $5.00", *sessions]
    assert [words for words in shown if words not in first_flip] == []


@pytest.mark.parametrize(("wrong", "code"), [("12345", 0), ("123456", 1)])
def test_a_baseline_fails_only_a_run_that_is_worse_beyond_chance(run, wrong, code):
    run(save="a.json")
    done = run("--baseline", "a.json", wrong=wrong, code=code)
    assert (done.json["gate"]["passed"], "worse beyond chance" in done.err) == (not code, bool(code))


def test_a_diff_says_that_the_prompt_has_changed(kestrel, run):
    Path("curt.md").write_text("Be curt.")
    run(save="old.json")
    run("--prompt", "curt.md", save="new.json")
    assert "B has another prompt." in kestrel("bench", "diff", "old.json", "new.json").out
    assert "B has" not in kestrel("bench", "diff", "old.json", "old.json").out


def test_a_run_with_more_repeats_than_its_baseline_is_compared_on_as_many(kestrel, run, server):
    run(save="baseline.json")
    server.improvise = lambda body: says("ANSWER: 7" if body["seed"] == 44 else "ANSWER: 5")
    options = ["--arch", "single", "--store", "shop", "--base-url", server.url, "--baseline", "baseline.json", "--json"]
    [row] = kestrel("bench", "questions", "--repeats", "3", *options).json["rows"]
    assert (row["correct"], row["total"]) == (16, 24)


def test_a_run_that_is_better_beyond_chance_passes(run):
    baseline = run(wrong="123456").json["run"]
    assert "better beyond chance" in run("--baseline", baseline).err


def test_a_minimum_score_is_inclusive_and_is_checked_on_resuming(kestrel, run):
    run("--min-score", "0.75", wrong="12")
    assert (
        "single scores 0.750 (6 of 8), which is below 0.8"
        in kestrel("bench", "resume", "--min-score", "0.8", code=1).err
    )
    for value in ("90", "nan", "-1"):
        assert "from 0 to 1" in run("--min-score", value, code=2).err


@pytest.mark.parametrize("gate", [("--min-score", "0"), ("--baseline", "a.json")])
def test_an_incomplete_run_never_passes(run, server, gate):
    run(save="a.json")
    assert "7 attempts still to make" in run(*gate, "--budget-tokens", "1", code=1).err
    server.script(fails(500))
    assert "1 attempt ended in an error" in run(*gate, code=1).err
    run(*gate)


def test_a_baseline_that_could_show_nothing_is_refused_before_any_call(run, server, write_store):
    report = run(save="a.json").json
    unfinished = run("--budget-tokens", "1").json["run"]
    Path("cut.json").write_text(json.dumps(report)[:200])
    Path("list.json").write_text("[]")
    Path("other.json").write_text('{"rows": []}')
    Path("empty.json").write_text(json.dumps(report | {"attempts": []}))
    calls_before = len(server.requests)
    reasons = {
        "missing.json": "not a file",
        "cut.json": "not valid JSON",
        "list.json": "not a JSON object",
        "other.json": "run: Field required",
        "empty.json": "no graded attempt",
        "ffffffffff": "There is no run",
        unfinished: "is the run that would be checked",
    }
    for baseline, reason in reasons.items():
        assert reason in run("--baseline", baseline, code=2).err
    assert "no variant that pairs" in run("--baseline", "a.json", "--model", "x", "--model", "y", code=2).err
    write_store("shop", [("Is this new?", "yes")])
    assert "none of this run's questions" in run("--baseline", "a.json", code=2).err
    assert len(server.requests) == calls_before


def test_questions_are_paired_by_what_they_ask(kestrel, run, write_store):
    run(save="a.json")
    write_store("shop", [("What does parcel 9 cost?", "$5"), QUESTIONS[2], QUESTIONS[1]])
    run(wrong="93", save="b.json")
    done = kestrel("bench", "diff", "a.json", "b.json", "--json")
    assert done.json["rows"][0]["worse"] == ["q2"]
    assert done.err.splitlines() == [
        "Not compared, because the question has changed: q1.",
        "Questions graded only in a.json: q4, q5, q6, q7, q8.",
        "There are too few questions for any change to be beyond chance: that takes 6.",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_of_release_0_6_is_a_baseline_however_it_was_saved(kestrel, tmp_path, encoding):
    baseline = tmp_path / "old.json"
    baseline.write_text(
        OLD_REPORT.read_text().replace('"outcome": "right"', '"outcome": "wrong"'), encoding, newline="\r\n"
    )
    options = ["--arch", "single", "--arch", "skills", "--case", "band-limit", "--repeats", "1", "--json"]
    done = kestrel("bench", "questions", *options, "--baseline", baseline)
    assert "single (rule-based): within chance (better on 1" in done.err
    assert f"Variants with no partner, in run {done.json['run']}: skills." in done.err
    assert "The transcript is not in the report" in kestrel("bench", "diff", baseline, done.json["run"]).out


def rows(*variants):
    """Each variant is its architecture and its model, and perhaps its prompt's name and content."""
    profiles = (
        dict(zip(("architecture", "model", "prompt", "prompt_digest"), text.split(), strict=False)) for text in variants
    )
    return [
        Row(VariantProfile(text, is_bot=text.startswith("bot"), **fields), 0, [])
        for text, fields in zip(variants, profiles, strict=True)
    ]


@pytest.mark.parametrize(
    ("before", "after", "pairs"),
    [
        (["single a"], ["bot b"], [(0, 0)]),
        (["single a", "skills a"], ["skills b", "single b"], [(1, 0), (0, 1)]),
        (["single a", "skills a"], ["single a", "router a"], [(0, 0)]),
        (["single a"], ["single b", "single a"], [(0, 1)]),
        (["single a", "single b"], ["skills a", "skills b"], [(0, 0), (1, 1)]),
        (["single a", "skills a"], ["single b", "single c"], []),
        (["single a p.md 1", "single a q.md 2"], ["single a q.md 3", "single a p.md 4"], [(1, 0), (0, 1)]),
        (["single a p.md 1"], ["single a new/p.md 2", "single a old/p.md 1"], [(0, 1)]),
        (["single a", "skills a", "bot x"], ["single b", "skills b", "bot x"], [(0, 0), (1, 1), (2, 2)]),
    ],
)
def test_rows_are_paired_by_what_their_variants_are(before, after, pairs):
    paired = pair_rows(rows(*before), rows(*after)).pairs
    assert [(before.index(old.variant), after.index(new.variant)) for old, new in paired] == pairs

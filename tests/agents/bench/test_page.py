"""A benchmark's HTML report: what it shows for each kind of run, and that it holds nothing but text."""

import json
from dataclasses import replace
from itertools import combinations
from random import Random
from typing import get_args

import pytest
from bs4 import BeautifulSoup

from kestrel.agents.bench.page import findings, labels
from kestrel.agents.bench.page.charts import ACCURACY, DOLLARS, TOKENS, Chart, Point, charts
from kestrel.agents.bench.page.document import as_html
from kestrel.agents.bench.page.grid import Grid
from kestrel.agents.bench.page.layout import NARROW, WIDE, lay_out
from kestrel.agents.bench.page.overview import Badge
from kestrel.agents.bench.reports import LETTERS
from kestrel.agents.bench.results import RunSummary
from kestrel.agents.overruling import overrule
from kestrel.transcripts.grading.diagnosis import FindingKind
from kestrel.transcripts.storage.session import Session
from kestrel.transcripts.values import Usage
from support.folders import write_files
from support.server import calls, fails, load, says

HOSTILE = '"></button></svg></style><script>alert(1)</script><img src=x> ![a](b) [c](d) \x1b[31m'


@pytest.fixture
def summary_of(new_runner):
    async def run(*arguments, **options):
        runner = await new_runner(*arguments, **options)
        await runner.run_trials(1)
        return RunSummary(runner.runs, runner.run)

    return run


@pytest.fixture
def page_of(workspace):
    return lambda summary: BeautifulSoup(as_html(summary, workspace.log), "html.parser")


def opened_by(cell, page):
    return page.find(id=cell["popovertarget"]).get_text()


async def test_each_cell_opens_its_dialogue_steps_verdict_and_findings(summary_of, page_of, server, tmp_path):
    server.script(says("ANSWER: 28.40"), calls(load("shipping")), says("It is $32.00.\n\nANSWER: 32.00"))
    page = page_of(await summary_of(("single", "skills")))
    assert page.h1.text.startswith("No winner")
    right, wrong = page.select(".attempts button")
    assert (right.text, wrong.text) == ("✓", "✗")
    for words in (
        "I'm a Silver member",
        "loaded shipping",
        "It is $32.00.",
        "not $32.00",
        "without the Silver discount",
    ):
        assert words in opened_by(wrong, page)
    assert "$32.00" not in opened_by(right, page)
    assert "No agent saw a policy that the answer needs" in page.text
    assert len(page.select("svg.wide .interval")) == 2
    assert not any(secret in str(page) for secret in (server.url, str(tmp_path)))


async def test_text_from_stores_models_and_servers_stays_text(summary_of, page_of, server, workspace, tmp_path):
    folder = workspace.folder = write_files(tmp_path / "shop", {"delivery.md": "Delivery costs $5."})
    (folder / "questions.jsonl").write_text(json.dumps({"id": HOSTILE, "question": HOSTILE, "answer": HOSTILE}))
    server.script(calls((HOSTILE, {"a": HOSTILE}), text=HOSTILE), says(HOSTILE), fails(500, HOSTILE))
    summary = await summary_of(("single", "skills"), (HOSTILE.lower(),))
    page = page_of(summary)
    assert not page.select("script, img, a, link, iframe, [src], [href]")
    assert "\x1b" not in str(page)
    assert [cell.text for cell in page.select(".attempts button")] == ["✓", "!"]
    assert "<script>alert(1)</script>" in page.select_one(".reply").text
    assert "This run is unfinished" in page.text


async def test_a_row_whose_cost_is_unknown_is_drawn_apart_and_never_at_zero(summary_of, workspace):
    summary = await summary_of(("single", "skills", "router"))
    usages = (Usage(100, 10, dollars=0.002), Usage(200, 10), Usage(unreported=True))
    for result, usage in zip(summary.results.values(), usages, strict=True):
        workspace.log.runs.record(summary.run.id, replace(result, usage=usage))
    in_dollars, in_tokens = charts(RunSummary(workspace.log.runs, summary.run))
    assert (in_dollars.x_axis, [point.x for point in in_dollars.points]) == (DOLLARS, [2, None, None])
    assert (in_tokens.x_axis, [point.x for point in in_tokens.points]) == (TOKENS, [110, 210, None])
    layout = lay_out(in_dollars, WIDE)
    assert [dot.x > layout.x_scale.end for [dot] in layout.series.values()] == [False, True, True]


@pytest.mark.parametrize("size", [WIDE, NARROW], ids=lambda size: size.name)
@pytest.mark.parametrize(("count", "spread"), [(1, 0), (6, 0), (13, 1), (26, 0), (26, 0.05), (52, 1)])
def test_every_point_has_a_label_and_no_two_collide(size, count, spread):
    random = Random(count)
    points = [
        Point(
            Badge(letter, 0, f"handoffs · model {letter}"),
            1 - spread * random.random(),
            1 - spread * random.random(),
            None,
        )
        for letter in LETTERS[:count]
    ]
    layout = lay_out(Chart("", "", DOLLARS, ACCURACY, points), size)
    boxes = [label.box for label in layout.labels]
    dots = [labels.point_box(dot.x, dot.y) for [dot] in layout.series.values()]
    assert len(boxes) == count
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert not any(box.overlaps(dot) for box in boxes for dot in dots)


async def test_a_run_with_no_attempt_an_overruled_one_and_a_deleted_one(new_runner, page_of, workspace):
    runner = await new_runner(("single", "skills"))
    assert "No attempt" in page_of(RunSummary(runner.runs, runner.run)).h1.text
    await runner.run_trials(1)
    first, second = runner.runs.results(runner.run.id)
    overrule(Session.resume(workspace.log, first.session), "wrong", note="Too curt")
    workspace.log.sessions.delete(second.session)
    page = page_of(RunSummary(runner.runs, runner.run))
    overruled, deleted = page.select(".attempts button")
    assert overruled.text == "✗"
    assert "Too curt" in opened_by(overruled, page)
    assert "no transcript" in opened_by(deleted, page)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"kind": "sweep", "vary": "policies", "levels": (0, 5)}, "Right answers, by irrelevant policies"),
        ({"kind": "coding", "questions": ("kestrel.py",)}, "0 of 60 hidden tests pass"),
        ({"questions": ("scenario:opened-camera",), "customer_model": "offline"}, "Expected:"),
    ],
)
async def test_sweeps_the_coding_task_and_scenarios_have_pages(summary_of, page_of, fields, words):
    assert words in page_of(await summary_of(("single", "skills"), **fields)).text


async def test_each_transcript_has_its_own_store_when_a_run_has_several(summary_of, workspace):
    summary = await summary_of(("single", "skills"), kind="sweep", vary="policies", levels=(0, 5))
    grid = Grid(summary, workspace.log)
    results = summary.results.values()
    shown = [grid.dialogue(result).turns for result in results]
    assert shown == [[state.latest for state in workspace.log.turns(result.session)] for result in results]
    assert sorted(len(turn.policies) for [turn] in shown) == [3, 3, 8, 8]


async def test_a_key_in_a_policy_is_masked_in_every_transcript(summary_of, workspace, tmp_path):
    key = "sk-proj-" + "a1B2c3D4" * 6
    files = {"delivery.md": f"Delivery costs $5. Use {key}.", "questions.csv": "id,question,answer\nq,Delivery?,$5"}
    workspace.folder = write_files(tmp_path / "shop", files)
    summary = await summary_of(("single", "skills"), ("q",))
    secrets = Grid(summary, workspace.log).secrets
    stores = [secrets.events(workspace.log.events(result.session))[0] for result in summary.results.values()]
    assert [store.policies[0].text for store in stores] == ["Delivery costs $5. Use [key]."] * 2


def test_the_offline_model_shows_no_answers_and_the_hasty_one_names_no_winner(kestrel, tmp_path):
    run = ("bench", "questions", "--case", "silver-remote", "--scenario", "opened-camera", "--repeats", "1")
    kestrel(*run)
    kestrel("bench", "report", "-o", str(tmp_path / "Report.HTML"))
    text = BeautifulSoup((tmp_path / "Report.HTML").read_text(), "html.parser").body.text
    assert "nothing about right answers" in text
    assert not any(words in text for words in ("✓", "✗", "Score", "The policy gives", "What went wrong"))

    kestrel(*run, "--model", "offline/hasty")
    page = BeautifulSoup(kestrel("bench", "report", "--format", "html").out, "html.parser")
    assert page.select(".attempts .wrong")
    assert not page.select(".interval")
    assert all("rule-based illustration" in part.text for part in page.select("h1, article header"))
    assert not any(words in page.text for words in ("winner", "most accurate", "the leader"))


def test_every_kind_of_finding_has_plain_words():
    assert set(get_args(FindingKind)) <= set(findings.TITLES)

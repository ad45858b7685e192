import asyncio
import csv
import json
import signal
import subprocess
import sys
import threading
import time
from importlib.metadata import version
from itertools import count

import pytest

from kestrel.agents import prompts
from kestrel.agents.bench import export, reports
from kestrel.agents.bench.plan import BenchError
from kestrel.agents.bench.plot import Point, scatter_plot
from kestrel.agents.bench.results import RunSummary
from kestrel.agents.bench.runner import Budget, Runner
from kestrel.policies import filler
from kestrel.policies.supply.cases import STANDARD_CASES
from kestrel.policies.supply.store import kestrel_supply
from kestrel.transcripts.requests import estimate_tokens
from support.reading import dialogue, text_of, tools_of, until
from support.server import by_rule, calls, fails, says, transfer

SIXTEEN = tuple(case.id for case in STANDARD_CASES)


async def test_each_request_follows_the_experiments_method(server, bench, workspace):
    report = await bench(questions=("then-gold",), repeats=2)
    assert [(request["temperature"], request["seed"], request["max_tokens"]) for request in server.requests] == [
        *[(0, 42, 2048)] * 2,
        *[(0, 43, 2048)] * 2,
    ]
    assert all("ANSWER: <number>" in text_of(request) and not tools_of(request) for request in server.requests)
    [row] = report["rows"]
    assert (row["correct"], row["total"], row["by_needs"], row["mean_calls"]) == (2, 2, {"follow-up": [2, 2]}, 2)
    assert row["mean_tokens"] == sum(map(sum, server.counts)) / 2 == row["tokens_per_right"]
    assert (workspace.log.sessions.search(), len(workspace.log.sessions.of_kind("attempt"))) == ([], 2)


@pytest.mark.parametrize(
    ("step", "outcome", "findings"),
    [
        (says("So:\n**ANSWER: $28.404**"), "right", []),
        (says("ANSWER: 28.41"), "wrong", ["miscalculated"]),
        (says("ANSWER: 32"), "wrong", ["missed_rule"]),
        (says("The fee is $28.40."), "right", ["no_answer_line"]),
        (says("ANSWER: 28.40", finish="length"), "wrong", ["cut_off"]),
        (says(" "), "wrong", []),
        (fails(500), "error", []),
        (says("Let me", finish="abort"), "error", []),
        (says("ANSWER: 28.40", finish=None), "error", []),
    ],
)
async def test_how_an_attempt_is_graded(server, bench, step, outcome, findings):
    server.script(step)
    report = await bench()
    [attempt] = report["attempts"]
    [row] = report["rows"]
    assert (attempt["outcome"], attempt["findings"]) == (outcome, findings)
    assert (row["correct"], row["total"], row["errors"]) == (outcome == "right", outcome != "error", outcome == "error")


@pytest.mark.parametrize(("missed", "verdict"), [(5, "too close to call"), (6, "single is the most accurate")])
async def test_a_winner_is_named_only_on_enough_questions_however_many_repeats(server, bench, missed, verdict):
    hard = [case.messages[0] for case in STANDARD_CASES[:missed]]
    server.improvise = lambda body: (
        says("ANSWER: 0") if tools_of(body) and dialogue(body)[0][1] in hard else by_rule(body)
    )
    report = await bench(("skills", "single"), SIXTEEN[:7], repeats=2)
    assert verdict in " ".join(report["conclusions"])
    assert report["rows"][0]["pass_k"]["2"] == pytest.approx(1 - missed / 7)


async def test_a_run_resumes_with_only_what_was_stopped_or_failed(server, new_runner):
    server.script(says("ANSWER: 11.25"), fails(500), server.stalls("The"))
    first = await new_runner(questions=SIXTEEN[:4])
    working = asyncio.create_task(first.run_trials(1))
    await until(lambda: not server.steps)
    with pytest.raises(BenchError, match="another Kestrel"):
        await Runner(first.bench, first.run, Budget()).run_trials(1)
    working.cancel()
    await asyncio.wait([working])
    await Runner(first.bench, first.run, Budget()).run_trials(2)
    asked = sorted(dialogue(request)[0][1] for request in server.requests[3:])
    assert asked == sorted(case.messages[0] for case in STANDARD_CASES[1:4])
    summary = RunSummary(first.runs, first.run)
    assert (summary.graded_count, summary.rows[0].errors, summary.spent.total > summary.rows[0].usage.total) == (
        4,
        0,
        True,
    )


async def test_a_run_that_is_cancelled_at_any_moment_ends_its_turns_and_resumes(new_runner, workspace):
    first = await new_runner(questions=SIXTEEN[:2])
    for rounds in count(1):
        working = asyncio.create_task(Runner(first.bench, first.run, Budget()).run_trials(2))
        for _ in range(rounds):
            await asyncio.sleep(0)
        if not working.cancel():
            break
        await asyncio.wait([working])
    results = first.runs.results(first.run.id)
    assert sorted(result.trial.question for result in results if result.graded) == sorted(SIXTEEN[:2])
    last_turns = (workspace.log.turns(entry.id)[-1].latest for entry in workspace.log.sessions.of_kind("attempt"))
    assert {turn.stop for turn in last_turns} == {"cancelled", "answered"}


async def test_a_cached_run_spends_nothing_wherever_it_is_cancelled(new_runner):
    await (await new_runner(cache=True)).run_trials(1)
    for rounds in count(1):
        runner = await new_runner(cache=True)
        working = asyncio.create_task(runner.run_trials(1))
        for _ in range(rounds):
            await asyncio.sleep(0)
        was_running = working.cancel()
        await asyncio.wait([working])
        assert runner.spent.total == 0
        if not was_running:
            break


async def test_attempts_run_at_once(server, new_runner):
    four = threading.Barrier(4)
    server.script(*(says("ANSWER: 1", hold=four) for _ in range(4)))
    await (await new_runner(questions=SIXTEEN[:6])).run_trials(4)
    assert (len(server.requests), server.most_at_once) == (6, 4)


async def test_a_budget_stops_a_run_within_one_attempt_however_many_could_run_at_once(server, new_runner):
    runner = await new_runner(questions=SIXTEEN[:12], budget=Budget(tokens=12_000))
    await runner.attempt(next(runner.bench.plan.trials()))
    await runner.run_trials(12)
    assert (12_000 <= runner.spent.total < 12_000 + runner.attempt_cost.total, runner.stop_reason) == (
        True,
        "The budget is spent.",
    )


async def test_a_run_gives_up_on_a_server_that_only_fails(server, bench):
    server.improvise = lambda body: fails(500, "down")
    report = await bench(questions=SIXTEEN[:12], repeats=3)
    assert (report["rows"][0]["errors"], report["rows"][0]["total"]) == (20, 0)


async def test_the_cache_answers_the_same_repeat_of_the_same_request_and_no_other(server, bench, workspace):
    workspace.start().model.takes_seed = False
    first = await bench(("subagents",), cache=True)
    call_count = len(server.requests)
    again = await bench(("subagents",), cache=True, repeats=2)
    assert (len(server.requests), [attempt["cached_calls"] for attempt in again["attempts"]]) == (
        2 * call_count,
        [call_count, 0],
    )
    assert (again["rows"][0]["correct"], again["attempts"][0]["input_tokens"]) == (
        2,
        first["attempts"][0]["input_tokens"],
    )
    assert again["spent"]["tokens"] == first["spent"]["tokens"]
    for change in ({"cache": False}, {"max_tokens": 99}, {"temperature": 1}):
        assert (await bench(("subagents",), **{"cache": True} | change))["attempts"][0]["cached_calls"] == 0
    workspace.model = "another"
    assert (await bench(("subagents",), cache=True))["attempts"][0]["cached_calls"] == 0


async def test_the_cache_keeps_no_empty_reply(server, bench):
    server.script(says(" "))
    attempts = [(await bench(cache=True))["attempts"][0] for _ in range(3)]
    assert [(attempt["outcome"], attempt["cached_calls"]) for attempt in attempts] == [
        ("wrong", 0),
        ("right", 0),
        ("right", 1),
    ]


async def test_the_answer_line_is_the_last_thing_that_a_prompt_asks_for(server, bench, arch):
    await bench((arch,))
    assert all(request["messages"][0]["content"].endswith(prompts.ANSWER_LINE) for request in server.requests)


def refusing_a_temperature(body):
    refusal = fails(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    return refusal if "temperature" in body else by_rule(body)


async def test_a_default_temperature_that_is_refused_is_dropped_once_and_reported(server, new_runner):
    server.improvise = refusing_a_temperature
    runner = await new_runner(questions=SIXTEEN[:4])
    await runner.run_trials(1)
    summary = RunSummary(runner.runs, runner.run)
    assert (summary.graded_count, summary.rows[0].errors, len(server.requests)) == (4, 0, 5)
    assert "it refused temperature 0" in " ".join(reports.heading(summary))


async def test_a_temperature_that_the_user_gave_is_never_dropped(server, bench):
    server.improvise = refusing_a_temperature
    report = await bench(temperature=0.5, temperature_required=True)
    assert (report["rows"][0]["errors"], report["settings"]["temperature"]) == (1, 0.5)


async def test_a_report_counts_repairs(server, bench):
    server.script(says('<tool_call>{"name": "Load_Skill", "arguments": {"name": "shipping"}}</tool_call>'))
    assert (await bench(("skills",)))["rows"][0]["repairs"] == {"call_in_text": 1, "tool_name": 1}


async def test_a_scenario_is_graded_on_its_end_state(server, bench):
    report = await bench(("skills",), ("scenario:opened-camera",), customer_model="offline")
    assert report["rows"][0]["by_needs"] == {"scenario": [1, 1]}
    assert any("process_refund" in tools_of(request) for request in server.requests)


async def test_a_sweep_marks_where_the_cheapest_changes(server, bench):
    report = await bench(("single", "subagents"), SIXTEEN[:1], kind="sweep", vary="size", levels=(0, 3000))
    assert [(row["level"], row["correct"]) for row in report["rows"]] == [(0, 1), (0, 1), (3000, 1), (3000, 1)]
    assert report["conclusions"] == [
        "The fewest tokens (*): single gives way to subagents between 0 and 3,000 tokens a policy.",
        "Verdicts: 4 by the answer line.",
    ]


def test_filler_has_no_figure_and_leaves_every_rule_as_it_was():
    store = kestrel_supply()
    longer = filler.with_longer_policies(store, 2000, estimate_tokens)
    more = filler.with_more_policies(store, filler.MAX_FILLER_POLICIES)
    assert all(2000 <= estimate_tokens(policy.text) < 2200 for policy in longer.policies)
    assert len(set(more.teams)) == 3 + filler.MAX_FILLER_POLICIES
    for bigger in (longer, more):
        assert all(bigger.sections[id] == section for id, section in store.sections.items())
        new_sections = [section for id, section in bigger.sections.items() if id not in store.sections]
        added = " ".join(section.text.partition("\n")[2] for section in new_sections)
        assert not any(character in added for character in "0123456789$%")


async def test_text_from_outside_stays_text_in_every_report(server, new_runner, workspace, tmp_path):
    folder = tmp_path / "=SUM(A1) <b>|"
    folder.mkdir()
    (folder / "a.md").write_text("# A\n\nYes.")
    (folder / "questions.csv").write_text(
        "question,answer\nIs it so?,yes\nWho?,the mayor\nHow many months?,24\nHow much?,$5\n"
    )
    workspace.folder = folder
    server.script(
        says("Yes, it is."), says("Someone."), says("Not 24.\nANSWER: 12"), calls(transfer("x")), says("ANSWER: 5")
    )
    runner = await new_runner(questions=tuple(case.id for case in workspace.store.cases))
    await runner.run_trials(1)
    summary = RunSummary(runner.runs, runner.run)
    lines = list(csv.DictReader(export.as_csv(summary).splitlines()))
    assert [(line["outcome"], line["store"]) for line in lines] == [
        (outcome, "'=SUM(A1) <b>|") for outcome in ("right", "unclear", "wrong", "right")
    ]
    assert "\\<b\\>\\|" in export.as_markdown(summary)
    for write in export.WRITERS.values():
        assert all(words in write(summary) for words in ("test-model", "temperature", version("kestrel-sim")))
        assert not any(words in write(summary) for words in (server.url, str(tmp_path)))


def test_the_offline_model_shows_costs_and_names_no_winner(kestrel, tmp_path):
    done = kestrel("bench", "questions", "--case", "band-limit", "--repeats", "1")
    assert all(words in done.out for words in ("rule-based", "handoffs:wording=study", "Calls, against tokens"))
    assert not any(words in done.out for words in ("1/1", "most accurate", "pass^"))
    assert "5 attempts to make, at roughly" in done.err
    assert "cannot write code" in kestrel("bench", "coding", "--arch", "single", "--repeats", "1").out
    coding, questions = kestrel("bench", "runs", "--json").json
    kestrel("bench", "report", questions["run"][:6], "-o", tmp_path / "report.MD")
    assert "| B skills |" in (tmp_path / "report.MD").read_text()
    kestrel("bench", "delete", questions["run"])
    assert b"exactly 5 kg to zone 2" not in (tmp_path / "kestrel" / "sessions.db").read_bytes()
    assert kestrel("bench", "report", "--json").json["run"] == coding["run"]


def test_the_same_command_takes_up_a_run_that_was_killed(kestrel, server):
    command = ["bench", "questions", "--arch", "single", "--count", "4", "--repeats", "1", "--concurrency", "1"]
    command += ["--base-url", server.url, "--json"]
    server.script(says("ANSWER: -1"), server.stalls("The"))
    with subprocess.Popen([sys.executable, "-m", "kestrel.tui", *command], stderr=subprocess.DEVNULL) as process:
        while server.steps and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGKILL)
    done = kestrel(*command)
    first = json.dumps(server.requests[0])
    assert ("1 done and" in done.err, done.json["graded"], json.dumps(server.requests).count(first)) == (True, 4, 1)
    server.pages["/v1/models"] = {"data": [{"id": "another"}]}
    assert "had another model" in kestrel("bench", "resume", code=2).err


@pytest.mark.parametrize("answered", [0, 1])
async def test_an_architecture_that_the_server_failed_neither_leads_nor_is_beaten(server, bench, answered):
    def improvise(body):
        if "load_skill" in tools_of(body) and dialogue(body)[0][1] not in [
            c.messages[0] for c in STANDARD_CASES[:answered]
        ]:
            return fails(400)
        return says("ANSWER: 0") if "transfer_to" in tools_of(body) else by_rule(body)

    server.improvise = improvise
    conclusions = (await bench(("skills", "handoffs", "single"), SIXTEEN[:6]))["conclusions"]
    assert "single against handoffs: ahead (better on 6 questions and worse on 0, p = 0.031)." in conclusions
    assert "No winner: they were not all graded on the same questions." in conclusions


async def test_a_sweep_compares_tokens_only_on_the_same_questions(server, bench):
    server.script(says("ANSWER: 1"), says("ANSWER: 1"), fails(400))
    report = await bench(("single", "pair"), SIXTEEN[:2], kind="sweep", vary="policies", levels=(0, 2))
    assert report["conclusions"][0].endswith("at every level compared.")
    assert report["conclusions"][1].startswith("Not compared at 2 irrelevant policies")


async def test_a_models_customer_has_the_runs_settings_and_a_failed_scenario_says_why(server, bench):
    server.improvise = lambda body: says("Noted." if body["model"] == "test-model" else "Hello again.")
    report = await bench(questions=("scenario:first-parcel",), customer_model="customer", cache=True)
    assert {(request["model"], request["temperature"], request["seed"]) for request in server.requests} == {
        ("test-model", 0, 42),
        ("customer", 0, 42),
    }
    assert report["rows"][0]["findings"] == {"fact_not_asked": 1}


def test_a_plot_hides_no_point_and_flags_a_level():
    drawn = scatter_plot("T", [Point(10, 4, "A"), Point(10, 4, "B"), Point(5, 2, "C")], str, flagged_x=[5]).splitlines()
    assert (drawn[1][-2:], drawn[6].index("C"), drawn[-2].index("▲")) == ("AB", 40, 40)


async def test_a_budget_in_dollars_counts_the_customers_model_too(server, new_runner, workspace, configure):
    workspace.config = configure(f"""
        [profiles.priced]
        base_url = "{server.url}"
        prices = {{ input = 1000, output = 1000 }}
    """)
    workspace.model, workspace.base_url = "priced/agent", None
    server.improvise = lambda body: says("Hello again.")
    scenario = ("scenario:first-parcel",)
    runner = await new_runner(
        questions=scenario, repeats=3, customer_model="priced/customer", budget=Budget(dollars=0.01)
    )
    await runner.run_trials(1)
    assert (runner.finished, runner.spent.dollars) == (1, pytest.approx(sum(map(sum, server.counts)) / 1000))

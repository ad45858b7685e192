import asyncio
import csv
import json
import threading

import pytest

from kestrel.agents.bench.export import WRITERS
from kestrel.agents.bench.results import RunSummary
from kestrel.agents.endpoint import Endpoint
from support.bot import Bot, responds
from support.reading import text_of, until
from support.server import Server, fails, says

ONCE = ("bench", "questions", "--repeats", "1")
ONE_CASE = (*ONCE, "--arch", "single", "--case", "silver-remote")
FEE = [("What does delivery cost?", "$5")]


@pytest.fixture
def second_server(server):
    second = Server()
    yield second
    second.stop()


def test_every_combination_runs_on_the_first_stores_questions(kestrel, server, write_store, tmp_path):
    write_store("old", FEE)
    write_store("new", [("What does delivery cost?", "$6"), ("Is this asked?", "no")], "Delivery costs $6.")
    (tmp_path / "brief.md").write_text("Be brief.")
    (tmp_path / "kind.md").write_text("Be kind.")
    server.improvise = lambda body: says("ANSWER: 6" if "costs $6" in text_of(body) else "ANSWER: 5")
    options = ["--model", "a", "--model", "b", "--prompt", "brief.md", "--prompt", "kind.md", "--store", "old"]
    report = kestrel(*ONCE, "--arch", "single", *options, "--store", "new", "--base-url", server.url, "--json").json

    parts = [(model, prompt, store) for model in "ab" for prompt in ("brief.md", "kind.md") for store in ("old", "new")]
    assert [(row["variant"], row["model"], row["architecture"], row["correct"]) for row in report["rows"]] == [
        (" · ".join(names), names[0], "single", 1) for names in parts
    ]
    assert [(variant["model"], variant["prompt"], variant["folder"]) for variant in report["variants"]] == parts
    assert [attempt["expected"] for attempt in report["attempts"][:2]] == ["$5.00", "$6.00"]
    assert sum("Be kind." in text_of(request) for request in server.requests) == len(server.requests) / 2 == 4
    assert str(tmp_path) not in json.dumps(report)
    lines = csv.DictReader(kestrel("bench", "report", "--format", "csv").out.splitlines())
    assert [(line["model"], line["store"]) for line in lines] == [(model, store) for model, _, store in parts]


@pytest.mark.parametrize("changed", ["kind.md", "new/delivery.md"])
def test_a_run_resumes_unless_a_prompt_or_any_store_has_changed(kestrel, write_store, tmp_path, changed):
    write_store("old", FEE)
    write_store("new", FEE)
    (tmp_path / "kind.md").write_text("Be kind.")
    options = ["--arch", "single", "--prompt", "kind.md", "--store", "old", "--store", "new"]
    assert kestrel(*ONCE, *options, "--budget-tokens", "1", "--json").json["graded"] == 1
    original = (tmp_path / changed).read_text()
    (tmp_path / changed).write_text(original + " Always.")
    assert "had other policies, prompts" in kestrel("bench", "resume", code=2).err
    (tmp_path / changed).write_text(original)
    assert kestrel("bench", "resume", "--json").json["graded"] == 2


def test_a_store_that_lacks_a_scenarios_customer_is_refused_before_the_run(kestrel, write_store):
    kestrel("init", "bikes")
    write_store("plain", FEE)
    options = ["--store", "bikes", "--store", "plain", "--trust", "--scenario", "all"]
    assert "'plain' has no customers" in kestrel(*ONCE, *options, code=2).err


def test_each_store_grades_a_shared_scenario_by_its_own_ending(kestrel, tmp_path):
    for name in ("old", "new"):
        kestrel("init", tmp_path / name)
    scenario = tmp_path / "new" / "scenarios" / "price-of-a-tour.toml"
    scenario.write_text(scenario.read_text().replace("78.20", "80.50"))
    options = ["--store", tmp_path / "old", "--store", tmp_path / "new", "--trust", "--scenario", scenario.stem]
    old, new = kestrel(*ONCE, "--arch", "single", *options, "--json").json["attempts"]
    assert ("78.20" in old["expected"], "80.50" in new["expected"]) == (True, True)


def test_a_mixed_run_is_not_offline_and_ranks_only_its_language_models(kestrel, server):
    server.improvise = lambda body: says("ANSWER: 0")
    models = ["--model", "offline", "--model", "a", "--model", "b", "--base-url", server.url]
    report = kestrel(*ONCE, "--arch", "single", "--count", "6", *models, "--json").json
    assert (report["rule_based"], report["model"]) == (False, "offline, a, b")
    assert [(row["rule_based"], bool(row["interval"])) for row in report["rows"]] == [
        (True, False),
        *[(False, True)] * 2,
    ]
    assert [sentence.split(":")[0] for sentence in report["conclusions"] if "against" in sentence] == ["a against b"]
    shown = kestrel("bench", "report").out
    assert ("A offline (rule-based)" in shown, "6/6" in shown) == (True, False)


@pytest.mark.parametrize(
    ("options", "model", "code"),
    [
        (["--reader", "judge"], "offline, read by judge", 0),
        # The test's server plays a customer badly, which makes that attempt an error.
        (["--scenario", "first-parcel", "--customer-model", "actor"], "offline, customers by actor", 1),
        (["--arch", "managed_crew:manager=boss"], "offline, boss with rules", 0),
    ],
)
def test_a_run_with_any_language_model_says_so(kestrel, server, options, model, code):
    report = kestrel(*ONE_CASE, "--model", "offline", "--base-url", server.url, *options, "--json", code=code).json
    assert (report["rule_based"], report["model"], report["rows"][0]["rule_based"]) == (False, model, True)
    assert kestrel("bench", "resume", "--json", code=code).json["model"] == model


def test_where_prices_differ_the_cheapest_goes_by_dollars(kestrel, server, configure):
    profiles = {"dear": 100, "cheap": 1}
    configure(
        "\n".join(
            f'[profiles.{name}]\nbase_url = "{server.url}"\nprices = {{ input = {price}, output = {price} }}'
            for name, price in profiles.items()
        )
    )
    server.improvise = lambda body: says("Well, " * 200 * (body["model"] == "wordy") + "\nANSWER: 28.40")
    report = kestrel(*ONE_CASE, "--model", "dear/terse", "--model", "cheap/wordy", "--json").json
    assert report["rows"][0]["mean_tokens"] < report["rows"][1]["mean_tokens"]
    assert "cheap/wordy costs the least" in report["conclusions"][0]
    assert "against dollars" in kestrel("bench", "report").out


@pytest.fixture
def acme(server, configure):
    """The bot Acme, which is right about `silver-remote` and reports no tokens, beside the model `priced/a`."""
    bot = Bot()
    configure(f"""
        [profiles.priced]
        base_url = "{server.url}"
        prices = {{ input = 1000, output = 1000 }}
        [bots.acme]
        url = "{bot.url}"
        body = {{ q = "{{{{message}}}}" }}
        reply = "text"
    """)
    yield bot
    bot.stop()


def test_a_bot_that_reports_no_tokens_is_never_the_cheapest(kestrel, acme):
    done = kestrel(*ONE_CASE, "--model", "priced/a", "--bot", "acme", "--json")
    bot_row = done.json["rows"][1]
    assert (bot_row["variant"], bot_row["correct"], len(acme.bodies)) == ("acme (bot)", 1, 1)
    unknown = [bot_row["mean_tokens"], bot_row["tokens_per_right"], done.json["attempts"][1]["input_tokens"]]
    assert unknown == [None] * 3
    assert done.json["conclusions"][0] == "No winner on accuracy."  # Neither is known to be the cheaper.
    assert acme.url not in done.out
    shown = kestrel("bench", "report").out
    plot = [line for line in shown.splitlines() if "┤" in line or "│" in line]
    assert ("unknown" in shown, "A" in "".join(plot), "B" in "".join(plot)) == (True, True, False)


def test_a_budget_counts_what_it_can_beside_a_bot_and_the_run_resumes(kestrel, acme, home):
    options = ["--model", "priced/a", "--bot", "acme", "--repeats", "9", "--concurrency", "1", "--json"]
    done = kestrel(*ONE_CASE, *options, "--budget-dollars", "5")
    assert ("cannot count what acme (bot) costs" in done.err, "budget is spent" in done.err) == (True, True)
    assert kestrel("bench", "resume", "--json").json["graded"] == 18
    config = home / "config.toml"
    config.write_text(config.read_text().replace("q =", "query ="))
    assert "bot settings" in kestrel("bench", "resume", code=2).err


def test_a_bot_alone_is_sent_nothing_but_its_question(kestrel, acme):
    acme.usual = responds({"choices": [{"message": {"content": "The fee is $28.40."}, "finish_reason": "stop"}]})
    options = ["--arch", "none", "--bot", "a", "--base-url", acme.url, "--budget-dollars", "1", "--json"]
    report = kestrel(*ONCE, "--case", "silver-remote", *options).json
    assert (report["model"], report["rule_based"], report["graded"], len(acme.bodies)) == ("a", False, 1, 1)


def test_the_hasty_model_shows_its_mistakes_as_an_illustration_with_no_winner(kestrel):
    shown = kestrel(*ONCE, "--arch", "single", "--arch", "handoffs", "--model", "offline/hasty").out
    assert ("16/16" in shown, "unseen policy" in shown) == (True, True)
    assert not any(words in shown for words in ("most accurate", "ahead", "fewest", "95%"))
    for format in WRITERS:
        assert "rule-based illustration" in kestrel("bench", "report", "--format", format).out


def endpoints_at(*servers):
    return tuple(Endpoint(f"model-{number}", server.url).to_json() for number, server in enumerate(servers))


async def test_a_slow_server_does_not_hold_up_another(server, second_server, new_runner):
    release = threading.Barrier(2)
    server.script(says("ANSWER: 1", hold=release))
    runner = await new_runner(questions=("s0-1", "s0-2", "s0-3"), endpoints=endpoints_at(server, second_server))
    running = asyncio.create_task(runner.run_trials(1))
    await until(lambda: runner.finished == 3 and server.requests)
    assert (len(server.requests), len(second_server.requests)) == (1, 3)
    await asyncio.to_thread(release.wait)
    await running


async def test_a_server_that_only_fails_does_not_stop_another(server, second_server, new_runner):
    server.improvise = lambda body: fails(500)
    runner = await new_runner(repeats=25, endpoints=endpoints_at(server, second_server))
    await runner.run_trials(1)
    rows = RunSummary(runner.runs, runner.run).rows
    assert [(row.errors, len(row.graded)) for row in rows] == [(20, 0), (0, 25)]

"""Every combination of architectures, models, prompts and stores, on `compare` and `simulate`."""

import json

import pytest

from support import QUESTION
from support.folders import write_files
from support.server import says

HASTY = "offline/hasty"


def values(turns, key="variant"):
    return [turn[key] for turn in turns]


def system_prompts(server):
    return [request["messages"][0]["content"] for request in server.requests]


@pytest.fixture
def stores(tmp_path):
    """Two versions of one store, in folders of one name."""

    def version(folder, price):
        files = {
            "store.toml": 'name = "Quay Cycles"',
            "policies/hire.md": f"# Prices\nA tandem is ${price} a day.",
            "questions.csv": f"id,question,answer\ntandem,How much is a tandem for a day?,${price}",
            "questions.jsonl": json.dumps({"id": "then", "messages": ["Hello", "A tandem?"], "answer": f"${price}"}),
        }
        return write_files(tmp_path / folder / "shop", files)

    return version("old", 30), version("new", 35)


def test_every_combination_runs_and_labels_have_only_what_differs(kestrel, server):
    models = ["--model", "small", "--model", "large", "--model", "small", "--base-url", server.url]
    turns = kestrel("compare", QUESTION, "--arch", "single", "--arch", "skills", *models, "--json").json
    assert values(turns) == ["single · small", "single · large", "skills · small", "skills · large"]
    assert values(turns, "model") == ["small", "large"] * 2
    assert values(kestrel("compare", QUESTION, "--arch", "single", *models, "--json").json) == ["small", "large"]
    assert values(kestrel("compare", QUESTION, "--arch", "single", "--json").json) == ["single"]


def test_the_offline_model_can_be_compared_with_a_servers_and_the_run_is_not_called_offline(kestrel, server):
    options = ["--arch", "single", "--model", "offline", "--model", "m", "--base-url", server.url]
    turns = kestrel("compare", QUESTION, *options, "--json").json
    assert values(turns, "rule_based") == [True, False]
    assert [request["model"] for request in server.requests] == ["m"]
    assert "offline (rule-based), m ·" in kestrel("compare", QUESTION, *options).err


def test_a_team_in_which_one_agent_calls_a_server_is_not_rule_based(kestrel, server):
    options = ["--arch", "managed-crew:manager=m", "--model", "offline", "--base-url", server.url]
    [turn] = kestrel("compare", QUESTION, *options, "--json").json
    assert server.requests
    assert (turn["model"], turn["rule_based"]) == ("m with rules", False)


def test_each_prompt_replaces_the_stores_and_stays_with_its_lane(kestrel, server, tmp_path):
    write_files(tmp_path, {"curt.md": "\ufeffBe curt.\r\n", "warm.md": "Be warm."})
    model = ["--model", "m", "--base-url", server.url]
    prompts = ["--prompt", "own", "--prompt", tmp_path / "curt.md", "--prompt", tmp_path / "warm.md"]
    turns = kestrel("compare", "hi", "--arch", "single", *prompts, *model, "--json").json
    assert values(turns) == ["own prompt", "curt.md", "warm.md"]
    assert sorted(("Be curt." in text, "Be warm." in text) for text in system_prompts(server)) == [
        (False, False),
        (False, True),
        (True, False),
    ]
    assert kestrel("ask", "thanks", "--session", turns[1]["session"], "--json").json["variant"] == "single"
    assert "Be curt." in system_prompts(server)[-1]


def test_each_store_is_graded_by_its_own_answer_to_the_same_question(kestrel, server, stores):
    server.script(says("It is $30."), says("It is $30."))
    old, new = stores
    options = ["--arch", "single", "--model", "m", "--base-url", server.url, "--store", old, "--store", new]
    turns = kestrel("compare", "How much is a  tandem for a day?", *options, "--json").json
    assert [(turn["variant"], turn["verdict"]) for turn in turns] == [("old/shop", "right"), ("new/shop", "wrong")]
    [entry] = kestrel("sessions", "--json").json
    sentence = "new/shop gave $30.00, as old/shop did, but in its store the right answer is $35.00."
    assert sentence in kestrel("show", entry["session"]).out


def test_two_stores_that_are_each_right_are_not_said_to_agree(kestrel, server, stores):
    server.script(says("It is $30.", to="$30 a day"), says("It is $35.", to="$35 a day"))
    old, new = stores
    options = ["--arch", "single", "--model", "m", "--base-url", server.url, "--store", old, "--store", new]
    sentence = "new/shop parted from old/shop with $35.00 against $30.00, and each is right for its own store."
    assert kestrel("compare", "--case", "tandem", *options).out.startswith(sentence)


def test_a_follow_up_that_is_rerun_in_a_new_store_is_graded_by_the_new_answer(kestrel, server, stores):
    server.script(says("Hello."), says("It is $30."), says("Hello."), says("It is $35."))
    old, new = stores
    asked = kestrel("ask", "--case", "then", "--store", old, "--model", "m", "--base-url", server.url, "--json")
    last = kestrel("rerun", asked.json["session"], "--store", new, "--json").json["turns"][-1]
    assert (last["original"]["verdict"], last["rerun"]["verdict"]) == ("right", "right")


def test_offline_agents_say_if_a_server_played_their_customer_or_managed_them(kestrel, server):
    options = ["--model", "offline", "--base-url", server.url]
    played = kestrel("simulate", "opened-camera", *options, "--customer-model", "m")
    assert "offline (rule-based) with a language model as customer" in played.err
    rerun = kestrel("rerun", "missed-handoff", "skills", *options, "--arch", "managed-crew:manager=m")
    assert "m with rules ·" in rerun.err


def test_comparing_other_models_leaves_the_session_on_its_own(kestrel, server):
    session = kestrel("ask", QUESTION, "--json").json["session"]
    kestrel("compare", "--session", session, "--arch", "single", "--model", "m", "--base-url", server.url)
    assert kestrel("ask", "and for Gold?", "--session", session, "--json").json["model"] == "offline"


def test_a_missing_prompt_is_named_before_anything_is_saved(kestrel):
    assert "nowhere.md" in kestrel("compare", "hi", "--prompt", "nowhere.md", code=2).err
    assert kestrel("sessions", "--json").json == []


def test_a_scenario_is_played_against_every_variant(kestrel):
    options = ["--arch", "single", "--arch", "handoffs", "--model", "offline", "--model", HASTY]
    results = kestrel("simulate", "opened-camera", *options, "--json").json
    assert values(results)[1:3] == [f"single · {HASTY}", "handoffs · offline"]
    assert values(results, "model") == ["offline", HASTY] * 2


@pytest.mark.parametrize("command", [["ask", "hi"], ["doctor"], []])
def test_a_command_that_takes_one_model_refuses_two(kestrel, command):
    assert "takes one --model" in kestrel(*command, "--model", "offline", "--model=local", code=2).err


@pytest.mark.parametrize("format", ["md", "html"])
def test_a_comparison_is_exported_with_its_session_and_with_an_adopted_lane(kestrel, format):
    session = kestrel("ask", "hello", "--json").json["session"]
    archs = ["--arch", "single", "--arch", "handoffs"]
    lanes = kestrel("compare", f"<b>|{QUESTION}", "--session", session, *archs, "--model", HASTY, "--json").json
    kestrel("ask", "goodbye", "--session", lanes[0]["session"])
    for source in (session, lanes[0]["session"]):
        page = kestrel("export", source, "--format", format).out.replace("\\$", "$")
        for words in (
            "handoffs parted from single",
            "rule-based illustration",
            "✗ nobody",
            "$28.40",
            "Silver discount",
        ):
            assert words in page
        assert "<b>|" not in page
        assert page.count("Comparison") == 1

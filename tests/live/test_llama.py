"""Every architecture on real llama.cpp. The model is tiny: this shows the wire, and nothing about quality."""

from dataclasses import replace
from typing import get_args
from urllib.request import urlopen

import pytest

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.engine.limits import Limits
from kestrel.agents.engine.settings import ChatSettings
from kestrel.agents.workspace import Workspace
from kestrel.transcripts.values import Stop, Usage
from support import QUESTION

LOAD = '{"name": "load_skill", "arguments": {"name": "membership"}}'


def counted(llama):
    """The server's running totals, from its metrics and not from the replies that Kestrel reads."""
    lines = urlopen(f"{llama}/metrics").read().decode().splitlines()
    metrics = {line.split()[0]: int(float(line.split()[1])) for line in lines if line.split()[0].endswith("_total")}
    read = metrics["llamacpp:prompt_tokens_total"] + metrics["llamacpp:prompt_tokens_cached_total"]
    return Usage(read, metrics["llamacpp:tokens_predicted_total"])


async def test_two_turns_end_with_a_named_stop_and_the_ledger_equals_the_servers_counts(llama, arch):
    workspace = Workspace(model="tiny", base_url=f"{llama}/v1", max_tokens=48)
    chat, before = workspace.start(parse_architecture(arch)), counted(llama)
    for message in (QUESTION, "and for Gold?"):
        turn = await chat.send(message)
        print(arch, turn.stop, len(turn.calls), turn.usage)
        assert turn.stop in get_args(Stop)
        assert turn.stop != "error" or turn.problem.cause == "empty", turn.problem
    await workspace.close()
    assert replace(before + chat.state.usage, cached_tokens=None) == counted(llama)


@pytest.mark.parametrize("arch", ["skills", "handoffs", "router", "subagents", "groupchat"])
async def test_llama_cpp_enforces_every_kind_of_schema(llama, monkeypatch, arch):
    """Even the tiny model gives a valid plan or decision, unless it rambles on to the token limit."""
    monkeypatch.setattr(Limits, "for_team", lambda *sizes: Limits(calls=2, tokens=10**6, seconds=300))
    workspace = Workspace(model="tiny", base_url=f"{llama}/v1", max_tokens=64, tools="schema")
    chat, before = workspace.start(parse_architecture(arch), settings=ChatSettings("heron")), counted(llama)
    turn = await chat.send(QUESTION)
    await workspace.close()
    constrained = [call for call in turn.calls.values() if call.began.structured]
    assert constrained
    assert all(call.finish == "cut_off" or call.plan or call.decision for call in constrained)
    assert replace(before + turn.usage, cached_tokens=None) == counted(llama)


@pytest.mark.parametrize("model", ["openai/tiny", "llamacpp"])
async def test_both_apis_carry_a_tool_call_and_its_result(llama, configure, monkeypatch, model):
    """The tiny model never chooses to call a tool, so it is given one to repeat."""
    monkeypatch.setenv("OPENAI_BASE_URL", f"{llama}/v1")
    configure(f"""
        [profiles.{model.split("/")[0]}]
        base_url = "{llama}/v1"
        max_tokens = 64
        extra_body = {{ parallel_tool_calls = false }}
    """)
    monkeypatch.setattr(Limits, "for_team", lambda *sizes: Limits(calls=2, tokens=10**6, seconds=300))
    workspace = Workspace(model=model)
    chat, before = workspace.start(), counted(llama)
    turn = await chat.send(f"Repeat this exactly:\n<tool_call>\n{LOAD}\n</tool_call>")
    await workspace.close()
    first, second = turn.calls.values()
    assert (first.tool_calls[0].name, second.finish != "error", first.began.context) == ("load_skill", True, 8192)
    assert replace(before + turn.usage, cached_tokens=None) == counted(llama)


def test_a_benchmark_is_graded_with_the_experiments_settings(llama, kestrel):
    command = ["bench", "questions", "--case", "band-limit", "--arch", "single", "--repeats", "2", "--max-tokens", "24"]
    report = kestrel(*command, "--base-url", f"{llama}/v1", "--json").json
    assert (report["settings"]["seeds"], report["rows"][0]["total"], report["rows"][0]["errors"]) == ([42, 43], 2, 0)

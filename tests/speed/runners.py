"""The benchmark's runner beside Inspect and promptfoo: the same questions, system prompt, concurrency and server."""

import json
import os
import sqlite3
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from shutil import copy
from typing import NamedTuple
from urllib.request import urlopen

from ratios import HERE, KESTREL, PEERS, figures, ratio

QUESTIONS, CONCURRENCY = 1000, "16"
ROUNDS = 5
WRONG_EVERY = 4  # The server gets every fourth question wrong.
WORKING = "The policy gives a rate for this, and I have checked it against each thing that you told me."
INSPECT = Path(PEERS).absolute().with_name("inspect")
PROMPTFOO = INSPECT.parents[1] / "node_modules" / ".bin" / "promptfoo"
PROMPTFOO_DISABLES = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION", "DEBUG_LOG", "ADAPTIVE_SCHEDULER")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    kilobytes: int


def runners(url, home):
    cases = figures(*KESTREL, "cases", "--count", str(2 * QUESTIONS), "--json")
    cases = [case for case in cases if len(case["messages"]) == 1][:QUESTIONS]
    replies = {}
    for number, case in enumerate(cases):
        error = 1000 if number % WRONG_EVERY == 0 else 0
        replies[case["messages"][0]] = f"{WORKING}\nANSWER: {round(case['answer'] + error, 2)}"

    def measure(runner, *arguments):
        """Return what a runner cost and the messages that it sent, once it is shown to have graded every reply."""
        urlopen(f"{url}/quiz", json.dumps(replies).encode()).close()
        folder = tempfile.mkdtemp(dir=home)
        os.environ.update(KESTREL_HOME=folder, HOME=folder)
        cost, graded, right = runner(url, Path(folder), cases, *arguments)
        assert (graded, right) == (QUESTIONS, QUESTIONS - QUESTIONS // WRONG_EVERY), (runner.__name__, graded, right)
        with urlopen(f"{url}/quiz") as response:
            asked = sorted(json.load(response))
        assert len(asked) == QUESTIONS, (runner.__name__, len(asked))
        return cost, asked

    if not PROMPTFOO.exists():
        print("  promptfoo is left out, because npm did not install it.")
    peers = (inspect, promptfoo) if PROMPTFOO.exists() else (inspect,)
    costs = {runner: [] for runner in (kestrel, *peers)}
    for _ in range(ROUNDS):
        cost, asked_by_us = measure(kestrel)
        costs[kestrel].append(cost)
        system_prompt, _ = asked_by_us[0]
        for peer in peers:
            cost, asked = measure(peer, system_prompt)
            assert asked == asked_by_us, f"{peer.__name__} sent other messages"
            costs[peer].append(cost)

    medians = {runner: Cost(*map(statistics.median, zip(*runs, strict=True))) for runner, runs in costs.items()}
    for runner, cost in medians.items():
        print(f"  {runner.__name__}: {QUESTIONS / cost.seconds:,.0f} attempts a second, ", end="")
        print(f"{cost.cpu_seconds:,.1f} s of CPU, {cost.kilobytes / 1000:,.0f} MB", flush=True)
    ours, *theirs = medians.values()
    least = Cost(*map(min, zip(*theirs, strict=True)))
    ratio("time for 1,000 attempts, to the faster peer", ours.seconds, least.seconds, 0.5, "s", 1)
    ratio("memory for them, to the smaller peer", ours.kilobytes, least.kilobytes, 1, "MB", 1e-3)


def run(command, url, folder, **variables):
    """Run a whole command, from its start to its exit, and return its cost.

    With its telemetry off, promptfoo still reports that it is off. So every proxy is the model server, which refuses.
    """
    environment = {
        name: os.environ[name] for name in ("PATH", "HOME", "KESTREL_HOME", "PYTHONPATH") if name in os.environ
    }
    environment |= dict.fromkeys(["http_proxy", "https_proxy"], url.removesuffix("/v1")) | {"no_proxy": "127.0.0.1"}
    output = folder / "output.txt"
    with output.open("w") as file:
        start = time.monotonic()
        process = subprocess.Popen(command, cwd=folder, env=environment | variables, stdout=file, stderr=file)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
    assert status == 0, output.read_text()[-2000:]
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)


def kestrel(url, folder, cases):
    command = [*KESTREL, "bench", "questions", "--arch", "single", "--repeats", "1", "--concurrency", CONCURRENCY]
    command += ["--model", "quiz", "--base-url", url, *(f"--case={case['id']}" for case in cases)]
    cost = run(command, url, folder)
    report = figures(*KESTREL, "bench", "report", "--json")
    return cost, report["graded"], sum(attempt["outcome"] == "right" for attempt in report["attempts"])


def inspect(url, folder, cases, system_prompt):
    samples = [{"id": case["id"], "input": case["messages"][0], "target": str(case["answer"])} for case in cases]
    (folder / "samples.json").write_text(json.dumps(samples))
    copy(HERE / "inspect_task.py", folder)
    command = [INSPECT, "eval", "inspect_task.py", "--model", "openai-api/loopback/quiz", "--model-base-url", url]
    command += ["--system-message", system_prompt, "--temperature", "0", "--max-connections", CONCURRENCY]
    command += ["--display", "none", "--no-log-realtime", "--ctl-server", "false"]
    cost = run(command, url, folder, LOOPBACK_API_KEY="none")
    [log] = (folder / "logs").glob("*.eval")
    [score] = figures(INSPECT, "log", "dump", "--header-only", log)["results"]["scores"]
    graded = score["scored_samples"]
    return cost, graded, round(graded * score["metrics"]["accuracy"]["value"])


def promptfoo(url, folder, cases, system_prompt):
    messages = [{"role": "system", "content": system_prompt}, {"role": "user", "content": "{{question}}"}]
    (folder / "prompt.json").write_text(json.dumps(messages))
    provider = {"id": "openai:chat:quiz", "config": {"apiBaseUrl": url, "apiKey": "none", "temperature": 0}}
    tests = [
        {
            "vars": {"question": case["messages"][0]},
            "assert": [{"type": "regex", "value": f"ANSWER: {case['answer']}$"}],
        }
        for case in cases
    ]
    config = {"prompts": ["file://prompt.json"], "providers": [provider], "tests": tests}
    (folder / "promptfooconfig.json").write_text(json.dumps(config))
    command = [PROMPTFOO, "eval", "--max-concurrency", CONCURRENCY]
    command += ["--no-cache", "--no-share", "--no-table", "--no-progress-bar"]
    variables = {f"PROMPTFOO_DISABLE_{name}": "1" for name in PROMPTFOO_DISABLES}
    cost = run(command, url, folder, PROMPTFOO_FAILED_TEST_EXIT_CODE="0", **variables)
    with closing(sqlite3.connect(folder / ".promptfoo" / "promptfoo.db")) as db:
        [(graded, right)] = db.execute("select count(grading_result), sum(success) from eval_results")
    return cost, graded, right

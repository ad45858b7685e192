import json
from dataclasses import replace

import pytest

from kestrel.agents.bench.attempts import Bench
from kestrel.agents.bench.cache import ResponseCache
from kestrel.agents.bench.export import as_json
from kestrel.agents.bench.plan import Plan
from kestrel.agents.bench.results import RunSummary
from kestrel.agents.bench.runner import Budget, Runner
from kestrel.transcripts.storage.runs import Run


@pytest.fixture
def new_runner(workspace):
    """Save a new run, and return a runner that has not started it. Other keywords are fields of the plan."""

    async def new_runner(architectures=("single",), questions=("silver-remote",), budget=None, cache=False, **fields):
        draft = Plan("questions", architectures, questions, repeats=1, max_tokens=2048)
        plan = await Bench(workspace, replace(draft, **fields)).completed_plan()
        run = Run(plan.json())
        workspace.log.runs.add(run)
        response_cache = ResponseCache(workspace.log.runs, run.id) if cache else None
        return Runner(Bench(workspace, plan, response_cache), run, budget or Budget())

    return new_runner


@pytest.fixture
def bench(new_runner):
    """Run a benchmark, one attempt at a time, and return its JSON report."""

    async def bench(*arguments, **options):
        runner = await new_runner(*arguments, **options)
        await runner.run_trials(1)
        return json.loads(as_json(RunSummary(runner.runs, runner.run)))

    return bench


@pytest.fixture
def write_store(tmp_path, monkeypatch):
    """Write a store whose questions are (question, answer) pairs with no ids, in the test's working folder."""
    monkeypatch.chdir(tmp_path)

    def write_store(name, questions, policy="Delivery costs $5."):
        folder = tmp_path / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "delivery.md").write_text(f"# Delivery\n\n{policy}")
        (folder / "questions.csv").write_text("\n".join(["question,answer", *map(",".join, questions)]))
        return folder

    return write_store

import json
from dataclasses import replace

import pytest

from kestrel.agents.bench.attempts import Bench
from kestrel.agents.bench.jobs import Cache
from kestrel.agents.bench.plan import Plan
from kestrel.agents.bench.reports import as_json
from kestrel.agents.bench.results import Tally
from kestrel.agents.bench.runner import Budget, Runner
from kestrel.transcripts.storage.runs import Run


@pytest.fixture
def runner(workspace):
    async def runner(architectures=("single",), questions=("silver-remote",), budget=None, cache=False, **plan):
        plain = Plan("questions", architectures, architectures, questions, repeats=1, max_tokens=2048)
        bench = Bench(workspace, replace(plain, **plan))
        bench.plan = await bench.settled()
        workspace.log.runs.add(run := Run(bench.plan.json()))
        bench.cache = Cache(workspace.log.runs, run.id) if cache else None
        return Runner(bench, run, budget or Budget())

    return runner


@pytest.fixture
def bench(runner):
    """Make a run, one attempt at a time, and return its JSON report."""

    async def bench(*arguments, **options):
        made = await runner(*arguments, **options)
        await made.work(1)
        return json.loads(as_json(Tally(made.runs, made.run)))

    return bench

"""What a run is likely to take, before it starts."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ...transcripts.storage.log import Log
from ...transcripts.storage.runs import Result
from ...transcripts.values import Usage
from ..workspace import Workspace
from .attempts import Bench
from .plan import Plan

REHEARSED = 4
CODING_FACTOR = 5  # In the published experiment, writing the file took three to seven times a question's tokens.


async def usual_attempt(workspace: Workspace, plan: Plan) -> Usage:
    """An attempt's mean tokens, from a rehearsal of a few questions on the offline model. It calls no server."""
    coding = plan.kind == "coding"
    task = workspace.store.coding_task
    sample = (task.typical_case,) if coding and task else plan.questions[:: -(-len(plan.questions) // REHEARSED)]
    small = replace(plan, kind="questions", questions=sample, repeats=1, endpoint=None, customer_model=None)
    results: list[Result] = []
    with TemporaryDirectory(prefix="kestrel-") as folder, closing(Log(Path(folder))) as log:
        bench = Bench(Workspace(log, workspace.folder, "offline", one_model=True), small)
        for trial in small.trials():
            await bench.attempt(trial, results.append)
    total, times = sum((result.usage for result in results), Usage()), CODING_FACTOR if coding else 1
    return Usage(total.input_tokens * times // small.size, total.output_tokens * times // small.size, estimated=True)

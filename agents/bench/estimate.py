"""Estimate how many tokens a benchmark run will use, before it starts, and refuse one that cannot fit its store."""

import math
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from ...frozen import replace
from ...transcripts.state import unique
from ...transcripts.storage.log import Log
from ...transcripts.storage.runs import Result
from ...transcripts.storage.session import Session
from ...transcripts.values import Usage
from ..endpoint import Endpoint
from ..engine.fit import DOES_NOT_FIT
from ..engine.variant import Variant
from ..models.offline import OfflineModel
from ..workspace import Workspace
from .attempts import Bench
from .plan import BenchError, Plan

SAMPLE_SIZE = 4
CODING_FACTOR = 5  # In the published experiment, writing the file took three to seven times a question's tokens.


async def estimate_attempt_usage(bench: Bench) -> dict[str, Usage]:
    """Estimate the mean tokens and cost of one attempt by each variant, from a few questions on the offline model.

    This calls no server, and its sessions go to a temporary database. Bots are left out, since nothing is known of
    them. It raises BenchError if an architecture does not fit a store. A sweep may outgrow one at its higher levels.
    """
    plan = bench.plan
    profiles = tuple(profile for profile in plan.variants if not profile.is_bot)
    if not profiles:
        return {}
    questions = sample_questions(bench.workspace, plan)
    sample_plan = replace(
        plan, kind="questions", questions=questions, repeats=1, customer_model=None, variants=profiles
    )
    stand_ins = [offline_stand_in(bench.variants[label]) for label in sample_plan.labels]
    results: list[Result] = []
    with TemporaryDirectory(prefix="kestrel-") as folder, closing(Log(Path(folder))) as log:
        offline_workspace = Workspace(log, bench.workspace.folder, model="offline", one_model=True)
        offline_workspace.stores = bench.workspace.stores
        offline_bench = Bench(offline_workspace, sample_plan, stand_ins=stand_ins)
        try:
            for trial in sample_plan.trials():
                await offline_bench.attempt(trial, results.append)
        finally:
            await offline_workspace.disconnect()
        refuse_misfits(log, [result for result in results if result.trial.level == min(plan.levels)])

    totals = dict.fromkeys(sample_plan.labels, Usage())
    for result in results:
        totals[result.trial.variant] += result.usage
    scale = (CODING_FACTOR if plan.kind == "coding" else 1) / (len(questions) * len(plan.levels))
    return {label: bench.variants[label].model.priced(scaled(total, scale)) for label, total in totals.items()}


def offline_stand_in(variant: Variant) -> Variant:
    """Return a variant with the offline model in the place of its own, and the same size of context."""
    model = OfflineModel(store=variant.store)
    model.context = variant.model.context
    return replace(variant, model=model, endpoint=Endpoint().to_json(), side_endpoint=None)


def scaled(usage: Usage, scale: float) -> Usage:
    return Usage(int(usage.input_tokens * scale), int(usage.output_tokens * scale), estimated=True)


def refuse_misfits(log: Log, results: list[Result]) -> None:
    """Raise BenchError if any attempt ended because its architecture does not fit, with the reason for each."""
    turns = (Session.resume(log, result.session).state.turn for result in results if result.outcome == "error")
    reasons = unique(
        turn.problem.text for turn in turns if turn and turn.problem and turn.problem.cause == DOES_NOT_FIT
    )
    if reasons:
        raise BenchError("\n".join([*reasons, "Name the architectures to run with --arch."]))


def sample_questions(workspace: Workspace, plan: Plan) -> tuple[str, ...]:
    """Return a few evenly spaced questions. The offline model cannot code, so a typical case stands in for the task."""
    coding_task = workspace.store.coding_task
    if plan.kind == "coding" and coding_task:
        return (coding_task.typical_case,)
    step = math.ceil(len(plan.questions) / SAMPLE_SIZE)
    return plan.questions[::step]

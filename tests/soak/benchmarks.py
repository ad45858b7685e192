"""Kill a benchmark. Each graded attempt must have its whole transcript, and each transcript must belong to a run."""

import asyncio
import random
from functools import partial

from kestrel.agents.bench import attempt_writer
from kestrel.agents.bench.attempt_writer import AttemptWriter
from kestrel.agents.bench.attempts import Bench
from kestrel.agents.bench.plan import Plan
from kestrel.agents.bench.runner import Budget, Runner, find_unfinished_run
from kestrel.agents.workspace import Workspace
from kestrel.policies.supply.cases import STANDARD_CASES
from kestrel.transcripts.storage.runs import Run

from .checks import check_integrity, check_sessions_resume
from .killing import kill_in_windows

SAVING_START = "while a slow attempt's start was saved"
SAVING_END = "while an attempt's end was saved"
DRAFT = Plan("questions", ("single", "skills"), tuple(case.id for case in STANDARD_CASES), repeats=1, max_tokens=2048)
CONCURRENCY = 4
MAX_DELAY_SECONDS = 0.02  # About as long as an attempt takes, so that some count as quick and some as slow.


def soak(kills, folder):
    kill_in_windows(partial(run_for_ever, folder), (SAVING_START, SAVING_END), kills)
    asyncio.run(check(folder))


async def run_for_ever(folder, seed, position):
    attempt_writer.SLOW_SECONDS = random.Random(seed).uniform(0, MAX_DELAY_SECONDS)
    position.track(AttemptWriter, "save_start", SAVING_START)
    position.track(AttemptWriter, "save_end", SAVING_END)
    save_end = AttemptWriter.save_end

    def save_and_note(writer, result):
        save_end(writer, result)
        (folder / f"{result.session}.saved").touch()

    AttemptWriter.save_end = save_and_note
    workspace = Workspace()
    while True:
        await finish_a_run(workspace)


async def finish_a_run(workspace):
    """Resume the unfinished run or, if there is none, make a new one."""
    plan = await Bench(workspace, DRAFT).completed_plan()
    run = find_unfinished_run(workspace.log.runs, plan)
    if run is None:
        run = Run(plan.json())
        workspace.log.runs.add(run)
    await Runner(Bench(workspace, plan), run, Budget()).run_trials(CONCURRENCY)


async def check(folder):
    workspace = Workspace()
    log = workspace.log
    await finish_a_run(workspace)
    results = []
    for run in log.runs.all():
        of_run = log.runs.results(run.id)
        trials = [result.trial for result in of_run if result.graded]
        assert len(trials) == len(set(trials)) == Plan.from_run(run).trial_count, "a trial is missing or graded twice"
        results += of_run

    graded = [result for result in results if result.graded]
    assert {path.stem for path in folder.glob("*.saved")} <= {result.session for result in graded}, "a result was lost"
    for result in graded:
        replies = tuple(state.latest.reply for state in log.turns(result.session))
        assert replies == result.excerpt.replies, f"{result.session} is not a whole transcript"
    transcripts = {entry.id for entry in log.sessions.of_kind("attempt")}
    assert transcripts <= {result.session for result in results}, "a transcript belongs to no run"
    print(f"  The {len(graded):,} graded attempts are whole, and all {len(transcripts):,} transcripts belong to a run.")

    await check_sessions_resume()
    check_integrity(log)

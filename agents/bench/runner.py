"""Run a plan's trials, several at once and within a budget. Each result is saved, so that the run can be resumed."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from ...transcripts.storage.catalogue import BusyError
from ...transcripts.storage.runs import Result, Run, Runs, Trial
from ...transcripts.values import Usage
from .attempts import Bench
from .plan import BenchError, Plan

MAX_CONSECUTIVE_ERRORS = 20
BUDGET_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Budget:
    """The most that a whole run may spend. None means no limit."""

    tokens: int | None = None
    dollars: float | None = None

    def is_used_up_by(self, usage: Usage) -> bool:
        out_of_tokens = self.tokens is not None and usage.total >= self.tokens
        out_of_dollars = self.dollars is not None and (usage.dollars or 0) >= self.dollars
        return out_of_tokens or out_of_dollars


class Runner:
    """Makes an attempt at each trial of a run that has not been graded yet.

    - `attempt_cost`: what one attempt is expected to spend. It starts as an estimate, and rises to match the most
      expensive attempt so far.
    - `spent`: what the run has spent, including before it was resumed.
    - `finished`: how many trials this runner has no more to do for. One that ended in an error counts, although a
      resumed run tries it again.
    - `stop_reason`: why the remaining trials were not attempted, or "".
    """

    def __init__(self, bench: Bench, run: Run, budget: Budget, attempt_cost: Usage | None = None) -> None:
        self.bench = bench
        self.run = run
        self.budget = budget
        self.runs = bench.workspace.log.runs
        self.attempt_cost = attempt_cost or Usage()
        self.spent = Usage()
        self.finished = len(self.runs.graded_trials(run.id))
        self.in_progress = 0
        self.consecutive_errors = 0
        self.stop_reason = ""

    async def run_trials(self, concurrency: int) -> None:
        """Attempt the remaining trials, `concurrency` at a time. The run is locked against other processes."""
        try:
            with self.runs.sessions.locked(self.run.id):
                graded = self.runs.graded_trials(self.run.id)
                remaining = (trial for trial in self.bench.plan.trials() if trial not in graded)
                self.spent = sum((result.spent for result in self.runs.results(self.run.id)), Usage())
                async with asyncio.TaskGroup() as workers:
                    for _ in range(concurrency):
                        workers.create_task(self.take_trials(remaining))
        except BusyError:
            raise BenchError(f"Run {self.run.id} is already running in another Kestrel process.") from None
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def take_trials(self, trials: Iterator[Trial]) -> None:
        """Attempt trials one by one, from an iterator that all workers share, until none is left or the run stops."""
        while not self.stop_reason:
            if self.budget_is_reserved():
                await asyncio.sleep(BUDGET_POLL_SECONDS)
                continue
            trial = next(trials, None)
            if trial is None:
                return
            if self.budget.is_used_up_by(self.spent):
                self.stop_reason = "The budget is spent."
                return
            await self.attempt(trial)

    def budget_is_reserved(self) -> bool:
        """Return whether the attempts in progress are expected to use up the budget.

        No new attempt starts while they are, so that many running at once do not overshoot it.
        """
        if not self.in_progress:
            return False
        expected_total = sum((self.attempt_cost for _ in range(self.in_progress)), self.spent)
        return self.budget.is_used_up_by(expected_total)

    async def attempt(self, trial: Trial) -> None:
        self.in_progress += 1
        try:
            await self.bench.attempt(trial, self.record)
        finally:
            self.in_progress -= 1

    def record(self, result: Result) -> None:
        """Save a result and update the counts. Stop the run after too many errors in a row."""
        self.runs.record(self.run.id, result)
        self.spent += result.spent
        if result.outcome != "stopped":  # A "stopped" attempt has only just begun, or was cancelled.
            self.runs.sessions.drop_lock(result.session)
            self.finished += 1
            self.consecutive_errors = 0 if result.graded else self.consecutive_errors + 1
            if result.spent.total > self.attempt_cost.total:
                self.attempt_cost = result.spent
        if self.consecutive_errors >= MAX_CONSECUTIVE_ERRORS:
            self.stop_reason = f"{MAX_CONSECUTIVE_ERRORS} attempts in a row failed."


def find_unfinished_run(runs: Runs, plan: Plan) -> Run | None:
    """Return the latest run with exactly this plan, if it still has trials to grade."""
    latest = next((run for run in runs.all() if Plan.from_run(run) == plan), None)
    if latest and len(runs.graded_trials(latest.id)) < plan.trial_count:
        return latest
    return None

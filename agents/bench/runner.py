"""Work through a plan: several attempts at once, within a budget, saving each so that the run can resume."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from ...transcripts.storage.catalogue import BusyError
from ...transcripts.storage.runs import Result, Run, Runs, Trial
from ...transcripts.values import Usage
from .attempts import Bench
from .plan import BenchError, Plan

FAILURES_IN_A_ROW = 20


@dataclass(frozen=True)
class Budget:
    tokens: int | None = None
    dollars: float | None = None

    def exceeded_by(self, usage: Usage) -> bool:
        over_tokens = self.tokens is not None and usage.total >= self.tokens
        return over_tokens or (self.dollars is not None and (usage.dollars or 0) >= self.dollars)


class Runner:
    """`finished` counts attempts that need no more work in this sitting. `halted` says why the rest were not made."""

    def __init__(self, bench: Bench, run: Run, budget: Budget) -> None:
        self.bench, self.run, self.budget, self.runs = bench, run, budget, bench.workspace.log.runs
        self.spent, self.usual = Usage(), Usage()
        self.under_way = self.failures = 0
        self.finished, self.halted = len(self.runs.graded_trials(run.id)), ""

    async def work(self, concurrency: int) -> None:
        try:
            with self.runs.sessions.locked(self.run.id):
                done = self.runs.graded_trials(self.run.id)
                trials = (trial for trial in self.bench.plan.trials() if trial not in done)
                self.spent = sum((result.spent for result in self.runs.results(self.run.id)), Usage())
                async with asyncio.TaskGroup() as workers:
                    for _ in range(concurrency):
                        workers.create_task(self.worker(trials))
        except BusyError:
            raise BenchError(f"Run {self.run.id} is under way in another Kestrel.") from None
        except ExceptionGroup as faults:
            raise faults.exceptions[0] from None

    async def worker(self, trials: Iterator[Trial]) -> None:
        """Attempts under way are counted at their usual cost, so that many at once do not overshoot the budget."""
        while not self.halted:
            if self.budget.exceeded_by(sum([self.usual] * self.under_way, self.spent)) and self.under_way:
                await asyncio.sleep(0.05)
            elif not (trial := next(trials, None)):
                return
            elif self.budget.exceeded_by(self.spent):
                self.halted = "The budget is spent."
            else:
                await self.attempt(trial)

    async def attempt(self, trial: Trial) -> None:
        self.under_way += 1
        try:
            await self.bench.attempt(trial, self.record)
        finally:
            self.under_way -= 1

    def record(self, result: Result) -> None:
        self.runs.record(self.run.id, result)
        self.spent += result.spent
        if result.outcome != "stopped":
            self.runs.sessions.drop_lock(result.session)
            self.finished += 1
            self.failures = 0 if result.graded else self.failures + 1
            self.usual = max(self.usual, result.spent, key=lambda usage: usage.total)
        if self.failures >= FAILURES_IN_A_ROW:
            self.halted = f"{FAILURES_IN_A_ROW} attempts in a row failed."


def unfinished(runs: Runs, plan: Plan) -> Run | None:
    """The latest run of this very plan, if it has work left."""
    run = next((run for run in runs.all() if Plan.of(run) == plan), None)
    return run if run and len(runs.graded_trials(run.id)) < plan.size else None

"""Run a plan's trials, several at once and within a budget. Each result is saved, so that the run can be resumed."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ...frozen import Frozen, replace
from ...transcripts.storage.errors import BusyError
from ...transcripts.storage.runs import Result, Run, Runs, Trial
from ...transcripts.values import Usage
from ..concurrency import MAX_CONSECUTIVE_ERRORS, run_together
from ..engine.variant import Variant
from .attempts import Bench
from .plan import BenchError, Plan

BUDGET_POLL_SECONDS = 0.05


class Budget(Frozen):
    """The most that a whole run may spend. None means no limit."""

    tokens: int | None = None
    dollars: float | None = None

    @property
    def is_limited(self) -> bool:
        return self.tokens is not None or self.dollars is not None

    def is_used_up_by(self, usage: Usage) -> bool:
        out_of_tokens = self.tokens is not None and usage.total >= self.tokens
        out_of_dollars = self.dollars is not None and (usage.dollars or 0) >= self.dollars
        return out_of_tokens or out_of_dollars


@dataclass
class ServerQueue:
    """The variants that one server answers, by label, and how many of their attempts it can take at once."""

    parallel: int
    labels: set[str] = field(default_factory=set)
    consecutive_errors: int = 0

    @property
    def has_failed(self) -> bool:
        return self.consecutive_errors >= MAX_CONSECUTIVE_ERRORS


def queues_for(variants: Iterable[Variant]) -> list[ServerQueue]:
    """Return a queue for each server. Models at one server have the same limit on simultaneous calls."""
    queues: dict[object, ServerQueue] = {}
    for variant in variants:
        queue = queues.setdefault(variant.model.concurrency_limit, ServerQueue(variant.model.parallel))
        queue.labels.add(str(variant))
    return list(queues.values())


class Runner:
    """Makes an attempt at each trial of a run that has not been graded yet.

    - `attempt_cost`: what one attempt is expected to spend. It starts as an estimate, and rises to match the most
      expensive attempt so far.
    - `spent`: what the run is known to have spent, including before it was resumed.
    - `finished`: how many of the `total` trials this runner has no more to do for. One that ended in an error counts,
      although a resumed run tries it again.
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
        self.total = bench.plan.trial_count
        self.in_progress = 0
        self.queues = queues_for(bench.variants.values())
        self.queue_of = {label: queue for queue in self.queues for label in queue.labels}
        self.stop_reason = ""

    async def run_trials(self, concurrency: int | None = None) -> None:
        """Attempt the remaining trials. The run is locked against other processes.

        Each server takes `concurrency` attempts at a time, or else as many as its profile allows.
        """
        # Under a budget the servers keep in step, so that the fastest does not spend it all.
        groups = [self.queues] if self.budget.is_limited else [[queue] for queue in self.queues]
        try:
            with self.runs.sessions.locked(self.run.id):
                results = self.runs.results(self.run.id)
                graded = {result.trial for result in results if result.graded}
                self.spent = Usage.sum([result.countable for result in results])
                workers = []
                for queues in groups:
                    remaining = self.remaining_trials(queues, graded)
                    worker_count = sum(concurrency or queue.parallel for queue in queues)
                    workers += [self.take_trials(remaining) for _ in range(worker_count)]
                await run_together(workers)
        except BusyError:
            raise BenchError(f"Run {self.run.id} is already running in another Kestrel process.") from None

    def remaining_trials(self, queues: Sequence[ServerQueue], graded: set[Trial]) -> Iterator[Trial]:
        """Yield the trials that some servers have yet to grade, and none for a server once it has failed."""
        labels = {label for queue in queues for label in queue.labels}
        for trial in self.bench.plan.trials():
            if trial.variant in labels and trial not in graded and not self.queue_of[trial.variant].has_failed:
                yield trial

    async def take_trials(self, trials: Iterator[Trial]) -> None:
        """Attempt trials one by one, from an iterator that workers share, until none is left or the budget is spent."""
        while True:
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
        if not (self.in_progress and self.budget.is_limited):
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
        """Save a result and update the counts. A server is given up on after too many errors in a row."""
        self.runs.record(self.run.id, result)
        self.spent += result.countable
        if result.outcome != "stopped":  # A "stopped" attempt is still running, or was cancelled.
            self.runs.sessions.drop_lock(result.session)
            self.finished += 1
            self.attempt_cost = highest_cost([self.attempt_cost, result.countable])
            queue = self.queue_of[result.trial.variant]
            if not queue.has_failed:
                queue.consecutive_errors = 0 if result.graded else queue.consecutive_errors + 1
            if queue.has_failed:
                self.stop_reason = f"{MAX_CONSECUTIVE_ERRORS} attempts in a row failed."


def highest_cost(usages: Iterable[Usage]) -> Usage:
    """Return the most tokens and the most dollars of any of some usages. The two may come from different models."""
    usages = [Usage(), *usages]
    most_tokens = max(usages, key=lambda usage: usage.total)
    return replace(most_tokens, dollars=max(usage.dollars or 0 for usage in usages))


def find_unfinished_run(runs: Runs, plan: Plan) -> Run | None:
    """Return the latest run with exactly this plan, if it still has trials to grade."""
    latest = next((run for run in runs.all() if Plan.from_run(run) == plan), None)
    if latest and len(runs.graded_trials(latest.id)) < plan.trial_count:
        return latest
    return None

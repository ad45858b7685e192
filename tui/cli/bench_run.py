"""Run a benchmark from the command line, with an estimate before it, a progress bar during it and a report after it."""

import asyncio
from dataclasses import dataclass, field

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ...agents.bench.attempts import Bench
from ...agents.bench.cache import ResponseCache
from ...agents.bench.estimate import estimate_attempt_usage
from ...agents.bench.plan import BenchError, Plan
from ...agents.bench.results import RunSummary
from ...agents.bench.runner import Budget, Runner, find_unfinished_run
from ...agents.models.protocol import Model
from ...agents.workspace import Workspace
from ...transcripts.display import text
from ...transcripts.storage.runs import Run
from .output import EXIT_FAILURE, print_note
from .runs import print_report
from .turns import run_with_progress

REFRESH_SECONDS = 0.2
SPEED_WINDOW_SECONDS = 600  # The time left is estimated from the attempts that ended in this period.

# How to tell the user that a field of the plan has changed, where the field's own name would not be clear.
CHANGE_DESCRIPTIONS = {
    "digest": "other policies, questions or architecture files",
    "extra": "another extra_body",
    "reader_model": "another reader",
    "tools": "another way of using tools",
    "version": "another version of Kestrel",
}


@dataclass
class BenchmarkCommand:
    """Starts or resumes a run. Its options are those that are not part of a plan, and so may change on resuming."""

    workspace: Workspace
    concurrency: int | None
    budget: Budget
    use_cache: bool
    as_json: bool
    # Set once the attempts begin, so that there is still a report after ctrl+c.
    runner: Runner | None = field(default=None, init=False)

    def start(self, draft: Plan, fresh: bool) -> None:
        """Run a plan and print its report. Unless `fresh` is set, an unfinished run of the same plan is resumed."""

        async def start_run() -> None:
            plan = await self.complete_plan(draft)
            unfinished_run = None if fresh else find_unfinished_run(self.workspace.log.runs, plan)
            await self.run_attempts(plan, unfinished_run)

        run_with_progress(self.workspace, start_run())
        self.report()

    def resume(self, run: Run) -> None:
        """Continue a run and print its report. Refuse if anything that its results depend on has changed."""

        async def resume_run() -> None:
            plan = await self.complete_plan(Plan.from_run(run))
            require_same_plan(run, plan)
            await self.run_attempts(plan, run)

        run_with_progress(self.workspace, resume_run())
        self.report()

    async def complete_plan(self, draft: Plan) -> Plan:
        """Return the plan with the current model and store filled in. A budget in dollars needs every model's price."""
        plan = await Bench(self.workspace, draft).completed_plan()
        models = self.workspace.models.values()
        if self.budget.dollars is not None and any(model.price(1) is None for model in models):
            raise BenchError("The model's price is unknown. Set `prices` in its profile, or use --budget-tokens.")
        return plan

    async def run_attempts(self, plan: Plan, run: Run | None) -> None:
        """Make a run's remaining attempts while showing their progress. If `run` is None, create the run first."""
        runs = self.workspace.log.runs
        attempt_usage = await estimate_attempt_usage(self.workspace, plan)
        if run is None:
            run = Run(plan.json())
            runs.add(run)
        cache = ResponseCache(runs, run.id) if self.use_cache else None
        bench = Bench(self.workspace, plan, cache)
        self.runner = Runner(bench, run, self.budget, attempt_cost=bench.model.priced(attempt_usage))
        print_estimate(self.runner)

        if self.concurrency:
            set_concurrency_limit(self.workspace, bench.model, self.concurrency)
        progress_task = asyncio.create_task(show_run_progress(self.runner))
        try:
            await self.runner.run_trials(self.concurrency or bench.model.parallel)
        finally:
            progress_task.cancel()
            await asyncio.wait([progress_task])

    def report(self) -> None:
        """Print the run's report. Exit with 1 if attempts remain, unless the budget is the only reason."""
        if self.runner is None:  # The user pressed ctrl+c before the run began.
            raise typer.Exit(EXIT_FAILURE)
        summary = RunSummary(self.workspace.log.runs, self.runner.run)
        print_report(summary, "json" if self.as_json else None)
        note = f"{self.runner.stop_reason} `kestrel bench open {summary.run.id}` replays any attempt."
        print_note("\n" + note.strip())

        is_complete = summary.graded_count >= summary.plan.trial_count
        has_errors = any(row.errors for row in summary.rows)
        only_out_of_budget = self.budget.is_used_up_by(self.runner.spent) and not has_errors
        if not (is_complete or only_out_of_budget):
            raise typer.Exit(EXIT_FAILURE)


def require_same_plan(run: Run, current_plan: Plan) -> None:
    """Raise a BenchError that names the first difference, if a run was started with a different plan."""
    for name, saved_value in vars(Plan.from_run(run)).items():
        if saved_value != getattr(current_plan, name):
            change = CHANGE_DESCRIPTIONS.get(name, f"another {name}")
            raise BenchError(f"Run {run.id} had {change}, so new results would not be comparable. Start a new run.")


def set_concurrency_limit(workspace: Workspace, model: Model, concurrency: int) -> None:
    """Replace the limit on simultaneous calls for a model, and for the other models that share its server."""
    old_limit = model.concurrency_limit
    new_limit = asyncio.Semaphore(concurrency)
    for other_model in workspace.models.values():
        if other_model.concurrency_limit is old_limit:
            other_model.concurrency_limit = new_limit


def print_estimate(runner: Runner) -> None:
    """Tell the user how many attempts remain, and roughly what they will cost."""
    remaining = runner.bench.plan.trial_count - runner.finished
    attempts = f"{text.count(remaining, 'attempt')} to make"
    if runner.finished:
        attempts = f"{runner.finished:,} done and {attempts}"
    cost = f"{remaining * runner.attempt_cost.total:,} tokens"
    if runner.attempt_cost.dollars:
        cost += f" and ${remaining * runner.attempt_cost.dollars:,.2f}"
    print_note(f"Run {runner.run.id}: {attempts}, at roughly {cost}.")


async def show_run_progress(runner: Runner) -> None:
    """Show a progress bar until this task is cancelled. Without a terminal, print a line for each tenth of the run."""
    console = Console(stderr=True)
    total = runner.bench.plan.trial_count
    bar = Progress(
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("left · {task.description}"),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        speed_estimate_period=SPEED_WINDOW_SECONDS,
    )
    with bar:
        bar_task = bar.add_task("", total=total, completed=runner.finished)
        tenths_reported = 10 * runner.finished // total
        while True:
            spending = f"{runner.spent.total:,} tokens"
            if runner.spent.dollars:
                spending += f" · {text.money(runner.spent)}"
            bar.update(bar_task, completed=runner.finished, description=spending)

            tenths_finished = 10 * runner.finished // total
            if not console.is_terminal and tenths_finished > tenths_reported:
                print_note(f"{runner.finished:,}/{total:,} · {spending}")
                tenths_reported = tenths_finished
            await asyncio.sleep(REFRESH_SECONDS)

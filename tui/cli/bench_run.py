"""One sitting of a benchmark run: the estimate before it, the progress bar during it and the report after it."""

import asyncio
from dataclasses import dataclass, replace

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ...agents.bench.attempts import Bench
from ...agents.bench.estimate import usual_attempt
from ...agents.bench.jobs import Cache
from ...agents.bench.plan import BenchError, Plan
from ...agents.bench.results import Tally
from ...agents.bench.runner import Budget, Runner, unfinished
from ...agents.workspace import Workspace
from ...transcripts.display import text
from ...transcripts.storage.runs import Run
from .output import FAILED, aside
from .runs import say_report
from .turns import run as run_to_the_end

FRAME_SECONDS = 0.2
CHANGES = {
    "digest": "other policies, questions or architecture files",
    "extra": "another extra_body",
    "tools": "another way of using tools",
    "version": "another version of Kestrel",
}


@dataclass
class Sitting:
    workspace: Workspace
    concurrency: int | None
    budget: Budget
    cache: bool
    as_json: bool
    runner: Runner | None = None

    def begin(self, plan: Plan, fresh: bool) -> None:
        """The same command again takes up the run that it left unfinished."""

        async def work() -> None:
            bench = await self.bench(plan)
            await self.sit(bench, None if fresh else unfinished(self.workspace.log.runs, bench.plan))

        run_to_the_end(self.workspace, work())
        self.report()

    def resume(self, run: Run) -> None:
        async def work() -> None:
            bench = await self.bench(plan := Plan.of(run))
            for name, value in vars(plan).items():
                if value != getattr(bench.plan, name):
                    what = CHANGES.get(name, f"another {name}")
                    raise BenchError(f"Run {run.id} had {what}, so its results would not compare. Start a new one.")
            await self.sit(bench, run)

        run_to_the_end(self.workspace, work())
        self.report()

    async def bench(self, plan: Plan) -> Bench:
        bench = Bench(self.workspace, plan)
        bench.plan = await bench.settled()
        if self.budget.dollars is not None and any(model.price(1) is None for model in self.workspace.models.values()):
            raise BenchError("The model's price is unknown: give its profile `prices`, or use --budget-tokens.")
        return bench

    async def sit(self, bench: Bench, run: Run | None) -> None:
        runs, model = self.workspace.log.runs, bench.model
        usual = await usual_attempt(self.workspace, bench.plan)
        if run is None:
            runs.add(run := Run(bench.plan.json()))
        bench.cache = Cache(runs, run.id) if self.cache else None
        self.runner = runner = Runner(bench, run, self.budget)
        left, runner.usual = bench.plan.size - runner.finished, model.priced(replace(usual, dollars=None))
        cost = f" and ${left * dollars:,.2f}" if (dollars := runner.usual.dollars) else ""
        made = f"{runner.finished:,} done and " if runner.finished else ""
        estimate = f"roughly {left * usual.total:,} tokens{cost}"
        aside(f"Run {run.id}: {made}{text.count(left, 'attempt')} to make, at {estimate}.")
        if self.concurrency:
            shared, gate = model.concurrency_limit, asyncio.Semaphore(self.concurrency)
            for one in self.workspace.models.values():
                one.concurrency_limit = gate if one.concurrency_limit is shared else one.concurrency_limit
        watching = asyncio.create_task(watch(runner))
        try:
            await runner.work(self.concurrency or model.parallel)
        finally:
            watching.cancel()
            await asyncio.wait([watching])

    def report(self) -> None:
        if self.runner is None:
            raise typer.Exit(FAILED)
        tally = Tally(self.workspace.log.runs, self.runner.run)
        say_report(tally, "json" if self.as_json else None)
        aside("\n" + f"{self.runner.halted} `kestrel bench open {tally.run.id}` replays any attempt.".strip())
        on_budget = self.budget.exceeded_by(self.runner.spent) and not any(row.errors for row in tally.rows)
        if tally.graded < tally.plan.size and not on_budget:
            raise typer.Exit(FAILED)


async def watch(runner: Runner) -> None:
    """A bar at a terminal, and elsewhere a line for each tenth. It runs until it is cancelled."""
    console, size = Console(stderr=True), runner.bench.plan.size
    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("left · {task.description}"))
    piped = not console.is_terminal
    with Progress(*columns, console=console, transient=True, disable=piped, speed_estimate_period=600) as bar:
        task, tenth = bar.add_task("", total=size, completed=runner.finished), 10 * runner.finished // size
        while True:
            money = f" · {text.money(runner.spent)}" if runner.spent.dollars else ""
            spent = f"{runner.spent.total:,} tokens{money}"
            bar.update(task, completed=runner.finished, description=spent)
            if piped and tenth < (tenth := 10 * runner.finished // size):
                aside(f"{runner.finished:,}/{size:,} · {spent}")
            await asyncio.sleep(FRAME_SECONDS)

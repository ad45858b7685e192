"""Run a benchmark from the command line, with an estimate before it, a progress bar during it and a report after it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields

import typer

from ...agents.bench.attempts import Bench
from ...agents.bench.cache import ResponseCache
from ...agents.bench.estimate import estimate_attempt_usage
from ...agents.bench.export import report_json
from ...agents.bench.gate import Gate
from ...agents.bench.pairing import Question
from ...agents.bench.plan import BenchError, Plan, VariantProfile
from ...agents.bench.results import RunSummary
from ...agents.bench.runner import Budget, Runner, find_unfinished_run, highest_cost
from ...agents.concurrency import limit_calls
from ...agents.workspace import Workspace
from ...transcripts.display import text
from ...transcripts.storage.runs import Run
from ...transcripts.values import Usage
from ..garbage_collection import exempt_until_exit
from .bench_diff import print_gate_result
from .output import EXIT_FAILURE, print_json, print_note
from .progress import with_count
from .runs import print_report
from .turns import run_with_progress

# How to tell the user that a field of the plan has changed, where the field's own name would not be clear.
CHANGE_DESCRIPTIONS = {
    "digest": "other policies, prompts, questions, architecture files or bot settings",
    "customer_language_model": "another model for the customers",
    "other_models": "another model for one of its agents",
    "seeded": "another setting for seeds",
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
    gate: Gate | None = None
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
        """Return the plan with the current model and store filled in. A budget in dollars needs the models' prices."""
        bench = Bench(self.workspace, draft)
        plan = await bench.completed_plan()
        exempt_until_exit()  # The models' libraries are loaded by now.
        unpriced = [model for model in bench.models_in_use() if model.price(1) is None and not model.is_bot]
        if self.budget.dollars is not None and unpriced:
            raise BenchError(
                f"The price is unknown for {unpriced[0].name}. Set `prices` in its profile, or use --budget-tokens."
            )
        return plan

    async def run_attempts(self, plan: Plan, run: Run | None) -> None:
        """Make a run's remaining attempts while showing their progress. If `run` is None, create the run first."""
        runs = self.workspace.log.runs
        bench = Bench(self.workspace, plan)
        if self.gate and self.gate.baseline:
            questions = [Question(id, bench.question_digest(id)) for id in plan.questions]
            self.gate.check_baseline(plan, questions, run.id if run else None)
        estimates = await estimate_attempt_usage(bench)
        if run is None:
            run = Run(plan.json())
            runs.add(run)
        if self.use_cache:
            bench.cache = ResponseCache(runs, run.id)
        if self.concurrency:
            models = (variant.model for variant in bench.variants.values())
            limit_calls(models, self.concurrency, self.workspace.models.values())
        self.runner = Runner(bench, run, self.budget, attempt_cost=highest_cost(estimates.values()))
        print_estimate(self.runner, estimates)
        for note in describe_uncounted(self.budget, plan.variants):
            print_note(note)

        await with_count(self.runner, self.runner.run_trials(self.concurrency))

    def report(self) -> None:
        """Print the run's report. Exit with 1 if it fails its gate.

        With no gate, exit with 1 if attempts remain, unless the budget is the only reason.
        """
        if self.runner is None:  # The user pressed ctrl+c before the run began.
            raise typer.Exit(EXIT_FAILURE)
        summary = RunSummary.for_report(self.workspace.log.runs, self.runner.run)
        gate_result = self.gate.judge(summary) if self.gate else None
        if self.as_json:
            print_json(report_json(summary) | ({"gate": gate_result.as_json()} if gate_result else {}))
        else:
            print_report(summary, None)
        note = f"{self.runner.stop_reason} `kestrel bench open {summary.run.id}` replays any attempt."
        print_note("\n" + note.strip())

        if gate_result:
            print_gate_result(gate_result)
            succeeded = gate_result.passed
        else:
            is_complete = summary.graded_count >= summary.plan.trial_count
            has_errors = any(row.errors for row in summary.rows)
            succeeded = is_complete or (self.budget.is_used_up_by(self.runner.spent) and not has_errors)
        if not succeeded:
            raise typer.Exit(EXIT_FAILURE)


def require_same_plan(run: Run, current_plan: Plan) -> None:
    """Raise a BenchError that names the first difference, if a run was started with a different plan."""
    name = next(changed_fields(Plan.from_run(run), current_plan), None)
    if name:
        change = CHANGE_DESCRIPTIONS.get(name, f"another {name.replace('_', ' ')}")
        raise BenchError(f"Run {run.id} had {change}, so new results would not be comparable. Start a new run.")


def changed_fields(saved: Plan | VariantProfile, current: Plan | VariantProfile) -> Iterator[str]:
    """Yield the name of each field in which two plans differ, or in which any of their variants do."""
    for name in (saved_field.name for saved_field in fields(saved) if saved_field.compare):
        saved_value = getattr(saved, name)
        current_value = getattr(current, name)
        if name == "variants" and len(saved_value) == len(current_value):
            for saved_variant, current_variant in zip(saved_value, current_value, strict=True):
                yield from changed_fields(saved_variant, current_variant)
        elif saved_value != current_value:
            yield name


def print_estimate(runner: Runner, estimates: Mapping[str, Usage]) -> None:
    """Tell the user how many attempts remain and roughly what they will cost, given the cost of one by each variant."""
    plan = runner.bench.plan
    graded = Counter(trial.variant for trial in runner.runs.graded_trials(runner.run.id))
    remaining = {label: plan.trial_count // len(plan.labels) - graded[label] for label in plan.labels}
    note = f"{text.count(sum(remaining.values()), 'attempt')} to make"
    if runner.finished:
        note = f"{runner.finished:,} done and {note}"
    if estimates:
        note += f", at roughly {sum(remaining[label] * usage.total for label, usage in estimates.items()):,} tokens"
    dollars = sum(remaining[label] * (usage.dollars or 0) for label, usage in estimates.items())
    if dollars:
        is_all_priced = all(usage.dollars is not None for usage in estimates.values())
        note += f" and ${dollars:,.2f}" if is_all_priced else f" and ${dollars:,.2f} for the models with a known price"
    print_note(f"Run {runner.run.id}: {note}.")
    bots = [label for label in plan.labels if label not in estimates]
    if bots:
        print_note(f"There is no estimate for a bot: {', '.join(bots)}.")


def describe_uncounted(budget: Budget, variants: Iterable[VariantProfile]) -> Iterator[str]:
    """Yield what a budget cannot count of each bot."""
    for bot in (variant for variant in variants if variant.is_bot):
        if budget.dollars is not None and bot.price is None:
            yield f"The budget cannot count what {bot.label} costs, because its price is unknown."
        elif budget.is_limited:
            yield f"The budget cannot count any tokens that {bot.label} does not report."

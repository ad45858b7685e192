"""The commands that run a benchmark: `bench questions`, `coding`, `sweep` and `resume`."""

from pathlib import Path
from typing import Annotated

import typer

from ...agents.bench.plan import DEFAULT_REPEATS, Plan, SweepVariable
from ...agents.bench.runner import Budget
from ...agents.variants import Axes
from ...agents.workspace import Workspace
from .bench_diff import Baseline, MinScore, build_gate
from .bench_plan import build_plan, first_folder, parse_levels, select_questions
from .bench_run import BenchmarkCommand
from .options import (
    ArchList,
    AsJson,
    BaseUrl,
    BotList,
    CaseSeed,
    CustomerModel,
    MaxTokens,
    ModelList,
    PromptList,
    ReaderName,
    RunId,
    StoreList,
    Tools,
    Trust,
    first,
)

CaseCount = Annotated[
    int | None,
    typer.Option(min=1, max=100_000, metavar="N", help="Ask this many generated cases instead of the standard ones."),
]
CaseIds = Annotated[
    list[str] | None, typer.Option("--case", metavar="ID", help="A case to ask. Repeat the option for several.")
]
ScenarioIds = Annotated[
    list[str] | None,
    typer.Option(
        "--scenario",
        metavar="ID",
        help="A scenario for a simulated customer to play, or all. Repeat the option for several.",
    ),
]
Repeats = Annotated[
    int, typer.Option(min=1, max=1000, metavar="N", help="How many times each variant attempts each question.")
]
Temperature = Annotated[
    str | None,
    typer.Option(
        metavar="T",
        help="The temperature, from 0 to 2, or none to leave it to the server. "
        "The default is 0, which is dropped if the server refuses it.",
    ),
]
Concurrency = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=1000,
        metavar="N",
        help="How many attempts and model calls each server takes at once. The default is `parallel` in its profile.",
    ),
]
BudgetTokens = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Stop once the run has used this many tokens.")
]
BudgetDollars = Annotated[
    float | None, typer.Option(min=0, metavar="N", help="Stop once the run has cost this many US dollars.")
]
UseCache = Annotated[
    bool, typer.Option("--cache", help="Save the model's responses, and reuse those saved for identical requests.")
]
Fresh = Annotated[
    bool, typer.Option("--fresh", help="Start a new run instead of resuming an unfinished one with the same settings.")
]
Vary = Annotated[
    SweepVariable,
    typer.Option(
        case_sensitive=False,
        help="What grows: the size of each policy in tokens, or the number of irrelevant policies.",
    ),
]
Levels = Annotated[
    str | None,
    typer.Option(metavar="N,N,…", help="The sizes, or the numbers of policies, to try. 0 is the unchanged store."),
]


def run_questions(
    arch: ArchList = None,
    count: CaseCount = None,
    seed: CaseSeed = None,
    case: CaseIds = None,
    scenario: ScenarioIds = None,
    repeats: Repeats = DEFAULT_REPEATS,
    store: StoreList = None,
    trust: Trust = False,
    model: ModelList = None,
    prompt: PromptList = None,
    bot: BotList = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    reader: ReaderName = None,
    customer_model: CustomerModel = None,
    max_tokens: MaxTokens = None,
    temperature: Temperature = None,
    concurrency: Concurrency = None,
    budget_tokens: BudgetTokens = None,
    budget_dollars: BudgetDollars = None,
    cache: UseCache = False,
    fresh: Fresh = False,
    min_score: MinScore = None,
    baseline: Baseline = None,
    as_json: AsJson = False,
) -> None:
    """Ask each variant questions whose answers are known, and compare accuracy and cost.

    Every combination of --arch, --model, --prompt and --store runs, on the first store's questions. The defaults
    follow a published experiment: five architectures, sixteen questions and three repeats.
    """
    workspace = Workspace(
        model=first(model), base_url=base_url, tools=tools, reader=reader, folder=first_folder(store), trust=trust
    )
    plan = build_plan(
        "questions",
        select_questions(workspace, count, seed, case or (), scenario or ()),
        Axes.from_options(workspace, arch, model, prompt, store, bot),
        repeats=repeats,
        max_tokens=max_tokens,
        temperature=temperature,
        customer_model=customer_model,
    )
    budget = Budget(budget_tokens, budget_dollars)
    gate = build_gate(workspace, min_score, baseline)
    BenchmarkCommand(workspace, concurrency, budget, cache, as_json, gate).start(plan, fresh)


def run_coding(
    arch: ArchList = None,
    repeats: Repeats = DEFAULT_REPEATS,
    model: ModelList = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    max_tokens: MaxTokens = None,
    temperature: Temperature = None,
    concurrency: Concurrency = None,
    budget_tokens: BudgetTokens = None,
    budget_dollars: BudgetDollars = None,
    cache: UseCache = False,
    fresh: Fresh = False,
    as_json: AsJson = False,
) -> None:
    """Have each architecture write the store's rules as Python, and grade the code with 60 hidden tests."""
    workspace = Workspace(model=first(model), base_url=base_url, tools=tools)
    task = workspace.store.coding_task
    assert task is not None  # This command has no --store, and the default store has a task.
    axes = Axes.from_options(workspace, arch, model)
    plan = build_plan("coding", [task.file], axes, repeats=repeats, max_tokens=max_tokens, temperature=temperature)
    budget = Budget(budget_tokens, budget_dollars)
    BenchmarkCommand(workspace, concurrency, budget, cache, as_json).start(plan, fresh)


def run_sweep(
    vary: Vary = "size",
    levels: Levels = None,
    arch: ArchList = None,
    count: CaseCount = None,
    seed: CaseSeed = None,
    case: CaseIds = None,
    repeats: Repeats = 1,
    store: StoreList = None,
    trust: Trust = False,
    model: ModelList = None,
    prompt: PromptList = None,
    bot: BotList = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    reader: ReaderName = None,
    max_tokens: MaxTokens = None,
    temperature: Temperature = None,
    concurrency: Concurrency = None,
    budget_tokens: BudgetTokens = None,
    budget_dollars: BudgetDollars = None,
    cache: UseCache = False,
    fresh: Fresh = False,
    as_json: AsJson = False,
) -> None:
    """Ask the same questions with longer or more policies, and show which variant is cheapest at each level."""
    parsed_levels = parse_levels(levels, vary)
    workspace = Workspace(
        model=first(model), base_url=base_url, tools=tools, reader=reader, folder=first_folder(store), trust=trust
    )
    plan = build_plan(
        "sweep",
        select_questions(workspace, count, seed, case or ()),
        Axes.from_options(workspace, arch, model, prompt, store, bot),
        repeats=repeats,
        max_tokens=max_tokens,
        temperature=temperature,
        vary=vary,
        levels=parsed_levels,
    )
    budget = Budget(budget_tokens, budget_dollars)
    BenchmarkCommand(workspace, concurrency, budget, cache, as_json).start(plan, fresh)


def resume_run(
    run: RunId = None,
    concurrency: Concurrency = None,
    budget_tokens: BudgetTokens = None,
    budget_dollars: BudgetDollars = None,
    cache: UseCache = False,
    trust: Trust = False,
    min_score: MinScore = None,
    baseline: Baseline = None,
    as_json: AsJson = False,
) -> None:
    """Continue an unfinished run, and retry its attempts that ended in an error."""
    workspace = Workspace(trust=trust)
    saved_run = workspace.log.runs.find(run)
    plan = Plan.from_run(saved_run)
    workspace.reader = plan.reader
    workspace.base_url = plan.base_url
    if plan.folders:
        workspace.folder = Path(plan.folders[0])
    budget = Budget(budget_tokens, budget_dollars)
    gate = build_gate(workspace, min_score, baseline)
    BenchmarkCommand(workspace, concurrency, budget, cache, as_json, gate).resume(saved_run)

"""The commands that make a benchmark run: `bench questions`, `coding`, `sweep` and `resume`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from ...agents.architectures import distinct, parse_architecture
from ...agents.bench.plan import ARCHITECTURES, MAX_TOKENS, MOST_ATTEMPTS, REPEATS, SCENARIO, Kind, Plan, Vary
from ...agents.bench.runner import Budget
from ...agents.simulation.simulator import Simulator
from ...agents.workspace import Workspace
from ...policies import filler
from .bench_run import Sitting
from .options import Arches, AsJson, BaseUrl, MaxTokens, ModelName, RunId, StoreFolder, Tools
from .output import WrongCallError
from .role_play import CustomerModel

LEVELS: dict[Vary, str] = {"size": "0,2000,4000,8000", "policies": "0,5,10,20"}
HIGHEST: dict[Vary, int] = {"size": 100_000, "policies": filler.MOST_POLICIES}

Count = Annotated[int | None, typer.Option(min=1, max=100_000, metavar="N", help="Generated cases, not the sixteen.")]
Seed = Annotated[int | None, typer.Option(metavar="S", help="The same seed gives the same cases.")]
Cases = Annotated[list[str] | None, typer.Option("--case", metavar="ID", help="A case; give it again for more.")]
Scenarios = Annotated[
    list[str] | None, typer.Option("--scenario", metavar="ID", help="A simulated customer's scenario, or all.")
]
Repeats = Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Tries at each question.")]
Temperature = Annotated[
    str | None, typer.Option(metavar="T", help="From 0 to 2, or none for the server's own. 0 unless it is refused.")
]
Concurrency = Annotated[
    int | None, typer.Option(min=1, max=1000, metavar="N", help="Calls at once; by default the profile's parallel.")
]
BudgetTokens = Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop once the run has used so many.")]
BudgetDollars = Annotated[float | None, typer.Option(min=0, metavar="N", help="Stop once the run has cost so much.")]
Cache = Annotated[bool, typer.Option("--cache", help="Keep responses, and use those kept for the same request.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Start again, even if this very run is unfinished.")]


def questions(
    arch: Arches = None,
    count: Count = None,
    seed: Seed = None,
    case: Cases = None,
    scenario: Scenarios = None,
    repeats: Repeats = REPEATS,
    store: StoreFolder = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    customer_model: CustomerModel = None,
    max_tokens: MaxTokens = None,
    temperature: Temperature = None,
    concurrency: Concurrency = None,
    budget_tokens: BudgetTokens = None,
    budget_dollars: BudgetDollars = None,
    cache: Cache = False,
    fresh: Fresh = False,
    as_json: AsJson = False,
) -> None:
    """Ask questions whose answers are known. By default: the published experiment's method, on five architectures."""
    workspace = Workspace(model=model, base_url=base_url, tools=tools, folder=store)
    asked = chosen(workspace, count, seed, case or [], scenario or [])
    plan = planned("questions", arch, asked, repeats, max_tokens, temperature, store, customer_model=customer_model)
    Sitting(workspace, concurrency, Budget(budget_tokens, budget_dollars), cache, as_json).begin(plan, fresh)


def coding(
    arch: Arches = None,
    repeats: Repeats = REPEATS,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    max_tokens: MaxTokens = None,
    temperature: Temperature = None,
    concurrency: Concurrency = None,
    budget_tokens: BudgetTokens = None,
    budget_dollars: BudgetDollars = None,
    cache: Cache = False,
    fresh: Fresh = False,
    as_json: AsJson = False,
) -> None:
    """Have each architecture write the store's rules as Python, and grade it with 60 hidden tests."""
    workspace = Workspace(model=model, base_url=base_url, tools=tools)
    task = workspace.store.coding_task
    assert task is not None  # This command has no --store, and the default store has a task.
    plan = planned("coding", arch, [task.file], repeats, max_tokens, temperature)
    Sitting(workspace, concurrency, Budget(budget_tokens, budget_dollars), cache, as_json).begin(plan, fresh)


def sweep(
    vary: Annotated[
        Vary,
        typer.Option(case_sensitive=False, help="Each policy's tokens, or the number of irrelevant policies."),
    ] = "size",
    levels: Annotated[
        str | None, typer.Option(metavar="N,N,…", help="The values to try; 0 is the store as it is.")
    ] = None,
    arch: Arches = None,
    count: Count = None,
    seed: Seed = None,
    case: Cases = None,
    repeats: Repeats = 1,
    store: StoreFolder = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    max_tokens: MaxTokens = None,
    temperature: Temperature = None,
    concurrency: Concurrency = None,
    budget_tokens: BudgetTokens = None,
    budget_dollars: BudgetDollars = None,
    cache: Cache = False,
    fresh: Fresh = False,
    as_json: AsJson = False,
) -> None:
    """Ask the same questions of a growing store, and see where the cheapest architecture changes."""
    numbers = re.split(r"[,\s]+", (LEVELS[vary] if levels is None else levels).strip(", "))
    if not all(re.fullmatch(r"0|[1-9][0-9]{0,8}", number) and int(number) <= HIGHEST[vary] for number in numbers):
        raise WrongCallError(f"--levels takes whole numbers up to {HIGHEST[vary]}, such as {LEVELS[vary]}.")
    workspace = Workspace(model=model, base_url=base_url, tools=tools, folder=store)
    asked, ordered = chosen(workspace, count, seed, case or [], []), tuple(sorted(set(map(int, numbers))))
    plan = planned("sweep", arch, asked, repeats, max_tokens, temperature, store, vary, ordered)
    Sitting(workspace, concurrency, Budget(budget_tokens, budget_dollars), cache, as_json).begin(plan, fresh)


def resume(
    run: RunId = None,
    concurrency: Concurrency = None,
    budget_tokens: BudgetTokens = None,
    budget_dollars: BudgetDollars = None,
    cache: Cache = False,
    as_json: AsJson = False,
) -> None:
    """Make the attempts that a run has left, those that failed included."""
    workspace = Workspace()
    found = workspace.log.runs.find(run)
    workspace.folder = Path(folder) if (folder := Plan.of(found).folder) else None
    Sitting(workspace, concurrency, Budget(budget_tokens, budget_dollars), cache, as_json).resume(found)


def chosen(
    workspace: Workspace, count: int | None, seed: int | None, cases: list[str], scenarios: list[str]
) -> list[str]:
    if seed is not None and count is None:
        raise WrongCallError("--seed is for generated cases: add --count N.")
    store = workspace.store
    if (count and not store.case_generator) or (scenarios and not store.scenario_files):
        raise WrongCallError(f"The store '{store.name}' has no generated cases or scenarios. Use its questions.csv.")
    scenarios = [name.strip().lower() for name in scenarios]
    if any(name.endswith(".toml") for name in scenarios):
        raise WrongCallError("A run names scenarios by id. Put the file in the scenarios folder beside your config.")
    ids = [f"s{seed or 0}-{number}" for number in range(1, (count or 0) + 1)] + [one.strip().lower() for one in cases]
    ids += (SCENARIO + name for name in (Simulator(workspace).scenarios if "all" in scenarios else scenarios))
    if not (ids := ids or [str(one.id) for one in workspace.store.cases]):
        raise WrongCallError("This store has no questions. Add a questions.csv to its folder.")
    return list(dict.fromkeys(ids))


def planned(
    kind: Kind,
    arch: list[str] | None,
    asked: list[str],
    repeats: int,
    max_tokens: int | None,
    temperature: str | None,
    store: Path | None = None,
    vary: Vary | None = None,
    levels: tuple[int, ...] = (0,),
    customer_model: str | None = None,
) -> Plan:
    heat = "0" if temperature is None else temperature.strip().lower()
    if not re.fullmatch(r"none|[01]?\.[0-9]+|[012]|2\.0+", heat):
        raise WrongCallError("--temperature takes a number from 0 to 2, or none.")
    architectures = distinct(map(parse_architecture, arch or ARCHITECTURES))
    plan = Plan(
        kind,
        tuple(map(str, architectures)),
        tuple(one.spec or str(one) for one in architectures),
        tuple(asked),
        repeats,
        max_tokens or MAX_TOKENS[kind],
        None if heat == "none" else float(heat),
        vary,
        levels,
        customer_model,
        folder=str(store.expanduser().resolve()) if store else None,
        temperature_required=temperature is not None,
    )
    if plan.size > MOST_ATTEMPTS:
        raise WrongCallError(f"That makes {plan.size:,} attempts, and the limit is {MOST_ATTEMPTS:,}.")
    return plan

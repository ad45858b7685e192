"""Check a benchmark command's options, and turn them into a plan."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...agents.architectures import parse_architecture
from ...agents.bench.plan import (
    DEFAULT_ARCHITECTURES,
    DEFAULT_MAX_TOKENS,
    SCENARIO_PREFIX,
    Plan,
    RunKind,
    SweepVariable,
)
from ...agents.simulation.simulator import Simulator
from ...agents.variants import Axes, absolute
from ...agents.workspace import Workspace
from ...policies import filler
from .output import UsageError

DEFAULT_LEVELS: dict[SweepVariable, str] = {"size": "0,2000,4000,8000", "policies": "0,5,10,20"}
MAX_LEVEL: dict[SweepVariable, int] = {"size": 100_000, "policies": filler.MAX_FILLER_POLICIES}

WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,8}")
NUMBER_FROM_0_TO_2 = re.compile(r"[01]?\.[0-9]+|[012]|2\.0+")


def build_plan(
    kind: RunKind,
    questions: Sequence[str],
    axes: Axes,
    *,
    repeats: int,
    max_tokens: int | None,
    temperature: str | None,
    vary: SweepVariable | None = None,
    levels: tuple[int, ...] = (0,),
    customer_model: str | None = None,
) -> Plan:
    """Return the plan that the options describe, with defaults for those that were not given."""
    parsed_temperature = parse_temperature(temperature)
    architectures = map(parse_architecture, DEFAULT_ARCHITECTURES) if axes.architectures is None else axes.architectures
    return Plan(
        kind=kind,
        specs=tuple(architecture.spec or str(architecture) for architecture in architectures),
        questions=tuple(questions),
        repeats=repeats,
        max_tokens=max_tokens or DEFAULT_MAX_TOKENS[kind],
        temperature=parsed_temperature,
        temperature_required=temperature is not None,
        vary=vary,
        levels=levels,
        customer_model=customer_model,
        endpoints=tuple(endpoint.to_json() for endpoint in axes.endpoints),
        bots=tuple(bot.to_json() for bot in axes.bots),
        prompts=tuple(map(str, axes.prompts)),
        folders=tuple(map(str, axes.stores)),
    )


def first_folder(stores: Sequence[Path] | None) -> Path | None:
    """Return the folder of the store whose questions are asked, in the form in which a plan has it."""
    return absolute(stores[0]) if stores else None


def select_questions(
    workspace: Workspace, count: int | None, seed: int | None, cases: Sequence[str], scenarios: Sequence[str] = ()
) -> list[str]:
    """Return the ids of the questions that the options ask for, each once. The default is the store's own cases."""
    if seed is not None and count is None:
        raise UsageError("--seed is for generated cases: add --count N.")
    store = workspace.store
    if count and not store.case_generator:
        raise UsageError(f"The store '{store.name}' has no generated cases. Leave out --count to use its questions.")

    question_ids = []
    if count:
        question_ids += [f"s{seed or 0}-{number}" for number in range(1, count + 1)]
    question_ids += [case.strip().lower() for case in cases]
    question_ids += select_scenarios(workspace, scenarios)
    if not question_ids:
        question_ids = [str(case.id) for case in store.cases]
    if not question_ids:
        other_way = ", or give --scenario all" if store.scenario_files else ""
        raise UsageError(
            f"This store has no questions, or a fault in their file. Add or mend its questions.csv{other_way}."
        )
    return list(dict.fromkeys(question_ids))


def select_scenarios(workspace: Workspace, scenarios: Sequence[str]) -> list[str]:
    """Return the question ids for the values of --scenario, where `all` stands for every scenario."""
    names = [name.strip().lower() for name in scenarios]
    if any(name.endswith(".toml") for name in names):
        raise UsageError(
            "--scenario takes an id, not a file. Put the file in the scenarios folder of your store or beside your "
            "config, and give its id."
        )
    if "all" in names:
        names = list(Simulator(workspace).scenarios)
    return [SCENARIO_PREFIX + name for name in names]


def parse_temperature(option: str | None) -> float | None:
    """Return the value of --temperature: 0 if it was not given, and None for `none`, which leaves it to the server."""
    if option is None:
        return 0.0
    value = option.strip().lower()
    if value == "none":
        return None
    if not NUMBER_FROM_0_TO_2.fullmatch(value):
        raise UsageError("--temperature takes a number from 0 to 2, or none.")
    return float(value)


def parse_levels(option: str | None, vary: SweepVariable) -> tuple[int, ...]:
    """Return the distinct values of --levels in ascending order, or the defaults if it was not given."""
    if option is None:
        option = DEFAULT_LEVELS[vary]
    numbers = re.split(r"[,\s]+", option.strip(", "))
    if not all(WHOLE_NUMBER.fullmatch(number) and int(number) <= MAX_LEVEL[vary] for number in numbers):
        raise UsageError(f"--levels takes whole numbers up to {MAX_LEVEL[vary]}, such as {DEFAULT_LEVELS[vary]}.")
    return tuple(sorted({int(number) for number in numbers}))

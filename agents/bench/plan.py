"""The plan of a benchmark run: everything that its results depend on, saved so that it can be resumed and reported."""

import json
from collections.abc import Iterator
from dataclasses import field
from functools import cached_property
from itertools import product
from typing import Literal

from ...frozen import Frozen
from ...transcripts.display.text import HASTY_MODEL, describe_model, one_line
from ...transcripts.requests import Json, ToolMode
from ...transcripts.state import unique
from ...transcripts.storage.runs import Run, Trial
from ...transcripts.values import Price, adapter
from ..errors import InputError

RunKind = Literal["questions", "coding", "sweep"]
# What a sweep varies: the tokens in each policy, or the number of irrelevant policies added to the store.
SweepVariable = Literal["size", "policies"]

# These defaults follow the published experiment that docs/benchmarks.md describes.
DEFAULT_ARCHITECTURES = ("single", "skills", "subagents", "handoffs:wording=study", "router")
DEFAULT_MAX_TOKENS: dict[RunKind, int] = {"questions": 2048, "sweep": 2048, "coding": 4096}
DEFAULT_REPEATS = 3
FIRST_SEED = 42

SCENARIO_PREFIX = "scenario:"  # Marks a question's id as that of a scenario and not of a case.
MAX_ATTEMPTS = 1_000_000


class BenchError(InputError):
    """A benchmark run cannot be started or resumed as the user asked."""


class VariantProfile(Frozen):
    """What a run records of one of its variants. It holds no address and no path, so a report can include it.

    - `label`: what tells the variant from the others in its run.
    - `model`: the model's name. `other_models` are the language models that some of its agents have instead.
    - `rule_based`: whether every one of its agents has an offline model.
    - `price`: the model's rates, if they are known.
    - `prompt`, `folder`: the short names of the --prompt file and of the --store folder, if those were given.
    - `store`: the store's own name.
    - `prompt_digest`, `store_digest`: hashes of the agents' instructions, and of the policies and the records.
    - `seeded`, `extra`, `tools`: whether requests carry a seed, their other parameters as JSON, and how tools are used.
    - `has_calculator`: whether it is given the store's calculator, or None if its architecture would not use one.
    """

    label: str
    architecture: str
    model: str
    other_models: tuple[str, ...] = ()
    rule_based: bool = False
    is_bot: bool = False
    # A run can be resumed at a new price, and the plan's own fields cover any change to the files.
    price: Price | None = field(default=None, compare=False)
    prompt: str = field(default="", compare=False)
    prompt_digest: str = field(default="", compare=False)
    store: str = ""
    folder: str = field(default="", compare=False)
    store_digest: str = field(default="", compare=False)
    seeded: bool = False
    extra: str = "{}"
    tools: ToolMode = "native"
    has_calculator: bool | None = None

    @property
    def is_illustration(self) -> bool:
        """Whether the model is the rule-based one whose mistakes show how information flows."""
        return self.rule_based and self.model == HASTY_MODEL

    @property
    def rule_based_mark(self) -> str:
        """What follows the name of a rule-based variant, such as " (rule-based)", or "" for any other."""
        return self.model_description.removeprefix(one_line(self.model))

    @property
    def model_description(self) -> str:
        """The model's name, marked if it is rule-based."""
        return describe_model(self.model, self.rule_based)


class Plan(Frozen):
    """The settings of one benchmark run. It is stored with the run as JSON.

    The user chooses these:

    - `specs`: the `--arch` value that loads each architecture, which may be a path.
    - `questions`: the ids of the first store's cases and scenarios or, for the coding task, the name of its file.
    - `temperature`: None leaves it to the server.
    - `temperature_required`: whether the user gave the temperature. If not, it is a default that the server may refuse.
    - `vary`, `levels`: what a sweep varies, and the values that it tries. Level 0 is the unchanged store.
    - `endpoints`, `bots`: the endpoint of each model and of each bot, as JSON.
    - `prompts`, `folders`: the paths of the prompts and of the user's own stores.

    `Bench` fills these in before the run starts:

    - `variants`: every combination of the architectures, models, prompts and stores, and then the bots.
    - `digest`: a hash of the stores, the prompts, the questions and the architectures' files.
    - `version`: Kestrel's version.
    - `base_url`: the `--base-url`, where a reader or a customer's model with a bare name may have to be found again.
    - `reader`: the `--reader` that was in force, or None for the default. `reader_model` is the name of the model that
      it gave, or "" if there is no reader.
    - `customer_language_model`: the name of the model that plays the customers, or "" if no language model does.

    `specs`, `endpoints`, `bots`, `prompts`, `folders`, `base_url` and `reader` may hold paths and addresses, so no
    report has them.
    """

    kind: RunKind
    specs: tuple[str, ...]
    questions: tuple[str, ...]
    repeats: int
    max_tokens: int
    temperature: float | None = 0
    temperature_required: bool = False
    vary: SweepVariable | None = None
    levels: tuple[int, ...] = (0,)
    customer_model: str | None = None
    endpoints: tuple[str, ...] = ()
    bots: tuple[str, ...] = ()
    prompts: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    version: str = ""
    digest: str = ""
    variants: tuple[VariantProfile, ...] = ()
    base_url: str | None = None
    reader: str | None = None
    reader_model: str = ""
    customer_language_model: str = ""

    @classmethod
    def from_run(cls, run: Run) -> "Plan":
        fields = json.loads(run.plan)
        return adapter(Plan).validate_python(fields if "variants" in fields else with_variants(fields))

    def json(self) -> str:
        return adapter(Plan).dump_json(self).decode()

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(variant.label for variant in self.variants)

    @property
    def store(self) -> str:
        """The names of the stores."""
        return ", ".join(unique(variant.store for variant in self.variants))

    @property
    def has_rule_based_agents(self) -> bool:
        """Whether every variant is rule-based. A language model may still read the replies or play the customers."""
        return all(variant.rule_based for variant in self.variants)

    @property
    def side_models(self) -> list[str]:
        """A phrase for each language model that reads the replies or plays the customers."""
        reader = self.reader_model if self.kind != "coding" else ""
        roles = {"read by": reader, "customers by": self.customer_language_model}
        return [f"{role} {name}" for role, name in roles.items() if name]

    @property
    def rule_based(self) -> bool:
        """Whether the run calls no language model and no bot at all."""
        return self.has_rule_based_agents and not self.side_models

    @property
    def model(self) -> str:
        """The names of the models that ran."""
        return self.with_side_models(unique(variant.model for variant in self.variants))

    @property
    def model_description(self) -> str:
        """The names of the models that ran, with each rule-based one marked."""
        return self.with_side_models(unique(variant.model_description for variant in self.variants))

    def with_side_models(self, names: tuple[str, ...]) -> str:
        """Join the agents' models' names. Offline ones alone would hide a real reader or customer, so add those."""
        return ", ".join([*names, *self.side_models] if self.has_rule_based_agents else names)

    @property
    def trial_count(self) -> int:
        return self.repeats * len(self.questions) * len(self.levels) * len(self.variants)

    def trials(self) -> Iterator[Trial]:
        """Yield every trial, in the order in which to run them.

        The variants take turns, so that a run that is stopped early has still asked them the same questions.
        """
        repeats = range(1, self.repeats + 1)
        for repeat, question, level, label in product(repeats, self.questions, self.levels, self.labels):
            yield Trial(label, level, question, repeat)


def with_variants(old_plan: Json) -> Json:
    """Return today's fields for a plan of release 0.6 or earlier, which had one model and one store."""
    shared = {
        key: old_plan[key] for key in ("model", "rule_based", "store", "seeded", "extra", "tools") if key in old_plan
    }
    customer_model = old_plan.get("customer_model") or ""
    has_scenarios = any(question.startswith(SCENARIO_PREFIX) for question in old_plan["questions"])
    return old_plan | {
        "customer_language_model": customer_model if has_scenarios and customer_model.lower() != "offline" else "",
        "variants": [{"label": name, "architecture": name, **shared} for name in old_plan["architectures"]],
        "endpoints": [old_plan["endpoint"]] if old_plan.get("endpoint") else [],
        "folders": [old_plan["folder"]] if old_plan.get("folder") else [],
    }

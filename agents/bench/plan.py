"""The plan of a benchmark run: everything that its results depend on, saved so that it can be resumed and reported."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal

from ...transcripts.requests import ToolMode
from ...transcripts.storage.runs import Run, Trial
from ...transcripts.values import adapter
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


@dataclass(frozen=True)
class Plan:
    """The settings of one benchmark run. It is stored with the run as JSON.

    The user chooses these:

    - `architectures`: each architecture's name, as reports show it.
    - `specs`: the `--arch` value that loads each architecture, which may be a path.
    - `questions`: the ids of cases and scenarios or, for the coding task, the name of its file.
    - `temperature`: None leaves it to the server.
    - `temperature_required`: whether the user gave the temperature. If not, it is a default that the server may refuse.
    - `vary`, `levels`: what a sweep varies, and the values that it tries. Level 0 is the unchanged store.
    - `folder`: the folder of the user's own store.

    `Bench` fills these in before the run starts:

    - `endpoint`: the model's endpoint, as JSON.
    - `store`, `model`, `version`: the store's name, the model's name and Kestrel's version.
    - `digest`: a hash of the policies, the questions and the architectures' files.
    - `rule_based`: whether the model is the offline one.
    - `seeded`: whether requests carry a seed.
    - `extra`: the model's other request parameters, as JSON.
    - `tools`: how the model uses tools.
    - `reader`: the `--reader` that was in force, or None for the model itself. `reader_model` is the name of the
      model that it gave, or "" if there is no reader.

    `specs`, `endpoint`, `folder` and `reader` may say where things are on this computer, so no report has them.
    """

    kind: RunKind
    architectures: tuple[str, ...]
    specs: tuple[str, ...]
    questions: tuple[str, ...]
    repeats: int
    max_tokens: int
    temperature: float | None = 0
    vary: SweepVariable | None = None
    levels: tuple[int, ...] = (0,)
    customer_model: str | None = None
    endpoint: str | None = None
    folder: str | None = None
    store: str = ""
    digest: str = ""
    model: str = ""
    rule_based: bool = False
    seeded: bool = False
    extra: str = "{}"
    version: str = ""
    temperature_required: bool = False
    tools: ToolMode = "native"
    reader: str | None = None
    reader_model: str = ""

    @classmethod
    def from_run(cls, run: Run) -> "Plan":
        return adapter(Plan).validate_json(run.plan)

    def json(self) -> str:
        return adapter(Plan).dump_json(self).decode()

    @property
    def trial_count(self) -> int:
        return self.repeats * len(self.questions) * len(self.levels) * len(self.architectures)

    def trials(self) -> Iterator[Trial]:
        """Yield every trial, in the order in which to run them.

        The architectures take turns, so that a run that is stopped early has still asked them the same questions.
        """
        repeats = range(1, self.repeats + 1)
        for repeat, question, level, architecture in product(repeats, self.questions, self.levels, self.architectures):
            yield Trial(architecture, level, question, repeat)

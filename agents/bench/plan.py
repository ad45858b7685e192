"""What a run is to do: all that its results depend on, so that it can be resumed and reported."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ...transcripts.requests import ToolMode
from ...transcripts.storage.runs import Run, Trial
from ...transcripts.values import adapter
from ..errors import InputError

Kind = Literal["questions", "coding", "sweep"]
Vary = Literal["size", "policies"]

# The published experiment's.
ARCHITECTURES = ("single", "skills", "subagents", "handoffs:wording=study", "router")
MAX_TOKENS: dict[Kind, int] = {"questions": 2048, "sweep": 2048, "coding": 4096}
REPEATS, FIRST_SEED = 3, 42

SCENARIO = "scenario:"
MOST_ATTEMPTS = 1_000_000


class BenchError(InputError):
    """A run cannot be made, or cannot go on, as it was asked for."""


@dataclass(frozen=True)
class Plan:
    """`questions` are the ids of cases and of scenarios. `digest` is of the policies, cases and architecture files.

    `specs`, `endpoint` and `folder` say where things are on this computer, and are in no report. The temperature
    is required if the user gave it, and is otherwise a default that the server may refuse.
    """

    kind: Kind
    architectures: tuple[str, ...]
    specs: tuple[str, ...]
    questions: tuple[str, ...]
    repeats: int
    max_tokens: int
    temperature: float | None = 0
    vary: Vary | None = None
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

    @classmethod
    def of(cls, run: Run) -> "Plan":
        return adapter(Plan).validate_json(run.plan)

    def json(self) -> str:
        return adapter(Plan).dump_json(self).decode()

    @property
    def size(self) -> int:
        return self.repeats * len(self.questions) * len(self.levels) * len(self.architectures)

    def trials(self) -> Iterator[Trial]:
        """Architectures take turns, so that a run which is stopped early has still compared like with like."""
        for repeat in range(1, self.repeats + 1):
            for question in self.questions:
                for level in self.levels:
                    yield from (Trial(name, level, question, repeat) for name in self.architectures)

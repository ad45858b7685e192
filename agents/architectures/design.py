"""What an architecture's file holds, and how a user's own is loaded."""

import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Protocol, get_args

from pydantic import Field, PositiveInt, TypeAdapter, ValidationError

from ...policies.loading.files import read_text
from ...policies.store import Store
from ...transcripts.values import Shape
from ..agent import Agent, Memory, Words
from ..engine.turn import Turn

MODEL = ("same", "MODEL")  # The values of an option that takes any model's name.
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
Value = Annotated[str, Field(pattern=r"^[\w.-]+$")]
SETTINGS: dict[str, tuple[Any, str]] = {
    "SHAPE": (Shape, f"one of {', '.join(get_args(Shape))}"),
    "VISITS": (PositiveInt, "a whole number above 0"),
    "OPTIONS": (
        dict[Name, Annotated[tuple[Value, ...], Field(min_length=1)]],
        'like {"lower_case_name": ("default", "other")}, with each value one word in quotes',
    ),
}


class ArchitectureError(ValueError):
    """A name, an option or a file that makes no architecture."""


class Design(Protocol):
    """A module. The first line of its docstring is its summary, and the rest says when to choose it.

    It may also have `OPTIONS` (for each option its values, the default first), the `SHAPE` that it is drawn in, and
    `VISITS`, the calls that a turn may make for each agent and each policy.
    """

    def team(self, store: Store, options: Mapping[str, str]) -> list[Agent]:
        """The agents, starting with the one that takes the first message."""

    async def respond(self, turn: Turn) -> Words: ...


@cache
def load(path: Path) -> Design:
    """Run a file that the user has named. One that only a transcript names must never get here."""
    source, module = read_text(path), ModuleType(f"kestrel_architecture_{len(sys.modules)}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    with blaming(path):
        exec(compile(source, path, "exec"), vars(module))
    if missing := [name for name in ("team", "respond") if not callable(getattr(module, name, None))]:
        raise ArchitectureError(f"{path} has no function named {' or '.join(missing)}.")
    for name, (kind, wanted) in SETTINGS.items():
        try:
            if hasattr(module, name):
                setattr(module, name, TypeAdapter(kind).validate_python(getattr(module, name)))
        except ValidationError:
            raise ArchitectureError(f"{path}: {name} must be {wanted}.") from None
    return module


@contextmanager
def blaming(path: Path | None) -> Iterator[None]:
    """A fault in a user's file is told with the file's name and line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if path is None:
            raise
        raise ArchitectureError(f"{place(path, error)}: {type(error).__name__}: {error}") from None


def place(path: Path, error: BaseException) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    return f"{path.name}, line {lines[-1]}" if lines else path.name


def seated(agents: Sequence[Agent], store: Store) -> dict[str, Agent]:
    team: dict[str, Agent] = {}
    for agent in agents:
        if agent.name in team or agent.lead not in (None, *team):
            raise ValueError(f"the agent '{agent.name}' is in the team twice, or comes before its lead")
        if unknown := [name for name in agent.policies if name not in store.teams]:
            raise ValueError(f"'{agent.name}' holds '{unknown[0]}', and the policies are {', '.join(store.teams)}")
        if agent.memory not in get_args(Memory):
            raise ValueError(f"the memory of '{agent.name}' must be one of {', '.join(get_args(Memory))}")
        team[agent.name] = agent
    if not team:
        raise ValueError("the team has no agent")
    return team

"""What an architecture is to the engine: a design that makes a team and says who speaks, with its options set."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import field
from functools import lru_cache
from pathlib import Path
from typing import Protocol, get_args

from ...frozen import Frozen, replace
from ...policies.loading.code import line_in
from ...policies.store import Store
from ...transcripts.events import Switched
from ..agent import Agent, Memory, Words
from ..errors import InputError
from .turn import Turn

# The values of an option that takes any model's name. By default it is the same model as the session's.
MODEL_OPTION = ("same", "MODEL")


class ArchitectureError(InputError):
    """A name, an option or a file does not make an architecture."""


class Design(Protocol):
    """An architecture's module. The first line of its docstring is a summary, and the rest says when to choose it.

    It may also have `OPTIONS` (each option's values, the default first), `SHAPE` (how the panel draws the team),
    `VISITS` (how many calls a turn may make for each agent and each policy), `USES_CALCULATOR` (whether it runs the
    store's calculations) and, if it can ask every team about one message, `calls_needed(store, options)`.
    """

    def team(self, store: Store, options: Mapping[str, str]) -> list[Agent]:
        """Return the agents, starting with the one that takes the first message."""

    async def respond(self, turn: Turn) -> Words:
        """Return the reply to the customer's latest message."""


class Architecture(Frozen):
    """A design with its options set. As text it is its label, such as `handoffs:carry=policies`.

    `overrides` holds only the options that differ from their defaults. `file` is the path of a user's own design.
    `alternatives` are the architectures to suggest for a store that this one does not fit.
    """

    name: str
    design: Design
    overrides: tuple[tuple[str, str], ...] = ()
    file: Path | None = None
    alternatives: tuple["Architecture", ...] = field(default=(), compare=False, repr=False)

    def __str__(self) -> str:
        return ":".join([self.name, *map("=".join, self.overrides)])

    @property
    def summary(self) -> str:
        return (self.design.__doc__ or "").strip().partition("\n")[0]

    @property
    def when_to_choose(self) -> str:
        after_summary = (self.design.__doc__ or "").strip().partition("\n")[2]
        return " ".join(after_summary.split())

    @property
    def options(self) -> Mapping[str, tuple[str, ...]]:
        """The values that each option can take, with the default first."""
        return getattr(self.design, "OPTIONS", {})

    @property
    def settings(self) -> dict[str, str]:
        """The value that each option has."""
        return {option: values[0] for option, values in self.options.items()} | dict(self.overrides)

    @property
    def visits(self) -> int:
        return getattr(self.design, "VISITS", 2)

    @property
    def uses_calculator(self) -> bool:
        return getattr(self.design, "USES_CALCULATOR", False)

    @property
    def spec(self) -> str | None:
        """The --arch value that brings this architecture back, if it names a file or a model. Otherwise None.

        A label can arrive in anyone's transcript, so it may never load a file or choose a model. The spec can, and is
        kept only in the user's own database.
        """
        names_a_model = any(self.options[option] == MODEL_OPTION for option, _ in self.overrides)
        if not (self.file or names_a_model):
            return None
        return str(replace(self, name=str(self.file or self.name)))

    def with_settings(self, settings: Mapping[str, str]) -> "Architecture":
        """Return the same design with some options changed."""
        merged = self.settings | {option: self.checked_value(option, value) for option, value in settings.items()}
        overrides = [(option, value) for option, value in merged.items() if value != self.options[option][0]]
        return replace(self, overrides=tuple(sorted(overrides)))

    def checked_value(self, option: str, value: str) -> str:
        """Return an option's value as the design spells it, or raise ArchitectureError if there is no such value."""
        allowed = self.options.get(option, ())
        for candidate in allowed:
            if candidate.lower().replace("-", "_") == value.lower().replace("-", "_"):
                return candidate
        if value and allowed == MODEL_OPTION:
            return value
        offered = ", ".join(f"{name}={'|'.join(values)}" for name, values in self.options.items()) or "no options"
        raise ArchitectureError(f"'{option}={value}' is not an option of {self.name}, which takes {offered}.")

    @lru_cache(maxsize=64)  # noqa: B019 (an architecture is a small value)
    def team(self, store: Store) -> dict[str, Agent]:
        """Return the agents for a store, by name."""
        with errors_located_in(self.file):
            return validate_team(self.design.team(store, self.settings), store)

    def calls_needed(self, store: Store) -> int:
        """Return how many model calls a turn that goes well can need, or 1 if the design does not say."""
        count_calls = getattr(self.design, "calls_needed", None)
        with errors_located_in(self.file):
            return int(count_calls(store, self.settings)) if count_calls else 1

    @lru_cache(maxsize=64)  # noqa: B019
    def switch_event(self, store: Store) -> Switched:
        """Return the event that records a switch to this architecture. It is enough to draw the team."""
        members = tuple(agent.as_team_member() for agent in self.team(store).values())
        return Switched(str(self), members, getattr(self.design, "SHAPE", "tree"))


def validate_team(agents: Sequence[Agent], store: Store) -> dict[str, Agent]:
    """Return the agents by name, or raise ValueError if they do not make a team."""
    team: dict[str, Agent] = {}
    policies = set(store.teams)
    for agent in agents:
        if agent.name in team or not (agent.lead is None or agent.lead in team):
            raise ValueError(f"the agent '{agent.name}' is in the team twice, or comes before its lead")
        for policy in agent.policies:
            if policy not in policies:
                raise ValueError(f"'{agent.name}' holds '{policy}', and the policies are {', '.join(store.teams)}")
        if agent.memory not in get_args(Memory):
            raise ValueError(f"the memory of '{agent.name}' must be one of {', '.join(get_args(Memory))}")
        team[agent.name] = agent
    if not team:
        raise ValueError("the team has no agent")
    return team


@contextmanager
def errors_located_in(file: Path | None) -> Iterator[None]:
    """Turn any error from a user's file into an ArchitectureError that gives the file's name and the line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if file is None:
            raise
        raise ArchitectureError(f"{locate_error(file, error)}: {type(error).__name__}: {error}") from None


def locate_error(file: Path, error: BaseException) -> str:
    """Return a file's name, with its innermost line in an error's traceback."""
    return file.name + line_in(file, error)

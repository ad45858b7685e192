"""An architecture decides who speaks next and what they see. Each is one module of this package."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from ...policies.store import Policy, Store
from ..agent import Agent, Words
from ..turn import Turn
from . import handoffs, router, single, skills, subagents


class Design(Protocol):
    """What such a module holds. Its docstring's first line is its summary.

    It may also have `OPTIONS`: for each option its values, the default first. They are passed to `team`.
    """

    def team(self, store: Store, options: Mapping[str, str]) -> list[Agent]:
        """The agents, starting with the one that takes the first message."""

    async def respond(self, turn: Turn) -> Words: ...


DESIGNS: dict[str, Design] = {
    "single": single,
    "skills": skills,
    "subagents": subagents,
    "handoffs": handoffs,
    "router": router,
}
DEFAULT = "skills"
STANDARD = ("single", "skills", "subagents", "handoffs", "router")


class ArchitectureError(ValueError):
    """A name or an option that no architecture has."""


@dataclass(frozen=True)
class Architecture:
    """A design with its options. `changed` holds only those that differ from the default.

    `own` is a design that is not one of this package's.
    """

    name: str
    changed: tuple[tuple[str, str], ...] = ()
    own: Design | None = None

    @classmethod
    def parse(cls, spec: str) -> "Architecture":
        """Read `NAME[:option=value…]`."""
        name, *settings = (part.strip() for part in spec.lower().replace(",", ":").split(":"))
        if name not in DESIGNS:
            raise ArchitectureError(f"There is no architecture '{name}'. Choose from {', '.join(DESIGNS)}.")
        options = cls(name).options
        chosen = {option: value for option, _, value in (setting.partition("=") for setting in settings)}
        for option, value in chosen.items():
            if value not in options.get(option, ()):
                offered = ", ".join(f"{key}={'|'.join(values)}" for key, values in options.items()) or "no options"
                raise ArchitectureError(f"'{option}={value}' is not an option of {name}, which takes {offered}.")
        return cls(name, tuple(sorted(pair for pair in chosen.items() if pair[1] != options[pair[0]][0])))

    def __str__(self) -> str:
        return ":".join([self.name, *map("=".join, self.changed)])

    @property
    def design(self) -> Design:
        return self.own or DESIGNS[self.name]

    @property
    def summary(self) -> str:
        return (self.design.__doc__ or "").split("\n")[0]

    @property
    def options(self) -> Mapping[str, tuple[str, ...]]:
        return getattr(self.design, "OPTIONS", {})

    @lru_cache(maxsize=64)  # noqa: B019 (an architecture is a small value)
    def team(self, store: Store) -> dict[str, Agent]:
        options = {option: values[0] for option, values in self.options.items()} | dict(self.changed)
        return {agent.name: agent for agent in self.design.team(store, options)}


def reserved_names() -> set[str]:
    """Those that architectures give to agents of their own, and so no policy can have."""
    store = Store("", (Policy("policy", "", ""),))
    return {name for design in DESIGNS for name in Architecture(design).team(store)} - {"policy"}

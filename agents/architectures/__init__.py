"""An architecture decides who speaks next and what they see. Each is one module, here or in a user's own file."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from ...policies.store import Policy, Store
from ...transcripts.events import Switched
from ..agent import Agent
from . import (
    crew,
    flow,
    groupchat,
    handoffs,
    hierarchy,
    managed_crew,
    pair,
    router,
    single,
    skills,
    subagents,
    supervisor,
    swarm,
)
from .design import MODEL, Design, blaming, load, seated
from .design import ArchitectureError as ArchitectureError

GROUPS: dict[str, dict[str, Design]] = {
    "One agent decides": {"single": single, "skills": skills, "pair": pair},
    "A lead decides": {
        "subagents": subagents,
        "router": router,
        "supervisor": supervisor,
        "hierarchy": hierarchy,
        "managed-crew": managed_crew,
        "groupchat": groupchat,
    },
    "Peers decide": {"handoffs": handoffs, "swarm": swarm},
    "Code decides": {"crew": crew, "flow": flow},
}
DESIGNS = {name: design for group in GROUPS.values() for name, design in group.items()}
DEFAULT = "skills"
STANDARD = ("single", "skills", "subagents", "handoffs", "router")


@dataclass(frozen=True)
class Architecture:
    """A design with its options. `changed` holds only those that differ from the default.

    `own` is a design that is not one of this package's, and `file` is where the user keeps it.
    """

    name: str
    changed: tuple[tuple[str, str], ...] = ()
    own: Design | None = None
    file: Path | None = None

    @classmethod
    def parse(cls, spec: str) -> "Architecture":
        """Read `NAME[:option=value…]` or `FILE.py[:option=value…]`, as the user gave it."""
        name, settings = split(spec)
        if not name.lower().endswith(".py"):
            return cls.named(name).having(settings)
        file = Path(name).expanduser().resolve()
        return cls(Path(name).name, own=load(file), file=file).having(settings)

    @classmethod
    def recorded(cls, label: str, specs: Mapping[str, str]) -> "Architecture":
        """Read an event's label. It may have come from a file, so only the user's `specs` can name code or a model."""
        if label in specs:
            return cls.parse(specs[label])
        name, settings = split(label)
        plain = cls.named(name)
        return plain.having({option: value for option, value in settings.items() if plain.options.get(option) != MODEL})

    @classmethod
    def named(cls, name: str) -> "Architecture":
        if (known := name.lower().replace("_", "-")) in DESIGNS:
            return cls(known)
        raise ArchitectureError(
            f"There is no architecture '{name}'. Choose from {', '.join(DESIGNS)}, or give the path of a .py file."
        )

    def having(self, settings: Mapping[str, str]) -> "Architecture":
        chosen = self.settings
        for option, value in settings.items():
            values = self.options.get(option, ())
            fitting = [one for one in values if one.lower().replace("-", "_") == value.lower().replace("-", "_")]
            if not (fitting or (value and values == MODEL)):
                offered = ", ".join(f"{key}={'|'.join(each)}" for key, each in self.options.items()) or "no options"
                raise ArchitectureError(f"'{option}={value}' is not an option of {self.name}, which takes {offered}.")
            chosen[option] = fitting[0] if fitting else value
        changed = (pair for pair in chosen.items() if pair[1] != self.options[pair[0]][0])
        return replace(self, changed=tuple(sorted(changed)))

    def __str__(self) -> str:
        return ":".join([self.name, *map("=".join, self.changed)])

    @property
    def spec(self) -> str | None:
        """What to keep, on this computer, of one that its label alone must not bring back."""
        named = self.file or any(self.options[option] == MODEL for option, _ in self.changed)
        return str(replace(self, name=str(self.file or self.name))) if named else None

    @property
    def design(self) -> Design:
        return self.own or DESIGNS[self.name]

    @property
    def summary(self) -> str:
        return (self.design.__doc__ or "").strip().partition("\n")[0]

    @property
    def when(self) -> str:
        return " ".join((self.design.__doc__ or "").strip().partition("\n")[2].split())

    @property
    def options(self) -> Mapping[str, tuple[str, ...]]:
        return getattr(self.design, "OPTIONS", {})

    @property
    def settings(self) -> dict[str, str]:
        return {option: values[0] for option, values in self.options.items()} | dict(self.changed)

    @property
    def visits(self) -> int:
        return getattr(self.design, "VISITS", 2)

    @lru_cache(maxsize=64)  # noqa: B019 (an architecture is a small value)
    def team(self, store: Store) -> dict[str, Agent]:
        with blaming(self.file):
            return seated(self.design.team(store, self.settings), store)

    def switched(self, store: Store) -> Switched:
        """All that it takes to draw this architecture without its code."""
        seats = tuple(agent.seat for agent in self.team(store).values())
        return Switched(str(self), seats, getattr(self.design, "SHAPE", "tree"))


def distinct(architectures: Iterable[Architecture]) -> list[Architecture]:
    """Those to be set side by side, once each."""
    each = list(dict.fromkeys(architectures))
    if len(set(map(str, each))) < len(each):
        raise ArchitectureError("Two of those files have the same name, so their results could not be told apart.")
    return each


def split(spec: str) -> tuple[str, dict[str, str]]:
    """A colon starts an option only before `word=`, since paths and the names of models have colons too."""
    name, *settings = (part.strip() for part in re.split(r"[:,](?=\s*\w+\s*=)", spec))
    pairs = (setting.partition("=") for setting in settings)
    return name, {option.strip().lower(): value.strip() for option, _, value in pairs}


def reserved_names() -> set[str]:
    """Those that architectures give to agents of their own, and so no policy can have."""
    store = Store("", (Policy("policy", "", ""),))
    return {name for design in DESIGNS for name in Architecture(design).team(store)} - {"policy"}

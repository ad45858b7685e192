"""A store is a name and its policy documents."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from .cases import Case
from .supply.generator import find_case

BUILT_IN = "Kestrel Supply"


@dataclass(frozen=True)
class Section:
    """One headed passage of a policy: the unit in which rules are cited and quoted."""

    policy: str
    heading: str
    text: str

    @property
    def id(self) -> str:
        return f"{self.policy}/{self.heading}"


@dataclass(frozen=True)
class Policy:
    name: str
    description: str
    text: str
    tools: tuple[str, ...] = ()

    @cached_property
    def sections(self) -> tuple[Section, ...]:
        passages = (passage.strip() for passage in re.split(r"(?m)^(?=#+ )", self.text))
        return tuple(Section(self.name, text.split("\n")[0].strip("# \t"), text) for text in passages if text)


@dataclass(frozen=True)
class Store:
    name: str
    policies: tuple[Policy, ...]
    cases: tuple[Case, ...] = field(default=(), compare=False)

    @property
    def built_in(self) -> bool:
        """Only Kestrel Supply has customers and a calculator."""
        return self.name == BUILT_IN

    @property
    def teams(self) -> tuple[str, ...]:
        """Each policy has a team of the same name."""
        return tuple(policy.name for policy in self.policies)

    @cached_property
    def sections(self) -> dict[str, Section]:
        return {section.id: section for policy in self.policies for section in policy.sections}

    @cached_property
    def cases_by_id(self) -> dict[str | None, Case]:
        return {case.id: case for case in self.cases}

    def case(self, id: str) -> Case | None:
        return find_case(id) if self.built_in else self.cases_by_id.get(id.strip().lower())

    def policy(self, name: str) -> Policy:
        return self.policies[self.teams.index(name)]

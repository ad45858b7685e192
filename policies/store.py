"""What any store is. The engine, the grader and the screens know a store only through this interface."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from .calculation import Calculator
from .cases import Case, CaseGenerator, CodingTask
from .customers import Customer

# The state of a store's world, as JSON. Kestrel adds two keys to it: "order", the id of the order under discussion,
# and "refunds", the refunds requested in the session, by order.
Records = dict[str, Any]

# Tools that Kestrel supplies, and that any store's policies may name.
COMMON_TOOLS = ("escalate_to_human", "recall")

BEFORE_HEADING = re.compile(r"(?m)^(?=#+ )")


@dataclass(frozen=True)
class Section:
    """One headed passage of a policy. Rules are cited and quoted by section."""

    policy: str
    heading: str
    text: str

    @property
    def id(self) -> str:
        return f"{self.policy}/{self.heading}"


@dataclass(frozen=True)
class Policy:
    """One document. Agents route by its `description`, and whoever holds it may call the `tools` that it names."""

    name: str
    description: str
    text: str
    tools: tuple[str, ...] = ()

    @cached_property
    def sections(self) -> tuple[Section, ...]:
        """The text, split at each Markdown heading."""
        passages = (passage.strip() for passage in BEFORE_HEADING.split(self.text))
        return tuple(Section(self.name, text.split("\n")[0].strip("# \t"), text) for text in passages if text)


class ToolError(Exception):
    """A tool error. Its message is returned to the model, which can try again."""


@dataclass(frozen=True)
class StoreTool:
    """A function, plain or async, that agents can call.

    Kestrel supplies two parameters by name: `records`, a copy of the records that the function may change, and
    `customer`, the id of the signed-in customer. The model supplies the others. A `read_only` tool does nothing that
    the customer would have to agree to.
    """

    function: Callable[..., object]
    read_only: bool = False

    @property
    def name(self) -> str:
        return self.function.__name__


@dataclass(frozen=True, eq=False)
class Store:
    """A company that agents work for. Only its name and its policies are required."""

    name: str
    policies: tuple[Policy, ...]
    # The company's own instructions, which go into every agent's system prompt.
    instructions: str = ""
    tools: tuple[StoreTool, ...] = ()
    # The records as every session finds them.
    records: Mapping[str, Any] = field(default_factory=dict)
    customers: Mapping[str, Customer] = field(default_factory=dict)
    cases: tuple[Case, ...] = ()
    case_generator: CaseGenerator | None = None
    coding_task: CodingTask | None = None
    # These files are read only when role-play needs them.
    scenario_files: tuple[Path, ...] = ()
    persona_files: tuple[Path, ...] = ()
    calculator: Calculator | None = None
    # Messages to offer on the empty screen, and for the offline model to suggest when it does not understand.
    starters: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    # What was wrong with the store's files, though not wrong enough to refuse them.
    warnings: tuple[str, ...] = ()

    @cached_property
    def teams(self) -> tuple[str, ...]:
        """The names of the policies. Each policy has a team of the same name."""
        return tuple(policy.name for policy in self.policies)

    @cached_property
    def sections(self) -> dict[str, Section]:
        """Every policy's sections, by id."""
        return {section.id: section for policy in self.policies for section in policy.sections}

    @cached_property
    def cases_by_id(self) -> dict[str | None, Case]:
        return {case.id: case for case in self.cases}

    def policy(self, name: str) -> Policy:
        return self.policies[self.teams.index(name)]

    def find_case(self, id: str) -> Case | None:
        """Return one of the store's cases, or a generated one, by an id in any letter case."""
        id = id.strip().lower()
        if id in self.cases_by_id or not self.case_generator:
            return self.cases_by_id.get(id)
        return self.case_generator.generated_case(id)
